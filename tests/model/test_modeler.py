"""The worker's life: buffers, progress, death and recovery, and what it may not touch."""

import os
import signal
import socket
import subprocess
import sys
import threading

import pytest

from newton_lsp.model.report import Request
from newton_lsp.workers.model_client import ModelClient, NotInstalled
from newton_lsp.workers.supervisor import Cancelled
from tests.model.assets import AB, STRAY_INDEX, A, B, found, having, stage
from tests.usda import body, joint

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs signals")


@pytest.fixture
def request_(write):
    path = write(stage(A))
    return Request(path, path)


def labels(result):
    return [row.label for row in result.report.bodies]


def test_buffers_stand_in_for_files_until_they_are_dropped(modeler, write):
    part = write(stage(body("saved")), "part.usda")
    root = write(stage('def "x" (references = @./part.usda@) {}'))
    assert labels(modeler.build(Request(root, part, {part: stage(body("typed"))}))) == ["/W/x/typed"]
    assert labels(modeler.build(Request(root, part))) == ["/W/x/saved"]
    write(stage(body("saved_again")), "part.usda")
    assert labels(modeler.build(Request(root, part))) == ["/W/x/saved_again"]


def test_text_that_usd_refuses_is_explained(modeler, request_):
    broken = Request(request_.root, request_.file, {request_.file: "#usda 1.0\ndef {"})
    assert found(modeler.build(broken)) == ["MODEL.001 error /"]
    assert labels(modeler.build(request_)) == ["/W/a"]


def test_the_worker_stays_warm_unless_it_may_be_damaged(modeler, build):
    build(A)
    pid = modeler.pid
    build(STRAY_INDEX)
    build(A, joint("aa", "/W/a", "/W/a"))
    assert modeler.pid == pid
    assert build(A, B, having(AB, 'string newton:armature = "x"'), root=True).tainted
    assert modeler.pid is None


@posix_only
def test_a_crash_becomes_a_finding_and_the_next_check_works(modeler, write, request_):
    path = write(stage(A), "long.usda")
    result = modeler.build(Request(path, path, simulate=1e4), lambda _: os.kill(modeler.pid, signal.SIGSEGV))
    assert found(result) == ["MODEL.002 error /"]
    assert "SIGSEGV" in result.findings[0].message
    assert labels(modeler.build(request_)) == ["/W/a"]


@posix_only
@pytest.mark.usefixtures("modeler")
def test_a_hang_becomes_a_finding(request_):
    impatient = ModelClient(idle_seconds=1)
    result = impatient.build(request_, lambda _: os.kill(impatient.pid, signal.SIGSTOP))
    assert "gave no answer" in result.findings[0].message
    assert impatient.pid is None


@pytest.mark.skipif(sys.platform != "linux", reason="memory is watched through /proc")
@pytest.mark.usefixtures("modeler")
def test_too_much_memory_becomes_a_finding(request_):
    result = ModelClient(memory_cap=30 * 2**20).build(request_)
    assert found(result) == ["MODEL.002 error /"]
    assert "memory" in result.findings[0].message


@pytest.mark.usefixtures("modeler")
def test_the_first_build_names_the_kernel_compile_and_can_be_cancelled(request_, tmp_path, monkeypatch):
    monkeypatch.setenv("WARP_CACHE_PATH", str(tmp_path / "cache"))
    steps, cancel = [], threading.Event()

    def on_progress(step):
        steps.append(step.split()[0])
        if step.startswith("Compiling Warp kernels"):
            cancel.set()

    with pytest.raises(Cancelled):
        ModelClient().build(request_, on_progress, cancel)
    assert steps == ["Starting", "Building", "Compiling"]


def test_a_warm_build_names_no_compile_and_writes_nothing(modeler, request_, tmp_path):
    steps = []
    modeler.build(request_)
    modeler.build(request_, steps.append)
    assert steps == ["Building the Newton model"]
    assert os.listdir(tmp_path) == ["asset.usda"]


@pytest.mark.usefixtures("modeler")
def test_the_worker_cannot_connect(request_):
    with socket.create_server(("127.0.0.1", 0)) as server:
        code = (
            "import socket; from newton_lsp.model import report, service;"
            f"service.build(report.Request({request_.root!r}, {request_.root!r}));"
            f"socket.socket().connect({server.getsockname()!r})"
        )
        run = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert "PermissionError: newton-lsp does not use the network" in run.stderr


def test_without_the_extra_one_message_says_how_to_install_it(request_, monkeypatch):
    monkeypatch.setitem(sys.modules, "newton", None)
    modeler = ModelClient()
    assert modeler.obstacle
    with pytest.raises(NotInstalled, match=r'uv tool install "\.\[model\]"'):
        modeler.build(request_)
    assert modeler.pid is None
