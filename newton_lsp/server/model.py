"""The model in the editor: its request, its commands and its code lenses."""

import math
from collections.abc import Sequence
from typing import Any

from lsprotocol import types
from pygls.exceptions import JsonRpcInvalidParams

from newton_lsp.ide.lenses import lenses, trial_lenses
from newton_lsp.model.report import Result
from newton_lsp.server.core import NAME, Server
from newton_lsp.server.model_builds import ModelBuilder

RUN_TRIALS = f"{NAME}.runTrials"
CHECK_MODEL = f"{NAME}.checkModel"
SIMULATE = f"{NAME}.simulate"
_LISTS = ("bodies", "joints", "shapes", "articulations", "curves", "surfaces", "volumes")


def path_in_arguments(server: Server, arguments: Sequence[Any]) -> str:
    """Return the path of the open document that a command's first argument names."""
    uri = next(iter(arguments), None)
    if not isinstance(uri, str) or uri not in server.documents:
        raise JsonRpcInvalidParams("the first argument must be the URI of an open document")
    return server.documents[uri].path


def path_in_params(server: Server, params: Any) -> str | None:
    """Return the path of the document that a request names, or None if it is not open."""
    try:
        buffer = server.documents.get(params["textDocument"]["uri"])
    except (KeyError, TypeError):
        raise JsonRpcInvalidParams("the params must be {textDocument: {uri}}") from None
    return buffer.path if buffer else None


def register(server: Server, builder: ModelBuilder) -> None:
    def add_locations(rows: Sequence[Any], entries: list[dict[str, Any]]) -> None:
        for row, entry in zip(rows, entries, strict=True):
            entry["location"] = server.place(row.site) if row.site else None
            add_locations(getattr(row, "members", ()), entry.get("members", []))

    async def to_json(result: Result | None, path: str) -> dict[str, Any] | None:
        if result is None:
            return None
        state = server.files.model(path)
        data: dict[str, Any] = result.to_json() | {"stale": state is not None and state.is_stale}
        if result.report:
            rows = (row for name in _LISTS for row in getattr(result.report, name))
            await server.load_shown({row.site.layer for row in rows if row.site})
            for name in _LISTS:
                add_locations(getattr(result.report, name), data[name])
        return data

    @server.feature(f"{NAME}/model")
    async def model(params: Any) -> dict[str, Any] | None:
        path = path_in_params(server, params)
        state = server.files.model(path) if path else None
        return await to_json(state.result, path) if path and state else None

    @server.command(CHECK_MODEL)
    async def check_model(*arguments: Any) -> dict[str, Any] | None:
        path = path_in_arguments(server, arguments)
        return await to_json(await builder.build(path), path)

    @server.command(SIMULATE)
    async def simulate(*arguments: Any) -> dict[str, Any] | None:
        path = path_in_arguments(server, arguments)
        seconds = arguments[1] if len(arguments) > 1 else 1.0
        if not isinstance(seconds, int | float) or not 0 < seconds < math.inf:
            raise JsonRpcInvalidParams("the second argument must be a positive number of seconds")
        result = await builder.build(path, seconds)
        if result and result.report and (simulation := result.report.simulation):
            passed = simulation.outcome == "passed"
            kind = types.MessageType.Info if passed else types.MessageType.Warning
            server.tell(f"Simulation {'passed' if passed else 'failed'}: {simulation.message}", kind)
        elif result:
            server.tell("Nothing was simulated: Newton could not build the model.", types.MessageType.Warning)
        return await to_json(result, path)

    @server.feature(types.TEXT_DOCUMENT_CODE_LENS)
    async def code_lens(params: types.CodeLensParams) -> list[types.CodeLens]:
        uri = params.text_document.uri
        if (snapshot := await server.snapshot(uri)) is None:
            return []
        return [
            types.CodeLens(server.range(snapshot.document, span), types.Command(title, command, arguments=[uri]))
            for command, found in ((CHECK_MODEL, lenses(snapshot)), (RUN_TRIALS, trial_lenses(snapshot)))
            for span, title in found
        ]
