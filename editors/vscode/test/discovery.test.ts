/** Which server runs, and what the user sees when none does. */

import assert from "node:assert/strict";
import * as fs from "node:fs";
import * as path from "node:path";
import { whichAll } from "../src/programs";
import { inOneWindow, until, type Workbench } from "./workbench";

const [SERVER = ""] = whichAll("newton-lsp");

/** The real server, behind a script that notes the process id of each start. */
const WRAPPER = `#!/bin/sh\necho "$1 $$" >> "$0.log"\nexec "${SERVER}" "$@"\n`;

const step = inOneWindow({
  files: {
    "ball.usda": '#usda 1.0\ndef Sphere "Ball" {\n    double radius = 0,5\n}\n',
    wrapper: WRAPPER,
    "wrapper.log": "",
    ".vscode/settings.json": JSON.stringify({ "newton-lsp.server.path": "./wrapper" }),
  },
  // No server and no Python.
  env: { PATH: path.join(__dirname, "nothing") },
  untrusted: true,
  // Throughout, another extension owns .usda files, under its own language id.
  neighbour: {
    publisher: "test",
    name: "neighbour",
    version: "1.0.0",
    engines: { vscode: "^1.91.0" },
    contributes: { languages: [{ id: "usda", aliases: ["Other USDA"], extensions: [".usda"] }] },
  },
  settings: { "files.associations": { "*.usda": "usda" } },
});

function starts(vscode: Workbench): number[] {
  return Array.from(vscode.read("wrapper.log").matchAll(/--stdio (\d+)/g), (match) => Number(match[1]));
}

async function serving(vscode: Workbench): Promise<void> {
  await vscode.status("Other USDA").waitFor();
  await vscode.status("Any engine").waitFor();
  await vscode.page.locator(".squiggly-error").first().waitFor({ state: "attached" });
}

step("an untrusted workspace's server is not run", async (vscode) => {
  await vscode.status("Restricted Mode").waitFor();
  await vscode.status("not installed").waitFor();
  assert.equal(vscode.read("wrapper.log"), "");
});

step("with no Python, the offer to install says what is needed", async (vscode) => {
  await vscode.command("Notifications: Clear All Notifications");
  await vscode.status("not installed").click();
  await vscode.notification("Install newton-lsp into").getByRole("button", { name: "Install", exact: true }).click();
  await vscode.notification("needs Python 3.11 to 3.13. No Python was found").waitFor();
  await vscode.screenshot("no-python");
  await vscode.command("Notifications: Clear All Notifications");
});

step("trusting the workspace starts its server", async (vscode) => {
  await vscode.command("Workspaces: Manage Workspace Trust");
  await vscode.find(".workspace-trust-editor .monaco-button", /^Trust/).click();
  await until("the workspace's server", () => starts(vscode).length > 0);
  await vscode.open("ball.usda");
  await serving(vscode);
});

step("a server that dies is restarted, but not for ever", async (vscode) => {
  const runs = () => vscode.log().split("The server is running").length;
  await until("the first run", () => runs() > 1);
  const before = runs();
  for (let deaths = 0; deaths < 3; deaths++) {
    await until("a restart", () => runs() === before + deaths);
    await serving(vscode);
    const pid = starts(vscode).at(-1);
    assert.ok(pid);
    process.kill(pid, "SIGKILL");
  }
  await vscode.notification("was not restarted").waitFor();
  await vscode.status("stopped").waitFor();
});

step("a wrong path is named", async (vscode) => {
  vscode.configure({ "newton-lsp.server.path": "${workspaceFolder}/absent" });
  await vscode.notification(/names .*absent, which is not a program/).waitFor();
});

step("the server is found in the chosen Python", async (vscode) => {
  const python = path.join(path.dirname(fs.realpathSync(SERVER)), "python");
  vscode.configure({ "newton-lsp.server.python": python });
  await serving(vscode);
  await until("the log", () => vscode.log().includes(`(Python environment): ${python}`));
});
