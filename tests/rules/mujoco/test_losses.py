"""What Newton drops or changes of MuJoCo's attributes without raising, read back from the solver's own model."""

import numpy as np
import pytest

from tests.harness import findings, fixed
from tests.rules.mujoco.engine import solve
from tests.rules.mujoco.robots import BOX, EXCLUDED, actuator, child, mjc, rig, site, strung, targets, tendon
from tests.usda import joint, prim

LOOP = child() + joint("loop", "/r/a", "/r/c", EXCLUDED)
SERVO = [0.0, -100.0, -10.0, *[0.0] * 7]
SIDE = targets("mjc:sideSites", "a/box")

# The finding, the asset, a field of MuJoCo's model, and its value, which is not the one that was meant.
LOST = [
    ("warning MUJOCO.001", rig(j=mjc(solimp=[0.5, 0.6, 0.001, 0.5, 2.0])), "jnt_solimp", [0.9, 0.95, 0.001, 0.5, 2]),
    ("warning MUJOCO.001", rig(b=BOX + mjc(condim=6)), "geom_condim", [3, 3]),
    ("warning MUJOCO.001", rig(b=prim("Cube", "box", mjc(gravcomp=1.0), apis="Collision")), "body_gravcomp", [0, 0, 0]),
    ("warning MUJOCO.001", rig(child(targets("mjc:target", "j"))), "neq", [0]),
    ("warning MUJOCO.001", rig(prim("Cube", "wall", mjc(condim=1), apis="MjcCollisionAPI")), "ngeom", [2]),
    ("warning MUJOCO.001", rig(j=mjc(solref=[0.05, 1.0]), apis="MjcEqualityAPI"), "neq", [0]),
    ("warning MUJOCO.002", rig(scene=mjc(compiler_setTotalMass=10.0)), "body_mass", [0, 1, 1]),
    ("info MUJOCO.002", rig(prim("MjcKeyframe", "home", "double[] mjc:qpos = [1]")), "nkey", [0]),
    ("warning MUJOCO.004", rig(j=mjc(solreflimit=[0.05])), "jnt_solref", [0.05, 0.05]),
    ("warning MUJOCO.005", rig(actuator(ctrlRange_min=1.0, ctrlRange_max=-1.0)), "actuator_ctrllimited", [0]),
    ("warning MUJOCO.005", rig(tendon(range_max=1.0)), "tendon_limited", [0]),
    ("warning MUJOCO.005", rig(j=mjc(actuatorfrcrange_min=-1.0, actuatorfrcrange_max=5.0)), "jnt_actfrcrange", [-5, 5]),
    ("error MUJOCO.010", rig(actuator("b")), "nu", [0]),
    ("error MUJOCO.010", rig(actuator(), type="Spherical"), "nu", [0]),
    ("error MUJOCO.010", rig(actuator("loop"), LOOP), "nu", [0]),
    ("error MUJOCO.010", rig(actuator("b/s"), b=BOX + site("s", 1, "Xform")), "nu", [0]),
    ("warning MUJOCO.011", rig(actuator(biasPrm=SERVO)), "actuator_biastype", [0]),
    ("error MUJOCO.020", rig(tendon("")), "ntendon", [0]),
    ("error MUJOCO.020", rig(tendon("j b")), "tendon_num", [1]),
    ("error MUJOCO.020", rig(tendon("j loop"), LOOP), "tendon_num", [1]),
    ("warning MUJOCO.020", rig(tendon(), joint("j2", "/r/a", "/r/b", 'token physics:axis = "Y"')), "ntendon", [0]),
    ("error MUJOCO.020", rig(tendon(type="spatial")), "ntendon", [0]),
    ("error MUJOCO.020", strung("a/s a/box b/s"), "ntendon", [0]),
    ("error MUJOCO.021", rig(tendon(path_indices=[0, 1])), "tendon_num", [1]),
    ("warning MUJOCO.021", rig(child(), tendon("j to_c", path_coef=[0.5])), "wrap_prm", [0.5, 1]),
    ("error MUJOCO.021", strung("a/s b/s", path_segments=[0], path_divisors=[1.0]), "ntendon", [0]),
    ("error MUJOCO.021", strung("a/s b/s", path_segments=[1, 0], path_divisors=[1.0, 1.0]), "ntendon", [0]),
    ("error MUJOCO.021", strung("a/s b/s", path_segments=[0, 0]), "ntendon", [0]),
    ("error MUJOCO.021", strung("a/s a/ball b/s", sideSites_indices=[-1, 0, -1]), "ntendon", [0]),
    ("error MUJOCO.021", strung("a/s a/ball b/s", SIDE, sideSites_indices=[-1, 0, -1]), "ntendon", [0]),
    ("error MUJOCO.030", rig(child(targets("mjc:target", "a"), apis="MjcEqualityJointAPI")), "neq", [0]),
    ("info MUJOCO.108", rig(child(), joint("loop", "/r/a", "/r/c", EXCLUDED, type="Prismatic")), "neq", [0]),
    ("info MUJOCO.108", rig(joint("loop", "", "/r/b", EXCLUDED, type="")), "neq", [0]),
    # The two equalities hold the loop's hinge.
    ("info MUJOCO.108", rig(LOOP, j=targets("newton:mimicJoint", "loop"), apis="NewtonMimicAPI"), "neq", [2]),
]


