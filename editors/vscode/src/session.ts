/** The running server: starting, restarting and stopping it, and what it last said of each document. */

import { commands, EventEmitter, type LogOutputChannel, type TextDocument, Uri, window } from "vscode";
import {
  CloseAction,
  ErrorAction,
  type InitializeParams,
  LanguageClient,
  type Middleware,
  ShowMessageRequest,
} from "vscode-languageclient/node";
import { findServer, type Server } from "./discovery";
import type { Installer } from "./installer";
import { reasonOf } from "./programs";
import { LISTING_SCHEME, type ModelState, STATUS, type Status, TRIALS_CHANGED } from "./protocol";
import { SECTION, serverSettings } from "./settings";

// Other USD extensions claim .usda files under either id.
export const SELECTOR = ["usd", "usda"].flatMap((language) =>
  ["file", "untitled", LISTING_SCHEME].map((scheme) => ({ language, scheme })),
);

const START_MS = 120_000;
const CRASHES = { count: 3, withinMs: 180_000 };

type Phase = "starting" | "running" | "missing" | "stopped";
export type State = Exclude<Phase, "running"> | ModelState;

/** Whether an open Python file names what an Isaac Lab config is made of. The server finds out the rest. */
export function holdsConfig(document: TextDocument): boolean {
  if (document.languageId !== "python" || document.uri.scheme !== "file" || document.isClosed) return false;
  return /\b(ArticulationCfg|RigidObjectCfg|isaaclab_assets)\b/.test(document.getText());
}

export function isServed(document: TextDocument): boolean {
  if (holdsConfig(document)) return true;
  return SELECTOR.some(({ language, scheme }) => document.languageId === language && document.uri.scheme === scheme);
}

/** The library would show several notifications for one failure. The session shows one, and the rest is logged. */
class Client extends LanguageClient {
  override error(message: string, data?: unknown): void {
    super.error(message, data, false);
  }

  protected override fillInitializeParams(params: InitializeParams): void {
    super.fillInitializeParams(params);
    params.capabilities.experimental = { listings: true, triggerSuggest: true };
  }
}

export class Session {
  server: Server | undefined;
  private client: Client | undefined;
  private phase: Phase = "starting";
  private readonly statuses = new Map<string, Status>();
  private readonly changed = new EventEmitter<Uri | undefined>();
  /** Fires with the document whose status changed, or with nothing when the whole server's did. */
  readonly onDidChange = this.changed.event;

  private queue: Promise<void> = Promise.resolve();
  private isWanted = false;
  private restartQueued = false;
  private offered = false;
  private crashes: number[] = [];

  constructor(
    private readonly installer: Installer,
    private readonly middleware: Middleware,
    private readonly log: LogOutputChannel,
  ) {}

  statusOf(uri: Uri): Status | undefined {
    return this.statuses.get(uri.toString());
  }

  stateOf(uri: Uri): State {
    return this.phase === "running" ? (this.statusOf(uri)?.model ?? "idle") : this.phase;
  }

  forget(uri: Uri): void {
    this.statuses.delete(uri.toString());
  }

  get isRunning(): boolean {
    return this.phase === "running";
  }

  /** Starts the server at the first need of it. Until then, a window with other Python files runs nothing. */
  want(): void {
    if (!this.isWanted) void this.restart();
  }

  /** Follows a change of the settings or the interpreter. */
  async restartIfWanted(): Promise<void> {
    if (this.isWanted) await this.restart();
  }

  /** The client, once any start that is under way has ended. */
  async connection(): Promise<LanguageClient> {
    this.want();
    await this.queue;
    if (!this.client) throw new Error("The newton-lsp server is not running. Its log says why.");
    return this.client;
  }

  /** Any number of requests that arrive during a start are met by one more. */
  restart(): Promise<void> {
    this.isWanted = true;
    if (!this.restartQueued) {
      this.restartQueued = true;
      this.queue = this.queue.then(async () => {
        await this.stop();
        this.restartQueued = false;
        await this.start().catch((error: unknown) => this.fail(reasonOf(error)));
      });
    }
    return this.queue;
  }

