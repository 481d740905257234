"""Runs the rules on one scene, and after an edit only on the prims that it reaches."""

import itertools
import os
import traceback
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any, NamedTuple

from pxr import Ar, Tf, Usd

from newton_lsp.base.findings import Finding, Severity
from newton_lsp.catalog.engines import Engine
from newton_lsp.catalog.entries import Kind
from newton_lsp.physics.target.scene import target_of
from newton_lsp.rules.other_engines import for_target
from newton_lsp.rules.registry import STAGE, Trigger, all_triggers, subject_of
from newton_lsp.rules.tool import RULE_FAILED
from newton_lsp.stage.cache import Assembly, Outdated
from newton_lsp.stage.copies import copies_in
from newton_lsp.stage.doubt import Doubt
from newton_lsp.stage.live_scene import LiveScene, composition_errors
from newton_lsp.stage.protocol import Revision, SpecKey
from newton_lsp.stage.scene import Prim
from newton_lsp.workers.answers import FactsInParts, PrimFacts
from newton_lsp.workers.checker.facts import facts_of
from newton_lsp.workers.checker.sharing import Original, Sharing, Template, mover

# These define schemas, for a tool with search paths and conventions of its own. Only their syntax is checked.
_SCHEMA_SOURCES = ("schema.usda", "generatedSchema.usda")
_MANY_PRIMS = 10_000
"""A check of more prims than this does not keep all that it derives, so a robot's first edit computes more."""
_epochs = itertools.count()


class LayerEdit(NamedTuple):
    """An edit that has been made to the layers."""

    properties: Mapping[SpecKey, set[str]]
    subtrees: Sequence[tuple[SpecKey, str | None]]
    """Each is a spec, or the named child of one."""


