import itertools
import re

import pytest

from newton_lsp.catalog.engines import Engine
from newton_lsp.physics.target.precedence import JointOpinions, Quantity, effective, joint_axes
from tests.harness import catalog, expect, findings, fixed
from tests.usda import arm, body, joint

LIMITS = "float physics:lowerLimit = -45\nfloat physics:upperLimit = 45"
BOTH = "PhysxJointAPI PhysxJointAxisAPI:angular"


def check(source, **settings):
    return expect(source, select="PHYSX", **settings)


def test_an_invalid_value_is_one_finding():
    check(arm("float physxJoint:armature = -1  # expect: error PHYSX.JT.001 at least 0", "PhysxJointAPI", root=""))
    source = """
        float physxJointAxis:angular:armature = nan  # expect: error PHYSX.JT.001
        float physxJoint:armature = 0.1
        float physxLimit:angular:restitution = 2  # expect: error PHYSX.JT.001 between 0 and 1
    """
    check(arm(source, f"{BOTH} PhysxLimitAPI:angular"))


@pytest.mark.parametrize(
    ("extra", "scene", "reason"),
    [
        ("", {"root": ""}, "no PhysicsArticulationRootAPI"),
        ("uniform bool physics:excludeFromArticulation = true", {}, "excludeFromArticulation"),
        ("", {"type": "PhysicsDistanceJoint"}, "never part"),
        (
            "",
            {
                "root": "ArticulationRoot PhysxArticulationAPI",
                "top": "bool physxArticulation:articulationEnabled = false",
            },
            "articulationEnabled is false",
        ),
    ],
)
def test_tuning_outside_an_articulation_is_dropped(extra, scene, reason):
    source = f"float physxJoint:armature = 0.1  # expect: warning PHYSX.JT.002 {reason}\n{extra}"
    check(arm(source, "PhysxJointAPI", **scene))


def test_a_root_on_a_body_or_on_the_anchor_makes_an_articulation():
    elbow = joint("elbow", "/base", "/link", "float physxJoint:armature = 0.1", apis="PhysxJointAPI")
    check(body("base") + body("link", apis="ArticulationRoot") + elbow)
    check(body("base") + body("link") + elbow + joint("anchor", "", "/base", type="Fixed", apis="ArticulationRoot"))


def test_nothing_is_dropped_at_its_default_without_its_api_or_in_doubt():
    defaults = "float physxJoint:armature = 0\nfloat physxJoint:maxJointVelocity = 3.4028235e38"
    check(arm(defaults, "PhysxJointAPI", root=""))
    check(arm("float physxJoint:armature = 0.1", root=""))
    check(arm("float physxJoint:armature = 0.1", "PhysxJointAPI", root="").replace("</arm/base>", "</elsewhere>"))


def test_newton_tuning_on_a_standalone_joint_matters_only_if_physx_is_alone():
    check(arm("float newton:friction = 1  # expect: warning PHYSX.JT.002", root=""), target="physx")
    check(arm("float newton:friction = 1", root=""), target="both")


@pytest.mark.parametrize(
    ("loser", "winner"),
    [
        ("physxJoint:maxJointVelocity = inf", "newton:velocityLimit = 90"),
        ("physxJoint:maxJointVelocity = 3.4028235e38", "newton:velocityLimit = 90"),
        ("physxJointAxis:angular:maxJointVelocity = inf", "physxJoint:maxJointVelocity = 90"),
        ("physxJointAxis:angular:armature = 0", "physxJoint:armature = 0.1"),
        ("physxJoint:armature = 0", "newton:armature = 0.1"),
        ("physxJointAxis:angular:staticFrictionEffort = 0", "newton:friction = 2"),
        ("physxJointAxis:angular:viscousFrictionCoefficient = 0", "newton:damping = 2"),
    ],
)
def test_a_value_like_the_fallback_clears_nothing(loser, winner):
    check(arm(f"float {loser}  # expect: warning PHYSX.JT.003 {winner} applies\nfloat {winner}", BOTH))
    check(arm(f"float {loser}", BOTH))


