"""Collects what a config changes in its asset, and what is wrong with the config, as plain data."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from newton_lsp.base.findings import Finding, Related, Severity, Site
from newton_lsp.lab import codes
from newton_lsp.lab.configs import Config
from newton_lsp.lab.matching import BadExpression, TooCostly, matches, nearest
from newton_lsp.lab.values import UNKNOWN, Dictionary, Value
from newton_lsp.physics.attributes.parameters import si_factor_on
from newton_lsp.stage.protocol import ConfigGroup, ConfigValue, Expression
from newton_lsp.stage.types import Prim


class Given(NamedTuple):
    """A number of a config, in SI units."""

    number: float
    """It is NaN if it cannot be evaluated."""
    value: Value
    name: str
    """The name of its field."""
    is_reported: bool = False
    """Whether a finding about the config is on it, so that rules say nothing of its effects."""


@dataclass
class PrimSpec:
    type: str = ""
    """The type of a new prim. It is empty for one that the asset has."""
    apis: list[str] = field(default_factory=list)
    values: dict[str, object] = field(default_factory=dict)
    """The attributes, and the relationships with the path of their target."""
    is_active: bool = True


class Overlay:
    def __init__(self, config: Config) -> None:
        self.config = config
        self.specs: dict[str, PrimSpec] = {}
        self.findings: list[Finding] = []
        self.values: dict[str, ConfigValue] = {}
        self.doubted: dict[str, set[str]] = {}
        self.unknown: dict[str, None] = {}
        self.expressions: list[Expression] = []
        self.groups: list[ConfigGroup] = []
        self.joints: dict[str, tuple[str, str]] = {}

    def site(self, value: Value, name: str) -> Site:
        return codes.site_at(value.place, f"{self.config.name}.{name}")

    def report(self, code: str, severity: Severity, value: Value, name: str, message: str, *related: Related) -> None:
        finding = codes.finding(code, severity, self.site(value, name), message)
        self.findings.append(replace(finding, related=related))

    def report_unknown(
        self, value: Value, name: str, reason: str = "cannot be worked out without running the code"
    ) -> None:
        """Say that a field is not known. Code that hides several fields is reported for the first of them."""
        self.unknown[name] = None
        if not any(
            each.code == codes.NOT_CHECKED and each.site.address.span == value.place.span for each in self.findings
        ):
            message = f"{name} {reason}, so what depends on it is not checked"
            self.report(codes.NOT_CHECKED, Severity.INFO, value, name, message)

    def spec(self, path: str) -> PrimSpec:
        return self.specs.setdefault(path, PrimSpec())

    def doubt(self, path: str, *names: str) -> None:
        self.doubted.setdefault(path, set()).update(names)

    def write(self, prim: Prim, name: str, value: object, api: str = "") -> None:
        """Write a value as it is. Unless `note` gives it a place, it only follows from the config."""
        spec = self.spec(prim.path)
        spec.values[name] = value
        if api and api not in spec.apis and api not in prim.kind.applied:
            spec.apis.append(api)

    def write_number(self, prim: Prim, name: str, given: Given, api: str = "", factor: float | None = None) -> None:
        """Write a config's number in the attribute's own unit. `factor` is that unit, where the catalog lacks it."""
        scene = prim.scene
        kind = scene.catalog.kind(prim.type, (*prim.kind.applied, api) if api else prim.kind.applied)
        factor = factor or si_factor_on(scene.catalog, kind, name, scene.meters_per_unit, scene.kilograms_per_unit)
        self.write(prim, name, given.number / factor, api)
        self.note(f"{prim.path}.{name}", given)

    def note(self, spec_path: str, given: Given) -> None:
        """Give an attribute its place in the config."""
        self.values[spec_path] = ConfigValue(self.site(given.value, given.name), given.name, given.number)
        if math.isnan(given.number) or given.is_reported:
            self.doubt(*spec_path.split("."))

    def number(self, value: Value, name: str) -> Given:
        """Return a value as a number, and report it if it is not known."""
        if isinstance(value.data, int | float) and not math.isnan(value.data):
            return Given(float(value.data), value, name)
        self.report_unknown(value, name, *(() if value.is_unknown else ("is not a number",)))
        return Given(math.nan, value, name)

    def match(
        self, expressions: Sequence[Value], names: Sequence[str], name: str, among: str
    ) -> dict[str, Value] | None:
        """Map each joint to the expression that matches it, or return None if one of these cannot be tried.

        `among` words the joints that they are matched against.
        """
        found: dict[str, Value] = {}
        is_known = True
        for expression in expressions:
            matched = self._matches(expression, names, name, among)
            is_known &= matched is not None
            if twice := next((joint for joint in matched or () if joint in found), None):
                other = found[twice]
                message = (
                    f'{twice} is also matched by "{other.data}", and Isaac Lab refuses that; narrow one of the two'
                )
                related = Related(self.site(other, name), "the other expression")
                self.report(codes.MATCHED_TWICE, Severity.ERROR, expression, name, message, related)
            found = dict.fromkeys(matched or (), expression) | found
        return {joint: found[joint] for joint in names if joint in found} if is_known else None

    def _matches(self, expression: Value, names: Sequence[str], name: str, among: str) -> list[str] | None:
        if not isinstance(expression.data, str):
            self.report_unknown(expression, name)
            return None
        matched: list[str] = []
        try:
            matched = matches(expression.data, names)
            problem = f"matches {among}, so Isaac Lab raises at start-up"
            if near := nearest(expression.data, names):
                problem += f"; the nearest {'are' if near[1:] else 'is'} {', '.join(near)}"
        except BadExpression as error:
            problem = f"is no regular expression ({error}), so Isaac Lab raises at start-up"
        except TooCostly:
            self.report_unknown(expression, name, "has an expression that takes too long to match")
            return None
        if not matched:
            self.report(codes.NO_MATCH, Severity.ERROR, expression, name, f'"{expression.data}" {problem}')
        self.expressions.append(Expression(self.site(expression, name), tuple(matched), tuple(names)))
        return matched

    def by_joint(self, value: Value | None, names: Sequence[str], name: str, among: str) -> dict[str, Given]:
        """Return a field's number for each joint. A dictionary leaves out the joints that no key matches."""
        if value is None:
            return {}
        if isinstance(value.data, list):  # It is a set: a dictionary whose first key is being typed.
            self.match(value.data, names, name, among)
        if not isinstance(value.data, Dictionary):
            return dict.fromkeys(names, self.number(value, name))
        keys = self.match([key for key, _ in value.data.values()], names, name, among)
        if keys is None:
            return dict.fromkeys(names, Given(math.nan, Value(UNKNOWN, value.place), name))
        return {joint: self.number(value.data[key.data].value, name) for joint, key in keys.items()}
