"""A mimic joint whose coupling does not fit its limits."""

import math
from collections.abc import Iterator

from newton_lsp.base.findings import Finding, Related
from newton_lsp.physics.attributes.parameters import si_number
from newton_lsp.physics.dynamics.controls import controls_of, leaders
from newton_lsp.physics.dynamics.figures import travel
from newton_lsp.physics.joints.axes import ONE_AXIS
from newton_lsp.physics.joints.dofs import mimic_of
from newton_lsp.physics.target.scene import target_of
from newton_lsp.rules.fixes import Edit, fix
from newton_lsp.rules.registry import rule
from newton_lsp.rules.reporting import info, show, warning
from newton_lsp.stage.types import Prim

_LEAST_SHARE, _FITTING_SHARE = 0.75, 0.9


@rule("PHYSICS.JT.010", "follower-leaves-limits", on=("NewtonMimicAPI", "PhysxMimicJointAPI"))
def follower_leaves_limits(prim: Prim) -> Iterator[Finding]:
    """A mimic joint's gearing sends it outside its own limits, so it holds its leader back.

    The gearing and the offset turn the leader's range into a range of the follower. If the follower's limits allow
    less than three quarters of that, the coupling and the limits fight, and a gripper stops short. The usual cause is a
    limit that was copied from another joint, or a sign: Newton's follower moves by the gearing times its leader, and
    PhysX's by the negative of that. The fix is offered if the other sign fits. Up to nine tenths
    it is an info.

    Bad:

    ```usda
    def PhysicsRevoluteJoint "left"
    {
        float physics:lowerLimit = 0
        float physics:upperLimit = 45
    }
    def PhysicsRevoluteJoint "right" (prepend apiSchemas = ["NewtonMimicAPI"])
    {
        float physics:lowerLimit = -45
        float physics:upperLimit = 0
        rel newton:mimicJoint = </left>
        float newton:mimicCoef1 = 1
    }
    ```

    Good:

    ```usda
    def PhysicsRevoluteJoint "left"
    {
        float physics:lowerLimit = 0
        float physics:upperLimit = 45
    }
    def PhysicsRevoluteJoint "right" (prepend apiSchemas = ["NewtonMimicAPI"])
    {
        float physics:lowerLimit = -45
        float physics:upperLimit = 0
        rel newton:mimicJoint = </left>
        float newton:mimicCoef1 = -1
    }
    ```
    """
    following, mimic = leaders.at(prim), mimic_of(prim)
    if not following or not mimic:
        return
    pair = prim, following.leader
    found = [each for joint in pair for each in controls_of(joint, target_of(prim.scene).engine).values()]
    if len(found) != 2 or not all(joint.type in ONE_AXIS for joint in pair):
        return
    own, leader = found
    length = abs(following.gearing) * (leader.upper - leader.lower)
    if not 0 < length < math.inf or not own.lower < own.upper:
        return
    offset = mimic.sign * si_number(prim, mimic.offset, 0.0)

    def asked(gearing: float) -> list[float]:
        return sorted(gearing * position + offset for position in (leader.lower, leader.upper))

    def allowed_share(gearing: float) -> float:
        low, high = asked(gearing)
        return (own.clamped(high) - own.clamped(low)) / length

    if not allowed_share(following.gearing) < _FITTING_SHARE:
        return
    site = prim.value_site(mimic.gearing if prim.authored(mimic.gearing) else mimic.leader)
    low, high, lower, upper = (travel(each, own.turns) for each in (*asked(following.gearing), own.lower, own.upper))
    other_sign = -(prim.number(mimic.gearing) or 1.0)
    advice, repair = "correct the gearing or the limits", None
    if allowed_share(-following.gearing) > _FITTING_SHARE:
        advice = f"a gearing of {show(other_sign)} would fit them"
        repair = fix(f"Change the gearing to {show(other_sign)}", Edit(prim, site).set(mimic.gearing, other_sign))
    yield (warning if allowed_share(following.gearing) < _LEAST_SHARE else info)(
        site,
        f"{following.leader.name} takes {prim.name} from {low} to {high}, but its limits are {lower} to {upper}, so "
        f"it holds its leader back; {advice}",
        repair,
        related=[Related(following.leader.site(), "the leader")],
    )
