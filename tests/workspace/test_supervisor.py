"""The supervisor, with functions of the standard library for work."""

import os
import signal
import threading
from dataclasses import replace

import pytest

from newton_lsp.workers.supervisor import Cancelled, Worker, WorkerDied, WorkerRaised
from tests.harness import layer, project

JOINT = layer('def PhysicsRevoluteJoint "j" {\n float newton:armature = -1\n}')


@pytest.fixture
def worker():
    started = Worker(memory_cap=200 * 2**20)
    yield started
    started.close()


@pytest.mark.parametrize(
    ("call", "deadline", "words"),
    [
        (("os:abort",), 60, "crashed"),
        (("time:sleep", 600), 0.2, "gave no answer in 0.2 s"),
        (("timeit:timeit", "data = b'x' * (400 * 2**20); import time; time.sleep(600)"), 60, "more than 0.2 GiB"),
    ],
)
def test_a_dead_worker_says_why_and_is_replaced(worker, call, deadline, words):
    with pytest.raises(WorkerDied, match=words):
        worker.call(*call, deadline=deadline)
    assert worker.call("os:getpid") == worker.pid


def test_an_exception_or_a_print_costs_no_restart(worker):
    pid = worker.call("os:getpid")
    with pytest.raises(WorkerRaised, match="ValueError"):
        worker.call("builtins:int", "x")
    worker.call("os:write", 1, b"a banner")
    assert worker.call("os:getpid") == pid


def test_a_call_can_be_cancelled(worker):
    cancel = threading.Event()
    script = "from newton_lsp.base.progress import progress; import time; progress('begun'); time.sleep(600)"
    with pytest.raises(Cancelled):
        worker.call("timeit:timeit", script, on_progress=lambda _: cancel.set(), cancel=cancel)


def test_modules_in_the_users_folder_are_not_imported(worker, tmp_path, monkeypatch):
    (tmp_path / "colorsys.py").write_text("raise SystemExit")
    monkeypatch.chdir(tmp_path)
    assert worker.call("colorsys:rgb_to_hsv", 0, 0, 0) == (0, 0, 0)


def test_a_killed_stage_worker_gets_the_buffers_again():
    with project(select="NEWTON.DJ.002") as opened:
        buffer = opened.open(JOINT)
        os.kill(opened.workspace.worker.pid, signal.SIGTERM)
        opened.workspace.analyze(buffer.path)  # It may find the worker dead, or see it die.
        assert [each.code for each in opened.describe(buffer)] == ["NEWTON.DJ.002"]


def test_a_buffer_that_kills_the_worker_is_reported_and_not_sent_again():
    with project(select="NEWTON.DJ.002") as opened:
        worker = opened.workspace.worker
        opened.open(JOINT, "fine.usda")
        # The parser keeps every text that is known to crash OpenUSD from it, so this crash is planted.
        worker.call(
            "builtins:exec", "import os, newton_lsp.stage.layers as m; m.parse_layer = lambda *_: os.abort()", {}
        )
        (found,) = opened.found(JOINT, "poison.usda")
        assert found.code == "TOOL.001" and "while reading poison.usda" in found.message
        pid = worker.pid
        assert [each.code for each in opened.found(JOINT, "fine.usda")] == ["NEWTON.DJ.002"]
        assert worker.pid == pid


def test_a_rule_that_raises_costs_only_its_own_findings():
    with project(select="NEWTON.DJ.002") as opened:
        plant = (
            "from newton_lsp.rules.registry import check; check('SCHEMA.001')(lambda prim: 1 / 0)\n"
            "from newton_lsp.workers.checker.runner import _triggers_for; _triggers_for.cache_clear()"
        )
        opened.workspace.worker.call("builtins:exec", plant, {})
        try:
            failure, found = opened.found(JOINT)
        finally:
            opened.workspace.worker.stop()
    assert (failure.code, found.code) == ("TOOL.002", "NEWTON.DJ.002")
    assert "rule SCHEMA.001 failed here (ZeroDivisionError" in failure.message


def test_a_large_job_gets_more_time(worker):
    worker.call("time:sleep", 0.2, deadline=0.01, grace=lambda: 600)
    with pytest.raises(WorkerDied, match=r"gave no answer in 0\.3 s"):
        worker.call("time:sleep", 600, deadline=0.1, grace=lambda: 0.2)


def test_a_crash_that_does_not_repeat_costs_no_finding():
    with project(select="NEWTON.DJ.002") as opened:
        buffer = opened.open(JOINT)
        plant = "import os, newton_lsp.workers.checker.session as m; m.Session.check = lambda *_: os.abort()"
        opened.workspace.worker.call("builtins:exec", plant, {})
        opened.workspace.analyze(buffer.path)
        assert [each.code for each in opened.describe(buffer)] == ["NEWTON.DJ.002"]


def test_an_asset_that_crashes_is_not_tried_again_until_the_cause_may_be_gone():
    deep = ("#usda 1.0\n" + 'def "a" {\n' * 200_000 + "}\n" * 200_000).encode()
    source = layer('def "a" (references = @./deep.usda@</j>) {}')
    with project(files={"deep.usda": deep}, select="NEWTON.DJ.002") as opened:
        for _ in range(2):
            assert [each.code for each in opened.found(source)] == ["TOOL.001"]
        pid = opened.workspace.worker.pid
        assert [each.code for each in opened.found(source + "# typing")] == ["TOOL.001"]
        assert pid and opened.workspace.worker.pid == pid
        assert opened.found(layer('def "a" {}')) == []
        opened.write("deep.usda", JOINT)
        assert [each.code for each in opened.found(source)] == ["NEWTON.DJ.002"]


@pytest.mark.parametrize("method", ["release", "patch"])
def test_an_edit_survives_a_call_that_fails(method):
    with project(select="NEWTON.DJ.002") as opened:
        workspace = opened.workspace
        buffer, other = opened.open(JOINT), opened.open(JOINT, "other.usda")
        workspace.worker.call(
            "builtins:exec", f"import newton_lsp.workers.checker.session as m; del m.Session.{method}", {}
        )
        document, patches = buffer.document.edit(JOINT.index("-1"), JOINT.index("-1") + 2, "-7")
        workspace.put(buffer := replace(buffer, document=document), patches)
        workspace.remove(other.path)
        workspace.analyze(buffer.path)
        (found,) = opened.describe(buffer)
    assert "is -7" in found.message
