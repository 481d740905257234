/** What the server adds to LSP. */

import type { Location } from "vscode-languageclient";

export const STATUS = "newton-lsp/status";
export const MODEL = "newton-lsp/model";
export const RULE = "newton-lsp/rule";
export const LISTING = "newton-lsp/listing";
export const TRIALS_CHANGED = "newton-lsp/trialsChanged";
export const LISTING_SCHEME = "usd-listing";

export const CHECK_MODEL = "newton-lsp.checkModel";
export const RUN_TRIALS = "newton-lsp.runTrials";
export const SIMULATE = "newton-lsp.simulate";
export const PORT_TO_NEWTON = "newton-lsp.portToNewton";
export const TUNE = "newton-lsp.tune";
export const MOUNT = "newton-lsp.mount";
export const CHECK_WORKSPACE = "newton-lsp.checkWorkspace";

export type ModelState = "unavailable" | "idle" | "building" | "ready" | "failed" | "stale" | "off";

export interface Status {
  uri: string;
  engines: ("newton" | "physx")[];
  model: ModelState;
  message?: string | null;
}

export interface Rule {
  code: string;
  name: string;
  markdown: string;
}

export interface WorkspaceSummary {
  files: number;
  errors: number;
  warnings: number;
}

export interface Row {
  label: string;
  /** Null for a joint that Newton made up. */
  prim: string | null;
  location: Location | null;
}

export interface Body extends Row {
  mass: number | null;
  kinematic: boolean;
}

export interface Limit {
  angular: boolean;
  lower: number | null;
  upper: number | null;
}

export interface Joint extends Row {
  /** The path of the joint that this one mimics. */
  leader: string | null;
  type: string;
  /** An index into the bodies, or -1 for the world. */
  parent: number;
  child: number;
  dof: number;
  limits: Limit[];
  articulation: number | null;
}

export interface Shape extends Row {
  type: string;
  body: number;
  collides: boolean;
}

export interface Totals {
  bodies: number;
  dof: number;
  mass: number | null;
}

export interface Articulation extends Row {
  authored: boolean;
  totals: Totals;
}

export const RANGES = ["bodies", "joints", "particles", "triangles", "edges", "tets"] as const;

export interface Deformable extends Row, Partial<Record<(typeof RANGES)[number], [number, number]>> {
  family: "curve" | "surface" | "volume";
  members: { prim: string; bodies: number[]; location: Location | null }[];
}

export interface Model {
  built: boolean;
  /** Whether the asset has changed since the build. */
  stale: boolean;
  totals?: Totals;
  bodies: Body[];
  joints: Joint[];
  shapes: Shape[];
  articulations: Articulation[];
  curves: Deformable[];
  surfaces: Deformable[];
  volumes: Deformable[];
}