class Runner:
    def __init__(
        self, scene: LiveScene, wanted_in: Callable[[Assembly], Sequence[Prim]] | None = None, with_facts: bool = False
    ) -> None:
        """`wanted_in` lists the prims of an assembly that are to be checked. Without it, all are."""
        self.scene = scene
        self._wanted_in = wanted_in
        self._with_facts = with_facts
        self._engines = target_of(scene).engines
        self._is_schema_source = os.path.basename(scene.graph.root) in _SCHEMA_SOURCES
        self._wide: dict[str, tuple[Trigger, ...]] = {}
        """For each prim, the triggers that read other prims of its assembly when they last ran."""
        self._findings: dict[str, dict[Trigger, list[Finding]]] = {}
        self._by_code: defaultdict[str, dict[str, list[Finding]]] = defaultdict(dict)
        self._changed_codes: set[str] = set()
        self._facts: dict[str, PrimFacts] = {}
        self._changed_at: dict[str, int] = {}
        self.revision = Revision(f"{os.getpid()}.{next(_epochs)}", 0)
        self._due = Outdated({scene.root, *scene.prims()})
        self._sharing = Sharing(() if wanted_in else copies_in(scene))
        self._templates: dict[tuple[Original, ...], Template] = {}
        self._is_fresh = True
        """Whether the scene has been neither checked nor edited."""
        self._resynced: set[str] = set()
        self._listener = Tf.Notice.Register(Usd.Notice.ObjectsChanged, self._note_resyncs, scene.stage)

    def close(self) -> None:
        self._listener.Revoke()
        self.scene.close()

    def follow(self, edit: LayerEdit) -> bool:
        """Take in an edit. Return False if the scene must be made anew."""
        scene = self.scene
        if scene.repeats:  # Any edit may set one apart.
            return False
        self._is_fresh = False
        resynced, self._resynced = self._resynced, set()
        structural = bool(resynced)
        for key, child in edit.subtrees:
            structural = True
            owners = [scene.root] if key.path == "/" else scene.by_spec.get(key, ())
            resynced.update(f"{prim.path.rstrip('/')}/{child}" if child else prim.path for prim in owners)
            if child:  # An arc can lead to the child or below it, and OpenUSD resyncs nothing if only values differ.
                resynced.update(prim.path for prim in scene.prims_with_specs_in(key.child(child)))
        if any(path == "/" or path.startswith("/__Prototype_") for path in resynced):
            return False
        if structural and composition_errors(scene.stage) != scene.errors:
            return False
        outdated = scene.update(edit.properties, _outermost(resynced), structural)
        self._due.prims |= outdated.prims.union(self._sharing.set_apart(outdated))
        self._due.assemblies |= outdated.assemblies
        return target_of(scene).engines == self._engines

    def run(self) -> set[str]:
        """Run the rules that are due. Return the codes whose findings have changed since the last run."""
        due, self._due = self._due, Outdated()
        if prims := due.prims.union(*(assembly.prims for assembly in due.assemblies)):
            self.revision = self.revision._replace(tick=self.revision.tick + 1)
            for prim in prims:
                if prim.is_removed and not self.scene.find(prim.path):
                    self._forget(prim.path)
            present = sorted((prim for prim in prims if not prim.is_removed), key=Prim.place)
            with Ar.ResolverContextBinder(self.scene.graph.context):
                for assembly in dict.fromkeys(prim.assembly for prim in present):
                    self._check(assembly, prims, due.prims)
                    if len(prims) > _MANY_PRIMS:
                        _free_memory_of(assembly)
        self._is_fresh = False
        self._templates.clear()
        changed, self._changed_codes = self._changed_codes, set()
        return changed

    @property
    def codes(self) -> list[str]:
        """The codes that the last run left findings of."""
        return [code for code, by_path in self._by_code.items() if by_path]

    def findings(self, code: str) -> Iterator[list[Finding]]:
        """Yield the findings with a code for each prim that has some, in the order of their paths."""
        return map(self._by_code[code].__getitem__, sorted(self._by_code[code]))

    def repeats_with_own_findings(self) -> set[str]:
        """Return the repeats whose original has a finding in its own spec, which each of them would have in theirs."""
        if not self.scene.repeats:
            return set()
        own_specs = {prim: {key.path for key in prim.specs} for prim in set(self.scene.repeats.values())}
        blamed = {
            finding.site.owner
            for path, found in self._findings.items()
            for trigger, findings in found.items()
            for finding in findings
            # A partial rule runs on a repeat itself.
            if not (trigger.partial and self.scene.find(path) in own_specs)
        }
        return {
            prim.path
            for prim, original in self.scene.repeats.items()
            if not blamed.isdisjoint(own_specs[original] - {key.path for key in prim.specs})
        }

    def facts_since(self, known: Revision | None) -> Mapping[str, PrimFacts | None]:
        if known is None or known.epoch != self.revision.epoch:
            return FactsInParts(self._facts)
        changes: dict[str, PrimFacts | None] = {}
        for path in reversed(self._changed_at):
            if self._changed_at[path] <= known.tick:
                break
            changes[path] = self._facts.get(path)
        return changes

    def _note_resyncs(self, notice: Any, _: Any) -> None:
        self._resynced.update(str(path) for path in notice.GetResyncedPaths() if not path.IsPropertyPath())

    def _check(self, assembly: Assembly, due: set[Prim], wholly_due: set[Prim]) -> None:
        """Run all rules on the prims that are wholly due, and on the other due ones those that read beyond them."""
        wanted = self._wanted_in(assembly) if self._wanted_in else assembly.prims
        for prim in set(assembly.prims).difference(wanted):
            self._forget(prim.path)
        for prim in wanted:
            if self._is_fresh and (shared := self._sharing.originals_of(prim)):
                self._take_over(prim, *shared)
            elif prim in due or prim.path not in self._wide:
                is_new = prim in wholly_due or prim.path not in self._wide
                self._run_rules(prim, self._plan(prim) if is_new else self._wide[prim.path])
                if self._with_facts and prim.parent:
                    facts = self.scene.cache.run(prim, assembly, facts_of, prim).value
                    # Facts use what rules use, and those report its failure.
                    self._set_facts(prim.path, None if isinstance(facts, Exception) else facts)

    def _take_over(self, prim: Prim, top: str, originals: tuple[Original, ...]) -> None:
        """Give a prim of a copy what its originals have. A rule runs on it only if it says different things of them."""
        if originals not in self._templates:
            self._templates[originals] = self._template_of(*originals)
        template = self._templates[originals]
        if template.findings:
            self._set_findings(prim.path, {trigger: move(top) for trigger, move in template.findings.items()})
        if template.differing:
            self._run_rules(prim, template.differing)
        self._set_facts(prim.path, template.facts(top))

    def _template_of(self, first: Original, last: Original) -> Template:
        in_first, in_last = (self._findings.get(each.path, {}) for each in (first, last))
        movers = {trigger: mover(findings, last.top) for trigger, findings in in_last.items()}
        alike = {trigger: move for trigger, move in movers.items() if move(first.top) == in_first.get(trigger)}
        differing = [trigger for trigger in in_last | in_first if trigger not in alike]
        return Template(alike, mover(self._facts.get(last.path), last.top), differing)

    def _forget(self, path: str) -> None:
        self._set_findings(path, {})
        self._set_facts(path, None)
        self._wide.pop(path, None)

    def _set_facts(self, path: str, facts: PrimFacts | None) -> None:
        if facts == self._facts.get(path):
            return
        if facts:
            self._facts[path] = facts
        else:
            del self._facts[path]
        if self.revision.tick > 1:
            self._changed_at.pop(path, None)
            self._changed_at[path] = self.revision.tick

    def _run_rules(self, prim: Prim, triggers: Sequence[Trigger]) -> None:
        cache, plan = self.scene.cache, self._plan(prim)
        kept = self._findings.get(prim.path, {})
        found = {trigger: findings for trigger, findings in kept.items() if trigger in plan and trigger not in triggers}
        wide = []
        cache.subject, cache.home = prim, prim.assembly
        for trigger in triggers:
            cache.is_local, cache.doubt = True, Doubt.NONE
            try:
                for finding in trigger.check(prim):
                    if not _is_consequence(trigger, cache.doubt):
                        code = finding.code or trigger.code
                        complete = replace(finding, code=code, prim=finding.prim or prim.path, subject=subject_of(code))
                        found.setdefault(trigger, []).append(for_target(complete, prim))
            except Exception as error:
                found.setdefault(trigger, []).append(_failure(trigger, prim, error))
            if not cache.is_local:
                wide.append(trigger)
        cache.subject = cache.home = None
        self._wide[prim.path] = _shared(tuple(wide))
        if found != kept:  # Findings that come out the same stay the same objects, and need not be sent again.
            self._set_findings(prim.path, {trigger: found[trigger] for trigger in plan if trigger in found})

    def _set_findings(self, path: str, found: dict[Trigger, list[Finding]]) -> None:
        old = self._findings.pop(path, {})
        for trigger in old.keys() | found.keys():
            before, after = old.get(trigger, []), found.get(trigger, [])
            if before != after:
                self._changed_codes.update(finding.code for finding in before + after)
        for finding in itertools.chain(*old.values()):
            self._by_code[finding.code].pop(path, None)
        for finding in itertools.chain(*found.values()):
            self._by_code[finding.code].setdefault(path, []).append(finding)
        if found:
            self._findings[path] = found

    def _plan(self, prim: Prim) -> tuple[Trigger, ...]:
        if self._is_schema_source:
            return ()
        kind = prim.kind if prim.parent else None
        triggers = _triggers_for(kind, prim.complete, self._engines, self.scene.options.profile)
        # A repeat lacks its children, so only what is written on it is judged.
        return tuple(each for each in triggers if each.partial) if prim in self.scene.repeats else triggers


