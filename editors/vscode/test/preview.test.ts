/** The preview in a real VS Code. */

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { type Patch, PreviewPage } from "./previewPage";
import { example, inOneWindow, LONG, type Workbench } from "./workbench";

const ARM = example("arm.usda");
const HEADER = '#usda 1.0\n(\n    metersPerUnit = 1\n    upAxis = "Z"\n)\n';
const LAYERED = `${HEADER}
def "Robot" (
    references = @parts/links.usda@
    variants = {string grip = "thin"}
    variantSets = "grip"
)
{
    variantSet "grip" = {
        "thin" {
        }
        "thick" {
            over "Arm" {
                over "Fore" {
                    double radius = 0.12
                }
            }
        }
    }
}
`;
const BINARY = `${HEADER}def "Robot" (\n    references = @links.usdc@\n    instanceable = true\n)\n{\n}\n`;
const CLOTH = `${HEADER}
def Mesh "Cloth" (prepend apiSchemas = ["PhysicsDeformableBodyAPI", "PhysicsSurfaceDeformableSimAPI", "PhysicsCollisionAPI"])
{
    point3f[] points = [(0, 0, 0.2), (0.3, 0, 0.2), (0.3, 0.1, 0.5), (0, 0.1, 0.5)]
    int[] faceVertexCounts = [3, 3]
    int[] faceVertexIndices = [0, 1, 2, 0, 2, 3]
}
def Xform "Rail" (prepend apiSchemas = ["PhysicsRigidBodyAPI"])
{
    bool physics:kinematicEnabled = true
}
def PhysicsAttachment "Pins"
{
    rel physics:src0 = </Cloth>
    rel physics:src1 = </Rail>
    uniform token physics:type0 = "point"
    uniform token physics:type1 = "xform"
    int[] physics:indices0 = [2, 3]
    vector3f[] physics:coords1 = [(0.3, 0.1, 0.5), (0, 0.1, 0.5)]
}
`;

const step = inOneWindow({
  files: {
    "arm.usda": ARM,
    "layered/asset.usda": LAYERED,
    "layered/parts/links.usda": ARM,
    "binary/robot.usda": BINARY,
    "cloth.usda": CLOTH,
    "apart.usda": ARM.replace("localPos0 = (0, 0, 0.2)", "localPos0 = (0.15, 0, 0.2)"),
    "lost.usda": `${HEADER}def "Robot" (references = @<b>gone.usda@)\n{\n}\n`,
    "gripper.usda": example("../tests/model/trials/jobs/gripper.good.usda"),
    "slow.usda": ARM.replace("damping = 0.05", "damping = 40"),
  },
  settings: {
    "newton-lsp.model.run": "manual",
    "newton-lsp.trials.run": "manual",
    // A finding changes the colour of its prim.
    "newton-lsp.select": ["USDA", "TRIAL", "joint-frames-apart"],
  },
});

const width = ({ left, right }: Patch) => right - left;
const height = ({ top, bottom }: Patch) => bottom - top;

/** Opens a file beside the preview, which follows it. */
async function show(vscode: Workbench, name: string): Promise<PreviewPage> {
  await vscode.find(".editor-group-container .tab.active", /^(?!.*Preview).*\.usda/).click();
  await vscode.open(name);
  await vscode.find(".tab", `Preview ${name.split("/").at(-1) ?? ""}`).waitFor();
  return new PreviewPage(vscode);
}

/** Types over the text that a click in the preview has selected in the editor. */
async function type(vscode: Workbench, text: string): Promise<void> {
  await vscode.find(".tab", /^\s*arm\.usda/).click();
  // The editor takes the focus from the preview only some time after the click.
  await vscode.page.locator(".editor-instance .monaco-editor :focus").waitFor({ state: "attached" });
  await vscode.page.keyboard.type(text);
}

step("the title bar's button draws the arm, and each switch hides its part", async (vscode) => {
  await vscode.command("View: Toggle Primary Side Bar Visibility");
  await vscode.page.getByRole("button", { name: "Open Preview" }).click();
  const page = new PreviewPage(vscode);
  const arm = await page.drawn("collider");
  assert.ok(height(arm) > 2 * width(arm), "The arm stands upright.");
  await page.find("#scale", "Newton · Z up · grid 10 cm").waitFor();
  await page.control("Colliders").uncheck();
  await page.drawn("collider", ({ area }) => area < arm.area / 10);
  await page.control("Colliders").check();
});

step("a click on a collider goes to its radius, and the picture follows what is typed", async (vscode) => {
  const page = new PreviewPage(vscode);
  await page.click(await page.drawn("collider", ({ area }) => area > 2000), 0.07);
  await page.find("#selection", "Fore · 1 kg · capsule collider").waitFor();
  const thin = await page.drawn("selected");
  await vscode.find(".editor-instance .selected-text").waitFor();
  await type(vscode, "0.09");
  await vscode.line("double radius = 0.09").waitFor();
  const thick = await page.drawn("selected", (patch) => width(patch) > 2.5 * width(thin));
  assert.ok(width(thick) < 3.6 * width(thin), "The camera stays where it is.");

  await vscode.page.keyboard.type(" +");
  await page.find("#messages", "last good picture").waitFor();
  assert.equal(width(await page.drawn("selected")), width(thick));
  await vscode.command("File: Revert File");
  await page.find("#messages p").waitFor({ state: "detached" });
});

