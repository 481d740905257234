"""Both sides of the thresholds on mass, shape and units. `tests/reported` has the mistakes that these rules are for."""

import pytest

from tests.harness import findings
from tests.rules.newton.engine import build
from tests.usda import joint, placed, prim, robot


def labels(source, select, **settings):
    return [f"{each.severity} {each.code}" for each in findings(source, select=select, **settings)]


def block(*statements, mass=1.2, size=0.1, name="a"):
    return prim("Cube", name, f"double size = {size}", f"float physics:mass = {mass}", *statements, apis=SOLID)


def inertia(moment):
    return f"float3 physics:diagonalInertia = ({moment}, {moment}, {moment})"


def link(*shapes):
    return prim("Xform", "a", *shapes, apis="RigidBody")


def cube(name, size, *statements, apis=""):
    return prim("Cube", name, f"double size = {size}", *statements, apis=apis)


SOLID = "RigidBody Collision Mass"
GUIDE = 'uniform token purpose = "guide"'
FIT = {
    "a solid block": (block(inertia(0.002)), ""),
    "all the mass in the corners": (block(inertia(0.006)), ""),
    "three times that": (block(inertia(0.018)), "info PHYSICS.FIT.001"),
    "a tenth of a solid block": (block(inertia(0.0002)), ""),
    "a hundredth of it": (block(inertia(0.00002)), "warning PHYSICS.FIT.001"),
    "grams, which are not blamed on the inertia": (block(inertia(0.002), mass=1200), "warning PHYSICS.FIT.003"),
    "tungsten": (block(mass=19), ""),
    "a mesh in millimetres": (block(inertia(0.002), size=100), "warning PHYSICS.FIT.003"),
    "a sensor's marker": (block(inertia(0.0001), mass=0.001, size=0.001), ""),
    "a kinematic body": (block("bool physics:kinematicEnabled = true", mass=1200), ""),
    "a centre just outside": (block("point3f physics:centerOfMass = (0.07, 0, 0)"), ""),
    "a centre in millimetres": (block("point3f physics:centerOfMass = (12, 0, 0)"), "warning PHYSICS.FIT.002"),
    "axes that do not turn": (block("quatf physics:principalAxes = (1, 0, 0, 0)"), ""),
    "a small foot": (link(cube("visual", 0.2), cube("foot", 0.04, apis="Collision")), ""),
    "a badge on a drawn collider": (link(cube("badge", 0.01), cube("box", 0.5, apis="Collision")), ""),
    "a hidden collider of that size": (
        link(cube("badge", 0.01), cube("box", 0.5, GUIDE, apis="Collision")),
        "warning PHYSICS.FIT.011",
    ),
    "a large guide": (link(cube("range", 5, GUIDE), cube("box", 0.1, apis="Collision")), ""),
    "a visual that is not loaded": (
        link(cube("visual", 5), cube("box", 0.1, apis="Collision"), 'def "more" (references = @./gone.usda@) {}'),
        "",
    ),
}


@pytest.mark.parametrize(("source", "label"), FIT.values(), ids=FIT)
def test_mass_and_shape(source, label):
    assert labels(source, "PHYSICS.FIT") == ([label] if label else [])


def test_a_stage_in_centimetres_and_grams():
    header = '#usda 1.0\n(metersPerUnit = 0.01; kilogramsPerUnit = 0.001; upAxis = "Z")\n'
    assert labels(header + block(inertia(20000), mass=1200, size=10), "PHYSICS.FIT") == []
    assert labels(header + block(inertia(0.002), mass=1200, size=10), "PHYSICS.FIT") == ["warning PHYSICS.FIT.001"]


def test_a_link_reaches_to_its_joints():
    moments = "float3 physics:diagonalInertia = (0.01, 0.01, 0.0002)"
    foot = block(moments, "point3f physics:centerOfMass = (0, 0, 0.25)", name="b", size=0.05, mass=0.5)
    knee = joint("j", "/r/a", "/r/b", "point3f physics:localPos1 = (0, 0, 0.5)")
    assert labels(robot(block(), foot, knee), "PHYSICS.FIT") == []
    assert labels(foot, "PHYSICS.FIT") == ["warning PHYSICS.FIT.002"]


def test_a_mass_with_neither_centre_nor_collider():
    shape = cube("visual", 0.1, placed("(0.3, 0, 0)"))
    source = prim("Xform", "a", "float physics:mass = 1", inertia(0.002), shape, apis="RigidBody Mass")
    assert labels(source, "PHYSICS.FIT.002") == ["info PHYSICS.FIT.002"]


