/** The extension's settings. */

import * as os from "node:os";
import * as path from "node:path";
import { workspace } from "vscode";
import manifest from "../package.json";

export const SECTION = "newton-lsp";

/** `make docs` writes this section of the manifest from the server's settings. */
const SERVER_KEYS = Object.keys(manifest.contributes.configuration[0]?.properties ?? {}).map((key) =>
  key.slice(SECTION.length + 1),
);

/** Only what the user has set: anything sent overrides the project's own settings file. */
export function serverSettings(): Record<string, unknown> {
  return Object.fromEntries(SERVER_KEYS.map((key) => [key, explicit(key)]));
}

function explicit(key: string): unknown {
  const settings = workspace.getConfiguration(SECTION);
  const values = settings.inspect(key);
  const isSet = values?.globalValue !== undefined || values?.workspaceValue !== undefined;
  return isSet ? (settings.get(key) ?? undefined) : undefined;
}

/** The first workspace folder, once the user trusts what it holds. */
export function trustedFolder(): string | undefined {
  const uri = workspace.workspaceFolders?.[0]?.uri;
  return workspace.isTrusted && uri?.scheme === "file" ? uri.fsPath : undefined;
}

/**
 * A setting that names a program, as an absolute path or a bare name. VS Code itself hides an untrusted workspace's
 * values. A user's value that points into the workspace is dropped here.
 */
export function programSetting(key: "server.path" | "server.python"): string | undefined {
  const value = workspace.getConfiguration(SECTION).get<unknown>(key);
  if (typeof value !== "string" || !value.trim()) return undefined;
  const program = value
    .trim()
    .replace(/^~(?=[/\\])/, () => os.homedir())
    .replace(/^\$\{workspaceFolder\}/, ".");
  if (path.isAbsolute(program) || path.basename(program) === program) return program;
  const folder = trustedFolder();
  return folder && path.resolve(folder, program);
}
