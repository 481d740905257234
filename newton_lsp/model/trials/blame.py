"""Finds the line that is most likely at fault when a run diverges or a servo misses its target."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from newton_lsp.base.findings import Finding, Observation, Related, Remedy, Severity, Site, Subject
from newton_lsp.model.places import collider_name, prim_name
from newton_lsp.model.trials import results
from newton_lsp.model.trials.rig import WORLD, Rig
from newton_lsp.model.trials.run import Diverged, Run
from newton_lsp.model.trials.servos import TOLERANCE, Follower, Servos, Tracking
from newton_lsp.model.trials.simulator import Contact, Servo
from newton_lsp.model.trials.verdict import observed
from newton_lsp.model.trials.wording import amount, overlap, solver_and_step
from newton_lsp.physics.dynamics.figures import figure

_ACTUATOR_TARGETS = {"MjcActuator": "mjc:target", "NewtonActuator": "newton:targets"}
_ACTUATOR_SETTINGS = {
    "stiffness": ("mjc:gainPrm", "mjc:biasPrm", "newton:kp"),
    "damping": ("mjc:biasPrm", "newton:kd"),
    "maxForce": ("mjc:forceRange:max", "newton:maxEffort", "newton:maxMotorEffort"),
}
_GROSS_ERROR = 3 * TOLERANCE
_FAR_JOINTS = 3
_DEEP_CONTACT = 1e-3
_SATURATED = 0.95
_NEARLY_UNSTABLE = 0.25
"""A drive with this growth at the start pose may pass 1 in another pose, or when other joints give way."""


class Suspect(NamedTuple):
    """The explanation of a failure."""

    site: Site
    prim: str
    words: str
    """The end of the message: why it happens, and the way out."""
    subject: Subject = Subject.DRIVE
    may_be_meant: bool = False
    remedy: Remedy | None = None
    joints: tuple[str, ...] = ()

    def needing(self, remedy: Remedy, *joints: str) -> "Suspect":
        """Say which change of gains may help, and for which joints or tendons."""
        return self._replace(remedy=remedy, joints=joints)


def divergence(rig: Rig, error: Diverged) -> Finding:
    run, simulator = error.run, error.run.simulator
    servos = Servos(rig, simulator)
    prim, turns = error.prim, error.dof is not None and servos.axis(error.dof).turns
    speed = f"{figure(error.speed)} {'rad' if turns else 'm'}/s"
    event = f"runs away at {speed}" if math.isfinite(error.speed) else "goes non-finite"
    words = "check its mass, stiffness and damping, or shorten the step"
    fallback = Suspect(rig.places.site(prim), prim, words, Subject.JOINT | Subject.MASS | Subject.DEFORMABLE)
    fallback = fallback.needing(Remedy.MORE_ARMATURE, prim)
    cause = (
        _unstable_servo(servos, run, prim)
        or _start_outside_limits(servos, run, error.dof)
        or _start_overlap(rig, run, prim)
        or fallback
    )
    evidence = f"{prim_name(prim)} {event} after {figure(run.time)} s {solver_and_step(simulator)}"
    return finding_of(servos, results.DIVERGED, Severity.ERROR, evidence, cause, prim)


def miss(servos: Servos, run: Run, tracking: Tracking, code: str) -> Finding:
    """Report a servo that is not on target at the end of a run."""
    servo = servos[tracking.servo]
    name, turns = prim_name(servo.prim), servos.axis(servo.dof).turns
    target, where = amount(tracking.target, turns), solver_and_step(run.simulator)
    if tracking.is_oscillating and not _is_overloaded(servo, tracking):
        return _jitter(servos, run, tracking)
    cause = (
        _follower_at_limit(servos, tracking)
        or _obstacle(servos, run, tracking)
        or _target_velocity(servos, tracking)
        or _weak_servo(servos, tracking)
    )
    position = f"{amount(tracking.position, turns)} after {figure(run.time)} s"
    evidence = f"{name}, with its target at {target}, is at {position} {where}"
    is_grave = tracking.error > _GROSS_ERROR and not cause.may_be_meant
    return finding_of(servos, code, Severity.WARNING if is_grave else Severity.INFO, evidence, cause, servo.prim)


def stray_follower(servos: Servos, run: Run, follower: Follower) -> Finding:
    """Report a follower that is not where its leader's position puts it."""
    joint, turns = servos.joint(follower.dof), servos.axis(follower.dof).turns
    leader_position = float(run.now.positions[follower.leader])
    words = "check that the solver enforces mimic joints, and that no drive or contact holds this one back"
    cause = _outside_limits(servos, follower, leader_position)
    cause = cause or Suspect(mimic_site(servos.rig, joint), joint, words, Subject.GEARING).needing(
        Remedy.MORE_ARMATURE, joint
    )
    evidence = (
        f"{prim_name(joint)} is at {amount(run.now.positions[follower.dof], turns)}, not "
        f"{amount(follower.position_for(leader_position), turns)}, with its leader "
        f"{prim_name(servos.joint(follower.leader))} at {amount(leader_position, servos.axis(follower.leader).turns)}, "
        f"{solver_and_step(run.simulator)}"
    )
    return finding_of(servos, results.NOT_FOLLOWED, Severity.WARNING, evidence, cause, joint)


