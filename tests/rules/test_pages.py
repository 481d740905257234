"""Each rule's page is complete and current, and its examples behave as it says."""

import re
import tomllib

import pytest

from newton_lsp.rules.pages import pages
from newton_lsp.rules.registry import all_rules, all_triggers
from tests.harness import findings
from tests.paths import ROOT

# Their faults cannot be shown in one text, or need the model.
WITHOUT_EXAMPLES = ("LAB.", "MODEL.", "TRIAL.", "STAGE.007", "TOOL.001", "TOOL.002", "TOOL.003", "USDA.005", "USDA.006")
WITH_EXAMPLES = [code for code in all_rules() if not code.startswith(WITHOUT_EXAMPLES)]


def example(code, label):
    """The block after "Bad:" or "Good:", and the settings for it, such as in "Bad, with `target = "physx"`:"."""
    doc = all_rules()[code].doc
    block = re.search(rf"^{label}\b[^\n]*:\n+```usda\n(.*?)^```", doc, re.M | re.S)
    assert block, f"{code} has no {label} example"
    settings = {}
    for trigger in (trigger for trigger in all_triggers() if trigger.code == code):
        settings |= {"target": str(trigger.engine)} if trigger.engine else {}
        settings |= {"profile": trigger.profile} if trigger.profile else {}
    headings = " ".join(re.findall(r"^(?:Bad|Good)\b[^\n]*:$", doc, re.M))
    return block[1], settings | tomllib.loads("\n".join(dict.fromkeys(re.findall(r"`([a-z-]+ = [^`]+)`", headings))))


@pytest.mark.parametrize("code", WITH_EXAMPLES)
def test_the_bad_example_is_reported(code):
    source, settings = example(code, "Bad")
    assert code in [each.code for each in findings(source, **settings)]


@pytest.mark.parametrize("code", WITH_EXAMPLES)
def test_the_good_example_is_not(code):
    source, settings = example(code, "Good")
    found = findings(source, **settings)
    assert [each.message for each in found if each.code == code or each.code.startswith("USDA")] == []


def test_every_rule_has_a_summary_and_a_kebab_case_name():
    for rule in all_rules().values():
        assert re.fullmatch(r"[a-z0-9]+(-[a-z0-9]+)*", rule.name), rule.code
        assert rule.summary.endswith(".") and "\n\n" in rule.doc, rule.code


def test_the_pages_under_docs_are_current():
    written = {path.name: path.read_text(encoding="utf-8") for path in (ROOT / "docs" / "rules").glob("*.md")}
    assert written == pages(), "run `make docs`"
