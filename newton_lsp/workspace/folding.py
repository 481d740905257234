"""Folds findings that repeat on many prims for one cause, such as a habit of the tool that wrote every joint."""

import re
from collections.abc import Iterable
from dataclasses import replace

from newton_lsp.base.counting import count
from newton_lsp.base.findings import Finding, Fix, Related, Severity

_FEWEST_FOLDED = 4
_FEWEST_WITHOUT_CAUSE = 10
"""So many findings of one rule on one attribute are taken for a habit, although the rule names no cause."""
_AXIS = re.compile(r":(angular|linear|(rot|trans)[XYZ])\b")
MOST_RELATED = 20
"""A finding lists at most this many other places."""


def groups_of(findings: Iterable[Finding]) -> list[list[Finding]]:
    """Group the findings that share a code, a cause and a layer. An error without a cause is alone in its group."""
    groups: dict[object, list[Finding]] = {}
    for index, finding in enumerate(findings):
        cause = finding.cause or (index if finding.severity is Severity.ERROR else _subject_of(finding))
        groups.setdefault((finding.code, cause, finding.severity, finding.site.layer), []).append(finding)
    return list(groups.values())


def folded(group: list[Finding]) -> list[Finding]:
    """Return one finding that stands for a large group. A small group stays as it is."""
    if len(group) < 2:
        return group
    fewest = 2 if group[0].is_said_once else _FEWEST_FOLDED if group[0].cause else _FEWEST_WITHOUT_CAUSE
    return [_merge(group)] if len(group) >= fewest else group


def _subject_of(finding: Finding) -> object:
    """Return the attribute or API that a finding is on, for any axis, with the kinds of change that its fixes make."""
    address = finding.site.address
    name = finding.site.property_name or (address.entry if address.key == "apiSchemas" else address.key) or ""
    return _AXIS.sub("", str(name)), tuple(type(fix.changes[0]) for fix in finding.fixes)


def _merge(group: list[Finding]) -> Finding:
    first, others, listed = group[0], group[1:], group[1 : 1 + MOST_RELATED]
    # Each fix of the first finding takes in the like fixes of the others, which come in the same order.
    is_alike = all(len(each.fixes) == len(first.fixes) for each in others)
    fixes = [_merge_fixes(alike) for alike in zip(*(each.fixes for each in group), strict=True)] if is_alike else []
    related = [Related(each.site, "also here") for each in listed]
    return replace(
        first,
        message=f"{first.message} (here and in {count(len(others), 'other place')})",
        fixes=tuple(fixes) or first.fixes,
        related=(*first.related, *related, *(place for each in listed for place in each.related)),
        trial=next((each.trial for each in group if each.trial), ""),
        also=tuple(each.site for each in others),
    )


def _merge_fixes(fixes: tuple[Fix, ...]) -> Fix:
    return replace(
        fixes[0],
        title=f"{fixes[0].title}, in all {len(fixes)} places",
        changes=tuple(change for fix in fixes for change in fix.changes),
        safe=all(fix.safe for fix in fixes),
        restores=replace(
            fixes[0].restores, names=tuple(sorted({name for fix in fixes for name in fix.restores.names}))
        ),
    )
