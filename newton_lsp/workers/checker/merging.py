"""Merges findings that repeat on many prims for one cause, such as a habit of the tool that wrote every joint."""

from collections.abc import Iterable
from dataclasses import replace

from newton_lsp.base.findings import Finding, Fix, Related

_FEWEST_MERGED = 4
_MOST_RELATED = 100
"""It is more than a robot has links or joints. The places of a whole fleet would weigh on each edit."""


def merged(findings: Iterable[Finding]) -> list[Finding]:
    """Replace each large group of findings that share a code, a cause and a layer with its first one."""
    result = []
    groups: dict[tuple[object, ...], list[Finding]] = {}
    for finding in findings:
        if finding.cause:
            groups.setdefault((finding.code, finding.cause, finding.severity, finding.site.layer), []).append(finding)
        else:
            result.append(finding)
    for group in groups.values():
        result += [_merge(group)] if len(group) >= _FEWEST_MERGED else group
    return result


def _merge(group: list[Finding]) -> Finding:
    first, others, listed = group[0], group[1:], group[1 : 1 + _MOST_RELATED]
    # Each fix of the first finding takes in the like fixes of the others, which come in the same order.
    is_alike = all(len(each.fixes) == len(first.fixes) for each in others)
    fixes = [_merge_fixes(alike) for alike in zip(*(each.fixes for each in group), strict=True)] if is_alike else []
    related = [Related(each.site, "also here") for each in listed]
    return replace(
        first,
        message=f"{first.message} (here and in {len(others)} other places)",
        fixes=tuple(fixes) or first.fixes,
        related=(*first.related, *related, *(place for each in listed for place in each.related)),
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
