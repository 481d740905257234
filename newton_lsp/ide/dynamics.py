"""The dynamics of a joint where its gains are typed: a short hint, and the rest for hover."""

import math
from collections.abc import Iterator

from newton_lsp.base.files import is_python
from newton_lsp.ide.markup import Block, Bullets, Code, Line, Paragraph, Strong
from newton_lsp.ide.prims import Owner, number_at, scales_of
from newton_lsp.ide.snapshot import Snapshot
from newton_lsp.physics.attributes.parameters import si_factor_on
from newton_lsp.physics.dynamics.data import DofDynamics
from newton_lsp.physics.dynamics.figures import (
    damping_unit,
    effort_unit,
    figure,
    inertia_unit,
    milliseconds,
    stiffness_unit,
    travel,
)
from newton_lsp.physics.joints.actuators import MJC_BIAS, MJC_GAIN, NEWTON_GAINS
from newton_lsp.syntax.tree import Cursor, NodeKind

_DRIVE_FIELDS = {"stiffness": "stiffness", "damping": "damping", "maxForce": "max_force"}
"""The settings of a drive, each with its field in `Motor`. The hint follows the first that is written."""
_ACTUATOR_GAINS = (*NEWTON_GAINS, MJC_BIAS, MJC_GAIN)


def dynamics_hints(snapshot: Snapshot, owner: Owner) -> dict[str, str]:
    """Return the hint for each of the prim's drives, or for the actuator that it is, under the attribute it follows."""
    if not (owner.facts and owner.facts.dynamics):
        return {}
    hints = {}
    written = _written(owner)
    # A config's gains have no line in a layer, so their hint follows the gains that they override.
    overridden = {each.name for each in owner.cursor.statements if _is_from_config(owner, each.name)}
    for dynamics in owner.facts.dynamics:
        name = next((name for name in _gain_names(owner, dynamics) if name in written or name in overridden), None)
        if name and name not in hints and (label := dynamics_label(_as_typed(snapshot, owner, dynamics, written))):
            hints[name] = label
    return hints


def describe_dynamics(snapshot: Snapshot, owner: Owner, name: str | None = None) -> list[Block]:
    """Describe the degrees of freedom of a joint or an actuator, or only those for which `name` is a gain."""
    every = owner.facts.dynamics if owner.facts else ()
    blocks: list[Block] = []
    for dynamics in every:
        if name is None or name in _gain_names(owner, dynamics):
            subject = dynamics.controls.axis if dynamics.prim == owner.path else dynamics.prim.rpartition("/")[2]
            title = f"Dynamics of {subject}" if len(every) > 1 or dynamics.prim != owner.path else "Dynamics"
            lines = list(_lines(_as_typed(snapshot, owner, dynamics, _written(owner))))
            blocks += [Paragraph([Strong(title), " at the start pose"]), Bullets(lines)]
    return blocks


def _gain_names(owner: Owner, dynamics: DofDynamics) -> tuple[str, ...]:
    if dynamics.prim != owner.path:
        return _ACTUATOR_GAINS
    prefix = f"drive:{dynamics.controls.axis}:physics:"
    return tuple(prefix + setting for setting in _DRIVE_FIELDS) if dynamics.controls.drive else ()


def _is_from_config(owner: Owner, name: str) -> bool:
    stronger = owner.stronger(name)
    return stronger is not None and is_python(stronger.layer)


def _written(owner: Owner) -> dict[str, Cursor]:
    """Return the values that this spec gives, and that no stronger one overrides."""
    attributes = (each for each in owner.cursor.statements if each.kind is NodeKind.ATTRIBUTE and not each.suffix)
    return {each.name: each.value for each in attributes if each.value and not owner.stronger(each.name)}


def _as_typed(snapshot: Snapshot, owner: Owner, dynamics: DofDynamics, written: dict[str, Cursor]) -> DofDynamics:
    """Put in the drive's numbers that were typed since the last check, so that a hint need not wait for the next."""
    drive = dynamics.controls.drive
    if owner.facts is None or drive is None or drive.prim != owner.path or drive.per_inertia:
        return dynamics
    typed = {}
    for name, field in zip(_gain_names(owner, dynamics), _DRIVE_FIELDS.values(), strict=True):
        number, checked = number_at(written.get(name)), owner.facts.values.get(name)
        if number is not None and not (isinstance(checked, float) and math.isclose(number, checked, rel_tol=1e-6)):
            typed[field] = number * si_factor_on(snapshot.catalog, owner.kind, name, *scales_of(snapshot))
    if not typed:
        return dynamics
    controls = dynamics.controls._replace(drive=drive._replace(**typed))  # type: ignore[arg-type]  # All are floats.
    return dynamics._replace(controls=controls, is_stable=None, instability=None)


def dynamics_label(dynamics: DofDynamics) -> str:
    """Return a text such as "12 Hz · ζ 0.7 · holds 3.1 of 40 N·m"."""
    parts = []
    if (frequency := dynamics.natural_frequency) and (ratio := dynamics.damping_ratio) is not None:
        parts += [f"{figure(frequency, 2)} Hz", f"ζ {figure(ratio, 2)}"]
    load, limit = dynamics.effective_load, dynamics.controls.max_force
    if load and dynamics.bears_load:
        amount = figure(load, 2) if limit == math.inf else f"{figure(load, 2)} of {figure(limit)}"
        parts.append(f"{'holds' if load <= limit else 'needs'} {amount} {effort_unit(dynamics.controls.turns)}")
    if dynamics.instability:
        parts.append("diverges")
    return " · ".join(parts)


def _lines(dynamics: DofDynamics) -> Iterator[Line]:
    controls, turns = dynamics.controls, dynamics.controls.turns
    if dynamics.leader:
        yield ["It mimics ", Code(dynamics.leader)]
    inertia, load = dynamics.effective_inertia, dynamics.effective_load
    if inertia is None or load is None:
        yield ["Its inertia and load are unknown: it closes a loop, or a layer or link that they depend on is missing"]
        return
    counted = [f", of which armature is {figure(controls.armature)}"] if controls.armature else []
    coupled = [" with its followers"] if dynamics.coupled_load != dynamics.load else []
    yield ["Inertia: ", Strong(f"{figure(inertia)} {inertia_unit(turns)}"), *coupled, *counted]
    limit = [f", against a force limit of {figure(controls.max_force)}"] if controls.max_force < math.inf else []
    yield ["Gravity load: ", Strong(f"{figure(load)} {effort_unit(turns)}"), *limit]
    yield from _tuning_lines(dynamics, load if dynamics.bears_load else 0.0)
    if dynamics.instability:
        yield [Strong("It diverges"), f" at time steps above {milliseconds(dynamics.instability.stable_step, 2)}"]


def _tuning_lines(dynamics: DofDynamics, load: float) -> Iterator[Line]:
    frequency, ratio, critical = dynamics.natural_frequency, dynamics.damping_ratio, dynamics.critical_damping
    if not frequency or not critical or ratio is None:
        return
    turns, stiffness = dynamics.controls.turns, (dynamics.stiffness or 0.0) + dynamics.controls.passive_stiffness
    source = f", from a stiffness of {figure(stiffness)} {stiffness_unit(turns)}"
    if load:
        source += f", which gives way by {travel(load / stiffness, turns)}"
    yield ["Natural frequency: ", Strong(f"{figure(frequency)} Hz"), source]
    critical_text = f"; a ratio of 1 takes {figure(critical)} {damping_unit(turns)}"
    yield ["Damping ratio: ", Strong(figure(ratio, 2)), critical_text]
