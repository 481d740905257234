"""Whether the two frames of a joint meet in the authored pose."""

import math
from collections.abc import Iterator

from newton_lsp.base.findings import Finding, Related, Site
from newton_lsp.catalog.units import unit_label
from newton_lsp.physics.attributes.declarations import misfits
from newton_lsp.physics.bodies.bounds import whole_box
from newton_lsp.physics.joints.frames import (
    LOCAL_POSITIONS,
    LOCAL_ROTATIONS,
    FreeAxes,
    JointFrame,
    free_axes,
    joint_frame,
)
from newton_lsp.physics.mechanisms.articulations import parallel_joints
from newton_lsp.physics.mechanisms.links import prim_at_end
from newton_lsp.physics.mechanisms.mechanism import BODY, ENDS, EQUALITIES, JOINT, Joint, articulation_of, joints
from newton_lsp.physics.space.geometry import (
    IDENTITY,
    Vector,
    combine,
    degrees_from_cosine,
    dot,
    quaternion_of,
    rotation_of,
)
from newton_lsp.rules.fixes import Edit, fix
from newton_lsp.rules.registry import rule
from newton_lsp.rules.reporting import info, join, tidy, warning
from newton_lsp.stage.numerics import np
from newton_lsp.stage.types import Prim
from newton_lsp.syntax.changes import Change, SetValue
from newton_lsp.syntax.literals import format_value

_GAP_METERS = 1e-3
_GAP_DEGREES = 1.0
_FAR_METERS, _FAR_SHARE, _FAR_DEGREES = (0.002, 0.02), 0.05, 5.0
"""A gap is a warning from a twentieth of the smaller link, kept between these lengths. A twist of 5° moves a link's
far end by about as much."""
# Far from the origin, single precision alone opens a gap.
_GAP_RELATIVE = 1e-6


