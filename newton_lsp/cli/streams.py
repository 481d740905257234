"""The standard streams: making them safe to use, and keeping users' text from acting on a terminal."""

import errno
import io
import math
import os
import sys
from collections.abc import Iterable

_STREAMS = {"stdin": "r", "stdout": "w", "stderr": "w"}


def prepare_streams() -> None:
    """Put the null device in place of each closed stream, or a worker's pipe would take its descriptor.

    Raises OSError if standard output is closed, since every command's result would be lost.
    """
    for name, mode in _STREAMS.items():
        if getattr(sys, name) is None:
            null = open(os.devnull, mode, encoding="utf-8")  # noqa: SIM115 -- it lasts as long as the process
            os.set_inheritable(null.fileno(), True)
            setattr(sys, name, null)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=stream.encoding if stream.isatty() else "utf-8", errors="backslashreplace")
    if sys.__stdout__ is None:
        raise OSError(errno.EBADF, "standard output is closed")


def read_stdin() -> bytes:
    """Read all of standard input. Raises OSError if it is closed, which must not pass for an empty text."""
    if sys.__stdin__ is None:
        raise OSError(errno.EBADF, "standard input is closed")
    return sys.stdin.buffer.read()


def write_stdout(chunks: Iterable[bytes]) -> None:
    """Write users' text byte for byte to a file or a pipe, but escaped to a terminal."""
    if sys.stdout.isatty():
        for line in b"".join(chunks).splitlines():
            print(printable(line.decode(errors="backslashreplace")))
    else:
        sys.stdout.buffer.writelines(chunks)
    sys.stdout.flush()


def explain(error: OSError) -> str:
    """Word a failure of the system for the user."""
    try:
        os.getcwd()
    except FileNotFoundError:
        return "the working folder no longer exists; change to another one"
    if error.filename:
        return f"{error.filename}: {error.strerror}"
    if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
        return f"the output cannot be written: {error.strerror}"
    return error.strerror or str(error)


def complain(*reasons: str) -> None:
    """Say why something could not be done."""
    for reason in reasons:
        print(f"newton-lsp: {printable(reason)}", file=sys.stderr)


def printable(text: str) -> str:
    """Escape whatever a terminal would act on in text from a user's file."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else "    " if char == "\t" else ascii(char)[1:-1] for char in text)


def json_value(value: object) -> object:
    """Return a value that JSON can hold. A number that is not finite becomes None."""
    if isinstance(value, tuple):
        return list(map(json_value, value))
    if isinstance(value, float):
        # Layers hold single precision, whose 0.1 would show as 0.10000000149.
        return float(f"{value:.7g}") if math.isfinite(value) else None
    return value if value is None or isinstance(value, int | str) else str(value)
