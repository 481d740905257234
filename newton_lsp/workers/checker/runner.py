"""Runs the rules on one scene, and after an edit only on the prims that it reaches."""

import itertools
import os
import traceback
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple, TypeAlias

from pxr import Ar, Tf, Usd

from newton_lsp.base.findings import Finding, Severity
from newton_lsp.catalog.entries import Kind
from newton_lsp.physics.dynamics.joint import dynamics_at
from newton_lsp.physics.engines import target_engines
from newton_lsp.rules.registry import STAGE, Trigger, all_triggers, subject_of
from newton_lsp.rules.tool import RULE_FAILED
from newton_lsp.stage.live_scene import LiveScene, composition_errors
from newton_lsp.stage.protocol import FactsInParts, PrimFacts, Revision, SpecKey
from newton_lsp.stage.scene import Prim
from newton_lsp.stage.stand_in import STAND_INS
from newton_lsp.stage.tracking import Input, Reach, SceneEdit
from newton_lsp.workers.checker.facts import facts_of
from newton_lsp.workers.checker.sifting import Sieve

# These define schemas, for a tool with search paths and conventions of its own. Only their syntax is checked.
_SCHEMA_SOURCES = ("schema.usda", "generatedSchema.usda")
_MANY_PRIMS = 10_000
"""A check of more prims than this does not keep all that it derives, so a robot's first edit computes more."""
_epochs = itertools.count()
_Changed: TypeAlias = frozenset[Input] | None
"""The inputs that have changed for a prim, or None if all may have."""


class LayerEdit(NamedTuple):
    """An edit that has been made to the layers."""

    properties: Mapping[SpecKey, set[str]]
    subtrees: Sequence[tuple[SpecKey, str | None]]
    """Each is a spec, or the named child of one."""
    keeps_outlines: bool = False
    """Whether each of the properties was there before, and has the same type and fields."""


