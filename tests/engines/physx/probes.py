"""How to see in PhysX whether an attribute is read. Whether it should be is for the engine's table to say."""

import math
from collections.abc import Callable
from typing import NamedTuple

import pytest

from tests.engines.physx import observations as see
from tests.engines.physx.rigs import (
    ARM,
    DRUM_MESH,
    FLOOR,
    LIMITS,
    box,
    one_joint,
    press,
    stage,
    two_joints,
)
from tests.usda import joint, prim

DEGREE = math.radians(1)


class Probe(NamedTuple):
    statement: str
    observe: Callable
    """Given a statement, or none, it puts that into a rig and returns what it sees."""
    if_read: object
    """What it sees if the engine reads the statement."""


class Unobservable(NamedTuple):
    reason: str
    source: str
    """The file in the ovphysx wheel that the row rests on."""

    def skip(self, row):
        pytest.skip(f"{row} cannot be observed: {self.reason}. Source: {self.source} in the ovphysx wheel")


def of_joint(quantity, apis, index=None):
    def observe(statement):
        value = see.dofs(one_joint(statement, apis=apis), quantity)["elbow"]
        return value if index is None else value[index]

    return observe


def of_limits(other_limit, index):
    return lambda statement: see.dofs(one_joint(other_limit, statement), "LIMIT")["elbow"][index]


def of_box(tensor, apis="", index=None):
    def observe(statement):
        value = see.read_back(stage(box(statement, apis=apis)), "/box", f"RIGID_BODY_{tensor}")
        return value if index is None else value[index]

    return observe


def box_speed(index, apis="", more=""):
    return lambda statement: see.velocity(stage(box(statement, more, apis=apis)))[index]


def box_speed_in_scene(index, apis=""):
    def observe(statement):
        return see.velocity(stage(box(), scene=prim("PhysicsScene", "scene", statement, apis=apis)))[index]

    return observe


def of_material(index):
    def observe(statement):
        material = prim("Material", "rubber", statement, apis="Material")
        bound = box("rel material:binding:physics = </rubber>", apis="MaterialBindingAPI")
        return see.read_back(stage(material, bound), "/box", "RIGID_BODY_SHAPE_FRICTION_AND_RESTITUTION")[0][index]

    return observe


def moment_of_inertia(apis=""):
    return lambda statement: of_box("INERTIA", apis)(statement)[0]


def mass_of_unit_cube(statement):
    cube = prim("Cube", "box", "double size = 1", statement, apis="RigidBody Collision Mass")
    return see.read_back(stage(cube), "/box", "RIGID_BODY_MASS")


def hull_is_coarse(apis):
    """The drum has a volume of 3.1, and so a mass of 3100 while its hull has all its vertices."""

    def observe(statement):
        hull = 'uniform token physics:approximation = "convexHull"'
        drum = prim("Mesh", "drum", DRUM_MESH, hull, statement, apis=f"RigidBody Collision MeshCollision {apis}")
        return abs(see.read_back(stage(drum), "/drum", "RIGID_BODY_MASS") - 3100) > 100

    return observe


def links_pass_through(apis):
    """The ram of the press rests on a link that no joint connects it to directly."""

    def observe(statement):
        offset = "point3f physics:localPos0 = (-5, 0, -2.5)"
        table = box(name="table", at=(0, 0, -0.5)), joint("leg", "/press/frame", "/press/table", offset, type="Fixed")
        return see.height(stage(press(statement, *table, apis=apis)), "/press/ram") < 0.3

    return observe


def newton_mimic(*others):
    return lambda statement: round(see.follower_ratio(two_joints(LIMITS, *others, statement, apis="NewtonMimicAPI")), 2)


def physx_mimic(*others):
    apis = "PhysxMimicJointAPI:rotX"
    return lambda statement: round(see.follower_ratio(two_joints(LIMITS, *others, statement, apis=apis)), 2)


def follower_lead(apis, *others):
    def observe(statement):
        angles = see.dofs(two_joints(LIMITS, *others, statement, apis=apis), "POSITION", 0.2)
        return round((angles["follower"] - angles["leader"]) / DEGREE)

    return observe


def standalone_limit_is_soft(apis):
    limits = "float physics:lowerLimit = -1\nfloat physics:upperLimit = 1"
    return lambda statement: see.tilt(one_joint(limits, statement, apis=apis, root="")) > 0.05


def standalone_weld_gives_way(statement):
    return see.height(one_joint(statement, type="Fixed", root=""), f"{ARM}/link") < -0.1


