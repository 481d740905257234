"""Isaac Lab configs for the example arm. The second starts its elbow at an angle in degrees, not in radians."""

from pathlib import Path

import isaaclab.sim as sim_utils
from isaaclab.actuators import ImplicitActuatorCfg
from isaaclab.assets import ArticulationCfg

ARM_CFG = ArticulationCfg(
    spawn=sim_utils.UsdFileCfg(usd_path=str(Path(__file__).parent / "arm.usda")),
    init_state=ArticulationCfg.InitialStateCfg(joint_pos={"Shoulder": 0.3}),
    actuators={"arm": ImplicitActuatorCfg(joint_names_expr=[".*"], stiffness=400.0, damping=40.0)},
)

BENT_CFG = ARM_CFG.replace(init_state=ArticulationCfg.InitialStateCfg(joint_pos={"Elbow": 45}))
