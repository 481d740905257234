/** Turns the server's figures into objects of three.js. */

import * as three from "three";
import { mergeGeometries } from "three/addons/utils/BufferGeometryUtils.js";
import type * as drawn from "../src/previewProtocol";
import { matrixOf } from "./kinematics";
import { AXES, type Colour, type Finish } from "./paints";

export type Switch = "Colliders" | "Visuals" | "Joints" | "Mass" | "Inertia" | "Deformables" | "Attachments";

/** One object of a figure. */
export interface Piece {
  object: three.Mesh | three.LineSegments;
  /** What a click on it asks the server for. */
  part: string;
  switch: Switch;
  /** The body that it moves with. */
  body: string | null;
  /** A frame has none, as it keeps the colours of its axes. */
  paint?: [Finish, Colour];
  /** The axes along which it has no size of its own, and is scaled with the asset's links. */
  symbolAxes?: drawn.Point;
}

const ALL: drawn.Point = [1, 1, 1];
const alongZ = (geometry: three.BufferGeometry) => geometry.rotateX(Math.PI / 2);
const UNIT = {
  box: new three.BoxGeometry(2, 2, 2),
  sphere: new three.SphereGeometry(1, 24, 16),
  cylinder: alongZ(new three.CylinderGeometry(1, 1, 2, 24)),
  cone: alongZ(new three.ConeGeometry(1, 2, 24)),
  plane: new three.PlaneGeometry(2, 2),
};
const BOX_EDGES = new three.EdgesGeometry(UNIT.box);
const DOT = new three.SphereGeometry(0.07, 12, 8);
const ROD = alongZ(new three.CylinderGeometry(0.014, 0.014, 2, 6));
const BAR = alongZ(new three.CylinderGeometry(0.06, 0.06, 2, 8));
const NEEDLE = new three.BoxGeometry(0.8, 0.025, 0.025).translate(0.4, 0, 0);
/** The first frame is long and thin, and the second short and thick, so that both show where they meet. */
export const FRAMES = [triad(0.6, 0.012), triad(0.32, 0.03)] as const;
const SHARED = new Set<three.BufferGeometry>([...Object.values(UNIT), BOX_EDGES, DOT, ROD, BAR, NEEDLE, ...FRAMES]);
/** Frames that are closer than this many metres meet. */
const MEETING = 1e-4;

function triad(length: number, radius: number): three.BufferGeometry {
  const sticks = ["#f0524f", "#4cc24c", "#3d7bff"].map((colour, axis) => {
    const stick = alongZ(new three.CylinderGeometry(radius, radius, length, 6)).translate(0, 0, length / 2);
    const colours = Array.from({ length: stick.getAttribute("position").count }, () => new three.Color(colour));
    stick.setAttribute(
      "color",
      new three.Float32BufferAttribute(
        colours.flatMap((each) => each.toArray()),
        3,
      ),
    );
    return stick.applyMatrix4(zAlong(axis));
  });
  return mergeGeometries(sticks);
}

/** Returns the rotation that takes Z to one axis, and X to the next. */
function zAlong(axis: number): three.Matrix4 {
  const unit = (offset: number) => new three.Vector3().setComponent((axis + offset) % 3, 1);
  return new three.Matrix4().makeBasis(unit(1), unit(2), unit(0));
}

function placed<Type extends three.Object3D>(object: Type, matrix: three.Matrix4, size: drawn.Point = ALL): Type {
  object.applyMatrix4(matrix);
  object.scale.set(...size);
  return object;
}

function lines(points: drawn.Point[]): three.LineSegments {
  return new three.LineSegments(new three.BufferGeometry().setFromPoints(points.map((at) => new three.Vector3(...at))));
}

export function dispose({ object }: Piece, meshes: Set<three.BufferGeometry>): void {
  object.removeFromParent();
  if (object instanceof three.InstancedMesh) object.dispose();
  if (!SHARED.has(object.geometry) && !meshes.has(object.geometry)) object.geometry.dispose();
}

export function piecesOf(path: string, figure: drawn.Figure, meshes: Map<string, three.BufferGeometry>): Piece[] {
  switch (figure.kind) {
    case "shape":
      return [shapePiece(figure, meshes.get(figure.mesh ?? ""))];
    case "body":
      return massPieces(path, figure);
    case "joint":
      return [...framePieces(figure), ...figure.axes.flatMap((axis) => axisPieces(figure, axis))];
    case "deformable":
      return deformablePieces(figure, meshes.get(figure.mesh) ?? new three.BufferGeometry());
    case "attachment":
      return attachmentPieces(figure);
  }
}

function shapePiece({ role, body, shape, placement, size }: drawn.ShapeFigure, mesh?: three.BufferGeometry): Piece {
  const object =
    shape === "capsule"
      ? placed(new three.Mesh(alongZ(new three.CapsuleGeometry(size[0], 2 * size[2], 8, 24))), matrixOf(placement))
      : placed(new three.Mesh(shape === "mesh" ? mesh : UNIT[shape]), matrixOf(placement), size);
  if (shape === "plane") object.scale.z = 1;
  if (role === "visual") return { object, part: role, switch: "Visuals", body, paint: ["ghost", "visual"] };
  const finish = shape === "mesh" ? "faceted" : "smooth";
  return { object, part: role, switch: "Colliders", body, paint: [finish, body ? "collider" : "static"] };
}

