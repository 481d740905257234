"""What moves a joint in Newton besides its drive: an actuator, or the joint that it mimics."""

from newton_lsp.stage.derived import Table
from newton_lsp.stage.types import Prim, Scene

ACTUATOR, TARGETS = "NewtonActuator", "newton:targets"
MIMIC_API, LEADER, MIMIC_ENABLED = "NewtonMimicAPI", "newton:mimicJoint", "newton:mimicEnabled"


@Table
def actuated_joints(scene: Scene) -> dict[Prim, bool]:
    """Mark each joint that a Newton actuator targets."""
    targets = (scene.prim(path) for actuator in scene.prims(ACTUATOR) for path in actuator.targets(TARGETS))
    return {joint: True for joint in targets if joint}
