"""Each condition of Newton's deformable importer is reported, and just where the importer itself objects."""

import pytest

from tests.harness import expect, findings, layer
from tests.rules.deformable.assets import cable
from tests.rules.deformable.geometry_cases import BODIES, CABLES, CLOTHS, ELEMENTS, UNSIMULATED, VOLUMES
from tests.rules.deformable.importer import imported, needs_newton
from tests.rules.deformable.relation_cases import ATTACHMENTS, FILTERS, MATERIALS, UNREAD, WELDS

GROUPS = (BODIES, ELEMENTS, CABLES, CLOTHS, VOLUMES, MATERIALS, ATTACHMENTS, WELDS, FILTERS)
CONDITIONS = {name: source for group in GROUPS for name, source in group.items()}
EVERYTHING = CONDITIONS | UNSIMULATED | UNREAD
SETTINGS = {"select": "DEFORM", "target": "newton"}


@pytest.fixture(scope="module")
def newton():
    sources = EVERYTHING | {"plain": cable()}
    return dict(zip(sources, imported([layer(source) for source in sources.values()]), strict=True))


def test_no_condition_hides_another_of_the_same_name():
    assert len(EVERYTHING) == sum(map(len, (*GROUPS, UNSIMULATED, UNREAD)))


@pytest.mark.parametrize("name", EVERYTHING)
def test_the_findings(name):
    expect(EVERYTHING[name], **SETTINGS)


@needs_newton
@pytest.mark.parametrize("name", CONDITIONS)
def test_newton_objects_just_where_there_is_a_finding(name, newton):
    assert bool(newton[name]["complaints"]) == ("# expect:" in CONDITIONS[name]), newton[name]["complaints"]


@needs_newton
@pytest.mark.parametrize("name", UNSIMULATED)
def test_newton_simulates_nothing(name, newton):
    assert newton[name]["objects"] == []


@needs_newton
@pytest.mark.parametrize("name", UNREAD)
def test_newton_builds_the_same_as_with_no_material(name, newton):
    assert newton[name]["numbers"] == newton["plain"]["numbers"]


@needs_newton
def test_the_first_fix_of_a_lone_finding_satisfies_newton():
    found = {name: findings(source, **SETTINGS) for name, source in EVERYTHING.items()}
    texts = {
        name: next(iter(each[0].fixes.values())) for name, each in found.items() if len(each) == 1 and each[0].fixes
    }
    clean = {name: text for name, text in texts.items() if not findings(text, **SETTINGS)}
    assert len(clean) > 0.8 * len(texts)
    results = zip(clean, imported(list(clean.values())), strict=True)
    assert {name: result["complaints"] for name, result in results if result["complaints"]} == {}
