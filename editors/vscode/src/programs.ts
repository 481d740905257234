/** Finding and running other programs. */

import { spawn } from "node:child_process";
import * as fs from "node:fs";
import * as path from "node:path";
import { createInterface } from "node:readline";

export interface Program {
  command: string;
  args: string[];
  cwd: string;
  env?: NodeJS.ProcessEnv;
}

export const WINDOWS = process.platform === "win32";

const PROBE_MS = 30_000;

/** Every match on PATH. Relative entries are skipped, since they could lead into a folder that is not trusted. */
export function whichAll(name: string): string[] {
  const file = WINDOWS && !/\.exe$/i.test(name) ? `${name}.exe` : name;
  const folders = (process.env.PATH ?? "").split(path.delimiter).filter((folder) => path.isAbsolute(folder));
  const candidates = path.isAbsolute(file) ? [file] : folders.map((folder) => path.join(folder, file));
  return [...new Set(candidates)].filter(isExecutable);
}

function isExecutable(file: string): boolean {
  try {
    fs.accessSync(file, fs.constants.X_OK);
    return !fs.statSync(file).isDirectory();
  } catch {
    return false;
  }
}

/** Runs to its end and gives its output. A failure is an error with the last line of the error output. */
export function run(program: Program, signal: AbortSignal, onLine?: (line: string) => void): Promise<string> {
  const { command, args, cwd, env } = program;
  return new Promise((resolve, reject) => {
    const child = spawn(command, args, { cwd, env, signal, stdio: ["ignore", "pipe", "pipe"], windowsHide: true });
    const output: string[] = [];
    const errors: string[] = [];
    for (const [input, lines] of [
      [child.stdout, output],
      [child.stderr, errors],
    ] as const) {
      createInterface({ input }).on("line", (line) => {
        if (line.trim()) lines.push(line);
        onLine?.(line);
      });
    }
    child.on("error", reject);
    child.on("close", (status) => {
      if (status === 0) resolve(output.join("\n"));
      else reject(new Error(errors.at(-1) ?? `${command} ended with status ${String(status)}`));
    });
  });
}

/** Runs a program that should answer at once. */
export function probe(program: Program): Promise<string> {
  return run(program, AbortSignal.timeout(PROBE_MS));
}

export function reasonOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
