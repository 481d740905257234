"""Fixes an asset by overrides in a root layer of their own, and leaves the asset's layers as they are."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from newton_lsp.base.files import asset_path_to, location_of, real_path
from newton_lsp.base.findings import Finding
from newton_lsp.base.proposals import Proposal
from newton_lsp.syntax.address import Address
from newton_lsp.syntax.edit.overrides import is_written, with_overrides
from newton_lsp.workspace.baseline import Identity
from newton_lsp.workspace.buffers import Buffer, buffer_of, read_buffer
from newton_lsp.workspace.deadlines import grace_for
from newton_lsp.workspace.fixing import FINDINGS_PER_ROUND, MAX_ROUNDS
from newton_lsp.workspace.includers import FIX_LAYER_REMARK
from newton_lsp.workspace.proving import Territory, roots_of, verdicts_in
from newton_lsp.workspace.workspace import Workspace


class UnfitFixLayer(Exception):
    """The file cannot serve as the asset's fix layer. The argument says why, and follows the file's name."""


class Omission(NamedTuple):
    """A fix that is not in the layer."""

    finding: Finding
    title: str
    reason: str


@dataclass
class FixLayer:
    buffer: Buffer
    fixed: int = 0
    omissions: list[Omission] = field(default_factory=list)
    unsafe_left: int = 0
    """The number of findings that only an unsafe fix would repair."""


def open_fix_layer(workspace: Workspace, name: str, asset: str) -> Buffer:
    """Read the fix layer of the asset, or make the text of a new one. Raises `UnfitFixLayer` and `WorkerError`."""
    if not name.lower().endswith(".usda"):
        raise UnfitFixLayer("must end in .usda, since a fix layer is text")
    settings = workspace.configuration.settings_for(location_of(asset))
    path = asset_path_to(location_of(asset), os.path.dirname(location_of(name)))
    if not os.path.exists(name):
        header = workspace.analyzer.ask(lambda session: session.header_over(location_of(asset), path))
        if header is None:
            raise UnfitFixLayer(f"cannot lie over {asset}, which OpenUSD cannot read")
        return buffer_of(name, f"{header}\n{FIX_LAYER_REMARK}")
    try:
        buffer = read_buffer(name)
    except OSError as error:
        raise UnfitFixLayer(f"cannot be read: {error.strerror}") from None
    if buffer.document is None or not buffer.is_well_formed:
        raise UnfitFixLayer("is not valid USDA; `check` shows why")
    if real_path(asset) not in workspace.analyzer.includers.reach(buffer.location, settings):
        raise UnfitFixLayer(
            f"exists, and does not include {asset}; name another file, or add @{path}@ to its subLayers"
        )
    return buffer


def fill_fix_layer(workspace: Workspace, original: Buffer, unsafe: bool) -> FixLayer:
    """Add overrides round by round, until no finding is left that one can fix. Raises `WorkerError`."""
    assert original.document
    layer = FixLayer(original)
    overrides: dict[Address, str] = {}
    comments: dict[Address, str] = {}
    tried: set[tuple[str, str | None, str]] = set()
    with workspace.analyzer.drafting() as drafts:
        for _ in range(MAX_ROUNDS):
            drafts[original.path] = layer.buffer
            findings = _fixable_findings(workspace, layer.buffer)
            fixes = _translated_fixes(workspace, layer.buffer, findings, unsafe)
            layer.omissions, layer.unsafe_left = [], len(findings) - len(fixes)
            added: dict[Address, str] = {}
            for finding, title, translation in fixes:
                attempt = finding.code, finding.prim, repr(translation)
                if isinstance(translation, str):
                    layer.omissions.append(Omission(finding, title, translation))
                elif not translation or attempt in tried:
                    layer.omissions.append(Omission(finding, title, "only a change to that layer clears the finding"))
                elif any(is_written(original.document, address) for address in translation):
                    layer.omissions.append(Omission(finding, title, "it would change what the fix layer already says"))
                elif all(added.get(address, text) == text for address, text in translation.items()):
                    tried.add(attempt)
                    added |= translation
                    comments |= dict.fromkeys(translation, finding.code)
                    layer.fixed += 1
            if not added:
                break
            overrides |= added
            layer.buffer = replace(original, document=with_overrides(original.document, overrides, comments))
    return layer


def _fixable_findings(workspace: Workspace, draft: Buffer) -> list[Finding]:
    """Return the findings of all the asset's layers that have a fix, and that the settings and comments let through."""
    analysis = workspace.try_out(draft, frozenset([draft.path]))
    shown = {
        identity for each in workspace.diagnostics(draft, analysis, FINDINGS_PER_ROUND) for identity in each.identities
    }
    return [each for each in analysis.result.findings if each.fixes and Identity.of(each.code, each.site) in shown]


def _translated_fixes(
    workspace: Workspace, draft: Buffer, findings: Sequence[Finding], unsafe: bool
) -> list[tuple[Finding, str, dict[Address, str] | str]]:
    """Return the title of the fix that `--fix` would take for each finding, with its overrides or why it has none."""
    best = [min(each.fixes, key=lambda fix: not fix.safe) for each in findings]
    pairs = [(each, fix) for each, fix in zip(findings, best, strict=True) if fix.safe or unsafe]
    proposals = [Proposal(each.site.layer, replace(fix, safe=not unsafe)) for each, fix in pairs]
    if not proposals:
        return []
    roots = roots_of(workspace, [draft.location], Territory()).options
    verdicts = verdicts_in(workspace, proposals, roots).fixes
    pairs = [(each, fix) for (each, _), fix in zip(pairs, verdicts, strict=True) if fix.safe or unsafe]
    proposals = [Proposal(each.site.layer, fix) for each, fix in pairs]
    translations = workspace.analyzer.ask(
        lambda session: session.overrides(proposals, draft.location, roots[draft.location]),
        lambda: grace_for(roots, workspace.buffers),
    )
    return [(each, fix.title, found) for (each, fix), found in zip(pairs, translations, strict=True)]
