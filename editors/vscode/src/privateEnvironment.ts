/** A Python environment of the extension's own, for the wheel that it carries. */

import { createHash } from "node:crypto";
import * as fs from "node:fs";
import * as path from "node:path";
import { setTimeout } from "node:timers/promises";
import { type Program, run, WINDOWS } from "./programs";

const PIP = ["-m", "pip", "install", "--no-user", "--no-input", "--prefer-binary", "--disable-pip-version-check"];

interface Installed {
  /** The wheel's SHA-256. */
  wheel: string;
  model: boolean;
}

export interface Installation {
  model: boolean;
  /** Gives the interpreter for a new environment. It is not called if there is a working one. */
  base: () => Promise<string>;
  signal: AbortSignal;
  onLine: (line: string) => void;
}

export class PrivateEnvironment {
  readonly folder: string;
  private readonly record: string;

  constructor(
    private readonly storage: string,
    private readonly wheelFolder: string,
  ) {
    this.folder = path.join(storage, "server");
    this.record = path.join(this.folder, "installed.json");
  }

  get wheel(): string {
    const name = fs.readdirSync(this.wheelFolder).find((file) => file.endsWith(".whl"));
    if (!name) throw new Error("This build of the extension carries no server. Build it with `npm run package`.");
    return path.join(this.wheelFolder, name);
  }

  /** Undefined until an installation has run to its end. */
  get installed(): Installed | undefined {
    try {
      return JSON.parse(fs.readFileSync(this.record, "utf8")) as Installed;
    } catch {
      return undefined;
    }
  }

  get outdated(): boolean {
    const installed = this.installed;
    return installed !== undefined && installed.wheel !== this.digest();
  }

  python(...args: string[]): Program {
    const command = path.join(this.folder, ...(WINDOWS ? ["Scripts", "python.exe"] : ["bin", "python"]));
    // ROS and source builds of USD set these, for another interpreter's packages.
    const env = { ...process.env, PYTHONPATH: undefined, PYTHONHOME: undefined };
    return { command, args, cwd: this.storage, env };
  }

  async install({ model, base, signal, onLine }: Installation): Promise<void> {
    fs.mkdirSync(this.storage, { recursive: true });
    const unlock = await lock(path.join(this.storage, "install.lock"), signal, onLine);
    try {
      const works = await run(this.python("-m", "pip", "--version"), signal).then(Boolean, () => false);
      signal.throwIfAborted();
      if (!works || !this.installed) {
        const command = await base();
        onLine(`Creating an environment from ${command}`);
        await run({ ...this.python("-m", "venv", "--clear", this.folder), command }, signal, onLine);
      }
      const record = { wheel: this.digest(), model: model || this.installed?.model === true };
      // pip keeps an installed package that has the same version number.
      if (this.outdated) await run(this.python(...PIP, "--force-reinstall", "--no-deps", this.wheel), signal, onLine);
      await run(this.python(...PIP, this.wheel + (record.model ? "[model]" : "")), signal, onLine);
      fs.writeFileSync(this.record, JSON.stringify(record));
    } finally {
      unlock();
    }
  }

  private digest(): string {
    return createHash("sha256").update(fs.readFileSync(this.wheel)).digest("hex");
  }
}

/** All windows share the environment, and after an update of the extension they all want to renew it. */
async function lock(file: string, signal: AbortSignal, onLine: (line: string) => void): Promise<() => void> {
  const unlock = () => fs.rmSync(file, { force: true });
  for (let attempt = 0; ; attempt++) {
    try {
      fs.writeFileSync(file, String(process.pid), { flag: "wx" });
      return unlock;
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== "EEXIST") throw error;
    }
    if (attempt === 1) onLine("Waiting for an installation in another window");
    await setTimeout(500, undefined, { signal });
    if (isAbandoned(file)) unlock();
  }
}

function isAbandoned(file: string): boolean {
  try {
    const holder = Number(fs.readFileSync(file, "utf8"));
    return !holder || !process.kill(holder, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code !== "ENOENT";
  }
}
