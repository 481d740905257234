"""Settle: cables, cloth and soft bodies stay finite and near their rest size."""

import numpy as np

from newton_lsp.base.counting import count
from newton_lsp.base.findings import Finding, Observation, Related, Severity, Subject
from newton_lsp.model.places import prim_name
from newton_lsp.model.trials import results
from newton_lsp.model.trials.results import Trial, TrialResult
from newton_lsp.model.trials.rig import Rig
from newton_lsp.model.trials.run import Run, points_of
from newton_lsp.model.trials.simulator import Load, Reading, Setup
from newton_lsp.model.trials.verdict import failed, observed, passed
from newton_lsp.model.trials.wording import solver_and_step
from newton_lsp.physics.dynamics.figures import figure
from newton_lsp.stage.numerics import Array

_SECONDS = 1.0
_MOST_CHANGE = 1.5
"""A deformable is near its rest size while its edges, added up, have grown or shrunk by less than this factor."""


def settle(rig: Rig, load: Load) -> TrialResult:
    if not rig.robot.deformables:
        return results.unfit(Trial.SETTLE, "the asset has no cable, cloth or soft body")
    simulator = load(Setup(for_deformables=True))
    if not simulator.edges:
        return results.skipped(Trial.SETTLE, "the engine imports none of the asset's deformables")
    run = Run(simulator, "Settle")
    run.advance(_SECONDS)
    findings = []
    for prim, edges in simulator.edges.items():
        rest = _size(run.start, edges)
        ratio = _size(run.now, edges) / rest if rest else 1.0
        if not 1 / _MOST_CHANGE < ratio < _MOST_CHANGE:
            findings.append(_deformed(rig, run, prim, ratio))
    if findings:
        return failed(Trial.SETTLE, findings, run.recording.motion(run.time))
    detail = f"{count(len(simulator.edges), 'deformable')} near rest size after {_SECONDS:g} s in {simulator.solver}"
    return passed(Trial.SETTLE, detail, run.recording.motion())


def _size(reading: Reading, edges: Array) -> float:
    points = points_of(reading)
    return float(np.linalg.norm(points[edges[:, 0]] - points[edges[:, 1]], axis=1).sum())


def _deformed(rig: Rig, run: Run, prim: str, ratio: float) -> Finding:
    """Report a deformable on the stiffness of its material, if that is authored."""
    observation = Observation(
        f"{prim_name(prim)} {'stretches' if ratio > 1 else 'shrinks'} to {figure(ratio)} times its rest size in "
        f"{figure(run.time)} s {solver_and_step(run.simulator)}",
        "raise its material's stiffness, or check its density, thickness and attachments",
    )
    item = next((each for each in rig.robot.deformables if each.path == prim), None)
    material = rig.places.prim(item.material.value) if item else None
    names = material.opinions if material else ()
    stiffness = next((name for name in names if name.lower().endswith(("stretchstiffness", "youngsmodulus"))), None)
    if material is None or stiffness is None:
        return observed(
            results.DEFORMED, Severity.WARNING, rig.places.site(prim), prim, observation, Subject.DEFORMABLE
        )
    site, related = rig.places.site(material.path, stiffness), (Related(rig.places.site(prim), "the deformable"),)
    return observed(results.DEFORMED, Severity.WARNING, site, material.path, observation, Subject.DEFORMABLE, related)
