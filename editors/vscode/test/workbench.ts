/** A VS Code window in Chromium, driven as a user would drive it. */

import * as fs from "node:fs";
import * as os from "node:os";
import * as path from "node:path";
import { after, before, test } from "node:test";
import { setTimeout } from "node:timers/promises";
import { chromium, type Locator, type Page } from "playwright-core";
import { EXTENSION, PROJECT, startCodeServer } from "./codeServer";

const SHOTS = process.env.NEWTON_LSP_SHOTS ?? path.join(EXTENSION, "build/screenshots");
const WAIT_MS = Number(process.env.NEWTON_LSP_WAIT_MS ?? 90_000);
/** For Newton's first build on a machine, which compiles kernels, and for downloads. */
export const LONG = { timeout: Number(process.env.NEWTON_LSP_WAIT_MS ?? 600_000) };

const OFFLINE = [
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-sync",
  "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
];

const SETTINGS = {
  "chat.disableAIFeatures": true,
  "editor.minimap.enabled": false,
  "editor.stickyScroll.enabled": false,
  "files.autoSave": "off",
  "git.enabled": false,
  "security.workspace.trust.startupPrompt": "never",
  "workbench.colorTheme": "Dark Modern",
  "workbench.reduceMotion": "on",
  "workbench.secondarySideBar.defaultVisibility": "hidden",
  "workbench.startupEditor": "none",
};

interface Options {
  /** The workspace's texts by path. The first is opened. */
  files: Record<string, string>;
  settings?: object;
  env?: NodeJS.ProcessEnv;
  untrusted?: boolean;
  /** The manifest of another extension to install. */
  neighbour?: object;
}

export function example(name: string): string {
  return fs.readFileSync(path.join(PROJECT, "examples", name), "utf8");
}

export async function until(what: string, condition: () => boolean | Promise<boolean>): Promise<void> {
  const deadline = Date.now() + WAIT_MS;
  while (!(await condition())) {
    if (Date.now() > deadline) throw new Error(`Timed out waiting for ${what}.`);
    await setTimeout(100);
  }
}

function write(file: string, text: string): void {
  fs.mkdirSync(path.dirname(file), { recursive: true });
  fs.writeFileSync(file, text, { mode: text.startsWith("#!") ? 0o755 : 0o644 });
}

export class Workbench {
  private constructor(
    readonly page: Page,
    readonly folder: string,
    readonly profile: string,
    readonly close: () => Promise<void>,
  ) {}