@lru_cache(4096)
def _triggers_for(
    kind: Kind | None, is_complete: bool, engines: frozenset[Engine], profile: str
) -> tuple[Trigger, ...]:
    """List the triggers for a kind of prim, or with no kind, for the stage."""
    return tuple(
        trigger
        for trigger in all_triggers()
        if ((not trigger.on or not kind.schemas.isdisjoint(trigger.on)) if kind else STAGE in trigger.on)
        and (is_complete or trigger.partial)
        and (trigger.engine is None or trigger.engine in engines)
        and trigger.profile in (None, profile)
    )


@lru_cache(4096)
def _shared(triggers: tuple[Trigger, ...]) -> tuple[Trigger, ...]:
    """Return one tuple for all prims that have the same triggers, which saves memory."""
    return triggers


def _is_consequence(trigger: Trigger, doubt: Doubt) -> bool:
    """Return whether a finding may follow from another fault. What is written is judged whatever is misspelt."""
    return bool(doubt & ~Doubt.SPELLING if trigger.partial else doubt)


def _free_memory_of(assembly: Assembly) -> None:
    assembly.results.clear()
    for prim in assembly.prims:
        prim.results = None
        prim.forget_values()


def _failure(trigger: Trigger, prim: Prim, error: Exception) -> Finding:
    traceback.print_exc()
    cause = " ".join(f"{type(error).__name__}: {error}".split())[:200]
    message = f"rule {trigger.code} failed here ({cause}), so it may have missed something; this is a bug in newton-lsp"
    return Finding(RULE_FAILED, Severity.WARNING, prim.site(), message, prim.path)


def _outermost(paths: set[str]) -> list[str]:
    def covered(path: str) -> bool:
        while path := path.rpartition("/")[0]:
            if path in paths:
                return True
        return False

    return sorted(path for path in paths if not covered(path))
