"""Completion of the operations that place a prim. Each also gets its place in `xformOpOrder`, or it would not count."""

from collections.abc import Collection, Iterator, Sequence

from newton_lsp.ide.completion.context import Context
from newton_lsp.ide.completion.items import Candidate, Category
from newton_lsp.ide.completion.templates import Slot
from newton_lsp.syntax.changes import TextEdit
from newton_lsp.syntax.literals import format_value
from newton_lsp.syntax.tree import NodeKind

_ORDER = "xformOpOrder"
_OPERATIONS = {
    "xformOp:translate": ("double3", "(0, 0, 0)", "the position in the parent"),
    "xformOp:orient": ("quatf", "(1, 0, 0, 0)", "the orientation, with its real part first"),
    "xformOp:rotateXYZ": ("float3", "(0, 0, 0)", "the rotation in degrees"),
    "xformOp:scale": ("float3", "(1, 1, 1)", "the scale"),
}
_STEPS = (
    "!resetXformStack!",
    "xformOp:translate",
    "xformOp:transform",
    "xformOp:orient",
    "xformOp:rotate",
    "xformOp:scale",
)
"""This is the usual order, in which a prim is scaled, then turned and then moved."""


def transform_operations(context: Context, written: Collection[str]) -> Iterator[Candidate]:
    owner = context.owner
    if owner is None or "Xformable" not in owner.kind.schemas:
        return
    statement = next((each for each in owner.cursor.statements if each.name == _ORDER), None)
    value = statement.value if statement else None
    if statement and (value is None or value.kind is not NodeKind.LIST):
        return
    composed = owner.facts.transform_order if owner.facts else ()
    order = [item.name for item in value.items] if value else list(composed)
    for name, (type_name, initial, meaning) in _OPERATIONS.items():
        if name in written:
            continue
        template: list[str | Slot] = [f"{type_name} {name}", " = ", Slot(initial)]
        edits: tuple[TextEdit, ...] = ()
        if name not in order:
            listed = format_value([*_with(order, name)], "token[]")
            if value:
                edits = (TextEdit(context.real_offset(value.start), context.real_offset(value.end), listed),)
            else:
                template.append(f"\nuniform token[] {_ORDER} = {listed}")
        yield Candidate(name, Category.ATTRIBUTE, template, f"{type_name} · {meaning}", note="Xformable", edits=edits)


def _with(order: Sequence[str], name: str) -> list[str]:
    def step(operation: str) -> int:
        return next((index for index, each in enumerate(_STEPS) if operation.startswith(each)), 0)

    at = next((index for index, each in enumerate(order) if step(each) > step(name)), len(order))
    return [*order[:at], name, *order[at:]]
