"""Has the stage worker prove the fixes of diagnostics, in every asset that is known to hold their layers."""

import contextlib
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from newton_lsp.base.files import is_read_only, real_path
from newton_lsp.base.findings import Fix
from newton_lsp.base.proposals import Proposal, Verdicts
from newton_lsp.base.settings import Options
from newton_lsp.syntax.address import Span
from newton_lsp.syntax.changes import Rename, SetValue
from newton_lsp.syntax.errors.findings import TextFix
from newton_lsp.workers.supervisor import WorkerError
from newton_lsp.workspace.buffers import Buffer, read_buffer
from newton_lsp.workspace.deadlines import grace_for
from newton_lsp.workspace.diagnostics import Diagnostic, Note
from newton_lsp.workspace.workspace import Workspace


@dataclass(frozen=True)
class Territory:
    """The layers that fixes have to mind and may change, besides the one that holds their finding."""

    may_write: Callable[[str], bool] = lambda path: True
    assets: Mapping[str, frozenset[str]] = field(default_factory=dict)
    """For the location of each file that the caller knows, the layers of the asset that it is judged in."""
    others: Callable[[], Sequence[str]] = tuple
    """It lists the locations of further layers that may be includers, such as all those of an editor's folders."""


class Roots(NamedTuple):
    options: dict[str, Options]
    """The options that each root is judged with, by its location."""
    gap: str | None
    """Why a root may be missing, as a clause."""


def needs_proof(fix: Fix | TextFix) -> bool:
    """Return whether a fix is proposed as safe or may spread. The parser's fixes mend what OpenUSD cannot compose."""
    return isinstance(fix, Fix) and (fix.safe or _spreads(fix))


def _spreads(fix: Fix) -> bool:
    """Return whether the fix is whole only with like changes to the other layers that speak of its property."""
    renames = (isinstance(each, Rename) or _renames_api(each) for each in fix.changes)
    return bool(fix.migrates or fix.ports or fix.restores.joint_direction) or any(renames)


def proved(
    workspace: Workspace,
    found: Mapping[Buffer, Sequence[Diagnostic]],
    territory: Territory,
    withheld: dict[str, str] | None = None,
) -> dict[Buffer, list[Diagnostic]]:
    """Return the diagnostics with fixes that are safe only if proved so, and that span all the layers they must.

    A note says why a fix is not safe after all, or is withheld. `withheld` gets each layer that stands in the way
    of one. This blocks.
    """
    proposals = [
        Proposal(buffer.path, fix)
        for buffer, diagnostics in found.items()
        for diagnostic in diagnostics
        for fix in diagnostic.fixes
        if isinstance(fix, Fix) and needs_proof(fix)
    ]
    verdicts = iter(_verdicts(workspace, list(found), proposals, territory))

    def judged(buffer: Buffer, diagnostic: Diagnostic) -> Diagnostic:
        fixes, notes = [], []
        for proposed in diagnostic.fixes:
            fix = next(verdicts) if needs_proof(proposed) else proposed
            if isinstance(fix, Fix) and (obstacles := _obstacles(workspace, fix, territory)):
                layer, obstacle = next(iter(obstacles.items()))
                message = f'"{fix.title}" is not offered, because it must also change this layer, which {obstacle}'
                notes.append(Note(layer, workspace.document(layer), Span(0, 0), message))
                if withheld is not None:
                    withheld.update(obstacles)
                continue
            if isinstance(fix, Fix) and fix.refusal:
                message = f'"{fix.title}" is unsafe, because {fix.refusal}'
                notes.append(Note(buffer.path, buffer.document, diagnostic.span, message))
            fixes.append(fix)
        return replace(diagnostic, fixes=tuple(fixes), notes=(*diagnostic.notes, *notes))

    return {buffer: [judged(buffer, each) for each in diagnostics] for buffer, diagnostics in found.items()}


def _verdicts(
    workspace: Workspace, buffers: Sequence[Buffer], proposals: Sequence[Proposal], territory: Territory
) -> list[Fix]:
    """Return each proposal's fix as the proof leaves it. `buffers` are the layers that the proposals are for."""
    if not proposals:
        return []
    edited = {each.layer for each in proposals}
    roots, gap = roots_of(workspace, [each.location for each in buffers if each.path in edited], territory)
    with workspace.analyzer.drafting() as drafts:
        drafts.update({each.path: each for each in buffers if not each.is_well_formed})
        while True:
            verdicts = verdicts_in(workspace, proposals, roots)
            reached = {layer for fix in verdicts.fixes for layer, _ in fix.elsewhere} - edited
            edited |= reached
            more, further_gap = roots_of(workspace, reached, territory)
            gap = gap or further_gap
            # The statements that are whole in a broken layer count too.
            broken = _texts(verdicts.unreadable - drafts.keys())
            if not broken and more.keys() <= roots.keys():
                reason = f"a layer that includes this one may have been missed: {gap}"
                return [_unproved(fix, reason) if gap and _spreads(fix) else fix for fix in verdicts.fixes]
            roots |= more
            drafts.update(broken)


def _unproved(fix: Fix, reason: str) -> Fix:
    return replace(fix, safe=False, refusal=reason) if fix.safe else fix


def _renames_api(change: object) -> bool:
    return isinstance(change, SetValue) and change.address.key == "apiSchemas"


def verdicts_in(workspace: Workspace, proposals: Sequence[Proposal], roots: Mapping[str, Options]) -> Verdicts:
    """Try the fixes in the assets with these root layers. If that kills the worker, none of them is safe."""

    def grace() -> float:
        return grace_for(roots, workspace.buffers)

    try:
        return workspace.analyzer.ask(lambda session: session.prove(proposals, roots), grace)
    except WorkerError as error:
        return Verdicts([_unproved(each.fix, f"the worker that tried it {error}") for each in proposals], frozenset())


def roots_of(workspace: Workspace, locations: Collection[str], territory: Territory) -> Roots:
    """Return these layers and all that may include one."""
    settings_for = workspace.configuration.settings_for
    paths = set(map(real_path, locations))
    analyses = list(workspace.analyses.values())
    known = {**{each.buffer.location: each.result.layers for each in analyses}, **territory.assets}
    related = [location for location, layers in known.items() if not paths.isdisjoint(layers)]
    roots, gap = workspace.analyzer.includers_of([*locations, *related], territory.others() if paths else ())
    return Roots({root: settings_for(root).options for root in sorted(roots)}, gap)


def _texts(paths: Iterable[str]) -> dict[str, Buffer]:
    buffers = []
    for path in paths:
        with contextlib.suppress(OSError):
            buffers.append(read_buffer(path))
    return {buffer.path: buffer for buffer in buffers if buffer.document}


def _obstacles(workspace: Workspace, fix: Fix, territory: Territory) -> dict[str, str]:
    """Return the other layers that the fix must change and cannot, each with the reason."""
    reasons = {layer: _obstacle(workspace, layer, territory) for layer in dict(fix.elsewhere)}
    return {layer: reason for layer, reason in reasons.items() if reason}


def _obstacle(workspace: Workspace, layer: str, territory: Territory) -> str | None:
    if workspace.document(layer) is None:
        return "is binary"
    if workspace.configuration.excludes(layer):
        return "is excluded"
    if not territory.may_write(layer):
        return "is not among the files to fix"
    return "is read-only" if is_read_only(layer) else None