@pytest.mark.parametrize(("finding", "source", "field", "value"), LOST, ids=[f"{row[0]} {row[2]}" for row in LOST])
def test_what_does_not_arrive_is_one_finding(finding, source, field, value):
    found = findings(source, select="MUJOCO", target="newton")
    assert [f"{each.severity} {each.code}" for each in found] == [finding]
    assert np.ravel(getattr(solve(source), field)) == pytest.approx(value, rel=1e-5)


@pytest.mark.parametrize(
    ("written", "used"),
    [
        (mjc(solreflimit=[-100.0, 1.0]), mjc(solreflimit=[0.02, 1.0])),
        (
            mjc(solimplimit=[95.0, 99.0, 0.001, 0.5, 2.0], solreflimit=[0.02, 1.0]),
            mjc(solimplimit=[0.9999, 0.9999, 0.001, 0.5, 2.0], solreflimit=[0.02, 1.0]),
        ),
    ],
)
def test_mujoco_replaces_constraint_parameters_that_make_no_sense(written, used, tmp_path, monkeypatch):
    mujoco = pytest.importorskip("mujoco")
    monkeypatch.chdir(tmp_path)

    def limit_constraint(statement):
        model = solve(rig(j=f"float physics:lowerLimit = 10\nfloat physics:upperLimit = 20\n{statement}"))
        data = mujoco.MjData(model)
        mujoco.mj_forward(model, data)
        return data.efc_KBIP[0]

    assert [each.code for each in findings(rig(j=written))] == ["MUJOCO.003"]
    assert limit_constraint(written) == pytest.approx(limit_constraint(used), rel=1e-3)


def test_solref_on_a_joint_becomes_the_limits():
    repaired = fixed(rig(j=mjc(solref=[0.05, 1.0])), "Rename to mjc:solreflimit")
    assert solve(repaired).jnt_solref[0] == pytest.approx([0.05, 1])


def test_a_short_array_is_filled_up_as_in_mjcf():
    repaired = fixed(rig(j=mjc(solimplimit=[0.95, 0.99, 0.002])), "Fill up")
    assert solve(repaired).jnt_solimp[0] == pytest.approx([0.95, 0.99, 0.002, 0.5, 2])


@pytest.mark.parametrize(
    "source",
    [
        rig(actuator(ctrlRange_min=0.5, ctrlRange_mx=1.0)),
        rig(actuator(biasPrm=SERVO, biasTyp="affine")),
        rig(prim("MjcActuator", "motor", targets("mjc:targt", "j"))),
        rig(prim("MjcTendon", "cord", targets("mjc:path", "j"), mjc(typ="fixed"))),
        rig(actuator("cord"), prim("MjcTendn", "cord")),
        rig(child(targets("mjc:target", "j"), mjc(solref=[0.05, 1.0]), apis="MjcEqualityJoitAPI")),
    ],
)
def test_a_misspelt_name_is_reported_without_its_consequences(source):
    assert [each.code[:6] for each in findings(source)] == ["SCHEMA"]


def test_a_name_of_the_scene_is_not_suggested_on_a_collider():
    (found,) = findings(rig(b=prim("Cube", "box", mjc(friction=1.0), apis="Collision")))
    assert "mjc:option" not in found.message
