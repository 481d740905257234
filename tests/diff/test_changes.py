"""What a diff says of each kind of change."""

import json
import math
from pathlib import Path

import pytest
from pxr import Sdf, Usd, UsdUtils

from newton_lsp.workers.checker import asset as assets
from tests.checker.test_sharing import PART, instance
from tests.diff.arm import ARM, HEAVIER, root_over
from tests.harness import layer
from tests.paths import CORPUS, needs_corpus

LOWER = 'def Xform "lower" (prepend apiSchemas = ["PhysicsRigidBodyAPI"])'


@pytest.fixture
def changed(diff):
    """Return a function from pairs of old and new text in the arm to the lines of the diff."""

    def lines(*replacements, flags=()):
        text = ARM
        for old, new in replacements:
            assert old in text
            text = text.replace(old, new)
        Path("old.usda").write_text(ARM)
        Path("new.usda").write_text(text)
        status, out = diff("old.usda", "new.usda", *flags)
        assert status == 1
        return out.splitlines()

    return lines


def causes(lines):
    return [line.strip() for line in lines[: lines.index("")] if "↳" not in line]


def test_a_cause_comes_with_its_consequences(changed):
    # About the shoulder, the upper link has 0.1 + m × 0.5², and the lower 1 kg at 1 m.
    assert changed(("mass = 2", "mass = 4")) == [
        "/arm/upper",
        "  mass: 2 → 4 kg",
        "    ↳ total mass: 3 → 5 kg",
        "    ↳ shoulder inertia: 1.6 → 2.1 kg·m²; gravity load: 19.6 → 29.4 N·m; natural frequency: 3.01 → 2.63 Hz; "
        "damping ratio: 0.946 → 0.826",
        "",
        "1 change.",
    ]


@pytest.mark.parametrize(
    "old, new, expected",
    [
        ("upperLimit = 90", "upperLimit = 45", ["/arm/shoulder", "upper limit: 90° → 45°"]),
        ("upperLimit = 90", "upperLimit = 90.004", ["/arm/shoulder", "upper limit: 90° → 90.004°"]),
        ("float physics:lowerLimit = -90", "", ["/arm/shoulder", "lower limit: -90° → unlimited"]),
        ("mass = 2", "mass = -2", ["/arm/upper", "mass: 2 → -2 kg"]),
        ("float physics:mass = 2", "", ["/arm/upper", "mass: 2 kg → 0 kg (computed)"]),
        ("size = 0.1", "size = 0.2", ["/arm/lower/box", "size: (0.1, 0.1, 0.1) → (0.2, 0.2, 0.2) m"]),
        ("Pos0 = (1, 0, 0)", "Pos0 = (2, 0, 0)", ["/arm/elbow", "frame0 position: (1, 0, 0) → (2, 0, 0) m"]),
        ("translate = (0, 0, 0)", "translate = (0, 2, 0)", ["/arm", "position: (0, 0, 0) → (0, 2, 0) m"]),
        ("XYZ = (0, 0, 0)", "XYZ = (10, 20, 30)", ["/arm", "orientation: (0°, 0°, 0°) → (10°, 20°, 30°)"]),
        ("scale = (1, 1, 1)", "scale = (2, 2, 2)", ["/arm", "scale: (1, 1, 1) → (2, 2, 2)"]),
        ("metersPerUnit = 1", "metersPerUnit = 0.01", ["The stage", "metres per unit: 1 → 0.01"]),
        ('"PhysicsArticulationRootAPI"', '"Other"', ["/arm", "articulation removed: 2 bodies"]),
        (
            '"PhysicsDriveAPI:angular"',
            '"Other"',
            ["/arm/shoulder", "drive removed: stiffness 573 N·m/rad, damping 57.3 N·m·s/rad"],
        ),
        (
            'RevoluteJoint "elbow"',
            'FixedJoint "elbow"',
            ["/arm/elbow", "type: PhysicsRevoluteJoint → PhysicsFixedJoint"],
        ),
    ],
)
def test_one_edit_is_one_change(changed, old, new, expected):
    assert causes(changed((old, new))) == expected


def test_a_removed_body_or_joint_is_one_line(changed):
    lines = changed((LOWER, 'def Xform "lower" (active = false)'), ('"elbow"', '"elbow" (active = false)'))
    assert causes(lines) == [
        "/arm/elbow",
        "joint removed: PhysicsRevoluteJoint from upper to lower",
        "/arm/lower",
        "body removed: mass 1 kg, 1 collider",
        "From these changes together",
    ]


def test_a_body_that_a_joint_carries_along_is_not_repeated(changed):
    lines = changed(("translate = (0, 0, 1)", "translate = (0, 0, 2)"), ("(1, 0, 1)", "(1, 0, 2)"))
    assert lines[:3] == ["/arm/upper", "  position: (0, 0, 1) → (0, 0, 2) m", "    ↳ moved with it: 1 body, 1 collider"]
    assert lines[-1] == "1 change."


def test_what_one_engine_alone_reads_is_labelled(changed, diff):
    tuned = '"elbow" (prepend apiSchemas = ["MjcJointAPI"])\n    {\n        uniform double mjc:armature = 0.5'
    assert causes(changed(('"elbow"\n    {', tuned))) == ["/arm/elbow", "armature in Newton: 0 → 0.5 kg·m²"]
    assert diff("old.usda", "new.usda", "--target", "newton")[1].startswith("/arm/elbow\n  armature: 0 → 0.5 kg·m²")


