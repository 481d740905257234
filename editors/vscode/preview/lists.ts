/** The page's plain lists: the switches, the messages, the findings and the variants. */

import type { DrawingUpdate, PrimFinding, VariantSelection } from "../src/previewProtocol";
import { byId, element, primName, renderOnChange, send } from "./dom";
import type { Colour } from "./paints";
import type { Switch } from "./pieces";

const MOST_ROWS = 100;
const SWITCHES: Record<Switch | "Grid", Colour> = {
  Colliders: "collider",
  Visuals: "visual",
  Joints: "joint",
  Mass: "mass",
  Inertia: "mass",
  Deformables: "deformable",
  Attachments: "attachment",
  Grid: "grid",
};

/** Shows a switch for each kind of thing that the asset has, in that thing's colour. */
export function listSwitches(present: Set<string>, switchedOff: Set<string>, onChange: () => void): void {
  const shown = Object.entries(SWITCHES).filter(([name]) => name === "Grid" || present.has(name));
  renderOnChange(byId("switches", HTMLElement), shown, () =>
    shown.map(([name, colour]) => {
      const box = element("input", { type: "checkbox", checked: !switchedOff.has(name) });
      box.style.accentColor = `var(--paint-${colour})`;
      box.onchange = () => {
        if (box.checked) switchedOff.delete(name);
        else switchedOff.add(name);
        onChange();
      };
      const label = element("label", {});
      label.append(box, name);
      return label;
    }),
  );
}

export function listMessages(messages: string[]): void {
  renderOnChange(byId("messages", HTMLElement), messages, () =>
    messages.map((textContent) => element("p", { textContent })),
  );
}

export function listFindings(findings: PrimFinding[]): void {
  byId("findings", HTMLElement).hidden = !findings.length;
  byId("findings-title", HTMLElement).textContent = `Findings (${findings.length})`;
  renderOnChange(byId("finding-rows", HTMLElement), findings, () =>
    findings.slice(0, MOST_ROWS).map(({ severity, code, message, prims, trial }, index) => {
      const row = element("button", { className: `link ${severity}`, title: `${severity} ${code}` });
      row.append(element("b", { textContent: `${trial ? "▶ " : ""}${primName(prims[0] ?? "")}` }), ` ${message}`);
      row.onclick = () => send({ type: "finding", index });
      return row;
    }),
  );
}

/** Shows a choice for each variant set. `chosen` keeps what the user has picked, and no file is changed. */
export function listVariants(sets: DrawingUpdate["variant_sets"], chosen: Map<string, VariantSelection>): void {
  byId("variants", HTMLElement).hidden = !sets.length;
  const listed = sets.slice(0, MOST_ROWS);
  const rows = byId("variant-rows", HTMLElement);
  renderOnChange(
    rows,
    listed.map(({ prim, name, variants }) => [prim, name, variants]),
    () =>
      listed.flatMap(({ prim, name, variants }) => {
        const label = `${primName(prim)} ${name}`;
        const choice = element("select", { ariaLabel: label });
        choice.append(...variants.map((value) => element("option", { value, textContent: value })));
        choice.onchange = () => {
          chosen.set(`${prim} ${name}`, { prim, name, selected: choice.value });
          send({ type: "variants", variants: [...chosen.values()] });
        };
        return [element("span", { textContent: label, title: prim }), choice];
      }),
  );
  rows.querySelectorAll("select").forEach((choice, index) => (choice.value = listed[index]?.selected ?? ""));
}
