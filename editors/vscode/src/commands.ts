/** The commands of the palette. */

import { commands, type Disposable, type LogOutputChannel, window } from "vscode";
import type { Installer } from "./installer";
import type { ModelView } from "./modelView";
import { reasonOf } from "./programs";
import {
  CHECK_MODEL,
  CHECK_WORKSPACE,
  MOUNT,
  PORT_TO_NEWTON,
  RUN_TRIALS,
  SIMULATE,
  TUNE,
  type WorkspaceSummary,
} from "./protocol";
import type { Session } from "./session";
import { counted } from "./wording";

/** Shows a failure as a notification. VS Code would show it in a modal dialog, and for a link not at all. */
export function registerCommand(id: string, handler: (...args: never[]) => unknown): Disposable {
  return commands.registerCommand(id, async (...args: never[]) => {
    try {
      await handler(...args);
    } catch (error) {
      void window.showErrorMessage(reasonOf(error));
    }
  });
}

export function registerCommands(
  session: Session,
  view: ModelView,
  installer: Installer,
  log: LogOutputChannel,
): Disposable[] {
  /** The language client registers the server's commands as it starts. */
  async function onServer<Result>(command: string, ...args: unknown[]): Promise<Result> {
    await session.connection();
    return commands.executeCommand<Result>(command, ...args);
  }

  function modelUri(): string {
    if (!view.document) throw new Error("Open a .usda file first.");
    return view.document.toString();
  }

  async function simulate(): Promise<void> {
    const uri = modelUri();
    const seconds = await window.showInputBox({
      prompt: "Seconds to simulate",
      value: "1",
      validateInput: (text) => (Number(text) > 0 && Number(text) < Infinity ? undefined : "Enter a positive number."),
    });
    if (seconds) await onServer(SIMULATE, uri, Number(seconds));
  }

  async function mount(): Promise<void> {
    const uri = modelUri();
    const filters = { USD: ["usda", "usd", "usdc", "usdz"] };
    const [part] = (await window.showOpenDialog({ title: "The asset to mount", openLabel: "Mount", filters })) ?? [];
    if (part) await onServer(MOUNT, uri, part.toString());
  }

  async function checkWorkspace(): Promise<void> {
    const result = await onServer<WorkspaceSummary | null>(CHECK_WORKSPACE);
    if (!result) return;
    const { files, errors, warnings } = result;
    if (errors + warnings) await commands.executeCommand("workbench.panel.markers.view.focus");
    const found = `${counted(errors, "error")}, ${counted(warnings, "warning")}`;
    void window.showInformationMessage(`Checked ${counted(files, "file")}: ${found}.`);
  }

  async function install(): Promise<void> {
    if (!(await installer.offer())) return;
    await session.restart();
    const { server } = session;
    if (server && server.source !== "private environment") {
      void window.showInformationMessage(
        `Installed, but ${server.command} (${server.source}) comes first and stays in use.`,
      );
    }
  }

  async function installModel(): Promise<void> {
    if (await installer.addModel(session.server)) await session.restart();
  }

  const handlers = {
    checkModel: () => onServer(CHECK_MODEL, modelUri()),
    simulate,
    runTrials: () => onServer(RUN_TRIALS, modelUri(), { line: window.activeTextEditor?.selection.active.line ?? 0 }),
    tune: () => onServer(TUNE, modelUri(), window.activeTextEditor?.selection.active.line ?? 0),
    mount,
    checkWorkspace,
    portToNewton: () => onServer(PORT_TO_NEWTON, modelUri()),
    fixAll: () =>
      commands.executeCommand("editor.action.sourceAction", { kind: "source.fixAll.newton-lsp", apply: "first" }),
    restart: () => session.restart(),
    showLog: () => log.show(),
    install,
    installModel,
  };
  return Object.entries(handlers).map(([name, handler]) => registerCommand(`newtonLsp.${name}`, handler));
}
