"""`newton-lsp format`: lays out text layers as OpenUSD does. It starts no worker."""

import argparse
import sys
from collections import Counter
from enum import Enum, auto

from newton_lsp.base.counting import count
from newton_lsp.base.files import location_of, stamp_of
from newton_lsp.cli.paths import files_named, names_by_real_path, path_obstacles
from newton_lsp.cli.streams import complain, printable, write_stdout
from newton_lsp.syntax.format.formatter import format_document, obstacle_to_formatting
from newton_lsp.syntax.text import apply_edits, encode
from newton_lsp.workspace.batch.diffs import unified_diff
from newton_lsp.workspace.batch.saving import write_file
from newton_lsp.workspace.buffers import read_buffer
from newton_lsp.workspace.configuration import Configuration


class _Formatting(Enum):
    """What became of one file."""

    CHANGED = auto()
    UNCHANGED = auto()
    SKIPPED = auto()
    UNREADABLE = auto()
    FAILED = auto()


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("paths", nargs="*", metavar="PATH", help="files or folders (default: the current folder)")
    add("--check", action="store_true", help="write nothing, and exit with 1 if a file would change")
    add("--diff", action="store_true", help="as --check, and print the changes as a patch")


def run(arguments: argparse.Namespace) -> int:
    configuration, paths = Configuration(), arguments.paths or ["."]
    obstacles = list(path_obstacles(paths))
    names = names_by_real_path(files_named(paths, configuration), configuration)
    if obstacles or configuration.errors:
        complain(*obstacles, *configuration.errors)
        return 2
    outcomes: Counter[_Formatting] = Counter()
    for path, name in names.items():
        if configuration.protects(location_of(name)):
            continue
        try:
            outcomes[_format_file(path, name, arguments)] += 1
        except BrokenPipeError:
            raise
        except OSError as error:
            complain(f"{name} cannot be formatted: {error.strerror}")
            outcomes[_Formatting.FAILED] += 1
    only_looks = arguments.check or arguments.diff
    print(_summary(outcomes, only_looks), file=sys.stderr if arguments.diff else sys.stdout)
    if outcomes[_Formatting.FAILED]:
        return 2
    return 1 if only_looks and (outcomes[_Formatting.CHANGED] or outcomes[_Formatting.UNREADABLE]) else 0


def _format_file(path: str, name: str, arguments: argparse.Namespace) -> _Formatting:
    stamp, buffer = stamp_of(path), read_buffer(name)
    document = buffer.document
    if document is None and buffer.file_finding is None:
        return _Formatting.SKIPPED
    if document is None or (obstacle := obstacle_to_formatting(document)):
        reason = obstacle if document else "it cannot be read as text"
        complain(f"{name} is left as it is, because {reason}; `newton-lsp check` says more")
        return _Formatting.UNREADABLE
    edits = format_document(document)
    if not edits:
        return _Formatting.UNCHANGED
    source = str(document.text)
    formatted = encode(apply_edits(source, edits))
    if arguments.diff:
        write_stdout([unified_diff(name, encode(source), formatted)])
    elif arguments.check:
        print(f"Would format {printable(name)}")
    else:
        write_file(path, formatted, stamp)
    return _Formatting.CHANGED


def _summary(outcomes: Counter[_Formatting], only_looks: bool) -> str:
    wording = {
        _Formatting.CHANGED: "would be formatted" if only_looks else "formatted",
        _Formatting.UNCHANGED: "already formatted",
        _Formatting.SKIPPED: "skipped as binary",
        _Formatting.UNREADABLE: "could not be laid out",
        _Formatting.FAILED: "failed",
    }
    parts = [f"{count(outcomes[outcome], 'file')} {words}" for outcome, words in wording.items() if outcomes[outcome]]
    return f"{', '.join(parts)}." if parts else "No layers found."
