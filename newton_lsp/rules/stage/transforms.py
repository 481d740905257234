"""Transform ops that do not move the bodies and colliders that they are written for."""

from collections.abc import Iterator
from typing import Any

from newton_lsp.base.findings import Finding, Site
from newton_lsp.catalog.spelling import closest
from newton_lsp.physics.mechanisms.mechanism import BODY, COLLIDER
from newton_lsp.rules.fixes import Edit, fix
from newton_lsp.rules.registry import rule
from newton_lsp.rules.reporting import error, join, show, warning
from newton_lsp.stage.doubt import Doubt
from newton_lsp.stage.types import Prim
from newton_lsp.syntax.changes import Change, Retype

_ORDER = "xformOpOrder"
_OP = "xformOp:"
_INVERTED = "!invert!"
_RESET = "!resetXformStack!"
_USUAL_ORDER = ("transform", "translate", "rotate", "scale")
_IDENTITY = [[1, 0, 0, 0], [0, 1, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1]]


@rule("STAGE.012", "transform-op-not-applied")
def transform_op_not_applied(prim: Prim) -> Iterator[Finding]:
    """A transform op and `xformOpOrder` disagree, or the prim has no transform at all.

    OpenUSD applies only the ops that `xformOpOrder` lists, and none on a Scope or a prim without a type. This is
    checked on bodies, colliders and the prims above them. Left alone are an op that changes nothing, one that a
    stronger layer's order leaves out, and one that a listed op of the same kind has replaced in its own layer.

    Bad:

    ```usda
    def Cube "crate" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI"])
    {
        double3 xformOp:translate = (0, 0, 5)
    }
    ```

    Good:

    ```usda
    def Cube "crate" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI"])
    {
        double3 xformOp:translate = (0, 0, 5)
        uniform token[] xformOpOrder = ["xformOp:translate"]
    }
    ```
    """
    written = [name for name in prim.opinions if name.startswith(_OP)]
    if Doubt.SYNTAX in prim.doubt or not (written or _ORDER in prim.opinions):
        return
    opinion = prim.opinion(_ORDER)
    order = opinion.value if opinion and opinion.value is not None else []
    if not isinstance(order, list) or not all(isinstance(entry, str) for entry in order):
        return
    listed = [entry.removeprefix(_INVERTED) for entry in order if entry != _RESET]
    if prim.has("Xformable"):
        findings = list(_disagreements(prim, written, listed, order))
    else:
        findings = list(_without_transform(prim, [name for name in listed if name in written]))
    if findings and any(each.live and each.has(BODY, COLLIDER) for each in (prim, *prim.descendants())):
        yield from findings


def _disagreements(prim: Prim, written: list[str], listed: list[str], order: list[str]) -> Iterator[Finding]:
    unlisted = [name for name in written if name not in listed]
    for absent in dict.fromkeys(name for name in listed if name not in written):
        site = prim.value_site(_ORDER)
        message = f"{_ORDER} lists {absent}, which {prim.name} does not have"
        report = warning
        if not _kind(absent):
            report, message = error, f"{_ORDER} lists {absent}, which is no transform op and makes Newton's import fail"
        same_kind = (name for name in unlisted if _kind(name) == _kind(absent))
        if meant := closest(absent, unlisted, 0.85) or next(same_kind, None):
            unlisted.remove(meant)
            respelt = [entry.replace(absent, meant) if entry.endswith(absent) else entry for entry in order]
            change = fix(f"Change to {meant}", _set_order(prim, site, respelt))
            yield report(site, f"{message}, and leaves out {meant}, so that is not applied", change)
        else:
            rest = [entry for entry in order if entry.removeprefix(_INVERTED) != absent]
            removal = fix(f"Remove {absent}", _set_order(prim, site, rest))
            yield report(site, f"{message}; take it out of the list", removal)
    ignored = [name for name in unlisted if _moves(name, prim.get(name)) and not _was_replaced(prim, name, listed)]
    if ignored:
        site = prim.name_site(ignored[0])
        names = join(ignored, "and")
        rivals = [name for name in listed if _kind(name) in ("transform", *map(_kind, ignored))]
        addition = fix(f"Add to {_ORDER}", _set_order(prim, site, _with_ops(order, ignored)))
        yield warning(
            site,
            f"{_ORDER} does not list {names}, so {prim.name} is not moved by {'them' if ignored[1:] else 'it'}; "
            + (f"set {rivals[0]} instead" if rivals else f"add {show(ignored[0])} to it"),
            None if rivals else addition,
        )


def _without_transform(prim: Prim, ops: list[str]) -> Iterator[Finding]:
    moving = [name for name in ops if _moves(name, prim.get(name))]
    if moving and prim.type in ("", "Scope") and not (prim.type and prim.has(BODY)):
        site = prim.name_site(moving[0])
        typed_at = next((at for _, at in prim.type_entries()), None) or site
        yield warning(
            site,
            f"{prim.described} has no transform, so {moving[0]} moves nothing; make {prim.name} an Xform",
            fix("Make it an Xform", Retype(typed_at.owner, "Xform")) if typed_at.layer == site.layer else None,
        )


def _kind(op: str) -> str:
    """Return which of `_USUAL_ORDER` an op is, or "" for a name that is no op."""
    word = op.removeprefix(_OP).replace("orient", "rotate")
    return next((kind for kind in _USUAL_ORDER if word.startswith(kind)), "")


def _moves(op: str, value: Any) -> bool:
    """Whether the op would change the prim's place, turn or size."""
    if value is None or not _kind(op):
        return False
    if hasattr(value, "tolist"):
        return bool(value.tolist() != _IDENTITY)
    numbers = value if isinstance(value, tuple) else (value,)
    if op.startswith(f"{_OP}orient"):
        return any(numbers[1:])
    return any(number != (1 if _kind(op) == "scale" else 0) for number in numbers)


def _was_replaced(prim: Prim, op: str, listed: list[str]) -> bool:
    """Whether the author has evidently dropped the op: by a stronger order, or by a like op in the same spec."""
    opinion, order = prim.opinion(op), prim.opinion(_ORDER)
    if not opinion or not order:
        return False
    if prim.specs.index(order.owner) < prim.specs.index(opinion.owner):
        return True
    rivals = (name for name in listed if _kind(name) in ("transform", _kind(op)) or _kind(op) == "transform")
    return any(each.owner == opinion.owner for name in rivals for each in prim.opinions.get(name, ()))


def _with_ops(order: list[str], ops: list[str]) -> list[str]:
    """Put each op where it usually goes: translation first, then rotation, then scale."""
    ranks = {kind: rank for rank, kind in enumerate(("", *_USUAL_ORDER))}
    result = list(order)
    for op in ops:
        later = (index for index, entry in enumerate(result) if ranks[_kind(entry)] > ranks[_kind(op)])
        result.insert(next(later, len(result)), op)
    return result


def _set_order(prim: Prim, site: Site, order: list[str]) -> Change | None:
    return Edit(prim, site).set(_ORDER, [*order])
