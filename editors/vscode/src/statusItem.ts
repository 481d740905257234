/** The status bar item: the active file's target engines, and the state of the server or its model. */

import { Disposable, MarkdownString, StatusBarAlignment, ThemeColor, window } from "vscode";
import { isServed, type Session, type State } from "./session";

const VIEW = "newtonLsp.model.focus";
const ENGINES = { newton: "Newton", physx: "PhysX" };

const LOOKS: Record<State, { icon: string; text: string; command: string; alert?: true }> = {
  starting: { icon: "loading~spin", text: "starting", command: "newtonLsp.showLog" },
  missing: { icon: "warning", text: "not installed", command: "newtonLsp.install", alert: true },
  stopped: { icon: "error", text: "stopped", command: "newtonLsp.showLog", alert: true },
  unavailable: { icon: "circle-slash", text: "no model checks", command: VIEW },
  off: { icon: "circle-slash", text: "model off", command: VIEW },
  idle: { icon: "circle-large-outline", text: "model not built", command: VIEW },
  building: { icon: "loading~spin", text: "building model", command: VIEW },
  ready: { icon: "pass", text: "model ready", command: VIEW },
  stale: { icon: "history", text: "model out of date", command: "newtonLsp.checkModel" },
  failed: { icon: "error", text: "model failed", command: VIEW },
};

const LINKS =
  "[Restart](command:newtonLsp.restart) · [Log](command:newtonLsp.showLog) · " +
  "[Settings](command:workbench.action.openSettings?%22newton-lsp%22)";

export function createStatusItem(session: Session): Disposable {
  const item = window.createStatusBarItem("newtonLsp.status", StatusBarAlignment.Left);
  item.name = "Newton LSP";

  function update(): void {
    const document = window.activeTextEditor?.document;
    if (!document || !isServed(document)) {
      item.hide();
      return;
    }
    const status = session.statusOf(document.uri);
    const look = LOOKS[session.stateOf(document.uri)];
    const engines = status && (status.engines.map((engine) => ENGINES[engine]).join(" + ") || "Any engine");
    item.text = `$(${look.icon}) ${engines ?? "newton-lsp"} · ${look.text}`;
    item.command = look.command;
    item.backgroundColor = look.alert && new ThemeColor("statusBarItem.warningBackground");
    const { server } = session;
    item.tooltip = tooltip([
      engines && `Target: ${engines}`,
      // The server's advice on installing is for the command line, and the view has a button for it.
      status?.model === "unavailable" ? undefined : status?.message,
      server && `newton-lsp ${server.version} (${server.source}): ${server.command}`,
    ]);
    item.show();
  }

  update();
  return Disposable.from(item, session.onDidChange(update), window.onDidChangeActiveTextEditor(update));
}

function tooltip(lines: (string | null | undefined)[]): MarkdownString {
  const markdown = new MarkdownString();
  markdown.isTrusted = { enabledCommands: ["newtonLsp.restart", "newtonLsp.showLog", "workbench.action.openSettings"] };
  for (const line of lines) if (line) markdown.appendText(line).appendMarkdown("\n\n");
  return markdown.appendMarkdown(LINKS);
}
