"""The values that Newton and PhysX read differently, by the engines' tables."""

import math

import pytest

from newton_lsp.catalog.engines import Engine
from newton_lsp.physics.robot.between_engines import engine_differences
from newton_lsp.physics.robot.build import build_robot
from newton_lsp.physics.target.scene import target_of
from tests.model.trials.robots import BASE, LINK, MOUNT, hinge, mujoco_servo
from tests.physics.scenes import scene_of
from tests.usda import prim


def differences(*prims, **options):
    """Map each quantity that differs to its values in Newton and in PhysX."""
    scene = scene_of(prim("Xform", "W", BASE, MOUNT, LINK, *prims, apis="ArticulationRoot"), **options)
    found = engine_differences(scene, build_robot(scene, Engine.NEWTON), build_robot(scene, Engine.PHYSX))
    return {key.quantity: (newton and newton.value, physx and physx.value) for key, newton, physx in found}


def test_shared_and_harmless_values_are_no_difference():
    values = (
        "float newton:armature = 0.1",
        "float physics:breakForce = 3.4028235e38",
        "float newton:velocityLimit = 1e6",
    )
    assert differences(hinge(*values, apis="NewtonJointAPI")) == {}


def test_each_engine_prefers_its_own_spelling():
    values = "float newton:armature = 0.25", "float physxJoint:armature = 0.5"
    assert differences(hinge(*values, apis="NewtonJointAPI PhysxJointAPI")) == {"joint angular armature": (0.25, 0.5)}


def test_a_value_that_the_solver_ignores_is_not_used():
    limited = hinge("float newton:velocityLimit = 90", apis="NewtonJointAPI")
    assert differences(limited) == {"joint angular velocity limit": (None, pytest.approx(math.pi / 2))}


def test_newton_reads_a_joint_state_only_through_the_physx_resolver():
    started = hinge("float state:angular:physics:position = 45", apis="PhysicsJointStateAPI:angular")
    assert differences(started) == {}
    expected = {"joint angular start position": (0, pytest.approx(math.pi / 4))}
    assert differences(started, newton_resolvers=("newton",)) == expected


@pytest.mark.parametrize(
    ("api", "expected"), [("", {"collider material": (None, "/W/rubber")}), ("MaterialBindingAPI", {})]
)
def test_newton_needs_the_binding_api_on_the_collider(api, expected):
    floor = prim("Cube", "floor", "rel material:binding:physics = </W/rubber>", apis=f"Collision {api}")
    assert differences(hinge(), floor, prim("Material", "rubber", apis="Material")) == expected


def test_gravity_is_what_each_engine_applies():
    moon = prim("PhysicsScene", "scene", "float physics:gravityMagnitude = 1.5", apis="NewtonSceneAPI")
    ((quantity, values),) = differences(hinge(), moon).items()
    assert (quantity, [math.hypot(*each) for each in values]) == ("gravity", [1.5, 9.81])


def test_an_actuator_is_one_difference_on_its_joint():
    assert differences(hinge(apis=""), mujoco_servo(70)) == {"joint angular actuator stiffness": (70, None)}


@pytest.mark.parametrize(
    ("statement", "options", "rate"),
    [
        ("", {}, 60),
        ("int newton:timeStepsPerSecond = 500", {}, 500),
        ("int newton:timeStepsPerSecond = 500\nuint physxScene:timeStepsPerSecond = 120", {}, 120),
        ("uint physxScene:timeStepsPerSecond = 120", {"time_step": 0.01}, 100),
    ],
)
def test_physx_time_step(statement, options, rate):
    scene = scene_of(prim("PhysicsScene", "scene", statement, apis="NewtonSceneAPI PhysxSceneAPI"), **options)
    assert target_of(scene).physx_step.seconds == 1 / rate
