"""The benchmark's sections for the editor: keystrokes, opening, requests and memory."""

import contextlib
import json
import statistics
import time
from collections.abc import Iterator

from benchmarks import scenes
from benchmarks.bench import Bench, Row, at_most, mb, p95
from benchmarks.client import Client, Scene

SHARES_OF_PEER = {"robot": 0.5, "fleet": 0.02, "terrain": 0.5}
TYPED = "            float newton:damping = 0.25"
_SHAPE = '            def Sphere "shape"'
KEYSTROKES = {
    "Edit a mass": ("mass = 1.5", "mass = 1.7"),
    "Edit a gain": ("stiffness = 50", "stiffness = 60"),
    "Change a joint's body": ("link32>", "link31>"),
    "Edit `apiSchemas`": ('"NewtonJointAPI"', '"NewtonJointAPI", "PhysxJointAPI"'),
    "Add a prim": (_SHAPE, f'            def Xform "site"\n            {{\n            }}\n{_SHAPE}'),
    "Type an opening brace": (_SHAPE, f'            def Xform "site" {{\n{_SHAPE}'),
    "Edit the layer's `doc`": ("A benchmark", "The benchmark"),
}
"""Each replaces the last place that has the first text with the second."""


@contextlib.contextmanager
def opened(bench: Bench, name: str) -> Iterator[Scene]:
    """In a new server that has already started its worker, since that is no part of opening a file."""
    with Client() as client:
        Scene(client, bench.file("robot")).close()
        client.published.clear()
        yield Scene(client, bench.file(name))


def editing(bench: Bench) -> Iterator[Row]:
    for name in SHARES_OF_PEER:
        yield from _edit_scene(bench, name)


def large_scenes(bench: Bench) -> Iterator[Row]:
    for name in ("fleet-x10", "terrain-x10"):
        yield from _edit_scene(bench, name)


def _edit_scene(bench: Bench, name: str) -> Iterator[Row]:
    with opened(bench, name) as scene:
        edit = _value_edit(scene)
        typing = p95([seconds for _ in range(3) for seconds in scene.type_line(TYPED)])
        memory = scene.client.memory("VmHWM")
    measure = f"Value edit, `{name}`"
    if name in SHARES_OF_PEER:
        yield at_most(
            measure, edit, _warm_peer(bench, name), "the peer", SHARES_OF_PEER[name], for_users=name != "terrain"
        )
    else:
        smaller = name.removesuffix("-x10")
        with opened(bench, smaller) as small_scene:
            yield at_most(measure, edit, _value_edit(small_scene), f"`{smaller}`", 2)
    yield at_most(f"Typing a line, p95, `{name}`", typing, edit, "a value edit", 3)
    bare_open, bare_memory = json.loads(bench.peer("hold", bench.file(name)))
    if name != "robot":
        is_shown = name.startswith("fleet")
        yield at_most(f"First open, `{name}`", scene.first_open, bare_open, "usd-core", 8, for_users=is_shown)
    yield at_most(f"Peak memory, `{name}`", memory, bare_memory, "usd-core", 3, mb, for_users=name == "fleet")


def _value_edit(scene: Scene) -> float:
    """Return the median seconds of an edit that gives a finding."""
    return statistics.median(scene.edit_value(f"-0.{number}") for number in range(1, 201))


def _warm_peer(bench: Bench, name: str) -> float:
    return statistics.median(json.loads(bench.peer("warm", bench.file(name), 30 if name == "robot" else 5)))


def _keystrokes_in(bench: Bench, name: str) -> dict[str, tuple[float, float]]:
    """Return for each kind of edit the median seconds until the rules have seen it, and those that a request waits."""
    with opened(bench, name) as scene:
        runs = {kind: [scene.replace_and_restore(*texts) for _ in range(15)] for kind, texts in KEYSTROKES.items()}
    return {kind: tuple(map(statistics.median, zip(*each, strict=True))) for kind, each in runs.items()}


def keystrokes(bench: Bench) -> Iterator[Row]:
    fleet, peer = _keystrokes_in(bench, "fleet"), _warm_peer(bench, "robot")
    for kind, (seconds, _) in fleet.items():
        yield at_most(f"{kind}, `fleet`", seconds, peer, "the peer on `robot`", 0.5)
    slowest, wait = map(max, zip(*fleet.values(), strict=True))
    yield at_most("Slowest kind of edit, `fleet`", slowest, peer, "the peer on `robot`", 0.5, for_users=True)
    yield at_most("Longest wait of a request after those edits", wait, peer, "the peer on `robot`", 0.5)
    larger = max(seconds for seconds, _ in _keystrokes_in(bench, "fleet-x10").values())
    yield at_most("Slowest kind of edit, `fleet-x10`", larger, slowest, "`fleet`", 2, for_users=True)


def hanging_asset(bench: Bench) -> Iterator[Row]:
    hanging = bench.project("hanging", {"hanging.usda": scenes.nested_instances(8)}) / "hanging.usda"
    with Client() as client:
        alone = Scene(client, bench.file("robot")).first_open
    with opened(bench, "robot") as scene:
        scene.close()
        scene.client.open(hanging)
        scene.client.request("workspace/symbol", {"query": "nothing"})  # By its answer, the check has begun.
        scene.client.published.clear()
        beside = Scene(scene.client, bench.file("robot")).first_open
        assert hanging.as_uri() not in scene.client.published
    yield at_most("Opening `robot` while another asset hangs OpenUSD", beside, alone, "in a new server", 4)


def requests(bench: Bench) -> Iterator[Row]:
    with Client() as client:
        robot, fleet = Scene(client, bench.file("robot")), Scene(client, bench.file("fleet"))
        for method in ("completion", "hover"):
            base = p95([robot.time_request(method) for _ in range(300)])
            idle = p95([fleet.time_request(method) for _ in range(300)])
            busy = []
            for axis in "YZ":  # A change of the up axis has the whole stage checked again.
                fleet.change((5, 14), (5, 15), axis)
                while not fleet.is_published():
                    busy.append(fleet.time_request(method))
                    time.sleep(0.01)
            yield at_most(f"{method.title()}, p95, `fleet`", idle, base, "`robot`", 3)
            yield at_most(
                f"{method.title()}, p95, `fleet`, during analysis",
                p95(busy),
                base,
                "`robot`",
                3,
                for_users=method == "completion",
            )


def soak(bench: Bench) -> Iterator[Row]:
    with Client() as client:
        scene, sizes = Scene(client, bench.file("fleet")), []
        for number in range(1, 51):
            for step in range(100 - len(TYPED) - 2):
                scene.edit_value(f"-{number}.{step}1")
            scene.type_line(TYPED)
            sizes.append(client.memory("VmRSS"))
        yield at_most("Memory after 5,000 edits", sizes[-1], sizes[24], "that after 2,500", 1.05, mb)
    with Client() as client:
        sizes = []
        for number in range(300):
            file = bench.file("robot").parent / str(number) / "robot.usda"
            file.parent.mkdir()
            file.write_text(bench.file("robot").read_text().replace("robot0", f"robot{number}"))
            Scene(client, file).close()
            sizes.append(client.memory("VmRSS"))
        yield at_most("Memory after 300 files", sizes[-1], sizes[149], "that after 150", 1.05, mb)
