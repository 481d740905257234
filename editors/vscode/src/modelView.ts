/** The Newton Model view. It follows the USD file that was last active. */

import * as path from "node:path";
import {
  commands,
  Disposable,
  EventEmitter,
  ThemeIcon,
  type TreeDataProvider,
  TreeItem,
  TreeItemCollapsibleState,
  Uri,
  window,
  workspace,
} from "vscode";
import { allNodes, modelTree, type Node } from "./modelTree";
import { MODEL, type Model } from "./protocol";
import { isServed, type Session } from "./session";
import { facts } from "./wording";

const ID = "newtonLsp.model";
const JUMP = "newtonLsp.jumpToPrim";
const OUTDATED = {
  stale: "Out of date: the asset has changed since this model was built.",
  building: "Building the model again…",
};

export class ModelView implements TreeDataProvider<Node> {
  /** The document that the view and the model commands are about. */
  document: Uri | undefined;
  /** The rows, and the document whose model they came from. */
  private shown: { source: Uri; roots: Node[] } | undefined;
  private refreshes = 0;
  private readonly changed = new EventEmitter<undefined>();
  readonly onDidChangeTreeData = this.changed.event;
  private readonly view = window.createTreeView(ID, { treeDataProvider: this, showCollapseAll: true });
  private readonly subscriptions: Disposable;

  constructor(private readonly session: Session) {
    this.subscriptions = Disposable.from(
      this.view,
      commands.registerCommand(JUMP, (id: string) => this.jump(id)),
      window.onDidChangeActiveTextEditor(() => this.follow()),
      // A change of language closes the document and opens it again.
      workspace.onDidOpenTextDocument(() => this.follow()),
      workspace.onDidCloseTextDocument(({ uri }) => {
        if (!this.isAbout(uri)) return;
        this.document = undefined;
        void this.refresh();
      }),
      this.view.onDidChangeVisibility(() => this.refresh()),
      session.onDidChange((uri) => (!uri || this.isAbout(uri) ? this.refresh() : undefined)),
    );
    this.follow();
    void this.refresh();
  }

  dispose(): void {
    this.subscriptions.dispose();
  }

  async show(): Promise<void> {
    await commands.executeCommand(`${ID}.focus`, { preserveFocus: true });
  }

  getChildren(node?: Node): Node[] {
    return node?.children ?? this.shown?.roots ?? [];
  }

  getTreeItem(node: Node): TreeItem {
    const { None, Expanded, Collapsed } = TreeItemCollapsibleState;
    const item = new TreeItem(node.name, !node.children.length ? None : node.expanded ? Expanded : Collapsed);
    item.id = node.id;
    item.description = node.detail;
    item.iconPath = new ThemeIcon(node.icon);
    item.tooltip = facts(node.prim ?? node.name, node.detail);
    if (node.location) item.command = { command: JUMP, title: "Go to Prim", arguments: [node.id] };
    return item;
  }

  private isAbout(uri: Uri): boolean {
    return uri.toString() === this.document?.toString();
  }

  private follow(): void {
    const document = window.activeTextEditor?.document;
    if (!document || !isServed(document) || this.isAbout(document.uri)) return;
    this.document = document.uri;
    void this.refresh();
  }

  private async refresh(): Promise<void> {
    const turn = ++this.refreshes;
    const source = this.document;
    const state = source ? this.session.stateOf(source) : "noDocument";
    void commands.executeCommand("setContext", "newtonLsp.state", state);
    if (!this.view.visible) return;
    const mayHaveModel = state === "ready" || state === "building" || state === "idle" || state === "stale";
    const roots = source && mayHaveModel ? await this.rootsOf(source) : undefined;
    if (turn !== this.refreshes) return;
    // A row may lead into a layer that is judged in another asset, which has no model yet.
    if (roots || !mayHaveModel || !this.leadsToDocument()) this.shown = source && roots && { source, roots };
    this.view.title = this.shown ? path.posix.basename(this.shown.source.path) : "Newton Model";
    const isOutdated = this.shown && (state === "stale" || state === "building");
    this.view.message = isOutdated ? OUTDATED[state] : undefined;
    this.changed.fire(undefined);
  }

  private leadsToDocument(): boolean {
    const uris = new Set(allNodes(this.getChildren()).map((node) => node.location?.uri));
    return [...uris].some((uri) => uri && this.isAbout(Uri.parse(uri)));
  }

  private async rootsOf(uri: Uri): Promise<Node[] | undefined> {
    const model = await this.session
      .connection()
      .then((client) => client.sendRequest<Model | null>(MODEL, { textDocument: { uri: uri.toString() } }))
      // The server went away meanwhile, and the session reports that.
      .catch(() => null);
    return model?.built ? modelTree(model) : undefined;
  }

  /** Asks again, because the text may have been edited since the rows were made. */
  private async jump(id: string): Promise<void> {
    if (!this.shown) return;
    const { source, roots } = this.shown;
    const location = allNodes((await this.rootsOf(source)) ?? roots).find((node) => node.id === id)?.location;
    if (!location) return;
    const { uri, range } = (await this.session.connection()).protocol2CodeConverter.asLocation(location);
    // showTextDocument would keep the document open for minutes after its tab is closed.
    await commands.executeCommand("vscode.open", uri, { selection: range });
  }
}
