"""A joint that is not the mirror image of its twin on the robot's other side."""

import math
from collections.abc import Iterator
from typing import NamedTuple

from newton_lsp.base.findings import Finding, Related
from newton_lsp.physics.dynamics.controls import controls_of
from newton_lsp.physics.dynamics.data import Controls
from newton_lsp.physics.dynamics.figures import figure, travel
from newton_lsp.physics.joints.axes import AXIS, LIMITS, ONE_AXIS
from newton_lsp.physics.joints.dofs import dofs_of
from newton_lsp.physics.mechanisms.mechanism import joints
from newton_lsp.physics.mechanisms.twins import Twins, is_on_right, twins_around
from newton_lsp.physics.space.geometry import degrees_from_cosine
from newton_lsp.physics.target.scene import target_of
from newton_lsp.rules.registry import rule
from newton_lsp.rules.reporting import info
from newton_lsp.stage.types import Prim

_ALIGNED = math.cos(math.radians(30))
_SAME = 1e-3
_LOPSIDED_SHARE = 0.2


class _Sides(NamedTuple):
    left: Controls
    right: Controls
    sign: float
    """The left joint's position times this mirrors it on the right."""

    @property
    def has_mirrored_target(self) -> bool:
        return math.isclose(self.right.target, self.sign * self.left.target, abs_tol=_SAME)


@rule("PHYSICS.JT.011", "twins-differ", on=tuple(ONE_AXIS))
def twins_differ(prim: Prim) -> Iterator[Finding]:
    """A joint is not the mirror image of its twin on the robot's other side.

    Two joints are twins if their links' names differ only in left and right, or in `l_` and `r_`. The robot must have
    two such pairs or more, all placed symmetrically about one plane. The file cannot tell which side is wrong, so the
    finding is on the right one. A robot need not be symmetric, so it is an info. These are reported:

    - The axes are more than 30° from mirroring each other, while those of most other pairs do.
    - A lopsided range is exactly the reverse of its mirror image, as when limits are copied across without their
      signs. Two limbs whose joints all lie equally far apart may be copies of one limb, and are left out.
    - A target is exactly the reverse of its mirror image, while all other targets mirror each other, and not all are 0.

    Bad:

    ```usda
    def Xform "body" (prepend apiSchemas = ["PhysicsRigidBodyAPI"]) {}
    def Xform "left_wing" (prepend apiSchemas = ["PhysicsRigidBodyAPI"]) {}
    def Xform "right_wing" (prepend apiSchemas = ["PhysicsRigidBodyAPI"]) {}
    def Xform "left_fin" (prepend apiSchemas = ["PhysicsRigidBodyAPI"]) {}
    def Xform "right_fin" (prepend apiSchemas = ["PhysicsRigidBodyAPI"]) {}
    def PhysicsRevoluteJoint "left_wing_joint"
    {
        rel physics:body0 = </body>
        rel physics:body1 = </left_wing>
        point3f physics:localPos0 = (0, 0.2, 0)
        point3f physics:localPos1 = (0, 0.2, 0)
        uniform token physics:axis = "X"
    }
    def PhysicsRevoluteJoint "right_wing_joint"
    {
        rel physics:body0 = </body>
        rel physics:body1 = </right_wing>
        point3f physics:localPos0 = (0, -0.2, 0)
        point3f physics:localPos1 = (0, -0.2, 0)
        uniform token physics:axis = "X"
    }
    def PhysicsRevoluteJoint "left_fin_joint"
    {
        rel physics:body0 = </body>
        rel physics:body1 = </left_fin>
        point3f physics:localPos0 = (-1, 0.1, 0)
        point3f physics:localPos1 = (-1, 0.1, 0)
        uniform token physics:axis = "X"
    }
    def PhysicsRevoluteJoint "right_fin_joint"
    {
        rel physics:body0 = </body>
        rel physics:body1 = </right_fin>
        point3f physics:localPos0 = (-1, -0.1, 0)
        point3f physics:localPos1 = (-1, -0.1, 0)
        uniform token physics:axis = "Z"
    }
    ```

    Good:

    ```usda
    def Xform "body" (prepend apiSchemas = ["PhysicsRigidBodyAPI"]) {}
    def Xform "left_wing" (prepend apiSchemas = ["PhysicsRigidBodyAPI"]) {}
    def Xform "right_wing" (prepend apiSchemas = ["PhysicsRigidBodyAPI"]) {}
    def Xform "left_fin" (prepend apiSchemas = ["PhysicsRigidBodyAPI"]) {}
    def Xform "right_fin" (prepend apiSchemas = ["PhysicsRigidBodyAPI"]) {}
    def PhysicsRevoluteJoint "left_wing_joint"
    {
        rel physics:body0 = </body>
        rel physics:body1 = </left_wing>
        point3f physics:localPos0 = (0, 0.2, 0)
        point3f physics:localPos1 = (0, 0.2, 0)
        uniform token physics:axis = "X"
    }
    def PhysicsRevoluteJoint "right_wing_joint"
    {
        rel physics:body0 = </body>
        rel physics:body1 = </right_wing>
        point3f physics:localPos0 = (0, -0.2, 0)
        point3f physics:localPos1 = (0, -0.2, 0)
        uniform token physics:axis = "X"
    }
    def PhysicsRevoluteJoint "left_fin_joint"
    {
        rel physics:body0 = </body>
        rel physics:body1 = </left_fin>
        point3f physics:localPos0 = (-1, 0.1, 0)
        point3f physics:localPos1 = (-1, 0.1, 0)
        uniform token physics:axis = "X"
    }
    def PhysicsRevoluteJoint "right_fin_joint"
    {
        rel physics:body0 = </body>
        rel physics:body1 = </right_fin>
        point3f physics:localPos0 = (-1, -0.1, 0)
        point3f physics:localPos1 = (-1, -0.1, 0)
        uniform token physics:axis = "X"
    }
    ```
    """
    joint = joints.at(prim)
    pairs = twins_around(prim) if joint and joint.body1 and is_on_right(joint.body1) else {}
    twins = pairs.get(prim)
    if twins is None:
        return
    others = [each for each in pairs.values() if each is not twins]
    if abs(twins.cosine) < _ALIGNED:
        if 2 * sum(abs(each.cosine) >= _ALIGNED for each in others) > len(others):
            yield from _other_axis(twins)
    elif sides := _sides(twins):
        if any(abs(each.separation - twins.separation) > _SAME for each in others):
            yield from _reversed_range(twins, sides)
        yield from _reversed_target(twins, sides, others)


