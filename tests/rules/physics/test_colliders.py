import pytest

from tests.harness import expect, findings, fixed
from tests.usda import body, placed, prim

POINTS = "(0, 0, 0), (1, 0, 0), (0, 1, 0), (0, 0, 1)"
INDICES = "0, 2, 1, 0, 1, 3, 0, 3, 2, 1, 2, 3"


def mesh(points=POINTS, counts="3, 3, 3, 3", indices=INDICES, apis="Collision"):
    arrays = f"point3f[] points = [{points}]", f"int[] faceVertexCounts = [{counts}]"
    return prim("Mesh", "m", *arrays, f"int[] faceVertexIndices = [{indices}]", apis=apis)


@pytest.mark.parametrize(
    ("type", "axis", "scale", "uneven"),
    [
        ("Sphere", None, (1, 1, 2), True),
        ("Sphere", None, (2, -2, 2.001), False),
        ("Cylinder", "Z", (1, 1, 5), False),
        ("Cylinder", "X", (1, 1, 5), True),
        ("Capsule", "Y", (1, 5, 1), False),
        ("Cone", None, (1, 2, 1), True),
        ("Cube", None, (1, 2, 3), False),
    ],
)
def test_scale_of_round_shapes(type, axis, scale, uneven):
    statements = placed(scale=scale), f'uniform token axis = "{axis}"' if axis else ""
    found = findings(prim(type, "a", *statements, apis="Collision") + prim(type, "seen", *statements))
    assert [each.code for each in found] == ["PHYSICS.COL.002"] * uneven


def test_inherited_scale_is_reported_once_where_it_is_written():
    balls = prim("Sphere", "left", apis="Collision") + prim("Sphere", "right", apis="Collision")
    (found,) = findings(prim("Xform", "g", placed(scale=(1, 2, 1)), balls))
    assert found.text == "(1, 2, 1)"


@pytest.mark.parametrize(
    ("source", "severity", "words"),
    [
        (mesh(indices=INDICES[:-1] + "4"), "error", "faceVertexIndices[11] is 4"),
        (mesh(indices="-5" + INDICES[1:]), "error", "faceVertexIndices[0] is -5"),
        (mesh(points=POINTS.replace("(1,", "(nan,")), "error", "points[1] is (nan, 0, 0)"),
        (mesh(counts="3, 3, 3, 3, 3"), "error", "adds up to 15"),
        (mesh(counts="3, 3, 3"), "warning", "adds up to 9"),
        (mesh(counts="3, 3, 9, -3"), "error", "faceVertexCounts[3] is -3"),
        (mesh(points=""), "error", "has no points"),
        (prim("Mesh", "m", apis="Collision"), "warning", "has no points, faceVertexCounts or faceVertexIndices"),
    ],
)
def test_invalid_meshes(source, severity, words):
    (found,) = findings(source)
    assert (found.code, found.severity) == ("PHYSICS.COL.003", severity)
    assert words in found.message


def test_indices_from_one():
    assert INDICES in fixed(mesh(indices="1, 3, 2, 1, 2, 4, 1, 4, 3, 2, 3, 4"), "Subtract")


@pytest.mark.parametrize(
    "source",
    [
        mesh(),
        mesh(indices="9", apis=""),
        mesh(indices="9", apis="Collision SurfaceDeformableSim"),
        mesh().replace(f"points = [{POINTS}]", f"points.timeSamples = {{ 0: [{POINTS}] }}"),
        mesh(indices="0, 2,, 1"),
    ],
)
def test_meshes_that_are_not_judged_invalid(source):
    assert not [each for each in findings(source) if each.code.startswith("PHYSICS")]


@pytest.mark.parametrize(
    ("target", "contents", "severity"),
    [
        ("newton", prim("Cube", "a"), "warning"),
        ("physx", prim("Cube", "a"), "info"),
        ("newton", prim("Cube", "a", apis="Collision"), "hint"),
        ("newton", prim("Cube", "a", apis="Collision") + prim("Cube", "b"), "info"),
        ("physx", "", "warning"),
    ],
)
def test_collider_on_a_group(target, contents, severity):
    group = prim("Xform", "g", contents, apis="Collision", expect=f"{severity} PHYSICS.COL.004")
    expect(group, target=target)


def test_collider_moves_down_with_its_attributes():
    hull = 'uniform token physics:approximation = "convexHull"'
    after = fixed(prim("Xform", "g", hull, mesh(apis=""), apis="Collision MeshCollision"), "Move")
    assert after.index('def Mesh "m"') < after.index("PhysicsCollisionAPI") < after.index(hull)


def test_merged_meshes_collide_as_a_group():
    expect(prim("Xform", "g", mesh(apis=""), apis="Collision PhysxMeshMergeCollisionAPI"))


@pytest.mark.parametrize(
    ("type", "apis", "words"),
    [
        ("Scope", "Mass RigidBody", "no transform"),
        ("Xform", "PhysxSceneAPI", "belongs on PhysicsScene prims"),
        ("Xform", "PhysxJointAxisAPI:angular", "belongs on joints"),
        ("Xform", "NewtonCollisionAPI", "belongs on shapes"),
        ("", "NewtonMimicAPI", "a prim without a type"),
        ("Material", "Collision", "a Material"),
    ],
)
def test_api_on_the_wrong_prim(type, apis, words):
    expect(prim(type, "a", body("b"), apis=apis, expect=f"warning PHYSICS.BODY.002 {words}"))


@pytest.mark.parametrize(
    ("type", "apis"), [("StudioRig", "PhysxJointAPI"), ("Xform", "NewtonJointAPI"), ("", "ArticulationRoot")]
)
def test_placements_that_are_fine_or_have_another_rule(type, apis):
    expect(prim(type, "a", apis=apis), select="PHYSICS")


def test_the_simready_profile_has_codes_of_its_own():
    expect(prim("Xform", "a", apis="NewtonMimicAPI"), select="PHYSICS", profile="simready")
