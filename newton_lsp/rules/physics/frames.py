"""Whether the two frames of a joint meet in the authored pose."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from newton_lsp.base.findings import Finding, Fix, Related, Site
from newton_lsp.catalog.units import unit_label
from newton_lsp.physics.articulations import EQUALITIES, parallel_joints
from newton_lsp.physics.axes import is_locked
from newton_lsp.physics.declarations import misfits
from newton_lsp.physics.geometry import (
    IDENTITY,
    Basis,
    Vector,
    basis_of,
    combine,
    degrees_from_cosine,
    dot,
    quaternion_of,
    rotation_of,
)
from newton_lsp.physics.links import target_of
from newton_lsp.physics.mechanism import BODY, ENDS, JOINT, Joint, articulation_of, joints
from newton_lsp.physics.misspellings import is_misspelt
from newton_lsp.rules.fixes import Edit, fix
from newton_lsp.rules.registry import rule
from newton_lsp.rules.reporting import join, tidy, warning
from newton_lsp.stage.numerics import np

if TYPE_CHECKING:
    from newton_lsp.stage.prim import Prim

_POSITIONS = ("physics:localPos0", "physics:localPos1")
_ROTATIONS = ("physics:localRot0", "physics:localRot1")
_GAP_METERS = 1e-3
_GAP_DEGREES = 1.0
# Far from the origin, single precision alone opens a gap.
_GAP_RELATIVE = 1e-6
_ALL = (0, 1, 2)
_AXES = {"X": 0, "Y": 1, "Z": 2}
_WORLD = [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0], [0.0, 0.0, 0.0]]


class _Frame(NamedTuple):
    """One end of a joint, in world space."""

    origin: Vector
    axes: Basis | None
    matrix: Basis
    """The target's transform."""


class _Freedom(NamedTuple):
    """The axes along and about which a joint moves."""

    slides: tuple[int, ...]
    turns: tuple[int, ...]


@rule("PHYSICS.JT.008", "joint-frames-apart", on=JOINT)
def frames_apart(prim: Prim) -> Iterator[Finding]:
    """A joint's two frames do not meet in the authored pose.

    Each end has a frame, `localPos` and `localRot` in the scaled space of its target. Where the two differ in a way
    that the joint does not allow, the bodies jump together when the simulation starts. Travel along or about a free
    axis is fine, and so are gaps below 1 mm and 1°. So is an articulation's anchor that is left at the world's origin:
    the engines keep its base where it stands.

    Bad:

    ```usda
    def Cube "base" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI"]) {}
    def Cube "arm" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI"])
    {
        double3 xformOp:translate = (2, 0, 0)
        uniform token[] xformOpOrder = ["xformOp:translate"]
    }
    def PhysicsRevoluteJoint "shoulder"
    {
        rel physics:body0 = </base>
        rel physics:body1 = </arm>
        point3f physics:localPos0 = (1, 0, 0)
        point3f physics:localPos1 = (1, 0, 0)
    }
    ```

    Good:

    ```usda
    def Cube "base" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI"]) {}
    def Cube "arm" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI"])
    {
        double3 xformOp:translate = (2, 0, 0)
        uniform token[] xformOpOrder = ["xformOp:translate"]
    }
    def PhysicsRevoluteJoint "shoulder"
    {
        rel physics:body0 = </base>
        rel physics:body1 = </arm>
        point3f physics:localPos0 = (1, 0, 0)
        point3f physics:localPos1 = (-1, 0, 0)
    }
    ```
    """
    joint = joints.at(prim)
    if not (joint and joint.certain and joint.enabled and joint.body0 is not joint.body1):
        return
    freedom, first, second = _freedom(prim), _frame(prim, 0), _frame(prim, 1)
    if not (freedom and first and second):
        return
    gap = _gap(first, second, freedom, prim.scene.meters_per_unit)
    twist = _twist(first, second, freedom)
    if (gap or twist) and not _is_excused(joint, (first, second)):
        yield _report(prim, (first, second), gap, twist)


def _freedom(joint: Prim) -> _Freedom | None:
    match joint.type:
        case "PhysicsFixedJoint":
            return _Freedom((), ())
        case "PhysicsSphericalJoint":
            return _Freedom((), _ALL)
        case "PhysicsRevoluteJoint" | "PhysicsPrismaticJoint":
            axis = _AXES.get(joint.token("physics:axis") or "")
            if axis is not None:
                return _Freedom((), (axis,)) if joint.type == "PhysicsRevoluteJoint" else _Freedom((axis,), ())
        case "PhysicsJoint":
            slides, turns = (
                tuple(index for name, index in _AXES.items() if not is_locked(joint, motion + name))
                for motion in ("trans", "rot")
            )
            return _Freedom(slides, turns)
    return None


def _frame(joint: Prim, end: int) -> _Frame | None:
    position, rotation = joint.vector(_POSITIONS[end]), joint.vector(_ROTATIONS[end], 4)
    if not position or not rotation:
        return None
    target = target_of(joint, ENDS[end])
    matrix = target.world if target else _WORLD
    origin = [offset + start for offset, start in zip(combine(position, matrix), matrix[3], strict=False)]
    axes = rotation_of(matrix) if 0 < math.hypot(*rotation) < math.inf else None
    if axes and any(rotation[1:]):
        axes = [combine(axis, axes) for axis in basis_of(rotation)]
    return _Frame(origin, axes, matrix)


