"""Chooses the text layer that takes the editor's changes to a binary one, and makes them there as overrides."""

import os
from collections.abc import Sequence
from dataclasses import replace

from newton_lsp.base.files import is_python, real_path
from newton_lsp.base.proposals import Proposal
from newton_lsp.syntax.address import Address
from newton_lsp.workers.answers import Rewrite
from newton_lsp.workspace.analysis import Analysis
from newton_lsp.workspace.buffers import Buffer, read_buffer
from newton_lsp.workspace.deadlines import grace_for
from newton_lsp.workspace.fix_layer import UnfitFixLayer, open_fix_layer
from newton_lsp.workspace.proving import Territory, needs_proof, verdicts_in
from newton_lsp.workspace.rewriting import CannotRewrite, rewritten
from newton_lsp.workspace.workspace import Workspace

_SUFFIX = ".overrides.usda"


def override_location(workspace: Workspace, analysis: Analysis, territory: Territory) -> tuple[str, str | None]:
    """Return where a file's overrides go, and the asset that this layer lies over unless it is the root. This blocks.

    A text root that may be written takes them. Otherwise they go beside the asset, which is the innermost layer that
    shares a folder with the root: a scene beside a robot is not the robot.
    """
    root, buffer = analysis.result.root, analysis.buffer
    is_writable = territory.may_write(real_path(root)) and not workspace.configuration.protects(root)
    if not is_python(root) and workspace.document(real_path(root)) and is_writable:
        return root, None
    chain = workspace.analyzer.includers.chain(buffer.location, replace(workspace.settings(buffer), roots=()))
    layers = [each for each in chain if not each.endswith(_SUFFIX)] or chain
    asset = next(each for each in reversed(layers) if os.path.dirname(each) == os.path.dirname(layers[0]))
    return os.path.splitext(asset)[0] + _SUFFIX, asset


def open_override_layer(workspace: Workspace, analysis: Analysis, territory: Territory) -> Buffer:
    """Return the layer, whose file may not exist yet. Raises `CannotRewrite` and `WorkerError`."""
    location, asset = override_location(workspace, analysis, territory)
    try:
        layer = workspace.buffers.get(real_path(location))
        layer = layer or (open_fix_layer(workspace, location, asset) if asset else read_buffer(location))
    except UnfitFixLayer as error:
        raise CannotRewrite(f"{os.path.basename(location)} {error}") from None
    if layer.document is None or not layer.is_well_formed:
        raise CannotRewrite(f"{os.path.basename(location)} has a syntax error")
    return layer


def with_fixes(workspace: Workspace, layer: Buffer, proposals: Sequence[Proposal], comment: str) -> str:
    """Return the layer's text with fixes of any of its asset's layers. Raises `CannotRewrite` and `WorkerError`."""
    options = workspace.settings(layer).options
    own = [change for each in proposals if each.layer == layer.path for change in each.fix.changes]
    others = [Proposal(each.layer, replace(each.fix, safe=False)) for each in proposals if each.layer != layer.path]
    overrides: dict[Address, str] = {}
    with workspace.analyzer.drafting() as drafts:
        drafts[layer.path] = layer
        if any(needs_proof(each.fix) for each in others):  # The proof spreads a rename to the other layers.
            spread = verdicts_in(workspace, others, {layer.location: options}).fixes
            others = [Proposal(each.layer, fix) for each, fix in zip(others, spread, strict=True)]
        for found in workspace.analyzer.ask(
            lambda session: session.overrides(others, layer.location, options),
            lambda: grace_for([each.layer for each in others], workspace.buffers),
        ):
            if isinstance(found, str):
                raise CannotRewrite(found)
            overrides |= found
    rewrite = Rewrite({layer.path: own} if own else {}, overrides)
    text = rewritten(lambda _: layer.document, rewrite, layer.path, comment).get(layer.path)
    if text is None or (layer.document and text == str(layer.document.text)):
        raise CannotRewrite(f"{os.path.basename(layer.location)} or another stronger layer already has a say on this")
    return text
