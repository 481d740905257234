"""What `--diff` prints: a patch that `git apply -p0` and `patch -p0` take."""

import difflib
import io
import os


def unified_diff(name: str, before: bytes, after: bytes, recoded: bool) -> bytes:
    """`recoded` says that the file on disk is not in UTF-8, which no line of a patch can express."""
    label = os.fsencode(name.replace(os.sep, "/"))
    note = b"%s would be saved as UTF-8\n" % label if recoded else b""
    label += b"\t" * (b" " in label)  # Else `patch` ends the name at its first space.
    # Only a line feed ends a line in a patch, as for `readlines` and unlike `splitlines`.
    old, new = (io.BytesIO(data).readlines() for data in (before, after))
    lines = difflib.diff_bytes(difflib.unified_diff, old, new, label, label)
    return note + b"".join(
        line if line.endswith(b"\n") else line + b"\n\\ No newline at end of file\n" for line in lines
    )
