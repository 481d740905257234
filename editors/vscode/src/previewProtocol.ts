/** The server's drawing, and the messages between the extension and the preview's page. See docs/reference/lsp.md. */

export type Point = [number, number, number];

export interface Placement {
  position: Point;
  /** The real part comes first. */
  orientation: [number, number, number, number];
}

export interface ShapeFigure {
  kind: "shape";
  role: "collider" | "visual";
  body: string | null;
  shape: "box" | "sphere" | "capsule" | "cylinder" | "cone" | "plane" | "mesh";
  placement: Placement;
  size: Point;
  mesh: string | null;
  approximation: string;
}

export interface BodyFigure {
  kind: "body";
  placement: Placement;
  mass: number | null;
  center: Placement | null;
  box: Point | null;
}

export interface Axis {
  name: string;
  axis: number;
  turns: boolean;
  lower: number | null;
  upper: number | null;
  posed: number;
  start: number;
  leader: { joint: string; gearing: number; offset: number } | null;
}

export interface JointFigure {
  kind: "joint";
  type: string;
  bodies: [string | null, string | null];
  frames: [Placement, Placement];
  axes: Axis[];
  child: 0 | 1 | null;
}

export interface DeformableFigure {
  kind: "deformable";
  family: string;
  mesh: string;
  radius: number | null;
}

export interface AttachmentFigure {
  kind: "attachment";
  ends: [Point[], Point[]];
}

export type Figure = ShapeFigure | BodyFigure | JointFigure | DeformableFigure | AttachmentFigure;

export interface VariantSelection {
  prim: string;
  name: string;
  selected: string;
}

export interface DrawingUpdate {
  revision: string;
  full: boolean;
  engine: string;
  up_axis: "X" | "Y" | "Z";
  prims: Record<string, Figure[]>;
  /** Both arrays are in base64. */
  meshes: Record<string, { points: string; elements: string } | null>;
  variant_sets: (VariantSelection & { variants: string[] })[];
  messages: string[];
}

export interface PrimFinding {
  code: string;
  severity: "error" | "warning" | "info";
  message: string;
  prims: string[];
  trial: string | null;
}

export interface Trials {
  trials: { name: string; outcome: string; detail: string; has_motion: boolean; fits: boolean }[];
  stale: boolean;
  /** It differs for each run of the trials. */
  run: number;
}

/** A list of numbers for each frame. One that is not finite is null. */
type Frames = (number | null)[][];

export interface Motion {
  run: number;
  times: number[];
  failure_time: number | null;
  ground: { normal: Point; height: number } | null;
  /** The side of the cube that is the last of the bodies, if the trial adds one. */
  block: number | null;
  bodies: string[];
  poses: Frames;
  joints: { prim: string; axis: string }[];
  positions: Frames;
  targets: Frames;
  deformables: { prim: string; particles: number }[];
  particles: Frames;
}

export interface JointPosition {
  joint: string;
  axis: string;
  position: number;
}

export type ToPage =
  | { type: "drawing"; update: DrawingUpdate }
  | { type: "notice"; text: string }
  | { type: "otherAsset" }
  | { type: "document"; uri: string }
  | { type: "poseWritten" }
  | { type: "cursor"; prim: string | null }
  | { type: "findings"; findings: PrimFinding[]; trials: Trials | null }
  | { type: "motion"; trial: string; motion: Motion; prims: string[] };

export type FromPage =
  | { type: "ready" }
  | { type: "source"; prim: string; part?: string }
  | { type: "finding"; index: number }
  | { type: "variants"; variants: VariantSelection[] }
  | { type: "startPose"; positions: JointPosition[] }
  | { type: "runTrials" }
  | { type: "play"; trial: string };
