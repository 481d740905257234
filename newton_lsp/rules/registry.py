"""Declares rules, and lists all of them. No rule imports pxr, so any process may read this."""

import importlib
import inspect
import os
import pkgutil
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from typing import TypeAlias

from newton_lsp.base.findings import Finding, Subject
from newton_lsp.catalog.engines import Engine
from newton_lsp.catalog.entries import Kind, Property
from newton_lsp.stage.types import Prim

Check: TypeAlias = "Callable[[Prim], Iterable[Finding]]"
Claim: TypeAlias = Callable[[Property, Kind], bool]

STAGE = "/"
"""A check with `on=STAGE` runs once per stage, with the pseudo-root as its prim."""
_EDITOR_ACTIONS = ("newton_lsp.rules.authoring", "newton_lsp.rules.start_pose")
"""These declare no rule, and a check starts faster without them."""

MERGED = {"NEWTON.MAS.101": "PHYSICS.MAS.002", "newton-inertia-impossible": "PHYSICS.MAS.002"}
"""The rule that each former code or name is now part of. Stored settings, comments and baselines still have those."""

# A rule has the subjects of its family, and those of its own code.
_SUBJECTS = {
    "STAGE": Subject.COMPOSITION,
    "PHYSICS.BODY": Subject.BODY,
    "PHYSICS.MAS": Subject.MASS,
    "PHYSICS.COL": Subject.COLLIDER,
    "PHYSICS.COL.004": Subject.MASS,
    "PHYSICS.JT": Subject.JOINT,
    "PHYSICS.DRV": Subject.DRIVE,
    "PHYSICS.START": Subject.LIMITS,
    "PHYSICS.ART": Subject.ARTICULATION,
    "PHYSICS.ART.001": Subject.LOOP,
    "PHYSICS.ART.003": Subject.SEVERAL_ROOTS,
    "MUJOCO.030": Subject.MIMIC,
    "MUJOCO.101": Subject.COLLIDER,
    "MUJOCO.102": Subject.COLLIDER,
    "MUJOCO.104": Subject.MASS,
    "MUJOCO.105": Subject.JOINT,
    "NEWTON.BA.101": Subject.MISSING_ROOT,
    "NEWTON.COL": Subject.CONTACT,
    "NEWTON.DJ": Subject.MIMIC,
    "NEWTON.DRV": Subject.DRIVE,
    "NEWTON.MAS": Subject.MASS,
    "NEWTON.SOL.104": Subject.RESOLVERS,
    "NEWTON.STG.101": Subject.UNITS,
    "PHYSX.JT": Subject.MIMIC,
    "DEFORM": Subject.DEFORMABLE,
    "DEFORM.MAT.004": Subject.DEPRECATED_MATERIAL,
}


@dataclass(frozen=True, slots=True)
class Rule:
    code: str
    name: str
    doc: str
    """Its page in Markdown: a one-line summary, an explanation, then a "Bad:" and a "Good:" example, run as tests."""
    claims: Claim | None = None
    """The attributes whose out-of-range values are reported under this code. The lowest code that claims one wins."""
    strict: bool = False
    """Whether it also takes their wrong types and tokens from the SCHEMA rules."""

    @property
    def summary(self) -> str:
        return self.doc.partition("\n")[0]


@dataclass(frozen=True, eq=False, slots=True)
class Trigger:
    """A function of a rule, and the prims that it runs on."""

    code: str
    check: Check
    on: tuple[str, ...]
    engine: Engine | None
    profile: str | None
    partial: bool


_rules: dict[str, Rule] = {}
_triggers: list[Trigger] = []


def declare(code: str, name: str, doc: str, *, claims: Claim | None = None, strict: bool = False) -> str:
    """Declare a rule whose findings come from elsewhere: the parser, the range checker, the model. Returns its code."""
    if code in _rules or any(rule.name == name for rule in _rules.values()):
        raise ValueError(f"rule {code} ({name}) is declared twice")
    _rules[code] = Rule(code, name, inspect.cleandoc(doc), claims, strict)
    return code


def check(
    code: str,
    *,
    on: str | tuple[str, ...] = (),
    engine: Engine | None = None,
    profile: str | None = None,
    partial: bool = False,
) -> Callable[[Check], Check]:
    """Add a function to a declared rule.

    It runs on prims that have any of the types or APIs `on` (default: all prims), if `engine` is a target and `profile`
    is chosen. Only a `partial` check runs where composition is incomplete, or on classes and inactive prims.
    """

    def register(function: Check) -> Check:
        _triggers.append(Trigger(code, function, (on,) if isinstance(on, str) else on, engine, profile, partial))
        return function

    return register


def rule(
    code: str,
    name: str,
    *,
    on: str | tuple[str, ...] = (),
    engine: Engine | None = None,
    profile: str | None = None,
    partial: bool = False,
    claims: Claim | None = None,
    strict: bool = False,
) -> Callable[[Check], Check]:
    """Declare a rule from a function, whose docstring is its page. See `declare` and `check`."""

    def register(function: Check) -> Check:
        declare(code, name, function.__doc__ or "", claims=claims, strict=strict)
        return check(code, on=on, engine=engine, profile=profile, partial=partial)(function)

    return register


def of_schemas(*schemas: str) -> Claim:
    """Claim the attributes that these schemas declare."""
    return lambda prop, _: prop.schema.partition(":")[0] in schemas


@cache
def all_rules() -> Mapping[str, Rule]:
    for module in pkgutil.iter_modules([os.path.dirname(__file__)], "newton_lsp.rules."):
        if module.name not in _EDITOR_ACTIONS:
            family = importlib.import_module(module.name)
            for member in pkgutil.iter_modules(getattr(family, "__path__", ()), f"{module.name}."):
                importlib.import_module(member.name)
    return dict(sorted(_rules.items()))


def all_triggers() -> list[Trigger]:
    all_rules()
    return sorted(_triggers, key=lambda trigger: trigger.code)


def codes_for(selector: str) -> frozenset[str]:
    """Return the codes that a selector stands for: a code, a family such as "PHYSX.JT", a rule's name or "ALL"."""
    wanted = selector.upper().removesuffix("*").rstrip(".")
    wanted = MERGED.get(selector) or MERGED.get(wanted, wanted)
    return frozenset(
        code
        for code, entry in all_rules().items()
        if selector == entry.name or wanted in (code, "ALL") or code.startswith(wanted + ".")
    )


@cache
def subject_of(code: str) -> Subject:
    """Return what the findings of a rule are about."""
    subject = Subject.ANY_RULE
    for selector, more in _SUBJECTS.items():
        if code in codes_for(selector):
            subject |= more
    return subject


@cache
def dormant_codes(engines: frozenset[Engine], profile: str) -> frozenset[str]:
    """Return the codes of the rules that would check more under another target or profile."""
    return frozenset(
        trigger.code
        for trigger in all_triggers()
        if trigger.engine not in (None, *engines) or trigger.profile not in (None, profile)
    )


def of_applied(*schemas: str) -> Claim:
    """Claim these schemas' attributes only on prims that have the schema, since others declare the same names."""
    return lambda prop, kind: prop.schema in schemas and prop.schema in kind.schemas


def claimant(prop: Property, kind: Kind) -> Rule | None:
    return next((rule for rule in all_rules().values() if rule.claims and rule.claims(prop, kind)), None)
