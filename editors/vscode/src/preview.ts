/** The ways into the preview: its command, and the action that plays a failing trial. */

import {
  CodeAction,
  type CodeActionProvider,
  CodeActionKind,
  type Disposable,
  languages,
  Uri,
  ViewColumn,
  type WebviewPanel,
  window,
  workspace,
} from "vscode";
import { registerCommand } from "./commands";
import type { ModelView } from "./modelView";
import { type LocatedFinding, PreviewPanel } from "./previewPanel";
import { SELECTOR, type Session } from "./session";

const PANEL = "newtonLsp.preview";
const BESIDE = { viewColumn: ViewColumn.Beside, preserveFocus: true };
const PLAY_TRIAL = "newtonLsp.playTrial";

export function registerPreview(session: Session, view: ModelView, extension: Uri): Disposable[] {
  let panel: PreviewPanel | undefined;

  function open(document = view.document): PreviewPanel {
    if (!document) throw new Error("Open a .usda file first.");
    if (panel) panel.show(document);
    return (
      panel ?? adopt(window.createWebviewPanel(PANEL, "Preview", BESIDE, { retainContextWhenHidden: true }), document)
    );
  }

  function adopt(frame: WebviewPanel, document: Uri): PreviewPanel {
    panel = new PreviewPanel(frame, session, extension, document, () => (panel = undefined));
    return panel;
  }

  /** Brings the preview back after a reload of the window. The page has kept the URI of its document. */
  async function deserializeWebviewPanel(frame: WebviewPanel, state: unknown): Promise<void> {
    if (panel || typeof state !== "string") return void frame.dispose();
    const document = Uri.parse(state);
    adopt(frame, document);
    // Its tab may be in the background, where VS Code has not read the file yet.
    await workspace.openTextDocument(document).then(undefined, () => undefined);
  }

  const playActions: CodeActionProvider = {
    async provideCodeActions({ uri }, range, { diagnostics }) {
      if (!diagnostics.length) return [];
      const client = await session.connection();
      const textDocument = { uri: uri.toString() };
      const findings = await client.sendRequest<LocatedFinding[]>("newton-lsp/primFindings", { textDocument });
      return findings.flatMap(({ trial, prims, location }) => {
        const place = client.protocol2CodeConverter.asLocation(location);
        if (!trial || place.uri.toString() !== textDocument.uri || !place.range.intersection(range)) return [];
        const action = new CodeAction(`Play the failing ${trial} trial`, CodeActionKind.QuickFix);
        action.command = { command: PLAY_TRIAL, title: action.title, arguments: [uri, trial, prims] };
        return [action];
      });
    },
  };

  return [
    registerCommand("newtonLsp.openPreview", (document: unknown) =>
      open(document instanceof Uri ? document : undefined),
    ),
    registerCommand(PLAY_TRIAL, (document: Uri, trial: string, prims: string[]) => open(document).play(trial, prims)),
    languages.registerCodeActionsProvider(SELECTOR, playActions, {
      providedCodeActionKinds: [CodeActionKind.QuickFix],
    }),
    window.registerWebviewPanelSerializer(PANEL, { deserializeWebviewPanel }),
  ];
}
