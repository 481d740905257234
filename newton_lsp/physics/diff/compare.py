"""Compares two versions of an asset, and tells the causes from their effects."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping

from newton_lsp.catalog.engines import Engine
from newton_lsp.physics.attributes.parameters import Parameter
from newton_lsp.physics.diff.data import MASS_PROPERTIES, UNKNOWN, Change, Section, Values, Version, lineage
from newton_lsp.physics.diff.effects import Causes
from newton_lsp.physics.diff.moves import Moves
from newton_lsp.physics.diff.wholes import Wholes, with_parts_folded
from newton_lsp.physics.joints.axes import ONE_AXIS
from newton_lsp.physics.robot.compare import Difference, differing_values, is_same

_NOTICEABLE = 0.005
"""A joint's dynamics count as changed from this share of their value on."""
_NO_LOAD = 1e-6
"""A gravity load below this many newtons or newton metres is rounding noise."""
_UNITS = ("metres per unit", "kilograms per unit")


def compare_versions(old: Version, new: Version) -> list[Section]:
    """Return a section for each prim that changed, in the order of their paths, and then those in variants."""
    sections = _sections(old, new)
    if not (old.values and new.values):
        return sections
    said = {_identity(cause) for section in sections for cause in section.causes}
    for variant in dict.fromkeys([*old.variants, *new.variants]):
        for section in _sections(old.with_variant(variant), new.with_variant(variant)):
            if causes := [cause for cause in section.causes if _identity(cause) not in said]:
                said.update(map(_identity, causes))
                sections.append(section._replace(causes=causes, variant=variant.selections))
    return sections


def unlike_repeats(old: Version, new: Version) -> frozenset[str]:
    """Return the repeats that must be read in full, because no other prim is sure to have changed as they have."""

    def original(path: str, version: Version) -> str:
        return version.repeats[path].original if path in version.repeats else path

    def is_alike(path: str) -> bool:
        before, after = old.repeats[path], new.repeats[path]
        first, second = before.original, after.original
        is_same_part = first == original(second, old) or second == original(first, new)
        return is_same_part and before.placement == after.placement

    in_both = old.repeats.keys() & new.repeats.keys()
    return frozenset(old.repeats.keys() | new.repeats.keys()) - set(filter(is_alike, in_both))


def unlisted_repeats(version: Version, sections: list[Section]) -> Counter[str]:
    """Count the repeats of each original that has a change inside it."""
    around = {path for section in sections for path in lineage(section.prim or "/")[1:]}
    return Counter(each.original for each in version.repeats.values() if each.original in around)


def _identity(change: Change) -> tuple[object, ...]:
    return change.prim, change.quantity, change.engine, *(side and side.value for side in (change.old, change.new))


def _sections(old: Version, new: Version) -> list[Section]:
    engines = sorted({*old.values, *new.values})
    wholes = Wholes(old, new)
    changes = [
        _with_unknowns(change, wholes)
        for change in _changes(old.values, new.values, engines)
        if not wholes.covers(change)
    ]
    units = [change for change in changes if change.quantity in _UNITS]
    moves = Moves(old, new, [change for change in changes if change not in units])
    causes = Causes(old, new)
    effects: list[Change] = []
    for change in [*wholes.changes(), *with_parts_folded(moves.changes)]:
        if unit := next((unit for unit in units if _is_measured_in(change, unit)), None):
            causes.add(unit, change)
        elif scaling := moves.scaling_behind(change):
            causes.add(scaling, change)
        elif _is_computed(change):
            effects.append(change)
        else:
            causes.add(change, *moves.carried_by(change))
    targets = sorted(old.targets | new.targets) or engines
    return causes.sections([*effects, *_derived_changes(old, new, targets, wholes)])


