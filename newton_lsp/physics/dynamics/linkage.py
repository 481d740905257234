"""A mechanism at its start pose: how each degree of freedom moves the links, and what they put on it.

This is the composite rigid body algorithm. A motion is an angular velocity followed by the velocity of the point at
the origin, a momentum is its dual, and both are in world axes about the position of the base.
"""

import math
from collections.abc import Iterator, Mapping
from operator import add, mul
from typing import NamedTuple

from newton_lsp.catalog.engines import Engine
from newton_lsp.physics.dynamics.data import Load
from newton_lsp.physics.dynamics.parts import BodyPart, body_part, joint_part
from newton_lsp.physics.joints.dofs import Dof
from newton_lsp.physics.joints.frames import free_axes
from newton_lsp.physics.mechanisms.joint_tree import Branch, trees
from newton_lsp.physics.mechanisms.links import doubt_about
from newton_lsp.physics.mechanisms.mechanism import Joint, first_body_of
from newton_lsp.physics.space.geometry import IDENTITY, Vector, combine, cross, dot
from newton_lsp.physics.space.gravity import gravity_in
from newton_lsp.physics.space.poses import Pose, pose_and_scale
from newton_lsp.stage.derived import per_prim
from newton_lsp.stage.types import Prim

_ZERO = (0.0, 0.0, 0.0)
_WORLD = Pose(_ZERO, IDENTITY)
_ROUNDING = 1e-7
"""An effort below this share of what the links could exert is the rounding of single-precision frames."""


class Coordinate(NamedTuple):
    """One degree of freedom of the linkage."""

    dof: Dof | None
    """None for the six of a floating base."""
    parent: int | None
    """The index of the next coordinate towards the base."""
    motion: Vector
    momentum: Vector
    """That of all the links that it moves, at a speed of 1."""
    load: Load
    """Its numbers are NaN where a mass or a frame is unknown."""
    outweighs_base: bool
    """Whether the base floats, and the links beyond this coordinate are heavier than all the rest."""


class Linkage(NamedTuple):
    coordinates: list[Coordinate]
    """Each comes after its parent."""
    indices: dict[Dof, int]
    loop_constraints: list[dict[int, float]]
    """For each motion that a loop forbids, how fast each coordinate would cause it."""
    in_loops: set[int]

    def mass_entry(self, first: int, second: int) -> float:
        """Return an entry of the joint-space mass matrix, without armature."""
        inner, outer = sorted((first, second))
        if inner not in self.chain(outer):
            return 0.0
        return _power(self.coordinates[inner].motion, self.coordinates[outer].momentum)

    def chain(self, index: int | None) -> Iterator[int]:
        """Yield the index, and those of all coordinates between it and the base."""
        while index is not None:
            yield index
            index = self.coordinates[index].parent


def linkage_of(prim: Prim, engine: Engine) -> Linkage | None:
    """Return the linkage that a body or joint is part of, or None if a missing part could change its shape."""
    prim.scene.doubt_lengths()
    first_body = first_body_of(prim)
    return _linkage(first_body, engine) if first_body else None


class _Axis(NamedTuple):
    """A coordinate, before the links beyond it are known."""

    dof: Dof | None
    parent: int | None
    motion: Vector
    body: Prim


@per_prim
def _linkage(first_body: Prim, engine: Engine) -> Linkage | None:
    return linkage_in_pose(first_body, engine, {})


def linkage_in_pose(first_body: Prim, engine: Engine, positions: Mapping[Dof, float]) -> Linkage | None:
    """Return a mechanism's linkage with these joints moved from their start."""
    tree = trees.at(first_body)
    if tree is None or doubt_about(first_body):
        return None
    branches, loops = list(tree.branches.values()), tree.loops
    origin = pose_and_scale(branches[0].body)[0].position
    poses: dict[Prim | None, Pose] = {None: Pose(tuple(-number for number in origin), IDENTITY)}
    last_axis: dict[Prim | None, int | None] = {None: None}
    axes: list[_Axis] = []
    for branch in branches:
        poses[branch.body], motions = _place(branch, poses[branch.parent], engine, positions)
        previous = last_axis[branch.parent]
        for dof, motion in motions:
            axes.append(_Axis(dof, previous, motion, branch.body))
            previous = len(axes) - 1
        last_axis[branch.body] = previous

    sums = {branch.body: _moments(body_part(branch.body, engine), poses[branch.body]) for branch in branches}
    for branch in reversed(branches):
        if branch.parent:
            sums[branch.parent] = list(map(add, sums[branch.parent], sums[branch.body]))
    half_mass = sums[branches[0].body][0] / 2 if branches[0].floats else math.inf
    gravity = gravity_in(first_body.scene)[engine]
    coordinates = [_coordinate(axis, sums[axis.body], gravity, half_mass) for axis in axes]

    linkage = Linkage(coordinates, {axis.dof: index for index, axis in enumerate(axes) if axis.dof}, [], set())
    for joint in loops:
        sides = [set(linkage.chain(last_axis.get(body))) for body in (joint.body0, joint.body1)]
        signs = {index: 1.0 if index in sides[0] else -1.0 for index in sides[0] ^ sides[1]}
        linkage.in_loops.update(signs)
        for wrench in _locked_wrenches(joint, poses, engine):
            linkage.loop_constraints.append({i: sign * _power(axes[i].motion, wrench) for i, sign in signs.items()})
    return linkage


