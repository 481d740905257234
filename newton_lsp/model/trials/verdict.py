"""Turns a trial's findings into its result."""

from collections.abc import Iterable, Sequence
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


def combined(trial: Trial, parts: Sequence[TrialResult]) -> TrialResult:
    """Return one result for a trial that has run in parts. It has the motion of the first to fail, or of the first."""
    ran = [part for part in parts if part.outcome is not TrialOutcome.SKIPPED]
    reasons = list(dict.fromkeys(part.detail for part in parts if part.outcome is TrialOutcome.SKIPPED))
    if not ran:
        return TrialResult(trial, TrialOutcome.SKIPPED, "; ".join(reasons))
    failures = [part for part in ran if part.outcome is TrialOutcome.FAILED]
    first = failures[0] if failures else replace(ran[0], detail="; ".join(part.detail for part in ran))
    return replace(
        first,
        findings=tuple(finding for part in ran for finding in part.findings),
        measurements=tuple(each for part in ran for each in part.measurements),
        untested=(*(each for part in ran for each in part.untested), *reasons),
    )


def _merged(first: Finding, *others: Finding) -> Finding:
    if not others:
        return first
    related = (*first.related, *(Related(other.site, other.message) for other in others))
    message = f"{first.message} (and {count(len(others), 'more case')} like it)"
    if seen := first.observation:
        alike = (
            each.observation for each in (first, *others) if each.observation and each.observation.remedy == seen.remedy
        )
        seen = seen._replace(joints=tuple(joint for each in alike for joint in each.joints))
    return replace(
        first, message=message, related=related, also=tuple(other.site for other in others), observation=seen
    )