def box_falls_through(box_group="", other_group=""):
    """The box and the floor are each in a collision group. A third group has no members."""

    def observe(statement):
        groups = (
            prim("PhysicsCollisionGroup", "boxes", "rel collection:colliders:includes = </box>", box_group, statement),
            prim("PhysicsCollisionGroup", "floors", "rel collection:colliders:includes = </floor>"),
            prim("PhysicsCollisionGroup", "others", other_group),
        )
        return see.height(stage(FLOOR, box(), *groups)) < 0.3

    return observe


def box_rests(apis=""):
    return lambda statement: see.height(stage(FLOOR, box(statement, apis=apis))) > 0.4


def box_hovers(statement):
    return see.height(stage(box(statement))) > 0.4


def contact_is_reported(statement):
    far = box(name="far", at=(5, 0, 0.5))
    return see.reported_force(stage(FLOOR, far, box(statement, apis="PhysxContactReportAPI"))) > 0


_DRIVE = "PhysicsDriveAPI:angular"
_BODY = "PhysxRigidBodyAPI"
_LEADER = "rel newton:mimicJoint = </arm/leader>"
_REFERENCE = "rel physxMimicJoint:rotX:referenceJoint = </arm/leader>"
_HALF = "float newton:mimicCoef1 = 0.5"
_FILTER = "rel physics:filteredGroups = </floors>"
_MERGE = 'string physics:mergeGroup = "merged"'
_SPIN = "vector3f physics:angularVelocity = (0, 0, 90)"

