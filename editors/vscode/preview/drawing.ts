/** What is drawn of the asset: it takes the server's updates, and keeps the switches, the selection and the findings. */

import { Box3, BufferAttribute, BufferGeometry, Group, Matrix4, type Raycaster, Sphere } from "three";
import type { DrawingUpdate, Figure, JointFigure, PrimFinding } from "../src/previewProtocol";
import type { Moves } from "./kinematics";
import { type Colour, paint } from "./paints";
import { dispose, haloOf, type Piece, piecesOf, type Switch } from "./pieces";

const SOLIDS = ["collider", "visual", "deformable"];
const STILL = new Matrix4();
const PICKING_RANK = { mark: 0, line: 0, smooth: 1, faceted: 1, wire: 1, wash: 2, ghost: 3, faint: 3 };

function bytesOf(base64: string): ArrayBuffer {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let index = 0; index < text.length; index++) bytes[index] = text.charCodeAt(index);
  return bytes.buffer;
}

export class Drawing {
  readonly root = new Group();
  readonly figures = new Map<string, Figure[]>();
  readonly joints = new Map<string, JointFigure>();
  readonly pieces = new Map<string, Piece[]>();
  readonly switchedOff = new Set<string>(["Inertia"] satisfies Switch[]);
  selected: string | null = null;
  private readonly meshes = new Map<string, BufferGeometry>();
  private readonly bodies = new Map<string, Group>();
  private severities = new Map<string, Colour>();
  private halos: Piece[] = [];
  private symbolSize = 1;

  update({ full, prims, meshes }: DrawingUpdate): void {
    const changed = new Map<string, Figure[]>(full ? [...this.figures.keys()].map((path) => [path, []]) : []);
    const oldMeshes = new Set(this.meshes.values());
    // A mesh comes again when it crosses the triangle budget, and whatever uses it must then be made anew.
    if (!full && Object.keys(meshes).some((key) => meshes[key] && this.meshes.has(key))) {
      for (const [path, figures] of this.figures) changed.set(path, figures);
    }
    for (const key of full ? [...this.meshes.keys()] : Object.keys(meshes)) {
      this.meshes.get(key)?.dispose();
      this.meshes.delete(key);
    }
    for (const [key, mesh] of Object.entries(meshes)) {
      if (!mesh) continue;
      const geometry = new BufferGeometry().setIndex(new BufferAttribute(new Uint32Array(bytesOf(mesh.elements)), 1));
      geometry.setAttribute("position", new BufferAttribute(new Float32Array(bytesOf(mesh.points)), 3));
      this.meshes.set(key, geometry);
    }
    for (const [path, figures] of Object.entries(prims)) changed.set(path, figures);
    for (const [path, figures] of changed) this.replace(path, figures, oldMeshes);
  }

  /** Makes a prim's pieces anew, which undoes what a trial did to them. */
  restore(path: string): void {
    this.replace(path, this.figures.get(path) ?? [], new Set(this.meshes.values()));
  }

  move(moves: Moves): void {
    for (const [path, group] of this.bodies) {
      group.matrix.copy(moves.get(path) ?? STILL);
      group.matrixWorldNeedsUpdate = true;
    }
  }

  showFindings(findings: PrimFinding[]): void {
    this.severities = new Map();
    for (const severity of ["warning", "error"] as const) {
      const prims = findings.flatMap((finding) => (finding.severity === severity ? finding.prims : []));
      for (const prim of prims) this.severities.set(prim, severity);
    }
  }

  /** Gives each piece its paint, size and visibility. The selected prim is highlighted with all that is on it. */
  refresh(): void {
    for (const halo of this.halos) dispose(halo, new Set());
    this.halos = [...this.severities].flatMap(([path, severity]) => {
      const marked = this.pieces.get(path)?.filter((piece) => piece.part === "center" || !piece.paint) ?? [];
      return marked.map((piece) => haloOf(piece, severity));
    });
    for (const halo of this.halos) this.style(this.add(halo));
    const below = `${this.selected ?? "none"}/`;
    // A highlight of a whole robot would say nothing.
    const holdsBodies = [...this.bodies.keys()].some((body) => body.startsWith(below));
    for (const [path, pieces] of this.pieces) {
      for (const piece of pieces) {
        const isShape = piece.part === "collider" || piece.part === "visual";
        const isOnSelected = holdsBodies ? piece.body !== null && piece.body === this.selected : path.startsWith(below);
        const isSelected = piece.part !== "center" && (path === this.selected || (isShape && isOnSelected));
        this.style(piece, isSelected ? "selected" : this.severities.get(path));
      }
    }
  }

