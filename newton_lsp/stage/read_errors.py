"""OpenUSD's reasons for refusing a layer, in plain words."""

import re
from typing import Any

from newton_lsp.stage.protocol import ReadError
from newton_lsp.syntax.signatures import HEAD_SIZE, LINK_STUB_ADVICE, Signature, is_link_stub, signature_of

_POSITION = re.compile(r":(\d+):(\d+): ")
_SPEC = re.compile(r" in <([^<>]*)>\s*$")
_GRAMMAR_RULE = re.compile(r"parse error matching (?:\S*::)?(\w+)\S*")
_REWORDINGS = (
    ("Tuple dimensions error for attribute of type", "a tuple has the wrong number of components for"),
    ("Error parsing simple value: ", ""),
    ("Error parsing shaped value: ", ""),
    ("Error parsing tuple value: ", ""),
)


class UnreadableLayer(Exception):
    def __init__(self, read_error: ReadError) -> None:
        super().__init__(read_error.reason)
        self.read_error = read_error


def read_error_of(error: Any) -> ReadError:
    """Read a `Tf.ErrorException` of the text parser."""
    comments = [str(getattr(entry, "commentary", entry)).strip() for entry in error.args] or [str(error)]
    text = next((comment for comment in comments if _POSITION.search(comment)), comments[0])
    spec, position = _SPEC.search(text), _POSITION.search(text)
    reason = _plain(text[position.end() if position else 0 : spec.start() if spec else None])
    line, column = (int(position[1]), int(position[2])) if position else (None, None)
    return ReadError(reason, line, column, spec[1] if spec else None)


def explain_unreadable(path: str, read_error: ReadError | None) -> str:
    """Why a file cannot serve as a layer, to follow its name."""
    try:
        with open(path, "rb") as file:
            head = file.read(HEAD_SIZE)
    except OSError as error:
        return f"cannot be read ({error.strerror})" if not path.endswith("]") else "cannot be read from its package"
    signature = signature_of(head)
    if signature is Signature.LFS_POINTER:
        return "is a Git LFS pointer, not the file itself; run `git lfs pull`"
    if is_link_stub(head):
        return f"is the text of a symbolic link, not the layer that it leads to; {LINK_STUB_ADVICE}"
    if not head:
        return "is empty"
    if signature is Signature.BYTE_ORDER_MARK:
        return "starts with a byte order mark, which OpenUSD refuses"
    if read_error and read_error.line:
        return f"has a syntax error on line {read_error.line}: {read_error.reason}"
    if signature is Signature.CRATE:
        return "is a damaged binary layer"
    return "is not a layer that OpenUSD can read" + (f" ({read_error.reason})" if read_error else "")


def _plain(reason: str) -> str:
    reason, _, near = reason.partition(" at '")
    reason = _GRAMMAR_RULE.sub("unexpected text", reason)
    reason = re.sub(r"Failed to parse value( \(.*\))?", "the value does not fit its type", reason)
    for old, new in _REWORDINGS:
        reason = reason.replace(old, new)
    reason = " ".join(reason.split()).rstrip(".")
    near = near.removesuffix("'").split("\n")[0].strip()[:30]
    return reason[:1].lower() + reason[1:] + (f", near `{near}`" if near else "")