def _gap(first: _Frame, second: _Frame, freedom: _Freedom, meters_per_unit: float) -> Vector | None:
    """The part of the way from the first frame to the second that the joint cannot travel, if it matters."""
    gap: Vector = [to - start for start, to in zip(first.origin, second.origin, strict=True)]
    if freedom.slides:
        if not first.axes:
            return None
        locked = [0.0 if index in freedom.slides else dot(gap, axis) for index, axis in enumerate(first.axes)]
        gap = combine(locked, first.axes)
    length = math.hypot(*gap)
    matters = _GAP_METERS < length * meters_per_unit < math.inf
    return gap if matters and length > _GAP_RELATIVE * math.hypot(*first.origin) else None


def _twist(first: _Frame, second: _Frame, freedom: _Freedom) -> float | None:
    """The degrees between the frames that the joint cannot turn, if they matter."""
    if not first.axes or not second.axes or len(freedom.turns) > 1:
        return None
    cosines = [dot(ours, theirs) for ours, theirs in zip(first.axes, second.axes, strict=True)]
    angle = degrees_from_cosine(cosines[freedom.turns[0]] if freedom.turns else (sum(cosines) - 1) / 2)
    return angle if angle > _GAP_DEGREES else None


def _is_excused(joint: Joint, frames: tuple[_Frame, _Frame]) -> bool:
    # The other joints on the same pair of bodies free more axes.
    if parallel_joints.at(joint.prim) or joint.prim.has(*EQUALITIES):
        return True
    if any(is_misspelt(joint.prim, name) for name in (*ENDS, *_POSITIONS, *_ROTATIONS, "physics:axis")):
        return True
    targets = [target for end in ENDS if (target := target_of(joint.prim, end))]
    if not all(_is_placed(prim) for target in targets for prim in (target, *target.ancestors())):
        return True
    if len(joint.bodies) == 2 or not articulation_of(joint.prim):
        return False
    anchor = frames[1 if joint.body0 else 0]
    return not any(anchor.origin) and anchor.axes is not None and np.allclose(anchor.axes, IDENTITY)


def _is_placed(prim: Prim) -> bool:
    """Whether its transform at the default time is the one that was meant: not half typed, nor only animated."""
    if prim.damaged or not prim.has_known_type or BODY in misfits(prim.scene.catalog, prim.kind):
        return False
    order = prim.get("xformOpOrder")
    operations = [name.removeprefix("!invert!") for name in order] if isinstance(order, list) else []
    return all(name.startswith("!") or prim.get(name) is not None for name in operations)


def _report(joint: Prim, frames: tuple[_Frame, _Frame], gap: Vector | None, twist: float | None) -> Finding:
    names = _POSITIONS if gap else _ROTATIONS
    authored = [joint.value_site(name) for name in reversed(names) if joint.authored(name)]
    site = authored[0] if authored else joint.site()
    unit = unit_label(joint.kind.properties[_POSITIONS[0]], joint.kind, joint.scene.meters_per_unit)
    amounts = [f"{math.hypot(*gap):.3g} {unit}" if gap else "", f"{twist:.3g}°" if twist else ""]
    return warning(
        site,
        f"the two frames of {joint.name} are {join(list(filter(None, amounts)), 'and')} apart, which the joint does "
        f"not allow, so its bodies jump when the simulation starts; correct {join(names)}, or move the body",
        *(_alignment(joint, site, frames, end, gap, bool(twist)) for end in (1, 0)),
        related=[Related(other, "the other frame") for other in authored[1:]],
    )


def _alignment(
    joint: Prim, site: Site, frames: tuple[_Frame, _Frame], end: int, gap: Vector | None, turn: bool
) -> Fix | None:
    """Put one frame on the other, leaving the bodies where they are."""
    frame, other = frames[end], frames[1 - end]
    turned = rotation_of(frame.matrix)
    if not turned:
        return None
    edit, changes = Edit(joint, site), []
    # Turning the first frame also turns the axes that the joint slides along.
    if gap or (turn and end == 0 and math.dist(frame.origin, other.origin) > 0):
        wanted = other.origin if turn or not gap else np.add(frame.origin, np.multiply(gap, -1 if end else 1))
        matrix = np.array(frame.matrix)[:, :3]
        changes.append(edit.set(_POSITIONS[end], _written(np.linalg.solve(matrix[:3].T, wanted - matrix[3]).tolist())))
    if turn and other.axes:
        local = [[dot(axis, row) for row in turned] for axis in other.axes]
        changes.append(edit.set(_ROTATIONS[end], _written(quaternion_of(local))))
    return fix(f"Move the frame of body{end} onto that of body{1 - end}", *changes)


def _written(numbers: Vector) -> tuple[float, ...]:
    return tuple(tidy(round(number, 7)) + 0.0 for number in numbers)
