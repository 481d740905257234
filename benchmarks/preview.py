"""The benchmark's section for the preview: what it adds to an edit, and how soon its picture follows."""

import statistics
import time
from collections.abc import Iterator

from benchmarks.bench import Bench, Row, at_most, ms
from benchmarks.client import Client, Scene

_PROMPT = 0.1
"""A picture that follows within this many seconds seems to follow at once."""


def preview(bench: Bench) -> Iterator[Row]:
    """Edit one scene in two servers by turns. One of them is asked for the picture after each edit, as by a preview."""
    for name in ("robot", "fleet"):
        with Client() as plain_client, Client() as client:
            plain, viewed = Scene(plain_client, bench.file(name)), Scene(client, bench.file(name))
            known, _ = _update(viewed, None)
            plain_edits, edits, updates = [], [], []
            for number in range(200):
                value = f"{'-' if number % 2 else ''}0.{number + 200}"
                edits.append(viewed.edit_value(value))
                plain_edits.append(plain.edit_value(value))
                known, seconds = _update(viewed, known)
                updates.append(seconds)
        edit, plain_edit, update = map(statistics.median, (edits, plain_edits, updates))
        yield at_most(f"Value edit with a preview, `{name}`", edit, plain_edit, "that without", 1.2)
        yield Row(f"The preview's update, `{name}`", ms(update), "", f"≤ {ms(_PROMPT)}", update <= _PROMPT)


def _update(scene: Scene, known: str | None) -> tuple[str, float]:
    """Make the requests of one update, and return its revision and its seconds."""
    began, params = time.perf_counter(), {"textDocument": {"uri": scene.uri}}
    update = scene.client.request("newton-lsp/drawing", params | {"known": known})
    assert update["full"] == (known is None)
    scene.client.request("newton-lsp/primFindings", params)
    scene.client.request("newton-lsp/trials", params)
    return update["revision"], time.perf_counter() - began