step("a slider bends the arm, and is written only as the start pose", async (vscode) => {
  const page = new PreviewPage(vscode);
  await vscode.goTo("arm.usda", "radius = 0.03");
  await page.drawn("selected", (patch) => patch.area > 100 && height(patch) > 4 * width(patch));
  await page.control("Shoulder").fill("20");
  await page.control("Elbow").fill("69");
  await page.control("Elbow").press("ArrowRight");
  await page.find("output", "70°").waitFor();
  await page.drawn("selected", (patch) => width(patch) > 2 * height(patch));
  assert.equal(await vscode.find(".tab.dirty").count(), 0);
  await page.control("Inertia").check();
  await vscode.screenshot("preview");
  await page.control("Inertia").uncheck();

  await page.find("#use-pose").dblclick();
  await vscode.notification("The start pose is in arm.usda").waitFor();
  await vscode.command("Notifications: Clear All Notifications");
  await page.find("#use-pose:disabled").waitFor();
  await page.find("#joint-rows button", "Elbow").click();
  await vscode.line("newton:angular:position = 70").waitFor();
  assert.equal(await vscode.page.locator(".view-line", { hasText: "newton:angular:position = 70" }).count(), 1);
  await page.find("#selection", "Elbow").waitFor();
});

step("a layered robot offers its variants, and a click leads into the other layer", async (vscode) => {
  const page = await show(vscode, "layered/asset.usda");
  await page.control("Robot grip").waitFor();
  const thin = await page.drawn("collider", (patch) => patch.area > 2000 && height(patch) > 2 * width(patch));
  await page.control("Robot grip").selectOption("thick");
  await page.click(await page.drawn("collider", ({ area }) => area > 1.5 * thin.area), 0.6);
  await vscode.find(".tab.active", "links.usda").waitFor();
  await vscode.line("double radius = 0.04").waitFor();
  await page.find("#selection", "Upper").waitFor();
});

step("an instance of a binary robot is drawn, moves, and is reached by the keyboard", async (vscode) => {
  const convert = "from pxr import Sdf; Sdf.Layer.FindOrOpen('arm.usda').Export('binary/links.usdc')";
  execFileSync("python", ["-c", convert], { cwd: vscode.folder });
  const page = await show(vscode, "binary/robot.usda");
  await page.find("#variants").waitFor({ state: "hidden" });
  await page.control("Shoulder").fill("90");
  await page.drawn("collider", (patch) => patch.area > 2000 && width(patch) > height(patch));
  await page.find("#view").press("p");
  await page.find("#selection", "Fore").waitFor();
  await page.drawn("selected");
});

step("frames that do not meet are marked in place", async (vscode) => {
  const page = await show(vscode, "apart.usda");
  await page.find("#finding-rows button", "Elbow").waitFor();
  await page.drawn("warning", ({ area }) => area > 10);
  await vscode.screenshot("preview-finding");
});

step("a cloth is drawn with its pins", async (vscode) => {
  const page = await show(vscode, "cloth.usda");
  await page.drawn("pin", ({ area }) => area > 20);
  await page.drawn("deformable", ({ area }) => area > 10_000);
  await vscode.screenshot("preview-cloth");
});

step("a missing layer is named, as text", async (vscode) => {
  const page = await show(vscode, "lost.usda");
  await page.find("#messages", "The layer <b>gone.usda does not exist").waitFor();
  await page.find("#messages", "There is nothing to draw").waitFor();
  await page.drawn("deformable", ({ area }) => area < 1000);
});

step("a failing trial's finding opens it at the moment of failure, in a light theme", async (vscode) => {
  vscode.configure({ "workbench.colorTheme": "Light Modern" });
  const page = await show(vscode, "slow.usda");
  await page.find("#run-trials").click();
  await page.find("#finding-rows button", "▶").waitFor(LONG);
  await page.find("#headline", "Track failed.").waitFor();
  await vscode.command("Notifications: Clear All Notifications");
  await vscode.find(".tab", /^\s*slow\.usda/).click();
  await vscode.goTo("slow.usda", "40");
  const action = vscode.find(".action-widget .monaco-list-row", "Play the failing track trial");
  await vscode.retry(() => vscode.press("Escape", "Control+."), action);
  await action.hover({ force: true });
  await action.click({ force: true });
  await page.find("#plot-target", "target").waitFor();
  assert.equal(await page.find("#plotted option:checked").textContent(), "Elbow");
  assert.equal(await page.find("#time-line").getAttribute("d"), await page.find("#failure-line").getAttribute("d"));
  await page.find("body.vscode-light").waitFor();
  await vscode.screenshot("preview-trial");

  await page.control("Time").press("Home");
  await page.find("#clock", /^0\.00 s/).waitFor();
  const upright = await page.drawn(
    "collider",
    ({ area, peak, left, right }) => area > 2000 && Math.abs(peak - (left + right) / 2) < 12,
  );
  await page.control("Time").fill("5");
  const leaning = await page.drawn("collider", ({ peak }) => peak < upright.peak - 15);
  await page.find("#play").click();
  await page.drawn("collider", ({ peak }) => peak > leaning.peak + 15);
});

step("a grasp plays with its block, and a lens has its headline", async (vscode) => {
  const page = await show(vscode, "gripper.usda");
  await page.find("#run-trials").click();
  await vscode.find(".codelens-decoration", /holds [\d.]+ kg/).waitFor(LONG);
  await page.control("Grasp: passed").click();
  await page.find("#trial-detail", "squeezes").waitFor();
  await page.find("#player").waitFor();
  await page.control("Time").press("End");
  await page.drawn("block");
  await vscode.screenshot("preview-grasp");
});