  static async start({ files, settings, env = {}, untrusted, neighbour }: Options): Promise<Workbench> {
    const scratch = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), "newton-lsp-")));
    const [folder, profile] = [path.join(scratch, "robot"), path.join(scratch, "profile")];
    for (const [name, text] of Object.entries(files)) write(path.join(folder, name), text);
    write(path.join(profile, "User/settings.json"), JSON.stringify({ ...SETTINGS, ...settings }));
    if (neighbour) write(path.join(profile, "extensions/neighbour/package.json"), JSON.stringify(neighbour));

    const server = await startCodeServer(profile, untrusted ? [] : ["--disable-workspace-trust"], env);
    const browser = await chromium
      .launch({ executablePath: process.env.CHROMIUM ?? "/usr/bin/chromium", args: OFFLINE })
      .catch(async (error: unknown) => {
        await server.stop();
        throw error;
      });
    const page = await browser.newPage({ viewport: { width: 1360, height: 820 } });
    page.setDefaultTimeout(WAIT_MS);
    const workbench = new Workbench(page, folder, profile, async () => {
      await browser.close();
      await server.stop();
      fs.rmSync(scratch, { recursive: true, force: true, maxRetries: 5 });
    });
    const payload = JSON.stringify([
      ["openFile", `vscode-remote://${server.host}${folder}/${Object.keys(files)[0] ?? ""}`],
    ]);
    try {
      await page.goto(`http://${server.host}/?${new URLSearchParams({ folder, payload }).toString()}`);
      await workbench.line(Object.values(files)[0]?.split("\n")[0] ?? "").waitFor();
    } catch (error) {
      await workbench.close();
      throw error;
    }
    return workbench;
  }

  find(selector: string, text?: string | RegExp): Locator {
    return this.page.locator(selector, { hasText: text }).filter({ visible: true }).first();
  }

  line(text: string): Locator {
    return this.find(".editor-instance .view-line", text);
  }

  status(text: string | RegExp): Locator {
    return this.find(".statusbar-item", text);
  }

  problem(text: string): Locator {
    return this.find(".markers-panel .monaco-list-row", text);
  }

  row(name: string): Locator {
    return this.find(".sidebar .monaco-list-row", new RegExp(`^\\s*${name}`));
  }

  notification(text: string | RegExp): Locator {
    return this.find(".notification-toast", text);
  }

  read(name: string): string {
    return fs.readFileSync(path.join(this.folder, name), "utf8");
  }

  write(name: string, text: string): void {
    write(path.join(this.folder, name), text);
  }

  /** Replaces the workspace's settings. */
  configure(settings: object): void {
    this.write(".vscode/settings.json", JSON.stringify(settings));
  }

  async press(...keys: string[]): Promise<void> {
    for (const key of keys) await this.page.keyboard.press(key);
  }

  /** Does something again until its result shows. A menu lists what was known as it opened, and is not refreshed. */
  async retry(action: () => Promise<void>, result: Locator): Promise<void> {
    await until(result.toString(), async () => {
      await action();
      return result.waitFor({ timeout: 5000 }).then(
        () => true,
        () => false,
      );
    });
  }

  private async pick(typed: string, entry: string): Promise<void> {
    const row = this.find(".quick-input-list .monaco-list-row", entry);
    // An editor that opens meanwhile takes the focus, which closes the list.
    await until(entry, async () => {
      await this.press("Escape", "F1");
      const options = { timeout: 8000 };
      const typing = this.find(".quick-input-box input").fill(typed, options);
      return typing
        .then(() => row.click(options))
        .then(
          () => true,
          () => false,
        );
    });
    // Off the editor, where it would raise hovers.
    await this.page.mouse.move(20, 550);
  }

  async command(title: string): Promise<void> {
    await this.pick(`>${title}`, title);
  }

  async answer(prompt: string, text: string): Promise<void> {
    await this.find(".quick-input-message", prompt).waitFor();
    await this.find(".quick-input-box input").fill(text);
    await this.press("Enter");
  }

  async open(name: string): Promise<void> {
    await this.pick(path.join(this.folder, name), path.basename(name));
    await this.find(".tab.active", path.basename(name)).waitFor();
  }

  /** Puts the cursor one character into some text of the active editor, which must still be as in the file. */
  async goTo(name: string, text: string): Promise<void> {
    const before = this.read(name).split(text)[0]?.split("\n") ?? [];
    const [line, column] = [before.length, (before.at(-1)?.length ?? 0) + 2];
    await this.pick(`:${line}:${column}`, `line ${line}`);
    await this.status(`Ln ${line}, Col ${column}`).waitFor();
  }

  async screenshot(name: string): Promise<void> {
    await this.page.screenshot({ path: path.join(SHOTS, `${name}.png`) });
  }

  log(): string {
    const logs = path.join(this.profile, "logs");
    const names = fs.readdirSync(logs, { recursive: true, encoding: "utf8" });
    return names
      .flatMap((name) => (name.endsWith("Newton LSP.log") ? fs.readFileSync(path.join(logs, name), "utf8") : []))
      .join("");
  }
}

/**
 * Gives a `test` whose steps share one window, each going on from the last. A failure leaves a screenshot and the
 * extension's log, and skips the steps after it.
 */
export function inOneWindow(options: Options): (name: string, body: (vscode: Workbench) => Promise<void>) => void {
  let workbench: Workbench | undefined;
  let failed = false;
  before(async () => {
    workbench = await Workbench.start(options);
  });
  after(() => workbench?.close());
  return (name, body) => {
    test(name, async (context) => {
      if (failed || !workbench) {
        context.skip("an earlier step failed");
        return;
      }
      try {
        await body(workbench);
      } catch (error) {
        failed = true;
        console.error(workbench.log());
        await workbench.screenshot(`failed-${name.replaceAll(/\W+/g, "-")}`);
        throw error;
      }
    });
  };
}
