"""Makes every fix, port and action that an asset offers, in place and as overrides, and lists the harm that each does.

A change is harmless if it clears its finding, adds no error or warning, and an asset that loaded in the solver still
loads. The fixes of one kind are made together, as "Fix all like this" does. Nothing is written to disk.
"""

import contextlib
import os
import re
from collections import Counter
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

from newton_lsp.base.findings import Severity
from newton_lsp.base.proposals import Claims, Proposal
from newton_lsp.model.report import Request
from newton_lsp.model.trials.results import TrialOutcome
from newton_lsp.stage.protocol import CheckRequest
from newton_lsp.syntax.document import Document
from newton_lsp.syntax.edit.overrides import with_overrides
from newton_lsp.syntax.text import apply_edits
from newton_lsp.workers.supervisor import WorkerError
from newton_lsp.workspace.buffers import read_buffer
from newton_lsp.workspace.fix_edits import edits_of
from newton_lsp.workspace.fix_layer import UnfitFixLayer, open_fix_layer
from newton_lsp.workspace.porting import CannotPort, port_to_newton
from newton_lsp.workspace.proving import Territory, needs_proof, roots_of, verdicts_in


class Harm(NamedTuple):
    source: str
    """The code of the finding that was fixed, or the kind of action."""
    kind: str
    """The code of the finding that was added, "stays" or "refused"."""
    account: str


class Seen(NamedTuple):
    code: str
    prim: str
    part: str
    """The property or field that it is on. For a finding in the text, its message."""
    is_loud: bool
    """Whether it is an error or a warning."""
    message: str