@pytest.mark.parametrize(
    "pair",
    [
        ("physxJoint:maxJointVelocity = inf", "newton:velocityLimit = inf"),
        ("physxJoint:armature = 0", "newton:armature = 0"),
        ("physxJoint:armature = 0", "physxJointAxis:angular:armature = 0.1"),
        ("physxJoint:armature = 0.1", "physxJointAxis:angular:armature = 0.1"),
        ("physxJoint:jointFriction = 0", "newton:friction = 2"),
        ("physxJoint:jointFriction = 0.1", "physxJointAxis:angular:staticFrictionEffort = 0"),
    ],
)
def test_values_that_do_not_contradict_each_other(pair):
    check(arm("\n".join(f"float {each}" for each in pair), BOTH))


def test_an_overridden_value():
    source = """
        float newton:armature = 0.3  # expect: info PHYSX.JT.004 physxJointAxis:angular:armature takes precedence
        float physxJoint:armature = 0.2  # expect: info PHYSX.JT.004
        float physxJointAxis:angular:armature = 0.1
        float physxJoint:jointFriction = 0.1  # expect: info PHYSX.JT.004 newton:damping takes precedence
        float newton:damping = 1
    """
    check(arm(source, BOTH))


def test_a_seed_that_some_axis_still_uses_is_not_overridden():
    source = "float physxJoint:armature = 0.2\nfloat physxJointAxis:rotX:armature = 0.1"
    check(arm(source, "PhysxJointAPI PhysxJointAxisAPI:rotX", type="PhysicsSphericalJoint"))


def test_projection():
    check(arm("bool physxJoint:enableProjection = true  # expect: warning PHYSX.JT.005", "PhysxJointAPI"))
    check(arm("bool physxJoint:enableProjection = false  # expect: hint PHYSX.JT.005", "PhysxJointAPI"))


def test_physx_07_ignores_the_joint_api():
    source = """
        float physxJoint:armature = 0.1  # expect: warning PHYSX.JT.006 move it to PhysxJointAxisAPI
        float physxJoint:jointFriction = 0.1  # expect: warning PHYSX.JT.006 staticFrictionEffort
    """
    check(arm(source, "PhysxJointAPI"), physx_version="0.7")
    unused = arm("float physxJoint:armature = 0", "PhysxJointAPI", expect="hint PHYSX.JT.006")
    check(unused, physx_version="0.7")


def simulated(text, type, version):
    """What each engine makes of the one joint in the text."""
    values = {name: float(value) for name, value in re.findall(r"float (\S+) = (\S+)", text)}
    opinions = JointOpinions(catalog().kind(type, tuple(re.findall(r'"(PhysxJoint[\w:]+)"', text))), values)
    cases = itertools.product((Quantity.ARMATURE, Quantity.VELOCITY_LIMIT), Engine, joint_axes(opinions.kind))
    return [effective(quantity, engine, opinions, axis, version).value for quantity, engine, axis in cases]


@pytest.mark.parametrize(
    ("type", "axis"),
    [("PhysicsRevoluteJoint", "angular"), ("PhysicsPrismaticJoint", "linear"), ("PhysicsSphericalJoint", "rotY")],
)
@pytest.mark.parametrize("per_axis", [(0, "inf"), (0.3, 30)])
@pytest.mark.parametrize("newton", ["", "float newton:armature = 0.5"])
def test_the_migration_keeps_effective_values(type, axis, per_axis, newton):
    source = f"""
        float physxJoint:armature = 0.2
        float physxJoint:maxJointVelocity = 60
        float physxJointAxis:{axis}:armature = {per_axis[0]}
        float physxJointAxis:{axis}:maxJointVelocity = {per_axis[1]}
        {newton}
    """
    text = before = arm(source, f"PhysxJointAPI PhysxJointAxisAPI:{axis}", type=type)
    while found := findings(text, select="PHYSX.JT.006", physx_version="0.7", target="both"):
        (text,) = found[0].fixes.values()
    assert "physxJoint:" not in text and "PhysxJointAPI" not in text
    assert simulated(text, type, "0.7") == simulated(before, type, "0.6")


def test_an_axis_that_the_joint_lacks():
    source = arm("float physxJointAxis:rotX:armature = 1", "PhysxJointAxisAPI:rotX", expect="warning PHYSX.JT.007")
    check(source)
    renamed = fixed(source, "Change to PhysxJointAxisAPI:angular")
    assert "float physxJointAxis:angular:armature = 1" in renamed and "rotX" not in renamed
    check(arm("", "PhysxJointAxisAPI:transX", type="PhysicsJoint", root="", expect="hint PHYSX.JT.007"))
    check(arm("", "PhysxLimitAPI:cone PhysxJointAxisAPI:rotZ", type="PhysicsSphericalJoint"))


