"""What moves a joint in Newton besides its drive: an actuator, or the joint that it mimics."""

from newton_lsp.stage.cache import Assembly
from newton_lsp.stage.derived import Table
from newton_lsp.stage.types import Prim

ACTUATOR, TARGETS = "NewtonActuator", "newton:targets"
MIMIC_API, LEADER, MIMIC_ENABLED = "NewtonMimicAPI", "newton:mimicJoint", "newton:mimicEnabled"


@Table
def actuated_joints(assembly: Assembly) -> dict[Prim, bool]:
    """Mark each joint that a Newton actuator targets."""
    targets = (
        actuator.scene.prim(path) for actuator in assembly.having(ACTUATOR) for path in actuator.targets(TARGETS)
    )
    return {joint: True for joint in targets if joint}
