"""Lays a config's start state and actuators over the joints of its asset."""

import math
from collections.abc import Mapping

from newton_lsp.base.counting import count
from newton_lsp.base.findings import Related, Severity
from newton_lsp.catalog.engines import Engine
from newton_lsp.lab import codes
from newton_lsp.lab.configs import field_of
from newton_lsp.lab.overlay import Given, Overlay, PrimSpec
from newton_lsp.lab.values import UNKNOWN, Dictionary, Instance, Value
from newton_lsp.physics.dynamics.controls import controls_of
from newton_lsp.physics.dynamics.figures import figure
from newton_lsp.physics.joints.actuation import ACTUATOR, TARGETS
from newton_lsp.physics.joints.actuators import NEWTON_GAINS, newton_factors
from newton_lsp.physics.joints.axes import DRIVE, ONE_AXIS
from newton_lsp.physics.joints.dofs import Dof
from newton_lsp.physics.mechanisms.mechanism import EQUALITIES, Mechanism
from newton_lsp.physics.robot.axes import axes_of
from newton_lsp.physics.robot.data import JointAxis
from newton_lsp.physics.target.scene import target_of
from newton_lsp.stage.protocol import ConfigGroup

_STATE = "PhysicsJointStateAPI"
_OF_ASSET, _OF_GROUP = "no joint of the asset", "none of this actuator's joints"
_EXPLICIT = ("IdealPDActuatorCfg", "DCMotorCfg", "DelayedPDActuatorCfg", "RemotizedPDActuatorCfg")
_NETWORKS = ("ActuatorNetLSTMCfg", "ActuatorNetMLPCfg")
_GAINS = ("stiffness", "damping")
_TUNING = {
    ("armature",): {Engine.NEWTON: ("newton:armature", ""), Engine.PHYSX: ("physxJoint:armature", "PhysxJointAPI")},
    ("friction",): {Engine.NEWTON: ("newton:friction", "")},
    ("viscous_friction",): {Engine.NEWTON: ("newton:damping", "")},
    ("joint_velocity_limit", "velocity_limit_sim"): {
        Engine.NEWTON: ("newton:velocityLimit", ""),
        Engine.PHYSX: ("physxJoint:maxJointVelocity", "PhysxJointAPI"),
    },
}
"""The names that one field of an actuator has had, with the attribute and the API that each engine reads it from."""


def named_dofs(mechanism: Mechanism, engine: Engine) -> dict[str, Dof]:
    """Return the degrees of freedom by Isaac Lab's names. Those of a joint with several are numbered, as in "hip:0"."""
    named = {}
    for joint in mechanism.joints:
        dofs = [] if joint.prim.has(*EQUALITIES) else list(axes_of(joint.prim, engine))
        for index, dof in enumerate(dofs):
            named[f"{joint.prim.name}:{index}" if dofs[1:] else joint.prim.name] = dof
    return named


