/** A new user's first minutes: no server anywhere, only Python. It downloads packages, so it runs on request. */

import assert from "node:assert/strict";
import * as fs from "node:fs";
import * as path from "node:path";
import { example, inOneWindow, LONG } from "./workbench";

const folders = (process.env.PATH ?? "").split(path.delimiter);
const PATH = folders.filter((folder) => !fs.existsSync(path.join(folder, "newton-lsp"))).join(path.delimiter);

const step = inOneWindow({ files: { "arm.usda": example("arm-with-mistakes.usda") }, env: { PATH } });

step("the extension offers its own server, and installs it", async (vscode) => {
  const offer = vscode.notification("The language server was not found");
  await offer.waitFor();
  await vscode.screenshot("install-offer");
  await offer.getByRole("button", { name: "Install", exact: true }).click();
  await vscode.notification("Collecting").waitFor();
  await vscode.screenshot("install-progress");
  await vscode.status("no model checks").waitFor(LONG);
  await vscode.goTo("arm.usda", "-0.02");
  await vscode.page.locator(".squiggly-error").first().waitFor({ state: "attached" });
  assert.match(vscode.log(), /Starting newton-lsp \S+ \(private environment\)/);
});

step("model checks are added later", async (vscode) => {
  await vscode.status("no model checks").click();
  const button = vscode.find(".sidebar .monaco-button", "Add Model Checks");
  await button.waitFor();
  await vscode.screenshot("install-done");
  await button.click();
  await vscode.row("Elbow").waitFor(LONG);
  await vscode.screenshot("install-model");
});

step("a server from another build of the extension is replaced, and keeps its model checks", async (vscode) => {
  const record = path.join(vscode.profile, "User/globalStorage/newton-lsp.newton-lsp/server/installed.json");
  const current = fs.readFileSync(record, "utf8");
  fs.writeFileSync(record, JSON.stringify({ wheel: "another", model: true }));
  await vscode.command("Newton: Restart Server");
  await vscode.notification("Updating newton-lsp").waitFor();
  await vscode.status("model ready").waitFor(LONG);
  assert.equal(fs.readFileSync(record, "utf8"), current);
});
