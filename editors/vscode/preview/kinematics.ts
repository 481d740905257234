/** Where the sliders put each body. A move takes a body from where the layers have it to where it is shown. */

import { Matrix4, Quaternion, Vector3 } from "three";
import type { Axis, JointFigure, JointPosition, Placement } from "../src/previewProtocol";

export type Moves = Map<string, Matrix4>;

export function matrixOf({ position, orientation: [w, x, y, z] }: Placement): Matrix4 {
  return new Matrix4().compose(new Vector3(...position), new Quaternion(x, y, z, w).normalize(), new Vector3(1, 1, 1));
}

function keyOf(joint: string, { name, start }: Axis): string {
  return `${joint} ${name} ${Math.round(start * 1e4)}`;
}

/** Lists the joints limb by limb, each from its base to its tip. Those that close a loop come last. */
export function fromBaseToTip(joints: Map<string, JointFigure>): [string, JointFigure][] {
  const entries = [...joints];
  const carried = ({ child, bodies }: JointFigure) => (child === null ? null : bodies[child]);
  const children = new Set(entries.map(([, joint]) => carried(joint)));
  const below = new Map<string | null, [string, JointFigure][]>();
  for (const entry of entries.filter(([, { child }]) => child !== null)) {
    const parent = entry[1].bodies[entry[1].child ? 0 : 1];
    const key = children.has(parent) ? parent : null;
    below.set(key, [...(below.get(key) ?? []), entry]);
  }
  const ordered = new Set<[string, JointFigure]>();
  const pending = [...(below.get(null) ?? [])].reverse();
  for (let entry = pending.pop(); entry; entry = pending.pop()) {
    const body = carried(entry[1]);
    if (body && !ordered.has(entry)) pending.push(...[...(below.get(body) ?? [])].reverse());
    ordered.add(entry);
  }
  return [...new Set([...ordered, ...entries])];
}

export class JointPose {
  /** The positions that the user has set, by joint, axis and start. A start that is typed later thus takes over. */
  private readonly chosen = new Map<string, number>();

  constructor(readonly joints: Map<string, JointFigure>) {}

  set(joint: string, axis: Axis, position: number): void {
    this.chosen.set(keyOf(joint, axis), position);
  }

  reset(): void {
    this.chosen.clear();
  }

  position(joint: string, axis: Axis): number {
    return this.movedPosition(joint, axis, new Set()) ?? axis.start;
  }

  /** Lists the positions that differ from the start pose, those of followers too. */
  changes(): JointPosition[] {
    return [...this.joints].flatMap(([joint, { axes }]) =>
      axes
        .map((axis) => ({ joint, axis: axis.name, position: this.position(joint, axis) }))
        .filter(({ position }, index) => Math.abs(position - (axes[index]?.start ?? 0)) > 1e-5),
    );
  }

  moves(): Moves {
    const carriers = new Map<string, { parent: string | null; step: Matrix4 }>();
    for (const [path, joint] of [...this.joints].sort(([a], [b]) => (a < b ? -1 : 1))) {
      const body = joint.child === null ? null : joint.bodies[joint.child];
      if (!body) continue;
      const carrier = carriers.get(body) ?? { parent: joint.bodies[joint.child ? 0 : 1], step: new Matrix4() };
      carrier.step.multiply(this.step(path, joint));
      carriers.set(body, carrier);
    }
    const moves: Moves = new Map();
    const moveOf = (body: string | null): Matrix4 => {
      const carrier = body && carriers.get(body);
      if (!carrier) return new Matrix4();
      const move = moves.get(body) ?? moveOf(carrier.parent).clone().multiply(carrier.step);
      moves.set(body, move);
      return move;
    };
    for (const body of carriers.keys()) moveOf(body);
    return moves;
  }

  /** Returns the position that a slider gives the axis, be it its own or its leader's. */
  private movedPosition(joint: string, axis: Axis, followers: Set<string>): number | undefined {
    if (!axis.leader) {
      const position = this.chosen.get(keyOf(joint, axis));
      if (position === undefined) return followers.size && axis.start !== axis.posed ? axis.start : undefined;
      return Math.min(Math.max(position, axis.lower ?? -Infinity), axis.upper ?? Infinity);
    }
    const axes = this.joints.get(axis.leader.joint)?.axes ?? [];
    const leading = axes.length === 1 ? axes[0] : axes.find(({ name }) => name === axis.name);
    if (!leading || followers.has(joint)) return undefined;
    const position = this.movedPosition(axis.leader.joint, leading, followers.add(joint));
    return position === undefined ? undefined : axis.leader.gearing * position + axis.leader.offset;
  }

  /** Returns how a joint moves its child: along and about the axes of the frame on its parent. */
  private step(path: string, joint: JointFigure): Matrix4 {
    const inFrame = new Matrix4();
    for (const axis of joint.axes) {
      const travel = this.position(path, axis) - axis.posed;
      const direction = new Vector3().setComponent(axis.axis, 1);
      const step = new Matrix4();
      inFrame.multiply(
        axis.turns ? step.makeRotationAxis(direction, travel) : step.makeTranslation(direction.multiplyScalar(travel)),
      );
    }
    const frame = matrixOf(joint.frames[joint.child ? 0 : 1]);
    return frame
      .clone()
      .multiply(joint.child ? inFrame : inFrame.invert())
      .multiply(frame.invert());
  }
}
