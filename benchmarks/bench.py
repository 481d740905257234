"""What the benchmark's sections share: the scenes on disk, the peer, and the rows that they yield."""

import statistics
import subprocess
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from benchmarks import scenes

PEER = str(Path(__file__).with_name("peer.py"))


class Row(NamedTuple):
    measure: str
    ours: str
    comparison: str
    target: str
    is_met: bool
    for_users: bool = False
    """Whether it belongs in the short table of docs/performance.md."""


@dataclass
class Bench:
    folder: Path
    peer_python: str
    humanoid: Path | None
    corpus: Path

    def file(self, name: str) -> Path:
        path = self.folder / name / f"{name}.usda"
        if not path.exists():
            self.project(name, {path.name: scenes.scene(*scenes.SCENES[name])})
        return path

    def project(self, name: str, texts: dict[str, str]) -> Path:
        """Write files into a folder of their own, as a user's asset would have."""
        folder = self.folder / name
        (folder / ".git").mkdir(parents=True, exist_ok=True)
        for file, text in texts.items():
            (folder / file).write_text(text)
        return folder

    def peer_command(self, *arguments: object) -> list[str]:
        return [self.peer_python, "-P", PEER, *map(str, arguments)]

    def peer(self, *arguments: object) -> str:
        return subprocess.check_output(self.peer_command(*arguments), stderr=subprocess.DEVNULL, text=True)


def ms(seconds: float) -> str:
    return f"{seconds:.2f} s" if seconds >= 1 else f"{seconds * 1e3:.3g} ms"


def mb(size: float) -> str:
    return f"{size / 1e6:.0f} MB"


def p95(times: list[float]) -> float:
    return statistics.quantiles(times, n=20)[-1]


def at_most(
    measure: str,
    ours: float,
    other: float,
    what: str,
    target: float,
    show: Callable[[float], str] = ms,
    for_users: bool = False,
) -> Row:
    comparison = f"{ours / other:.2f}× {what} ({show(other)})"
    return Row(measure, show(ours), comparison, f"≤ {target:g}×", ours <= target * other, for_users)


def faster(measure: str, ours: float, other: float, what: str, target: float, for_users: bool = False) -> Row:
    comparison = f"{other / ours:.0f}× faster than {what} ({ms(other)})"
    return Row(measure, ms(ours), comparison, f"≥ {target:g}×", other >= target * ours, for_users)
