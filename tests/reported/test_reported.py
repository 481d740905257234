"""What `check` says about each reported mistake, and that the figure in the docs is the current one."""

import functools

import pytest

from tests.harness import findings, project
from tests.paths import ROOT
from tests.reported.mistakes import MISTAKES


def settings_of(mistake):
    return {"target": mistake.target} | ({"newton_resolvers": mistake.resolvers} if mistake.resolvers else {})


def labels(found):
    return [f"{each.severity} {each.code}" for each in found if each.severity != "hint"]


@functools.cache
def labels_of_good(text, target):
    with project(target=target) as opened:
        return labels(opened.found(text, prove=False))


@pytest.mark.parametrize("mistake", MISTAKES, ids=lambda mistake: mistake.name)
def test_the_good_file_is_quiet_and_the_bad_one_gets_its_finding(mistake):
    assert bool(mistake.found) != bool(mistake.missed)
    assert labels_of_good(mistake.good, mistake.target) == []
    assert labels(findings(mistake.bad, **settings_of(mistake))) == ([mistake.found] if mistake.found else [])


def test_the_docs_have_the_current_figure():
    found = [mistake.found for mistake in MISTAKES if mistake.found]
    infos = sum(label.startswith("info") for label in found)
    page = (ROOT / "docs" / "coverage.md").read_text(encoding="utf-8")
    assert f"**{len(found)} of {len(MISTAKES)}**, {infos} of them as an info" in page