def test_what_a_missing_layer_may_hold_is_unknown(changed, diff):
    lines = changed((LOWER, 'def Xform "lower" (references = @./gone.usda@)'))
    assert {"  contents: 1 body → unknown", "  body1: /arm/lower → unknown"} <= set(lines)
    assert "    ↳ total mass: 3 kg → unknown" in lines and "removed" not in "".join(lines)
    assert "new.usda: ./gone.usda does not exist. What it holds is unknown." in lines
    assert diff("new.usda", "new.usda")[0] == 0


def test_json_is_in_si_units(changed):
    edits = ("upperLimit = 90", "upperLimit = inf"), ("stiffness = 10", "stiffness = 40")
    rows = json.loads("\n".join(changed(*edits, flags=["--output-format=json"])))
    found = {row["quantity"]: (row["old"], row["new"], row["unit"], row["cause"]) for row in rows}
    assert found["upper limit"] == (pytest.approx(math.pi / 2), None, "rad", None)
    assert found["drive stiffness"][:2] == pytest.approx((math.degrees(10), math.degrees(40)))
    old, new, _, cause = found["damping ratio"]
    assert (new, cause) == (pytest.approx(old / 2), "/arm/shoulder")


def test_names_stay_text_in_markdown(diff):
    Path("`a`.usda").write_text(ARM.replace("upper", "__upper__"))
    Path("<b>.usda").write_text(
        HEAVIER.replace("upper", "__upper__").replace("(\n", "(subLayers = [@[x](y).usda@]\n", 1)
    )
    out = diff("`a`.usda", "<b>.usda", "--output-format=markdown")[1]
    assert out.startswith("**Physics** from `` `a`.usda `` to `<b>.usda`: ")
    assert r"> \<b>.usda: \[x\](y).usda does not exist" in out
    assert "`/arm/__upper__`\n- mass: 2 → 4 kg\n" in out


@pytest.mark.parametrize(
    "words, reason",
    [
        (["arm.usda"], "diff takes two versions"),
        (["arm.usda", "gone.usda"], "gone.usda does not exist"),
        (["arm.usda", "broken.usda"], "broken.usda has a syntax error on line"),
        (["root.usda", "root.usda"], "No change in what could be read."),
    ],
)
def test_it_exits_with_2_when_it_cannot_tell(diff, words, reason):
    files = {"arm.usda": ARM, "broken.usda": ARM.replace("= 2", "2"), "root.usda": root_over("broken.usda")}
    for name, text in files.items():
        Path(name).write_text(text)
    status, out = diff(*words)
    assert status == 2 and reason in out


def test_binary_and_packaged_layers_compare_with_text(diff):
    Path("arm.usda").write_text(ARM)
    Path("root.usda").write_text(root_over("./arm.usda"))
    Path("heavier.usda").write_text(HEAVIER)
    Sdf.Layer.OpenAsAnonymous("arm.usda").Export("arm.usdc")
    assert UsdUtils.CreateNewUsdzPackage(str(Path("root.usda").resolve()), "arm.usdz")
    for name in ("arm.usdc", "arm.usdz"):
        assert diff("arm.usda", name) == (0, "No change in the physics.\n")
        assert "mass: 2 → 4 kg" in diff(name, "heavier.usda")[1]


@needs_corpus
@pytest.mark.parametrize(
    "robot", ["isaac-imported/grippers/Robotiq_85/Robotiq_85.usd", "newton-assets/unitree_go2/usd/go2.usda"]
)
def test_a_flattened_robot_has_no_difference(diff, robot):
    Usd.Stage.Open(str(CORPUS / robot)).Export("flat.usdc")
    assert diff(CORPUS / robot, "flat.usdc")[0] == 0


@pytest.fixture
def crowd(diff, monkeypatch):
    """Return a function from a change in a scene of 30 instanced crates to the lines of its diff."""
    monkeypatch.setattr(assets, "_MOST_CHECKED_PRIMS", 8)
    scene = layer(PART.replace("size = 0.2", "size = 0.1") + "".join(map(instance, range(30))))

    def lines(old, new):
        Path("old.usda").write_text(scene)
        Path("new.usda").write_text(scene.replace(old, new))
        return diff("old.usda", "new.usda")[1].splitlines()

    return lines


def test_a_change_in_an_instanced_part_is_listed_for_its_first_instances(crowd):
    lines = crowd("size = 0.1", "size = 0.2")
    assert "    ↳ total mass: 30 → 240 kg" in lines and "/copy29/crate" not in lines
    assert lines[-2] == "What changed inside /copy3 holds for 26 more prims made of the same specs."


@pytest.mark.parametrize(
    ("old", "new", "changed"), [("(20, 0, 0)", "(20, 5, 0)", {"/copy20"}), ("copy20", "other", {"/copy20", "/other"})]
)
def test_a_change_of_one_instance_among_many_is_found(crowd, old, new, changed):
    assert {f"/{line.split('/')[1]}" for line in crowd(old, new) if line.startswith("/")} == changed


def test_a_change_of_time_samples_is_a_change(changed):
    lines = changed(("physics:mass = 2", "physics:mass = 2\nfloat physics:mass.timeSamples = {0: 2, 1: 3}"))
    assert any("physics:mass.timeSamples" in line for line in lines)
