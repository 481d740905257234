/** Which Python the user chose, and which ones can hold the server. */

import * as os from "node:os";
import { type Event, extensions, type Uri, workspace } from "vscode";
import { probe, whichAll, WINDOWS } from "./programs";
import { programSetting, trustedFolder } from "./settings";

const VERSIONS = ["3.13", "3.12", "3.11"];

const DESCRIBE = `
import importlib.util, json, sys
print(json.dumps([sys.executable, "%d.%d" % sys.version_info[:2], bool(importlib.util.find_spec("ensurepip"))]))
`;

/** The part of the Python extension's API that is used here. */
interface Environments {
  onDidChangeActiveEnvironmentPath: Event<unknown>;
  getActiveEnvironmentPath(resource?: Uri): object;
  resolveEnvironment(path: object): Promise<{ executable: { uri?: Uri } } | undefined>;
}

/** Undefined without the Python extension, and in an untrusted workspace, whose settings could pick the interpreter. */
export async function pythonEnvironments(): Promise<Environments | undefined> {
  if (!workspace.isTrusted) return undefined;
  const extension = extensions.getExtension<{ environments?: Environments } | undefined>("ms-python.python");
  return extension?.activate().then(
    (api) => api?.environments,
    () => undefined,
  );
}

export async function selectedPython(): Promise<string | undefined> {
  const setting = programSetting("server.python");
  if (setting) {
    const [found] = whichAll(setting);
    if (!found) throw new Error(`The setting newton-lsp.server.python names ${setting}, which is not a program.`);
    return found;
  }
  const environments = await pythonEnvironments();
  const active = environments?.getActiveEnvironmentPath(workspace.workspaceFolders?.[0]?.uri);
  const resolved = active && (await environments?.resolveEnvironment(active).catch(() => undefined));
  return resolved?.executable.uri?.fsPath;
}

/** Where programs start. Version managers such as pyenv choose the interpreter by the files in this folder. */
export function workingFolder(): string {
  return trustedFolder() ?? os.homedir();
}

export class NoSuitablePython extends Error {
  constructor(unsuitable: string[]) {
    const found = unsuitable.length ? `Found only ${unsuitable.join(", ")}.` : "No Python was found.";
    super(`newton-lsp needs Python 3.11 to 3.13. ${found} Install one, or name it in newton-lsp.server.python.`);
  }
}

/** An interpreter from which the private environment can be made. */
export async function suitablePython(): Promise<string> {
  const selected = await selectedPython();
  const names = [...VERSIONS.map((version) => `python${version}`), "python3", "python"];
  const launchers = WINDOWS ? whichAll("py") : [];
  const candidates = [
    ...[...(selected ? [selected] : []), ...names.flatMap(whichAll)].map((command) => ({ command, args: [] })),
    ...launchers.flatMap((command) => VERSIONS.map((version) => ({ command, args: [`-${version}`] }))),
  ];
  const unsuitable = new Set<string>();
  for (const { command, args } of candidates) {
    const description = await probe({ command, args: [...args, "-I", "-c", DESCRIBE], cwd: workingFolder() })
      .then((output) => JSON.parse(output) as [string, string, boolean])
      .catch(() => undefined);
    if (!description) continue;
    const [executable, version, hasPip] = description;
    if (!VERSIONS.includes(version)) unsuitable.add(version);
    else if (!hasPip) unsuitable.add(`${version} without its venv package (python${version}-venv)`);
    else return executable;
  }
  throw new NoSuitablePython([...unsuitable]);
}
