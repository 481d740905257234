"""Turns a trial's findings into its result."""

from collections.abc import Iterable
from dataclasses import replace

from newton_lsp.base.counting import count
from newton_lsp.base.findings import Finding, Related
from newton_lsp.model.trials.results import Motion, Trial, TrialOutcome, TrialResult


def failed(trial: Trial, findings: Iterable[Finding], motion: Motion | None = None) -> TrialResult:
    """Return a failure with one finding for each kind of cause. It names the first case, and links to the others."""
    kinds: dict[object, dict[object, Finding]] = {}
    for finding in sorted(findings, key=lambda finding: finding.severity.rank):
        setting = finding.site.property_name.rpartition(":")[2]
        kinds.setdefault((finding.code, setting), {}).setdefault(finding.site, finding)
    merged = tuple(_merged(*alike.values()) for alike in kinds.values())
    return TrialResult(trial, TrialOutcome.FAILED, merged[0].message.partition("; ")[0], merged, motion)


def passed(trial: Trial, detail: str, motion: Motion | None = None) -> TrialResult:
    return TrialResult(trial, TrialOutcome.PASSED, detail, motion=motion)


def _merged(first: Finding, *others: Finding) -> Finding:
    if not others:
        return first
    related = (*first.related, *(Related(other.site, other.message) for other in others))
    message = f"{first.message} (and {count(len(others), 'more case')} like it)"
    return replace(first, message=message, related=related, also=tuple(other.site for other in others))
