/** Writing a robot from an empty file, in a real VS Code. No step presses Escape to get its suggestions. */

import assert from "node:assert/strict";
import { inOneWindow, until, type Workbench } from "./workbench";

const step = inOneWindow({ files: { "new.usda": "" }, settings: { "newton-lsp.model.run": "manual" } });

async function accept(vscode: Workbench, typed: string, label: string | RegExp): Promise<void> {
  await vscode.page.keyboard.type(typed, { delay: 30 });
  await vscode.find(".suggest-widget .monaco-list-row.focused", label).waitFor();
  await vscode.press("Enter");
}

async function saved(vscode: Workbench, text: string): Promise<void> {
  await until(text, async () => {
    await vscode.press("Control+s");
    return vscode.read("new.usda").includes(text);
  });
}

step("suggestions go on after the header, and after def", async (vscode) => {
  await vscode.status("model").waitFor();
  await vscode.find(".editor-instance .view-lines").click();
  await accept(vscode, "#usd", "#usda 1.0");
  await vscode.find(".suggest-widget .monaco-list-row").waitFor();
  await accept(vscode, "def", /^def$/);
  await vscode.find(".suggest-widget .monaco-list-row").waitFor();
  await accept(vscode, "Xfor", "Xform");
  await vscode.page.keyboard.type("link");
  await vscode.line('def Xform "link"').waitFor();
  await vscode.press("Tab");
});

step("a position is typed over its completion, and is in the order", async (vscode) => {
  await accept(vscode, "xformOp:tr", "xformOp:translate");
  await vscode.page.keyboard.type("(0, 0, 0.2)");
  await saved(vscode, "xformOp:translate = (0, 0, 0.2)\n");
  assert.match(vscode.read("new.usda"), /\n {8}uniform token\[\] xformOpOrder = \["xformOp:translate"\]\n/);
});

step("apiSchemas opens its list", async (vscode) => {
  await vscode.goTo("new.usda", '"link"');
  await vscode.press("End");
  await vscode.page.keyboard.type(" (");
  await accept(vscode, "apiSch", "apiSchemas");
  await vscode.find(".suggest-widget .monaco-list-row", "API").waitFor();
  await accept(vscode, "PhysicsRigidB", "PhysicsRigidBodyAPI");
  await saved(vscode, '["PhysicsRigidBodyAPI"]');
});

step("the first Ctrl+. has the fix, although the server is busy and sends its findings again", async (vscode) => {
  await vscode.goTo("new.usda", '"Z"');
  await vscode.page.keyboard.type("z");
  await vscode.press("Delete");
  await vscode.page.locator(".squiggly-error").first().waitFor({ state: "attached" });
  await vscode.press("Control+s");
  for (const index of [1, 2, 3]) vscode.write(`other${index}.usda`, "#usda 1.0\n");
  await vscode.press("Control+.");
  await vscode.find(".action-widget .monaco-list-row", '"Z"').waitFor();
});