def finding_of(servos: Servos, code: str, severity: Severity, evidence: str, cause: Suspect, seen_on: str) -> Finding:
    related = () if cause.prim == seen_on else (Related(servos.rig.places.site(seen_on), "where it shows"),)
    observation = Observation(evidence, cause.words, cause.remedy, cause.joints)
    return observed(code, severity, cause.site, cause.prim, observation, cause.subject, related)


def _is_overloaded(servo: Servo, tracking: Tracking) -> bool:
    """Return whether the servo pulls with its greatest effort, always in one direction. Its load may well swing."""
    nearest = abs(tracking.position - tracking.target) - tracking.swing / 2
    return servo.stiffness * nearest - servo.damping * 2 * tracking.speed >= _SATURATED * servo.max_effort


def _jitter(servos: Servos, run: Run, tracking: Tracking) -> Finding:
    servo = servos[tracking.servo]
    turns, span = servos.axis(servo.dof).turns, servos.span(servo.dof)
    if servo.stiffness * tracking.swing + servo.damping * tracking.speed > 2 * servo.max_effort:
        words = (
            f"its gains are so high that the effort jumps to and fro between ±{greatest_effort(servos, servo)}: "
            "lower the stiffness and the damping, or add armature"
        )
        cause = servo_cause(servos, servo, "stiffness", words).needing(Remedy.MORE_ARMATURE, servo.prim)
    else:
        cause = servo_cause(servos, servo, "damping", "raise its damping").needing(Remedy.MORE_DAMPING, servo.prim)
    evidence = (
        f"{prim_name(servo.prim)}, with its target at {amount(tracking.target, turns)}, still swings through "
        f"{amount(tracking.swing, turns)} at {amount(tracking.speed, turns)}/s after {figure(run.time)} s "
        f"{solver_and_step(run.simulator)}"
    )
    is_grave = tracking.swing > TOLERANCE * span or tracking.speed > 3 * span
    return finding_of(
        servos, results.JITTER, Severity.WARNING if is_grave else Severity.INFO, evidence, cause, servo.prim
    )


def servo_cause(servos: Servos, servo: Servo, setting: str, words: str, may_be_meant: bool = False) -> Suspect:
    """Blame a setting of the actuator or the drive. If it is not authored, the stiffness stands in for it."""
    places = servos.rig.places
    actuators = [
        prim
        for prim in places.scene.prims()
        if prim.type in _ACTUATOR_TARGETS and servo.prim in prim.targets(_ACTUATOR_TARGETS[prim.type])
    ]
    for wanted in (setting, "stiffness"):
        candidates = [(places.prim(servo.prim), f"drive:{servos.axis(servo.dof).name}:physics:{wanted}")]
        if actuators:
            candidates = [(actuators[0], name) for name in _ACTUATOR_SETTINGS.get(wanted, ())] + candidates
        for prim, name in candidates:
            if prim and prim.authored(name):
                return Suspect(prim.value_site(name), prim.path, words, may_be_meant=may_be_meant)
    return Suspect(places.site(servo.prim), servo.prim, words, may_be_meant=may_be_meant)


def greatest_effort(servos: Servos, servo: Servo) -> str:
    return f"{figure(servo.max_effort)} {'N·m' if servos.axis(servo.dof).turns else 'N'}"


def _start_outside_limits(servos: Servos, run: Run, dof: int | None) -> Suspect | None:
    if dof is None:
        return None
    axis, start, joint = servos.axis(dof), run.start.positions[dof], servos.joint(dof)
    limit = axis.lower_limit if start < axis.lower_limit.value else axis.upper_limit
    if max(axis.lower_limit.value - start, start - axis.upper_limit.value) < TOLERANCE * servos.span(dof):
        return None
    words = (
        f"it starts at {amount(start, axis.turns)}, beyond its limit of {amount(limit.value, axis.turns)}, which "
        "throws it back: give it a start position within its limits"
    )
    return Suspect(limit.site or servos.rig.places.site(joint), joint, words, Subject.LIMITS)


