"""Each error of OpenUSD's UsdPhysics and UsdShade validators that matters to an engine has a finding on its line.

The other UsdShade validators judge shaders, textures and subsets, which only renderers read.
"""

import pytest
from pxr import Usd, UsdValidation

from tests.harness import expect, layer
from tests.rules.newton.engine import build
from tests.usda import body, joint, placed, prim

RUBBER = prim("Material", "rubber", apis="Material")
DISABLED = "bool physics:rigidBodyEnabled = false"
TURNED = placed(orient="(0.9238795, 0, 0, 0.3826834)")


def marked(source, words, finding):
    """Expect the finding on the first line that has the words."""
    line = next(line for line in source.splitlines() if words in line)
    return source.replace(line, f"{line}  # expect: {finding}", 1)


def bound(statement):
    return RUBBER + prim("Scope", "group") + body("a", statement, apis="MaterialBindingAPI")


def with_mass(*statements):
    return body("a", "float physics:mass = 1", *statements, apis="Mass")


# The validator's error, the USDA, words of the line that is at fault, and our finding there.
MATTER = [
    ("RigidBodyNonXformable", prim("Scope", "a", body("b"), apis="RigidBody"), '"a"', "warning PHYSICS.BODY.002"),
    (
        "RigidBodyNonInstanceable",
        'def "i" (instanceable = true; references = </T>) {}\nclass "T" {\n' + body("a") + "}",
        '"a"',
        "error PHYSX.RB.103",
    ),
    (
        "RigidBodyOrientationScale",
        prim("Xform", "shelf", placed(scale="(1, 2, 3)"), body("a", TURNED)),
        "(1, 2, 3)",
        "warning PHYSICS.BODY.003",
    ),
    ("MassInvalidValues", body("a", "float physics:mass = -1", apis="Mass"), "-1", "error PHYSICS.MAS.001"),
    ("DensityInvalidValues", body("a", "float physics:density = -1", apis="Mass"), "-1", "error PHYSICS.MAS.001"),
    (
        "InertiaInvalidValues",
        with_mass("float3 physics:diagonalInertia = (-1, 1, 1)", "quatf physics:principalAxes = (1, 0, 0, 0)"),
        "-1",
        "error PHYSICS.MAS.001",
    ),
    (
        "InertiaInvalidValues",
        with_mass("float3 physics:diagonalInertia = (1, 1, 1)", "quatf physics:principalAxes = (2, 0, 0, 1)"),
        "principalAxes",
        "warning PHYSICS.UNIT.002",
    ),
    (
        "ColliderNonUniformScale",
        prim("Sphere", "a", placed(scale="(1, 2, 3)"), apis="Collision"),
        "(1, 2, 3)",
        "warning PHYSICS.COL.002",
    ),
    ("ColliderPlaneDynamic", body("a", prim("Plane", "p", apis="Collision")), '"p"', "error PHYSX.COL.103"),
    (
        "NestedArticulation",
        prim("Xform", "r", body("a", apis="ArticulationRoot"), apis="ArticulationRoot"),
        '"a"',
        "error PHYSICS.ART.003",
    ),
    (
        "ArticulationOnStaticBody",
        body("a", DISABLED, apis="ArticulationRoot") + body("b") + joint("j", "/a", "/b"),
        '"a"',
        "warning PHYSICS.ART.004",
    ),
    ("JointInvalidPrimRel", body("a") + joint("j", "/gone", "/a"), "/gone", "error PHYSICS.JT.002"),
    (
        "JointMultiplePrimsRel",
        body("a") + body("b") + joint("j", "", "", "rel physics:body1 = [</a>, </b>]"),
        "body1",
        "warning PHYSICS.JT.003",
    ),
    ("JointNoEnabledRigidBody", prim("Xform", "a") + joint("j", "", "/a"), "body1", "warning PHYSICS.JT.005"),
    (
        "JointRelNotXformable",
        prim("Scope", "s") + body("a") + joint("j", "/s", "/a"),
        "body0",
        "warning PHYSICS.JT.005",
    ),
    ("MaterialBindingPropNotARel", bound('string material:binding:physics = "/rubber"'), "string", "error STAGE.013"),
    ("InvalidResourcePath", bound("rel material:binding:physics = </group>"), "rel ", "warning STAGE.013"),
    ("InvalidResourcePath", bound("rel material:binding:physics = </gone>"), "rel ", "warning STAGE.003"),
    (
        "InvalidResourcePath",
        bound("rel material:binding:collection:physics:all = [</a.collection:all>, </rubber>]"),
        "rel ",
        "warning STAGE.013",
    ),
    (
        "InvalidMaterialCollection",
        bound("rel material:binding:collection:physics:all = </rubber>"),
        "rel ",
        "warning STAGE.013",
    ),
]


def validator_errors(source):
    registry = UsdValidation.ValidationRegistry()
    names = [each.name for each in registry.GetAllValidatorMetadata()]
    wanted = [name for name in names if name.startswith(("usdPhysics", "usdShadeValidators:MaterialBinding"))]
    stage = Usd.Stage.CreateInMemory()
    stage.GetRootLayer().ImportFromString(layer(source))
    context = UsdValidation.ValidationContext(registry.GetOrLoadValidatorsByName(wanted))
    return {error.GetName() for error in context.Validate(stage)}


@pytest.mark.parametrize(("name", "source", "words", "finding"), MATTER, ids=[case[0] for case in MATTER])
def test_an_error_that_matters_has_a_finding_on_its_line(name, source, words, finding):
    assert name in validator_errors(source)
    expect(marked(source, words, finding), target="physx", select=finding.split()[1])


def test_a_binding_without_its_api_matters_to_newton():
    source = RUBBER + body("a", "rel material:binding:physics = </rubber>")
    assert validator_errors(source) == {"MissingMaterialBindingAPI"}
    expect(marked(source, "rel ", "warning STAGE.013"), target="newton")


def test_moments_of_inertia_work_without_their_axes():
    source = with_mass("float3 physics:diagonalInertia = (2, 3, 4)")
    assert validator_errors(source) == {"InertiaInvalidValues"}
    assert [build(source)[0].body_inertia[0][axis, axis] for axis in range(3)] == pytest.approx([2, 3, 4])
    expect(source)


def test_a_joint_works_on_a_scope_inside_a_body():
    source = body("a", prim("Scope", "s"), apis="ArticulationRoot") + body("b") + joint("j", "/a/s", "/b")
    assert validator_errors(source) == {"JointRelNotXformable"}
    assert build(source)[0].joint_parent == [-1, 0]
    expect(source)


def test_newton_refuses_the_links_of_a_root_on_a_disabled_body():
    links = body("b") + body("c") + joint("j", "/a", "/b") + joint("k", "/b", "/c")
    source = body("a", DISABLED, apis="ArticulationRoot", expect="error PHYSICS.ART.004 disabled body") + links
    expect(source, target="newton")
    with pytest.raises(ValueError, match="not belonging to any articulation"):
        build(source)
