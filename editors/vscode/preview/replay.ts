/** Puts the drawing where a trial had it in one frame. */

import { BoxGeometry, InstancedMesh, Matrix4, Mesh } from "three";
import type { Motion } from "../src/previewProtocol";
import type { Drawing } from "./drawing";
import { matrixOf, type Moves } from "./kinematics";
import { paint } from "./paints";

/** Returns a body's pose in a frame, or in the last one before it in which the pose was finite. */
export function poseOf({ poses }: Motion, frame: number, body: number): Matrix4 {
  for (let index = frame; index >= 0; index--) {
    const numbers = poses[index]?.slice(7 * body, 7 * body + 7) ?? [null];
    if (numbers.includes(null)) continue;
    const [x, y, z, ...orientation] = numbers as [number, number, number, number, number, number, number];
    return matrixOf({ position: [x, y, z], orientation });
  }
  return new Matrix4();
}

export function showFrame(drawing: Drawing, motion: Motion, frame: number): void {
  const moves: Moves = new Map();
  for (const [index, path] of motion.bodies.entries()) {
    const body = drawing.figures.get(path)?.find((figure) => figure.kind === "body");
    if (body) moves.set(path, poseOf(motion, frame, index).multiply(matrixOf(body.placement).invert()));
  }
  drawing.move(moves);
  moveCables(drawing, motion, frame);
  moveParticles(drawing, motion, frame);
}

/** The cube that Grasp adds. */
export class Block {
  readonly mesh = new Mesh(new BoxGeometry(), paint("faceted", "block"));

  show(motion: Motion | undefined, frame: number): void {
    this.mesh.visible = Boolean(motion?.block);
    if (!motion?.block) return;
    const { position, quaternion, scale } = this.mesh;
    poseOf(motion, frame, motion.bodies.length - 1).decompose(position, quaternion, scale);
    scale.setScalar(motion.block);
  }
}

/** Puts cables, cloth and soft bodies back as they are authored. */
export function restoreDeformables(drawing: Drawing): void {
  for (const [path, figures] of drawing.figures) {
    if (figures.some(({ kind }) => kind === "deformable")) drawing.restore(path);
  }
}

/** A cable's prim stands once among the bodies for each of its segments. */
function moveCables(drawing: Drawing, motion: Motion, frame: number): void {
  for (const path of new Set(motion.bodies)) {
    if (!(drawing.pieces.get(path)?.[0]?.object instanceof InstancedMesh)) continue;
    drawing.restore(path);
    const cable = drawing.pieces.get(path)?.[0]?.object as InstancedMesh;
    const bodies = [...motion.bodies.keys()].filter((index) => motion.bodies[index] === path);
    for (const [segment, body] of bodies.slice(0, cable.count).entries()) {
      const authored = new Matrix4();
      cable.getMatrixAt(segment, authored);
      const move = poseOf(motion, frame, body).multiply(poseOf(motion, 0, body).invert());
      cable.setMatrixAt(segment, move.multiply(authored));
    }
  }
}

function moveParticles(drawing: Drawing, motion: Motion, frame: number): void {
  let start = 0;
  for (const { prim, particles } of motion.deformables) {
    const numbers = motion.particles[frame]?.slice(start, start + 3 * particles) ?? [];
    start += 3 * particles;
    const geometry = drawing.pieces.get(prim)?.[0]?.object.geometry;
    const points = geometry?.getAttribute("position");
    if (!geometry || points?.array.length !== numbers.length || numbers.includes(null)) continue;
    points.array.set(numbers as number[]);
    points.needsUpdate = true;
    geometry.computeBoundingSphere();
    geometry.computeBoundingBox();
  }
}
