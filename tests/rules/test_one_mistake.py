"""One mistake gives one finding, with every rule switched on."""

import pytest

from tests.harness import findings, fixed, layer
from tests.rules.newton.engine import build
from tests.usda import body, joint, placed, prim, robot

KINEMATIC, DISABLED = "bool physics:kinematicEnabled = true", "bool physics:rigidBodyEnabled = false"
EXCLUDED = "uniform bool physics:excludeFromArticulation = true"
STIFFNESS, DAMPING = (f"float drive:angular:physics:{gain} = 5" for gain in ("stiffness", "damping"))
ARMATURE = "float physxJoint:armature = 0.1"


def link(name, *statements, **more):
    return body(name, placed(f"({'abcd'.index(name)}, 0, 0)"), *statements, **more)


def hinge(name, *statements, **more):
    return joint(name, f"/r/{name[0]}", f"/r/{name[1]}", "point3f physics:localPos0 = (1, 0, 0)", *statements, **more)


def parts(**changed):
    """A chain of three links, fixed to the world, with some prims replaced."""
    anchor = joint("w", None, "/r/a", type="Fixed")
    sound = {"a": link("a"), "b": link("b"), "c": link("c"), "w": anchor, "ab": hinge("ab"), "bc": hinge("bc")}
    return (sound | changed).values()


def arm(**changed):
    return robot(*parts(**changed))


def rootless(**changed):
    return prim("Xform", "r", *parts(**changed))


def group(name):
    return prim("Xform", name, placed(f"({'abcd'.index(name)}, 0, 0)"), prim("Cube", "shape", apis="Collision"))


def inactive(text):
    return text.replace("(prepend", "(active = false; prepend", 1)


ROOT_A = link("a", apis="ArticulationRoot")
MISTAKES = {
    "root on an inner joint": (rootless(ab=hinge("ab", apis="ArticulationRoot")), "error PHYSICS.ART.004"),
    "root on the joints": (
        rootless(ab="", bc=prim("Scope", "joints", hinge("ab"), hinge("bc"), apis="ArticulationRoot")),
        "error PHYSICS.ART.004",
    ),
    "base is no body": (arm(a=group("a")), "warning PHYSICS.JT.005"),
    "middle link is no body": (arm(b=group("b")), "error PHYSICS.JT.005"),
    "middle link is a static collider": (
        arm(b=link("b").replace('"PhysicsRigidBodyAPI", ', "")),
        "error PHYSICS.JT.005",
    ),
    "last link is no body": (arm(c=group("c")), "error PHYSICS.JT.005"),
    "links cut off from the root": (
        rootless(a=ROOT_A, b=group("b"), d=link("d"), cd=hinge("cd")),
        "error PHYSICS.JT.005",
    ),
    "middle link disabled": (arm(b=link("b", DISABLED)), "error PHYSICS.JT.005"),
    "last link disabled": (arm(c=link("c", DISABLED)), "error PHYSICS.JT.005"),
    "last link of a floating base disabled": (arm(w="", c=link("c", DISABLED)), "error PHYSICS.JT.005"),
    "last link deactivated": (arm(c=inactive(link("c"))), "error PHYSICS.JT.002"),
    "base deactivated": (arm(a=inactive(link("a"))), "warning PHYSICS.JT.002"),
    "kinematic link": (arm(b=link("b", KINEMATIC)), "error NEWTON.BA.102"),
    "misspelt body": (arm(b=link("b").replace("RigidBody", "Rigidbody")), "warning SCHEMA.002"),
    "misspelt root": (arm().replace("RootAPI", "RootApi"), "warning SCHEMA.002"),
    "misspelt collider": (arm(b=link("b").replace("Collision", "Colision")), "warning SCHEMA.002"),
    "misspelt joint": (rootless(a=ROOT_A, ab=hinge("ab", type="Revolut")), "warning SCHEMA.003"),
    "misspelt end": (arm(ab=hinge("ab").replace("body1", "Body1")), "warning SCHEMA.001"),
    "misspelt frame": (arm(ab=hinge("ab").replace("localPos0", "localpos0")), "warning SCHEMA.001"),
    "misspelt axis of a drive": (
        arm(ab=hinge("ab", STIFFNESS.replace("angular", "Angular"), apis="PhysicsDriveAPI:Angular")),
        "warning PHYSICS.JT.007",
    ),
    "body on a Scope": (arm(b=prim("Scope", "b", apis="RigidBody")), "warning PHYSICS.BODY.002"),
    "drive without its API": (arm(ab=hinge("ab", STIFFNESS, DAMPING)), "warning SCHEMA.007"),
    "mass without its API": (
        prim("Xform", "a", "float physics:mass = 1", "float3 physics:diagonalInertia = (1, 1, 1)", apis="RigidBody"),
        "warning SCHEMA.007",
    ),
    "material on the collider": (
        link("a", "float physics:dynamicFriction = 0.1", apis="Material"),
        "warning PHYSICS.BODY.002",
    ),
}
SOUND = {
    "plain": arm(),
    "kinematic base": arm(a=link("a", KINEMATIC)),
    "kinematic body outside the tree": arm(c=link("c", KINEMATIC), bc=hinge("bc", EXCLUDED)),
    "disabled base": arm(a=link("a", DISABLED)),
    "disabled body outside the tree": arm(c=link("c", DISABLED), bc=hinge("bc", EXCLUDED)),
    "link deactivated with its joint": arm(c=inactive(link("c")), bc=hinge("bc").replace("{", "(active = false) {", 1)),
    "link deactivated with its joints' scope": arm(
        c=inactive(link("c")), bc=f'def Scope "joints" (active = false) {{\n{hinge("bc")}}}'
    ),
    "blocked attribute without its API": arm(ab=hinge("ab", STIFFNESS.replace("5", "None"))),
}


