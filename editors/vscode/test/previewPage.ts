/** The preview's page in a real VS Code. What is drawn is read from the pixels of its canvas. */

import type { FrameLocator, Locator } from "playwright-core";
import { until, type Workbench } from "./workbench";

/** The opaque pixels of one colour: how many there are, and the box round them. */
export interface Patch {
  area: number;
  left: number;
  right: number;
  top: number;
  bottom: number;
  /** How far from the left its top is. */
  peak: number;
}

/** The range of hues, in degrees, of each paint. */
const HUES = {
  collider: [200, 220],
  selected: [20, 35],
  warning: [42, 58],
  deformable: [100, 125],
  pin: [320, 340],
  block: [245, 265],
};
export type Paint = keyof typeof HUES;

/** This runs in the page. It is text, since the compiler would add helpers to a function that the page lacks. */
const PATCH = `([low, high]) => {
  const view = document.getElementById("view");
  const copy = new OffscreenCanvas(view.width, view.height).getContext("2d");
  copy.drawImage(view, 0, 0);
  const { data } = copy.getImageData(0, 0, view.width, view.height);
  const [columns, rows] = [new Int32Array(view.width), new Int32Array(view.height)];
  const rowEnds = new Int32Array(view.height);
  for (let index = 0; index < data.length / 4; index++) {
    const [red, green, blue, alpha] = data.subarray(4 * index, 4 * index + 4);
    if (alpha < 255 || Math.max(red, green, blue) - Math.min(red, green, blue) < 30) continue;
    const hue = ((Math.atan2(Math.sqrt(3) * (green - blue), 2 * red - green - blue) * 180) / Math.PI + 360) % 360;
    if (hue < low || hue > high) continue;
    columns[index % view.width]++;
    rows[Math.floor(index / view.width)]++;
    rowEnds[Math.floor(index / view.width)] = index % view.width;
  }
  // Where two other colours blend, a stray pixel may have this one.
  const isFilled = (count) => count > 4;
  return {
    area: rows.reduce((sum, count) => sum + count, 0),
    left: columns.findIndex(isFilled),
    right: columns.findLastIndex(isFilled),
    top: rows.findIndex(isFilled),
    bottom: rows.findLastIndex(isFilled),
    peak: rowEnds[rows.findIndex(isFilled)],
  };
}`;

export class PreviewPage {
  readonly frame: FrameLocator;

  constructor(vscode: Workbench) {
    this.frame = vscode.page.frameLocator("iframe.webview").frameLocator("#active-frame");
  }

  find(selector: string, text?: string | RegExp): Locator {
    return this.frame.locator(selector, { hasText: text }).first();
  }

  control(label: string): Locator {
    return this.frame.getByLabel(label, { exact: true });
  }

  /** Waits until the pixels of a paint meet a condition, and returns them. */
  async drawn(paint: Paint, condition: (patch: Patch) => boolean = ({ area }) => area > 100): Promise<Patch> {
    let patch = await this.patch(paint);
    await until(`${paint} pixels with ${condition.toString()}`, async () =>
      condition((patch = await this.patch(paint))),
    );
    return patch;
  }

  /** Clicks the middle of a patch, some of the way down from its top. */
  async click({ left, right, top, bottom }: Patch, share: number): Promise<void> {
    await this.find("#view").click({ position: { x: (left + right) / 2, y: top + share * (bottom - top) } });
  }

  private async patch(paint: Paint): Promise<Patch> {
    const canvas = await this.find("#view").elementHandle();
    const frame = await canvas.ownerFrame();
    if (!frame) throw new Error("The preview has no page.");
    return frame.evaluate<Patch>(`(${PATCH})(${JSON.stringify(HUES[paint])})`);
  }
}