def _unstable_servo(servos: Servos, run: Run, prim: str) -> Suspect | None:
    """Blame the servo of the mechanism that is furthest beyond what the step can take, or that is close to it."""
    rig, step = servos.rig, run.simulator.time_step
    own = [servo for servo in run.simulator.servos if rig.base_of(servos.joint(servo.dof)) == rig.base_of(prim)]
    servo = max(own, key=lambda servo: _growth(servos, servo), default=None)
    if servo is None or _growth(servos, servo) < _NEARLY_UNSTABLE:
        return None
    name = prim_name(servo.prim)
    if servo.damping >= servo.stiffness * step / 2:
        words = f"the damping of {name} is too high for its inertia at this step: lower it, or add armature"
        return servo_cause(servos, servo, "damping", words).needing(Remedy.MORE_ARMATURE, servo.prim)
    words = (
        f"the drive of {name} is too stiff for its damping and inertia: raise the damping to {figure(step / 2)} times "
        "the stiffness or more, lower the stiffness, or add armature"
    )
    return servo_cause(servos, servo, "stiffness", words).needing(Remedy.MORE_ARMATURE, servo.prim)


def _growth(servos: Servos, servo: Servo) -> float:
    """Return how many times a servo's gains exceed what the step can take. See `physics.dynamics.stability`."""
    dynamics, step = servos.rig.dynamics(servos.simulator.dofs[servo.dof]), servos.simulator.time_step
    if dynamics and dynamics.instability:
        return dynamics.instability.growth
    if dynamics and dynamics.inertia:
        return (step * step * servo.stiffness - 2 * step * servo.damping) / (4 * dynamics.inertia)
    return 0.0


def _start_overlap(rig: Rig, run: Run, prim: str) -> Suspect | None:
    mechanism = rig.base_of(prim)
    contacts = [
        contact
        for contact in run.first_contacts
        if contact.depth > _DEEP_CONTACT and mechanism in map(rig.base_of, map(rig.body_of, contact.colliders))
    ]
    return _overlapping(rig, _deepest(contacts)) if contacts else None


def _overlapping(rig: Rig, contact: Contact) -> Suspect:
    if rig.body_of(contact.colliders[1]) == WORLD:
        contact = contact._replace(colliders=contact.colliders[::-1])
    collider, words = contact.colliders[1], f"{overlap(contact)}: move one, or filter collisions between them"
    return Suspect(rig.places.site(collider), collider, words, Subject.OVERLAP)


def _deepest(contacts: Iterable[Contact]) -> Contact:
    return max(contacts, key=lambda contact: contact.depth)


def mimic_site(rig: Rig, joint: str) -> Site:
    mimic = rig.joints[joint].mimic
    return (mimic and (mimic.gearing.site or mimic.leader.site)) or rig.places.site(joint)


def _outside_limits(servos: Servos, follower: Follower, leader_position: float) -> Suspect | None:
    axis, joint = servos.axis(follower.dof), servos.joint(follower.dof)
    wanted, slack = follower.position_for(leader_position), TOLERANCE * servos.span(follower.dof)
    lower, upper = axis.lower_limit.value, axis.upper_limit.value
    if lower - slack <= wanted <= upper + slack:
        return None
    words = (
        f"a gearing of {figure(follower.gearing)} asks {prim_name(joint)} for {amount(wanted, axis.turns)}, outside "
        f"its limits of {amount(lower, axis.turns)} to {amount(upper, axis.turns)}: check its sign, and the limits"
    )
    return Suspect(mimic_site(servos.rig, joint), joint, words, Subject.GEARING)


def _followers_of(servos: Servos, servo: Servo) -> Sequence[Follower]:
    return [follower for follower in servos.followers if follower.leader in servo.weights]


def _follower_at_limit(servos: Servos, tracking: Tracking) -> Suspect | None:
    followers = _followers_of(servos, servos[tracking.servo])
    return next(filter(None, (_outside_limits(servos, follower, tracking.target) for follower in followers)), None)


def contacts_across(servos: Servos, run: Run, servo: Servo) -> list[Contact]:
    """Return the contacts between what the servo moves and what it does not."""
    rig = servos.rig
    dofs = [*servo.weights, *(follower.dof for follower in _followers_of(servos, servo))]

    def is_across(contact: Contact) -> bool:
        first, second = map(rig.body_of, contact.colliders)
        return any(rig.carries(servos.joint(dof), first) != rig.carries(servos.joint(dof), second) for dof in dofs)

    return list(filter(is_across, run.simulator.contacts()))


