"""The `newton-lsp` command. Each subcommand's module is imported only when it runs, so that start-up stays short."""

import contextlib
import importlib
import io
import os
import sys
from collections.abc import Sequence

from newton_lsp import __version__
from newton_lsp.workers.child import collect_garbage_rarely
from newton_lsp.workers.stage_client import first_stage_client

COMMANDS = {
    "check": "check files or folders",
    "model": "show the Newton model that a file builds",
    "rule": "list the rules, or explain one",
}


def main(arguments: Sequence[str]) -> int:
    if "check" in arguments[:1]:
        first_stage_client()
    import argparse

    parser = argparse.ArgumentParser(
        prog="newton-lsp",
        description="A language server and linter for USD simulation assets. With no command, runs the server.",
    )
    parser.add_argument("--version", action="version", version=f"newton-lsp {__version__}")
    parser.add_argument("--stdio", action="store_true", help="serve LSP on standard input and output (the default)")
    parser.add_argument("--clientProcessId", help=argparse.SUPPRESS)
    commands = parser.add_subparsers(dest="command", metavar="COMMAND")
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=summary.capitalize() + ".")
        if name == next((word for word in arguments if word in COMMANDS), None):
            importlib.import_module(f"newton_lsp.cli.{name}").add_arguments(command)
    parsed = parser.parse_args(arguments)
    if parsed.command is None:
        from newton_lsp.server.main import serve

        return serve()
    status: int = importlib.import_module(f"newton_lsp.cli.{parsed.command}").run(parsed)
    return status


def run() -> None:
    collect_garbage_rarely()
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    try:
        status = main(sys.argv[1:])
        sys.stdout.flush()
    except KeyboardInterrupt:
        status = 130
    except BrokenPipeError:
        status = 141
    except Exception:
        # Python's own status for this is 1, which would read as "found errors".
        sys.excepthook(*sys.exc_info())
        status = 2
    with contextlib.suppress(OSError):
        sys.stderr.flush()
    # Freeing a large tree object by object takes as long as a small check.
    os._exit(status)
