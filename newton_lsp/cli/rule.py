"""`newton-lsp rule`: the list of rules, or the page of one."""

import argparse
import sys

from rich.console import Console
from rich.markdown import Markdown

from newton_lsp.cli.streams import complain
from newton_lsp.rules.pages import page_of
from newton_lsp.rules.registry import all_rules, codes_for
from newton_lsp.workspace.configuration import suggest_rule


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("code", nargs="?", metavar="CODE", help="a code or a rule's name; a family lists its rules")


def run(arguments: argparse.Namespace) -> int:
    codes = codes_for(arguments.code or "ALL")
    if not codes:
        complain(f"there is no rule `{arguments.code}`{suggest_rule(arguments.code)}")
        return 2
    rules = [rule for rule in all_rules().values() if rule.code in codes]
    if len(rules) > 1:
        code_width, name_width = max(len(rule.code) for rule in rules), max(len(rule.name) for rule in rules)
        for rule in rules:
            print(f"{rule.code:{code_width}}  {rule.name:{name_width}}  {rule.summary}")
    elif sys.stdout.isatty():
        Console().print(Markdown(page_of(rules[0])))
    else:
        print(page_of(rules[0]), end="")
    return 0
