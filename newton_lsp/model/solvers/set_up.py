"""Says how Newton was set up for the trials, and where the user's own set-up may give another result."""

import math
from collections.abc import Iterator

import newton
import numpy as np

from newton_lsp.base.findings import Finding, Observation, Severity, Subject
from newton_lsp.catalog.versions import are_one_release
from newton_lsp.model.places import prim_name
from newton_lsp.model.report import OTHER_NEWTON
from newton_lsp.model.solvers.loader import NewtonLoader
from newton_lsp.model.trials import results
from newton_lsp.model.trials.results import Conditions, Needs
from newton_lsp.model.trials.rig import Rig
from newton_lsp.model.trials.run import Diverged, Run
from newton_lsp.model.trials.simulator import Refused, Setup, Unavailable
from newton_lsp.model.trials.verdict import observed
from newton_lsp.physics.dynamics.figures import figure
from newton_lsp.physics.target.reading import assumed_resolver
from newton_lsp.physics.target.scene import target_of

_HOLD_SECONDS = 1.0
_MARGIN = 1.25
"""A suggested buffer is this much larger than the trials needed, since a task has poses that they did not try."""


def conditions_of(loader: NewtonLoader) -> Conditions:
    target, integrators = target_of(loader.rig.places.scene), list(loader.solver.integrators)
    is_assumed = {
        "solver": not target.rigid_solver.is_named,
        "time-step": target.newton_step.source is None,
        "integrator": bool(integrators) and target.integrator is None,
        "newton-resolvers": "newton-resolvers" in target.assumed,
    }
    integrator = (target.integrator or integrators[0]) if integrators else None
    return Conditions(newton.__version__, integrator, target.resolvers, tuple(filter(is_assumed.get, is_assumed)))


def other_version(rig: Rig) -> Iterator[Finding]:
    target = target_of(rig.places.scene)
    if "newton-version" not in target.assumed and not are_one_release(target.newton_version, newton.__version__):
        message = f"the trials ran in the installed Newton {newton.__version__}, not in {target.newton_version}"
        yield rig.places.finding(OTHER_NEWTON, Severity.INFO, None, message)


def most_needs(loader: NewtonLoader) -> Needs | None:
    each = [simulator.most_needs for simulator in loader.mujoco_simulators]
    return Needs(*map(max, zip(*each, strict=True))) if each else None


def overflow(loader: NewtonLoader) -> Iterator[Finding]:
    """Report the buffers that MuJoCo Warp would overflow. It makes room by itself for what the start pose needs."""
    rig, needs = loader.rig, most_needs(loader)
    if needs is None or not rig.bodies:
        return
    framework, first = target_of(rig.places.scene).framework, loader.mujoco_simulators[0].first_needs
    rows = framework.constraint_rows if framework else _with_room(first.constraint_rows, loader.solver.buffers["njmax"])
    buffers = (
        ("njmax", "constraint rows", needs.constraint_rows, max(rows, first.constraint_rows)),
        ("nconmax", "contacts", needs.contacts, _with_room(first.contacts, loader.solver.buffers["nconmax"])),
    )
    if full := [(option, noun, needed, room) for option, noun, needed, room in buffers if needed > room]:
        amounts = " and ".join(f"{needed} {noun}" for _, noun, needed, _ in full)
        rooms = " and ".join(str(room) for *_, room in full)
        options = " and ".join(f"{option}={math.ceil(needed * _MARGIN / 8) * 8}" for option, _, needed, _ in full)
        where = f"in {framework.label}'s MJWarpSolverCfg" if framework else "in SolverMuJoCo"
        message = (
            f"the trials needed {amounts}, but MuJoCo Warp has room for {rooms} by default, and drops the rest; "
            f"set {options} {where}"
        )
        yield rig.places.finding(results.OVERFLOW, Severity.WARNING, next(iter(rig.bodies)), message)


def _with_room(at_start: int, least: int) -> int:
    """Return the size that MuJoCo Warp chooses, which is a power of two or one and a half times one."""
    sizes = (factor << power for power in range(3, 31) for factor in (2, 3))
    return next(size for size in sizes if size >= max(at_start, least))


def needs_resolver(loader: NewtonLoader) -> Iterator[Finding]:
    """Hold the robot as `add_usd` imports it by default, if that loses a joint's value, and report a divergence."""
    rig, target = loader.rig, target_of(loader.rig.places.scene)
    lost = {
        (dof.joint, number.site.property_name): resolver
        for dof, axis in rig.axes.items()
        for number in (axis.armature, axis.damping, axis.friction)
        if number.value and number.site and (resolver := assumed_resolver(target, number.site.property_name))
    }
    if not lost:
        return
    try:
        with np.errstate(all="ignore"):
            setup = Setup(held=bool(rig.floating), with_default_resolvers=True)
            Run(loader.load(setup), "Hold with the default resolver").advance(_HOLD_SECONDS)
    except (Refused, Unavailable):
        return
    except Diverged as error:
        joint, name = next((key for key in lost if key[0] == error.prim), next(iter(lost)))
        evidence = (
            f"{prim_name(error.prim)} diverges after {figure(error.run.time)} s without "
            f"{lost[joint, name].class_name}, which reads {name} and which add_usd omits by default"
        )
        observation = Observation(evidence, "pass it, and list it in newton-resolvers")
        site = rig.places.site(joint, name)
        yield observed(results.NEEDS_RESOLVER, Severity.WARNING, site, joint, observation, Subject.RESOLVERS)
