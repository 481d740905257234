/**
 * Python files that hold Isaac Lab configs. The language client would claim every feature for every Python file, so
 * these few files are synchronised here, and get only completion, hover, hints and Tune beside Python's own features.
 */

import { commands, Disposable, EventEmitter, languages, type TextDocument, window, workspace } from "vscode";
import {
  CodeActionRequest,
  CompletionRequest,
  HoverRequest,
  InlayHintRequest,
  type LanguageClient,
} from "vscode-languageclient/node";
import { holdsConfig, type Session } from "./session";

const PYTHON = { language: "python", scheme: "file" };

export function registerConfigs(session: Session): Disposable[] {
  /** The version of each document that the running server has. */
  let sent = new Map<string, number>();
  let current: LanguageClient | undefined;
  const hintsChanged = new EventEmitter<void>();

  /** Brings the server up to date with a document. It starts the server only for one that holds a config. */
  async function synchronise(document: TextDocument): Promise<LanguageClient | undefined> {
    const uri = document.uri.toString();
    if (!sent.has(uri) && !holdsConfig(document)) return undefined;
    const client = await session.connection().catch(() => undefined);
    if (!client) return undefined;
    if (client !== current) [current, sent] = [client, new Map<string, number>()];
    const { version } = document;
    const known = sent.get(uri);
    if (!holdsConfig(document)) {
      if (sent.delete(uri)) await client.sendNotification("textDocument/didClose", { textDocument: { uri } });
      return undefined;
    }
    sent.set(uri, version);
    if (known === undefined) {
      const textDocument = { uri, version, languageId: "python", text: document.getText() };
      await client.sendNotification("textDocument/didOpen", { textDocument });
    } else if (known !== version) {
      const contentChanges = [{ text: document.getText() }];
      await client.sendNotification("textDocument/didChange", { textDocument: { uri, version }, contentChanges });
    }
    return client;
  }

  function synchroniseAll(): void {
    for (const document of workspace.textDocuments) void synchronise(document);
  }

  function markEditor(): void {
    const document = window.activeTextEditor?.document;
    void commands.executeCommand("setContext", "newtonLsp.isConfig", document !== undefined && holdsConfig(document));
  }

  synchroniseAll();
  markEditor();
  return [
    new Disposable(() => hintsChanged.dispose()),
    window.onDidChangeActiveTextEditor(markEditor),
    workspace.onDidOpenTextDocument(synchronise),
    workspace.onDidCloseTextDocument(synchronise),
    workspace.onDidChangeTextDocument(({ document }) => synchronise(document).then(markEditor)),
    workspace.onDidSaveTextDocument(async (document) => {
      const textDocument = { uri: document.uri.toString() };
      await (await synchronise(document))?.sendNotification("textDocument/didSave", { textDocument });
    }),
    session.onDidChange((uri) => (!uri && session.isRunning ? synchroniseAll() : undefined)),
    languages.onDidChangeDiagnostics(({ uris }) => {
      if (uris.some((uri) => sent.has(uri.toString()))) hintsChanged.fire();
    }),
    languages.registerCompletionItemProvider(
      PYTHON,
      {
        async provideCompletionItems(document, position, token) {
          const client = await synchronise(document);
          if (!client) return undefined;
          const params = client.code2ProtocolConverter.asTextDocumentPositionParams(document, position);
          const items = await client.sendRequest(CompletionRequest.type, params, token);
          return client.protocol2CodeConverter.asCompletionResult(items);
        },
      },
      '"',
      "'",
    ),
    languages.registerHoverProvider(PYTHON, {
      async provideHover(document, position, token) {
        const client = await synchronise(document);
        if (!client) return undefined;
        const params = client.code2ProtocolConverter.asTextDocumentPositionParams(document, position);
        return client.protocol2CodeConverter.asHover(await client.sendRequest(HoverRequest.type, params, token));
      },
    }),
    languages.registerCodeActionsProvider(PYTHON, {
      async provideCodeActions(document, range, _context, token) {
        const client = await synchronise(document);
        if (!client) return undefined;
        const params = {
          textDocument: { uri: document.uri.toString() },
          range: client.code2ProtocolConverter.asRange(range),
          context: { diagnostics: [] },
        };
        const actions = await client.sendRequest(CodeActionRequest.type, params, token);
        return actions ? client.protocol2CodeConverter.asCodeActionResult(actions, token) : undefined;
      },
    }),
    languages.registerInlayHintsProvider(PYTHON, {
      onDidChangeInlayHints: hintsChanged.event,
      async provideInlayHints(document, range, token) {
        const client = await synchronise(document);
        if (!client) return undefined;
        const params = {
          textDocument: { uri: document.uri.toString() },
          range: client.code2ProtocolConverter.asRange(range),
        };
        const hints = await client.sendRequest(InlayHintRequest.type, params, token);
        return client.protocol2CodeConverter.asInlayHints(hints);
      },
    }),
  ];
}
