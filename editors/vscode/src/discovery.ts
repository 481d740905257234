/**
 * Finds the server: by setting, in the selected Python environment, on PATH, then in the private environment. That
 * comes right after the setting once the user has added model checks to it.
 */

import type { LogOutputChannel } from "vscode";
import type { PrivateEnvironment } from "./privateEnvironment";
import { probe, type Program, reasonOf, whichAll } from "./programs";
import { selectedPython, workingFolder } from "./python";
import { programSetting } from "./settings";

export interface Server extends Program {
  source: "setting" | "Python environment" | "PATH" | "private environment";
  version: string;
}

// -P keeps the working folder, and so the workspace's files, off the import path.
const MODULE = ["-P", "-m", "newton_lsp"];

/** Undefined when there is none. A setting that is wrong is an error, not a reason to run some other server. */
export async function findServer(own: PrivateEnvironment, log: LogOutputChannel): Promise<Server | undefined> {
  const cwd = workingFolder();
  const setting = programSetting("server.path");
  if (setting) return namedServer(setting, cwd);

  const python = await selectedPython();
  const candidates: [Server["source"], Program][] = [];
  if (python) candidates.push(["Python environment", { command: python, args: MODULE, cwd }]);
  for (const command of whichAll("newton-lsp")) candidates.push(["PATH", { command, args: [], cwd }]);
  if (own.installed)
    candidates.splice(own.installed.model ? 0 : Infinity, 0, ["private environment", own.python(...MODULE)]);
  for (const [source, program] of candidates) {
    try {
      return await identify(source, program);
    } catch (error) {
      log.info(`No server at ${program.command} (${source}): ${reasonOf(error)}`);
    }
  }
  log.warn(`No server was found. PATH is ${process.env.PATH ?? "not set"}`);
  return undefined;
}

async function namedServer(setting: string, cwd: string): Promise<Server> {
  const [command] = whichAll(setting);
  const named = `The setting newton-lsp.server.path names ${setting}`;
  if (!command) throw new Error(`${named}, which is not a program.`);
  return identify("setting", { command, args: [], cwd }).catch((error: unknown) => {
    throw new Error(`${named}, which does not work: ${reasonOf(error)}`);
  });
}

async function identify(source: Server["source"], program: Program): Promise<Server> {
  const output = await probe({ ...program, args: [...program.args, "--version"] });
  const version = /^newton-lsp (\S+)/m.exec(output)?.[1];
  if (!version) throw new Error("it is some other program");
  return { ...program, source, version };
}