def _changes(old: Mapping[Engine, Values], new: Mapping[Engine, Values], engines: list[Engine]) -> Iterator[Change]:
    """Yield each difference once if it is the same in all engines, and else once for each engine that has it."""
    by_engine = {
        engine: {each.key: each for each in differing_values(old.get(engine, {}), new.get(engine, {}))}
        for engine in engines
    }
    for key in dict.fromkeys(key for differences in by_engine.values() for key in differences):
        role, quantity = _role_and_quantity(key.quantity)
        found = {engine: differences[key] for engine, differences in by_engine.items() if key in differences}
        first = next(iter(found.values()))
        is_common = len(found) == len(engines) and all(_agree(each, first) for each in found.values())
        if is_common or not role:  # An attribute's name says which engine it is for.
            yield Change(key.prim, role, quantity, first.old, first.new)
        else:
            yield from (Change(key.prim, role, quantity, each.old, each.new, engine) for engine, each in found.items())


def _agree(first: Difference, second: Difference) -> bool:
    sides = (first.old, second.old), (first.new, second.new)
    return all(a is b or is_same(Difference(first.key, a, b)) for a, b in sides)


def _role_and_quantity(name: str) -> tuple[str, str]:
    """Split a name such as "joint angular drive damping". A joint's only axis goes without saying."""
    role, space, quantity = name.partition(" ")
    if not space:
        return "", name
    axis, _, rest = quantity.partition(" ")
    return role, rest if axis in ONE_AXIS.values() else quantity


def _with_unknowns(change: Change, wholes: Wholes) -> Change:
    """Mark as unknown the value that no layer gives, in a version that has lost a layer which might give it."""

    def marked(parameter: Parameter[object] | None, version: Version) -> Parameter[object] | None:
        # A path that the other version has may lead into the gap, as a joint's body does.
        paths = [side.value for side in (change.old, change.new) if side and str(side.value).startswith("/")]
        if not (parameter and parameter.site):
            paths.append(change.prim)
        elif parameter.value is not None:
            return parameter
        return Parameter(UNKNOWN) if any(wholes.gap_over(str(path), version) for path in paths) else parameter

    return change._replace(old=marked(change.old, wholes.old), new=marked(change.new, wholes.new))


def _is_measured_in(change: Change, unit: Change) -> bool:
    """Return whether a change of the stage's unit of length or mass alters the quantity's value."""
    if change.is_whole or change.unit in ("rad", "rad/s"):
        return False
    if unit.quantity == "kilograms per unit":
        return "kg" in change.unit or "N" in change.unit
    return change.quantity == "scale" or change.unit not in ("", "kg")


def _is_computed(change: Change) -> bool:
    if change.role == "body" and change.quantity in (*MASS_PROPERTIES, "computed mass"):
        return not any(side and side.site for side in (change.old, change.new))
    return change.role == "articulation" and not change.is_whole


def _derived_changes(old: Version, new: Version, engines: list[Engine], wholes: Wholes) -> Iterator[Change]:
    changes = [change for change in _changes(old.derived, new.derived, engines) if not wholes.covers(change)]
    total = next((change for change in changes if change.role == "stage"), None)
    for change in changes:
        if change.role == "joint":
            if _is_noticeable(change) and _knows_inertia((old, new), change):
                yield change
        elif change is total or total is None or (change.old, change.new) != (total.old, total.new):
            yield _with_hidden_bodies(change, wholes)


def _with_hidden_bodies(total: Change, wholes: Wholes) -> Change:
    """Mark a total as unknown in a version whose missing layers may hold some of its bodies."""
    return total._replace(
        old=Parameter(UNKNOWN) if wholes.hides_bodies(wholes.old) else total.old,
        new=Parameter(UNKNOWN) if wholes.hides_bodies(wholes.new) else total.new,
    )


def _knows_inertia(versions: Iterable[Version], change: Change) -> bool:
    """Return whether both versions know the load on a joint. Without that, a missing value has not gone."""
    if change.old and change.new:
        return True
    return all(change.prim in version.loaded_joints for version in versions)


def _is_noticeable(change: Change) -> bool:
    old, new = (side.value if side else None for side in (change.old, change.new))
    if not isinstance(old, float) or not isinstance(new, float):
        return True
    noise = _NO_LOAD if change.quantity.endswith("gravity load") else 0.0
    return not math.isclose(old, new, rel_tol=_NOTICEABLE, abs_tol=noise)