def test_soft_limits_do_not_reach_an_articulation():
    source = "float physxLimit:angular:stiffness = 10\nfloat physxLimit:angular:damping = 1"
    check(arm(source, "PhysxLimitAPI:angular", expect="info PHYSX.JT.008 damping and stiffness"), target="physx")
    check(arm(source, "PhysxLimitAPI:angular"))
    check(arm(source, "PhysxLimitAPI:angular"), target="both")
    check(arm(source, "PhysxLimitAPI:angular", root=""))


def mimic(instance="rotX", leader="</arm/wrist>", comment="", wrist=LIMITS, wrist_type="Revolute", **scene):
    rest = body("hand") + joint("wrist", "/arm/link", "/arm/hand", wrist, type=wrist_type)
    reference = f"rel physxMimicJoint:{instance}:referenceJoint = {leader}  {comment}" if leader else ""
    return arm(reference, f"PhysxMimicJointAPI:{instance}", rest=rest, **scene)


def test_mimic_instance_names():
    check(mimic("rotZ", type="PhysicsPrismaticJoint"))
    (found,) = check(mimic("transY", type="PhysicsPrismaticJoint", expect="error PHYSX.JT.009 even on a"))
    assert "rel physxMimicJoint:rotX:referenceJoint" in found.fixes["Change to PhysxMimicJointAPI:rotX"]
    assert not found.safe
    check(mimic(type="PhysicsFixedJoint", expect="error PHYSX.JT.009 cannot couple"))


def test_mimic_references():
    check(mimic(leader="", expect="warning PHYSX.JT.010 couples nothing"))
    check(mimic(leader="</arm/hand>", comment="# expect: error PHYSX.JT.010 a Cube"))
    check(mimic(leader="</arm/elbow>", comment="# expect: error PHYSX.JT.010 itself"))
    check(mimic(root="", comment="# expect: error PHYSX.JT.010 have no PhysicsArticulationRootAPI"))
    excluded = "uniform bool physics:excludeFromArticulation = true"
    check(mimic(wrist=excluded, comment="# expect: error PHYSX.JT.010 not in the same articulation"))
    check(mimic(leader="</arm/gone>"))
    for type in ("Fixed", "Spherical"):
        check(mimic(wrist="", wrist_type=type, comment=f"# expect: error PHYSX.JT.010 a Physics{type}Joint"))


def test_revolute_mimic_joints_need_limits():
    check(mimic(comment="# expect: error PHYSX.JT.101 on elbow"))
    check(mimic(), target="newton")
    check(mimic(wrist="", comment="# expect: error PHYSX.JT.101 on elbow and wrist"))
    check(mimic(wrist="", type="PhysicsPrismaticJoint", comment="# expect: error PHYSX.JT.101 on wrist"))
    check(mimic(wrist="", wrist_type="Prismatic", type="PhysicsPrismaticJoint"))


def test_newtons_mimic_joints_need_limits_only_in_physx():
    rest = body("hand") + joint("wrist", "/arm/link", "/arm/hand", LIMITS)
    leader = "rel newton:mimicJoint = </arm/wrist>"
    check(arm(f"{leader}  # expect: error PHYSX.JT.101", "NewtonMimicAPI", rest=rest), target="both")
    check(arm(f"{leader}\nbool newton:mimicEnabled = false", "NewtonMimicAPI", rest=rest), target="both")
    check(arm(leader, "NewtonMimicAPI", rest=rest))


def test_a_negative_speed_limit_is_one_finding():
    negative = "float physxJointAxis:angular:maxJointVelocity = -5  # expect: error PHYSX.JT.001 freezes the joint"
    check(arm(f"{negative}\nfloat physxJoint:maxJointVelocity = 90", BOTH))


def test_dynamic_friction_above_static():
    static, dynamic = (f"float physxJointAxis:angular:{kind}FrictionEffort" for kind in ("static", "dynamic"))
    check(arm(f"{static} = 1\n{dynamic} = 3  # expect: warning PHYSX.JT.102 effort of 1", BOTH))
    check(arm(f"{dynamic} = 3  # expect: warning PHYSX.JT.102 effort of 0", BOTH))
    check(arm(f"{static} = 3\n{dynamic} = 3", BOTH))
    check(arm(f"{static} = -1  # expect: error PHYSX.JT.001\n{dynamic} = 3", BOTH))
