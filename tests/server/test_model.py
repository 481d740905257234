"""The model in the editor, with the real Newton."""

import asyncio
import os
import signal
import sys
from pathlib import Path

import pytest
from lsprotocol import types

from tests.paths import ROOT
from tests.server.client import start_editor
from tests.server.test_protocol import children_of

pytest.importorskip("newton")

ARM = (ROOT / "examples" / "arm.usda").read_text(encoding="utf-8")
BALLS = """
    def Xform "World"
    {
        def Sphere "first" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI"])
        {
        }
        def Sphere "second" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI"])
        {
            double3 xformOp:translate = (5, 0, 0)
            uniform token[] xformOpOrder = ["xformOp:translate"]
        }
    }
"""
# A worker that stands still for 3 s counts as hung.
IMPATIENT = (
    "from newton_lsp.workers import watchdog; from newton_lsp.cli.main import run; watchdog.IDLE_SECONDS = 3; run()"
)


def states(editor):
    return [status.model for status in editor.received["newton-lsp/status"]]


def steps(editor):
    return [str(params.value) for params in editor.received[types.PROGRESS]]


def model_worker(editor):
    """The stage worker is told to warm up, and this one is not."""
    workers = children_of(editor.client._server.pid)
    (pid,) = (pid for pid in workers if b"warm_up" not in Path(f"/proc/{pid}/cmdline").read_bytes())
    return pid


async def test_opening_builds_the_model_for_lenses_and_the_request(tmp_path):
    async with start_editor(tmp_path, model={"run": "save"}) as editor:
        file = await editor.open(ARM)
        await editor.wait_for(lambda: "ready" in states(editor))
        assert states(editor) == ["idle", "building", "ready"]
        assert any("Starting Newton" in step for step in steps(editor))

        (lens,) = await editor.client.text_document_code_lens_async(types.CodeLensParams(file.id))
        assert (file.text_in(lens.range), lens.command.title) == ('"Arm"', "3 bodies · 2 DOF · 7 kg")
        model = await editor.client.protocol.send_request_async("newton-lsp/model", {"textDocument": {"uri": file.uri}})
        base = model.bodies[0]
        assert (base.label, base.location.range.start.line) == ("/World/Arm/Base", file.range_of('"Base"').start.line)

        assert (await editor.command("newton-lsp.simulate", file.uri, 0.02))["simulation"]["outcome"] == "passed"
        await editor.wait_for(lambda: editor.messages)
        assert editor.messages[0].startswith("Simulation passed")


async def test_findings_come_from_the_buffer_move_with_edits_and_drop_with_their_own_text(editor):
    file = await editor.open(BALLS)
    file.replace("(5, 0, 0)", "(1.5, 0, 0)")
    await editor.command("newton-lsp.checkModel", file.uri)

    def overlaps(found):
        return [file.text_in(each.range) for each in found if each.code == "MODEL.010"]

    await file.diagnostics(lambda found: overlaps(found) == ['"second"'])
    file.replace('def Xform "World"', '\n\ndef Xform "World"')
    assert overlaps(await file.diagnostics()) == ['"second"']
    file.replace("1.5", "3")
    assert overlaps(await file.diagnostics()) == []


async def test_never_means_never(tmp_path):
    async with start_editor(tmp_path, model={"run": "never"}) as editor:
        file = await editor.open(BALLS)
        assert await editor.command("newton-lsp.checkModel", file.uri) is None
        assert states(editor) == ["off"] and "switched off" in editor.messages[0]


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
async def test_the_server_recovers_from_a_killed_a_hung_and_a_cancelled_worker(tmp_path):
    async with start_editor(tmp_path, command=[sys.executable, "-c", IMPATIENT]) as editor:
        file = await editor.open(BALLS)

        async def interrupt(action, seconds):
            assert (await editor.command("newton-lsp.checkModel", file.uri))["built"]
            await file.diagnostics(lambda found: all(each.code != "MODEL.002" for each in found))
            pid, seen = model_worker(editor), len(steps(editor))
            reply = asyncio.ensure_future(editor.command("newton-lsp.simulate", file.uri, seconds))
            await editor.wait_for(lambda: any("Building the Newton" in step for step in steps(editor)[seen:]))
            action(pid)
            hover = types.HoverParams(file.id, file.range_of("PhysicsCollisionAPI").start)
            assert await editor.client.text_document_hover_async(hover)
            return await reply

        for sign, seconds, words in ((signal.SIGKILL, 1e5, "crashed (SIGKILL)"), (signal.SIGSTOP, 1e5, "no answer")):
            assert not (await interrupt(lambda pid, sign=sign: os.kill(pid, sign), seconds))["built"]
            await file.diagnostics(lambda found, words=words: any(words in each.message for each in found))

        def cancel(_):
            token = editor.received[types.PROGRESS][-1].token
            editor.client.window_work_done_progress_cancel(types.WorkDoneProgressCancelParams(token))

        assert await interrupt(cancel, 1e5) is None
        assert (await editor.command("newton-lsp.checkModel", file.uri))["built"]
