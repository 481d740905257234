"""Bringing a tree up to date after an edit, by reading again only the statements that the edit can have changed."""

from bisect import bisect_left, bisect_right
from dataclasses import dataclass, replace

from newton_lsp.syntax.errors.duplicates import find_conflicts
from newton_lsp.syntax.nodes import Node, combine_errors
from newton_lsp.syntax.parser.headings import container_at
from newton_lsp.syntax.parser.outline import parse_layer, read_header, read_separator, read_statements
from newton_lsp.syntax.parser.scanner import Scanner
from newton_lsp.syntax.parser.tokens import LOOKAHEAD, TERMINATOR
from newton_lsp.syntax.text import Text
from newton_lsp.syntax.tree import CONTAINERS, Cursor, NodeKind

_WINDOW = 2048


@dataclass(frozen=True, slots=True)
class TextChange:
    """The old text from `start` to `end` changed, what follows moved by `shift`, and `text` is the result."""

    start: int
    end: int
    shift: int
    text: Text
    moves_braces: bool = False
    """Whether it leaves more or fewer braces open than before."""


@dataclass(frozen=True, slots=True)
class Splice:
    """In the old `body`, the statements at the indexes `old` gave way to those at the indexes `new` of `result`."""

    body: Cursor
    result: Node
    old: range
    new: range
    header_only: bool = False
    """True if only the header of one statement changed, and its body was kept."""


def reparse(root: Cursor, edit: TextChange) -> tuple[Node, Splice] | None:
    """Return the new tree and where it differs, or None if the whole text must be parsed."""
    bodies = _bodies_around(root, edit)
    depths = list(reversed(range(len(bodies))))
    if edit.moves_braces:  # Unless the brace is in a string or a comment, it changes the end of every body around it.
        del depths[1:-1]
    for depth in depths:
        body = bodies[depth]
        if splice := _reread_header(body, edit, depth) or _reread_statements(body, edit, depth):
            node, cursor = splice.result, body
            while cursor.parent:
                node = _with_child(cursor.parent.node, cursor.index, node, edit.shift)
                cursor = cursor.parent
            return node, splice
    return None


def reparse_preamble(root: Cursor, edit: TextChange) -> Node | None:
    """Return the new tree after an edit before the first statement, or None if the edit may reach further."""
    body = root.part(NodeKind.BODY)
    first = body.child(0) if body and body.node.children else None
    if not body or not first or not _stands_alone(first.node) or edit.end >= first.start:
        return None
    rejoin = first.start + edit.shift
    size = rejoin + _WINDOW
    head = parse_layer(edit.text.slice(0, size))
    if size >= len(edit.text):
        return head
    if not head.children:
        return None
    start, fresh = head.starts[-1], head.children[-1]
    index = bisect_left(fresh.starts, rejoin - start)
    if fresh.starts[index : index + 1] != (rejoin - start,) or fresh.children[index].kind is NodeKind.ERROR:
        return None
    read = [
        *zip(head.starts[:-1], head.children, strict=False),
        *((start + at, fresh.children[n]) for n, at in enumerate(fresh.starts[:index])),
    ]
    if max([head.errors.reach if head.errors else 0, *(at + part.reach() for at, part in read)]) >= size:
        return None
    shift = body.start + edit.shift - start
    whole = _spliced(body.node, range(0), list(fresh.children[:index]), list(fresh.starts[:index]), shift)
    children = (*head.children[:-1], whole)
    return Node(NodeKind.LAYER, len(edit.text), "", children, head.starts, combine_errors(head.errors, children))


def _bodies_around(root: Cursor, edit: TextChange) -> list[Cursor]:
    """Return the bodies around the edit, outermost first, whose surroundings it cannot have changed."""
    body = root.part(NodeKind.BODY)
    # Text before the first statement could become the layer's metadata.
    if not body or not body.node.children or edit.start <= body.child(0).start or _header_reach(root) > edit.start:
        return []
    bodies = [body]
    while (statement := _only_statement(body, edit)) and (body := statement.part(NodeKind.BODY)):
        inside = body.start < edit.start and (edit.end < body.end or body.node.unclosed)
        if not inside or _header_reach(statement) > edit.start:
            break
        bodies.append(body)
    return bodies


