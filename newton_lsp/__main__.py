"""`python -m newton_lsp`."""

from newton_lsp.cli.main import run

run()
