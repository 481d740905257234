/** The rows of the Newton Model view, for mechanisms that are not plain chains. */

import assert from "node:assert/strict";
import { test } from "node:test";
import { allNodes, modelTree, type Node } from "../src/modelTree";
import type { Joint, Model } from "../src/protocol";

const row = (name: string) => ({ label: `/${name}`, prim: `/${name}`, location: null });
const bodies = (...names: string[]) => names.map((name) => ({ ...row(name), mass: 1, kinematic: false }));

function joint(name: string, parent: number, child: number, more: Partial<Joint> = {}): Joint {
  return { ...row(name), type: "revolute", parent, child, dof: 1, limits: [], articulation: 0, leader: null, ...more };
}

function tree(parts: Partial<Model>): Node[] {
  const lists = { bodies: [], joints: [], shapes: [], articulations: [], curves: [], surfaces: [], volumes: [] };
  return modelTree({ built: true, stale: false, ...lists, ...parts });
}

function lines(nodes: Node[], indent = ""): string[] {
  return nodes.flatMap((node) => [`${indent}${node.name}: ${node.detail}`, ...lines(node.children, `${indent}  `)]);
}

test("a body hangs from its articulation's joint, and another joint to it closes a loop", () => {
  const roots = tree({
    bodies: bodies("A", "B"),
    joints: [
      joint("Pin", -1, 1, { articulation: null }),
      joint("Mount", -1, 0, { type: "fixed", dof: 0 }),
      joint("Hinge", 0, 1, { limits: [{ angular: true, lower: -89.999996, upper: null }] }),
    ],
    articulations: [{ ...row("Robot"), authored: true, totals: { bodies: 2, dof: 1, mass: 12345.6 } }],
  });
  assert.deepEqual(lines(roots), [
    "Robot: 2 bodies · 1 DOF · 12,346 kg",
    "  A: 1 kg",
    "    Mount: fixed",
    "    B: 1 kg",
    "      Pin: revolute · closes a loop to the world",
    "      Hinge: revolute · -90° to ∞",
  ]);
});

test("a ring of bodies that nothing holds still has a root", () => {
  const roots = tree({ bodies: bodies("A", "B"), joints: [joint("One", 0, 1), joint("Two", 1, 0)] });
  assert.deepEqual(lines(roots), ["A: 1 kg", "  Two: revolute · closes a loop to B", "  B: 1 kg", "    One: revolute"]);
});

test("a cable is one deformable object, and what hangs from it stays in the tree", () => {
  const members = [0, 1].map((body) => ({ prim: `/Part${body}`, bodies: [body], location: null }));
  const roots = tree({
    bodies: bodies("Segment0", "Segment1", "Plug"),
    joints: [joint("Rod", 0, 1), joint("Socket", 1, 2)],
    curves: [{ ...row("Cable"), family: "curve", bodies: [0, 2], joints: [0, 1], members }],
    surfaces: [{ ...row("Cloth"), family: "surface", particles: [0, 4], members: [] }],
  });
  assert.deepEqual(lines(roots), [
    "Plug: 1 kg",
    "  Socket: revolute",
    "Deformable objects: ",
    "  Cable: curve · bodies [0, 2) · joints [0, 1)",
    "    Part0: 1 segment",
    "    Part1: 1 segment",
    "  Cloth: surface · particles [0, 4)",
  ]);
});

test("every row of a deep chain with repeated labels has an id of its own", () => {
  const indices = Array.from({ length: 5000 }, (_, index) => index);
  const roots = tree({
    bodies: bodies(...indices.map(() => "Link")),
    joints: indices.map((index) => joint("Joint", index - 1, index)),
  });
  assert.equal(new Set(allNodes(roots).map((node) => node.id)).size, 10_000);
});

test("a mimic joint names its leader", () => {
  const roots = tree({ bodies: bodies("A"), joints: [joint("Right", -1, 0, { leader: "/Hand/Left" })] });
  assert.deepEqual(lines(roots), ["A: 1 kg", "  Right: revolute · follows Left"]);
});
