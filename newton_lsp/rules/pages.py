"""Renders the rules' documentation as Markdown. `python -m newton_lsp.rules.pages FOLDER` writes it out."""

import itertools
import sys
from pathlib import Path

from newton_lsp.rules.references import reference_of, versions_run
from newton_lsp.rules.registry import Rule, all_rules, all_triggers

_GENERATED = "<!-- Generated from the rules' docstrings by `make docs`. -->\n\n"


def page_of(rule: Rule) -> str:
    triggers = [trigger for trigger in all_triggers() if trigger.code == rule.code]
    engines, profiles = {trigger.engine for trigger in triggers}, {trigger.profile for trigger in triggers}
    conditions = [f"{engine.label} is a target" for engine in engines if engine and len(engines) == 1]
    conditions += [f"the profile is `{profile}`" for profile in profiles if profile and len(profiles) == 1]
    when = f"\n\nRuns only when {' and '.join(conditions)}." if conditions and not rule.claims else ""
    return f"# {rule.code}: {rule.name}\n\n{rule.doc}{when}{_ending(rule.code)}\n"


def _ending(code: str) -> str:
    reference, versions = reference_of(code), versions_run(code)
    if reference is None:
        return ""
    run = f"Run on {', and on '.join(versions)}." if versions else "Not run in an engine."
    return f"\n\nReference: {reference}.\n\n{run}"


def pages() -> dict[str, str]:
    """Return the page of each rule and their index, by file name."""
    index = ["# Rules\n", "`newton-lsp rule CODE` prints any of these pages. A name is accepted wherever its code is."]
    for family, rules in itertools.groupby(all_rules().values(), key=lambda rule: rule.code.partition(".")[0]):
        index += [f"\n## {family}\n", "| Code | Name | Summary |", "|---|---|---|"]
        index += [f"| [{rule.code}]({rule.code}.md) | {rule.name} | {rule.summary} |" for rule in rules]
    texts = {f"{code}.md": page_of(rule) for code, rule in all_rules().items()} | {"README.md": "\n".join(index) + "\n"}
    return {name: _GENERATED + text for name, text in texts.items()}


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    folder.mkdir(parents=True, exist_ok=True)
    for stale in folder.glob("*.md"):
        if stale.read_text(encoding="utf-8").startswith(_GENERATED):
            stale.unlink()
    for name, text in pages().items():
        (folder / name).write_text(text, encoding="utf-8", newline="\n")
