/** Ties the drawing, the canvas and the sections together, and answers the extension's messages. */

import type { DrawingUpdate, ToPage, VariantSelection } from "../src/previewProtocol";
import { byId, lengthText, primName, remember, send } from "./dom";
import { Drawing } from "./drawing";
import { type Framing, framingOf } from "./framing";
import { JointPose } from "./kinematics";
import { listFindings, listMessages, listSwitches, listVariants } from "./lists";
import { followTheme } from "./paints";
import { Player } from "./player";
import { Block, restoreDeformables, showFrame } from "./replay";
import { Sliders } from "./sliders";
import { Verdict } from "./verdict";
import { Viewport } from "./viewport";

/** A press that moves more than this many pixels turns the camera, and is no click. */
const CLICK_SLACK = 4;

export class Preview {
  private readonly canvas = byId("view", HTMLCanvasElement);
  private readonly drawing = new Drawing();
  private readonly viewport = new Viewport(this.canvas, this.drawing.root);
  private readonly pose = new JointPose(this.drawing.joints);
  private readonly sliders = new Sliders(this.pose, () => this.refresh());
  private readonly player = new Player(() => this.refresh());
  private readonly verdict = new Verdict(this.player);
  private readonly variants = new Map<string, VariantSelection>();
  private caption = "";
  private isFitted = false;
  /** It is set while a trial is shown. */
  private framing: Framing | undefined;
  private readonly block = new Block();

  constructor() {
    this.drawing.root.add(this.block.mesh);
    let pressed = { x: 0, y: 0 };
    this.canvas.onpointerdown = ({ x, y }) => (pressed = { x, y });
    this.canvas.onclick = (event) => {
      if (Math.hypot(event.x - pressed.x, event.y - pressed.y) > CLICK_SLACK) return;
      const hit = this.drawing.pick(this.viewport.rayAt(event));
      this.select(hit?.prim ?? null);
      if (hit) send({ type: "source", ...hit });
    };
    this.canvas.onkeydown = (event) => {
      if (event.ctrlKey || event.metaKey || event.altKey) return;
      if (this.viewport.steer(event) || this.takeKey(event.key.toLowerCase())) event.preventDefault();
    };
    byId("fit", HTMLElement).onclick = () => this.fit();
    new MutationObserver(() => {
      followTheme();
      this.viewport.redraw();
    }).observe(document.body, { attributeFilter: ["class"] });
  }

  receive(message: ToPage): void {
    switch (message.type) {
      case "drawing":
        this.update(message.update);
        break;
      case "notice":
        listMessages([message.text]);
        break;
      case "otherAsset":
        this.isFitted = false;
        this.variants.clear();
        this.pose.reset();
        this.verdict.choose("");
        break;
      case "document":
        remember(message.uri);
        break;
      case "poseWritten":
        this.sliders.isWriting = false;
        this.refresh();
        break;
      case "cursor":
        if (message.prim !== this.drawing.selected) this.select(message.prim);
        break;
      case "findings":
        this.drawing.showFindings(message.findings);
        listFindings(message.findings);
        this.verdict.list(message.trials, this.variants.size > 0);
        this.refresh();
        break;
      case "motion":
        this.framing = undefined;
        restoreDeformables(this.drawing);
        if (!this.verdict.open(message.trial, message.motion, message.prims)) break;
        this.framing = framingOf(this.drawing, message.motion);
        this.fit();
    }
  }

  private update(update: DrawingUpdate): void {
    const { drawing } = this;
    drawing.update(update);
    this.viewport.setUpAxis(update.up_axis);
    this.caption = `${update.engine} · ${update.up_axis} up`;
    const present = new Set([...drawing.pieces.values()].flat().map((piece) => piece.switch));
    listSwitches(present, drawing.switchedOff, () => this.refresh());
    listMessages(update.messages);
    listVariants(update.variant_sets, this.variants);
    byId("verdict", HTMLElement).hidden = !present.has("Mass") && !present.has("Deformables");
    this.refresh();
    if (!this.isFitted) this.fit();
    this.isFitted = drawing.figures.size > 0;
  }

  private fit(): void {
    this.viewport.fit(this.framing?.bounds ?? this.drawing.measure());
    this.refresh();
  }

  private select(prim: string | null): void {
    this.drawing.selected = prim;
    this.refresh();
  }

  /** Does what a key asks for, and returns whether it asks for anything. */
  private takeKey(key: string): boolean {
    const { selected, figures } = this.drawing;
    const prims = [...figures.keys()];
    const index = prims.indexOf(selected ?? "");
    if (key === "f") this.fit();
    else if (key === "n") this.select(prims[(index + 1) % prims.length] ?? null);
    else if (key === "p") this.select(prims.at(Math.max(index, 0) - 1) ?? null);
    else if (key === "enter" && selected) send({ type: "source", prim: selected });
    else return false;
    return true;
  }

  private refresh(): void {
    const { drawing, viewport } = this;
    const { motion, frame } = this.player;
    if (motion) showFrame(drawing, motion, frame);
    else drawing.move(this.pose.moves());
    if (this.framing && !motion) {
      this.framing = undefined;
      restoreDeformables(drawing);
      viewport.fit(drawing.measure());
    }
    if (this.framing) viewport.goAlong(this.framing.shift(frame));
    this.block.show(motion, frame);
    drawing.refresh();
    this.sliders.refresh(drawing.selected, motion !== undefined);
    viewport.setGrid(!drawing.switchedOff.has("Grid"), motion?.ground?.height ?? 0);
    viewport.redraw();
    byId("scale", HTMLElement).textContent = `${this.caption} · grid ${lengthText(viewport.gridStep)}`;
    byId("selection", HTMLElement).textContent = this.describeSelection();
  }

  private describeSelection(): string {
    const { selected, figures } = this.drawing;
    const facts = (figures.get(selected ?? "") ?? []).flatMap((figure) => {
      if (figure.kind === "body") return figure.mass ? `${Number(figure.mass.toPrecision(3))} kg` : [];
      if (figure.kind === "joint") return figure.type;
      if (figure.kind === "deformable") return figure.family;
      if (figure.kind === "attachment") return figure.kind;
      if (figure.role === "visual") return figure.role;
      return `${figure.approximation === "none" ? figure.shape : figure.approximation} collider`;
    });
    return [primName(selected ?? ""), ...facts].join(" · ");
  }
}
