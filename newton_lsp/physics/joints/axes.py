"""The axes that a joint moves along and about, with their limits and drives."""

from newton_lsp.stage.types import Prim

AXIS = "physics:axis"
AXIS_INDEX = {"X": 0, "Y": 1, "Z": 2}
DRIVE = "PhysicsDriveAPI"
LIMIT = "PhysicsLimitAPI"
LIMITS = ("physics:lowerLimit", "physics:upperLimit")
ONE_AXIS = {"PhysicsRevoluteJoint": "angular", "PhysicsPrismaticJoint": "linear"}


def is_locked(joint: Prim, axis: str) -> bool:
    """Whether an axis of a generic joint has a lower limit above its upper one."""
    if not joint.has(f"{LIMIT}:{axis}"):
        return False
    low, high = (joint.number(f"limit:{axis}:physics:{bound}") for bound in ("low", "high"))
    return low is not None and high is not None and low > high
