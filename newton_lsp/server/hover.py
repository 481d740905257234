"""Hover and inlay hint requests."""

from lsprotocol import types

from newton_lsp.ide.hints import hints
from newton_lsp.ide.hover import hover
from newton_lsp.server.configs import ConfigFeatures
from newton_lsp.server.core import Server
from newton_lsp.server.markup import markup
from newton_lsp.server.publishing import Publisher


def register(server: Server, configs: ConfigFeatures) -> None:
    @server.feature(types.TEXT_DOCUMENT_HOVER)
    async def on_hover(params: types.HoverParams) -> types.Hover | None:
        if (snapshot := await server.snapshot(params.text_document.uri)) is None:
            return await configs.hover(params.text_document.uri, params.position)
        if (found := hover(snapshot, server.offset(snapshot.document, params.position))) is None:
            return None
        contents = markup(server, "text_document.hover.content_format", found.blocks)
        return types.Hover(contents, server.range(snapshot.document, found.span))

    @server.feature(types.TEXT_DOCUMENT_INLAY_HINT)
    async def inlay_hints(params: types.InlayHintParams) -> list[types.InlayHint] | None:
        if (snapshot := await server.snapshot(params.text_document.uri)) is None:
            return await configs.hints(params.text_document.uri, params.range)
        return [
            types.InlayHint(server.position(snapshot.document, hint.offset), hint.label, padding_left=True)
            for hint in hints(snapshot, server.span(snapshot.document, params.range))
        ]


def keep_hints_fresh(server: Server, publisher: Publisher) -> None:
    """Ask the editor to fetch hints again when a check or another layer changes them."""
    seen: dict[str, tuple[int, object]] = {}

    def analysed(path: str) -> None:
        analysis = server.files.analyses.get(path)
        if analysis is None or not server.supports("workspace.inlay_hint.refresh_support"):
            return
        stage, version = analysis.composition, analysis.buffer.version
        units = stage.meters_per_unit, stage.kilograms_per_unit
        basis = stage.root, stage.target, units, id(stage.prims), stage.dynamics_revision
        last_version, last_basis = seen.get(path, (version, None))
        if version == last_version or basis != last_basis:
            server.workspace_inlay_hint_refresh(None)
        seen[path] = version, basis
        for closed in seen.keys() - server.files.buffers.keys():
            del seen[closed]

    publisher.listeners.append(analysed)
