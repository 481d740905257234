"""Each page says what its claims rest on."""

import re

from newton_lsp.base.data import read_data
from newton_lsp.rules.pages import page_of
from newton_lsp.rules.registry import all_rules


def test_a_page_that_speaks_of_an_engine_ends_with_its_reference_and_where_it_was_run():
    ending = r"\nReference: .+\.\n\n(Run on .+\d|Not run in an engine)\.\n\Z"
    for rule in all_rules().values():
        if re.search(r"Newton|PhysX|MuJoCo|[Ee]ngine|[Ss]olver", rule.doc) and not rule.code.startswith("TOOL"):
            assert re.search(ending, page_of(rule)), f"add {rule.code} or its family to schemas/references.toml"


def test_a_rule_has_the_reference_of_its_narrowest_selector():
    assert "PhysxContactReportAPI.md" in page_of(all_rules()["PHYSX.CR.006"])
    assert page_of(all_rules()["PHYSX.DEF.101"]).endswith("in the ovphysx wheel.\n\nNot run in an engine.\n")
    assert page_of(all_rules()["NEWTON.DJ.101"]).endswith("\nRun on Newton 1.9.0.\n")


def test_only_rules_that_exist_are_listed_as_run():
    listed = {code for run in read_data("references")["runs"].values() for code in run["codes"]}
    assert listed <= set(all_rules())
