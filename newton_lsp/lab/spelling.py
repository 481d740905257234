"""Finds the fields of a config that are near misses of one that changes the physics."""

from newton_lsp.base.findings import Severity
from newton_lsp.catalog.spelling import near_miss
from newton_lsp.lab import codes
from newton_lsp.lab.overlay import Overlay
from newton_lsp.lab.values import Dictionary, Instance, Value

_FIELDS = (
    "spawn", "usd_path", "variants", "scale", "fix_root_link", "rigid_props", "mass_props", "articulation_props",
    "disable_gravity", "density", "enabled_self_collisions", "init_state", "joint_pos", "joint_vel", "actuators",
    "joint_names_expr", "stiffness", "damping", "armature", "friction", "viscous_friction", "saturation_effort",
    "effort_limit", "effort_limit_sim", "joint_effort_limit", "actuator_effort_limit",
    "velocity_limit", "velocity_limit_sim", "joint_velocity_limit", "actuator_velocity_limit",
)  # fmt: skip
_LONG_NAME = 10
"""A name of this length may have two slips, and a shorter one only one."""


def report_misspelt_fields(overlay: Overlay) -> None:
    pending, seen = [Value(overlay.config.instance, overlay.config.place)], set()
    for owner in pending:
        data = owner.data
        if id(data) in seen:
            continue
        seen.add(id(data))
        if isinstance(data, Dictionary):
            pending += (entry.value for entry in data.values())
        elif isinstance(data, list):
            pending += data
        elif isinstance(data, Instance) and "isaac" in data.class_name:
            pending += data.fields.values()
            _report_in(overlay, data)


def _report_in(overlay: Overlay, instance: Instance) -> None:
    for name, value in instance.fields.items():
        if name in _FIELDS or name in instance.declared or name.startswith("_"):
            continue
        if guess := near_miss(name, _FIELDS, 2 if len(name) >= _LONG_NAME else 1):
            message = (
                f"{instance.kind} has no field {name}, so Isaac Lab raises or ignores it; did you mean {guess.name}?"
            )
            overlay.report(codes.MISSPELT_FIELD, Severity.ERROR, value, name, message)