def verdicts(source, target="newton"):
    return [f"{each.severity} {each.code}" for each in findings(source, target=target)]


@pytest.mark.parametrize("name", MISTAKES)
def test_one_finding(name):
    source, verdict = MISTAKES[name]
    assert verdicts(source) == [verdict]


@pytest.mark.parametrize("name", SOUND)
def test_no_finding_and_newton_builds_it(name):
    assert verdicts(SOUND[name]) == []
    assert build(SOUND[name])[1] == []


@pytest.mark.parametrize("name", [name for name in MISTAKES if name.startswith(("root", "last", "links", "kinematic"))])
def test_newton_refuses_it_until_the_first_fix(name):
    source, _ = MISTAKES[name]
    with pytest.raises(ValueError):
        build(source)
    (found,) = findings(source, target="newton")
    mended = next(iter(found.fixes.values()))
    assert verdicts(mended) == []
    assert build(mended)[1] == []


def test_newton_ignores_a_material_api_on_the_collider():
    source, _ = MISTAKES["material on the collider"]
    assert build(source)[0].shape_material_mu == build(link("a"))[0].shape_material_mu


def test_a_joint_without_its_child_is_blamed_for_the_loop():
    (found,) = findings(arm(bc=joint("bc", "/r/b", None, "point3f physics:localPos1 = (1, 0, 0)")), target="newton")
    assert (found.code, found.diagnostic.prim) == ("PHYSICS.ART.001", "/r/bc")


def test_a_missing_root_is_one_finding_for_all_physx_tuning():
    tuned = {name: hinge(name, ARMATURE, apis="PhysxJointAPI") for name in ("ab", "bc")}
    assert verdicts(rootless(**tuned), "physx") == ["warning PHYSX.JT.002"]
    assert fixed(rootless(**tuned), "Apply", target="physx").count("PhysicsArticulationRootAPI") == 1


def test_a_rigid_body_is_not_offered_a_deformable_api_for_its_mass():
    (found,) = findings(link("a", "float physics:mass = 1"))
    assert list(found.fixes) == ["Apply PhysicsMassAPI", "Remove physics:mass"]


def test_a_gain_of_another_axis_is_renamed():
    def driven(statement):
        return arm(ab=hinge("ab", statement, apis="PhysicsDriveAPI:angular"))

    assert fixed(driven(STIFFNESS.replace("angular", "linear")), "Rename") == layer(driven(STIFFNESS))


def test_a_particle_value_is_a_physx_value():
    material = prim("Material", "m", "float physxPBDMaterial:friction = -1", apis="PhysxPBDMaterialAPI")
    assert verdicts(material) == ["info PHYSX.VAL.101"]


CENTIMETRES = '#usda 1.0\n(defaultPrim = "a"; metersPerUnit = 0.01; upAxis = "Z")\n'


@pytest.mark.parametrize(
    ("part", "statements", "codes"),
    [
        (CENTIMETRES + body("a"), "", ["STAGE.007"]),
        (CENTIMETRES + body("a"), placed(scale="(0.01, 0.01, 0.01)"), []),
        (CENTIMETRES + prim("Cube", "a"), "", []),
        (body("a"), "", []),
    ],
)
def test_an_asset_in_another_unit(part, statements, codes):
    source = f'def "a" (references = @./part.usda@) {{\n{statements}\n}}'
    assert [each.code for each in findings(source, files={"part.usda": part})] == codes


@pytest.mark.parametrize(
    ("edit", "codes"),
    [
        ('delete apiSchemas = ["PhysicsDriveAPI:angular"]', []),
        ('delete apiSchemas = ["PhysicsDriveAPI:angular"]; prepend apiSchemas = ["PhysxJointAPI"]', []),
        ('apiSchemas = ["PhysxJointAPI"]', ["STAGE.010"]),
    ],
)
def test_an_api_that_a_stronger_layer_takes_away(edit, codes):
    part = prim("PhysicsRevoluteJoint", "j", STIFFNESS, apis="PhysicsDriveAPI:angular NewtonJointAPI")
    source = f'def "j" (references = @./part.usda@; {edit}) {{}}'
    found = findings(source, files={"part.usda": part}, select="SCHEMA STAGE.010")
    assert [each.code for each in found] == codes


def test_a_convex_hull_is_a_safe_fix_only_where_physx_alone_was_asked_for():
    faces = "int[] faceVertexCounts = [3]", "int[] faceVertexIndices = [0, 1, 2]"
    points = "point3f[] points = [(0, 0, 0), (1, 0, 0), (0, 1, 0)]"
    mesh = prim("Mesh", "m", points, *faces, apis="RigidBody Collision PhysxCollisionAPI")
    (inferred,), (named,) = findings(mesh), findings(mesh, target="physx")
    assert (len(inferred.safe), len(named.safe)) == (0, 1)


def test_mujocos_merged_joints_are_not_excluded_in_bulk():
    axes = {"ab": 'uniform token physics:axis = "X"', "ab2": 'uniform token physics:axis = "Y"'}
    twins = {name: hinge(name, axis, apis="MjcJointAPI PhysxJointAPI") for name, axis in axes.items()}
    (found,) = findings(arm(**twins))
    assert (found.code, found.severity, found.fixes) == ("PHYSICS.ART.002", "info", {})
