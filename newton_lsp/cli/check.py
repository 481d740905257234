"""`newton-lsp check`: its flags. The work is in `checking`, imported while the first worker boots."""

import argparse

from newton_lsp.base.settings import CHOICES
from newton_lsp.workers.supervisor import first_stage_worker


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("paths", nargs="*", metavar="PATH", help="files or folders (default: the current folder), or - for stdin")
    add("--stdin-filename", metavar="PATH", help="the file that the text on standard input stands for")
    add("--output-format", choices=("full", "concise", "json", "github", "sarif"), default="full")
    for flag, summary in (("--select", "report only these"), ("--ignore", "leave these out")):
        add(flag, type=_selectors, action="extend", metavar="CODES", help=f"{summary}: codes, families or names")
    add("--target", choices=CHOICES["target"], help="the engine that the assets are for")
    add("--physx-version", choices=CHOICES["physx-version"])
    add("--profile", choices=CHOICES["profile"], help="simready adds SimReady's completeness demands")
    add("--model", action="store_true", help="also build the Newton model and check that")
    add("--fix", action="store_true", help="apply the safe fixes")
    add("--unsafe-fixes", action="store_true", help="with --fix or --diff, also those that may change the simulation")
    add("--diff", action="store_true", help="print what --fix would change, and write nothing")
    add("--strict", action="store_true", help="exit with 1 on warnings too")


def run(arguments: argparse.Namespace) -> int:
    worker = first_stage_worker()
    try:
        from newton_lsp.cli.checking import check

        return check(arguments, worker)
    finally:
        worker.close()


def _selectors(text: str) -> list[str]:
    return text.replace(",", " ").split()