class Runner:
    def __init__(self, scene: LiveScene, within: str = "/", with_facts: bool = False) -> None:
        self.scene = scene
        self._within = within.rstrip("/") + "/"
        self._with_facts = with_facts
        self._engines = target_engines(scene)
        self._plans: dict[tuple[Kind, bool, bool], list[Trigger]] = {}
        self._reached: dict[tuple[int, _Changed], list[Trigger]] = {}
        """The triggers of each plan that the last edits reach through these inputs."""
        self._sieve = Sieve()
        self._findings: dict[str, dict[Trigger, list[Finding]]] = {}
        self._paths_by_code: defaultdict[str, set[str]] = defaultdict(set)
        self._changed_codes: set[str] = set()
        self._facts: dict[str, PrimFacts] = {}
        self._changed_at: dict[str, int] = {}
        self.revision = Revision(f"{os.getpid()}.{next(_epochs)}", 0)
        self._due = Reach({"/", *(prim.path for prim in scene.prims())})
        self._resynced: set[str] = set()
        self._listener = Tf.Notice.Register(Usd.Notice.ObjectsChanged, self._note_resyncs, scene.stage)

    def close(self) -> None:
        self._listener.Revoke()
        self.scene.close()

    def follow(self, edit: LayerEdit) -> bool:
        """Take in an edit. Return False if the scene must be made anew."""
        scene = self.scene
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
        if scene.tracker.has_failed:
            return False
        try:
            scene_edit = SceneEdit(structural, edit.keeps_outlines)
            self._due.add(scene.update(edit.properties, _outermost(resynced), scene_edit))
        except Exception:
            # On a new scene, the same failure is reported with the rules that it costs.
            return False
        return not self._due.inputs_changed_for(STAND_INS) and target_engines(scene) == self._engines

    def run(self) -> set[str]:
        """Run the rules that are due. Return the codes whose findings have changed since the last run."""
        if paths := self._due.wholly.union(*self._due.partly.values()):
            due, self._due, self._reached = self._due, Reach(), {}
            self.revision = self.revision._replace(tick=self.revision.tick + 1)
            with Ar.ResolverContextBinder(self.scene.graph.context):
                for path in sorted(map(str, paths)):  # Neighbours in a row keep their data in the caches.
                    self._check(path, None if path in due.wholly else due.inputs_changed_for(path))
                    if len(paths) > _MANY_PRIMS:
                        self.scene.trim(path)
        changed, self._changed_codes = self._changed_codes, set()
        return changed

    @property
    def codes(self) -> list[str]:
        """The codes that the last run left findings of."""
        return [code for code, paths in self._paths_by_code.items() if paths]

    def findings(self, code: str) -> Iterator[list[Finding]]:
        """Yield the findings with a code for each prim that has some, in the order of their paths."""
        for path in sorted(self._paths_by_code[code]):
            yield [each for found in self._findings[path].values() for each in found if each.code == code]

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

    def _check(self, path: str, changed: _Changed) -> None:
        """Run those of a prim's rules that have a changed input."""
        prim = self.scene.find(path)
        if prim is None or not (path + "/").startswith(self._within):
            self._set_findings(path, {})
            self._set_facts(path, None)
            return
        tracker = self.scene.tracker
        tracker.reading_for = prim.path
        try:
            self._run_rules(prim, changed)
            if self._with_facts and prim.parent:
                self._collect_facts(prim, changed)
        finally:
            prim.forget_opinions()
            tracker.reading_for, tracker.inputs = None, set()

    def _collect_facts(self, prim: Prim, changed: _Changed) -> None:
        """Bring a prim's facts up to date. Its dynamics are apart, since they change with each link of the robot."""
        tracker, old = self.scene.tracker, self._facts.get(prim.path)
        facts, dynamics = old, old.dynamics if old else ()
        try:
            if changed is None or old is None or changed & tracker.inputs_of[dynamics_at]:
                tracker.inputs = tracker.inputs_of[dynamics_at]
                dynamics = dynamics_at(prim)
            if changed is None or facts is None or changed & tracker.inputs_of[facts_of]:
                tracker.inputs = tracker.inputs_of[facts_of]
                facts = facts_of(prim)
        except Exception:  # Facts use what rules use, and those report its failure.
            self._set_facts(prim.path, None)
        else:
            self._set_facts(prim.path, facts if facts.dynamics is dynamics else facts._replace(dynamics=dynamics))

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

    def _run_rules(self, prim: Prim, changed: _Changed) -> None:
        tracker, plan = self.scene.tracker, self._plan(prim)
        found: dict[Trigger, list[Finding]] = {}
        if changed is None:
            triggers = self._sieve.needed(prim, plan)
        else:
            if (id(plan), changed) not in self._reached:
                self._reached[id(plan), changed] = [each for each in plan if changed & tracker.inputs_of[each]]
            triggers = self._reached[id(plan), changed]
            found = {each: kept for each, kept in self._findings.get(prim.path, {}).items() if each not in triggers}
        for trigger in triggers:
            tracker.read_blanked, tracker.inputs = False, tracker.inputs_of[trigger]
            try:
                for finding in trigger.check(prim):
                    if not tracker.read_blanked:
                        code = finding.code or trigger.code
                        complete = replace(finding, code=code, prim=prim.path, subject=subject_of(code))
                        found.setdefault(trigger, []).append(complete)
            except Exception as error:
                found.setdefault(trigger, []).append(_failure(trigger, prim, error))
        if found or prim.path in self._findings:
            self._set_findings(prim.path, {trigger: found[trigger] for trigger in plan if trigger in found})

    def _set_findings(self, path: str, found: dict[Trigger, list[Finding]]) -> None:
        old = self._findings.pop(path, {})
        for trigger in old.keys() | found.keys():
            before, after = old.get(trigger, []), found.get(trigger, [])
            if before != after:
                self._changed_codes.update(finding.code for finding in before + after)
        for finding in itertools.chain(*old.values()):
            self._paths_by_code[finding.code].discard(path)
        for finding in itertools.chain(*found.values()):
            self._paths_by_code[finding.code].add(path)
        if found:
            self._findings[path] = found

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
