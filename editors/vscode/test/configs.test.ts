/** Isaac Lab configs in a real VS Code. */

import assert from "node:assert/strict";
import { PreviewPage } from "./previewPage";
import { example, inOneWindow, until } from "./workbench";

const FILE = "arm_cfg.py";
const CONFIG = `from pathlib import Path

from isaaclab.actuators import ImplicitActuatorCfg
from isaaclab.assets import ArticulationCfg
from isaaclab.sim import UsdFileCfg

ARM_CFG = ArticulationCfg(
    spawn=UsdFileCfg(usd_path=str(Path(__file__).parent / "arm.usda")),
    init_state=ArticulationCfg.InitialStateCfg(joint_pos={"Elbo": 0.5}),
    actuators={
        "arm": ImplicitActuatorCfg(joint_names_expr=["(Sh|El).*"], stiffness=900.0, damping=60.0),
    },
)
`;

const step = inOneWindow({
  files: { "train.py": "steps = 100\n", [FILE]: CONFIG, "arm.usda": example("arm.usda") },
  settings: { "newton-lsp.model.run": "manual" },
});

step("another Python file does not start the server", async (vscode) => {
  await vscode.goTo("train.py", "steps");
  await vscode.command("Newton: Show Log");
  await vscode.find(".output-view, .panel .monaco-editor").first().waitFor();
  assert.doesNotMatch(vscode.log(), /The server is/);
});

step("a config gets its findings and its drive hints", async (vscode) => {
  await vscode.open(FILE);
  await vscode.command("Problems: Focus on Problems View");
  await vscode.problem('"Elbo" matches no joint of the asset').waitFor();
  await vscode.line("Hz").waitFor();
});

step("a joint's name is completed, and the finding goes as it is typed", async (vscode) => {
  await vscode.goTo(FILE, "Elbo");
  await vscode.press("ArrowRight");
  await vscode.retry(() => vscode.press("Control+Space"), vscode.find(".suggest-widget .monaco-list-row", "Elbow"));
  await vscode.find(".suggest-widget .monaco-list-row", "Elbow").click();
  await vscode.problem("LAB.005").waitFor({ state: "hidden" });
  await vscode.press("Control+s");
  await until("the name is saved", () => vscode.read(FILE).includes('{"Elbow": 0.5}'));
});

step("a hover lists the joints that an expression matches", async (vscode) => {
  await vscode.goTo(FILE, "Sh|El");
  await vscode.retry(() => vscode.press("Control+k", "Control+i"), vscode.find(".monaco-hover", "Matches 2 of 2"));
  await vscode.screenshot("config");
  await vscode.press("Escape");
});

step("the preview draws the config's robot", async (vscode) => {
  await vscode.command("Newton: Open Preview");
  await new PreviewPage(vscode).drawn("collider");
  await vscode.screenshot("config-preview");
});

step("the findings come back after a restart", async (vscode) => {
  vscode.write(FILE, CONFIG);
  await vscode.problem("LAB.005").waitFor();
  await vscode.command("Newton: Restart Server");
  await until("a second start", () => (vscode.log().match(/The server is running/g) ?? []).length === 2);
  await vscode.problem("LAB.005").waitFor();
});
