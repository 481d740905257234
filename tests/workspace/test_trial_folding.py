"""A trial's finding that repeats another is folded into it."""

from dataclasses import replace

from newton_lsp.base.findings import Finding, Observation, Severity, Site, Subject
from newton_lsp.syntax.address import Address, Part
from newton_lsp.workspace.model_repeats import with_trials


def finding(code, severity, path, subject, message="the rule's words"):
    site = Site("/asset.usda", Address(path, Part.VALUE))
    return Finding(code, Severity(severity), site, message, path.partition(".")[0], subject=subject)


def rule(severity, path="/hinge.damping", subject=Subject.DRIVE):
    return finding("RULE", severity, path, subject | Subject.ANY_RULE)


SEEN = Observation("hinge runs away", "raise the damping")
DIVERGED = replace(finding("TRIAL.002", "error", "/hinge.stiffness", Subject.DRIVE, SEEN.message), observation=SEEN)
REFUSED = finding("TRIAL.001", "error", "/hinge.leader", Subject.ANY_RULE)


def shown(other, trial, ignored=""):
    return with_trials([other], [trial], lambda code: code != ignored)


def test_a_milder_finding_takes_the_trials_severity_and_evidence():
    (folded,) = shown(rule("info"), DIVERGED)
    assert (folded.code, folded.severity) == ("RULE", "error")
    assert folded.message == "the rule's words. In a trial, hinge runs away"


def test_a_finding_as_grave_gets_a_note():
    (folded,) = shown(rule("error"), DIVERGED)
    assert (folded.message, folded.related[0].message) == ("the rule's words", "in a trial, hinge runs away")


def test_another_subject_or_prim_is_another_finding():
    for other in (rule("info", subject=Subject.JOINT), rule("info", path="/elbow.damping")):
        assert shown(other, DIVERGED) == [other, DIVERGED]


def test_a_finding_that_is_not_reported_neither_hides_nor_changes_the_other():
    assert DIVERGED in shown(rule("error"), DIVERGED, ignored="RULE")
    assert shown(rule("info"), DIVERGED, ignored="TRIAL.002") == [rule("info")]


def test_only_an_error_accounts_for_a_refusal():
    assert len(shown(rule("error"), REFUSED)) == 1
    assert len(shown(rule("warning"), REFUSED)) == 2
