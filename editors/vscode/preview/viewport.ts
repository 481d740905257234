/** The canvas: its camera, lights and grid. It is drawn again only when something has changed. */

import * as three from "three";
import { OrbitControls } from "three/addons/controls/OrbitControls.js";
import { AXES, paint } from "./paints";
import { FRAMES } from "./pieces";

const UP = new three.Vector3(0, 1, 0);
const FROM = new three.Vector3(0.6, 0.45, 1).normalize();
const ARROWS: Record<string, [number, number] | undefined> = {
  ArrowLeft: [-1, 0],
  ArrowRight: [1, 0],
  ArrowUp: [0, 1],
  ArrowDown: [0, -1],
};
const ZOOMS: Record<string, number | undefined> = { "+": 0.85, "=": 0.85, "-": 1 / 0.85 };

export class Viewport {
  /** The width of a grid square in metres. */
  gridStep = 1;
  private readonly renderer: three.WebGLRenderer;
  private readonly scene = new three.Scene();
  /** The stage's space, turned so that its up axis is the Y of three.js. */
  private readonly stage = new three.Group();
  private readonly camera = new three.PerspectiveCamera(35);
  private readonly controls: OrbitControls;
  private readonly grid = new three.LineSegments(new three.GridHelper(30, 30).geometry, paint("faint", "grid"));
  private readonly origin = new three.Mesh(FRAMES[0], AXES);
  private readonly shift = new three.Vector3();
  private isFrameRequested = false;

  /** Throws if there is no WebGL. */
  constructor(
    private readonly canvas: HTMLCanvasElement,
    content: three.Object3D,
  ) {
    // The kept buffer lets the picture be read back.
    this.renderer = new three.WebGLRenderer({ canvas, antialias: true, alpha: true, preserveDrawingBuffer: true });
    const headlight = new three.DirectionalLight("white", 1.7);
    headlight.position.set(-0.6, 1, 1);
    this.camera.add(headlight, headlight.target);
    this.scene.add(this.camera, this.grid, this.stage.add(content, this.origin));
    this.scene.add(new three.HemisphereLight("white", "#666", 1.5));
    this.controls = new OrbitControls(this.camera, canvas);
    this.controls.addEventListener("change", () => this.redraw());
    canvas.addEventListener("webglcontextrestored", () => this.redraw());
    new ResizeObserver(() => this.render()).observe(canvas);
  }

  setUpAxis(axis: string): void {
    this.stage.quaternion.setFromUnitVectors(new three.Vector3().setComponent("XYZ".indexOf(axis), 1), UP);
    this.stage.updateMatrixWorld();
  }

  /** Shows the grid at a height along the up axis, or hides it. */
  setGrid(isShown: boolean, height: number): void {
    this.grid.visible = this.origin.visible = isShown;
    this.grid.position.y = height;
  }

  fit(bounds: three.Box3): void {
    const sphere = bounds.getBoundingSphere(new three.Sphere());
    const radius = sphere.radius > 0 ? sphere.radius : 1;
    const narrowing = Math.min(this.canvas.clientWidth / this.canvas.clientHeight || 1, 1);
    this.shift.set(0, 0, 0);
    this.controls.target.copy(sphere.center);
    this.camera.position.copy(sphere.center).addScaledVector(FROM, (3.7 * radius) / narrowing);
    this.gridStep = 10 ** Math.round(Math.log10(radius / 4));
    this.grid.scale.setScalar(this.gridStep);
    this.origin.scale.setScalar(radius / 4);
    this.grid.position.copy(sphere.center).setY(0).divideScalar(this.gridStep).round().multiplyScalar(this.gridStep);
    this.controls.update();
  }

  /** Takes the camera along, to this far from where it was fitted. What the user has turned or zoomed stays. */
  goAlong(shift: three.Vector3): void {
    const step = shift.clone().sub(this.shift);
    this.shift.copy(shift);
    this.controls.target.add(step);
    this.camera.position.add(step);
  }

  /** Moves the camera if the key is one for that, and returns whether it was. */
  steer({ key, shiftKey }: KeyboardEvent): boolean {
    const [arrow, zoom] = [ARROWS[key], ZOOMS[key]];
    if (!arrow && !zoom) return false;
    const [right, up] = arrow ?? [0, 0];
    const offset = new three.Spherical().setFromVector3(this.camera.position.clone().sub(this.controls.target));
    if (shiftKey) {
      const direction = new three.Vector3(right, up, 0).applyQuaternion(this.camera.quaternion);
      this.controls.target.addScaledVector(direction, offset.radius / 30);
    } else {
      offset.theta += right / 6;
      offset.phi -= up / 6;
    }
    offset.radius *= zoom ?? 1;
    this.camera.position.setFromSpherical(offset.makeSafe()).add(this.controls.target);
    this.controls.update();
    return true;
  }

  rayAt({ offsetX, offsetY }: MouseEvent): three.Raycaster {
    const { clientWidth, clientHeight } = this.canvas;
    const point = new three.Vector2((2 * offsetX) / clientWidth - 1, 1 - (2 * offsetY) / clientHeight);
    const ray = new three.Raycaster();
    ray.setFromCamera(point, this.camera);
    return ray;
  }

  redraw(): void {
    if (this.isFrameRequested) return;
    this.isFrameRequested = true;
    requestAnimationFrame(() => {
      this.isFrameRequested = false;
      this.render();
    });
  }

  private render(): void {
    const { clientWidth, clientHeight } = this.canvas;
    if (!clientWidth || !clientHeight) return;
    const [width, height] = [Math.round(clientWidth * devicePixelRatio), Math.round(clientHeight * devicePixelRatio)];
    if (width !== this.canvas.width || height !== this.canvas.height) this.renderer.setSize(width, height, false);
    const distance = this.controls.getDistance() || 1;
    Object.assign(this.camera, { aspect: width / height, near: distance / 100, far: distance * 1000 });
    this.camera.updateProjectionMatrix();
    this.renderer.render(this.scene, this.camera);
  }
}
