"""`newton-lsp tune`: chooses a robot's gains, proves them in the trials, and writes them as overrides."""

import argparse
import contextlib
import json
import math
import os
import sys

from rich.console import Console
from rich.text import Text

from newton_lsp.base.files import file_and_config, is_python, location_of, real_path, stamp_of
from newton_lsp.cli.arguments import RUN_FLAGS, add_setting_flags, settings_in
from newton_lsp.cli.one_asset import placed_rows, row_json
from newton_lsp.cli.paths import asset_obstacle
from newton_lsp.cli.streams import complain
from newton_lsp.cli.tune_text import config_lines, print_tuning
from newton_lsp.physics.tuning.data import JointTuning, Response, Wishes
from newton_lsp.syntax.text import encode
from newton_lsp.workers.supervisor import WorkerError
from newton_lsp.workspace.batch.saving import write_file
from newton_lsp.workspace.buffers import Buffer, read_buffer
from newton_lsp.workspace.configuration import Configuration
from newton_lsp.workspace.fix_layer import UnfitFixLayer, open_fix_layer
from newton_lsp.workspace.rewriting import CannotRewrite
from newton_lsp.workspace.tuning import Tuned, Tuning
from newton_lsp.workspace.workspace import Workspace


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("file", metavar="FILE")
    add(
        "--output",
        metavar="LAYER",
        help="the text layer to write the gains to, over FILE; without it nothing is written",
    )
    add("--frequency", type=_positive, metavar="HZ", help="give every joint this frequency in its heaviest pose")
    add("--damping-ratio", type=_positive, metavar="RATIO", help="give every joint this ratio in its heaviest pose")
    add("--output-format", choices=("text", "json"), default="text")
    add_setting_flags(parser, "target", *RUN_FLAGS)


def _positive(text: str) -> float:
    with contextlib.suppress(ValueError):
        if 1e-3 <= (number := float(text)) <= 1e6:
            return number
    raise argparse.ArgumentTypeError(f"{text} is not a number from 0.001 to 1000000")


def run(arguments: argparse.Namespace) -> int:
    configuration, name = Configuration(settings_in(arguments)), arguments.file
    options = configuration.settings_for(location_of(name)).options
    if obstacles := configuration.errors or list(filter(None, [asset_obstacle(name)])):
        complain(*obstacles)
        return 2
    if is_python(name) and arguments.output:
        complain(
            "a config replaces the gains of its layers, so --output would have no effect; write the printed values"
        )
        return 2
    stamp = stamp_of(arguments.output) if arguments.output else None
    with contextlib.closing(Workspace(configuration)) as workspace, Console(stderr=True).status("") as status:
        try:
            root = _root(workspace, name, arguments.output)
            workspace.put(root)
            location = location_of(name) if is_python(name) else root.location
            tuning = Tuning(workspace, workspace.model_client, location, frozenset([root.path]), options)
            tuned = tuning.run(
                Wishes(arguments.frequency, arguments.damping_ratio), lambda step: status.update(Text(step))
            )
        except UnfitFixLayer as error:
            complain(f"{arguments.output or 'A layer'} {error}")
            return 2
        except (CannotRewrite, WorkerError) as error:
            complain(f"{name} cannot be tuned, because {'OpenUSD ' * isinstance(error, WorkerError)}{error}")
            return 2
    assert root.document
    is_written = bool(arguments.output) and (root.path in tuned.texts or stamp is None)
    if is_written:
        write_file(root.path, encode(tuned.texts.get(root.path, str(root.document.text))), stamp)
    _report(arguments, configuration, tuned, arguments.output if is_written else None)
    if tuned.trials and tuned.trials.why_not_run:
        return 2
    return 1 if tuned.failures else 0


def _root(workspace: Workspace, name: str, output: str | None) -> Buffer:
    """Return the file that takes the gains. Without an output, it is a layer beside the asset that is never saved."""
    if is_python(name):
        return read_buffer(file_and_config(name)[0])
    if output and real_path(output) == real_path(name):
        buffer = read_buffer(output)
        if buffer.document is None or not buffer.is_well_formed:
            raise UnfitFixLayer("is not valid USDA text; name a new layer to write to")
        return buffer
    unused = f"{name}.tuned.usda"
    while os.path.lexists(unused):
        unused += ".usda"
    return open_fix_layer(workspace, output or unused, name)


def _report(arguments: argparse.Namespace, configuration: Configuration, tuned: Tuned, output: str | None) -> None:
    findings = [each for result in tuned.trials.results for each in result.findings] if tuned.trials else []
    rows = list(placed_rows(findings, arguments.file, configuration, tuned.texts))
    if arguments.output_format == "text":
        print_tuning(tuned, rows, output, sys.stdout)
        return
    data = {
        "joints": list(map(_joint_json, tuned.joints)),
        "output": output,
        "config": list(config_lines(tuned)),
        "proven": tuned.is_proven,
        "trials": tuned.trials.to_json()["trials"] if tuned.trials else None,
        "findings": list(map(row_json, rows)),
    }
    print(json.dumps(data, indent=2, allow_nan=False))


def _joint_json(row: JointTuning) -> dict[str, object]:
    def finite(response: Response) -> dict[str, object]:
        return {key: None if value == math.inf else value for key, value in response._asdict().items()}

    max_force = row.max_force if math.isfinite(row.max_force) else None
    sides = {"before": finite(row.before), "after": finite(row.after), "follower_armatures": row.follower_armatures}
    return {
        "prim": row.prim,
        "axis": row.axis,
        "changed": row.is_changed,
        "load": row.load,
        "max_force": max_force,
    } | sides
