/** The preview's panel. It passes the server's answers to the page, and the page's requests to the server. */

import { readFileSync } from "node:fs";
import * as path from "node:path";
import {
  commands,
  Disposable,
  languages,
  Range,
  type TextEditor,
  Uri,
  ViewColumn,
  type WebviewPanel,
  window,
  workspace,
} from "vscode";
import type { Location, WorkspaceEdit } from "vscode-languageclient";
import type {
  DrawingUpdate,
  FromPage,
  JointPosition,
  Motion,
  PrimFinding,
  ToPage,
  Trials,
  VariantSelection,
} from "./previewProtocol";
import { reasonOf } from "./programs";
import { RUN_TRIALS } from "./protocol";
import { holdsConfig, isServed, type Session } from "./session";

export type LocatedFinding = PrimFinding & { location: Location };

/** A burst of keys, and the diagnostics that follow it, are met by one update. */
const QUIET_MS = 40;
const SEVERITIES = ["error", "warning", "info"];
const HELD = "The text has a syntax error, so this is the last good picture.";

export class PreviewPanel {
  private readonly subscriptions: Disposable;
  /** The editor group of the text, which is not the preview's own. */
  private column = window.activeTextEditor?.viewColumn ?? ViewColumn.One;
  /** Where the cursor last was in a Python file, which chooses among its configs. */
  private cursor = cursorIn(window.activeTextEditor);
  private known: string | undefined;
  private root: string | undefined;
  private variants: VariantSelection[] = [];
  private findings: LocatedFinding[] = [];
  private timer: NodeJS.Timeout | undefined;
  /** The updates, which run one at a time since each builds on the last. */
  private updates = Promise.resolve();
  private isUpdateQueued = false;
  private isReady = false;
  private isClosed = false;
  private lastJump: { uri: Uri; range: Range } | undefined;
  private wantedTrial: { trial: string; prims: string[] } | undefined;

  constructor(
    private readonly panel: WebviewPanel,
    private readonly session: Session,
    extension: Uri,
    private document: Uri,
    onClose: () => void,
  ) {
    const dist = Uri.joinPath(extension, "dist");
    const { webview } = panel;
    webview.options = { enableScripts: true, localResourceRoots: [dist] };
    this.subscriptions = Disposable.from(
      webview.onDidReceiveMessage((message: FromPage) =>
        this.answer(message).catch((error: unknown) => window.showErrorMessage(reasonOf(error))),
      ),
      this.panel.onDidChangeViewState(() => this.updateSoon()),
      workspace.onDidChangeTextDocument(({ document }) => (isServed(document) ? this.updateSoon() : undefined)),
      languages.onDidChangeDiagnostics(() => this.updateSoon()),
      session.onDidChange(() => this.updateSoon()),
      window.onDidChangeActiveTextEditor((editor) => this.follow(editor)),
      window.onDidChangeTextEditorSelection(({ textEditor }) =>
        holdsConfig(textEditor.document) ? this.follow(textEditor) : this.showCursor(textEditor),
      ),
    );
    this.panel.onDidDispose(() => {
      this.isClosed = true;
      clearTimeout(this.timer);
      this.subscriptions.dispose();
      onClose();
    });
    webview.html = readFileSync(Uri.joinPath(dist, "page.html").fsPath, "utf8")
      .replaceAll("{source}", () => webview.cspSource)
      .replaceAll("{dist}", () => webview.asWebviewUri(dist).toString());
  }

  show(document: Uri): void {
    this.document = document;
    this.panel.reveal(undefined, true);
    this.updateSoon();
  }

  /** Opens a trial's motion once the drawing is there. The plot starts with a joint among `prims`. */
  play(trial: string, prims: string[]): void {
    this.wantedTrial = { trial, prims };
    this.updateSoon();
  }

  private follow(editor: TextEditor | undefined): void {
    if (!editor || !isServed(editor.document)) return;
    this.document = editor.document.uri;
    this.cursor = cursorIn(editor);
    if (editor.viewColumn && editor.viewColumn !== this.panel.viewColumn) this.column = editor.viewColumn;
    this.updateSoon();
    if (!this.panel.active) void this.showCursor(editor);
  }

  private async ask<Result>(method: string, params: object = {}, uri = this.document): Promise<Result | null> {
    const client = await this.session.connection();
    const common = { textDocument: { uri: uri.toString() }, variants: this.variants, cursor: this.cursor };
    return client.sendRequest<Result | null>(`newton-lsp/${method}`, { ...common, ...params });
  }

  private post(message: ToPage): void {
    if (!this.isClosed) void this.panel.webview.postMessage(message);
  }

  private updateSoon(): void {
    clearTimeout(this.timer);
    this.timer = setTimeout(() => {
      if (this.isUpdateQueued || !this.isReady || !this.panel.visible) return;
      this.isUpdateQueued = true;
      this.updates = this.updates.then(async () => {
        this.isUpdateQueued = false;
        await this.update().catch((error: unknown) => this.post({ type: "notice", text: reasonOf(error) }));
      });
    }, QUIET_MS);
  }

