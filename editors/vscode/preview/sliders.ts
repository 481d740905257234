/** The section with a slider for each degree of freedom. */

import type { Axis } from "../src/previewProtocol";
import { axisLabel, byId, element, positionText, renderOnChange, send } from "./dom";
import { fromBaseToTip, type JointPose } from "./kinematics";

const MOST_SLIDERS = 100;
const DEGREE = Math.PI / 180;

interface Row {
  joint: string;
  axis: Axis;
  name: HTMLElement;
  slider: HTMLInputElement;
  value: HTMLElement;
}

/** A slider counts in degrees or millimetres, so that an arrow key moves it by a round amount. */
function unitOf(axis: Axis): number {
  return axis.turns ? DEGREE : 0.001;
}

export class Sliders {
  /** Whether a start pose is on its way into the text. */
  isWriting = false;
  private rows: Row[] = [];
  private readonly use = byId("use-pose", HTMLButtonElement);
  private readonly reset = byId("reset-pose", HTMLButtonElement);

  constructor(
    private readonly pose: JointPose,
    private readonly onMove: () => void,
  ) {
    this.use.onclick = () => {
      this.use.disabled = this.isWriting = true;
      send({ type: "startPose", positions: pose.changes() });
    };
    this.reset.onclick = () => {
      pose.reset();
      onMove();
    };
  }

  /** Lists the joints. Where there are too many, the list starts near the selected prim. */
  refresh(selected: string | null, isPlaying: boolean): void {
    const joints = fromBaseToTip(this.pose.joints).filter(([, { axes }]) => axes.length);
    const all = joints.flatMap(([joint, { axes, child }]) =>
      child === null ? [] : axes.map((axis) => ({ joint, axis })),
    );
    const near = all.findIndex(({ joint }) => `${joint}/`.startsWith(`${selected ?? ""}/`));
    const first = Math.floor(Math.max(near, 0) / MOST_SLIDERS) * MOST_SLIDERS;
    const listed = all.slice(first, first + MOST_SLIDERS);
    renderOnChange(byId("joint-rows", HTMLElement), listed, () => {
      this.rows = listed.map(({ joint, axis }) => this.row(joint, axis));
      return this.rows.flatMap(({ name, slider, value }) => [name, slider, value]);
    });
    for (const { joint, axis, name, slider, value } of this.rows) {
      const position = this.pose.position(joint, axis);
      slider.valueAsNumber = position / unitOf(axis);
      slider.ariaValueText = value.textContent = positionText(position, axis.turns);
      name.classList.toggle("selected", joint === selected);
    }
    const notes = [];
    if (all.length > listed.length)
      notes.push(`${listed.length} of ${all.length} are listed. Select a joint to list it.`);
    if (joints.some(([, { child }]) => child === null)) notes.push("Sliders do not keep closed loops closed.");
    byId("joint-note", HTMLElement).textContent = notes.join(" ");
    byId("joints", HTMLElement).hidden = !all.length || isPlaying;
    this.use.disabled = this.reset.disabled = this.isWriting || !this.pose.changes().length;
  }

  private row(joint: string, axis: Axis): Row {
    const [label, unit] = [axisLabel(joint, axis.name), unitOf(axis)];
    const reach = axis.turns ? Math.PI : 1;
    const [lower, upper] = [(axis.lower ?? -reach) / unit, (axis.upper ?? reach) / unit];
    const name = element("button", { className: "link", textContent: label, title: joint });
    name.onclick = () => send({ type: "source", prim: joint });
    const slider = element("input", { type: "range", ariaLabel: label, disabled: axis.leader !== null });
    // The pose holds the position to the exact limits.
    Object.assign(slider, {
      min: Math.floor(lower + 1e-3),
      max: Math.ceil(upper - 1e-3),
      step: upper - lower > 50 ? 1 : 0.1,
    });
    if (axis.leader) slider.title = `It follows ${axis.leader.joint}`;
    slider.oninput = () => {
      this.pose.set(joint, axis, slider.valueAsNumber * unit);
      this.onMove();
    };
    return { joint, axis, name, slider, value: element("output", { ariaHidden: "true" }) };
  }
}
