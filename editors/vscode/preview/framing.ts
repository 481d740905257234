/** Decides what the camera looks at while a trial plays. */

import { Box3, Quaternion, Vector3 } from "three";
import type { Motion } from "../src/previewProtocol";
import type { Drawing } from "./drawing";
import { poseOf, showFrame } from "./replay";

const SAMPLES = 12;
/** A body counts as moving from this share of the asset's size, or this angle in radians. */
const NOTICEABLE = { share: 0.01, angle: 0.03 };
/** What diverges is not followed farther than this many metres. */
const FARTHEST = 100;

export interface Framing {
  bounds: Box3;
  /** Returns how far the camera has gone along in a frame. */
  shift(frame: number): Vector3;
}

/** The camera goes along with an asset that moves as a whole. Otherwise it closes in on the parts that move. */
export function framingOf(drawing: Drawing, motion: Motion): Framing {
  const last = motion.times.length - 1;
  const frames = Array.from({ length: SAMPLES + 1 }, (_, index) => Math.round((index * last) / SAMPLES));
  showFrame(drawing, motion, 0);
  const whole = drawing.measure();
  const size = whole.getSize(new Vector3()).length() || 1;
  const bodies = [...motion.bodies.keys()].slice(0, motion.block ? -1 : undefined);
  const placeOf = (frame: number, body: number) =>
    new Vector3().setFromMatrixPosition(poseOf(motion, frame, body)).applyMatrix4(drawing.root.matrixWorld);
  const turnOf = (frame: number, body: number) => new Quaternion().setFromRotationMatrix(poseOf(motion, frame, body));
  const hasMoved = (frame: number, body: number) =>
    placeOf(frame, body).distanceTo(placeOf(0, body)) > NOTICEABLE.share * size ||
    turnOf(frame, body).angleTo(turnOf(0, body)) > NOTICEABLE.angle;
  const moving = bodies.filter((body) => frames.some((frame) => hasMoved(frame, body)));

  const shift = (frame: number) => median(bodies.map((body) => placeOf(frame, body).sub(placeOf(0, body))));
  if (moving.length && moving.length === bodies.length && (motion.ground ?? shift(last).length() > size)) {
    return { bounds: whole.expandByScalar(size / 10), shift: (frame) => shift(frame).clampLength(0, FARTHEST) };
  }
  const paths = moving.length && !motion.deformables.length ? moving.map((body) => motion.bodies[body]) : undefined;
  const swept = new Box3();
  for (const frame of frames) {
    showFrame(drawing, motion, frame);
    swept.union(drawing.boundsOf(paths && new Set(paths)));
  }
  const bounds = swept.intersect(whole.clone().expandByScalar(2 * size));
  if (bounds.isEmpty() || bounds.getSize(new Vector3()).length() > size / 2) bounds.union(whole);
  return { bounds: bounds.expandByScalar(bounds.getSize(new Vector3()).length() / 20), shift: () => new Vector3() };
}

function median(points: Vector3[]): Vector3 {
  const middle = (axis: number) =>
    points.map((point) => point.getComponent(axis)).sort((a, b) => a - b)[Math.floor(points.length / 2)];
  return new Vector3(middle(0), middle(1), middle(2));
}
