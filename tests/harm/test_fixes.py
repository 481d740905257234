"""Assets that a careless fix, port or formatter would damage."""

import json
import math

import numpy as np
import pytest
from pxr import Sdf, Usd, UsdPhysics, Vt

from newton_lsp.base.settings import Options
from newton_lsp.syntax.text import encode
from newton_lsp.workspace import includers
from newton_lsp.workspace.configuration import Configuration
from newton_lsp.workspace.porting import CannotPort, port_to_newton
from newton_lsp.workspace.proving import Territory
from tests.cli.command import JOINT, run
from tests.harm.conftest import CASES
from tests.harness import findings, fixed, project
from tests.rules.newton.engine import build
from tests.usda import body, prim


def text_of(name):
    return (CASES / name).read_text()


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    ("name", "code"),
    [
        ("thousands-separator.usda", "USDA.001"),
        ("density-beside-mass.usda", "PHYSICS.MAS.004"),
        ("newer-name-clamp.usda", "NEWTON.DEP"),
        ("newer-name-masses.usda", "NEWTON.DEP"),
    ],
)
def test_a_choice_or_a_name_that_only_the_newest_newton_knows_is_no_safe_fix(name, code):
    with project() as opened:
        found = [each for each in opened.found(text_of(name)) if each.code.startswith(code)]
    assert found and all(each.fixes and not each.safe for each in found)


@pytest.mark.parametrize(
    "statement",
    ["double size = 1,500", "int count = 2.5", "float big = 1e60", "delete float size = 1", "int a = 1\nint a = 2"],
)
def test_a_text_with_two_readings_has_no_safe_fix(statement):
    (found,) = findings(prim("Cube", "box", statement), select="USDA")
    assert found.fixes and not found.safe