@rule("PHYSICS.JT.008", "joint-frames-apart", on=JOINT)
def frames_apart(prim: Prim) -> Iterator[Finding]:
    """A joint's two frames do not meet in the authored pose.

    Each end has a frame, `localPos` and `localRot` in the scaled space of its target. Where the two differ in a way
    that the joint does not allow, the bodies jump together when the simulation starts. Travel along or about a free
    axis is fine, and so are gaps below 1 mm and 1°. So is an articulation's anchor that is left at the world's origin:
    the engines keep its base where it stands. It is a warning from 5°, and from a twentieth of the smaller link's size
    but at least 2 mm and at most 2 cm. Below that it is an info.

    Where a scene references a robot and moves one end of the joint, there is no fix, since the robot's own layer may be
    right by itself and in other scenes. For a joint to the world, the finding is then on the scene's transform.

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
    if not (joint and not joint.doubt and joint.enabled and joint.body0 is not joint.body1):
        return
    free, first, second = free_axes(prim), joint_frame(prim, 0), joint_frame(prim, 1)
    if not (free and first and second):
        return
    gap = _gap(first, second, free, prim.scene.meters_per_unit)
    twist = _twist(first, second, free)
    if (gap or twist) and not _may_be_apart(joint, (first, second)):
        yield _report(prim, (first, second), gap, twist)


def _gap(first: JointFrame, second: JointFrame, free: FreeAxes, meters_per_unit: float) -> Vector | None:
    """Return the offset between the frames along the locked axes, or None if it is too small to matter."""
    gap: Vector = [to - start for start, to in zip(first.origin, second.origin, strict=True)]
    if free.slides:
        if not first.axes:
            return None
        locked = [0.0 if index in free.slides else dot(gap, axis) for index, axis in enumerate(first.axes)]
        gap = combine(locked, first.axes)
    length = math.hypot(*gap)
    matters = _GAP_METERS < length * meters_per_unit < math.inf
    return gap if matters and length > _GAP_RELATIVE * math.hypot(*first.origin) else None


def _twist(first: JointFrame, second: JointFrame, free: FreeAxes) -> float | None:
    """Return the degrees between the frames that the joint cannot turn, or None if they are too few to matter."""
    if not first.axes or not second.axes or len(free.turns) > 1:
        return None
    cosines = [dot(ours, theirs) for ours, theirs in zip(first.axes, second.axes, strict=True)]
    angle = degrees_from_cosine(cosines[free.turns[0]] if free.turns else (sum(cosines) - 1) / 2)
    return angle if angle > _GAP_DEGREES else None


def _may_be_apart(joint: Joint, frames: tuple[JointFrame, JointFrame]) -> bool:
    """Whether the frames may start apart, or are apart only because of something that another rule reports."""
    # The other joints on the same pair of bodies free more axes.
    if parallel_joints.at(joint.prim) or joint.prim.has(*EQUALITIES):
        return True
    targets = [target for end in ENDS if (target := prim_at_end(joint.prim, end))]
    if not all(_is_placed(prim) for target in targets for prim in (target, *target.ancestors())):
        return True
    if len(joint.bodies) == 2 or not articulation_of(joint.prim):
        return False
    anchor = frames[1 if joint.body0 else 0]
    return not any(anchor.origin) and anchor.axes is not None and np.allclose(anchor.axes, IDENTITY)


def _is_placed(prim: Prim) -> bool:
    """Whether its transform at the default time is the one that was meant: not half typed, nor only animated."""
    if prim.doubt or not prim.has_known_type or BODY in misfits(prim.scene.catalog, prim.kind):
        return False
    order = prim.get("xformOpOrder")
    operations = [name.removeprefix("!invert!") for name in order] if isinstance(order, list) else []
    return all(name.startswith("!") or prim.get(name) is not None for name in operations)


def _report(joint: Prim, frames: tuple[JointFrame, JointFrame], gap: Vector | None, twist: float | None) -> Finding:
    names = LOCAL_POSITIONS if gap else LOCAL_ROTATIONS
    authored = [joint.value_site(name) for name in reversed(names) if joint.authored(name)]
    site = authored[0] if authored else joint.site()
    unit = unit_label(joint.kind.properties[LOCAL_POSITIONS[0]], joint.kind, joint.scene.meters_per_unit)
    amounts = [f"{math.hypot(*gap):.3g} {unit}"] if gap else []
    if twist:
        amounts.append(f"{twist:.3g}°")
    report = warning if _is_far(joint, gap, twist) else info
    apart = f"the two frames of {joint.name} are {join(amounts, 'and')} apart"
    message = (
        f"{apart}, which the joint does not allow, so its bodies jump when the simulation starts; "
        f"correct {join(names)}, or move the body"
    )
    related = [Related(other, "the other frame") for other in authored[1:]]
    placed = _placed_from_outside(joint, site.layer)
    if placed is None:
        fixes = (
            fix(
                f"Move the frame of body{end} onto that of body{1 - end}",
                *frame_changes(joint, site, frames, end, gap, bool(twist)),
            )
            for end in (1, 0)
        )
        return report(site, message, *fixes, related=related)
    prim, transform = placed
    world_end = next((end for end in (0, 1) if not prim_at_end(joint, ENDS[end])), None)
    if world_end is None:
        return report(site, message, related=[*related, Related(transform, f"{prim.name} is moved here")])
    changes = frame_changes(joint, site, frames, world_end, gap, bool(twist))
    values = [
        f"{Site('', each.address).property_name} = {format_value(each.value, each.type)}"
        for each in changes
        if isinstance(each, SetValue)
    ]
    message = (
        f"{prim.name} is moved here, but its joint to the world is not, so {apart} and it jumps back when the "
        f"simulation starts; override {joint.name} in this layer with {join(values or [names[world_end]], 'and')}"
    )
    return report(transform, message, related=[Related(site, "the joint's frame")])


def _placed_from_outside(joint: Prim, layer: str) -> tuple[Prim, Site] | None:
    """Return a prim and its transform, if a layer that references the joint's moves just one of the joint's ends."""
    scene = joint.scene
    ends = [prim_at_end(joint, end) for end in ENDS]
    first, second = ([end, *end.ancestors()] if end else [] for end in ends)
    for prim in (each for each in (*second, *first) if (each in first) != (each in second)):
        if prim.parent and np.allclose(prim.world, prim.parent.world):
            continue
        for name in prim.get("xformOpOrder") or ():
            opinion = prim.opinion(name)
            if opinion and layer in scene.referenced_layers(opinion.owner.layer):
                return prim, opinion.site()
    return None


def _is_far(prim: Prim, gap: Vector | None, twist: float | None) -> bool:
    joint, (least, most) = joints.at(prim), _FAR_METERS
    smallest = min((box.diagonal for box in map(whole_box, joint.bodies if joint else ()) if box), default=0.0)
    meters = math.hypot(*gap or ()) * prim.scene.meters_per_unit
    return meters > min(max(_FAR_SHARE * smallest, least), most) or (twist or 0) >= _FAR_DEGREES


def frame_changes(
    joint: Prim, site: Site, frames: tuple[JointFrame, JointFrame], end: int, gap: Vector | None, turn: bool
) -> list[Change | None]:
    """Put one frame on the other, leaving the bodies where they are."""
    frame, other = frames[end], frames[1 - end]
    turned = rotation_of(frame.matrix)
    if not turned:
        return []
    edit, changes = Edit(joint, site), []
    # Turning the first frame also turns the axes that the joint slides along.
    if gap or (turn and end == 0 and math.dist(frame.origin, other.origin) > 0):
        wanted = other.origin if turn or not gap else np.add(frame.origin, np.multiply(gap, -1 if end else 1))
        matrix = np.array(frame.matrix)[:, :3]
        changes.append(
            edit.set(LOCAL_POSITIONS[end], written(np.linalg.solve(matrix[:3].T, wanted - matrix[3]).tolist()))
        )
    if turn and other.axes:
        local = [[dot(axis, row) for row in turned] for axis in other.axes]
        changes.append(edit.set(LOCAL_ROTATIONS[end], written(quaternion_of(local))))
    return changes


def written(numbers: Vector) -> tuple[float, ...]:
    return tuple(tidy(round(number, 7)) + 0.0 for number in numbers)
