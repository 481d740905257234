"""The benchmark's sections for the model worker, against bare Newton."""

import statistics
import time
from collections.abc import Iterator
from pathlib import Path

import psutil

from benchmarks.bench import Bench, Row, at_most, faster
from benchmarks.client import Client, Scene
from newton_lsp.model.report import Request
from newton_lsp.workers.model_client import ModelClient


def model(bench: Bench) -> Iterator[Row]:
    if bench.humanoid is None:
        return
    from benchmarks.bare_model import build

    with Client("manual") as client:
        robot, uri = Scene(client, bench.file("robot")), bench.humanoid.as_uri()
        client.open(bench.humanoid)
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
        client.open(arm)
        command = {"command": "newton-lsp.simulate", "arguments": [arm.as_uri(), seconds]}
        runs, plain_runs = [], []
        for _ in range(4):
            began = cpu_seconds()
            run = client.request("workspace/executeCommand", command)["simulation"]
            runs.append((cpu_seconds() - began) / seconds)
            assert (run["outcome"], run["solver"]) == ("passed", "MuJoCo")
            plain_runs.append(simulate(str(arm), 1, run["seconds"] / run["steps"]))
    ours, plain = statistics.median(runs[1:]), statistics.median(plain_runs[1:])
    yield faster("A simulated second, `examples/arm.usda`", ours, plain, "`solver.step`", 20, for_users=True)


def trials(bench: Bench) -> Iterator[Row]:
    """Time the Panda's trials in a warm worker, against the part of that time before the trials of its job begin."""
    panda = str(bench.corpus / "menagerie" / "franka_emika_panda" / "panda.usda")
    if not Path(panda).exists():
        return
    client, steps, wholes, firsts = ModelClient(), {}, [], []
    try:
        for _ in range(6):
            began = time.perf_counter()
            client.run_trials(Request(panda, panda), lambda step: steps.update({step: time.perf_counter()}))
            wholes.append(time.perf_counter() - began)
            firsts.append(steps["Running the Grasp trial"] - began)
    finally:
        client.close()
    medians = statistics.median(wholes[1:]), statistics.median(firsts[1:])
    yield at_most("All trials, the Panda", *medians, "those before Grasp", 3, for_users=True)
