/** Binary layers, moved layers, Tune and Mount in a real VS Code. */

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import * as fs from "node:fs";
import * as path from "node:path";
import { PreviewPage } from "./previewPage";
import { example, inOneWindow, LONG, until, type Workbench } from "./workbench";

const ARM = example("arm.usda");
const FAULTY = ARM.replace("damping = 0.05", "damping = -0.05");
const HEADER = '#usda 1.0\n(\n    defaultPrim = "World"\n    metersPerUnit = 1\n    upAxis = "Z"\n';

const step = inOneWindow({
  files: {
    "text.usd": ARM,
    "cell/scene.usda": `${HEADER}    subLayers = [@./links.usda@]\n)\n`,
    "cell/links.usda": ARM,
    "soft/arm.usda": ARM.replaceAll(/stiffness = [\d.]+/g, "stiffness = 0.001"),
    "soft/gripper.usda": example("../tests/model/trials/jobs/gripper.good.usda"),
  },
  settings: { "newton-lsp.target": "newton", "newton-lsp.trials.run": "manual", "explorer.compactFolders": false },
});

function exportBinary(vscode: Workbench, text: string): void {
  const script =
    "import sys; from pxr import Sdf; a = Sdf.Layer.CreateAnonymous('a.usda'); a.ImportFromString(sys.stdin.read()); a.Export('arm.usd')";
  execFileSync("python", ["-c", script], { cwd: vscode.folder, input: text });
}

async function choose(vscode: Workbench, text: string | RegExp): Promise<void> {
  await vscode.find(".quick-input-list .monaco-list-row", text).click();
}

step(
  "a double click opens a binary layer as text, with its findings, and a new export shows at once",
  async (vscode) => {
    await vscode.line("#usda 1.0").waitFor();
    exportBinary(vscode, ARM);
    await vscode.command("Refresh Explorer");
    await vscode.row("arm.usd").dblclick();
    await vscode.line("read-only text of a binary layer").waitFor();
    await until("one tab", async () => (await vscode.page.locator(".tab", { hasText: "arm.usd" }).count()) === 1);
    await vscode.status("model ready").waitFor(LONG);
    await vscode.command("Problems: Focus on Problems View");
    exportBinary(vscode, FAULTY);
    await vscode.problem("damping is -0.05").click();
    await vscode.line("damping = -0.05").waitFor();
    await vscode.screenshot("binary");
  },
);

step("its quick fix is written to a new override layer, which is shown", async (vscode) => {
  const before = fs.readFileSync(path.join(vscode.folder, "arm.usd"));
  await vscode.line("damping = -0.05").getByText("0.05").click();
  await vscode.press("Control+.");
  await choose(vscode, "(in arm.overrides.usda)");
  await vscode.find(".tab.active", "arm.overrides.usda").waitFor();
  await vscode.line("drive:angular:physics:damping").waitFor();
  await vscode.problem("damping is -0.05").waitFor({ state: "hidden" });
  await vscode.screenshot("binary-overrides");
  await vscode.press("Control+s");
  assert.deepEqual(fs.readFileSync(path.join(vscode.folder, "arm.usd")), before);
});

step("a click in the preview leads into it, and its start pose goes to the override layer", async (vscode) => {
  await vscode.command("Notifications: Clear All Notifications");
  await vscode.command("View: Toggle Panel Visibility");
  await vscode.page.getByRole("button", { name: "Open Preview" }).click();
  const page = new PreviewPage(vscode);
  await page.find("#joint-rows button", "Shoulder").click();
  await vscode.find(".tab.active", /^\s*arm\.usd(?!a)/).waitFor();
  await vscode.line('def PhysicsRevoluteJoint "Shoulder"').waitFor();
  await page.control("Shoulder").fill("30");
  await page.find("#use-pose").click();
  await vscode.notification("The start pose is in arm.overrides.usda").waitFor();
  await vscode.line("newton:angular:position = 30").waitFor();
  await vscode.command("File: Save All");
  await vscode.command("View: Close All Editors");
});

step("a layer that is renamed in the Explorer keeps its includer whole", async (vscode) => {
  await vscode.row("cell").click();
  await vscode.row("links.usda").click();
  await vscode.press("F2");
  await vscode.find(".explorer-viewlet input").fill("parts/limbs.usda");
  await vscode.press("Enter");
  // VS Code asks once whether an extension may edit files as they move.
  await vscode.find(".monaco-dialog-box .monaco-button", "OK").click();
  await vscode.find(".tab.dirty", "scene.usda").waitFor();
  await vscode.command("File: Save All");
  await until("the new path", () => vscode.read("cell/scene.usda").includes("@./parts/limbs.usda@"));
});

step("the quick fix tunes a soft arm, and Mount asks where a gripper goes", async (vscode) => {
  await vscode.open("soft/arm.usda");
  await vscode.page.locator(".squiggly-warning").first().waitFor({ state: "attached" });
  await vscode.goTo("soft/arm.usda", "0.001");
  await vscode.press("Control+.");
  const tune = vscode.find(".action-widget .monaco-list-row", "Tune this robot");
  await tune.hover({ force: true });
  await tune.click({ force: true });
  await vscode.notification("Tuned 2 of 2 joints").waitFor(LONG);
  await vscode.command("Newton: Mount Another Asset");
  await vscode.find(".quick-input-title", "The asset to mount").waitFor();
  await choose(vscode, "gripper.usda");
  await choose(vscode, "/World/Arm/Fore");
  await vscode.find(".quick-input-widget").waitFor({ state: "hidden" });
  await until("the mount", async () => {
    await vscode.command("File: Save All");
    return vscode.read("soft/arm.usda").includes("@./gripper.usda@");
  });
});
