/** Makes and finds the page's elements, and words its numbers. Users' names only ever go in as text. */

import type { FromPage } from "../src/previewProtocol";

declare function acquireVsCodeApi(): { postMessage(message: FromPage): void; setState(state: string): void };
const extension = acquireVsCodeApi();

export function send(message: FromPage): void {
  extension.postMessage(message);
}

/** Keeps the document's URI, which the extension gets back after a reload of the window. */
export function remember(uri: string): void {
  extension.setState(uri);
}

export function byId<Type extends Element>(id: string, type: new () => Type): Type {
  const found = document.getElementById(id);
  if (!(found instanceof type)) throw new Error(`The page has no ${id}.`);
  return found;
}

export function element<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  properties: Partial<HTMLElementTagNameMap[Tag]>,
): HTMLElementTagNameMap[Tag] {
  return Object.assign(document.createElement(tag), properties);
}

const rendered = new WeakMap<Element, string>();

/** Replaces an element's children only if their data has changed, so that the keyboard's focus stays where it is. */
export function renderOnChange(parent: Element, data: unknown, children: () => Node[]): void {
  const text = JSON.stringify(data);
  if (rendered.get(parent) === text) return;
  rendered.set(parent, text);
  parent.replaceChildren(...children());
}

export function primName(path: string): string {
  return path.slice(path.lastIndexOf("/") + 1);
}

/** Names a degree of freedom by its joint, and by its axis too if the joint can have several. */
export function axisLabel(joint: string, axis: string): string {
  return axis === "angular" || axis === "linear" ? primName(joint) : `${primName(joint)} ${axis}`;
}

export function lengthText(meters: number): string {
  const size = Math.abs(meters);
  const [factor, unit] = size >= 1 ? [1, "m"] : size >= 0.01 ? [100, "cm"] : [1000, "mm"];
  return `${Number((meters * factor).toFixed(2))} ${unit}`;
}

export function positionText(position: number, turns: boolean): string {
  return turns ? `${Number(((position * 180) / Math.PI).toFixed(1))}°` : lengthText(position);
}