  /** Returns the bounds of the asset without its ground planes, and sizes the symbols to suit its links. */
  measure(): Box3 {
    this.root.updateMatrixWorld(true);
    const pieces = [...this.pieces.values()].flat();
    const solids = pieces.filter(({ part }) => SOLIDS.includes(part));
    const moving = solids.filter(({ body, part }) => body ?? part === "deformable");
    const boxes = (moving.length ? moving : solids).map(({ object }) => new Box3().setFromObject(object));
    const bounds = boxes.reduce((all, box) => all.union(box), new Box3());
    for (const { object, symbolAxes } of pieces) {
      if (symbolAxes) bounds.expandByPoint(object.getWorldPosition(object.position.clone()));
    }
    const radii = boxes.map((box) => box.getBoundingSphere(new Sphere()).radius).sort((a, b) => a - b);
    const whole = Math.max(bounds.getBoundingSphere(new Sphere()).radius, 0) || 1;
    this.symbolSize = Math.min(radii[Math.floor(radii.length / 2)] || whole, whole / 4);
    return bounds;
  }

  /** Returns the bounds of the shapes of these bodies, or of all that can move. */
  boundsOf(bodies?: Set<string | undefined>): Box3 {
    this.root.updateMatrixWorld(true);
    const solids = [...this.pieces.values()].flat().filter(({ part }) => SOLIDS.includes(part));
    const chosen = solids.filter(({ body, part }) =>
      bodies ? bodies.has(body ?? "") : (body ?? part === "deformable"),
    );
    return chosen.reduce((all, { object }) => all.expandByObject(object), new Box3());
  }

  /** Returns what a ray meets. What is drawn on top comes first, and a ghost last. */
  pick(ray: Raycaster): { prim: string; part: string } | undefined {
    const owners = new Map(
      [...this.pieces].flatMap(([prim, all]) => all.map((piece) => [piece.object.id, { prim, piece }])),
    );
    const targets = [...owners.values()].map(({ piece }) => piece.object).filter(({ visible }) => visible);
    ray.params.Line.threshold = this.symbolSize / 30;
    const hits = ray.intersectObjects(targets, false).flatMap(({ object }) => owners.get(object.id) ?? []);
    const rank = (piece: Piece) => PICKING_RANK[piece.paint?.[0] ?? "mark"];
    const first = hits.sort((a, b) => rank(a.piece) - rank(b.piece))[0];
    return first && { prim: first.prim, part: first.piece.part };
  }

  private replace(path: string, figures: Figure[], meshes: Set<BufferGeometry>): void {
    for (const piece of this.pieces.get(path) ?? []) dispose(piece, meshes);
    if (!figures.length) {
      for (const table of [this.figures, this.pieces, this.joints]) table.delete(path);
      return;
    }
    this.figures.set(path, figures);
    const pieces = figures.flatMap((figure) => piecesOf(path, figure, this.meshes));
    this.pieces.set(
      path,
      pieces.map((piece) => this.add(piece)),
    );
    const joint = figures.find((figure) => figure.kind === "joint");
    if (joint) this.joints.set(path, joint);
    else this.joints.delete(path);
  }

  private add(piece: Piece): Piece {
    if (piece.body && !this.bodies.has(piece.body)) {
      const group = Object.assign(new Group(), { matrixAutoUpdate: false });
      this.bodies.set(piece.body, group);
      this.root.add(group);
    }
    (this.bodies.get(piece.body ?? "") ?? this.root).add(piece.object);
    return piece;
  }

  private style({ object, paint: own, symbolAxes, switch: name }: Piece, colour?: Colour): void {
    object.visible = !this.switchedOff.has(name);
    if (own) object.material = paint(own[0], own[0] === "wire" ? own[1] : (colour ?? own[1]));
    if (symbolAxes) object.renderOrder = own ? 1 : 2;
    for (const [axis, isScaled] of symbolAxes?.entries() ?? []) {
      if (isScaled) object.scale.setComponent(axis, this.symbolSize);
    }
  }
}
