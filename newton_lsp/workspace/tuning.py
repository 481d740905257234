"""Tunes a robot: it computes gains, runs the trials on them, and adjusts them until those pass."""

import os
import threading
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from newton_lsp.base.counting import count
from newton_lsp.base.findings import Remedy
from newton_lsp.base.settings import Options
from newton_lsp.catalog.engines import Engine
from newton_lsp.model.report import Request
from newton_lsp.model.trials.results import TrialOutcome, TrialReport
from newton_lsp.physics.dynamics.figures import milliseconds
from newton_lsp.physics.tuning.data import Adjustment, JointTuning, Wishes
from newton_lsp.syntax.changes import TextEdit
from newton_lsp.syntax.text import apply_edits
from newton_lsp.workers.answers import ConfigEdit, TuningPlan
from newton_lsp.workers.model_client import ModelClient
from newton_lsp.workers.supervisor import Cancelled
from newton_lsp.workspace.deadlines import grace_for
from newton_lsp.workspace.rewriting import CannotRewrite, rewritten, text_of
from newton_lsp.workspace.workspace import Workspace

_MOST_ROUNDS = 12
_OTHER_REMEDIES = (Remedy.MORE_ARMATURE, Remedy.SOFTER, Remedy.STIFFER)
_COMMENT = "tuned"


@dataclass(frozen=True)
class Tuned:
    joints: list[JointTuning]
    texts: dict[str, str]
    """The new text of each file that changes, by its real path."""
    config_edits: list[ConfigEdit]
    trials: TrialReport | None
    """It is None if the engine is not installed, so that the gains are unproven."""

    @property
    def failures(self) -> int:
        return sum(each.outcome is TrialOutcome.FAILED for each in self.trials.results) if self.trials else 0

    @property
    def is_proven(self) -> bool:
        """Whether the trials ran with these gains, and none failed."""
        return self.trials is not None and not self.trials.why_not_run and not self.failures


@dataclass(frozen=True)
class Tuning:
    """One asset to tune. The workspace has a buffer for each of its layers that differs from its file."""

    workspace: Workspace
    model_client: ModelClient
    root: str
    """The location of the root layer or the config. Overrides go there."""
    writable: frozenset[str]
    """The real paths of the layers whose own values may be changed. The root is one."""
    options: Options

    @property
    def engine(self) -> Engine:
        """As with the trials, it is Newton unless PhysX is asked for."""
        return Engine.PHYSX if self.options.target == Engine.PHYSX else Engine.NEWTON

    def run(self, wishes: Wishes, show: Callable[[str], None], cancel: threading.Event | None = None) -> Tuned:
        """Return the best tuning that was found. Raises `CannotRewrite`, `Cancelled` and `WorkerError`."""
        options, client = replace(self.options, target=self.engine.value), self.model_client
        can_prove = not client.obstacle and (self.engine is Engine.NEWTON or client.has_physx)
        attempts: list[Tuned] = []
        history = [wishes.adjustments]
        for number in range(1, _MOST_ROUNDS + 1):
            show(f"Round {number}: computing the gains")
            plan = self._plan(options, replace(wishes, adjustments=history[-1]))
            if cancel and cancel.is_set():
                raise Cancelled
            tuned = Tuned(plan.joints, self._texts(plan), list(plan.config_edits), None)
            if not can_prove:
                return tuned
            if any(tuned.texts == each.texts for each in attempts):
                break
            report = client.run_trials(
                self._request(options, tuned.texts),
                lambda step: show(f"Round {len(attempts) + 1}: {step}"),
                cancel,
                self.engine,
            )
            attempts.append(replace(tuned, trials=report))
            history.append(_adjusted(history, plan.joints, report))
        return min(attempts, key=_shortcoming)

    def _plan(self, options: Options, wishes: Wishes) -> TuningPlan:
        plan = self.workspace.analyzer.ask(
            lambda session: session.tuning(self.root, options, wishes, self.writable),
            lambda: grace_for([self.root], self.workspace.buffers),
        )
        if isinstance(plan, str):
            raise CannotRewrite(plan)
        return plan

    def _request(self, options: Options, texts: Mapping[str, str]) -> Request:
        buffers = self.workspace.buffers.items()
        unsaved = {path: str(buffer.document.text) for path, buffer in buffers if buffer.document}
        return Request(self.root, min(self.writable), unsaved | dict(texts), frozenset([self.engine]), options)

    def _texts(self, plan: TuningPlan) -> dict[str, str]:
        texts = rewritten(self.workspace.document, plan.rewrite, os.path.realpath(self.root), _COMMENT)
        for path in dict.fromkeys(each.site.layer for each in plan.config_edits):
            text, own = (
                str(text_of(self.workspace.document, path).text),
                (each for each in plan.config_edits if each.site.layer == path),
            )
            texts[path] = apply_edits(text, _python_edits(text, own))
        return texts


def summary_of(tuned: Tuned) -> str:
    changed, trials = sum(row.is_changed for row in tuned.joints), tuned.trials
    done = f"Tuned {changed} of {count(len(tuned.joints), 'joint')}." if changed else "The gains are left as they are."
    if trials is None:
        return f"{done} This is unproven: the engine is not installed, so no trial ran."
    if trials.why_not_run:
        return f"{done} This is unproven: no trial ran, since {trials.why_not_run}."
    failed = [each.trial.title() for each in trials.results if each.outcome is TrialOutcome.FAILED]
    if failed:
        return f"{done} Trials: {trials.tally}. No gains were found that pass {' and '.join(failed)}."
    return f"{done} Trials: {trials.tally}, in {trials.solver} at steps of {milliseconds(trials.time_step or 0.0)}."


def _python_edits(text: str, config_edits: Iterable[ConfigEdit]) -> list[TextEdit]:
    edits: dict[tuple[int, int], str] = {}
    for site, field, literal, is_new in config_edits:
        assert site.address.span
        start, end = site.address.span
        if is_new and text[:start].replace(" ", "").endswith("joint_names_expr="):
            edits[end, end] = f"{edits.get((end, end), '')}, {field}={literal}"
        elif is_new or edits.setdefault((start, end), literal) != literal:
            raise CannotRewrite(f"each of its actuators needs a `{field}=` of its own, for the value {literal}")
    return [TextEdit(*span, edits[span]) for span in sorted(edits)]


def _shortcoming(tuned: Tuned) -> tuple[bool, int, int]:
    """Rank an attempt. Of two that are as good, the earlier is nearer to the computed gains."""
    assert tuned.trials
    passes = sum(each.outcome is TrialOutcome.PASSED for each in tuned.trials.results)
    return not tuned.trials.ran_fully, -passes, sum(3 - each.severity.rank for each in tuned.trials.findings)


def _adjusted(
    history: Sequence[Mapping[str, Adjustment]], joints: list[JointTuning], report: TrialReport
) -> dict[str, Adjustment]:
    """Give each joint the remedy that the trials name for it, or another if it has been there before."""
    named = [seen for finding in report.findings if (seen := finding.observation) and seen.remedy]
    new = dict(history[-1])
    for row in joints:
        remedies = [seen.remedy for seen in named if seen.remedy and row.moved.intersection(seen.joints)]
        now = new.get(row.prim, Adjustment())
        if remedies and row.prim not in new and not row.is_changed:
            new[row.prim] = now  # Gains that were left as they are first get computed ones.
        elif remedies:
            tried = {each.get(row.prim, Adjustment()) for each in history}
            steps = (now.after(remedy) for remedy in (*remedies, *_OTHER_REMEDIES))
            new[row.prim] = next((step for step in steps if step not in tried), now)
    return new
