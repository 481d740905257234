"""Hold: driven joints keep their targets under gravity, without divergence or lasting jitter."""

from collections.abc import Iterator
from dataclasses import replace

from newton_lsp.base.counting import count
from newton_lsp.base.findings import Finding, Observation, Related, Severity, Subject
from newton_lsp.model.report import SET_START_POSE
from newton_lsp.model.trials import blame, results
from newton_lsp.model.trials.results import Trial, TrialResult
from newton_lsp.model.trials.rig import Rig
from newton_lsp.model.trials.run import Run
from newton_lsp.model.trials.servos import Servos
from newton_lsp.model.trials.simulator import Load, Setup
from newton_lsp.model.trials.verdict import failed, observed, passed
from newton_lsp.model.trials.wording import overlap
from newton_lsp.physics.dynamics.controls import awaits_start_pose
from newton_lsp.physics.dynamics.figures import figure
from newton_lsp.physics.target.scene import target_of

_FIRST_SECONDS = 0.5
_LEAST_DEPTH = 1e-3
_DEEP_SHARE = 0.25
"""Two links start inside each other if they overlap by this share of the thinner collider's thickness."""


def hold(rig: Rig, load: Load) -> TrialResult:
    if not rig.axes:
        return results.unfit(Trial.HOLD, "the asset has no joint that moves")
    simulator = load(Setup(held=bool(rig.floating)))
    servos, run = Servos(rig, simulator), Run(simulator, "Hold")
    run.advance(_FIRST_SECONDS)
    trackings = servos.wait(run, servos.leading)
    misses = sorted((each for each in trackings if not each.is_on_target), key=lambda each: -each.error)
    findings = [blame.miss(servos, run, each, results.NOT_HELD) for each in misses]
    overlaps = list(_links_inside_each_other(rig, run))
    if overlaps:
        others = [finding for finding in findings if finding.subject is not Subject.OVERLAP]
        return failed(Trial.HOLD, overlaps + others, run.recording.motion(0.0))
    if findings:
        return failed(Trial.HOLD, findings, run.recording.motion(run.time))
    if not trackings:
        reason = f"no joint has a position drive with stiffness; left limp for {figure(run.time)} s, nothing diverged"
        return replace(results.skipped(Trial.HOLD, reason), motion=run.recording.motion())
    detail = f"{count(len(trackings), 'drive')} on target and still after {figure(run.time)} s"
    return passed(Trial.HOLD, detail, run.recording.motion())


def _links_inside_each_other(rig: Rig, run: Run) -> Iterator[Finding]:
    """Report links of one robot that the solver pushes apart from the first step."""
    solids = rig.solids
    for contact in sorted(run.first_contacts, key=lambda contact: -contact.depth):
        other, collider = contact.colliders
        is_one_robot = rig.base_of(rig.body_of(other)) == rig.base_of(rig.body_of(collider))
        least_depth = max(_LEAST_DEPTH, _DEEP_SHARE * min(map(solids.thickness, contact.colliders)))
        if is_one_robot and contact.depth > least_depth:
            evidence = f"{overlap(contact)}, and {run.simulator.solver} pushes the two links apart"
            severity, advice = Severity.WARNING, "move one, or filter collisions between them"
            if awaits_start_pose(rig.places.prim(other), rig.places.prim(collider), target_of(rig.places.scene).engine):
                severity, advice = Severity.INFO, SET_START_POSE
            observation = Observation(evidence, advice)
            site, related = rig.places.site(collider), (Related(rig.places.site(other), "the other collider"),)
            yield observed(results.STARTS_INSIDE, severity, site, collider, observation, Subject.OVERLAP, related)
