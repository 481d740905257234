"""What the commands share that hand an asset to an engine: `model` and `trial`."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeVar

from rich.console import Console
from rich.text import Text

from newton_lsp.base.files import file_and_config, location_of, real_path
from newton_lsp.base.findings import Finding
from newton_lsp.catalog.engines import Engine
from newton_lsp.cli.paths import asset_obstacle
from newton_lsp.cli.rows import ReportRow, row_of, shown_name
from newton_lsp.cli.streams import complain
from newton_lsp.model.report import Request
from newton_lsp.workers.model_client import PHYSX_NOT_INSTALLED, ModelClient
from newton_lsp.workspace.buffers import Buffer, buffer_of, read_buffer
from newton_lsp.workspace.configuration import Configuration
from newton_lsp.workspace.diagnostics import Surroundings, diagnose
from newton_lsp.workspace.ownership import Ownership

Answer = TypeVar("Answer")


def can_run(files: Sequence[str], configuration: Configuration, needs_physx: bool = False) -> bool:
    """Return whether the command can run on these assets. If it cannot, say why."""
    for file in files:  # Reading a file's settings is what brings their errors to light.
        configuration.settings_for(location_of(file))
    if obstacles := configuration.errors or list(filter(None, map(asset_obstacle, files))) or _obstacles(needs_physx):
        complain(*obstacles)
    return not obstacles


def request_for(file: str, configuration: Configuration) -> Request:
    """Make the request. Asking for Newton makes it a target, whatever else is one."""
    options = configuration.settings_for(location_of(file)).options
    others = [engine for engine in Engine if options.target in (engine, "both")]
    targets = frozenset((Engine.NEWTON, *others))
    return Request(location_of(file), real_path(file_and_config(file)[0]), {}, targets, options)


def ask_worker(ask: Callable[[ModelClient, Callable[[str], None]], Answer]) -> Answer:
    """Put one question to a model worker of its own. A terminal shows the steps that `ask` passes on."""
    model_client = ModelClient()
    try:
        with Console(stderr=True).status("") as status:
            return ask(model_client, lambda step: status.update(Text(step)))
    finally:
        model_client.close()


def _obstacles(needs_physx: bool) -> list[str]:
    if needs_physx and not ModelClient().has_physx:
        return [PHYSX_NOT_INSTALLED]
    return list(filter(None, [ModelClient().obstacle]))


def placed_rows(
    findings: Sequence[Finding], file: str, configuration: Configuration, texts: Mapping[str, str] | None = None
) -> Iterator[ReportRow]:
    """Yield the findings at their lines, in whichever layer they are, with severities and suppressions applied.

    `texts` stand in for their files.
    """
    # A `select` that was written for `check` must not hide why the asset fails.
    settings = replace(configuration.settings_for(location_of(file)), select=None)
    findings = [finding for finding in findings if not configuration.ignores(finding.site.layer, finding.code)]
    for layer in dict.fromkeys(finding.site.layer for finding in findings):
        try:
            buffer = buffer_of(layer, texts[layer]) if texts and layer in texts else read_buffer(layer)
        except OSError:
            # A layer inside a package has no file of its own.
            buffer = Buffer(layer, layer, None)
        own = [replace(finding, related=()) for finding in findings if finding.site.layer == layer]
        alone = Surroundings(document=lambda _: None, excluded=lambda _: False, ownership=Ownership(buffer.path))
        for diagnostic in diagnose(buffer, own, settings, alone, was_checked=lambda _: False):
            yield row_of(shown_name(layer), buffer.document, diagnostic)


def row_json(row: ReportRow) -> dict[str, Any]:
    place = {"path": row.place.path, "line": row.place.line, "column": row.place.column}
    return place | {"code": row.code, "severity": row.severity, "message": row.message, "prim": row.prim}
