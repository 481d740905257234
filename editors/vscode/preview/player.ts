/** The section that plays a trial, with its time slider and its plot. */

import type { Motion, Trials } from "../src/previewProtocol";
import { axisLabel, byId, element, positionText, renderOnChange, send } from "./dom";

export class Player {
  /** The motion that is open, if any. */
  motion: Motion | undefined;
  frame = 0;
  private trial = "";
  private trials: Trials | null = null;
  private animation: number | undefined;
  private readonly choice = byId("trial", HTMLSelectElement);
  private readonly time = byId("time", HTMLInputElement);
  private readonly plotted = byId("plotted", HTMLSelectElement);
  private readonly button = byId("play", HTMLButtonElement);

  constructor(private readonly onChange: () => void) {
    this.choice.onchange = () => (this.choice.value ? send({ type: "play", trial: this.choice.value }) : this.close());
    byId("run-trials", HTMLElement).onclick = () => send({ type: "runTrials" });
    this.button.onclick = () => (this.animation === undefined ? this.play() : this.pause());
    this.plotted.onchange = () => this.seek(this.time.valueAsNumber);
    this.time.oninput = () => {
      this.pause();
      this.seek(this.time.valueAsNumber);
    };
  }

  list(trials: Trials | null): void {
    const isRunAgain = this.trials?.stale && trials && !trials.stale;
    this.trials = trials;
    const playable = trials?.trials.filter((trial) => trial.has_motion) ?? [];
    renderOnChange(this.choice, [playable, trials === null], () => [
      element("option", { value: "", textContent: trials ? "No trial is playing" : "No trials have been run" }),
      ...playable.map(({ name, outcome }) => {
        const textContent = `${name.charAt(0).toUpperCase()}${name.slice(1)}: ${outcome}`;
        return element("option", { value: name, textContent });
      }),
    ]);
    const current = playable.find(({ name }) => name === this.trial);
    if (this.motion && !current) this.close();
    if (current && isRunAgain) send({ type: "play", trial: current.name });
    this.choice.value = this.trial;
    this.choice.disabled = !playable.length;
    const outdated = trials?.stale ? "Out of date: " : "";
    byId("trial-detail", HTMLElement).textContent = current ? outdated + current.detail : "";
  }

  /** Opens a motion at its moment of failure, and plots the joint among `prims`, or else the farthest off target. */
  open(trial: string, motion: Motion, prims: string[]): void {
    this.pause();
    [this.trial, this.motion] = [trial, motion];
    this.list(this.trials);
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
    byId("trials", HTMLDetailsElement).open = true;
    this.seek(motion.failure_time ?? 0);
    byId("player", HTMLElement).scrollIntoView({ block: "nearest" });
  }

  close(): void {
    this.pause();
    [this.trial, this.motion] = ["", undefined];
    byId("player", HTMLElement).hidden = true;
    this.list(this.trials);
    this.onChange();
  }

  private play(): void {
    const end = Number(this.time.max);
    const from = this.time.valueAsNumber < end - 1e-6 ? this.time.valueAsNumber : 0;
    const began = performance.now();
    const advance = () => {
      const time = from + (performance.now() - began) / 1000;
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
    this.time.ariaValueText = byId("clock", HTMLElement).textContent = `${time.toFixed(2)} s`;
    plot(this.motion, this.plotted.selectedIndex, time);
    this.onChange();
  }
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
