"""The one checker of ranges and tokens. The catalog has the data; the rule that claims an attribute gives the code."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from newton_lsp.base.findings import Finding, Fix, Site
from newton_lsp.catalog.engines import Engine
from newton_lsp.catalog.entries import Property, Range
from newton_lsp.catalog.spelling import closest
from newton_lsp.catalog.wording import describe_range
from newton_lsp.physics.attributes.declarations import bears_on_physics, is_physics, meanings
from newton_lsp.physics.bodies.mass import DIAGONAL_INERTIA, NEWTON_INERTIA, newton_tensor
from newton_lsp.physics.target.scene import target_of
from newton_lsp.rules.fixes import fix
from newton_lsp.rules.registry import claimant, declare, rule
from newton_lsp.rules.reporting import error, info, join, show, tidy, warning
from newton_lsp.stage.numerics import np
from newton_lsp.stage.types import Opinion, Prim
from newton_lsp.syntax.address import Address, Part
from newton_lsp.syntax.changes import Remove, SetValue, Value

_ROUND_OFF = 1e-7
"""Single precision holds no smaller share of a number."""
INVALID_TOKEN = declare(
    "SCHEMA.005",
    "invalid-token",
    """A token is not one of those that its schema allows.

    Tokens are case-sensitive, and OpenUSD does not check them. An engine that does not know a token falls back to its
    default, so a joint with the axis "z" turns about X.

    Bad:

    ```usda
    def PhysicsRevoluteJoint "elbow"
    {
        uniform token physics:axis = "z"
    }
    ```

    Good:

    ```usda
    def PhysicsRevoluteJoint "elbow"
    {
        uniform token physics:axis = "Z"
    }
    ```
    """,
)


@rule("SCHEMA.006", "value-out-of-range", partial=True)
def invalid_values(prim: Prim) -> Iterator[Finding]:
    """A number is outside the range of its attribute.

    This code is for the attributes that no more specific rule covers. Values are checked wherever they are written: in
    every layer, variant, class and time sample.

    Bad:

    ```usda
    def Capsule_1 "peg"
    {
        double radiusTop = -0.2
    }
    ```

    Good:

    ```usda
    def Capsule_1 "peg"
    {
        double radiusTop = 0.2
    }
    ```
    """
    for name, opinions in prim.opinions.items():
        props = meanings(prim, name)
        if props and (props[0].range or props[0].tokens):
            for opinion in opinions:
                for part, time, value in opinion.values():
                    invalid = _first_invalid(props[0], value)
                    if invalid is not None and all(_first_invalid(other, value) is not None for other in props[1:]):
                        site = Site(opinion.owner.layer, Address(opinion.path, part, time))
                        report = _bad_token if isinstance(invalid, str) else _bad_number
                        yield report(prim, props[0], opinion, site, value, invalid)


def _first_invalid(prop: Property, value: Any) -> float | str | None:
    """Return the first invalid number or token in `value`. SCHEMA.004 reports a value of the wrong type."""
    if type(value) in (int, float):
        return None if prop.accepts(value) else value
    if isinstance(value, str | list):
        tokens = [value] if isinstance(value, str) else value
        allowed = (*prop.tokens, prop.default)
        return next(
            (token for token in tokens if prop.tokens and isinstance(token, str) and token not in allowed), None
        )
    if not isinstance(value, tuple) and isinstance(value, np.ndarray) and value.size:
        # The extremes decide for an interval, and carry any NaN.
        value = (value.min().item(), value.max().item())
    if isinstance(value, tuple) and value != prop.default:
        return next((number for number in value if not prop.accepts(number)), None)
    return None


def _bad_token(prim: Prim, prop: Property, opinion: Opinion, site: Site, value: Any, token: Any) -> Finding:
    nearest = closest(token, prop.tokens, cutoff=0) or prop.tokens[0]
    options = [nearest, *(other for other in prop.tokens if other != nearest and len(prop.tokens) <= 4)]
    if evident := nearest.lower() == token.strip().lower():
        options = [nearest]

    def swapped(option: str) -> Value:
        return option if isinstance(value, str) else [option if each == token else each for each in value]

    fixes = [
        fix(
            f"Change to {show(option)}",
            SetValue(site.address, swapped(option), opinion.type),
            safe=evident,
            restores=prop.name,
        )
        for option in options
    ]
    allowed = join([show(each) for each in prop.tokens])
    message = f"{prop.name} {_verb(value)} {show(token)}; it must be {allowed}{_otherwise(prim, prop)}"
    report = error if is_physics(prim.scene.catalog, prop) else warning if bears_on_physics(prim) else info
    owner = claimant(prop, prim.kind)
    code = owner.code if owner and owner.strict else INVALID_TOKEN
    return replace(report(site, message, *fixes, _removal(prop, site)), code=code)


def _bad_number(prim: Prim, prop: Property, opinion: Opinion, site: Site, value: Any, number: Any) -> Finding:
    valid = prop.range or Range()
    if sentinel := prop.sentinel(number):
        message = f"{prop.name} is {show(number)}, a fallback that must not be written; leave the line out to get it"
        message += f" ({sentinel.meaning})"
        fixes = [_removal(prop, site, safe=len(prim.opinions[prop.name]) == 1)]
    else:
        needs = describe_range(valid)
        if not math.isfinite(number) and "finite" not in needs:
            needs = f"{'a number' if math.isnan(number) else 'finite'} and {needs}"
        if special := [f"{show(each.value)} means {each.meaning}" for each in prop.sentinels if each.writable]:
            needs += f" ({join(special, 'and')})"
        subject = "it" if isinstance(value, int | float) else "each number"
        message = f"{prop.name} {_verb(value)} {show(number)}; {subject} must be {needs}{_otherwise(prim, prop)}"
        fixes = [
            *(fix(title, SetValue(site.address, new, opinion.type)) for title, new in _valid_neighbours(prop, value)),
            _removal(prop, site),
        ]
    owner = claimant(prop, prim.kind)
    report = info if _is_harmless_round_off(prim, prop, value, number) else error
    return replace(report(site, message, *fixes), code=owner.code if owner else "")


def _is_harmless_round_off(prim: Prim, prop: Property, value: Any, number: float) -> bool:
    """Whether a moment is below 0 only by round-off, and Newton, which would discard it, takes another tensor."""
    if prop.name != DIAGONAL_INERTIA or not isinstance(value, tuple) or not abs(number) < _ROUND_OFF * max(value):
        return False
    is_replaced = NEWTON_INERTIA in prim.kind.properties and newton_tensor(prim) is not None
    return is_replaced or Engine.NEWTON not in target_of(prim.scene).allowed_engines


def _valid_neighbours(prop: Property, value: Any) -> Iterator[tuple[str, Value]]:
    if isinstance(value, tuple):
        positive = tuple(tidy(abs(number)) for number in value)
        if all(map(prop.accepts, positive)):
            yield "Drop the signs", positive
    if not isinstance(value, int | float) or not math.isfinite(value) or prop.range is None:
        return
    valid = prop.range
    kind = int if isinstance(value, int) else tidy
    if value < 0 and valid.holds(-value):
        yield f"Drop the sign: {show(kind(-value))}", kind(-value)
        return
    if step := valid.multiple_of:
        below = abs(value) // step * step
        candidates = sorted((below, below + step), key=lambda each: abs(each - abs(value)))
    else:
        candidates = [valid.low if value <= valid.low else valid.high]
    for candidate in candidates:
        if math.isfinite(candidate) and valid.holds(candidate):
            yield f"Change to {show(kind(candidate))}", kind(candidate)


def _removal(prop: Property, site: Site, safe: bool = False) -> Fix | None:
    if site.address.part is Part.SAMPLE:
        return fix("Remove this time sample", Remove(site.address))
    return fix(f"Remove {prop.name} to get the default", Remove(Address(site.address.path)), safe=safe)


def _verb(value: Any) -> str:
    return "is" if isinstance(value, int | float | str) else "holds"


def _otherwise(prim: Prim, prop: Property) -> str:
    for condition, consequence in prop.other_consequences:
        holds = not prim.has(prop.schema) if condition == "no API" else prim.authored(condition)
        if holds:
            return f", or {consequence}"
    return f", or {prop.consequence}" if prop.consequence else ""
