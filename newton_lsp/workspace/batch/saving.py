"""Replaces a user's file so that no failure loses its contents."""

import contextlib
import errno
import os
import shutil
import stat
import sys
import tempfile

from newton_lsp.base.files import Stamp, stamp_of


def write_file(path: str, data: bytes, stamp: Stamp) -> None:
    """Create a file if `stamp` is None, and else replace it. It never exists half written. Raises OSError."""
    if stamp is not None:
        replace_file(path, data, stamp)
        return
    with tempfile.TemporaryDirectory(prefix=".newton-lsp-", dir=os.path.dirname(path)) as folder:
        draft = os.path.join(folder, "draft")  # Unlike a temporary file, this gets the user's usual mode.
        with open(draft, "wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        os.replace(draft, path)


def replace_file(path: str, data: bytes, stamp: Stamp) -> None:
    """Write beside the file, then rename. Raises OSError and leaves the file alone if it changed since `stamp`."""
    status = os.stat(path)
    # The mode counts too: the rename would succeed on a read-only file, and for root so would the write.
    if not os.access(path, os.W_OK) or not status.st_mode & (stat.S_IWUSR | stat.S_IWGRP | stat.S_IWOTH):
        raise OSError(errno.EACCES, "it is read-only")
    descriptor, draft = tempfile.mkstemp(prefix=".newton-lsp-", suffix=".tmp", dir=os.path.dirname(path))
    try:
        with os.fdopen(descriptor, "wb") as file:
            file.write(data)
            file.flush()
            os.fsync(descriptor)
        if sys.platform != "win32":
            with contextlib.suppress(PermissionError):
                os.chown(draft, status.st_uid, status.st_gid)
        shutil.copymode(path, draft)
        if stamp_of(path) != stamp:
            raise OSError(errno.EBUSY, "it changed while it was being checked")
        os.replace(draft, path)
    except BaseException:
        with contextlib.suppress(OSError):
            os.unlink(draft)
        raise
