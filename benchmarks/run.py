"""The benchmark: `python -m benchmarks.run --peer PYTHON [SECTION...]`. Prints its table as Markdown."""

import argparse
import compileall
import contextlib
import json
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import psutil

from benchmarks import scenes
from benchmarks.client import COMMAND, Client, Scene

PEER = str(Path(__file__).with_name("peer.py"))
SPEED_UPS = {"robot": 3, "fleet": 50, "terrain": 10}
TYPED = "            float newton:damping = 0.25"
Row = tuple[str, str, str, str, bool]
"""The measure, our figure, what it is compared with, the bar, and whether that is met."""


@dataclass
class Bench:
    folder: Path
    peer_python: str
    humanoid: Path | None

    def file(self, name: str) -> Path:
        """Each scene has a folder to itself, as a user's asset would."""
        path = self.folder / name / f"{name}.usda"
        if not path.exists():
            (path.parent / ".git").mkdir(parents=True)
            path.write_text(scenes.scene(*scenes.SCENES[name]))
        return path

    def peer(self, *arguments: object) -> str:
        return subprocess.check_output(
            [self.peer_python, "-P", PEER, *map(str, arguments)], stderr=subprocess.DEVNULL, text=True
        )


def ms(seconds: float) -> str:
    return f"{seconds:.2f} s" if seconds >= 1 else f"{seconds * 1e3:.3g} ms"


def mb(size: float) -> str:
    return f"{size / 1e6:.0f} MB"


def p95(times: list[float]) -> float:
    return statistics.quantiles(times, n=20)[-1]


def at_most(measure: str, ours: float, other: float, what: str, bar: float, show: Callable[[float], str] = ms) -> Row:
    return measure, show(ours), f"{ours / other:.2f}× {what} ({show(other)})", f"≤ {bar:g}×", ours <= bar * other


@contextlib.contextmanager
def opened(bench: Bench, name: str) -> Iterator[Scene]:
    """In a new server that has already started its worker, since that is no part of opening a file."""
    with Client() as client:
        Scene(client, bench.file("robot")).close()
        client.published.clear()
        yield Scene(client, bench.file(name))


def editing(bench: Bench) -> Iterator[Row]:
    measured = {}
    for name in scenes.SCENES:
        opens = []
        for _ in range(2):
            with opened(bench, name) as scene:
                opens.append(scene.first_open)
        with opened(bench, name) as scene:
            first_open = statistics.median([*opens, scene.first_open])
            edit = statistics.median([scene.edit_value(f"-0.{number}") for number in range(1, 201)])
            typing = p95([seconds for _ in range(6) for seconds in scene.type_line(TYPED)])
            measured[name] = edit, first_open, scene.client.memory("VmHWM")
        if name in SPEED_UPS:
            peer = statistics.median(json.loads(bench.peer("warm", bench.file(name), 30 if name == "robot" else 7)))
            faster = f"{peer / edit:.0f}× faster than the peer ({ms(peer)})"
            yield (
                f"Value edit, median, `{name}`",
                ms(edit),
                faster,
                f"≥ {SPEED_UPS[name]}×",
                peer / edit >= SPEED_UPS[name],
            )
        else:
            smaller = name.removesuffix("-x10")
            yield at_most(f"Value edit, median, `{name}`", edit, measured[smaller][0], f"`{smaller}`", 4)
            yield at_most(f"First open, `{name}`", first_open, measured[smaller][1], f"`{smaller}`", 12)
            yield at_most(f"Peak memory, `{name}`", measured[name][2], measured[smaller][2], f"`{smaller}`", 12, mb)
        yield at_most(f"Typing a line, p95, `{name}`", typing, edit, "the value edit", 3)
        held = int(bench.peer("hold", bench.file(name)))
        yield at_most(f"Peak memory, `{name}`", measured[name][2], held, "usd-core", 3, mb)


def requests(bench: Bench) -> Iterator[Row]:
    with Client() as client:
        robot, fleet = Scene(client, bench.file("robot")), Scene(client, bench.file("fleet"))
        for method in ("completion", "hover"):
            base = p95([robot.time_request(method) for _ in range(300)])
            idle = p95([fleet.time_request(method) for _ in range(300)])
            busy = []
            for axis in "YZYZ":  # A change of the up axis has the whole stage checked again.
                fleet.change((4, 14), (4, 15), axis)
                while not fleet.is_published():
                    busy.append(fleet.time_request(method))
                    time.sleep(0.01)
            yield at_most(f"{method.title()}, p95, `fleet`", idle, base, "`robot`", 3)
            yield at_most(f"{method.title()}, p95, `fleet`, during analysis", p95(busy), base, "`robot`", 3)


def whole_check(bench: Bench) -> Iterator[Row]:
    for name in SPEED_UPS:
        commands = [*COMMAND, "check", bench.file(name)], [bench.peer_python, "-P", PEER, "once", bench.file(name)]
        times: tuple[list[float], list[float]] = [], []
        for _ in range(21):
            for command, taken in zip(commands, times, strict=True):
                began = time.perf_counter()
                subprocess.run(command, check=True, capture_output=True)
                taken.append(time.perf_counter() - began)
        ours, peer = (statistics.median(taken[1:]) for taken in times)
        yield at_most(f"Whole `check`, `{name}`", ours, peer, "the peer", 0.75)


