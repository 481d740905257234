"""Decides which findings of an engine only repeat what a rule has reported."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import replace

from newton_lsp.base.findings import STAGE_WIDE, Finding, Related, Severity, Subject
from newton_lsp.model import report
from newton_lsp.syntax.address import Part


class RuleFindings:
    """The rules' findings on one asset, indexed by what they involve."""

    def __init__(self, findings: Iterable[Finding]) -> None:
        self._by_key: dict[object, list[Finding]] = defaultdict(list)
        for finding in findings:
            for key in _keys(finding):
                self._by_key[key].append(finding)

    def repeated_by(self, finding: Finding) -> list[Finding]:
        """Return the rules' findings that say the same as an engine's finding."""
        related = {id(rule): rule for key in _keys(finding) for rule in self._by_key.get(key, ())}
        return [rule for rule in related.values() if _say_the_same(finding, rule)]


def without_repeats(
    model_findings: Iterable[Finding],
    rule_findings: Iterable[Finding],
    is_reported: Callable[[str], bool] = lambda code: True,
) -> list[Finding]:
    """Return the model's findings that tell the author something that no rule has."""
    rules = RuleFindings(rule_findings)

    def is_repeat(finding: Finding) -> bool:
        repeated = rules.repeated_by(finding)
        if finding.code == report.NOT_BUILT and finding.severity is Severity.ERROR:
            # A rule's warning does not tell the author that there is no model.
            return any(rule.severity is Severity.ERROR and is_reported(rule.code) for rule in repeated)
        return bool(repeated)

    return [finding for finding in model_findings if not is_repeat(finding)]


def with_trials(
    findings: list[Finding], trial_findings: Iterable[Finding], is_reported: Callable[[str], bool]
) -> list[Finding]:
    """Add the trials' findings. One that repeats another finding is folded into that, which has the fixes."""
    reported = RuleFindings(finding for finding in findings if is_reported(finding.code))
    folded: dict[int, Finding] = {}
    added = []
    for trial in trial_findings:
        repeated = [other for other in reported.repeated_by(trial) if _explains(other, trial)]
        if not repeated:
            added.append(trial)
        elif is_reported(trial.code):
            other = min(repeated, key=lambda other: (other.site != trial.site, other.severity.rank))
            folded[id(other)] = _folded(folded.get(id(other), other), trial)
    return [folded.get(id(finding), finding) for finding in findings] + added


def _explains(finding: Finding, trial: Finding) -> bool:
    """Return whether a finding accounts for a trial's. A refusal needs an error, or the same specific subject."""
    if finding.severity is Severity.HINT:
        return False
    if Subject.ANY_RULE not in trial.subject or finding.severity is Severity.ERROR:
        return True
    return bool(finding.subject & trial.subject & ~Subject.ANY_RULE)


def _folded(finding: Finding, trial: Finding) -> Finding:
    """Give a finding the trial's evidence: in its message if that makes it graver, and else as a note."""
    evidence, finding = trial.evidence, replace(finding, trial=finding.trial or trial.trial)
    if trial.severity.rank < finding.severity.rank:
        return replace(finding, severity=trial.severity, message=f"{finding.message}. In a trial, {evidence}", cause="")
    if trial.message == finding.message:
        return finding
    return replace(finding, related=(*finding.related, Related(trial.site, f"in a trial, {evidence}")))


def _keys(finding: Finding) -> list[object]:
    """Return what a finding involves: specs, referenced assets, stage-wide subjects and its composed prim."""
    sites = (finding.site, *(related.site for related in finding.related))
    specs = [(site.layer, site.owner) for site in sites]
    assets = [(site.layer, site.address.entry) for site in sites if site.address.key in ("references", "payload")]
    prims = [finding.prim] if finding.prim else []
    return [*specs, *assets, *(finding.subject & STAGE_WIDE), *prims]


def _say_the_same(finding: Finding, rule: Finding) -> bool:
    shared = finding.subject & rule.subject
    ours, theirs = finding.site, rule.site
    if ours.address.part is not Part.VALUE or shared & STAGE_WIDE:
        return bool(shared)
    if (ours.layer, ours.address.path) == (theirs.layer, theirs.address.path):
        return True
    if finding.code == report.IMPORTER_WARNING and theirs.property_name:
        # The importer warns of each property apart, so another counts only if the rule or the importer names both.
        named = {each.site.property_name for each in rule.related}
        return ours.property_name in named or theirs.property_name in finding.message
    return bool(shared)
