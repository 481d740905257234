"""The `newton-lsp` command. Each subcommand's module is imported only when it runs, so that start-up stays short."""

import contextlib
import importlib
import os
import sys
from collections.abc import Sequence

from newton_lsp import __version__
from newton_lsp.base.installation import second_openusd
from newton_lsp.cli.streams import complain, explain, prepare_streams
from newton_lsp.workers.child import collect_garbage_rarely
from newton_lsp.workers.stage_client import first_stage_client

COMMANDS = {
    "check": "check files or folders",
    "model": "show the Newton model that a file builds",
    "trial": "run assets in their solver, and say whether they do their job",
    "tune": "choose gains that pass the trials",
    "joints": "show the inertia, load and tuning of each joint",
    "diff": "show what changed in the physics between two versions",
    "format": "lay out text layers as OpenUSD does",
    "rule": "list the rules, or explain one",
}


def main(arguments: Sequence[str]) -> int:
    if "check" in arguments[:1]:
        first_stage_client()
    from newton_lsp.cli.arguments import Parser

    parser = Parser(
        prog="newton-lsp",
        description="A language server and linter for USD simulation assets. With no command, runs the server.",
    )
    parser.add_argument("--version", action="version", version=f"newton-lsp {__version__}")
    parser.add_argument("--stdio", action="store_true", help="serve LSP on standard input and output (the default)")
    parser.add_argument("--clientProcessId", type=int, metavar="PID", help="stop serving when this process is gone")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND")
    parsers = {
        name: commands.add_parser(name, help=summary, description=summary[0].upper() + summary[1:] + ".")
        for name, summary in COMMANDS.items()
    }
    # What follows a command's name is left to its own parser, which alone can take flags between paths.
    end = next((index + 1 for index, word in enumerate(arguments) if word in COMMANDS), len(arguments))
    parsed = parser.parse_args(arguments[:end])
    if parsed.command and (clash := second_openusd()):
        complain(clash)
    if parsed.command is None:
        from newton_lsp.server.main import serve

        return serve(parsed.clientProcessId)
    command = importlib.import_module(f"newton_lsp.cli.{parsed.command}")
    command.add_arguments(parsers[parsed.command])
    status: int = command.run(parsers[parsed.command].parse_in_any_order(arguments[end:]))
    return status


def run() -> None:
    if sys.getfilesystemencoding() != "utf-8" and os.environ.get("PYTHONUTF8") != "1":
        # OpenUSD and our own files spell paths in UTF-8, whatever the locale. Python can only do so from its start.
        os.execve(sys.executable, [sys.executable, *sys.orig_argv[1:]], os.environ | {"PYTHONUTF8": "1"})
    collect_garbage_rarely()
    try:
        prepare_streams()
        status = _status_of(sys.argv[1:])
        sys.stdout.flush()
    except KeyboardInterrupt:
        status = 130
    except BrokenPipeError:
        status = 141
    except OSError as error:
        status = 2
        with contextlib.suppress(OSError):
            complain(explain(error))
    except Exception:
        # Python's own status for this is 1, which would read as "found errors".
        sys.excepthook(*sys.exc_info())
        status = 2
    with contextlib.suppress(OSError):
        sys.stderr.flush()
    # Freeing a large tree object by object takes as long as a small check.
    os._exit(status)


def _status_of(arguments: Sequence[str]) -> int:
    try:
        return main(arguments)
    except SystemExit as stop:  # This comes from argparse, whose output must still be flushed.
        return int(stop.code or 0)