def _obstacle(servos: Servos, run: Run, tracking: Tracking) -> Suspect | None:
    rig, servo = servos.rig, servos[tracking.servo]
    contacts = contacts_across(servos, run, servo)
    if not contacts:
        return None
    colliders = _deepest(contacts).colliders
    for contact in run.first_contacts:
        if contact.colliders == colliders and contact.depth > _DEEP_CONTACT:
            return _overlapping(rig, contact)
    other, collider = map(collider_name, colliders)
    axis, joint = servos.axis(servo.dof), servos.joint(servo.dof)
    limit = axis.upper_limit if tracking.target > tracking.position else axis.lower_limit
    words = f"{collider} rests against {other}: if the joint should get further, check its limits and the colliders"
    return Suspect(limit.site or rig.places.site(joint), joint, words, Subject.LIMITS, may_be_meant=True)


def collider_in_the_way(servos: Servos, run: Run, servo: Servo) -> str | None:
    """Return a collider that the servo has been sent against through no fault of its own. One that it starts in is one.

    That is a collider outside its robot, or one so many joints away that other poses of those would avoid it.
    """
    rig, joint = servos.rig, servos.joint(servo.dof)
    nested = {contact.colliders for contact in run.first_contacts if contact.depth > _DEEP_CONTACT}
    pairs = [each.colliders for each in contacts_across(servos, run, servo) if each.colliders not in nested]

    def is_far_apart(pair: tuple[str, str]) -> bool:
        first, second = (set(rig.dofs_above(rig.body_of(collider))) for collider in pair)
        return len({rig.leader(dof.joint) for dof in first ^ second}) >= _FAR_JOINTS

    met = [collider for pair in pairs for collider in pair]
    outside = (each for each in met if rig.base_of(rig.body_of(each)) != rig.base_of(joint))
    own = (each for each in met if not rig.carries(joint, rig.body_of(each)) and all(map(is_far_apart, pairs)))
    return next(outside, None) or next(own, None)


def is_saturated(servo: Servo, effort: float) -> bool:
    return abs(effort) >= _SATURATED * servo.max_effort


def too_weak(servos: Servos, servo: Servo, effort: float, advice: str = "") -> Suspect:
    """Blame the force limit of a servo that has reached it, and else its gain."""
    if is_saturated(servo, effort):
        words = f"{prim_name(servo.prim)} is at its greatest effort of {greatest_effort(servos, servo)}: raise that"
        return servo_cause(servos, servo, "maxForce", words + advice)
    setting = "stiffness" if servo.stiffness else "damping"
    words = f"raise the {setting} of {prim_name(servo.prim)}{advice}"
    return servo_cause(servos, servo, setting, words).needing(Remedy.STIFFER, servo.prim)


def _target_velocity(servos: Servos, tracking: Tracking) -> Suspect | None:
    servo = servos[tracking.servo]
    axis = servos.axis(servo.dof)
    velocity = axis.drive.target_velocity.value if axis.drive else 0.0
    if abs(servo.damping * velocity) < servo.stiffness * abs(tracking.position - tracking.target) / 2 or not velocity:
        return None
    words = f"its target velocity of {amount(velocity, axis.turns)}/s pushes it off: set that to 0"
    return servo_cause(servos, servo, "targetVelocity", words)


def _weak_servo(servos: Servos, tracking: Tracking) -> Suspect:
    servo = servos[tracking.servo]
    effort = servo.stiffness * abs(tracking.position - tracking.target)
    if servos.joint(servo.dof) in servos.rig.loop_joints:
        words = "it is part of a closed loop, which may not allow that position; else raise its stiffness or effort"
        return servo_cause(servos, servo, "stiffness", words, may_be_meant=True)
    if not tracking.is_oscillating and servo.damping * tracking.speed > effort / 2:
        words = "it creeps: lower its damping, or raise its stiffness"
        return servo_cause(servos, servo, "damping", words).needing(Remedy.STIFFER, servo.prim)
    if is_saturated(servo, effort):
        limit = greatest_effort(servos, servo)
        words = f"the load is above its greatest effort of {limit}: raise that, or check the masses"
        return servo_cause(servos, servo, "maxForce", words)
    unit = "N·m" if servos.axis(servo.dof).turns else "N"
    words = f"its stiffness gives way to a load of {figure(effort)} {unit}: raise it, or check the masses and friction"
    return servo_cause(servos, servo, "stiffness", words).needing(Remedy.STIFFER, servo.prim)
