"""The published requirements: faults always, completeness only under the profile."""

import re

import pytest

from tests.harness import expect
from tests.rules.newton.engine import build
from tests.usda import arm


def policy(source, select):
    """The marked findings appear under the profile, and not without it."""
    expect(source, select=select, profile="simready")
    expect(re.sub("# expect.*", "", source), select=select)


def prim(type, apis, line="", marker=""):
    listed = ", ".join(f'"{api}"' for api in apis.split())
    return f'def {type} "thing" (apiSchemas = [{listed}])  {marker}\n{{\n    {line}\n}}\n'


@pytest.mark.parametrize(
    ("type", "api", "code"),
    [
        ("Xform", "NewtonCollisionAPI", "COL.001"),
        ("Xform", "NewtonSDFCollisionAPI", "COL.001"),
        ("Cube", "NewtonMeshCollisionAPI", "COL.001"),
        ("Scope", "NewtonMassAPI", "MAS.001"),
        ("Cube", "NewtonMaterialAPI", "MAT.001"),
        ("Xform", "NewtonMimicAPI", "DJ.003"),
    ],
)
def test_an_api_on_the_wrong_prim(type, api, code):
    expect(prim(type, api, marker=f"# expect: error NEWTON.{code}"), select=f"NEWTON.{code}", profile="simready")


def test_mesh_representations():
    both = prim("Mesh", "NewtonMeshCollisionAPI NewtonSDFCollisionAPI", marker="# expect: warning NEWTON.COL.001")
    expect(both, select="NEWTON")
    policy(
        prim("Mesh", "PhysicsCollisionAPI PhysicsMeshCollisionAPI", marker="# expect: error NEWTON.COL.001"),
        "NEWTON.COL",
    )
    policy(prim("Mesh", "NewtonSDFCollisionAPI"), "NEWTON.COL")


def test_other_newton_values():
    line = "float newton:rollingFriction = -1  # expect: error NEWTON.VAL.101"
    expect(prim("Material", "NewtonMaterialAPI", line))


def motor(apis='"NewtonPDControlAPI"', targets="</arm/elbow>", line="", marker="", comment=""):
    return arm(
        rest=f"""
        def NewtonActuator "motor" (apiSchemas = [{apis}])  {marker}
        {{
            {f"rel newton:targets = {targets}" if targets else ""}  {comment}
            {line}
        }}
        """
    )


@pytest.mark.parametrize(
    "source",
    [
        motor(apis="", marker="# expect: error NEWTON.DJ.001 no control law"),
        motor(apis='"NewtonPDControlAPI", "NewtonPIDControlAPI"', marker="# expect: error NEWTON.DJ.001 keep one"),
        motor(targets="", marker="# expect: error NEWTON.DJ.001 no newton:targets"),
        motor(targets="</arm/link>", comment="# expect: error NEWTON.DJ.001 a Cube"),
        arm("rel newton:mimicJoint = </arm/elbow>  # expect: error NEWTON.DJ.003 itself", "NewtonMimicAPI"),
    ],
    ids=["no law", "two laws", "no target", "no joint", "mimics itself"],
)
def test_what_fails_newtons_import(source):
    expect(source)
    with pytest.raises(ValueError):
        build(source)


def test_actuator_values():
    expect(motor(line="float newton:kp = -1  # expect: error NEWTON.DJ.001"), select="NEWTON")
    expect(motor(apis='"StudioControlAPI"'), select="NEWTON")
    apis = '"NewtonPDControlAPI", "NewtonMaxEffortClampingAPI"'
    policy(motor(apis, line="float newton:maxEffort = inf  # expect: error NEWTON.DJ.001"), "NEWTON.DJ")


def test_every_joint_is_driven():
    policy(arm(expect="error NEWTON.DJ.001 every joint"), "NEWTON.DJ")
    policy(arm("", "PhysicsDriveAPI:angular", expect="error NEWTON.DJ.001 force limit"), "NEWTON.DJ")
    unbounded = "float drive:angular:physics:maxForce = inf  # expect: error NEWTON.DJ.001"
    policy(arm(unbounded, "PhysicsDriveAPI:angular"), "NEWTON.DJ")
    policy(arm("float drive:angular:physics:maxForce = 9", "PhysicsDriveAPI:angular"), "NEWTON.DJ")
    policy(arm(type="PhysicsFixedJoint"), "NEWTON.DJ")
    policy(arm("uniform bool physics:excludeFromArticulation = true"), "NEWTON.DJ")
    policy(motor(), "NEWTON.DJ")


def test_mimic_leaders():
    def follower(line, finding=None):
        return arm(line, "NewtonMimicAPI", expect=finding, rest='def PhysicsRevoluteJoint "wrist" {}')

    for source in (
        follower("rel newton:mimicJoint = </arm/wrist>"),
        follower("rel mjc:target = </arm/wrist>"),
        follower("", "warning NEWTON.DJ.003 couples nothing"),
        follower("rel newton:mimicJoint = </arm/link>  # expect: error NEWTON.DJ.003 a Cube"),
        follower("rel newton:mimicJoint = [</arm/wrist>, </arm/link>]  # expect: warning NEWTON.DJ.003 only the first"),
        follower("rel newton:mimicJoint = </arm/wrist>\nfloat newton:mimicCoef1 = inf  # expect: error NEWTON.DJ.003"),
    ):
        expect(source, select="NEWTON")
    policy(follower("bool newton:mimicEnabled = false", "warning NEWTON.DJ.003"), "NEWTON.DJ.003")


def test_self_collision_belongs_on_the_root():
    line = "bool newton:selfCollisionEnabled = false"
    (found,) = expect(arm(f"{line}  # expect: warning NEWTON.BA.001 /arm"), select="NEWTON")
    assert "Move to arm" in found.fixes
    policy(arm(top=line), "NEWTON.BA.001")
    expect(arm(top='string newton:selfCollisionEnabled = "no"  # expect: error NEWTON.BA.001'), select="NEWTON")


def test_exactly_one_explicit_root():
    root = "PhysicsArticulationRootAPI"
    policy(prim("Xform", root, marker="# expect: error NEWTON.BA.001 author newton:selfCollision"), "NEWTON.BA")
    second = prim("Xform", root, marker="# expect: error NEWTON.BA.001 has 2").replace("thing", "other")
    policy(prim("Xform", root) + second, "NEWTON.BA")
    header = '#usda 1.0\n(defaultPrim = "box")  # expect: error NEWTON.BA.001 has none\n'
    policy(
        f'{header}def Cube "box" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI"]) {{}}',
        "NEWTON.BA",
    )
    policy('def Cube "scenery" {}', "NEWTON.BA")