class JointLayer:
    def __init__(self, overlay: Overlay, mechanism: Mechanism) -> None:
        self._overlay = overlay
        self._target = target_of(mechanism.bodies[0].scene)
        self._engine = self._target.engine
        self.dofs = named_dofs(mechanism, self._engine)
        overlay.joints = {name: (dof.joint.path, dof.name) for name, dof in self.dofs.items()}
        self._starts: dict[str, Given] = {}
        self._speed_limits = {name: self._axis(name).velocity_limit.value for name in self.dofs}

    def lay(self) -> None:
        self._lay_start_pose()
        actuators, groups = self._overlay.config.field("actuators"), dict[str, Value]()
        if actuators and not isinstance(actuators.data, Dictionary):
            self._lose_gains(list(self.dofs), Value(UNKNOWN, actuators.place), "actuators")
        elif actuators:
            for _, group in actuators.data.values():
                self._lay_group(group, groups)
        has_bad_name = any(each.site.property_name == "joint_names_expr" for each in self._overlay.findings)
        for name, dof in self.dofs.items():
            self._aim_at_start(name)
            if has_bad_name and name not in groups:  # It may be the joint that was meant.
                self._overlay.doubt(dof.joint.path, *map(dof.drive_attribute, _GAINS))
        self._lay_start_speeds()

    def _axis(self, name: str) -> JointAxis:
        dof = self.dofs[name]
        return axes_of(dof.joint, self._engine)[dof]

    def _unit(self, dof: Dof) -> float:
        return math.radians(1) if dof.turns else dof.joint.scene.meters_per_unit

    # The start state

    def _lay_start_pose(self) -> None:
        """Start each joint where the config says, and at 0 where it says nothing, whatever the asset has."""
        overlay, config = self._overlay, self._overlay.config
        written = config.field("init_state", "joint_pos")
        errors = len(overlay.findings)
        given = overlay.by_joint(written, list(self.dofs), "joint_pos", _OF_ASSET)
        has_bad_key = any(each.code == codes.NO_MATCH for each in overlay.findings[errors:])
        default = Given(0.0, written or Value(None, config.place), "joint_pos")
        outside: dict[Given, list[str]] = {}
        for name, dof in self.dofs.items():
            start = self._starts[name] = given.get(name, default)
            attributes = self._write_state(dof, "position", start)
            axis = self._axis(name)
            lower, upper = axis.lower_limit.value, axis.upper_limit.value
            # Isaac Lab compares numbers of single precision.
            if lower <= upper and max(lower - start.number, start.number - upper) > 1e-6:
                overlay.doubt(dof.joint.path, *attributes, dof.drive_attribute("targetPosition"))
                if name in given or not has_bad_key:
                    outside.setdefault(start._replace(value=Value(name in given, start.value.place)), []).append(name)
        for start, names in outside.items():
            self._report_outside(start, names)

    def _report_outside(self, start: Given, names: list[str]) -> None:
        """Report the joints that one number starts outside their limits. Its data says whether it is written."""
        axis = self._axis(names[0])
        lower, upper, unit = axis.lower_limit.value, axis.upper_limit.value, "rad" if axis.turns else "m"
        advice = "start it within them"
        if not start.value.data:
            advice = "name it in joint_pos, since a joint that is not named starts at 0"
        elif axis.turns and lower <= math.radians(start.number) <= upper:
            advice = f"joint_pos is in radians, so write math.radians({start.number:g})"
        others = f", like {count(len(names) - 1, 'more joint')}" if names[1:] else ""
        message = (
            f"{names[0]} starts at {figure(start.number, 4)} {unit}, outside its limits of {figure(lower, 4)} to "
            f"{figure(upper, 4)}{others}, so Isaac Lab raises at start-up; {advice}"
        )
        self._overlay.report(codes.START_OUTSIDE, Severity.ERROR, start.value, "joint_pos", message)

    def _lay_start_speeds(self) -> None:
        """Check the start speeds. They are not laid over the asset, since the trials start from rest."""
        written = self._overlay.config.field("init_state", "joint_vel")
        if written is None or written.is_unknown:
            return
        for name, speed in self._overlay.by_joint(written, list(self.dofs), "joint_vel", _OF_ASSET).items():
            if abs(speed.number) > (limit := self._speed_limits[name]):
                message = (
                    f"{name} starts at a speed of {figure(speed.number)}, above its limit of {figure(limit)}, so Isaac "
                    "Lab raises at start-up"
                )
                self._overlay.report(codes.START_OUTSIDE, Severity.ERROR, speed.value, "joint_vel", message)
                return

    def _write_state(self, dof: Dof, quantity: str, given: Given) -> list[str]:
        """Write the attributes that an engine may take the state from, and return their names."""
        joint, written = dof.joint, []
        own, standard = f"newton:{dof.name}:{quantity}", f"state:{dof.name}:physics:{quantity}"
        if given.number or joint.authored(own) or joint.authored(standard):
            takes_state = dof.name in joint.scene.catalog.instances_for(_STATE, joint.kind) and "trans" not in dof.name
            if takes_state:
                self._overlay.write_number(joint, standard, given, f"{_STATE}:{dof.name}", self._unit(dof))
                written.append(standard)
            if joint.authored(own) or not takes_state:
                self._overlay.write_number(joint, own, given, factor=self._unit(dof))
                written.append(own)
        return written or [standard]

    # Actuators

    def _lay_group(self, group: Value, groups: dict[str, Value]) -> None:
        """Lay one actuator config. `groups` has the expression by which an earlier one took each joint."""
        overlay, listed = self._overlay, field_of(group, "joint_names_expr")
        expressions = (
            listed.data if listed and isinstance(listed.data, list) else [listed or Value(UNKNOWN, group.place)]
        )
        matched = overlay.match(expressions, list(self.dofs), "joint_names_expr", _OF_ASSET)
        if matched is None:
            self._lose_gains([name for name in self.dofs if name not in groups], Value(UNKNOWN, group.place), "")
            return
        if taken := next((name for name in matched if name in groups), None):
            message = f"{taken} belongs to an earlier actuator too, and Isaac Lab refuses that; narrow one of the two"
            related = Related(overlay.site(groups[taken], "joint_names_expr"), "the earlier actuator")
            overlay.report(codes.MATCHED_TWICE, Severity.ERROR, matched[taken], "joint_names_expr", message, related)
        groups.update(matched)
        if matched and listed:
            fields = {name: overlay.site(value, name) for name, value in group.data.fields.items()}
            overlay.groups.append(ConfigGroup(tuple(matched), fields["joint_names_expr"], fields))
            self._lay_tuning(group, list(matched))
            self._lay_motors(group, list(matched))

    def _field(self, group: Value, names: list[str], *spellings: str) -> dict[str, Given]:
        """Return the first of these fields that the group has, for each joint. A dictionary gives the others 0."""
        spelling = next((each for each in spellings if field_of(group, each)), spellings[0])
        written, errors = field_of(group, spelling), len(self._overlay.findings)
        given = self._overlay.by_joint(written, names, spelling, _OF_GROUP)
        if written is None or len(given) == len(names):
            return given
        left_out, has_bad_key = [name for name in names if name not in given], len(self._overlay.findings) > errors
        is_grave = spelling == "stiffness" or "limit" in spelling or "effort" in spelling
        if is_grave and not has_bad_key:
            others = f" and {count(len(left_out) - 1, 'more joint')}" if left_out[1:] else ""
            message = f"no key matches {left_out[0]}{others}, so Isaac Lab sets {spelling} to 0 there; add a key"
            self._overlay.report(codes.LEFT_AT_ZERO, Severity.WARNING, written, spelling, message)
        zero = Given(0.0, written, spelling, is_reported=is_grave or has_bad_key)
        return given | dict.fromkeys(left_out, zero)

    def _lay_tuning(self, group: Value, names: list[str]) -> None:
        for spellings, attributes in _TUNING.items():
            for name, given in self._field(group, names, *spellings).items():
                if "velocity" in given.name:
                    self._speed_limits[name] = given.number
                for engine in self._target.engines & attributes.keys():
                    attribute, api = attributes[engine]
                    self._overlay.write_number(self.dofs[name].joint, attribute, given, api)

    def _lay_motors(self, group: Value, names: list[str]) -> None:
        assert isinstance(group.data, Instance)
        kind = group.data.kind
        if kind not in ("ImplicitActuatorCfg", *_EXPLICIT):
            reason = "come from a network" if kind in _NETWORKS else "come from a class that newton-lsp does not know"
            self._overlay.report_unknown(group, f"the efforts of this {kind or 'actuator'}", reason)
            self._lose_gains(names, Value(UNKNOWN, group.place), "")
            return
        is_explicit = kind in _EXPLICIT
        fields = {setting: self._field(group, names, setting) for setting in _GAINS}
        of_solver = ("joint_effort_limit", "effort_limit_sim")
        fields["maxForce"] = self._field(group, names, *of_solver, *(() if is_explicit else ("effort_limit",)))
        limits = [fields["maxForce"]]
        if is_explicit:
            limits += [self._field(group, names, "actuator_effort_limit", "effort_limit")]
            limits += [self._field(group, names, "saturation_effort")]
        for name in names:
            given = {setting: by_joint[name] for setting, by_joint in fields.items() if name in by_joint}
            if is_explicit:
                given = self._with_assets_values(name, given, [each[name] for each in limits if name in each], group)
            if is_explicit and Engine.PHYSX not in self._target.engines and self.dofs[name].joint.type in ONE_AXIS:
                self._write_actuator(name, given, group)
            else:
                self._write_drive(name, given)

    def _with_assets_values(
        self, name: str, given: Mapping[str, Given], limits: list[Given], group: Value
    ) -> dict[str, Given]:
        """Complete the gains of an explicit actuator from the asset, and give it the lowest of its force limits."""
        dof = self.dofs[name]
        controls = controls_of(dof.joint, self._engine)[dof]
        gains = [sum(motor.gains(0.0)[index] for motor in controls.motors) for index in (0, 1)]
        of_asset = {
            setting: Given(gain, group, f"the asset's {setting}") for setting, gain in zip(_GAINS, gains, strict=True)
        }
        if not any(each.name in ("actuator_effort_limit", "effort_limit") for each in limits):
            limits = [*limits, Given(controls.max_force, group, "the asset's force limit")]
        lowest = min(limits, key=lambda each: (not math.isnan(each.number), each.number))
        return of_asset | dict(given) | {"maxForce": lowest}

    def _lose_gains(self, names: list[str], unknown: Value, field: str) -> None:
        if field:
            self._overlay.report_unknown(unknown, field)
        for name in names:
            self._write_drive(name, {setting: Given(math.nan, unknown, setting) for setting in _GAINS})

    def _write_drive(self, name: str, given: Mapping[str, Given]) -> None:
        """Set the solver's drive, which takes the place of the asset's actuators."""
        dof = self.dofs[name]
        joint, api = dof.joint, f"{DRIVE}:{dof.name}"
        if dof.name not in joint.scene.catalog.instances_for(DRIVE, joint.kind):
            self._overlay.report_unknown(self._starts[name].value, f"the drive of {joint.described}", "is not modelled")
            return
        for setting, number in given.items():
            self._overlay.write_number(joint, dof.drive_attribute(setting), number, api)
        if "stiffness" in given:
            for motor in self._axis(name).actuators:
                if not motor.shared:
                    self._overlay.spec(motor.prim).is_active = False
            if joint.token(dof.drive_attribute("type")) == "acceleration" and self._engine is Engine.NEWTON:
                self._overlay.write(joint, dof.drive_attribute("type"), "force")

    def _aim_at_start(self, name: str) -> None:
        """Give a drive the start pose as its target. A task's actions are offsets from there."""
        dof, overlay, start = self.dofs[name], self._overlay, self._starts[name].number
        spec = overlay.specs.get(dof.joint.path)
        if dof.has_drive or (spec and f"{DRIVE}:{dof.name}" in spec.apis):
            overlay.write(dof.joint, dof.drive_attribute("targetPosition"), start / self._unit(dof))
            overlay.write(dof.joint, dof.drive_attribute("targetVelocity"), 0.0)
            if math.isnan(start):
                overlay.doubt(dof.joint.path, dof.drive_attribute("targetPosition"))

    def _write_actuator(self, name: str, given: Mapping[str, Given], group: Value) -> None:
        """Switch the solver's drive off, and add an actuator that computes the effort before each step."""
        dof, overlay = self.dofs[name], self._overlay
        self._write_drive(name, {setting: Given(0.0, group, setting) for setting in _GAINS})
        overlay.write(dof.joint, dof.drive_attribute("maxForce"), math.inf)
        for setting in _GAINS:
            del overlay.values[f"{dof.joint.path}.{dof.drive_attribute(setting)}"]
        path, (gain, effort) = f"{dof.joint.path}/actuator", newton_factors(dof.joint)
        spec = overlay.specs[path] = PrimSpec(ACTUATOR, ["NewtonPDControlAPI"], {TARGETS: dof.joint.path})
        attributes = {NEWTON_GAINS[0]: (given["stiffness"], gain), NEWTON_GAINS[1]: (given["damping"], gain)}
        if given["maxForce"].number != math.inf:
            spec.apis.append("NewtonMaxEffortClampingAPI")
            attributes["newton:maxEffort"] = given["maxForce"], effort
        for attribute, (number, factor) in attributes.items():
            spec.values[attribute] = number.number / factor
            overlay.note(f"{path}.{attribute}", number)
