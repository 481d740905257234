"""The benchmark's sections for the command line."""

import statistics
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path

from benchmarks import scenes
from benchmarks.bench import Bench, Row, at_most
from benchmarks.client import COMMAND


def whole_check(bench: Bench) -> Iterator[Row]:
    for name, runs in (("robot", 15), ("fleet", 5), ("terrain", 7)):
        ours, peer = _check_and_peer(bench, bench.file(name), runs)
        yield at_most(f"Whole `check`, `{name}`", ours, peer, "the peer", 0.5, for_users=name != "terrain")
    props = bench.project("props", {"props.usda": scenes.props(2000)}) / "props.usda"
    yield at_most("Whole `check`, `props`", *_check_and_peer(bench, props, 3), "the peer", 0.5, for_users=True)


def instances(bench: Bench) -> Iterator[Row]:
    checks, diffs = [], []
    for count in (10_000, 100):
        files = scenes.instances(count)
        heavier = files | {"robot.usda": files["robot.usda"].replace("mass = 1.5", "mass = 2", 1)}
        old = str(bench.project(f"instances-{count}", files) / "scene.usda")
        new = str(bench.project(f"heavier-{count}", heavier) / "scene.usda")
        checks.append(statistics.median(_seconds([*COMMAND, "check", old], (0, 1)) for _ in range(3)))
        diffs.append(statistics.median(_seconds([*COMMAND, "diff", old, new], (1,)) for _ in range(3)))
    yield at_most("Whole `check`, 10,000 instances of `robot`", *checks, "100 instances", 5, for_users=True)
    yield at_most("`diff` of a mass in those", *diffs, "100 instances", 5, for_users=True)


def real_robots(bench: Bench) -> Iterator[Row]:
    folder = bench.corpus / "isaac-imported"
    roots = sorted(path for path in folder.rglob("*.usd") if path.stem == path.parent.name)
    times = [_check_and_peer(bench, root, runs=3) for root in roots]
    for root, (ours, peer) in zip(roots, times, strict=True):
        yield at_most(f"Whole `check`, `{root.stem}`", ours, peer, "the peer", 1.5)
    if times:
        ours, peer = map(statistics.mean, zip(*times, strict=True))
        yield at_most(f"Whole `check`, mean of {len(roots)} real robots", ours, peer, "the peer", 1.5, for_users=True)
        with_variants = statistics.mean(_seconds(bench.peer_command("variants", root)) for root in roots)
        yield at_most("The same", ours, with_variants, "the peer with variants, its default", 1.5, for_users=True)


def fixing(bench: Bench) -> Iterator[Row]:
    times: dict[int, list[float]] = {20: [], 200: []}
    for _ in range(3):
        for count, taken in times.items():
            folder = bench.project(f"layers-{count}", scenes.layered_asset(count))
            taken.append(_seconds([*COMMAND, "check", "--fix", str(folder)]))
            assert all("float physics:mass" in part.read_text() for part in folder.glob("part*.usda"))
    few, many = map(statistics.median, times.values())
    yield at_most("`check --fix` on an asset of 200 layers", many, few, "20 layers", 12)


def _check_and_peer(bench: Bench, file: Path, runs: int) -> tuple[float, float]:
    """Return the median seconds of each, from runs that alternate. A first pair only warms the file cache."""
    pairs = [
        (_seconds([*COMMAND, "check", str(file)], allowed=(0, 1)), _seconds(bench.peer_command("once", file)))
        for _ in range(1 + runs)
    ]
    ours, peer = map(statistics.median, zip(*pairs[1:], strict=True))
    return ours, peer


def _seconds(command: list[str], allowed: tuple[int, ...] = (0,)) -> float:
    began = time.perf_counter()
    done = subprocess.run(command, check=False, capture_output=True, text=True)
    assert done.returncode in allowed, done.stdout + done.stderr
    return time.perf_counter() - began
