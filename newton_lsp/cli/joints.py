"""`newton-lsp joints`: a row for each degree of freedom, with its inertia, load and tuning. It needs no engine."""

import argparse
import json
import math
import sys

from newton_lsp.base.files import is_python, location_of
from newton_lsp.base.findings import Severity
from newton_lsp.cli.arguments import RUN_FLAGS, add_setting_flags, settings_in
from newton_lsp.cli.joints_text import joints_text
from newton_lsp.cli.paths import asset_obstacle
from newton_lsp.cli.rows import row_of, shown_name
from newton_lsp.cli.streams import complain
from newton_lsp.cli.terminal import print_concise
from newton_lsp.physics.dynamics.data import DofDynamics
from newton_lsp.physics.dynamics.joint import JointTable
from newton_lsp.workers.supervisor import WorkerError
from newton_lsp.workspace.buffers import read_buffer
from newton_lsp.workspace.configuration import Configuration
from newton_lsp.workspace.workspace import Workspace


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("file", metavar="FILE")
    add("--output-format", choices=("text", "json"), default="text")
    add_setting_flags(parser, "target", *RUN_FLAGS)


def run(arguments: argparse.Namespace) -> int:
    configuration = Configuration(settings_in(arguments))
    options = configuration.settings_for(location_of(arguments.file)).options
    if configuration.errors:
        complain(*configuration.errors)
        return 2
    if is_python(arguments.file) and (obstacle := asset_obstacle(arguments.file)):
        complain(obstacle)
        return 2
    buffer, workspace = read_buffer(arguments.file), Workspace(configuration)
    try:
        if not buffer.is_well_formed:
            errors = [each for each in workspace.diagnostics(buffer) if each.severity is Severity.ERROR]
            print_concise([row_of(shown_name(arguments.file), buffer.document, each) for each in errors], sys.stderr)
            complain(f"{arguments.file} cannot be read")
            return 2
        table = workspace.analyzer.ask(lambda session: session.joints(buffer.path, buffer.location, options))
    except WorkerError as error:
        table = f"could not be read, because OpenUSD {error}"
    finally:
        workspace.close()
    if isinstance(table, str):
        complain(f"{arguments.file} {table}")
        return 2
    if table.remarks:
        from newton_lsp.cli.one_asset import placed_rows  # It is slow to import, and only a config needs it.

        print_concise(list(placed_rows(table.remarks, arguments.file, configuration)), sys.stderr)
    print(_json(table) if arguments.output_format == "json" else joints_text(table))
    return 0


def _json(table: JointTable) -> str:
    stepping = table.stepping
    heading = {
        "engine": table.engine,
        "solver": stepping.solver if stepping else None,
        "time_step": stepping.seconds if stepping else None,
    }
    return json.dumps(heading | {"joints": list(map(_row, table.rows))}, indent=2, allow_nan=False)


def _row(dynamics: DofDynamics) -> dict[str, object]:
    controls = dynamics.controls
    row = {
        "prim": dynamics.prim,
        "axis": controls.axis,
        "inertia": dynamics.inertia,
        "gravity_load": dynamics.gravity_load,
        "stiffness": dynamics.stiffness,
        "damping": dynamics.damping,
        "natural_frequency": dynamics.natural_frequency,
        "damping_ratio": dynamics.damping_ratio,
        "max_force": controls.max_force,
        "lower": controls.lower,
        "upper": controls.upper,
        "start": controls.start,
        "leader": dynamics.leader,
        "effective_inertia": dynamics.effective_inertia,
        "effective_load": dynamics.effective_load,
        "armature": controls.armature,
        "passive_stiffness": controls.passive_stiffness,
        "passive_damping": controls.passive_damping,
        "stable": dynamics.is_stable,
    }
    return {key: None if isinstance(value, float) and not math.isfinite(value) else value for key, value in row.items()}