@pytest.mark.parametrize(("edge", "found"), [(0.08, []), (80, ["warning PHYSICS.FIT.004"])])
def test_a_mesh_in_millimetres_without_a_mass(edge, found):
    points = f"point3f[] points = [(0, 0, 0), ({edge}, 0, 0), (0, {edge}, 0), (0, 0, {edge})]"
    faces = "int[] faceVertexCounts = [3, 3, 3, 3]", "int[] faceVertexIndices = [0, 2, 1, 0, 1, 3, 1, 2, 3, 2, 0, 3]"
    assert labels(prim("Mesh", "m", points, *faces, apis="RigidBody Collision"), "PHYSICS.FIT") == found


def test_a_closed_mesh_has_no_hollow():
    points = "point3f[] points = [(-1, -1, 1), (1, -1, 1), (1, 1, 1), (-1, 1, 1), (0, 0, 0)]"
    counts = "int[] faceVertexCounts = [3, 3, 3, 3, 4]"
    indices = "int[] faceVertexIndices = [0, 1, 4, 1, 2, 4, 2, 3, 4, 3, 0, 4, 3, 2, 1, 0]"
    source = prim("Mesh", "m", points, counts, indices, apis="Collision")
    assert labels(source, "PHYSICS.FIT", target="newton") == []


@pytest.mark.parametrize(
    ("type", "statements", "label"),
    [
        ("Prismatic", "physics:upperLimit = 0.04", ""),
        ("Prismatic", "physics:upperLimit = 40", "warning PHYSICS.UNIT.011"),
        ("Prismatic", "physics:upperLimit = 2.291831", "warning PHYSICS.UNIT.011"),
        ("Prismatic", "physics:upperLimit = 1e6", ""),
        ("Revolute", "physics:upperLimit = 5.729578", ""),
        ("Revolute", "physics:upperLimit = 9740.283", "warning PHYSICS.UNIT.014"),
        ("Revolute", "physics:upperLimit = 5729.578", ""),
        ("Revolute", "physics:upperLimit = 0.25", ""),
        ("Revolute", "physics:upperLimit = 2.5", "info PHYSICS.UNIT.010"),
        ("Revolute", "newton:velocityLimit = 2.175", "warning PHYSICS.UNIT.010"),
        ("Revolute", "newton:velocityLimit = 28.64789", ""),
        ("Revolute", "newton:velocityLimit = 20", ""),
    ],
)
def test_a_joints_units(type, statements, label):
    moving = joint("j", "/r/a", "/r/b", "float physics:lowerLimit = 0", f"float {statements}", type=type)
    assert labels(robot(block(), block(name="b"), moving), "PHYSICS.UNIT") == ([label] if label else [])


@pytest.mark.parametrize(("gearing", "found"), [(-2, []), (2, ["warning PHYSICS.ENG.002"])])
def test_two_spellings_of_a_mimic(gearing, found):
    follower = prim(
        "PhysicsRevoluteJoint",
        "follower",
        "rel newton:mimicJoint = </leader>",
        "float newton:mimicCoef1 = 2",
        "rel physxMimicJoint:rotX:referenceJoint = </leader>",
        f"float physxMimicJoint:rotX:gearing = {gearing}",
        apis="NewtonMimicAPI PhysxMimicJointAPI:rotX",
    )
    assert labels(prim("PhysicsRevoluteJoint", "leader") + follower, "PHYSICS.ENG.002") == found


@pytest.mark.parametrize(("step", "found"), [(0.002, []), (0.01, ["info PHYSICS.ENG.002"])])
def test_two_spellings_of_the_time_step(step, found):
    statements = "int newton:timeStepsPerSecond = 500", f"uniform double mjc:option:timestep = {step}"
    scene = prim("PhysicsScene", "scene", *statements, apis="NewtonSceneAPI MjcSceneAPI")
    assert labels(scene, "PHYSICS.ENG.002") == found


def test_damping_agrees_across_its_two_units():
    statements = "float newton:damping = 0.01745", "uniform double mjc:damping = 1"
    assert labels(prim("PhysicsRevoluteJoint", "j", *statements, apis="MjcJointAPI"), "PHYSICS.ENG.002") == []


def test_newton_weighs_colliders_as_the_rule_says():
    def mass(*statements):
        shell = cube("shell", 0.1, "float physics:mass = 2", apis="Collision Mass")
        return build(link(shell, cube("more", 0.1, *statements, apis="Collision Mass")))[0].body_mass[0]

    assert mass("float physics:mass = 5") == pytest.approx(7)
    assert mass("float physics:mass = 5", "bool physics:collisionEnabled = false") == pytest.approx(2)
    assert mass("float physics:mass = 0") == pytest.approx(3)


def test_newton_gives_no_friction_to_a_material_without_one():
    steel = prim("Material", "steel", "float physics:density = 7800", apis="PhysicsMaterialAPI")
    bound = prim("Cube", "a", "rel material:binding:physics = </steel>", apis="Collision MaterialBindingAPI")
    assert build(steel + bound + prim("Cube", "b", apis="Collision"))[0].shape_material_mu == [0, 1]
