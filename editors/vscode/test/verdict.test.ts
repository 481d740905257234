/** What the preview says of the trials, in a real VS Code. */

import assert from "node:assert/strict";
import { PreviewPage } from "./previewPage";
import { example, inOneWindow, LONG, until, type Workbench } from "./workbench";

const ARM = example("arm.usda");
const DAMPING = "float drive:angular:physics:damping = 0.05";
const STIFF = "float drive:angular:physics:damping = 0\n            float drive:angular:physics:stiffness = 9e9";
/** Its elbow has neither damping nor a force limit, and diverges in the first steps. */
const WILD = ARM.replace(/(?<="Elbow"[^]*) *float drive:angular:physics:(stiffness|maxForce).*\n/g, "").replace(
  DAMPING,
  STIFF,
);
const LOOP = `${ARM}\ndef PhysicsRevoluteJoint "Twin"\n{\n    rel physics:body0 = </World/Arm/Fore>\n    rel physics:body1 = </World/Arm/Base>\n}\n`;

const step = inOneWindow({
  files: { "arm.usda": WILD, "loop.usda": LOOP, "rover.usda": example("../tests/model/trials/jobs/rover.good.usda") },
  settings: { "newton-lsp.target": "newton" },
});

async function clear(vscode: Workbench): Promise<void> {
  await vscode.command("Notifications: Clear All Notifications");
}

step("a failure leads the page, and one of milliseconds plays slowly", async (vscode) => {
  await vscode.command("View: Toggle Primary Side Bar Visibility");
  await vscode.page.getByRole("button", { name: "Open Preview" }).click();
  const page = new PreviewPage(vscode);
  await page.find("#headline", "Track failed.").waitFor(LONG);
  assert.deepEqual(await page.frame.locator("#joint-rows button").allTextContents(), ["Shoulder", "Elbow"]);
  await page.control("Track: failed").click();
  await page.find("#slowed", /\d0× slower/).waitFor();
  await page.find("#clock", " ms").waitFor();
  await vscode.screenshot("verdict-diverges");
});

step("a repair that is made while the preview is hidden ends the old motion", async (vscode) => {
  const page = new PreviewPage(vscode);
  await vscode.command("View: Join All Editor Groups");
  await vscode.find(".tab", /^\s*arm\.usda/).click();
  vscode.write("arm.usda", ARM);
  await vscode.find(".tab.active", /^\s*arm\.usda\s*$/).waitFor();
  await vscode.status("model ready").waitFor(LONG);
  await vscode.command("Newton: Run Trials");
  await vscode.notification("Trials: 5 passed").waitFor(LONG);
  await clear(vscode);
  await vscode.find(".tab", "Preview").click();
  await page.control("Track: passed").waitFor(LONG);
  await page.find("#clock", /^0\.00 s/).waitFor();
  await vscode.command("View: Move Editor into Right Group");
});

step("nothing has passed once the text has changed, or has a syntax error", async (vscode) => {
  const page = new PreviewPage(vscode);
  await vscode.find(".tab", /^\s*arm\.usda/).click();
  await vscode.goTo("arm.usda", "0.05");
  await vscode.page.keyboard.type(" +");
  await page.control("Hold: out of date").waitFor();
  await page.find("#player").waitFor({ state: "hidden" });
  await page.find("#run-trials").click();
  await vscode.notification("No trial ran, because a layer has a syntax error").waitFor();
  await page.find("#headline", "has changed").waitFor();
  await vscode.find(".tab", /^\s*arm\.usda/).click();
  await vscode.command("File: Revert File");
  await clear(vscode);
});

step("a trial that failed without a motion is listed, with its reason", async (vscode) => {
  const page = new PreviewPage(vscode);
  await vscode.open("loop.usda");
  await page.control("Load: failed").click(LONG);
  await page.find("#trial-detail", /\w/).waitFor();
  await page.find("#player").waitFor({ state: "hidden" });
});

step("the camera goes along with a robot that drives away", async (vscode) => {
  const page = new PreviewPage(vscode);
  await vscode.find(".tab", /^\s*loop\.usda/).click();
  await vscode.open("rover.usda");
  await page.control("Drive: passed").click(LONG);
  await page.find("#player").waitFor();
  const start = await page.drawn("collider", ({ area }) => area > 2000);
  await page.control("Time").press("End");
  const end = await page.drawn("collider", ({ area }) => area > 2000 && area !== start.area);
  assert.ok(Math.abs(end.left + end.right - start.left - start.right) < (start.right - start.left) / 2);
});

step("the preview is back after a reload of the window", async (vscode) => {
  // The address that opened the first file would also close the other editors.
  await vscode.page.evaluate(`history.replaceState(null, "", "?folder=${encodeURIComponent(vscode.folder)}")`);
  await Promise.all([vscode.page.waitForEvent("load"), vscode.command("Developer: Reload Window")]);
  await vscode.find(".tab", "Preview rover.usda").waitFor();
  await until("the page", () => new PreviewPage(vscode).find("#scale", "Newton").isVisible());
  await new PreviewPage(vscode).drawn("collider");
});