def _place(
    branch: Branch, parent: Pose, engine: Engine, positions: Mapping[Dof, float]
) -> tuple[Pose, list[tuple[Dof | None, Vector]]]:
    """Return the body's pose, and the motion that each degree of freedom of its joints gives it.

    Several joints on one pair of bodies act as one that has the frames of the first, and that slides before it turns.
    """
    if not branch.joints:
        pose = parent.compose(pose_and_scale(branch.body)[0])
        free = [(None, _motion(_ZERO, axis, turns)) for turns in (False, True) for axis in IDENTITY]
        return pose, list(free) if branch.floats else []
    backwards = branch.joints[0].body0 is branch.body
    frames = joint_part(branch.joints[0].prim, engine).frames
    near, far = reversed(frames) if backwards else frames
    frame = parent.compose(near)
    if branch.parent is None and near == _WORLD:  # Engines leave a base where it is, if its anchor was never placed.
        frame = parent.compose(pose_and_scale(branch.body)[0]).compose(far)

    steps = []
    for joint in branch.joints:
        part = joint_part(joint.prim, engine)
        end, sign = (1, -1.0) if joint.body0 is branch.body else (0, 1.0)
        for dof, start in zip(part.dofs, part.starts, strict=True):
            direction = [sign * dot(part.frames[end].axes[dof.axis], axis) for axis in near.axes]
            steps.append((dof, direction, positions.get(dof, start)))
    steps.sort(key=lambda step: step[0].turns)
    motions: list[tuple[Dof | None, Vector]] = []
    for dof, direction, start in reversed(steps) if backwards else steps:
        motions.append((dof, _motion(frame.position, combine(direction, frame.axes), dof.turns)))
        if start:
            frame = frame.turned(direction, start) if dof.turns else frame.moved(direction, start)
    return frame.compose(far.inverse()), motions


def _motion(point: Vector, direction: Vector, turns: bool) -> Vector:
    return (*direction, *cross(point, direction)) if turns else (*_ZERO, *direction)


def _moments(part: BodyPart, pose: Pose) -> list[float]:
    """Return the numbers that add up over links.

    They are the mass, its first moment, the same two for the mass that has weight, and the xx, yy, zz, xy, xz and yz
    entries of the inertia about the origin.
    """
    mass, (x, y, z), ((xx, xy, xz), (_, yy, yz), (_, _, zz)) = part.mass.to_world(pose)
    first = [mass, mass * x, mass * y, mass * z]
    diagonal = [xx + mass * (y * y + z * z), yy + mass * (x * x + z * z), zz + mass * (x * x + y * y)]
    products = [xy - mass * x * y, xz - mass * x * z, yz - mass * y * z]
    return [*first, *(number * part.gravity_scale for number in first), *diagonal, *products]


def _coordinate(axis: _Axis, sums: list[float], gravity: Vector, half_mass: float) -> Coordinate:
    mass, first, heavy_mass, heavy_first = sums[0], sums[1:4], sums[4], sums[5:8]
    xx, yy, zz, xy, xz, yz = sums[8:]
    spin, velocity = axis.motion[:3], axis.motion[3:]
    angular = map(add, combine(spin, ((xx, xy, xz), (xy, yy, yz), (xz, yz, zz))), cross(first, velocity))
    momentum = (*angular, *_mass_flow(mass, first, spin, velocity))
    flow = _mass_flow(heavy_mass, heavy_first, spin, velocity)
    effort, slope = dot(flow, gravity), dot(cross(spin, flow), gravity)
    noise = _ROUNDING * math.hypot(*gravity) * (math.hypot(*flow) + math.hypot(*first))
    load = Load(_power(axis.motion, momentum), 0.0 if abs(effort) <= noise else effort, slope)
    return Coordinate(axis.dof, axis.parent, axis.motion, momentum, load, mass > half_mass)


def _mass_flow(mass: float, first_moment: Vector, spin: Vector, velocity: Vector) -> Vector:
    """Return the mass times the velocity of its centre."""
    x, y, z = cross(spin, first_moment)
    return mass * velocity[0] + x, mass * velocity[1] + y, mass * velocity[2] + z


def _locked_wrenches(joint: Joint, poses: dict[Prim | None, Pose], engine: Engine) -> Iterator[Vector]:
    """Yield a unit force or torque along each axis that a joint locks."""
    free = free_axes(joint.prim)
    if free is None:
        return
    end, body = (0, joint.body0) if joint.body0 and joint.body0 in poses else (1, joint.body1)
    frame = poses[body].compose(joint_part(joint.prim, engine).frames[end])
    for index, axis in enumerate(frame.axes):
        if index not in free.slides:
            yield (*cross(frame.position, axis), *axis)
        if index not in free.turns:
            yield (*axis, *_ZERO)


def _power(motion: Vector, wrench: Vector) -> float:
    return float(sum(map(mul, motion, wrench)))
