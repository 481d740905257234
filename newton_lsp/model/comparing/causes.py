"""Finds the line that most likely explains why a joint moves differently in Newton and in PhysX."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from newton_lsp.base.findings import Site
from newton_lsp.model.comparing.motion import EngineRun, Gap, gaps_between
from newton_lsp.model.comparing.results import Disagreement, Parting
from newton_lsp.model.places import collider_name, prim_name
from newton_lsp.model.trials.results import JITTER, NOT_REACHED, DofName
from newton_lsp.model.trials.rig import Rig
from newton_lsp.model.trials.wording import amount
from newton_lsp.physics.dynamics.figures import figure
from newton_lsp.physics.mechanisms.articulations import why_standalone
from newton_lsp.physics.robot.between_engines import ACTUATOR, GRAVITY

_COMMANDS = (
    ACTUATOR,
    "mimic leader",
    "mimic gearing",
    "mimic offset",
    "naturalFrequency",
    "physics:type",
    "drive stiffness",
    "drive max force",
    "drive target position",
    "drive target velocity",
    "lower limit",
    "upper limit",
    "velocity limit",
)
"""The ends of the quantities that say where a joint goes. As in the next two, the strongest comes first."""
_RESISTANCES = ("mjc:stiffness", "friction", "damping", "armature")
_ON_A_BODY = ("disableGravity", "gravcomp", "body mass", "body inertia", "maxLinearVelocity", "Damping")
_NEARLY = 0.95


@dataclass(frozen=True)
class TwoRuns:
    newton: EngineRun
    physx: EngineRun
    disagreements: Sequence[Disagreement]

    @property
    def dofs(self) -> list[DofName]:
        """The degrees of freedom that either engine shows."""
        return list(dict.fromkeys((*self.newton.motion.dofs, *self.physx.motion.dofs)))

    def partings(self) -> Iterator[Parting]:
        gaps = {gap.dof: gap for gap in gaps_between(self.newton, self.physx)}
        for dof in self.dofs:
            if gap := gaps.get(dof):
                turns = self._rig.axes[dof].turns
                positions = f"{amount(gap.first, turns)} in Newton and {amount(gap.second, turns)} in PhysX"
                seen = f"is at {positions} after {figure(gap.time)} s"
                yield Parting(dof, seen, *self._cause(gap, list(gaps)))

    def unseen(self) -> Iterator[Parting]:
        """Yield the degrees of freedom that only one engine shows. The engines open a closed loop at any joint."""
        for dof in self.dofs:
            has, lacks = ("Newton", "PhysX") if dof in self.newton.motion.dofs else ("PhysX", "Newton")
            is_in_both = dof in self.newton.motion.dofs and dof in self.physx.motion.dofs
            if not is_in_both and dof.joint not in self._rig.loop_joints:
                joint = self._rig.places.prim(dof.joint)
                cause = (joint and why_standalone(joint)) or f"{lacks} locks it, or keeps it out of the articulation"
                seen = f"is a degree of freedom of an articulation in {has} only"
                yield Parting(dof, seen, cause, self._rig.places.site(dof.joint))

    @property
    def _rig(self) -> Rig:
        return self.newton.servos.rig

    def _cause(self, gap: Gap, parted: Sequence[DofName]) -> tuple[str, Site]:
        """Look at what commands the joint, then at its load and its contacts, and last at what resists it."""
        rig, joint = self._rig, gap.dof.joint
        own = list(dict.fromkeys((joint, rig.leader(joint))))
        carried = [body for body in rig.bodies if rig.carries(joint, body)]
        neighbours = [dof.joint for dof in parted if rig.base_of(dof.joint) == rig.base_of(joint)]
        return (
            (self._first(own, ("start position",), joint) if gap.starts_apart else None)
            or self._miss(own, JITTER)
            or self._first(own, _COMMANDS, joint)
            or self._first([GRAVITY.prim], (GRAVITY.quantity,), joint)
            or self._contact(joint)
            or self._first(own, _RESISTANCES, joint)
            or self._first(carried, _ON_A_BODY, joint)
            or self._miss(neighbours, JITTER)
            or self._miss(own, NOT_REACHED)
            or self._first(neighbours, _COMMANDS + _RESISTANCES, joint)
            or ("no parameter explains it, so the solvers treat it differently", rig.places.site(joint))
        )

    def _first(self, prims: Sequence[str], quantities: Sequence[str], joint: str) -> tuple[str, Site] | None:
        """Return the first of these quantities that the engines disagree on, on any of the prims."""
        on_prims = [each for each in self.disagreements if each.prim in prims and self._was_felt(each)]
        for quantity in quantities:
            for each in on_prims:
                if each.quantity.endswith(quantity):
                    is_elsewhere = each.prim not in (joint, GRAVITY.prim)
                    return f"on {prim_name(each.prim)}, {each.words}" if is_elsewhere else each.words, each.site
        return None

    def _was_felt(self, disagreement: Disagreement) -> bool:
        """Return False for a velocity limit that the engine which has it does not come near."""
        if not disagreement.quantity.endswith("velocity limit"):
            return True
        return any(
            dof.joint == disagreement.prim and speed > _NEARLY * limit.value
            for run, limit in ((self.newton, disagreement.newton), (self.physx, disagreement.physx))
            if limit and isinstance(limit.value, float)
            for dof, speed in run.peak_speeds.items()
        )

    def _miss(self, joints: Sequence[str], code: str) -> tuple[str, Site] | None:
        """Blame what the trials would blame, for a drive that shakes or falls short in only one of the engines."""
        for joint in joints:
            for run, other in ((self.newton, self.physx), (self.physx, self.newton)):
                for dof, miss in run.misses.items():
                    if dof.joint == joint and miss.code == code and miss.observation and dof not in other.misses:
                        what = "shakes" if code == JITTER else "misses its target"
                        advice = miss.observation.advice
                        return f"{prim_name(joint)} {what} in {run.servos.simulator.solver} only: {advice}", miss.site
        return None

    def _contact(self, joint: str) -> tuple[str, Site] | None:
        """Blame a contact across the joint. One that only one engine has comes first."""
        rig = self._rig
        newton, physx = (self._touching_across(joint, run) for run in (self.newton, self.physx))
        for pairs, others, engine in ((newton, physx, "Newton"), (physx, newton, "PhysX")):
            if pairs and not others:
                first, second = map(collider_name, pairs[0])
                return f"{first} touches {second} in {engine} only", rig.places.site(pairs[0][0])
        if not newton:
            return None
        first, second = map(collider_name, newton[0])
        return f"{first} touches {second}, and the engines' contacts differ", rig.places.site(newton[0][0])

    def _touching_across(self, joint: str, run: EngineRun) -> list[tuple[str, str]]:
        """Return the pairs of colliders in contact of which the joint moves one."""
        rig = self._rig
        pairs = (contact.colliders for contact in run.contacts)
        return [pair for pair in pairs if sum(rig.carries(joint, rig.body_of(each)) for each in pair) == 1]
