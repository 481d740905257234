"""The editor's features in a Python file that holds Isaac Lab configs. They read the facts of its last check."""

import math
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from newton_lsp.base.counting import count
from newton_lsp.ide.dynamics import dynamics_label
from newton_lsp.ide.hints import Hint
from newton_lsp.ide.markup import Block, Bullets, Code, Line, Paragraph, Strong
from newton_lsp.physics.dynamics.data import DofDynamics
from newton_lsp.physics.dynamics.figures import figure
from newton_lsp.stage.protocol import Expression
from newton_lsp.syntax.address import Span
from newton_lsp.syntax.text import Text
from newton_lsp.workers.answers import ConfigFacts

_MOST_LISTED = 40
_OPENING = re.compile(r"[rRuU]?(['\"])")


class JointNames(NamedTuple):
    span: Span
    """The text between the quotes, which a name replaces."""
    names: dict[str, str]
    """Each name, with its joint's limits."""


def config_at(configs: Sequence[ConfigFacts], offset: int) -> ConfigFacts | None:
    """Return the last config with an asset that starts before the offset, or else the first that has one."""
    laid = [each for each in configs if each.is_laid]
    before = [each for each in laid if (span := each.layer.site.address.span) and span.start <= offset]
    return before[-1] if before else next(iter(laid), None)


def _expression_at(
    configs: Sequence[ConfigFacts], path: str, offset: int
) -> tuple[ConfigFacts, Expression, Span] | None:
    for config in configs:
        for expression in config.layer.expressions:
            span = expression.site.address.span
            if expression.site.layer == path and span and span.start <= offset < span.end:
                return config, expression, span
    return None


def joint_names(configs: Sequence[ConfigFacts], path: str, text: Text, offset: int) -> JointNames | None:
    """Offer the joints that the expression at the offset could name, if it is a plain string."""
    if (found := _expression_at(configs, path, offset)) is None:
        return None
    config, expression, span = found
    literal = text.slice(*span)
    opening = _OPENING.match(literal)
    if opening is None or opening[1] in literal[opening.end() : -1] or offset < span.start + opening.end():
        return None
    names = {name: _limits(config.dynamics.get(name)) for name in expression.candidates}
    return JointNames(Span(span.start + opening.end(), span.end - 1), names)


def matched_joints(configs: Sequence[ConfigFacts], path: str, offset: int) -> tuple[Span, list[Block]] | None:
    """Describe the joints that the expression at the offset matches."""
    if (found := _expression_at(configs, path, offset)) is None:
        return None
    config, expression, span = found
    lines: list[Line] = []
    for name in expression.matches[:_MOST_LISTED]:
        dynamics = config.dynamics.get(name)
        facts = " · ".join(filter(None, (_limits(dynamics), dynamics and dynamics_label(dynamics))))
        lines.append([Code(name), f": {facts}" if facts else ""])
    if rest := expression.matches[_MOST_LISTED:]:
        lines.append([f"and {len(rest)} more"])
    title = f"Matches {len(expression.matches)} of {count(len(expression.candidates), 'joint')}"
    return span, [Paragraph([Strong(title)]), *([Bullets(lines)] if lines else [])]


def _limits(dynamics: DofDynamics | None) -> str:
    """Spell a joint's limits in the config's own units."""
    if dynamics is None or not math.isfinite(dynamics.controls.upper - dynamics.controls.lower):
        return ""
    controls = dynamics.controls
    return f"{figure(controls.lower)} to {figure(controls.upper)} {'rad' if controls.turns else 'm'}"


def drive_hints(configs: Sequence[ConfigFacts], path: str, span: Span) -> Iterator[Hint]:
    """Yield a hint after each stiffness, for the joints that it drives in the first config that has it."""
    seen: set[Span] = set()
    for config in configs:
        by_place: dict[Span, list[DofDynamics]] = {}
        for dynamics in config.dynamics.values():
            for motor in dynamics.controls.motors:
                name = "newton:kp" if motor.outside_solver else f"drive:{dynamics.controls.axis}:physics:stiffness"
                given = config.layer.values.get(f"{motor.prim}.{name}")
                if given and given.name == "stiffness" and given.site.layer == path and given.site.address.span:
                    by_place.setdefault(given.site.address.span, []).append(dynamics)
        for place, joints in by_place.items():
            if place not in seen and span.start <= place.end <= span.end and (label := _label_of_all(joints)):
                yield Hint(place.end, label)
        seen |= by_place.keys()


def _label_of_all(joints: Sequence[DofDynamics]) -> str:
    """Return the usual hint for one joint, and for several the ranges of their frequencies and damping ratios."""
    if len(joints) == 1:
        return dynamics_label(joints[0])
    tuned = [(each.natural_frequency, each.damping_ratio) for each in joints if each.natural_frequency]
    parts = []
    if tuned:
        frequencies, ratios = ([number or 0.0 for number in column] for column in zip(*tuned, strict=True))
        parts = [f"{_range(frequencies)} Hz", f"ζ {_range(ratios)}"]
    return " · ".join([*parts, *(["diverges"] if any(each.instability for each in joints) else [])])


def _range(numbers: Sequence[float]) -> str:
    return " to ".join(dict.fromkeys(figure(number, 2) for number in (min(numbers), max(numbers))))