def _header_reach(owner: Cursor) -> int:
    errors, metadata = owner.node.errors, owner.part(NodeKind.METADATA)
    return max(owner.start + errors.reach if errors else 0, metadata.start + metadata.node.reach() if metadata else 0)


def _first_affected(body: Cursor, edit: TextChange) -> int:
    node, offset = body.node, edit.start - body.start
    first = bisect_right(node.starts, offset)
    if first and _may_change(body.child(first - 1), edit):
        first -= 1
    reaching = (i for i in (node.errors.inside if node.errors else ()) if i < first)
    return next((i for i in reaching if node.starts[i] + node.children[i].reach() > offset), first)


def _may_change(statement: Cursor, edit: TextChange) -> bool:
    if statement.end > edit.start:
        return True
    if body := statement.part(NodeKind.BODY):
        return body.node.unclosed
    return not TERMINATOR.match(edit.text.slice(statement.end, min(edit.start, statement.end + _WINDOW)))


def _only_statement(body: Cursor, edit: TextChange) -> Cursor | None:
    """Return the prim or variant that holds the whole edit, if nothing before it is affected."""
    first = _first_affected(body, edit)
    if first == len(body.node.children):
        return None
    statement = body.child(first)
    holds = statement.kind in CONTAINERS and statement.start < edit.start and edit.end <= statement.end
    return statement if holds else None


def _reread_header(body: Cursor, edit: TextChange, depth: int) -> Splice | None:
    old = _only_statement(body, edit)
    inner = old.part(NodeKind.BODY) if old else None
    if not old or not inner or edit.end > inner.start or old.kind is NodeKind.VARIANT_SET:
        return None
    owner, brace = body.spec.kind, inner.start + edit.shift - old.start
    s = Scanner(edit.text.slice(old.start, old.start + brace + _WINDOW), depth)
    if container_at(s, in_variant_set=owner is NodeKind.VARIANT_SET) is not old.kind:
        return None
    name, own, has_body = read_header(s, old.kind, owner)
    if not has_body or s.pos != brace or bool(own and own.broken) != old.node.broken:
        return None
    reach = max(own.reach if own else 0, *(at + part.reach() for at, part in zip(s.starts, s.parts, strict=True)), 0)
    if reach >= len(s.text) and old.start + len(s.text) < len(edit.text):
        return None
    s.add(inner.node, brace)
    s.has_errors = True
    node = s.fold(old.kind, 0, 0, name, own)
    changed = range(old.index, old.index + 1)
    result = _spliced(body.node, changed, [node], [old.start - body.start], edit.shift)
    return Splice(body, result, changed, changed, header_only=True)


def _reread_statements(body: Cursor, edit: TextChange, depth: int) -> Splice | None:
    node, owner, first = body.node, body.spec.kind, _first_affected(body, edit)
    if owner is NodeKind.VARIANT_SET:
        # Whether the set as a whole is broken depends on its variants.
        return None
    previous = body.child(first - 1) if first else None
    base = previous.end if previous else body.start + (owner is not NodeKind.LAYER)
    size = edit.end + edit.shift - base + _WINDOW
    if edit.moves_braces and owner is NodeKind.LAYER:
        size = len(edit.text)

    def old_index(position: int) -> int | None:
        """Return the index of the old statement, past the edit, that starts at this position of the window."""
        offset = base + position - edit.shift - body.start
        index = bisect_left(node.starts, offset)
        found = index < len(node.starts) and node.starts[index] == offset and _stands_alone(node.children[index])
        return index if found and offset + body.start >= edit.end else None

    while True:
        s = Scanner(edit.text.slice(base, base + size), depth)
        if "<." not in s.text:  # A relative path may not fit its prim at another depth.
            s.old_prim_at = lambda position: _unchanged_prim(body, edit, base + position)
        if previous:
            read_separator(s, previous.node, owner)
        rejoined = read_statements(s, owner, lambda position: old_index(position) is not None)
        reach = max([s.pos + LOOKAHEAD, *(at + part.reach() for at, part in zip(s.starts, s.parts, strict=True))])
        if reach < size or base + size >= len(edit.text):
            break
        size *= 8
    stop = old_index(s.pos) if rejoined else len(node.children)
    closed = s.pos < len(s.text)
    was_closed = owner is not NodeKind.LAYER and not node.unclosed
    if stop is None or not (rejoined or (closed == was_closed and base + s.pos + closed == body.end + edit.shift)):
        return None
    starts = [base + at - body.start for at in s.starts]
    result = _spliced(node, range(first, stop), s.parts, starts, edit.shift)
    return Splice(body, result, range(first, stop), range(first, first + len(starts)))


