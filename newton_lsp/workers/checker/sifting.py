"""Spares a prim the rules that are known to pass on it, because they passed on a prim like it.

The links and joints of a robot author the same few attributes, and most rules are about others.
"""

from collections import Counter
from collections.abc import Hashable, Sequence

from newton_lsp.rules.registry import Trigger
from newton_lsp.stage.scene import Prim
from newton_lsp.stage.stand_in import LooksFurther, StandIn, outline_of, values_of

FEWEST_ALIKE = 3
"""Trying the rules on a stand-in costs one more check, which pays only if an outline is common."""


class Sieve:
    """What the rules did on one prim of each common outline in a scene."""

    def __init__(self) -> None:
        self._seen: Counter[Hashable] = Counter()
        self._samples: dict[Hashable, _Sample] = {}

    def needed(self, prim: Prim, triggers: Sequence[Trigger]) -> Sequence[Trigger]:
        """Return those of the triggers for the prim's kind that may find something on it."""
        if prim.blanked or prim.parent is None:
            return triggers
        prim.scene.tracker.inputs = set()  # What the sieve reads is no rule's input.
        outline = outline_of(prim)
        sample = self._samples.get(outline)
        if sample is None:
            self._seen[outline] += 1
            if self._seen[outline] < FEWEST_ALIKE:
                return triggers
            sample = self._samples[outline] = _Sample(prim, triggers)
        return sample.needed(prim)


class _Sample:
    def __init__(self, prim: Prim, triggers: Sequence[Trigger]) -> None:
        stand_in = StandIn(prim)
        self._values = values_of(prim)
        self._reasons = []
        tracker = prim.scene.tracker
        for trigger in triggers:
            tracker.inputs = tracker.inputs_of[trigger]
            self._reasons.append((trigger, _values_that_pass(trigger, stand_in)))
        tracker.inputs = set()
        self._needed: dict[tuple[str, ...], list[Trigger]] = {}

    def needed(self, prim: Prim) -> list[Trigger]:
        differing = tuple(
            [own[0] for own, sampled in zip(values_of(prim), self._values, strict=True) if own != sampled]
        )
        if differing not in self._needed:
            self._needed[differing] = [
                trigger for trigger, names in self._reasons if names is None or not names.isdisjoint(differing)
            ]
        return self._needed[differing]


def _values_that_pass(trigger: Trigger, stand_in: StandIn) -> frozenset[str] | None:
    """Return the properties whose values alone let the trigger pass, or None if it must run on every prim."""
    stand_in.asked.clear()
    try:
        findings = list(trigger.check(stand_in))
    except (LooksFurther, Exception):  # A rule that fails is reported when it runs on the prim itself.
        return None
    return None if findings else frozenset(stand_in.asked)
