"""For every complete robot that we have, what newton-lsp derives is what Newton's builder holds."""

import itertools
import math
from pathlib import Path

import newton
import numpy as np
import pytest
from pxr import Sdf, UsdPhysics

from newton_lsp.base.findings import Severity
from newton_lsp.catalog.engines import Engine
from newton_lsp.physics.dynamics.joint import dynamics_of
from newton_lsp.physics.robot.build import build_robot
from newton_lsp.physics.target.scene import target_of
from newton_lsp.stage.read_errors import UnreadableLayer
from newton_lsp.workers.checker.runner import Runner
from newton_lsp.workspace.configuration import Configuration
from newton_lsp.workspace.discovery import layers_under
from tests.judge.builder import imported
from tests.paths import CASES, CORPUS, ROOT
from tests.physics.scenes import scene_of

ROBOTS = ("converted", "isaac-imported", "menagerie", "newton", "newton-assets", "physx", "robotiq")
FOLDERS = (ROOT / "examples", Path(__file__).parent, CASES, *(CORPUS / name for name in ROBOTS))
LAYERS = sorted(path for folder in FOLDERS if folder.is_dir() for path in layers_under(str(folder), Configuration()))
UNLIMITED = 1e6
"""Newton writes this or more for a limit that there is not."""


def is_complete_robot(scene):
    """Return whether the stage is whole and in SI units, and has rigid bodies alone and no error."""
    if (
        scene.errors
        or not scene.prims("PhysicsRigidBodyAPI")
        or (scene.meters_per_unit, scene.kilograms_per_unit) != (1, 1)
    ):
        return False
    runner = Runner(scene)
    found = (each for code in runner.run() for of_prim in runner.findings(code) for each in of_prim)
    return not any(each.severity is Severity.ERROR for each in found)


def close(ours, theirs, tolerance=2e-3):
    ours, theirs = (np.clip(np.ravel(each).astype(float), -UNLIMITED, UNLIMITED) for each in (ours, theirs))
    return np.allclose(ours, theirs, rtol=0, atol=tolerance * np.abs(theirs).max() + 1e-9)


def of_bodies(robot, builder):
    if {body.path for body in robot.bodies} != set(builder.body_label):
        yield "the bodies"
        return
    parents = {}
    for child, parent, articulation in zip(
        builder.joint_child, builder.joint_parent, builder.joint_articulation, strict=True
    ):
        if articulation >= 0:
            parents[child] = builder.body_label[parent] if parent >= 0 else None
    for body in robot.bodies:
        index = builder.body_label.index(body.path)
        if body.articulation.value and parents.get(index) != body.parent:
            yield f"the parent of {body.path}: {body.parent}, {parents.get(index)}"
        if body.mass.value is None:
            continue
        tensor = np.reshape(builder.body_inertia[index], (3, 3))
        pairs = {
            "mass": (body.mass.value, builder.body_mass[index]),
            "centre of mass": (np.add(body.center_of_mass.value, 0.01), np.add(builder.body_com[index], 0.01)),
            "inertia": (body.inertia.value, [*tensor.diagonal(), tensor[0, 1], tensor[0, 2], tensor[1, 2]]),
        }
        yield from (f"the {name} of {body.path}: {pair}" for name, pair in pairs.items() if not close(*pair))


def of_colliders(robot, builder, stage):
    shapes = {
        label: index
        for index, label in enumerate(builder.shape_label)
        if builder.shape_flags[index] & newton.ShapeFlags.COLLIDE_SHAPES
    }
    if odd := {collider.path for collider in robot.colliders} ^ set(shapes):
        yield f"the colliders {sorted(odd)}"
        return
    for collider in robot.colliders:
        body = builder.shape_body[shapes[collider.path]]
        if collider.body.value != (builder.body_label[body] if body >= 0 else None):
            yield f"the body of {collider.path}"
    theirs = set(map(frozenset, builder.shape_collision_filter_pairs))
    filters = Filters(robot, stage)
    for first, second in itertools.combinations(robot.colliders[:150], 2):
        is_filtered = frozenset((shapes[first.path], shapes[second.path])) in theirs
        if first.body.value != second.body.value and filters.keep_apart(first, second) != is_filtered:
            yield f"the filter between {first.path} and {second.path}, which Newton has as {is_filtered}"