  private async update(): Promise<void> {
    const update = await this.ask<(DrawingUpdate & { root: string }) | { held: true }>("drawing", {
      known: this.known,
    });
    if (this.isClosed) return;
    if (!update || "held" in update) {
      this.post({ type: "notice", text: update ? HELD : "The file is closed. Open a USD file to see it here." });
      await this.updateVerdict();
      return;
    }
    this.post({ type: "document", uri: this.document.toString() });
    this.known = update.revision;
    if (update.root !== this.root) {
      this.root = update.root;
      this.panel.title = `Preview ${path.posix.basename(Uri.parse(update.root).path)}`;
      this.post({ type: "otherAsset" });
      if (this.variants.length) this.updateSoon();
      this.variants = [];
    }
    this.post({ type: "drawing", update });
    await this.updateVerdict();
    const wanted = this.wantedTrial;
    this.wantedTrial = undefined;
    const motion = wanted && (await this.ask<Motion>("trialMotion", { trial: wanted.trial }));
    if (wanted && motion) this.post({ type: "motion", ...wanted, motion });
  }

  private async updateVerdict(): Promise<void> {
    const findings = (await this.ask<LocatedFinding[]>("primFindings")) ?? [];
    this.findings = findings.sort((a, b) => SEVERITIES.indexOf(a.severity) - SEVERITIES.indexOf(b.severity));
    this.post({ type: "findings", findings: this.findings, trials: await this.ask<Trials>("trials") });
  }

  /** Writes the pose, shows the first edit beside the preview, and says so. */
  private async writeStartPose(positions: JointPosition[]): Promise<void> {
    const answer = await this.ask<WorkspaceEdit>("startPose", { positions });
    if (!answer) return;
    const client = await this.session.connection();
    const edit = await client.protocol2CodeConverter.asWorkspaceEdit(answer);
    const [first] = edit.entries();
    if (!first || !(await workspace.applyEdit(edit))) throw new Error("The editor refused to write the start pose.");
    const [uri, [change]] = first;
    const selection = change && new Range(change.range.start, change.range.start);
    await commands.executeCommand("vscode.open", uri, { selection, viewColumn: this.column, preview: false });
    const names = edit.entries().map(([each]) => path.posix.basename(each.path));
    void window.showInformationMessage(`The start pose is in ${names.join(" and ")}. Save to keep it.`);
  }

  private async showCursor({ document, selection }: TextEditor): Promise<void> {
    // The page knows better what was clicked, since one text may serve many prims.
    const isJump = this.lastJump?.uri.toString() === document.uri.toString() && this.lastJump.range.isEqual(selection);
    if (!isServed(document) || isJump) return;
    this.lastJump = undefined;
    const position = { line: selection.active.line, character: selection.active.character };
    // If the server has gone away, the next update says so.
    const prim = await this.ask<string>("primAt", { position }, document.uri).catch(() => null);
    this.post({ type: "cursor", prim });
  }

  private async answer(message: FromPage): Promise<void> {
    switch (message.type) {
      case "ready":
        this.isReady = true;
        this.known = this.root = undefined;
        this.updateSoon();
        if (window.activeTextEditor) await this.showCursor(window.activeTextEditor);
        break;
      case "source":
        this.post({ type: "cursor", prim: message.prim });
        await this.goTo(await this.ask<Location>("source", { prim: message.prim, part: message.part }));
        break;
      case "finding": {
        const finding = this.findings[message.index];
        this.post({ type: "cursor", prim: finding?.prims[0] ?? null });
        if (finding?.trial) this.play(finding.trial, finding.prims);
        await this.goTo(finding?.location);
        break;
      }
      case "variants":
        this.variants = message.variants;
        this.updateSoon();
        break;
      case "startPose":
        // The page sends no other pose until the picture has this one.
        await this.writeStartPose(message.positions).finally(() => {
          this.updates = this.updates
            .then(() => this.update().catch(() => undefined))
            .then(() => this.post({ type: "poseWritten" }));
        });
        break;
      case "runTrials":
        await commands.executeCommand(RUN_TRIALS, this.document.toString(), this.cursor);
        this.updateSoon();
        break;
      case "play":
        this.play(message.trial, []);
    }
  }

  /** Leaves the focus in the page, so that the keyboard can go on to the next part. */
  private async goTo(location: Location | null | undefined): Promise<void> {
    if (!location) return;
    this.lastJump = (await this.session.connection()).protocol2CodeConverter.asLocation(location);
    const { uri, range } = this.lastJump;
    const options = { selection: range, viewColumn: this.column, preserveFocus: true, preview: false };
    await commands.executeCommand("vscode.open", uri, options);
  }
}

function cursorIn(editor: TextEditor | undefined): { line: number; character: number } | undefined {
  if (!editor || !holdsConfig(editor.document)) return undefined;
  const { line, character } = editor.selection.active;
  return { line, character };
}