  async sendSettings(): Promise<void> {
    await this.queue;
    const settings = { [SECTION]: serverSettings() };
    await this.client?.sendNotification("workspace/didChangeConfiguration", { settings });
  }

  async stop(): Promise<void> {
    const client = this.client;
    this.client = undefined;
    this.statuses.clear();
    // The library ends the process even when it reports that it could not shut it down.
    await client?.dispose().catch((error: unknown) => this.log.debug(reasonOf(error)));
  }

  private async start(): Promise<void> {
    this.server = undefined;
    this.enter("starting");
    const own = this.installer.environment;
    let server = await findServer(own, this.log);
    if (server?.source === "private environment" && own.outdated && (await this.installer.update())) {
      server = await findServer(own, this.log);
    }
    if (!server) {
      this.enter("missing");
      void this.offerOnce();
      return;
    }
    this.log.info(`Starting newton-lsp ${server.version} (${server.source}): ${server.command}`);
    this.server = server;
    this.client = this.createClient(server);
    try {
      await within(START_MS, this.client.start());
    } catch (error) {
      this.log.error(reasonOf(error));
      await this.stop();
      throw new Error(`The newton-lsp server at ${server.command} did not start. The log says why.`, { cause: error });
    }
    this.enter("running");
  }

  private createClient({ command, args, cwd, env }: Server): Client {
    const client = new Client(
      SECTION,
      "Newton LSP",
      { command, args: [...args, "--stdio"], options: { cwd, env } },
      {
        documentSelector: SELECTOR,
        outputChannel: this.log,
        initializationOptions: serverSettings,
        initializationFailedHandler: () => false,
        middleware: this.middleware,
        errorHandler: {
          error: () => ({ action: ErrorAction.Continue, handled: true }),
          closed: () => {
            if (this.client === client && this.phase === "running") setImmediate(() => this.recover());
            return { action: CloseAction.DoNotRestart, message: "The server has ended.", handled: true };
          },
        },
      },
    );
    // The server asks only for a choice from a list, which may be too long for the buttons of a notification.
    client.onRequest(ShowMessageRequest.type, async ({ message, actions = [] }) => {
      const items = actions.map((action) => ({ label: action.title, action }));
      return (await window.showQuickPick(items, { title: message }))?.action ?? null;
    });
    client.onNotification(STATUS, (status: Status) => {
      const uri = Uri.parse(status.uri);
      this.statuses.set(uri.toString(), status);
      this.changed.fire(uri);
    });
    client.onNotification(TRIALS_CHANGED, ({ uri }: { uri: string }) => this.changed.fire(Uri.parse(uri)));
    return client;
  }

  private recover(): void {
    const now = Date.now();
    this.crashes = [...this.crashes.filter((time) => now - time < CRASHES.withinMs), now];
    if (this.crashes.length < CRASHES.count) {
      void this.restart();
    } else {
      void this.stop();
      this.fail(`The newton-lsp server ended ${this.crashes.length} times in a few minutes, and was not restarted.`);
    }
  }

  private async offerOnce(): Promise<void> {
    if (this.offered) return;
    this.offered = true;
    if (await this.installer.offer("The language server was not found. ")) await this.restart();
  }

  private fail(message: string): void {
    this.log.error(message);
    this.enter("stopped");
    void window.showErrorMessage(message, "Show Log", "Open Settings").then(async (answer) => {
      if (answer === "Show Log") this.log.show();
      if (answer === "Open Settings")
        await commands.executeCommand("workbench.action.openSettings", `${SECTION}.server`);
    });
  }

  private enter(phase: Phase): void {
    this.phase = phase;
    this.log.info(`The server is ${phase}.`);
    this.changed.fire(undefined);
  }
}

function within(milliseconds: number, work: Promise<void>): Promise<void> {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(() => reject(new Error(`no answer in ${milliseconds / 1000} s`)), milliseconds);
    void work.then(resolve, reject).finally(() => clearTimeout(timer));
  });
}