def _sides(twins: Twins) -> _Sides | None:
    engine = target_of(twins.left.scene).engine
    found = [each for joint in (twins.left, twins.right) for each in controls_of(joint, engine).values()]
    return _Sides(found[0], found[1], math.copysign(1, twins.cosine)) if len(found) == 2 else None


def _other_axis(twins: Twins) -> Iterator[Finding]:
    left, right = twins.left, twins.right
    # An axis that is misspelt or left out on one side only has its own finding.
    if left.authored(AXIS) == right.authored(AXIS):
        yield info(
            right.value_site(AXIS),
            f"the axis of {right.name} is {figure(degrees_from_cosine(abs(twins.cosine)), 2)}° from the mirror image "
            f"of that of {left.name}, so the two sides move differently; if they should not, correct one axis",
            related=[Related(left.value_site(AXIS), "its twin")],
        )


def _reversed_range(twins: Twins, sides: _Sides) -> Iterator[Finding]:
    left, right, sign = sides
    low, high = sorted((sign * left.lower, sign * left.upper))
    is_lopsided = abs(low + high) > _LOPSIDED_SHARE * (high - low) > 0
    if is_lopsided and math.dist((right.lower, right.upper), (-high, -low)) < _SAME:
        ends = [travel(each, right.turns) for each in (right.lower, right.upper, low, high)]
        yield info(
            twins.right.value_site(LIMITS[0]),
            f"{twins.right.name} moves from {ends[0]} to {ends[1]}, but the mirror image of {twins.left.name} moves "
            f"from {ends[2]} to {ends[3]}, so one of them may bend the wrong way; if so, reverse its limits",
            related=[Related(twins.left.value_site(LIMITS[0]), "its twin")],
        )


def _reversed_target(twins: Twins, sides: _Sides, others: list[Twins]) -> Iterator[Finding]:
    left, right, sign = sides
    if sides.has_mirrored_target or not math.isclose(right.target, -sign * left.target, abs_tol=_SAME):
        return
    # A target outside the limits has its own finding.
    if any(each.clamped(each.target) != each.target for each in (left, right)):
        return
    rest = [each for each in map(_sides, others) if each]
    if all(each.has_mirrored_target for each in rest) and any(each.left.target for each in rest):
        name = dofs_of(twins.right)[0].drive_attribute("targetPosition")
        yield info(
            twins.right.value_site(name),
            f"{twins.right.name} aims at {travel(right.target, right.turns)}, but the mirror image of "
            f"{twins.left.name} at {travel(-right.target, right.turns)}, while the rest of the pose is symmetric; "
            "one of the two may have the wrong sign",
            related=[Related(twins.left.value_site(name), "its twin")],
        )
