"""The parser of every command's arguments."""

import argparse
import os
from collections.abc import Sequence
from typing import NoReturn

from newton_lsp.base.settings import CHOICES, SETTING_TYPES
from newton_lsp.cli.streams import printable

_SETTING_FLAGS = {
    "target": "the engine that the asset is for",
    "solver": "the solver of Newton's that will run it",
    "time-step": "the step in seconds that it will run at, such as 0.002 or 1/240",
    "integrator": "the integrator that SolverMuJoCo will use",
    "newton-version": "the version of Newton that will run it, such as 1.6.1",
    "framework": "isaac-lab supplies the version, resolvers, step and integrator that are not set",
    "physx-version": "the version of ovphysx that will run it",
    "profile": "simready adds SimReady's completeness demands",
}

RUN_FLAGS = ("solver", "time-step", "integrator", "newton-version", "framework")
"""The settings that say how Newton runs an asset."""


class Parser(argparse.ArgumentParser):
    def parse_in_any_order(self, words: Sequence[str]) -> argparse.Namespace:
        """Parse flags that may stand between the paths. All words after `--` are paths."""
        end = words.index("--") if "--" in words else len(words)
        # `parse_intermixed_args` forgets a `--`, so a path that looks like a flag is respelt.
        paths = [
            os.path.join(os.curdir, word) if word.startswith("-") and word != "-" else word for word in words[end + 1 :]
        ]
        return self.parse_intermixed_args([*words[:end], *paths])

    def error(self, message: str) -> NoReturn:
        super().error(printable(message))


def add_setting_flags(parser: argparse.ArgumentParser, *keys: str) -> None:
    """Add the flags that override these settings."""
    for key in keys:
        parser.add_argument(f"--{key}", choices=CHOICES.get(key), help=_SETTING_FLAGS[key])


def settings_in(arguments: argparse.Namespace) -> dict[str, object]:
    """Return the settings that flags have given, by their keys."""
    return {key: getattr(arguments, key.replace("-", "_"), None) for key in SETTING_TYPES}