_PROBES = [
    # UsdPhysics
    Probe("float physics:gravityMagnitude = 5", box_speed_in_scene(2), -5),
    Probe("vector3f physics:gravityDirection = (1, 0, 0)", box_speed_in_scene(0), 9.81),
    Probe("float physics:mass = 3", mass_of_unit_cube, 3),
    Probe("float physics:density = 300", mass_of_unit_cube, 300),
    Probe("float3 physics:diagonalInertia = (2, 2, 2)", moment_of_inertia(), 2),
    Probe("point3f physics:centerOfMass = (0.2, 0, 0)", of_box("COM_POSE", index=0), 0.2),
    Probe("vector3f physics:velocity = (2, 0, 0)", box_speed(0), 2),
    Probe(_SPIN, box_speed(5, _BODY, "float physxRigidBody:angularDamping = 0"), 90 * DEGREE),
    Probe("bool physics:kinematicEnabled = true", box_hovers, True),
    Probe("uniform bool physics:startsAsleep = true", box_hovers, True),
    Probe("bool physics:collisionEnabled = false", box_rests(), False),
    Probe("rel physics:filteredPairs = </floor>", box_rests("FilteredPairs"), False),
    Probe(_FILTER, box_falls_through(), True),
    Probe("bool physics:invertFilteredGroups = true", box_falls_through(_FILTER), False),
    Probe(_MERGE, box_falls_through(other_group=f"{_MERGE}\n{_FILTER}"), True),
    Probe("float physics:staticFriction = 0.7", of_material(0), 0.7),
    Probe("float physics:dynamicFriction = 0.3", of_material(1), 0.3),
    Probe("float physics:restitution = 0.4", of_material(2), 0.4),
    Probe("float physics:lowerLimit = -20", of_limits("float physics:upperLimit = 1", 0), -20 * DEGREE),
    Probe("float physics:upperLimit = 20", of_limits("float physics:lowerLimit = -1", 1), 20 * DEGREE),
    Probe("float physics:breakForce = 1", standalone_weld_gives_way, True),
    Probe("float physics:breakTorque = 1", standalone_weld_gives_way, True),
    Probe("bool physics:jointEnabled = false", standalone_weld_gives_way, True),
    Probe("float drive:angular:physics:stiffness = 2", of_joint("STIFFNESS", _DRIVE), 2 / DEGREE),
    Probe("float drive:angular:physics:damping = 2", of_joint("DAMPING", _DRIVE), 2 / DEGREE),
    Probe("float drive:angular:physics:maxForce = 7", of_joint("MAX_FORCE", _DRIVE), 7),
    Probe("float drive:angular:physics:targetPosition = 30", of_joint("POSITION_TARGET", _DRIVE), 30 * DEGREE),
    Probe("float drive:angular:physics:targetVelocity = 30", of_joint("VELOCITY_TARGET", _DRIVE), 30 * DEGREE),
    Probe('uniform token drive:angular:physics:type = "acceleration"', of_joint("DRIVE_TYPE", _DRIVE), 2),
    # PhysX's own. test_precedence.py has the joint tuning.
    Probe(
        "float state:angular:physics:position = 30", of_joint("POSITION", "PhysicsJointStateAPI:angular"), 30 * DEGREE
    ),
    Probe("bool physxRigidBody:disableGravity = true", box_speed(2, _BODY), 0),
    Probe("float physxRigidBody:linearDamping = 10", box_speed(2, _BODY), -0.96),
    Probe("float physxRigidBody:maxLinearVelocity = 5", box_speed(2, _BODY), -5),
    Probe("float physxRigidBody:maxAngularVelocity = 30", box_speed(5, _BODY, _SPIN), 29.3 * DEGREE),
    Probe("int physxRigidBody:lockedPosAxis = 4", box_speed(2, _BODY), 0),
    Probe("float physxCollision:contactOffset = 0.07", of_box("CONTACT_OFFSET", "PhysxCollisionAPI", 0), 0.07),
    Probe("float physxCollision:restOffset = 0.01", of_box("REST_OFFSET", "PhysxCollisionAPI", 0), 0.01),
    Probe("int physxConvexHullCollision:hullVertexLimit = 8", hull_is_coarse("PhysxConvexHullCollisionAPI"), True),
    Probe("bool physxArticulation:enabledSelfCollisions = false", links_pass_through("PhysxArticulationAPI"), True),
    Probe("float physxLimit:angular:stiffness = 0.1", standalone_limit_is_soft("PhysxLimitAPI:angular"), True),
    Probe("float physxContactReport:threshold = 21", contact_is_reported, False),
    Probe("rel physxContactReport:reportPairs = </far>", contact_is_reported, False),
    Probe(_REFERENCE, physx_mimic("float physxMimicJoint:rotX:gearing = -0.5"), 0.5),
    Probe("float physxMimicJoint:rotX:gearing = -0.5", follower_lead("PhysxMimicJointAPI:rotX", _REFERENCE), -10),
    Probe(
        "float physxMimicJoint:rotX:offset = 5",
        follower_lead("PhysxMimicJointAPI:rotX", _REFERENCE, "float physxMimicJoint:rotX:gearing = -1"),
        -5,
    ),
    # Newton's and MuJoCo's
    Probe("bool newton:gravityEnabled = false", box_speed_in_scene(2, "NewtonSceneAPI PhysxSceneAPI"), 0),
    Probe("bool newton:selfCollisionEnabled = false", links_pass_through("NewtonArticulationRootAPI"), True),
    Probe("float newton:armature = 0.3", of_joint("ARMATURE", "NewtonJointAPI"), 0.3),
    Probe("float newton:friction = 2", of_joint("FRICTION_PROPERTIES", "NewtonJointAPI", 1), 2),
    Probe("float newton:damping = 2", of_joint("FRICTION_PROPERTIES", "NewtonJointAPI", 2), 2 / DEGREE),
    Probe("float newton:velocityLimit = 30", of_joint("MAX_VELOCITY", "NewtonJointAPI"), 30 * DEGREE),
    Probe("float newton:limitStiffness = 0.1", standalone_limit_is_soft("NewtonJointAPI"), True),
    Probe("uniform int newton:maxHullVertices = 8", hull_is_coarse("NewtonMeshCollisionAPI"), True),
    Probe("float newton:contactMargin = 0.03", of_box("REST_OFFSET", "NewtonCollisionAPI", 0), 0.03),
    Probe("float newton:contactGap = 0.05", of_box("CONTACT_OFFSET", "NewtonCollisionAPI", 0), 0.05),
    Probe("double[] newton:inertia = [2, 2, 2, 0, 0, 0]", moment_of_inertia("NewtonMassAPI"), 2),
    Probe('uniform token newton:massModel = "shell"', moment_of_inertia("NewtonMassAPI"), 5 / 9),
    Probe(_LEADER, newton_mimic(_HALF), 0.5),
    Probe(_HALF, newton_mimic(_LEADER), 0.5),
    Probe("float newton:mimicCoef0 = 5", follower_lead("NewtonMimicAPI", _LEADER), 5),
    Probe("bool newton:mimicEnabled = false", newton_mimic(_LEADER, _HALF), 1),
    Probe("uniform double mjc:armature = 0.3", of_joint("ARMATURE", "MjcJointAPI"), 0.3),
    Probe("uniform double mjc:frictionloss = 2", of_joint("FRICTION_PROPERTIES", "MjcJointAPI", 1), 2),
    Probe("uniform double mjc:damping = 2", of_joint("FRICTION_PROPERTIES", "MjcJointAPI", 2), 2),
]

PROBES = {probe.statement.partition(" = ")[0].split()[-1]: probe for probe in _PROBES} | {
    "newton:timeStepsPerSecond": Unobservable(
        "the program passes the time step, and no call returns the scene's", "docs/population/PhysicsScene.md"
    ),
}
"""The probe of each attribute, by name."""