def _stands_alone(statement: Node) -> bool:
    """Whether it reads the same whatever comes before it. A prim without a brace is read by its indentation."""
    has_own_error = statement.errors is not None and bool(statement.errors.findings)
    return statement.kind is not NodeKind.ERROR and not (statement.kind is NodeKind.PRIM and has_own_error)


def _unchanged_prim(body: Cursor, edit: TextChange, position: int) -> Node | None:
    """Return the old, faultless prim that starts at a position of the new text, if it lies clear of the edit."""
    is_after = position >= edit.end + edit.shift
    wanted = position - edit.shift if is_after else position
    root = body.chain[0]
    node, start = root.node, root.start
    while node.children and not (start == wanted and node.kind is NodeKind.PRIM):
        index = max(bisect_right(node.starts, wanted - start) - 1, 0)
        node, start = node.children[index], start + node.starts[index]
    is_clear = is_after or start + node.length < edit.start
    return node if node.kind is NodeKind.PRIM and start == wanted and is_clear and not node.errors else None


def splice_between(old: Cursor, new: Cursor, edit: TextChange) -> Splice:
    """Return where the bodies of two trees differ, given the edit that leads from one text to the other."""
    before, after = old.node, new.node
    most = min(len(before.children), len(after.children))

    def is_same(index: int, shift: int) -> bool:
        return before.starts[index] + shift == after.starts[index] and before.children[index] == after.children[index]

    head = tail = 0
    while head < most and old.child(head).end <= edit.start and is_same(head, 0):
        head += 1
    while head + tail < most and old.child(-1 - tail).start >= edit.end and is_same(-1 - tail, edit.shift):
        tail += 1
    gone, come = range(head, len(before.children) - tail), range(head, len(after.children) - tail)
    if len(gone) == len(come) == 1:
        was, now = old.child(head), new.child(head)
        was_body, now_body = was.part(NodeKind.BODY), now.part(NodeKind.BODY)
        if was_body and now_body and was.kind is now.kind is NodeKind.PRIM and _stands_alone(was.node):
            has_same_header = was.start == now.start and was_body.start == now_body.start < edit.start
            if has_same_header and _stands_alone(now.node):
                return splice_between(was_body, now_body, edit)
    return Splice(old, after, gone, come)


def _spliced(body: Node, old: range, nodes: list[Node], starts: list[int], shift: int) -> Node:
    children = (*body.children[: old.start], *nodes, *body.children[old.stop :])
    moved = (*body.starts[: old.start], *starts, *[start + shift for start in body.starts[old.stop :]])
    same_names = [node.name for node in nodes] == [node.name for node in body.children[old.start : old.stop]]
    unique = same_names and all(len(body.named(node.name)) == 1 for node in nodes)
    conflicts = body.conflicts if unique else find_conflicts(children)
    errors = combine_errors(body.errors, children, conflicts)
    index = body.index if same_names else None
    return Node(NodeKind.BODY, body.length + shift, "", children, moved, errors, index=index)


def _with_child(parent: Node, index: int, child: Node, shift: int) -> Node:
    children = (*parent.children[:index], child, *parent.children[index + 1 :])
    starts = (*parent.starts[: index + 1], *[start + shift for start in parent.starts[index + 1 :]])
    errors = parent.errors
    if bool(child.errors) != bool(parent.children[index].errors):
        errors = combine_errors(errors, children, parent.conflicts)
    return replace(parent, length=parent.length + shift, children=children, starts=starts, errors=errors)
