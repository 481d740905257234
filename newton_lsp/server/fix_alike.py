"""The quick fix that repairs a finding together with all like it in the file."""

from collections import Counter
from collections.abc import Awaitable, Callable, Sequence
from functools import partial

from lsprotocol import types

from newton_lsp.server.core import Server
from newton_lsp.server.fixes import edit_of_all
from newton_lsp.server.postponed import PostponedEdits
from newton_lsp.server.publishing import to_lsp
from newton_lsp.workspace.alike import pattern_of
from newton_lsp.workspace.buffers import Buffer
from newton_lsp.workspace.diagnostics import Diagnostic

_MAX_ACTIONS = 3
"""Each may cost a whole check, and a selection can touch many findings."""


async def fix_alike_actions(
    server: Server,
    buffer: Buffer,
    touched: Sequence[Diagnostic],
    diagnostics: Sequence[Diagnostic],
    postponed: PostponedEdits,
    is_automatic: bool,
) -> list[types.CodeAction]:
    """Return an action for each kind of touched finding that the file has more than once."""
    if is_automatic and not postponed.is_supported:
        return []
    actions = []
    for example, number in _repeated(touched, diagnostics)[:_MAX_ACTIONS]:
        unsafe = not any(fix.safe for fix in example.fixes)
        title = f"Fix all {number} like this in the file{' (unsafe)' if unsafe else ''}"
        action = types.CodeAction(title, types.CodeActionKind.QuickFix, [to_lsp(server, buffer.document, example)])
        edit = partial(edit_of_all, server, buffer, unsafe, partial(_are_alike, example))
        if postponed.is_supported:
            postponed.add(action, partial(_or_say_why, server, edit))
        else:
            action.edit = await edit()
        if action.edit or action.data:
            actions.append(action)
    return actions


def _repeated(touched: Sequence[Diagnostic], diagnostics: Sequence[Diagnostic]) -> list[tuple[Diagnostic, int]]:
    """Return one touched finding of each kind that can be fixed in several places, with the number of places."""
    examples = {_kind(each): each for each in reversed(touched) if each.fixes}
    codes = {each.code for each in examples.values()}
    numbers = Counter(_kind(each) for each in diagnostics if each.fixes and each.code in codes)
    return [(example, numbers[kind]) for kind, example in examples.items() if numbers[kind] > 1]


def _kind(diagnostic: Diagnostic) -> tuple[str, str]:
    return diagnostic.code, pattern_of(diagnostic.message, diagnostic.prim)


def _are_alike(example: Diagnostic, other: Diagnostic) -> bool:
    return other.code == example.code and _kind(other) == _kind(example)


async def _or_say_why(
    server: Server, edit: Callable[[], Awaitable[types.WorkspaceEdit | None]]
) -> types.WorkspaceEdit | None:
    found = await edit()
    if found is None:
        message = "Nothing was fixed: the text has changed, or no fix was proved safe. Fix each finding by itself."
        server.tell(message, types.MessageType.Warning)
    return found
