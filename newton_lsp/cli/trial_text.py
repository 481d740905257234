"""Prints the trials of one asset: those that ran, their findings, and then what was not tested."""

import sys
from collections import defaultdict

from rich.console import Console
from rich.table import Table
from rich.text import Text

from newton_lsp.base.counting import count
from newton_lsp.cli.rows import ReportRow
from newton_lsp.cli.streams import printable
from newton_lsp.cli.terminal import print_concise
from newton_lsp.model.trials.results import TrialOutcome, TrialReport

_STYLES = {TrialOutcome.PASSED: "bold green", TrialOutcome.FAILED: "bold red"}


def print_trials(report: TrialReport, rows: list[ReportRow]) -> None:
    if ran := [result for result in report.results if result.outcome in _STYLES]:
        table = Table("Trial", "Result", "Detail", box=None, pad_edge=False)
        for result in ran:
            outcome = Text(result.outcome, _STYLES[result.outcome])
            table.add_row(result.trial.title(), outcome, Text(printable(result.detail), overflow="fold"))
        Console(width=None if sys.stdout.isatty() else 120).print(table)
        print()
    if rows:
        print_concise(rows, sys.stdout)
        print()
    if report.set_up:
        print(report.set_up)
    if report.needs:
        contacts, constraints = (
            count(report.needs.contacts, "contact"),
            count(report.needs.constraint_rows, "constraint row"),
        )
        print(f"A step needed at most {contacts} and {constraints}.")
    print(f"{report.tally.capitalize()}.")
    for line in not_tested(report):
        print(printable(line))


def not_tested(report: TrialReport, with_unfit: bool = True) -> list[str]:
    """Return a line for each reason to leave something out. The trials that do not fit share one."""
    by_reason, unfit = defaultdict[str, list[str]](list), list[str]()
    for result in report.results:
        is_shown = result.fits or not any(each.fits for each in report.results)
        if result.outcome is TrialOutcome.SKIPPED:
            (by_reason[result.detail] if is_shown else unfit).append(result.trial.title())
        for part in result.untested:
            by_reason[part].append(f"part of {result.trial.title()}")
    lines = [f"Not tested: {', '.join(trials)}: {reason}." for reason, trials in by_reason.items()]
    if unfit and with_unfit:
        lines.append(f"Not tested, as no part of the asset calls for it: {', '.join(unfit)}.")
    return lines
