"""Replaces users' files so that no failure loses their contents."""

import contextlib
import errno
import os
import shutil
import sys
import tempfile
from collections.abc import Mapping
from pathlib import Path

from newton_lsp.base.files import Stamp, is_read_only, stamp_of


def write_file(path: str, data: bytes, stamp: Stamp) -> None:
    """Create a file if `stamp` is None, and else replace it. It never exists half written. Raises OSError."""
    if stamp is not None:
        replace_file(path, data, stamp)
        return
    if not os.path.isdir(os.path.dirname(path) or os.curdir):
        raise OSError(errno.ENOENT, "its folder does not exist", path)
    with tempfile.TemporaryDirectory(prefix=".newton-lsp-", dir=os.path.dirname(path)) as folder:
        draft = os.path.join(folder, "draft")  # Unlike a temporary file, this gets the user's usual mode.
        with open(draft, "wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        os.replace(draft, path)


def replace_file(path: str, data: bytes, stamp: Stamp) -> None:
    """Write beside the file, then rename. Raises OSError and leaves the file alone if it changed since `stamp`."""
    replace_files({path: (data, stamp)})


def replace_files(files: Mapping[str, tuple[bytes, Stamp]]) -> None:
    """Replace all of the files or none. Raises OSError, whose `filename` is the one that stood in the way.

    Everything is written before the first rename, also the copies that undo the renames if a later one fails.
    """
    drafts: dict[str, str] = {}
    copies: dict[str, str] = {}
    with contextlib.ExitStack() as cleanup:
        try:
            for path, (data, _) in files.items():
                drafts[path] = _write_beside(path, data, cleanup)
                if len(files) > 1:
                    copies[path] = _write_beside(path, Path(path).read_bytes(), cleanup)
            for path, (_, stamp) in files.items():
                if stamp_of(path) != stamp:
                    raise OSError(errno.EBUSY, "it changed while it was being checked")
            for path, draft in drafts.items():
                os.replace(draft, path)
        except BaseException as error:
            for replaced in (each for each in copies if not os.path.exists(drafts[each])):
                os.replace(copies[replaced], replaced)
            if isinstance(error, OSError):
                error.filename = path
            raise


def _write_beside(path: str, data: bytes, cleanup: contextlib.ExitStack) -> str:
    """Write a temporary file with the owner and mode of `path`. `cleanup` removes it unless it has been renamed."""
    status = os.stat(path)
    if is_read_only(path):
        raise OSError(errno.EACCES, "it is read-only")
    descriptor, draft = tempfile.mkstemp(prefix=".newton-lsp-", suffix=".tmp", dir=os.path.dirname(path))
    cleanup.callback(Path(draft).unlink, missing_ok=True)
    with os.fdopen(descriptor, "wb") as file:
        file.write(data)
        file.flush()
        os.fsync(descriptor)
    if sys.platform != "win32":
        with contextlib.suppress(PermissionError):
            os.chown(draft, status.st_uid, status.st_gid)
    shutil.copymode(path, draft)
    return draft
