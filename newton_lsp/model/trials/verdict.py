"""Turns a trial's findings into its result."""

from collections.abc import Iterable
from dataclasses import replace

from newton_lsp.base.counting import count
from newton_lsp.base.findings import Finding, Observation, Related, Severity, Site, Subject
from newton_lsp.model.trials.results import Motion, Trial, TrialOutcome, TrialResult


def observed(
    code: str,
    severity: Severity,
    site: Site,
    prim: str,
    observation: Observation,
    subject: Subject,
    related: tuple[Related, ...] = (),
) -> Finding:
    return Finding(
        code, severity, site, observation.message, prim, (), related, subject=subject, observation=observation
    )


def failed(trial: Trial, findings: Iterable[Finding], motion: Motion | None = None) -> TrialResult:
    """Return a failure with one finding for each kind of cause. It names the first case, and links to the others."""
    kinds: dict[object, dict[object, Finding]] = {}
    for finding in sorted(findings, key=lambda finding: finding.severity.rank):
        setting = finding.site.property_name.rpartition(":")[2]
        kinds.setdefault((finding.code, setting), {}).setdefault(finding.site, finding)
    merged = tuple(replace(_merged(*alike.values()), trial=trial if motion else "") for alike in kinds.values())
    return TrialResult(trial, TrialOutcome.FAILED, merged[0].evidence, merged, motion)


def passed(trial: Trial, detail: str, motion: Motion | None = None) -> TrialResult:
    return TrialResult(trial, TrialOutcome.PASSED, detail, motion=motion)


def _merged(first: Finding, *others: Finding) -> Finding:
    if not others:
        return first
    related = (*first.related, *(Related(other.site, other.message) for other in others))
    message = f"{first.message} (and {count(len(others), 'more case')} like it)"
    return replace(first, message=message, related=related, also=tuple(other.site for other in others))
