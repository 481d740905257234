/** Binary layers. Each opens as the server's read-only text of it, its listing, in place of VS Code's "binary file" page. */

import { open } from "node:fs/promises";
import {
  type CodeAction,
  type Command,
  commands,
  Disposable,
  EventEmitter,
  Hover,
  languages,
  MarkdownString,
  Position,
  Range,
  RelativePattern,
  type Tab,
  TabInputText,
  type TextDocument,
  Uri,
  window,
  workspace,
} from "vscode";
import { registerCommand } from "./commands";
import { LISTING, LISTING_SCHEME } from "./protocol";
import type { Session } from "./session";

const QUICK_FIX = "newtonLsp.quickFix";
/** How a crate file and a package start. */
const SIGNATURES = ["PXR-USDC", "PK\x03\x04"];

export function registerListings(session: Session): Disposable[] {
  const changed = new EventEmitter<Uri>();
  const watchers = new Map<string, Disposable>();

  async function provideTextDocumentContent(uri: Uri): Promise<string> {
    const client = await session.connection();
    return (await client.sendRequest<{ text: string }>(LISTING, { uri: uri.toString() })).text;
  }

  function watch({ uri }: TextDocument): void {
    if (uri.scheme !== LISTING_SCHEME || watchers.has(uri.toString())) return;
    // A layer in a package has the package's path, and then its own in brackets.
    const file = uri.with({ scheme: "file", path: uri.path.replace(/(?<=\.usdz)\[.*/i, "") });
    const watcher = workspace.createFileSystemWatcher(new RelativePattern(Uri.joinPath(file, ".."), "*"));
    for (const event of [watcher.onDidChange, watcher.onDidCreate, watcher.onDidDelete]) {
      event((other) => (other.fsPath === file.fsPath ? changed.fire(uri) : undefined));
    }
    watchers.set(uri.toString(), watcher);
  }

  function unwatch({ uri }: TextDocument): void {
    watchers.get(uri.toString())?.dispose();
    watchers.delete(uri.toString());
  }

  for (const tab of window.tabGroups.all.flatMap((group) => group.tabs)) void showListing(tab);
  return [
    new Disposable(() => changed.dispose()),
    new Disposable(() => watchers.forEach((watcher) => void watcher.dispose())),
    workspace.registerTextDocumentContentProvider(LISTING_SCHEME, {
      onDidChange: changed.event,
      provideTextDocumentContent,
    }),
    workspace.onDidOpenTextDocument(watch),
    workspace.onDidCloseTextDocument(unwatch),
    window.tabGroups.onDidChangeTabs(({ opened }) => Promise.all(opened.map(showListing))),
    registerCommand(QUICK_FIX, chooseAction),
    languages.registerHoverProvider({ scheme: LISTING_SCHEME }, { provideHover: quickFixLink }),
  ];
}

/** Replaces the tab of a binary layer with that of its listing. */
async function showListing(tab: Tab): Promise<void> {
  const uri = tab.input instanceof TabInputText ? tab.input.uri : undefined;
  if (uri?.scheme !== "file" || !/\.usd[cz]?$/i.test(uri.path) || !(await isBinary(uri.fsPath))) return;
  const options = { viewColumn: tab.group.viewColumn, preview: false };
  await commands.executeCommand("vscode.open", uri.with({ scheme: LISTING_SCHEME }), options);
  const isOfFile = ({ input }: Tab) => input instanceof TabInputText && input.uri.toString() === uri.toString();
  await window.tabGroups.close(window.tabGroups.all.flatMap((group) => group.tabs).filter(isOfFile), true);
}

async function isBinary(file: string): Promise<boolean> {
  const handle = await open(file).catch(() => undefined);
  if (!handle) return false;
  const { buffer } = await handle.read(Buffer.alloc(8)).finally(() => handle.close());
  return SIGNATURES.some((signature) => buffer.toString("latin1").startsWith(signature));
}

/** VS Code offers no code actions in a read-only editor, so this lists them. */
async function chooseAction(line?: number, character?: number): Promise<void> {
  const editor = window.activeTextEditor;
  if (!editor) return;
  const at = line === undefined ? undefined : new Position(line, character ?? 0);
  const range = at ? new Range(at, at) : editor.selection;
  const command = (await window.showQuickPick(choicesAt(editor.document.uri, range), { title: "Quick Fix" }))?.command;
  if (command) await commands.executeCommand(command.command, ...((command.arguments ?? []) as unknown[]));
}

async function choicesAt(uri: Uri, range: Range): Promise<{ label: string; command?: Command }[]> {
  const actions = await commands.executeCommand<CodeAction[]>("vscode.executeCodeActionProvider", uri, range);
  const choices = actions.flatMap(({ title, command }) => (command ? { label: title, command } : []));
  return choices.length ? choices : [{ label: "There is no fix here." }];
}

function quickFixLink({ uri }: TextDocument, position: Position): Hover | undefined {
  if (!languages.getDiagnostics(uri).some(({ range }) => range.contains(position))) return undefined;
  const query = encodeURIComponent(JSON.stringify([position.line, position.character]));
  const link = new MarkdownString(`[Quick Fix…](command:${QUICK_FIX}?${query})`);
  link.isTrusted = { enabledCommands: [QUICK_FIX] };
  return new Hover(link);
}
