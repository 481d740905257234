"""Prints what `newton-lsp trial --engine both` finds."""

import sys
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from newton_lsp.base.counting import count
from newton_lsp.base.findings import Site
from newton_lsp.cli.one_asset import row_json
from newton_lsp.cli.rows import ReportRow, SourceRange, shown_name, source_range
from newton_lsp.cli.streams import json_value, printable
from newton_lsp.cli.terminal import print_concise, where
from newton_lsp.model.comparing.results import Disagreement, EngineComparison, Parting
from newton_lsp.model.places import prim_name
from newton_lsp.physics.dynamics.figures import figure
from newton_lsp.syntax.document import Document
from newton_lsp.syntax.locate import locate
from newton_lsp.workspace.buffers import read_buffer


def print_comparison(comparison: EngineComparison, findings: Sequence[ReportRow]) -> None:
    """Print the parameters, and then the joints. A quantity that differs on many prims takes one line."""
    ranges = _source_ranges(comparison)
    alike: dict[str, list[Disagreement]] = {}
    for each in comparison.disagreements:
        alike.setdefault(each.quantity, []).append(each)
    if comparison.solver:
        print(f"Parameters that the engines read differently: {len(comparison.disagreements) or 'none'}")
    for first, *others in alike.values():
        owner = "" if first.prim == "/" else f"{prim_name(first.prim)}: "
        more = f" (and on {count(len(others), 'more prim')})" if others else ""
        print(f"  {where(ranges[first.site], first.prim)}: {printable(owner + first.words)}{more}")
    if comparison.compared:
        how = f"in {comparison.solver} and PhysX at steps of {figure((comparison.time_step or 0) * 1000)} ms"
        print(f"\nJoints whose motion parts {how}: {len(comparison.partings) or 'none'} of {comparison.compared}")
    else:
        print(f"\nNo motion was compared: {printable(comparison.skipped or 'an engine cannot run the asset')}")
    for parting in comparison.partings:
        print(f"  {where(ranges[parting.site], parting.dof.joint)}: {printable(_message(parting))}")
    print_concise(findings, sys.stdout)


def comparison_json(comparison: EngineComparison, findings: Sequence[ReportRow]) -> dict[str, Any]:
    places = {
        site: {"path": each.path, "line": each.line, "column": each.column}
        for site, each in _source_ranges(comparison).items()
    }
    return {
        "engine": "both",
        "solver": comparison.solver,
        "time_step": comparison.time_step,
        "parameters": [places[each.site] | _disagreement_json(each) for each in comparison.disagreements],
        "compared": comparison.compared,
        "skipped": comparison.skipped,
        "joints": [
            places[each.site] | {"prim": each.dof.joint, "axis": each.dof.axis, "message": _message(each)}
            for each in comparison.partings
        ],
        "findings": list(map(row_json, findings)),
    }


def _disagreement_json(disagreement: Disagreement) -> dict[str, Any]:
    readings = {"newton": disagreement.newton, "physx": disagreement.physx}
    values = {
        engine: each and {"value": json_value(each.value), "unit": each.unit} for engine, each in readings.items()
    }
    return {"prim": disagreement.prim, "quantity": disagreement.quantity, **values}


def _message(parting: Parting) -> str:
    axis = "" if parting.dof.axis in ("angular", "linear") else f" ({parting.dof.axis})"
    return f"{prim_name(parting.dof.joint)}{axis} {parting.seen}; {parting.cause}"


def _source_ranges(comparison: EngineComparison) -> dict[Site, SourceRange]:
    sites = {each.site for each in comparison.disagreements} | {each.site for each in comparison.partings}
    documents: dict[str, Document | None] = {}
    for layer in {site.layer for site in sites}:
        # A layer inside a package has no file of its own.
        with suppress(OSError):
            documents[layer] = read_buffer(layer).document
    ranges = {}
    for site in sites:
        name, document = shown_name(site.layer), documents.get(site.layer)
        span = locate(document, site.address) if document else None
        ranges[site] = source_range(name, document, span) if span else SourceRange(name)
    return ranges