def soak(bench: Bench) -> Iterator[Row]:
    with Client() as client:
        scene, sizes = Scene(client, bench.file("fleet")), []
        for number in range(1, 101):
            for step in range(100 - len(TYPED) - 2):
                scene.edit_value(f"-{number}.{step}1")
            scene.type_line(TYPED)
            sizes.append(client.memory("VmRSS"))
        yield at_most("Memory after 10,000 edits", sizes[-1], sizes[49], "that after 5,000", 1.05, mb)
    with Client() as client:
        sizes = []
        for number in range(500):
            file = bench.file("robot").parent / str(number) / "robot.usda"
            file.parent.mkdir()
            file.write_text(bench.file("robot").read_text().replace("robot0", f"robot{number}"))
            Scene(client, file).close()
            sizes.append(client.memory("VmRSS"))
        yield at_most("Memory after 500 files", sizes[-1], sizes[249], "that after 250", 1.05, mb)


def model(bench: Bench) -> Iterator[Row]:
    if bench.humanoid is None:
        return
    from benchmarks.bare_model import build

    with Client("manual") as client:
        robot, uri = Scene(client, bench.file("robot")), bench.humanoid.as_uri()
        document = {"uri": uri, "languageId": "usd", "version": 1, "text": bench.humanoid.read_text()}
        client.send("textDocument/didOpen", {"textDocument": document})
        command = "workspace/executeCommand", {"command": "newton-lsp.checkModel", "arguments": [uri]}
        ours, bare, idle, busy = [], [], [], []
        for _ in range(32):
            began = time.perf_counter()
            assert client.request(*command)["built"]
            ours.append(time.perf_counter() - began)
            time.sleep(0.05)
            bare.append(build(str(bench.humanoid)))
        yield at_most(
            "Warm model check, humanoid", statistics.median(ours[2:]), statistics.median(bare[2:]), "bare Newton", 1.5
        )
        for _ in range(40):
            number, before = client.ask(*command), len(busy)
            while number not in client.replies:
                time.sleep(0.005)
                busy.append(robot.time_request("completion"))
            client.result(number)
            for _ in range(len(busy) - before):
                time.sleep(0.005)
                idle.append(robot.time_request("completion"))
        medians = statistics.median(busy), statistics.median(idle)
        yield at_most("Completion, median, during a model check", *medians, "that without one", 1.1)


def cpu_seconds() -> float:
    """Return the CPU time of the running server and its workers."""
    return sum(sum(child.cpu_times()[:2]) for child in psutil.Process().children(recursive=True))


def simulation(bench: Bench) -> Iterator[Row]:
    from benchmarks.bare_model import simulate

    arm, seconds = Path(__file__).resolve().parents[1] / "examples" / "arm.usda", 10
    with Client("manual") as client:
        document = {"uri": arm.as_uri(), "languageId": "usd", "version": 1, "text": arm.read_text()}
        client.send("textDocument/didOpen", {"textDocument": document})
        command = {"command": "newton-lsp.simulate", "arguments": [arm.as_uri(), seconds]}
        runs, plain_runs = [], []
        for _ in range(4):
            began = cpu_seconds()
            run = client.request("workspace/executeCommand", command)["simulation"]
            runs.append((cpu_seconds() - began) / seconds)
            assert (run["outcome"], run["solver"]) == ("passed", "MuJoCo")
            plain_runs.append(simulate(str(arm), 1, run["seconds"] / run["steps"]))
    ours, plain = statistics.median(runs[1:]), statistics.median(plain_runs[1:])
    faster = f"{plain / ours:.0f}× faster than `solver.step` ({ms(plain)})"
    yield "A simulated second, `examples/arm.usda`", ms(ours), faster, "≥ 20×", plain / ours >= 20


SECTIONS = {section.__name__: section for section in (editing, requests, whole_check, soak, model, simulation)}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peer", required=True, help="a Python with the peer's packages")
    parser.add_argument("--humanoid", type=lambda path: Path(path).resolve(), help="Newton's humanoid.usda")
    parser.add_argument("sections", nargs="*", metavar="SECTION", help=", ".join(SECTIONS))
    arguments = parser.parse_args()
    compileall.compile_dir(Path(__file__).parents[1] / "newton_lsp", quiet=1)  # As pip does for a wheel.
    print("| Measure | newton-lsp | Comparison | Bar | Met |\n|---|---|---|---|---|")
    missed = 0
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(Path(folder), arguments.peer, arguments.humanoid)
        for name in arguments.sections or SECTIONS:
            for *cells, met in SECTIONS[name](bench):
                print("|", " | ".join([*cells, "yes" if met else "no"]), "|", flush=True)
                missed += not met
    return bool(missed)


if __name__ == "__main__":
    raise SystemExit(main())
