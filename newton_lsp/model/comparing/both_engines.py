"""Compares an asset in Newton and in PhysX: first what they read, and then how its joints move."""

from dataclasses import replace

from newton_lsp.base.findings import Finding
from newton_lsp.base.progress import progress
from newton_lsp.catalog.engines import Engine
from newton_lsp.model.comparing.causes import TwoRuns
from newton_lsp.model.comparing.motion import EngineRun, commanded_run
from newton_lsp.model.comparing.results import Disagreement, EngineComparison
from newton_lsp.model.physx.loader import PhysXLoader
from newton_lsp.model.places import Places
from newton_lsp.model.report import Request, Step
from newton_lsp.model.solvers.loader import NewtonLoader
from newton_lsp.model.trials import blame
from newton_lsp.model.trials.results import DofName
from newton_lsp.model.trials.run import Diverged
from newton_lsp.model.trials.simulator import Refused, Setup, Unavailable
from newton_lsp.physics.robot.between_engines import engine_differences
from newton_lsp.physics.robot.compare import Difference


def compare(places: Places, request: Request) -> EngineComparison:
    """Run both engines at Newton's time step, so that what differs comes from the asset and not from the step."""
    with NewtonLoader(places, request) as newton, PhysXLoader(places, newton.time_step) as physx:
        differences = engine_differences(places.scene, newton.rig.robot, physx.rig.robot)
        disagreements = tuple(_disagreement(places, each) for each in differences)
        comparison = EngineComparison(newton.solver.class_name, newton.time_step, disagreements)
        progress(comparison)
        try:
            comparison = _with_motion(comparison, newton, physx)
        except Unavailable as reason:
            comparison = replace(comparison, skipped=str(reason))
    return replace(comparison, tainted=newton.tainted)


def _disagreement(places: Places, difference: Difference) -> Disagreement:
    (prim, quantity), newton, physx = difference
    site = next((each.site for each in (newton, physx) if each and each.site), places.site(prim))
    return Disagreement(prim, quantity, newton, physx, site)


def _with_motion(comparison: EngineComparison, newton: NewtonLoader, physx: PhysXLoader) -> EngineComparison:
    if not newton.rig.axes:
        raise Unavailable("the asset has no joint that moves")
    runs: list[EngineRun] = []
    findings: list[Finding] = []
    goals: dict[frozenset[DofName], list[float]] = {}
    for engine, loader in ((Engine.NEWTON, newton), (Engine.PHYSX, physx)):
        progress(engine)
        progress(Step(f"Running the asset in {engine.label}"))
        try:
            runs.append(commanded_run(loader.rig, loader.load(Setup(held=bool(loader.rig.floating))), goals))
        except Refused as refusal:
            findings += refusal.findings
        except Diverged as error:
            findings.append(blame.divergence(loader.rig, error))
    if findings:
        return replace(comparison, findings=tuple(findings))
    both = TwoRuns(runs[0], runs[1], comparison.disagreements)
    if not both.dofs:
        raise Unavailable("neither engine has a joint of an articulation whose position is a single number")
    return replace(comparison, compared=len(both.dofs), partings=(*both.partings(), *both.unseen()))