class Filters:
    """Works out from a built robot which colliders do not collide."""

    def __init__(self, robot, stage):
        self.items = {}
        for item in robot.items:
            self.items.setdefault(item.path, {}).update({name: each.value for name, each in item.attributes.items()})
        self.roots = {body.path: body.articulation.value for body in robot.bodies}
        self.joined = {
            frozenset((joint.body0.value, joint.body1.value))
            for joint in robot.joints
            if not self.items[joint.path].get("physics:collisionEnabled")
        }
        self.groups = UsdPhysics.CollisionGroup.ComputeCollisionGroupTable(stage)

    def keep_apart(self, first, second):
        bodies = first.body.value, second.body.value
        root, other_root = map(self.roots.get, bodies)
        settings = self.items.get(root, {})
        names = "newton:selfCollisionEnabled", "physxArticulation:enabledSelfCollisions"
        if root and root == other_root and next((settings[name] for name in names if name in settings), True) is False:
            return True
        groups = itertools.product(first.groups.value or (), second.groups.value or ())
        if not all(self.groups.IsCollisionEnabled(*map(Sdf.Path, pair)) for pair in groups):
            return True
        return (
            (frozenset(bodies) in self.joined and None not in bodies)
            or self.names(first, second)
            or self.names(second, first)
        )

    def names(self, first, second):
        named = (self.items.get(path, {}).get("physics:filteredPairs", ()) for path in (first.path, first.body.value))
        return any(path in (second.path, second.body.value) for paths in named for path in paths)


def of_joints(robot, builder, scene):
    pairs = [frozenset((joint.body0.value, joint.body1.value)) for joint in robot.joints]
    for joint, pair in zip(robot.joints, pairs, strict=True):
        # Newton merges the joints on one pair of bodies, and gives a ball joint no limits or gains.
        if pairs.count(pair) > 1 or joint.type.value in ("PhysicsSphericalJoint", "PhysicsDistanceJoint"):
            continue
        if joint.path not in builder.joint_label:
            continue
        index = builder.joint_label.index(joint.path)
        rows = dynamics_of(scene.find(joint.path), Engine.NEWTON)
        if len(rows) != sum(builder.joint_dof_dim[index]):
            yield f"the axes of {joint.path}"
            continue
        for offset, row in enumerate(rows):
            dof, controls = builder.joint_qd_start[index] + offset, row.controls
            values = {
                "limits": (
                    (controls.lower, controls.upper),
                    (builder.joint_limit_lower[dof], builder.joint_limit_upper[dof]),
                ),
                "start": (controls.start, builder.joint_q[builder.joint_q_start[index] + offset]),
                "armature": (controls.armature, builder.joint_armature[dof]),
                "friction": (controls.friction, builder.joint_friction[dof]),
                "damping": (controls.passive_damping, builder.joint_damping[dof]),
            }
            if (drive := controls.drive) and not joint.axes[offset].actuators:
                values["drive stiffness"] = drive.stiffness, builder.joint_target_ke[dof]
                values["drive damping"] = drive.damping, builder.joint_target_kd[dof]
                values["force limit"] = drive.max_force, builder.joint_effort_limit[dof]
            yield from (f"the {name} of {joint.path}: {both}" for name, both in values.items() if not close(*both))


def of_actuators_and_tendons(robot, builder):
    for type, field in (("MjcActuator", "mujoco:actuator_label"), ("MjcTendon", "mujoco:tendon_label")):
        ours = {item.path for item in robot.others if item.type.value == type}
        labels = builder.custom_attributes[field].values or ()
        if odd := ours ^ set(labels.values() if isinstance(labels, dict) else labels):
            yield f"the prims {sorted(odd)}"
    ours = sum(item.type.value == "NewtonActuator" for item in robot.others)
    if ours != sum(len(entry.indices) for entry in builder.actuator_entries.values()):
        yield "the number of Newton's actuators"


@pytest.mark.parametrize("path", LAYERS, ids=lambda path: path.removeprefix(f"{ROOT.parent}/"))
def test_the_built_robot_is_newtons(path):
    try:
        scene = scene_of(Path(path), target="newton")
    except (UnreadableLayer, UnicodeError):
        pytest.skip("OpenUSD cannot read it")
    if not is_complete_robot(scene) or (robot := build_robot(scene, Engine.NEWTON)).deformables:
        pytest.skip("it is no complete robot")
    builder, result = imported(scene.stage)
    disagreements = [
        *of_bodies(robot, builder),
        *of_colliders(robot, builder, scene.stage),
        *of_joints(robot, builder, scene),
        *of_actuators_and_tendons(robot, builder),
    ]
    assert not disagreements, "\n".join(disagreements[:4])
    assert math.isclose(target_of(scene).newton_step.seconds, result["physics_dt"] or 0.001, rel_tol=1e-4)
