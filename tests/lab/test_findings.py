"""What a config is told, and on which text."""

import math
import re

import pytest

from tests.harness import project
from tests.lab.configs import CASES, CRATE, FILE, FILES, IMPORTS, LEG, MOTOR, brief, checked, config, dynamics
from tests.usda import prim

REMOTE = 'f"{ISAACLAB_NUCLEUS_DIR}/Robots/leg.usda"'


def motor(names='".*"', kind="ImplicitActuatorCfg", **fields):
    written = "".join(f", {name}={value}" for name, value in ({"stiffness": 200, "damping": 10} | fields).items())
    return f"{kind}(joint_names_expr=[{names}]{written})"


def test_the_marked_lines_of_the_case_get_findings_and_no_other_does():
    text = (CASES / "runtime" / "arm_cfg.py").read_text(encoding="utf-8")
    marked = [number for number, line in enumerate(text.split("\n")) if "# expect:" in line]
    with project({"engines/sound-arm.usda": (CASES / "engines" / "sound-arm.usda").read_bytes()}) as opened:
        found = opened.found(text, "runtime/arm_cfg.py")
    assert [each.line for each in found] == marked
    assert [(each.code, each.severity) for each in found[:2]] == [("LAB.005", "error"), ("LAB.007", "error")]
    assert (found[2].text, found[2].severity in ("error", "warning")) == ("5000.0", True)


def test_a_sound_config_has_no_findings():
    assert checked(config(state='joint_pos={".*_hip": -0.3, ".*_knee": 0.6}')) == []


@pytest.mark.parametrize(
    ("parts", "expected", "words"),
    [
        ({"motors": [motor('"left_hip", "knee"')]}, 'error LAB.005 "knee"', "the nearest are left_knee"),
        ({"motors": [motor('"left_hip", "*_knee"')]}, 'error LAB.005 "*_knee"', "no regular expression"),
        ({"motors": [motor('".*", ".*knee"')]}, 'error LAB.006 ".*knee"', 'also matched by ".*"'),
        ({"motors": [motor(armatur=0.125)]}, "error LAB.011 0.125", "did you mean armature?"),
        ({"motors": [MOTOR, motor('"left_knee"')]}, 'error LAB.006 "left_knee"', "an earlier actuator"),
        ({"state": 'joint_pos={".*": 0.0, "left_knee": 0.5}'}, 'error LAB.006 "left_knee"', "narrow one"),
        ({"state": 'joint_pos={"left_knee": 45}'}, "error LAB.007 45", "math.radians(45)"),
        (
            {"state": 'joint_vel={".*": 900}', "motors": [motor(joint_velocity_limit=200)]},
            "error LAB.007 900",
            "above its limit",
        ),
        ({"state": "rot=(1, 0, 0, 0)"}, "warning LAB.008 (1, 0, 0, 0)", "upside down"),
        ({"motors": [motor(stiffness='{".*hip": 200}')]}, 'warning LAB.009 {".*hip": 200}', "left_knee"),
        ({"motors": [motor(stiffness="gain()")]}, "info LAB.010 gain()", "without running the code"),
        ({"path": 'HERE + "/gone.usda"'}, 'error LAB.002 HERE + "/gone.usda"', "gone.usda"),
        ({"path": 'HERE + "/crate.usda"'}, 'error LAB.003 HERE + "/crate.usda"', "use a RigidObjectCfg"),
        ({"spawn": 'variants={"Foot": "Rubber"}'}, 'warning LAB.004 "Foot"', "no variant set Foot"),
        ({"path": REMOTE}, f"info LAB.010 {REMOTE}", "path-map"),
        ({"after": "def broken(:"}, "error LAB.001 :", "syntax error"),
    ],
)
def test_one_mistake_gives_one_finding_on_its_text(parts, expected, words):
    found = checked(config(**parts))
    assert brief(found) == [expected]
    assert words in found[0].message


def test_a_rigid_object_takes_one_body():
    text = IMPORTS + "".join(
        f'{name.upper()} = RigidObjectCfg(spawn=sim_utils.UsdFileCfg(usd_path=HERE + "/{name}.usda"))\n'
        for name in ("crate", "leg")
    )
    assert brief(checked(text)) == ['error LAB.003 HERE + "/leg.usda"']


def test_a_joint_that_is_not_named_starts_at_zero():
    bent = {"leg.usda": LEG.replace("lowerLimit = -10", "lowerLimit = 20")}
    (found,) = checked(config(state='joint_pos={"left_hip": 0.1}'), bent)
    assert (found.code, "a joint that is not named starts at 0" in found.message) == ("LAB.007", True)


def test_a_variant_is_selected_and_must_exist():
    variants = 'variantSet "Size" = {\n"small" {\n}\n"large" {\n}\n}'
    asset = prim("Xform", "leg", variants).replace('"leg"', '"leg" (variantSets = "Size"; references = @leg.usda@)', 1)
    parts = {"path": 'HERE + "/sized.usda"'}
    assert checked(config(spawn='variants={"Size": "small"}', **parts), {"sized.usda": asset}) == []
    (found,) = checked(config(spawn='variants={"Size": "huge"}', **parts), {"sized.usda": asset})
    assert (brief([found]), "it has large, small" in found.message) == (['error LAB.004 "huge"'], True)


def test_a_rule_lands_on_the_line_that_gives_the_value():
    found = checked(config(before="WEAK = 0.5", motors=[motor(effort_limit_sim="WEAK")]))
    assert [(each.code.split(".")[1], each.text) for each in found] == [("DRV", "WEAK")]


