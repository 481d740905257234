/** Where the preview's sliders put the bodies. */

import assert from "node:assert/strict";
import { test } from "node:test";
import { JointPose } from "../preview/kinematics";
import type { Axis, JointFigure, Placement } from "../src/previewProtocol";

const QUARTER = Math.PI / 2;
const HINGE: Axis = {
  name: "angular",
  axis: 2,
  turns: true,
  lower: -QUARTER,
  upper: QUARTER,
  posed: 0,
  start: 0,
  leader: null,
};

/** A joint about Z, at a point on the X axis. */
function joint(x: number, bodies: JointFigure["bodies"], axis: Axis, child: 0 | 1 = 1): JointFigure {
  const frame: Placement = { position: [x, 0, 0], orientation: [1, 0, 0, 0] };
  return { kind: "joint", type: "PhysicsRevoluteJoint", bodies, frames: [frame, frame], axes: [axis], child };
}

/** Returns where the pose puts the point of a body that is authored at (2, 0). */
function tip(pose: JointPose, body: string): number[] {
  const matrix = pose.moves().get(body)?.elements ?? [];
  return [0, 1].map((row) => Math.round(2 * (matrix[row] ?? NaN) + (matrix[12 + row] ?? NaN)) + 0);
}

test("a follower follows its leader, which stays within its limits", () => {
  const follower = { ...HINGE, leader: { joint: "/first", gearing: -1, offset: 0 } };
  const joints = { "/first": joint(0, [null, "/a"], HINGE), "/second": joint(1, ["/a", "/b"], follower) };
  const pose = new JointPose(new Map(Object.entries(joints)));
  assert.deepEqual([tip(pose, "/b"), pose.changes()], [[2, 0], []]);
  pose.set("/first", HINGE, 3);
  assert.deepEqual(tip(pose, "/b"), [1, 1]);
  assert.deepEqual(
    pose.changes().map(({ position }) => position),
    [QUARTER, -QUARTER],
  );
});

test("a joint that points at the base moves its first body the other way", () => {
  const pose = new JointPose(new Map([["/joint", joint(0, ["/a", null], HINGE, 0)]]));
  pose.set("/joint", HINGE, QUARTER);
  assert.deepEqual(tip(pose, "/a"), [0, -2]);
});

test("a body that is authored at its start position is not moved again", () => {
  const pose = new JointPose(new Map([["/joint", joint(0, [null, "/a"], { ...HINGE, posed: 1, start: 1 })]]));
  assert.deepEqual(tip(pose, "/a"), [2, 0]);
});
