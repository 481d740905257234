"""Runs `newton-lsp diff` with the stage worker's part in the test's own process."""

import argparse

import pytest

from newton_lsp.catalog.plugins import register_schemas
from newton_lsp.cli import diff as command
from newton_lsp.workers.checker.versions import VersionReader


@pytest.fixture
def diff(tmp_path, monkeypatch, capsys):
    """Return a function from the command's arguments to its status and all that it printed."""
    monkeypatch.chdir(tmp_path)
    register_schemas()  # OpenUSD reads its plugins once, and a test may open a stage first.

    def run(*words):
        parser = argparse.ArgumentParser()
        command.add_arguments(parser)
        status = command.run_with(parser.parse_args(list(map(str, words))), VersionReader())
        return status, "".join(capsys.readouterr())

    return run
