/** Runs code-server on 127.0.0.1, with a fresh profile that holds the packaged extension. */

import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import * as fs from "node:fs";
import * as path from "node:path";
import { createInterface } from "node:readline";

export const EXTENSION = path.resolve(__dirname, "..");
export const PROJECT = path.resolve(EXTENSION, "../..");

const TOOLS = process.env.NEWTON_LSP_TOOLS ?? path.join(PROJECT, ".tools");
// bin/code-server would run whichever Node is first on PATH.
const NODE = path.join(TOOLS, "bin/node");
const ENTRY = path.join(TOOLS, "share/code-server/out/node/entry.js");

export interface CodeServer {
  host: string;
  stop(): Promise<void>;
}

export async function startCodeServer(
  profile: string,
  flags: string[],
  variables: NodeJS.ProcessEnv,
): Promise<CodeServer> {
  const env = {
    ...process.env,
    ...variables,
    EXTENSIONS_GALLERY: "{}",
    XDG_DATA_HOME: profile,
    // Or the extension would get the PATH of a login shell.
    VSCODE_CLI: "1",
    // Or, in a terminal of VS Code, it would hand over to that one.
    VSCODE_IPC_HOOK_CLI: undefined,
  };
  const config = path.join(profile, "config.yaml");
  fs.writeFileSync(config, "auth: none\n");
  const args = [
    ENTRY,
    "--config",
    config,
    "--user-data-dir",
    profile,
    "--extensions-dir",
    path.join(profile, "extensions"),
  ];
  execFileSync(NODE, [...args, "--install-extension", path.join(EXTENSION, "newton-lsp.vsix")], { env });

  const quiet = ["--disable-telemetry", "--disable-update-check", "--disable-proxy"];
  const child = spawn(NODE, [...args, "--bind-addr", "127.0.0.1:0", ...quiet, ...flags], {
    env,
    // A process group of its own, so that the extension host and the server end with it.
    detached: true,
    stdio: ["ignore", "pipe", "ignore"],
  });
  const ended = once(child, "exit");
  const kill = () => {
    if (child.pid && child.exitCode === null && !child.killed && !child.signalCode) process.kill(-child.pid, "SIGKILL");
  };
  process.once("exit", kill);
  for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, () => process.exit(1));

  const output: string[] = [];
  const host = await new Promise<string>((resolve, reject) => {
    createInterface({ input: child.stdout }).on("line", (line) => {
      output.push(line);
      const found = /listening on http:\/\/(127\.0\.0\.1:\d+)/.exec(line)?.[1];
      if (found) resolve(found);
    });
    void ended.then(() => reject(new Error(`code-server ended:\n${output.join("\n")}`)));
  });
  return {
    host,
    async stop() {
      kill();
      await ended;
    },
  };
}
