/** The packaged extension in a real VS Code, with the server on PATH. */

import assert from "node:assert/strict";
import { example, inOneWindow, LONG, until } from "./workbench";

const FILE = "arm.usda";
const LAYERED =
  '#usda 1.0\n(\n    defaultPrim = "World"\n    metersPerUnit = 1\n    upAxis = "Z"\n    subLayers = [@parts/links.usda@]\n)\n';
const BALL = '#usda 1.0\ndef Sphere "Ball" {\nfloat physics:mass = 0,25\n}\n';

const step = inOneWindow({
  files: {
    [FILE]: example("arm-with-mistakes.usda"),
    "newton-lsp.toml": 'target = "both"\n',
    "layered/asset.usda": LAYERED,
    "layered/parts/links.usda": example("arm.usda"),
    "props/ball.usda": BALL,
    ".vscode/settings.json": "{}",
  },
  settings: { "[usd]": { "editor.codeActionsOnSave": { "source.fixAll.newton-lsp": "explicit" } } },
});

step("mistakes get squiggles, and rows in the Problems panel", async (vscode) => {
  await vscode.goTo(FILE, "-0.02");
  await vscode.page.locator(".squiggly-error").first().waitFor({ state: "attached" });
  await vscode.command("Problems: Focus on Problems View");
  await vscode.problem("newton:armature is -0.02").waitFor();
  await vscode.problem("NEWTON.COL.002").waitFor();
  await vscode.screenshot("problems");
});

step("the project's settings hold until the user sets one", async (vscode) => {
  await vscode.status("Newton + PhysX ·").waitFor();
  vscode.configure({ "newton-lsp.target": "newton", "newton-lsp.ignore": ["NEWTON.COL.002"] });
  await vscode.status(/^\s*Newton ·/).waitFor();
  await vscode.problem("NEWTON.COL.002").waitFor({ state: "hidden" });
  vscode.configure({});
  await vscode.status("Newton + PhysX ·").waitFor();
  await vscode.problem("NEWTON.COL.002").waitFor();
});

step("a code leads to its rule's page", async (vscode) => {
  await vscode.problem("NEWTON.COL.002").getByText("NEWTON.COL.002").click();
  const page = vscode.page.frameLocator("iframe.webview").frameLocator("#active-frame");
  await page.locator("h1", { hasText: "NEWTON.COL.002" }).waitFor();
  await vscode.screenshot("rule");
  await vscode.find(".tab", "NEWTON.COL.002").click({ button: "middle" });
  await vscode.find(".tab", "NEWTON.COL.002").waitFor({ state: "hidden" });
});

step("an unknown rule is named", async (vscode) => {
  await vscode.command("Newton: Explain Rule");
  await vscode.answer("A rule's code or name", "NEWTON.NONE");
  await vscode.notification("There is no rule NEWTON.NONE").waitFor();
  await vscode.command("Notifications: Clear All Notifications");
});

step("a code lens builds the model and shows it", async (vscode) => {
  await vscode.status(/model (ready|failed)|no model checks/).waitFor(LONG);
  assert.match(await vscode.status("model").innerText(), /model ready/, "The server needs its model extra.");
  await vscode.goTo(FILE, 'def Xform "Arm"');
  const lens = vscode.find(".codelens-decoration a", "3 bodies · 2 DOF · 7 kg");
  await vscode.retry(() => lens.click(), vscode.row("Elbow\\s*revolute · -135° to 135°"));
  await vscode.status("model ready").waitFor();
  await vscode.screenshot("model");
});

step("a hover explains an attribute", async (vscode) => {
  await vscode.goTo(FILE, "newton:velocityLimit");
  await vscode.retry(() => vscode.press("Control+k", "Control+i"), vscode.find(".monaco-hover", "deg/s"));
  await vscode.screenshot("hover");
  await vscode.press("Escape");
});

step("a quick fix mends a value", async (vscode) => {
  await vscode.goTo(FILE, "3.14159");
  const fix = vscode.find(".action-widget .monaco-list-row", "180");
  await vscode.retry(() => vscode.press("Escape", "Control+."), fix);
  await vscode.status("model ready").waitFor();
  await vscode.screenshot("quick-fix");
  await vscode.press("Enter");
  await vscode.line("newton:velocityLimit = 180").waitFor();
  await vscode.problem("3.14159").waitFor({ state: "hidden" });
});

step("saving applies the safe fixes, and only those", async (vscode) => {
  await vscode.problem("decimal comma").waitFor();
  await vscode.press("Control+s");
  await until("the saved fixes", () => vscode.read(FILE).includes("damping = 0.05"));
  assert.doesNotMatch(vscode.read(FILE), /axis = "y"/);
  assert.match(vscode.read(FILE), /sdfMaxResolution = 100/);
});

step("a completion after the colon writes the whole line", async (vscode) => {
  await vscode.goTo(FILE, "float newton:armature");
  await vscode.press("Control+Enter");
  await vscode.page.keyboard.type("newton:limitSt");
  const item = vscode.find(".suggest-widget .monaco-list-row.focused", "newton:limitStiffness");
  await item.waitFor();
  await vscode.screenshot("completion");
  await vscode.press("Enter");
  await vscode.line("float newton:limitStiffness =").waitFor();
  await vscode.press("Escape");
});

step("a row jumps to its prim, which an edit has moved", async (vscode) => {
  const line =
    vscode
      .read(FILE)
      .split("\n")
      .findIndex((text) => text.includes('"Elbow"')) + 2;
  await vscode.row("Elbow").click();
  await vscode.status(`Ln ${line},`).waitFor();
  await vscode.command("File: Revert File");
  await vscode.find(".tab.dirty").waitFor({ state: "hidden" });
});

step("a row jumps into another layer", async (vscode) => {
  await vscode.open("layered/asset.usda");
  await vscode.find(".sidebar .title-label", "asset.usda").waitFor(LONG);
  await vscode.row("Shoulder").click();
  await vscode.find(".tab.active", "links.usda").waitFor();
  await vscode.status("Ln 27,").waitFor();
});

step("the model is simulated", async (vscode) => {
  await vscode.command("Newton: Simulate");
  await vscode.answer("Seconds to simulate", "0.05");
  await vscode.notification("Simulation passed").waitFor(LONG);
});

step("checking the workspace finds mistakes in closed files", async (vscode) => {
  await vscode.command("View: Close All Editors");
  await vscode.find(".sidebar", "Open a .usda file").waitFor();
  await vscode.command("Newton: Check Workspace");
  await vscode.notification("Checked 4 files").waitFor();
  await vscode.problem("write 0.25").waitFor();
  await vscode.screenshot("workspace");
});

step("an untitled document is checked, also after a restart", async (vscode) => {
  await vscode.command("File: New Untitled Text File");
  await vscode.find(".tab.active", "Untitled").waitFor();
  await vscode.page.keyboard.insertText("#usda 1.0\n(metersPerUnit = 0,01)");
  await vscode.command("Change Language Mode");
  await vscode.find(".quick-input-box input").fill("USD");
  await vscode.find(".quick-input-list .monaco-list-row", "(usd)").click();
  await vscode.problem("write 0.01").waitFor();

  await vscode.command("Newton: Restart Server");
  // Only the server that checked the workspace knew of this file.
  await vscode.problem("ball.usda").waitFor({ state: "hidden" });
  await vscode.problem("write 0.01").waitFor();
  await vscode.command("Newton: Apply All Safe Fixes");
  await vscode.line("metersPerUnit = 0.01").waitFor();
});