def test_a_fault_of_the_asset_shows_at_its_path():
    found = checked(config(), {"leg.usda": LEG.replace("physics:mass = 1", "physics:mass = -1", 1)})
    assert [(each.severity, each.text) for each in found] == [("error", 'f"{HERE}/leg.usda"')]


def test_the_configs_values_are_in_si_units_and_none_keeps_the_assets():
    fields = {"stiffness": '{".*hip": 300, ".*knee": 100}', "damping": None, "effort_limit_sim": 40, "armature": 0.25}
    plain, found = (
        dynamics(config(state='joint_pos={"left_knee": 0.5}', motors=[each])) for each in (MOTOR, motor(**fields))
    )
    knee = found["left_knee"]
    assert knee.controls.motors[0].gains(0.0) == pytest.approx((100, math.degrees(1)))
    assert (knee.controls.max_force, knee.controls.start) == pytest.approx((40, 0.5))
    assert knee.inertia - plain["left_knee"].inertia == pytest.approx(0.25)


def test_an_explicit_actuator_diverges_where_the_solvers_drive_does_not():
    assert checked(config(motors=[motor(stiffness=20000, damping=300)])) == []
    found = checked(config(motors=[motor(kind="IdealPDActuatorCfg", stiffness=20000, damping=300)]))
    assert [(each.code, each.text) for each in found] == [("NEWTON.DRV.101", "300")]


def test_a_networks_joints_are_in_doubt_and_get_no_other_finding():
    found = checked(config(motors=['ActuatorNetMLPCfg(joint_names_expr=[".*"], network_file="net.pt")']))
    assert [(each.code, "come from a network" in each.message) for each in found] == [("LAB.010", True)]


def test_gravity_can_be_switched_off():
    spawn = "rigid_props=sim_utils.RigidBodyPropertiesCfg(disable_gravity=True)"
    loads = [dynamics(config(spawn=each), target="physx")["left_hip"].gravity_load for each in ("", spawn)]
    assert loads == pytest.approx([9.81 * (0.15 + 0.45), 0], abs=0.01)


@pytest.mark.parametrize("prefix", ["ISAACLAB_NUCLEUS_DIR/Robots", "ISAAC_NUCLEUS_DIR/IsaacLab/Robots"])
def test_a_nucleus_constant_is_mapped(prefix):
    assert checked(config(path=REMOTE), path_map={prefix: "."}) == []


def test_a_reference_in_a_layer_is_mapped_and_is_one_info_otherwise():
    scene = 'def "a" (references = @omniverse://host/Props/crate.usda@) {}\n'
    scene += 'def "b" (references = @omniverse://host/Props/crate.usda@) {}'
    files = {"props/crate.usda": CRATE.replace("physics:mass = 1", "physics:mass = -1")}
    with project(files) as opened:
        (found,) = opened.found(f"#usda 1.0\n(metersPerUnit = 1; upAxis = 'Z')\n{scene}")
        assert (found.code, found.severity, "path-map" in found.message) == ("STAGE.018", "info", True)
    with project(files, path_map={"omniverse://host/Props": "props"}) as opened:
        found = opened.found(f"#usda 1.0\n(metersPerUnit = 1; upAxis = 'Z')\n{scene}")
        assert any(each.severity == "error" and "mass" in each.message for each in found)


@pytest.mark.parametrize("saved", ["\ufeff{}".format, lambda text: text.replace("\n", "\r\n"), "# é ∑ 🦾\n{}".format])
def test_a_file_as_people_save_it_gives_the_same_finding(saved):
    text = config(motors=[motor('"left_hip", "knée"')])
    assert brief(checked(saved(text))) == ['error LAB.005 "knée"']


def test_a_comment_suppresses_a_finding():
    text = re.sub(r"(rot=.*)\n", r"\1  # newton-lsp: ignore[LAB.008]\n", config(state="rot=(1, 0, 0, 0)"))
    assert checked(text) == []


def test_a_root_makes_the_layer_show_the_configs_gains():
    limp = LEG.replace("stiffness = 10", "stiffness = 0.001")
    with project(FILES | {"leg.usda": limp, FILE: config()}) as opened:
        text = (opened.folder / "leg.usda").read_text(encoding="utf-8")
        assert [each.code for each in opened.found(text, "leg.usda") if "DRV" in each.code]
    with project(FILES | {"leg.usda": limp, FILE: config()}, roots=[f"{FILE}:LEG_CFG"]) as opened:
        assert opened.found(text, "leg.usda") == []


def test_what_a_task_changes_in_post_init_is_judged_and_leaves_the_original():
    task = """
        class SceneCfg:
            robot = None

        class BaseCfg:
            scene = SceneCfg()

        class TaskCfg(BaseCfg):
            def __post_init__(self):
                super().__post_init__()
                self.scene.robot = LEG_CFG.replace(prim_path="/robot")
                self.scene.robot.init_state.joint_pos = {"left_knee": 45}
    """
    assert brief(checked(config(after=task))) == ["error LAB.007 45"]


def test_a_misspelt_field_is_reported_where_it_is_assigned_unless_a_class_declares_it():
    assert brief(checked(config(after='LEG_CFG.actuators["motor0"].dampng = 3'))) == ["error LAB.011 3"]
    own = "class OwnCfg(ImplicitActuatorCfg):\n    fraction: float"
    assert checked(config(before=own, motors=[motor(kind="OwnCfg", fraction=0.5)])) == []
