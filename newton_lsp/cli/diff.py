"""`newton-lsp diff`: what changed in the physics between two versions of an asset."""

import argparse
import os
from typing import TYPE_CHECKING

from newton_lsp.base.counting import count
from newton_lsp.base.files import location_of
from newton_lsp.base.settings import CHOICES, Options
from newton_lsp.cli.diff_report import DiffReport, diff_json, diff_markdown, diff_text
from newton_lsp.cli.rows import shown_name
from newton_lsp.cli.streams import complain, printable
from newton_lsp.physics.diff.compare import compare_versions, unlike_repeats, unlisted_repeats
from newton_lsp.workers.stage_client import first_stage_client
from newton_lsp.workers.supervisor import WorkerError
from newton_lsp.workspace.configuration import Configuration
from newton_lsp.workspace.diff.driver import layer_versions, side_alone, side_in_asset
from newton_lsp.workspace.diff.sides import Side, SideReading, UnreadableSide, moved_submodules, read_side, side_named

if TYPE_CHECKING:
    from newton_lsp.workers.checker.versions import VersionReader

_FORMATS = {"text": diff_text, "json": diff_json, "markdown": diff_markdown}
_DEADLINE = 600.0
"""The seconds that the stage worker gets for each side, since it reads every mesh."""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    parser.usage = "%(prog)s [options] OLD NEW"
    add("sides", nargs="*", metavar="OLD NEW", help="two root layers: each a file, or REVISION:PATH in git")
    add("--output-format", choices=tuple(_FORMATS), default="text")
    add("--target", choices=CHOICES["target"], help="compare only what this engine reads")
    add("--git-driver", action="store_true", help="take the arguments that git gives a diff driver, and exit with 0")


def run(arguments: argparse.Namespace) -> int:
    client = first_stage_client()
    try:
        return run_with(arguments, client.version_reader(_DEADLINE))
    finally:
        client.close()


def run_with(arguments: argparse.Namespace, reader: "VersionReader") -> int:
    configuration = Configuration({"target": arguments.target})
    try:
        if arguments.git_driver:
            report = _report_for_git(arguments.sides, configuration, reader)
        else:
            report = _report(*_sides(arguments.sides), configuration, reader)
    except UnreadableSide as error:
        complain(*error.args)
        return 0 if arguments.git_driver else 2  # Any other status makes git give up the remaining files.
    print(_FORMATS[arguments.output_format](report))
    if arguments.output_format == "json":
        complain(*report.notes)
    if arguments.git_driver:
        return 0
    if report.sections:
        return 1
    return 2 if report.may_differ_unseen else 0


def _sides(names: list[str]) -> tuple[Side, Side]:
    """Return the two sides. One may be absent if it names the other's file, which was then added or deleted."""
    if len(names) != 2:
        raise UnreadableSide("diff takes two versions, as in: newton-lsp diff HEAD:robot.usd robot.usd")
    old, new = map(side_named, names)
    for side, other in ((old, new), (new, old)):
        if not side.exists and not (other.exists and (side.name == os.devnull or side.location == other.location)):
            raise UnreadableSide(f"{side.name} does not exist")
    return old, new


def _report(old: Side, new: Side, configuration: Configuration, reader: "VersionReader") -> DiffReport:
    # Both sides are read with the same settings, or a change of those would pass for one of the asset.
    options = configuration.settings_for((new if new.exists else old).location).options
    if configuration.errors:
        raise UnreadableSide(*configuration.errors)
    before, after = (_read(side, options, reader, frozenset()) for side in (old, new))
    if unlike := unlike_repeats(before.version, after.version):
        before, after = (_read(side, options, reader, unlike) for side in (old, new))
    sections, notes = compare_versions(before.version, after.version), before.notes + after.notes
    for original, number in unlisted_repeats(after.version, sections).items():
        notes.append(f"What changed inside {original} holds for {count(number, 'more prim')} made of the same specs.")
    if not (sections or before.version.roles or after.version.roles):
        notes.append("Neither side defines any physics. If this layer is part of an asset, compare that one's root.")
    moved = moved_submodules(old, new)
    for folder in moved:
        notes.append(f"The submodule {folder} changed, and is not all checked out; run `git submodule update --init`.")
    may_differ = before.has_unreadable_layer or after.has_unreadable_layer or bool(moved)
    return DiffReport(old.name, new.name, sections, notes, may_differ, before.is_whole and after.is_whole)


def _read(side: Side, options: Options, reader: "VersionReader", expanded: frozenset[str]) -> SideReading:
    try:
        return read_side(side, options, reader, expanded)
    except WorkerError as error:
        raise UnreadableSide(f"{side.name} could not be read, because OpenUSD {error}") from None


def _report_for_git(words: list[str], configuration: Configuration, reader: "VersionReader") -> DiffReport:
    """Compare two versions of one layer inside the asset that includes it, and then alone if that shows nothing."""
    from newton_lsp.workspace.workspace import Workspace  # Only the driver looks for includers.

    old, new = layer_versions(words)
    layer, title = new.location, f"Physics of {new.name.removeprefix('b/')}"
    workspace = Workspace(configuration, first_stage_client())
    root = workspace.analyzer.includers.chain(layer, configuration.settings_for(layer))[0]
    # The paths in a layer that has changed its folder lead elsewhere from where the asset has it now.
    is_moved = os.path.dirname(old.location) != os.path.dirname(layer)
    if root != layer and not (is_moved and reader.named_layers(location_of(old.file), Options())):
        report = _report(side_in_asset(old, root, layer), side_in_asset(new, root, layer), configuration, reader)
        if report.sections:
            print(printable(f"{title}, as part of {shown_name(root)}"))
            return report
    report = _report(side_alone(old, layer), side_alone(new, layer), configuration, reader)
    print(printable(title))
    return report
