/** The questions, progress and messages around installing the server. */

import { commands, type LogOutputChannel, ProgressLocation, window } from "vscode";
import type { Server } from "./discovery";
import type { PrivateEnvironment } from "./privateEnvironment";
import { reasonOf } from "./programs";
import { NoSuitablePython, suitablePython } from "./python";
import { SECTION } from "./settings";

const INSTALL = "Install";
const WITH_MODEL = "Install with Model Checks";
const STEP = /^(Creating an environment|Waiting for .*|Collecting [\w.-]+|Installing collected packages)/;

export class Installer {
  constructor(
    readonly environment: PrivateEnvironment,
    private readonly log: LogOutputChannel,
  ) {}

  /** Whether the user accepted and it worked. */
  async offer(opening = ""): Promise<boolean> {
    const answer = await window.showInformationMessage(
      `${opening}Install newton-lsp into a private Python environment? pip downloads its dependencies. ` +
        "Model checks also need Newton and Warp, a much larger download, and can be added later.",
      INSTALL,
      WITH_MODEL,
    );
    return answer !== undefined && this.install("Installing newton-lsp", answer === WITH_MODEL);
  }

  update(): Promise<boolean> {
    return this.install("Updating newton-lsp", false);
  }

  /**
   * Installs into the private environment, and never into one of the user's. That may be Isaac Lab's, whose own OpenUSD
   * and Newton would break.
   */
  async addModel(server: Server | undefined): Promise<boolean> {
    if (server?.source !== "setting") return this.install("Installing Newton and Warp", true);
    const message = `The setting ${SECTION}.server.path names a server without model checks. Clear it, and add them again.`;
    if (await window.showInformationMessage(message, "Open Settings")) {
      await commands.executeCommand("workbench.action.openSettings", `${SECTION}.server`);
    }
    return false;
  }

  private async install(title: string, model: boolean): Promise<boolean> {
    const abort = new AbortController();
    try {
      await window.withProgress(
        { location: ProgressLocation.Notification, title, cancellable: true },
        (progress, token) => {
          token.onCancellationRequested(() => abort.abort());
          const onLine = (line: string) => {
            this.log.info(line);
            const step = STEP.exec(line)?.[0];
            if (step) progress.report({ message: step });
          };
          return this.environment.install({ model, base: suitablePython, signal: abort.signal, onLine });
        },
      );
      return true;
    } catch (error) {
      if (abort.signal.aborted) this.log.info(`${title}: cancelled`);
      else void this.explain(title, error);
      return false;
    }
  }

  private async explain(title: string, error: unknown): Promise<void> {
    this.log.error(`${title}: ${reasonOf(error)}`);
    if (error instanceof NoSuitablePython) {
      const answer = await window.showErrorMessage(error.message, "Open Settings", "Try Again");
      if (answer === "Open Settings")
        await commands.executeCommand("workbench.action.openSettings", `${SECTION}.server`);
      if (answer === "Try Again") await commands.executeCommand("newtonLsp.install");
    } else if (await window.showErrorMessage(`${title} failed. ${reasonOf(error)}`, "Show Log")) {
      this.log.show();
    }
  }
}
