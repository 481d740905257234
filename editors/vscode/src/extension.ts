/** Puts the parts together. All knowledge of USD is the server's. */

import { type ExtensionContext, type TextDocument, window, workspace } from "vscode";
import type { Middleware } from "vscode-languageclient";
import { registerCommands } from "./commands";
import { registerConfigs } from "./configs";
import { Installer } from "./installer";
import { registerListings } from "./listings";
import { ModelView } from "./modelView";
import { registerPreview } from "./preview";
import { PrivateEnvironment } from "./privateEnvironment";
import { CHECK_MODEL } from "./protocol";
import { pythonEnvironments } from "./python";
import { Repeats } from "./repeats";
import { linkCode, registerRulePages } from "./rules";
import { isServed, Session } from "./session";
import { programSetting, SECTION } from "./settings";
import { createStatusItem } from "./statusItem";

let running: Session | undefined;

export function activate(context: ExtensionContext): void {
  const log = window.createOutputChannel("Newton LSP", { log: true });
  const environment = new PrivateEnvironment(context.globalStorageUri.fsPath, context.asAbsolutePath("dist"));
  const installer = new Installer(environment, log);
  const repeats = new Repeats();
  const middleware: Middleware = {
    handleDiagnostics: (uri, diagnostics, next) => {
      if (!repeats.isRepeat(uri, diagnostics)) next(uri, diagnostics.map(linkCode));
    },
    executeCommand: (command, args, next): unknown => {
      if (command === CHECK_MODEL) void view.show();
      return next(command, args);
    },
  };
  const session = (running = new Session(installer, middleware, log));
  const view = new ModelView(session);

  /** This activates the Python extension, so it waits until the server is wanted. */
  async function followInterpreter(): Promise<void> {
    const subscription = (await pythonEnvironments())?.onDidChangeActiveEnvironmentPath(() => {
      if (!programSetting("server.path") && !programSetting("server.python")) void session.restartIfWanted();
    });
    if (subscription) context.subscriptions.push(subscription);
  }

  function startFor(document: TextDocument): void {
    if (isServed(document)) session.want();
  }

  context.subscriptions.push(
    log,
    view,
    createStatusItem(session),
    ...registerRulePages(session),
    ...registerCommands(session, view, installer, log),
    ...registerPreview(session, view, context.extensionUri),
    ...registerConfigs(session),
    ...registerListings(session),
    session.onDidChange((uri) => (uri ? undefined : repeats.forget())),
    workspace.onDidOpenTextDocument(startFor),
    workspace.onDidCloseTextDocument(({ uri }) => session.forget(uri)),
    workspace.onDidGrantWorkspaceTrust(() => Promise.all([session.restartIfWanted(), followInterpreter()])),
    workspace.onDidChangeConfiguration((change) => {
      if (change.affectsConfiguration(`${SECTION}.server`)) void session.restartIfWanted();
      else if (change.affectsConfiguration(SECTION)) void session.sendSettings();
    }),
  );
  const firstStart = session.onDidChange(() => {
    firstStart.dispose();
    void followInterpreter();
  });
  workspace.textDocuments.forEach(startFor);
}

export async function deactivate(): Promise<void> {
  await running?.stop();
}
