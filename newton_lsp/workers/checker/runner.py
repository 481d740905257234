"""Runs the rules on one scene, and after an edit only on the prims that it reaches."""

import contextlib
import itertools
import os
import traceback
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any

from pxr import Ar, Tf, Usd

from newton_lsp.base.findings import Finding, Severity
from newton_lsp.catalog.entries import Kind
from newton_lsp.physics.engines import target_engines
from newton_lsp.rules.registry import STAGE, Trigger, all_triggers, subject_of
from newton_lsp.rules.tool import RULE_FAILED
from newton_lsp.stage.live_scene import LiveScene, composition_errors
from newton_lsp.stage.protocol import PrimFacts, Revision, SpecKey
from newton_lsp.stage.scene import Prim
from newton_lsp.stage.stand_in import STAND_INS
from newton_lsp.workers.checker.facts import facts_of
from newton_lsp.workers.checker.sifting import Sieve

# These define schemas, for a tool with search paths and conventions of its own. Only their syntax is checked.
_SCHEMA_SOURCES = ("schema.usda", "generatedSchema.usda")
_epochs = itertools.count()


class Runner:
    def __init__(self, scene: LiveScene, within: str = "/", with_facts: bool = False) -> None:
        self.scene = scene
        self._within = within.rstrip("/") + "/"
        self._with_facts = with_facts
        self._engines = target_engines(scene)
        self._plans: dict[tuple[Kind, bool, bool], list[Trigger]] = {}
        self._sieve = Sieve()
        self._findings: dict[str, list[Finding]] = {}
        self._facts: dict[str, PrimFacts] = {}
        self._changed_at: dict[str, int] = {}
        self.revision = Revision(f"{os.getpid()}.{next(_epochs)}", 0)
        self._dirty = {"/", *(prim.path for prim in scene.prims())}
        self._resynced: set[str] = set()
        self._listener = Tf.Notice.Register(Usd.Notice.ObjectsChanged, self._note_resyncs, scene.stage)

    def close(self) -> None:
        self._listener.Revoke()
        self.scene.close()

    def follow(self, properties: Mapping[SpecKey, set[str]], subtrees: Iterable[tuple[SpecKey, str | None]]) -> bool:
        """Take in an edit of properties, and of specs or their named children. False if the scene must be made anew."""
        scene = self.scene
        resynced, self._resynced = self._resynced, set()
        structural = bool(resynced)
        for key, child in subtrees:
            structural = True
            owners = [scene.root] if key.path == "/" else scene.by_spec.get(key, ())
            resynced.update(f"{prim.path.rstrip('/')}/{child}" if child else prim.path for prim in owners)
        if any(path == "/" or path.startswith("/__Prototype_") for path in resynced):
            return False
        if structural and composition_errors(scene.stage) != scene.errors:
            return False
        if scene.tracker.has_failed:
            return False
        try:
            readers = scene.update(properties, _outermost(resynced), structural)
            self._dirty |= scene.results.refresh(readers, exists=lambda prim: scene.find(prim.path) is prim)
        except Exception:
            # On a new scene, the same failure is reported with the rules that it costs.
            return False
        return STAND_INS not in self._dirty and target_engines(scene) == self._engines

    def findings(self) -> Iterator[list[Finding]]:
        """The findings of each prim that has some, in the order of their paths."""
        if self._dirty:
            self.revision = self.revision._replace(tick=self.revision.tick + 1)
            with Ar.ResolverContextBinder(self.scene.graph.context):
                for path in sorted(self._dirty):  # Neighbours in a row keep their data in the caches.
                    self._check(path)
            self._dirty = set()
        return (self._findings[path] for path in sorted(self._findings))

    def facts_since(self, known: Revision | None) -> Mapping[str, PrimFacts | None]:
        if known is None or known.epoch != self.revision.epoch:
            return self._facts
        changes: dict[str, PrimFacts | None] = {}
        for path in reversed(self._changed_at):
            if self._changed_at[path] <= known.tick:
                break
            changes[path] = self._facts.get(path)
        return changes

    def _note_resyncs(self, notice: Any, _: Any) -> None:
        self._resynced.update(str(path) for path in notice.GetResyncedPaths() if not path.IsPropertyPath())

    def _check(self, path: str) -> None:
        self._findings.pop(path, None)
        self._facts.pop(path, None)
        if self._with_facts and self.revision.tick > 1:
            self._changed_at.pop(path, None)
            self._changed_at[path] = self.revision.tick
        prim = self.scene.find(path)
        if prim is None or not (path + "/").startswith(self._within):
            return
        tracker = self.scene.tracker
        tracker.reading_for = prim.path
        prim.hold_opinions(True)
        try:
            if found := self._run_rules(prim):
                self._findings[path] = found
            if self._with_facts and prim.parent:
                with contextlib.suppress(Exception):  # Facts use what rules use, and those report its failure.
                    self._facts[path] = facts_of(prim)
        finally:
            prim.hold_opinions(False)
            tracker.reading_for = None

    def _run_rules(self, prim: Prim) -> list[Finding]:
        tracker = self.scene.tracker
        found = []
        for trigger in self._sieve.needed(prim, self._plan(prim)):
            tracker.read_blanked = False
            try:
                for finding in trigger.check(prim):
                    if not tracker.read_blanked:
                        code = finding.code or trigger.code
                        found.append(replace(finding, code=code, prim=prim.path, subject=subject_of(code)))
            except Exception as error:
                found.append(_failure(trigger, prim, error))
        return found

    def _plan(self, prim: Prim) -> list[Trigger]:
        key = prim.kind, prim.complete, prim.parent is None
        if key not in self._plans:
            self._plans[key] = [trigger for trigger in all_triggers() if self._applies(trigger, prim)]
        return self._plans[key]

    def _applies(self, trigger: Trigger, prim: Prim) -> bool:
        fits = STAGE in trigger.on if prim.parent is None else not trigger.on or prim.has(*trigger.on)
        return (
            fits
            and os.path.basename(self.scene.graph.root) not in _SCHEMA_SOURCES
            and (prim.complete or trigger.partial)
            and (trigger.engine is None or trigger.engine in self._engines)
            and trigger.profile in (None, self.scene.options.profile)
        )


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
