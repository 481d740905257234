"""A property declared with another type than its schema's."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from typing import Any

from newton_lsp.base.findings import Finding, Fix
from newton_lsp.catalog.entries import Property
from newton_lsp.physics.attributes.declarations import bears_on_physics, is_physics, meanings, unapplied_declarations
from newton_lsp.rules.fixes import fix
from newton_lsp.rules.registry import claimant, rule
from newton_lsp.rules.reporting import error, hint, info, tidy, warning
from newton_lsp.stage.types import Opinion, Prim
from newton_lsp.syntax.address import Address, Part
from newton_lsp.syntax.changes import Remove, Retype, SetValue, Value

_ROLE = re.compile(r"(?:point|vector|normal|color|texCoord)(\d)([hfd])")
_PRECISIONS = {"h": "half", "f": "float", "d": "double"}
_TRUTHS = {"true": True, "yes": True, "on": True, "1": True, "false": False, "no": False, "off": False, "0": False}


@rule("SCHEMA.004", "wrong-type", partial=True)
def wrong_type(prim: Prim) -> Iterator[Finding]:
    """A property is declared with another type than its schema gives it.

    OpenUSD does not convert. The UsdPhysics parser, which both engines use, skips even a `double` where the schema says
    `float`, and takes the default in its place. Roles that share a layout, such as `float3` and `point3f`, are alike.

    Bad:

    ```usda
    def PhysicsRevoluteJoint "elbow"
    {
        double physics:lowerLimit = -90
    }
    ```

    Good:

    ```usda
    def PhysicsRevoluteJoint "elbow"
    {
        float physics:lowerLimit = -90
    }
    ```
    """
    for name, opinions in prim.opinions.items():
        if props := meanings(prim, name):
            for opinion in opinions:
                written = opinion.type
                fits = written == props[0].type or any(stores_alike(written, prop.type) for prop in props)
                if written and not fits and not _is_out_of_place(prim, name):
                    yield _mismatch(prim, props[0], opinion)


def _is_out_of_place(prim: Prim, name: str) -> bool:
    """Whether the prim lacks the attribute's API. SCHEMA.007 reports that, and no type would help."""
    undeclared = prim.complete and name not in prim.kind.properties
    return undeclared and bool(unapplied_declarations(prim.scene.catalog, prim.kind, name))


@cache
def stores_alike(first: str, second: str) -> bool:
    return _storage(first) == _storage(second)


def _storage(type_name: str) -> str:
    return _ROLE.sub(lambda role: _PRECISIONS[role[2]] + role[1], type_name).replace("frame4d", "matrix4d")


def _family(type_name: str) -> str:
    """Return the type's name without its precision."""
    name = re.sub(r"^(half|float|double)", "real", _storage(type_name))
    name = re.sub(r"^(uchar|u?int64|u?int)", "whole", name)
    return re.sub(r"^quat.", "quat", name).replace("string", "token")


def _is_lossless(written: str, wanted: str) -> bool:
    return _family(wanted) in (_family(written), _family(written).replace("whole", "real"))


def _is_vector_for_array(opinion: Opinion, prop: Property) -> bool:
    """Whether a vector, such as a `float2`, stands for an array that holds a fixed count of numbers."""
    return isinstance(prop.default, list) and _family(opinion.type) == f"real{len(prop.default)}"


def _mismatch(prim: Prim, prop: Property, opinion: Opinion) -> Finding:
    fixes = _retype(prop, opinion), fix(f"Remove {prop.name}", Remove(Address(opinion.path)))
    site = opinion.site(Part.NAME if opinion.is_relationship else Part.TYPE)
    mismatch = f"{prop.name} is declared {opinion.type}, but its schema says {prop.type}"
    converter = next((engine for engine in prop.readers if engine.does("converts attribute types")), None)
    is_converted = converter and converter.owns(prop.name) and prop.readers == {converter}
    is_physical = is_physics(prim.scene.catalog, prop)
    report = warning if is_physical or (bears_on_physics(prim) and not prop.name.startswith("primvars:")) else info
    if not _is_lossless(opinion.type, prop.type) and not (is_converted and _is_vector_for_array(opinion, prop)):
        finding = (error if is_physical else report)(site, f"{mismatch}; the value cannot be used", *fixes)
    elif converter and is_converted:
        return hint(site, f"{mismatch}; {converter.label} converts it, other readers may not", fixes[0])
    else:
        return report(site, f"{mismatch}; OpenUSD does not convert it, so the default may be used instead", *fixes)
    owner = claimant(prop, prim.kind)
    return replace(finding, code=owner.code) if owner and owner.strict else finding


def _retype(prop: Property, opinion: Opinion) -> Fix | None:
    title = f"Change the type to {prop.type}"
    if "rel" in (prop.type, opinion.type):
        return None
    retype = Retype(opinion.path, prop.type)
    if _is_lossless(opinion.type, prop.type):
        return fix(title, retype, safe=True, restores=prop.name)
    changes = []
    for part, time, value in opinion.values():
        converted = _convert(value, _family(prop.type))
        if converted is None:
            return None
        changes.append(SetValue(Address(opinion.path, part, time), converted, prop.type))
    return fix(title, retype, *changes, safe=True, restores=prop.name)


def _convert(value: Any, family: str) -> Value | None:
    """Convert the value to another family of types, if it has one evident meaning there."""
    if family == "real[]" and isinstance(value, tuple):
        return [tidy(number) for number in value]
    if not isinstance(value, bool | int | float | str):
        return None
    if family == "bool":
        return _TRUTHS.get(value.strip().lower() if isinstance(value, str) else f"{value:g}")
    if family in ("token", "asset"):
        return value if isinstance(value, str) else None
    try:
        number = float(value)
    except ValueError:
        return None
    if family == "whole":
        return int(number) if math.isfinite(number) and number.is_integer() and 0 <= number < 2**31 else None
    return number if family == "real" else None
