/** The strip that leads the page: how each trial ended. Choosing one shows what it saw, and its motion. */

import type { Motion, Trials } from "../src/previewProtocol";
import { byId, element, renderOnChange, send } from "./dom";
import type { Player } from "./player";

const MARKS: Record<string, string | undefined> = { passed: "✓", failed: "✕", skipped: "–" };

export class Verdict {
  private trials: Trials | null = null;
  private chosen = "";
  private hasOtherVariants = false;

  constructor(private readonly player: Player) {
    byId("run-trials", HTMLElement).onclick = () => send({ type: "runTrials" });
  }

  /** Takes the newest results. A motion of any other run, or of a text that has changed, is closed. */
  list(trials: Trials | null, hasOtherVariants: boolean): void {
    const isRunAgain = trials && !trials.stale && trials.run !== this.trials?.run;
    [this.trials, this.hasOtherVariants] = [trials, hasOtherVariants];
    if (this.player.motion && !this.isCurrent(this.player.motion)) this.player.close();
    if (isRunAgain) this.choose(this.chosen);
    else this.render();
  }

  /** Opens a motion if it is current, and returns whether it did. */
  open(trial: string, motion: Motion, prims: string[]): boolean {
    this.chosen = trial;
    this.render();
    if (this.isCurrent(motion)) this.player.open(motion, prims);
    return this.isCurrent(motion);
  }

  choose(name: string): void {
    this.chosen = name;
    this.player.close();
    this.render();
    const trial = this.trials?.trials.find((each) => each.name === name);
    if (trial?.has_motion && !this.trials?.stale) send({ type: "play", trial: name });
  }

  private isCurrent({ run }: Motion): boolean {
    return this.trials?.run === run && !this.trials.stale;
  }

  private render(): void {
    const isStale = this.trials?.stale ?? false;
    const fitting = this.trials?.trials.filter(({ fits }) => fits) ?? [];
    // After a failure, most of the skipped ones were only stopped by that.
    const hasFailed = fitting.some(({ outcome }) => outcome === "failed");
    const trials = fitting.filter(({ outcome }) => !hasFailed || outcome !== "skipped");
    const headline = byId("headline", HTMLElement);
    [headline.className, headline.textContent] = headlineOf(this.trials);
    if (this.hasOtherVariants && this.trials) headline.append(" This is for the variants that the text selects.");
    const outcomes = byId("outcomes", HTMLElement);
    renderOnChange(outcomes, [trials, isStale], () =>
      trials.map(({ name, outcome, detail }) =>
        element("button", {
          className: isStale ? "stale" : outcome,
          textContent: `${isStale ? "?" : (MARKS[outcome] ?? "")} ${titled(name)}`,
          ariaLabel: `${titled(name)}: ${isStale ? "out of date" : outcome}`,
          title: isStale ? "Out of date" : detail,
          onclick: () => this.choose(name === this.chosen ? "" : name),
        }),
      ),
    );
    trials.forEach(({ name }, index) =>
      outcomes.children[index]?.setAttribute("aria-pressed", String(name === this.chosen)),
    );
    const current = isStale ? undefined : trials.find(({ name }) => name === this.chosen);
    byId("trial", HTMLElement).hidden = !current;
    byId("trial-title", HTMLElement).textContent = current ? `${titled(current.name)}: ${current.outcome}` : "";
    byId("trial-detail", HTMLElement).textContent = current?.detail ?? "";
  }
}

/** Returns the style and the text of the line that sums the trials up. */
function headlineOf(trials: Trials | null): [string, string] {
  if (!trials) return ["", "The trials have not run."];
  if (trials.stale) return ["", "The asset has changed since the trials ran."];
  const named = (wanted: string) =>
    trials.trials.filter(({ outcome, fits }) => fits && outcome === wanted).map(({ name }) => titled(name));
  const [failed, passed, skipped] = [named("failed"), named("passed"), named("skipped")];
  const rest = skipped.length ? ` ${skipped.length} did not run.` : "";
  if (failed.length) return ["failed", `${new Intl.ListFormat("en-GB").format(failed)} failed.${rest}`];
  if (skipped.length || !passed.length) return ["", `${passed.length} passed, and ${skipped.length} did not run.`];
  return ["passed", "Every trial that fits has passed."];
}

function titled(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1);
}