class Asset:
    """One root layer, judged with the workspace's settings."""

    def __init__(self, workspace, path):
        self.workspace, self.root = workspace, read_buffer(str(path))
        self.options = workspace.settings(self.root).options
        self.changes_made = 0
        with self._checked(self.root, {}) as (self.analysis, self.before):
            pass

    def harms(self, with_actions):
        yield from self._of_text_fixes()
        if not self.analysis.opens:
            return
        groups = [*self._fixes(), *(self._actions() if with_actions else ())]
        for source, pairs in groups:
            yield from self._in_place(source, pairs)
            yield from self._as_overrides(source, pairs)
        if any(fix.ports for each in self.analysis.result.findings for fix in each.fixes):
            yield from self._of_port()

    # What is on offer

    def _fixes(self):
        """Yield each kind of fix, as its code with pairs of a finding and a proposal."""
        kinds = {}
        for finding in self.analysis.result.findings:
            for index, fix in enumerate(finding.fixes):
                proposal = Proposal(finding.site.layer, replace(fix, safe=False))
                kinds.setdefault((finding.code, index), []).append((finding, proposal))
        for (code, _), pairs in kinds.items():
            if any(needs_proof(proposal.fix) for _, proposal in pairs):
                roots = roots_of(self.workspace, [self.root.location], Territory()).options
                spread = verdicts_in(self.workspace, [proposal for _, proposal in pairs], roots).fixes
                pairs = [(finding, each._replace(fix=fix)) for (finding, each), fix in zip(pairs, spread, strict=True)]
            claims = Claims()
            yield code, [pair for pair in pairs if claims.take(pair[1].changes)]

    def _actions(self):
        """Return one action of each kind, since those on different prims may exclude each other."""
        request = CheckRequest(self.root.path, (self.root.location,), self.options, with_facts=True)
        kinds = {}
        with self._checked(self.root, {}):
            found = self.workspace.analyzer.ask(
                lambda _: self.workspace.worker.call(f"{__package__}.offers:actions", request, deadline=600)
            )
        for proposal in found:
            kinds[" ".join(re.findall(r"[A-Za-z]+", proposal.fix.title)[:3])] = proposal
        return [(kind, [(None, proposal)]) for kind, proposal in kinds.items()]

    # Making it

    def _of_text_fixes(self):
        first = {(each.code, fix.title): (each, fix) for each in reversed(self.root.findings) for fix in each.fixes}
        for (code, title), (finding, fix) in first.items():
            drafts = self._edited({self.root.path: fix.edits})
            yield from self._judged(code, title, drafts[self.root.path], drafts, {(code, "", finding.message): 1})

    def _in_place(self, source, pairs):
        document = self.workspace.document
        pairs = [pair for pair in pairs if edits_of([pair[1]], document)]
        edits = edits_of([proposal for _, proposal in pairs], document)
        if not edits:
            pairs = pairs[:1]
            edits = edits_of([proposal for _, proposal in pairs], document)
        if edits:
            drafts = self._edited(edits)
            root = drafts.get(self.root.path, self.root)
            yield from self._judged(source, f"{pairs[0][1].fix.title!r} in place", root, drafts, _cleared(pairs))

    def _as_overrides(self, source, pairs):
        name = os.path.join(os.path.dirname(self.root.location), "overrides-under-test.usda")
        try:
            empty = open_fix_layer(self.workspace, name, self.root.location)
        except UnfitFixLayer:
            return
        proposals = [proposal for _, proposal in pairs]
        with self._checked(empty, {empty.path: empty}):
            found = self.workspace.analyzer.ask(lambda session: session.overrides(proposals, name, self.options))
        made = [(pair, each) for pair, each in zip(pairs, found, strict=True) if each and not isinstance(each, str)]
        if made:
            overrides = {address: text for _, each in made for address, text in each.items()}
            root = replace(empty, document=with_overrides(empty.document, overrides, dict.fromkeys(overrides, source)))
            title = f"{made[0][0][1].fix.title!r} as overrides"
            yield from self._judged(source, title, root, {root.path: root}, _cleared(pair for pair, _ in made))

    def _of_port(self):
        layers = self.analysis.result.layers
        with contextlib.suppress(CannotPort):
            fixed = port_to_newton(self.workspace.configuration, self.options, layers, {}, Territory())
            if drafts := {path: layer.draft for path, layer in fixed.layers.items()}:
                yield from self._judged("port", "Port to Newton", drafts.get(self.root.path, self.root), drafts, {})

    def _edited(self, edits):
        buffers = map(read_buffer, edits)
        return {
            each.path: replace(each, document=Document.parse(apply_edits(str(each.document.text), edits[each.path])))
            for each in buffers
        }

    # Judging it

    @contextlib.contextmanager
    def _checked(self, root, drafts):
        """Yield the analysis of the asset with these texts, and all that was found in any of its layers."""
        analyzer = self.workspace.analyzer
        with analyzer.drafting() as pinned:
            pinned.update({root.path: root, **drafts} if root.document else drafts)
            analysis = analyzer.analyze(root, frozenset([root.path]), is_draft=root.path in pinned)
            in_text = (*root.findings, *analysis.loaded.read_errors)
            seen = [Seen(each.code, "", each.message, True, each.message) for each in in_text]
            for each in analysis.result.findings:
                is_loud = each.severity in (Severity.ERROR, Severity.WARNING)
                seen.append(Seen(*_key_of(each), is_loud, each.message))
            yield analysis, seen
        for path in {root.path, *drafts}:
            analyzer.link.remove(path)

    def _judged(self, source, title, root, drafts, cleared):
        self.changes_made += 1
        with self._checked(root, drafts) as (analysis, after):
            texts = {path: str(each.document.text) for path, each in drafts.items()}
            if root.path in texts:
                texts[root.path] = analysis.loaded.text
        had, has = (Counter(each[:3] for each in seen) for seen in (self.before, after))
        for key, number in cleared.items():
            if has[key] > had[key] - number:
                yield Harm(source, "stays", f"{title} leaves the finding on {key[1]}")
        was_loud = {each[:2] for each in self.before if each.is_loud}
        for each in after:
            if each.is_loud and each[:2] not in was_loud:
                yield Harm(source, each.code, f"{title} adds, on {each.prim}: {each.message}")
        if self._loads:
            outcome, reason = self._load(root, texts)
            if outcome is TrialOutcome.FAILED:
                yield Harm(source, "refused", f"after {title}: {reason}")

    @cached_property
    def _loads(self):
        is_for_newton = self.options.target != "physx" and self.root.is_well_formed
        return is_for_newton and self._load(self.root, {})[0] is TrialOutcome.PASSED

    def _load(self, root, texts):
        client = self.workspace.model_client
        request = Request(root.location, root.path, texts, options=self.options)
        try:
            outcome, reason, is_tainted = client.call(f"{__package__}.loading:load", request, deadline=600)
        except WorkerError as error:
            return TrialOutcome.FAILED, f"the solver {error}"
        if is_tainted:
            client.stop()
        return outcome, reason


def _key_of(finding):
    return finding.code, finding.prim or "", finding.site.property_name or str(finding.site.address.key)


def _cleared(pairs):
    return Counter(_key_of(finding) for finding, _ in pairs if finding)
