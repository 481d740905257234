"""Lets code that runs in a worker tell its caller what it is doing."""

from collections.abc import Callable

listeners: list[Callable[[object], None]] = []
"""A worker adds the function that sends a message to its caller. Outside a worker the list stays empty."""


def progress(value: object) -> None:
    """Send an interim message to the worker's caller."""
    for listener in listeners:
        listener(value)
