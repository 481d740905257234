"""The requests of a 3D view: the drawing, the links between it and the text, and the start pose."""

import asyncio
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import msgspec
from lsprotocol import types
from pygls.exceptions import JsonRpcException, JsonRpcInvalidParams

from newton_lsp.base.files import is_python
from newton_lsp.base.proposals import Proposal
from newton_lsp.ide.configs import config_at
from newton_lsp.ide.prims import owner_of
from newton_lsp.physics.drawing.data import DrawingUpdate
from newton_lsp.physics.drawing.requests import JointPosition, VariantSelection, ViewedAsset
from newton_lsp.server.core import NAME, Server
from newton_lsp.server.fixes import territory_of
from newton_lsp.server.model import path_in_params
from newton_lsp.server.publishing import Publisher
from newton_lsp.server.rewriting import edit_of_texts, reason_of
from newton_lsp.stage.protocol import CheckRequest
from newton_lsp.workers.supervisor import WorkerError
from newton_lsp.workspace.analysis import Analysis
from newton_lsp.workspace.buffers import Buffer
from newton_lsp.workspace.fix_edits import edits_of
from newton_lsp.workspace.override_layer import open_override_layer, with_fixes
from newton_lsp.workspace.rewriting import CannotRewrite

if TYPE_CHECKING:
    from newton_lsp.workers.checker.session import Session

T = TypeVar("T")

_TURN = 0.1
"""The worker draws for about this many seconds at a time, and an edit is checked between two turns."""


def register(server: Server, publisher: Publisher) -> None:
    errors_when_drawn: dict[str, int] = {}
    """The number of syntax errors in the asset that was drawn last, under its root."""

    async def ask(params: Any, query: Callable[["Session", ViewedAsset], T]) -> T | None:
        """Ask the worker about the document's asset. Diagnostics go first, so that a view never holds them up."""
        path = path_in_params(server, params)
        variants = _field(params, "variants", tuple[VariantSelection, ...] | None) or ()
        await publisher.idle()
        analysis = server.files.analyses.get(path or "")
        if analysis is None:
            return None
        options = server.files.settings(analysis.buffer).options
        root = _viewed_root(server, analysis, params)
        asset = ViewedAsset(CheckRequest(analysis.buffer.path, (root,), options, with_facts=True), variants)
        try:
            return await server.on_stage_thread(server.files.analyzer.ask, lambda session: query(session, asset))
        except WorkerError as error:
            raise _failure(f"The asset could not be drawn: the stage worker {error}.") from None

    @server.feature(f"{NAME}/drawing")
    async def drawing(params: Any) -> Any:
        path, known = path_in_params(server, params) or "", _field(params, "known", str | None)
        update, seconds = None, _TURN
        while update is None:
            await publisher.idle()
            if (analysis := server.files.analyses.get(path)) is None:
                return None
            root, errors = analysis.result.root, server.files.syntax_errors(path)
            if known and errors > errors_when_drawn.get(root, errors):
                return {"held": True}
            update = await ask(params, partial(_draw, known=known, seconds=seconds))
            seconds += _TURN / 10  # Each turn first passes over what is done, which for a huge stage takes long.
        if isinstance(update, str):
            raise _failure(update)
        errors_when_drawn.clear()
        errors_when_drawn[root] = errors
        return await asyncio.to_thread(msgspec.to_builtins, update) | {"root": Path(update.root).as_uri()}

    @server.feature(f"{NAME}/source")
    async def source(params: Any) -> types.Location | None:
        prim, part = _field(params, "prim", str), _field(params, "part", str | None)
        only_text = not server.files.shows_listings
        site = await ask(params, lambda session, asset: session.source(asset, prim, part, only_text))
        if site is None:
            return None
        await server.load_shown([site.layer])
        return server.place(site)

    @server.feature(f"{NAME}/primAt")
    async def prim_at(params: Any) -> str | None:
        place = _field(params, "position", dict[str, int])
        snapshot = await server.snapshot(params["textDocument"]["uri"]) if path_in_params(server, params) else None
        if snapshot is None:
            return None
        offset = server.offset(snapshot.document, types.Position(place.get("line", 0), place.get("character", 0)))
        owner = owner_of(snapshot, snapshot.document.root.at(offset))
        return owner.path if owner else None

    @server.feature(f"{NAME}/startPose")
    async def start_pose(params: Any) -> types.WorkspaceEdit | None:
        positions = _field(params, "positions", tuple[JointPosition, ...])
        before = dict(server.files.buffers)
        proposals = await ask(params, lambda session, asset: session.start_pose(asset, positions))
        if isinstance(proposals, str):
            raise _failure(proposals)
        if proposals and any(server.files.document(each.layer) is None for each in proposals):
            return await _as_overrides(server, path_in_params(server, params) or "", proposals, before)
        edits = edits_of(proposals or (), server.files.document)
        if edits is None or any(server.files.buffers.get(layer) is not before.get(layer) for layer in edits):
            raise _failure("The start pose was not written, because the text has a syntax error or is being edited.")
        documents = {layer: document for layer in edits if (document := server.files.document(layer))}
        by_uri = {server.uri(layer): (document, edits[layer]) for layer, document in documents.items()}
        return server.workspace_edit(by_uri) if by_uri else None


async def _as_overrides(
    server: Server, path: str, proposals: list[Proposal], buffers: Mapping[str, Buffer]
) -> types.WorkspaceEdit:
    files = server.files
    try:
        layer = await server.on_stage_thread(open_override_layer, files, files.analyses[path], territory_of(server))
        text = await server.on_stage_thread(with_fixes, files, layer, proposals, "start pose")
        return edit_of_texts(server, {layer.path: text}, buffers, layer)
    except (CannotRewrite, WorkerError) as error:
        raise _failure(f"The start pose was not written, because {reason_of(error)}.") from None


def config_under(server: Server, path: str, cursor: object) -> str | None:
    """Return the root of the config at a position, if the file is one of Python."""
    analysis = server.files.analyses.get(path)
    if analysis is None or analysis.buffer.document is None or not analysis.result.configs:
        return None
    place = _field({"cursor": cursor}, "cursor", dict[str, int] | None) or {}
    offset = server.offset(analysis.buffer.document, types.Position(place.get("line", 0), place.get("character", 0)))
    config = config_at(analysis.result.configs, offset)
    return config.root if config else None


def _viewed_root(server: Server, analysis: Analysis, params: Any) -> str:
    """Return the root of the document's asset. In a Python file, that is the config at `cursor`."""
    if not is_python(analysis.buffer.path):
        return analysis.result.root
    if root := config_under(server, analysis.buffer.path, params.get("cursor")):
        return root
    reasons = (finding.message for finding in analysis.result.findings)
    raise _failure(f"There is nothing to draw: {next(reasons, 'the file has no config')}.")


def _draw(session: "Session", asset: ViewedAsset, known: str | None, seconds: float) -> DrawingUpdate | str | None:
    return session.drawing(asset, known, seconds)


def _field(params: Any, name: str, expected: Any) -> Any:
    """Return one of a request's params as the expected type."""
    try:
        return msgspec.convert(params.get(name) if isinstance(params, dict) else None, expected)
    except msgspec.ValidationError as error:
        raise JsonRpcInvalidParams(f"{name}: {error}") from None


def _failure(sentence: str) -> JsonRpcException:
    return JsonRpcException(sentence, types.LSPErrorCodes.RequestFailed.value)
