"""Finding sibling statements that write the same thing."""

from newton_lsp.syntax.nodes import CONTAINERS, PROPERTIES, VALUES, Clash, Conflict, Node, NodeKind
from newton_lsp.syntax.parser.tokens import LIST_OPERATIONS


def find_conflicts(siblings: tuple[Node, ...]) -> tuple[Conflict, ...]:
    if len({node.name for node in siblings}) == len(siblings):
        return ()
    conflicts = []
    declared: dict[str, int] = {}
    written: dict[tuple[object, ...], int] = {}
    for index, node in enumerate(siblings):
        if node.broken or node.kind is NodeKind.ERROR:
            continue
        if node.kind in PROPERTIES:
            first = declared.setdefault(node.name, index)
            if first != index and declaration(siblings[first]) != declaration(node):
                # OpenUSD lets a relationship follow an attribute of its name, but nothing else.
                clash = Clash.REDECLARES if node.kind is NodeKind.ATTRIBUTE else Clash.OVERRIDES
                conflicts.append(Conflict(first, index, clash))
                continue
        if (slot := _slot(node)) is None:
            continue
        if slot in written and node.kind is NodeKind.PRIM:
            conflicts.append(Conflict(written[slot], index, Clash.REDECLARES))
            continue
        if slot in written:
            conflicts.append(Conflict(written[slot], index, Clash.OVERRIDES))
        written[slot] = index
    return tuple(conflicts)


def declaration(node: Node) -> str:
    """Return the variability and type of a property, on which all its statements must agree."""
    uniform = any(child.kind is NodeKind.KEYWORD and child.name in ("uniform", "config") for child in node.children)
    type_name = next(child.name for child in node.children if child.kind is NodeKind.TYPE)
    return f"uniform {type_name}" if uniform else type_name


def _slot(node: Node) -> tuple[object, ...] | None:
    """Return a key that is equal for statements that write the same thing, or None if this one only declares."""
    if node.kind in CONTAINERS or node.kind is NodeKind.PAIR:
        return node.kind, node.name
    # Bare strings in metadata are comments, and people write several.
    if node.children[0].kind is NodeKind.STRING or not any(child.kind in VALUES for child in node.children):
        return None
    first, suffix = node.children[0], node.part(NodeKind.SUFFIX)
    operation = first.name if first.kind is NodeKind.KEYWORD and first.name in LIST_OPERATIONS else ""
    return node.kind, node.name, operation, suffix and suffix.name
