/** The ways into the preview: its command, and the action that plays a failing trial. */

import { CodeAction, type CodeActionProvider, CodeActionKind, Disposable, languages, Uri } from "vscode";
import { registerCommand } from "./commands";
import type { ModelView } from "./modelView";
import { type LocatedFinding, PreviewPanel } from "./previewPanel";
import { SELECTOR, type Session } from "./session";

const PLAY_TRIAL = "newtonLsp.playTrial";

export function registerPreview(session: Session, view: ModelView, extension: Uri): Disposable[] {
  let panel: PreviewPanel | undefined;

  function open(document = view.document): PreviewPanel {
    if (!document) throw new Error("Open a .usda file first.");
    if (panel) panel.show(document);
    else panel = new PreviewPanel(session, extension, document, () => (panel = undefined));
    return panel;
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
    new Disposable(() => panel?.dispose()),
  ];
}
