/** The materials of the view. Their colours come from the style sheet, which follows VS Code's theme. */

import { DoubleSide, LineBasicMaterial, type Material, MeshBasicMaterial, MeshLambertMaterial } from "three";

export type Colour =
  | "collider"
  | "static"
  | "visual"
  | "joint"
  | "mass"
  | "deformable"
  | "attachment"
  | "block"
  | "selected"
  | "error"
  | "warning"
  | "grid";

const SURFACE = { side: DoubleSide, transparent: true };
/** These show through the shapes that they lie in. */
const ON_TOP = { ...SURFACE, depthTest: false, depthWrite: false };
const FINISHES = {
  smooth: () => new MeshLambertMaterial({ side: DoubleSide }),
  faceted: () => new MeshLambertMaterial({ side: DoubleSide, flatShading: true }),
  ghost: () => new MeshLambertMaterial({ ...SURFACE, flatShading: true, opacity: 0.22, depthWrite: false }),
  wire: () => new MeshBasicMaterial({ wireframe: true, transparent: true, opacity: 0.5 }),
  mark: () => new MeshBasicMaterial(ON_TOP),
  wash: () => new MeshBasicMaterial({ ...ON_TOP, opacity: 0.2 }),
  line: () => new LineBasicMaterial({ transparent: true, depthTest: false }),
  faint: () => new LineBasicMaterial({ transparent: true, opacity: 0.25, depthWrite: false }),
};
export type Finish = keyof typeof FINISHES;

/** The red, green and blue of a frame's axes are in its geometry. */
export const AXES = new MeshBasicMaterial({ ...ON_TOP, vertexColors: true });

const paints = new Map<string, { colour: Colour; material: ReturnType<(typeof FINISHES)[Finish]> }>();

export function paint(finish: Finish, colour: Colour): Material {
  const key = `${finish} ${colour}`;
  let found = paints.get(key);
  if (!found) {
    found = { colour, material: FINISHES[finish]() };
    found.material.color.set(cssColour(colour));
    paints.set(key, found);
  }
  return found.material;
}

export function followTheme(): void {
  for (const { colour, material } of paints.values()) material.color.set(cssColour(colour));
}

function cssColour(colour: Colour): string {
  return getComputedStyle(document.body).getPropertyValue(`--paint-${colour}`).trim();
}
