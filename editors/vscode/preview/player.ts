/** The section that plays a trial, with its time slider and its plot. */

import type { Motion } from "../src/previewProtocol";
import { axisLabel, byId, element, positionText } from "./dom";

/** A shorter motion is slowed down to about this many seconds. */
const SHORTEST = 2;

export class Player {
  /** The motion that is open, if any. */
  motion: Motion | undefined;
  frame = 0;
  private animation: number | undefined;
  private readonly time = byId("time", HTMLInputElement);
  private readonly plotted = byId("plotted", HTMLSelectElement);
  private readonly button = byId("play", HTMLButtonElement);

  constructor(private readonly onChange: () => void) {
    this.button.onclick = () => (this.animation === undefined ? this.play() : this.pause());
    this.plotted.onchange = () => this.seek(this.time.valueAsNumber);
    this.time.oninput = () => {
      this.pause();
      this.seek(this.time.valueAsNumber);
    };
  }

  /** Opens a motion at its moment of failure, and plots the joint among `prims`, or else the farthest off target. */
  open(motion: Motion, prims: string[]): void {
    this.pause();
    this.motion = motion;
    const options = motion.joints.map(({ prim, axis }) => element("option", { textContent: axisLabel(prim, axis) }));
    this.plotted.replaceChildren(...options);
    const frame = frameAt(motion, motion.failure_time ?? Infinity);
    const misses =
      motion.targets[frame]?.map((target, joint) =>
        target === null ? 0 : Math.abs(target - (motion.positions[frame]?.[joint] ?? target)),
      ) ?? [];
    const named = motion.joints.findIndex(({ prim }) => prims.includes(prim));
    this.plotted.selectedIndex = named >= 0 ? named : misses.indexOf(Math.max(...misses));
    this.time.max = String(motion.times.at(-1) ?? 0);
    byId("chart", HTMLElement).hidden = !motion.joints.length;
    byId("player", HTMLElement).hidden = false;
    byId("trial", HTMLDetailsElement).open = true;
    const slowing = slowingOf(motion);
    byId("slowed", HTMLElement).textContent = slowing > 1 ? `${slowing}× slower` : "";
    this.seek(motion.failure_time ?? 0);
    byId("trial", HTMLElement).scrollIntoView({ block: "nearest" });
  }

  close(): void {
    this.pause();
    this.motion = undefined;
    byId("player", HTMLElement).hidden = true;
    this.onChange();
  }

  private play(): void {
    const end = Number(this.time.max);
    const from = this.time.valueAsNumber < end - 1e-6 ? this.time.valueAsNumber : 0;
    const slowing = this.motion ? slowingOf(this.motion) : 1;
    const began = performance.now();
    const advance = () => {
      const time = from + (performance.now() - began) / 1000 / slowing;
      this.seek(Math.min(time, end));
      if (time < end) this.animation = requestAnimationFrame(advance);
      else this.pause();
    };
    this.button.textContent = "Pause";
    advance();
  }

  private pause(): void {
    if (this.animation !== undefined) cancelAnimationFrame(this.animation);
    this.animation = undefined;
    this.button.textContent = "Play";
  }

  private seek(time: number): void {
    if (!this.motion) return;
    this.frame = frameAt(this.motion, time);
    this.time.valueAsNumber = time;
    const clock = Number(this.time.max) < 0.2 ? `${(time * 1000).toFixed(1)} ms` : `${time.toFixed(2)} s`;
    this.time.ariaValueText = byId("clock", HTMLElement).textContent = clock;
    plot(this.motion, this.plotted.selectedIndex, time);
    this.onChange();
  }
}

function slowingOf({ times }: Motion): number {
  return Math.max(1, Number(Math.floor(SHORTEST / (times.at(-1) || SHORTEST)).toPrecision(1)));
}

function frameAt({ times }: Motion, time: number): number {
  return Math.max(
    times.findLastIndex((each) => each <= time + 1e-9),
    0,
  );
}

/** Plots one joint's position and target against time, in a square of side 1. */
function plot(motion: Motion, joint: number, time: number): void {
  const { times, joints, positions, targets, failure_time } = motion;
  const frame = frameAt(motion, time);
  const series = {
    position: positions.map((row) => row[joint] ?? null),
    target: targets.map((row) => row[joint] ?? null),
  };
  const finite = [...series.position, ...series.target].filter((value) => value !== null);
  const [low, high] = [Math.min(...finite), Math.max(...finite)];
  const x = (seconds: number) => seconds / (times.at(-1) || 1);
  const y = (value: number) => 0.5 - (0.85 * (value - (low + high) / 2)) / Math.max(high - low, 1e-3);
  const draw = (id: string, path: string) => byId(id, SVGPathElement).setAttribute("d", path);
  const turns = !/^(linear|trans)/.test(joints[joint]?.axis ?? "");
  for (const [name, values] of Object.entries(series)) {
    const points = values.flatMap((value, index) => (value === null ? [] : `${x(times[index] ?? 0)},${y(value)}`));
    draw(`${name}-line`, points.length ? `M${points.join("L")}` : "");
    const now = values[frame] ?? null;
    byId(`plot-${name}`, HTMLElement).textContent = now === null ? "" : `${name} ${positionText(now, turns)}`;
  }
  draw("time-line", `M${x(time)},0V1`);
  draw("failure-line", failure_time === null ? "" : `M${x(failure_time)},0V1`);
}