def save_scene_as_binary(folder, padding=0):
    scene = Sdf.Layer.OpenAsAnonymous(str(folder / "scene.usda"))
    noise = Sdf.AttributeSpec(scene.GetPrimAtPath("/Robot"), "noise", Sdf.ValueTypeNames.DoubleArray)
    noise.default = Vt.DoubleArray.FromNumpy(np.random.default_rng(1).random(padding // 8))
    scene.Export(str(folder / "scene.usdc"))
    (folder / "scene.usda").unlink()


def test_a_rename_does_not_strand_the_override_of_a_large_binary_includer(case):
    folder = case("big-includer")
    save_scene_as_binary(folder, includers.MAX_SCANNED + 2**20)
    before = contents(folder)
    _, out, _ = run(folder, "check", "--fix", "robot.usda")
    assert contents(folder) == before and "scene.usdc" in out and "is binary" in out


def test_nothing_that_spans_layers_is_safe_beside_a_layer_that_cannot_be_read(case):
    folder = case("big-includer")
    (folder / "scene.usda").write_text(text_of("unchecked/lfs-pointer.usd"))
    before = contents(folder)
    _, out, _ = run(folder, "check", "--fix", "robot.usda")
    assert contents(folder) == before and "scene.usda cannot be read" in out
    with pytest.raises(CannotPort, match=r"scene\.usda cannot be read"):
        port(folder / "robot.usda")


def test_the_stub_of_a_symbolic_link_gets_no_header(tmp_path):
    (tmp_path / "robot.usda").write_text("v2/robot.usda")
    status, out, _ = run(tmp_path, "check", "--fix", "--unsafe-fixes")
    assert status == 1 and "symbolic link" in out and (tmp_path / "robot.usda").read_text() == "v2/robot.usda"


@pytest.mark.parametrize("command", [["check", "--fix"], ["format"]])
def test_an_excluded_file_is_not_written_through_a_link(tmp_path, command):
    (tmp_path / "vendor").mkdir()
    (tmp_path / "vendor/arm.usda").write_text(JOINT)
    (tmp_path / "arm.usda").symlink_to("vendor/arm.usda")
    (tmp_path / "newton-lsp.toml").write_text('exclude = ["vendor"]')
    run(tmp_path, *command, "arm.usda")
    assert (tmp_path / "vendor/arm.usda").read_text() == JOINT


def port(path):
    done = port_to_newton(Configuration(), Options(), [str(path)], {}, Territory())
    for name, each in done.layers.items():
        with open(name, "wb") as file:
            file.write(encode(str(each.draft.document.text)))
    return done


def test_a_port_keeps_the_value_of_each_scene(case):
    folder = case("port-two-scenes")
    port(folder / "robot.usda")
    stages = [Usd.Stage.Open(str(folder / f"cell_{name}.usda")) for name in "ab"]
    armatures = [stage.GetAttributeAtPath("/R/j.newton:armature").Get() for stage in stages]
    assert armatures == pytest.approx([0.03, 0.7])


def test_a_port_that_cannot_reach_a_scene_is_withheld_and_names_it(case):
    folder = case("port-two-scenes")
    Sdf.Layer.OpenAsAnonymous(str(folder / "cell_b.usda")).Export(str(folder / "cell_b.usdc"))
    (folder / "cell_b.usda").unlink()
    done = port(folder / "robot.usda")
    assert not done.layers and done.withheld == {str(folder / "cell_b.usdc"): "is binary"}


def test_a_ported_speed_limit_brings_no_api_of_an_actuator(case):
    path = case("port-speed-limit.usda") / "port-speed-limit.usda"
    port(path)
    assert "Clamping" not in path.read_text()
    assert build(path.read_text())[0].joint_velocity_limit[-1] == pytest.approx(math.radians(200))


def test_a_fix_layer_writes_the_default_of_a_limit_that_it_removes(case):
    folder = case("fix-layer-limits.usda")
    run(folder, "check", "fix-layer-limits.usda", "--fix", "--unsafe-fixes", "--fix-layer", "fixed.usda")
    assert "lowerLimit = -inf" in (folder / "fixed.usda").read_text()


def test_the_blocks_of_a_stored_fix_layer_are_found_and_repaired(case):
    folder = case("fix-layer-limits.usda")
    stored = folder / "fixed.usda"
    stored.write_text(text_of("fix-layer-version-1.txt"))

    def has_limit():
        stage = Usd.Stage.Open(Sdf.Layer.OpenAsAnonymous(str(folder / "fix-layer-limits.usda")))
        stage.GetSessionLayer().TransferContent(Sdf.Layer.OpenAsAnonymous(str(stored)))
        stage.GetSessionLayer().subLayerPaths.clear()
        parse = getattr(UsdPhysics, "UsdPhysicsLoadStageFromPrimRange", None) or UsdPhysics.LoadUsdPhysicsFromRange
        return parse(stage, ["/"])[UsdPhysics.ObjectType.RevoluteJoint][1][0].limit.enabled

    _, out, _ = run(folder, "check", "fixed.usda", "--output-format=json")
    assert [each["code"] for each in json.loads(out)] == ["STAGE.015"] * 2 and has_limit()
    assert run(folder, "check", "fixed.usda", "--fix", "--strict")[0] == 0 and not has_limit()


def test_an_acceleration_drive_keeps_its_frequency_as_a_force_drive():
    builder, _ = build(fixed(text_of("acceleration-drive.usda"), "Scale the gains", target="newton"))
    inertia = 0.3 * 0.1**2 / 6
    assert builder.joint_target_ke[-1] / inertia == pytest.approx(math.degrees(625), rel=0.01)
    assert builder.joint_target_kd[-1] / inertia == pytest.approx(math.degrees(6), rel=0.01)


@pytest.mark.parametrize("target", ["auto", "newton", "physx"])
@pytest.mark.parametrize("hand_comes_first", [False, True])
def test_a_mounted_hand_loses_its_own_anchor_and_root(target, hand_comes_first):
    source = text_of("mount.usda")
    if hand_comes_first:
        source = source.replace('def Xform "W"\n{', 'def Xform "W"\n{\n    reorder nameChildren = ["hand", "arm"]')
    found = findings(source, select="PHYSICS.ART", target=target)
    assert {each.diagnostic.prim for each in found} == {"/W/hand/root_joint"}
    (repaired,) = {text for each in found for text in each.fixes.values()}
    builder, _ = build(repaired)
    assert builder.joint_label == ["/W/arm/root_joint", "/W/arm/wrist", "/W/mount"] and builder.articulation_count == 1


def test_a_fix_moves_a_value_where_its_message_says():
    visual = prim("Cube", "visual", "float physics:mass = 3", apis="Mass")
    moved = fixed(body("link", visual), "Move to link", select="PHYSICS.MAS.005")
    assert build(moved)[0].body_mass == [3]
    on_link = text_of("finger.usda").replace("double height", "float newton:armature = 0.25\ndouble height")
    assert build(fixed(on_link, "Move to Knuckle", select="NEWTON.DJ.002"))[0].joint_armature[-1] == 0.25


def test_a_unit_is_not_just_relabelled_where_the_numbers_fit_it():
    header = '#usda 1.0\n(metersPerUnit = 0.01; upAxis = "Z")\n'
    offers = [
        bool(findings(header + body("box", f"double size = {size}"), select="NEWTON.STG", target="newton")[0].fixes)
        for size in (0.2, 20)
    ]
    assert offers == [True, False]