function massPieces(body: string, { center, box }: drawn.BodyFigure): Piece[] {
  if (!center) return [];
  const dot = placed(new three.Mesh(DOT), matrixOf(center));
  const pieces: Piece[] = [
    { object: dot, part: "center", switch: "Mass", body, paint: ["mark", "mass"], symbolAxes: ALL },
  ];
  if (box) {
    const object = placed(new three.LineSegments(BOX_EDGES), matrixOf(center), box);
    pieces.push({ object, part: "inertia", switch: "Inertia", body, paint: ["line", "mass"] });
  }
  return pieces;
}

function framePieces({ frames, bodies, axes, type }: drawn.JointFigure): Piece[] {
  const pieces = ([0, 1] as const).map((end): Piece => {
    const object = placed(new three.Mesh(FRAMES[end], AXES), matrixOf(frames[end]));
    return { object, part: `frame${end}`, switch: "Joints", body: bodies[end], symbolAxes: ALL };
  });
  const ends = frames.map(({ position }) => position);
  const gap = new three.Vector3(...frames[0].position).distanceTo(new three.Vector3(...frames[1].position));
  if (gap > MEETING && axes.every(({ turns }) => turns) && type !== "PhysicsDistanceJoint") {
    pieces.push({ object: lines(ends), part: "frame0", switch: "Joints", body: bodies[0], paint: ["line", "joint"] });
  }
  return pieces;
}

/** Draws the axis and the range on the first frame. A needle on the second frame shows where in the range it is. */
function axisPieces({ frames, bodies }: drawn.JointFigure, { axis, turns, lower, upper }: drawn.Axis): Piece[] {
  const piece = (geometry: three.BufferGeometry, end: 0 | 1, part: string, finish: Finish): Piece => {
    const object = placed(new three.Mesh(geometry), matrixOf(frames[end]).multiply(zAlong(axis)));
    return { object, part, switch: "Joints", body: bodies[end], paint: [finish, "joint"], symbolAxes: ALL };
  };
  const pieces = [piece(ROD, 0, "axis", "mark")];
  if (turns) {
    const [start, end] = [lower ?? -Math.PI, upper ?? Math.PI];
    const sweep = Math.min(Math.max(end - start, 0), 2 * Math.PI);
    pieces.push(
      piece(new three.CircleGeometry(0.8, 40, start, sweep), 0, "limits", "wash"),
      piece(new three.RingGeometry(0.78, 0.8, 40, 1, start, sweep), 0, "limits", "mark"),
      piece(NEEDLE, 1, "frame1", "mark"),
    );
  } else if (lower !== null && upper !== null) {
    const range = piece(BAR, 0, "limits", "wash");
    range.object.translateZ((lower + upper) / 2).scale.z = (upper - lower) / 2;
    pieces.push({ ...range, symbolAxes: [1, 1, 0] });
  }
  return pieces;
}

function deformablePieces({ radius }: drawn.DeformableFigure, mesh: three.BufferGeometry): Piece[] {
  const common = { part: "deformable", switch: "Deformables", body: null } as const;
  if (radius !== null) {
    return [{ ...common, object: cable(mesh, radius), paint: ["smooth", "deformable"] }];
  }
  // It has a copy of the mesh, whose points a trial moves.
  const geometry = mesh.clone();
  return [
    { ...common, object: new three.Mesh(geometry), paint: ["faceted", "deformable"] },
    { ...common, object: new three.Mesh(geometry), paint: ["wire", "visual"] },
  ];
}

function cable(mesh: three.BufferGeometry, radius: number): three.InstancedMesh {
  const [points, indices] = [mesh.getAttribute("position"), mesh.index?.array ?? []];
  const point = (corner: number) => new three.Vector3().fromBufferAttribute(points, indices[corner] ?? 0);
  const segments = new three.InstancedMesh(UNIT.cylinder, undefined, indices.length / 2);
  for (let index = 0; index < segments.count; index++) {
    const [start, end] = [point(2 * index), point(2 * index + 1)];
    const direction = end.clone().sub(start).normalize();
    const turn = new three.Quaternion().setFromUnitVectors(new three.Vector3(0, 0, 1), direction);
    const size = new three.Vector3(radius, radius, start.distanceTo(end) / 2);
    segments.setMatrixAt(index, new three.Matrix4().compose(start.lerp(end, 0.5), turn, size));
  }
  return segments;
}

function attachmentPieces({ ends: [held, holding] }: drawn.AttachmentFigure): Piece[] {
  const common = { part: "attachment", switch: "Attachments", body: null } as const;
  const pins = [...held, ...holding].map((point): Piece => {
    const object = placed(new three.Mesh(DOT), new three.Matrix4().makeTranslation(...point));
    return { ...common, object, paint: ["mark", "attachment"], symbolAxes: ALL };
  });
  const pairs = held.flatMap((point, index) => [point, holding[index] ?? point]);
  return [...pins, { ...common, object: lines(pairs), paint: ["line", "attachment"] }];
}

/** A finding's mark is a halo round the place of another piece. */
export function haloOf(piece: Piece, severity: Colour): Piece {
  const object = new three.Mesh(new three.SphereGeometry(0.24, 16, 12));
  object.position.copy(piece.object.position);
  return { ...piece, object, paint: ["wash", severity], symbolAxes: ALL };
}
