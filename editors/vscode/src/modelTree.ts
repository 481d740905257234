/** Arranges a model's flat lists as the rows of the Newton Model view. */

import type { Location } from "vscode-languageclient";
import { type Deformable, type Joint, type Model, RANGES, type Row } from "./protocol";
import { counted, facts, kilograms, summary, travel } from "./wording";

export interface Node {
  /** Stays the same from one build to the next. */
  id: string;
  name: string;
  detail: string;
  icon: string;
  prim?: string | null;
  location?: Location | null;
  expanded: boolean;
  children: Node[];
}

const WORLD = -1;
const MAX_EXPANDED_BODIES = 100;
const FAMILY_ICONS = { curve: "pulse", surface: "layers", volume: "database" };

export function modelTree(model: Model): Node[] {
  const statics = shapeGroups(model).get(WORLD);
  const deformables = [...model.curves, ...model.surfaces, ...model.volumes].map(deformableNode);
  const roots = kinematicTree(model);
  if (statics) roots.push({ ...statics, name: "Static shapes" });
  if (deformables.length)
    roots.push({ ...group("Deformable objects", "", "symbol-misc", deformables), expanded: true });
  const seen = new Map<string, number>();
  for (const node of allNodes(roots)) {
    const repeats = seen.get(node.id) ?? 0;
    seen.set(node.id, repeats + 1);
    node.id += ` ${repeats}`;
  }
  return roots;
}

/** Breadth first, without recursion: a chain can be thousands of bodies deep. */
export function allNodes(roots: Node[]): Node[] {
  const nodes = [...roots];
  for (const node of nodes) for (const child of node.children) nodes.push(child);
  return nodes;
}

/** Under each body: its joints, its shapes, then the bodies that it carries. A cable's segments are left out. */
function kinematicTree(model: Model): Node[] {
  const segments = new Set(model.curves.flatMap((curve) => curve.members.flatMap((member) => member.bodies)));
  const bodies = new Map<number, Node>();
  for (const [index, body] of model.bodies.entries()) {
    const node = rowNode(body, "package", facts(kilograms(body.mass), body.kinematic && "kinematic"));
    if (!segments.has(index))
      bodies.set(index, { ...node, expanded: model.bodies.length - segments.size <= MAX_EXPANDED_BODIES });
  }
  const carriers = carryingJoints(model.joints.filter((joint) => bodies.has(joint.child)));
  for (const joint of model.joints) {
    const closesLoop = bodies.has(joint.child) && carriers.get(joint.child) !== joint;
    (bodies.get(joint.child) ?? bodies.get(joint.parent))?.children.push(jointNode(joint, closesLoop, model));
  }
  for (const [index, shapes] of shapeGroups(model)) bodies.get(index)?.children.push(shapes);

  const articulations = model.articulations.map((each) =>
    each.authored ? { ...rowNode(each, "type-hierarchy-sub", summary(each.totals)), expanded: true } : undefined,
  );
  const loose: Node[] = [];
  for (const [index, node] of bodies) {
    const joint = carriers.get(index);
    const parent = joint && (bodies.get(joint.parent) ?? articulations[joint.articulation ?? -1]);
    (parent?.children ?? loose).push(node);
  }
  return [...articulations.filter((node) => node !== undefined), ...loose];
}

/** For each body, the joint that it hangs from. Any other joint to it closes a loop. */
function carryingJoints(joints: Joint[]): Map<number, Joint> {
  const carriers = new Map<number, Joint>();
  const parents = new Set<number>();
  const loose = (joint: Joint) => Number(joint.articulation === null);
  for (const joint of joints.toSorted((a, b) => loose(a) - loose(b))) {
    parents.add(joint.parent);
    // Only a body that carries another can be its own ancestor.
    let above = parents.has(joint.child) ? joint.parent : WORLD;
    while (above !== WORLD && above !== joint.child) above = carriers.get(above)?.parent ?? WORLD;
    if (above === WORLD && !carriers.has(joint.child)) carriers.set(joint.child, joint);
  }
  return carriers;
}

function jointNode(joint: Joint, closesLoop: boolean, model: Model): Node {
  const limits = joint.limits.map(travel).filter(Boolean).join(", ");
  const other = model.bodies[joint.parent];
  const loop = closesLoop && `closes a loop to ${other ? nameOf(other) : "the world"}`;
  const leader = joint.leader ? `follows ${lastName(joint.leader)}` : "";
  const detail = facts(joint.prim !== null && joint.type, joint.dof > 1 && `${joint.dof} DOF`, limits, leader, loop);
  const node = rowNode(joint, closesLoop ? "sync" : "git-commit", detail);
  return joint.prim === null
    ? { ...node, name: `${joint.type} joint`, location: model.bodies[joint.child]?.location }
    : node;
}

/** By body: its one shape, or a closed group of them. */
function shapeGroups(model: Model): Map<number, Node> {
  const byBody = new Map<number, Node[]>();
  for (const shape of model.shapes) {
    const shapes = byBody.get(shape.body) ?? [];
    shapes.push(
      rowNode(shape, shape.collides ? "primitive-square" : "eye", facts(shape.type, !shape.collides && "visual")),
    );
    byBody.set(shape.body, shapes);
  }
  return new Map(
    Array.from(byBody, ([body, shapes]) => {
      const only = shapes.length === 1 && body !== WORLD ? shapes[0] : undefined;
      return [body, only ?? group("Shapes", String(shapes.length), "primitive-square", shapes)];
    }),
  );
}

function deformableNode(object: Deformable): Node {
  const ranges = RANGES.map((name) => object[name] && `${name} [${object[name].join(", ")})`);
  const members = object.members.length > 1 ? object.members : [];
  return {
    ...rowNode(object, FAMILY_ICONS[object.family], facts(object.family, ...ranges)),
    children: members.map((member) =>
      rowNode({ ...member, label: member.prim }, "dash", counted(member.bodies.length, "segment")),
    ),
  };
}

function rowNode(row: Row, icon: string, detail: string): Node {
  const { prim, location } = row;
  return { id: `${icon} ${row.label}`, name: nameOf(row), detail, icon, prim, location, expanded: false, children: [] };
}

function group(name: string, detail: string, icon: string, children: Node[]): Node {
  return { id: `${name} ${children[0]?.id ?? ""}`, name, detail, icon, expanded: false, children };
}

function nameOf({ prim, label }: Row): string {
  return lastName(prim ?? label) || label;
}

function lastName(path: string): string {
  return path.slice(path.lastIndexOf("/") + 1);
}
