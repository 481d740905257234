"""The trials in the editor, with the real Newton."""

import asyncio
import os
import signal
import sys

import pytest
from lsprotocol import types
from pygls.exceptions import JsonRpcInvalidParams

from tests.model.assets import stage
from tests.model.trials.job_cases import case
from tests.model.trials.robots import arm
from tests.server.client import start_editor
from tests.server.test_model import IMPATIENT, model_worker, steps

pytest.importorskip("newton")

CREEPING = stage(*arm(damping=200), root=True, metadata="metersPerUnit = 1")
ONLY_TRIALS = {"select": ["TRIAL"]}


async def ask(file, method, **params):
    request = {"textDocument": {"uri": file.uri}, **params}
    return await file.editor.client.protocol.send_request_async(f"newton-lsp/{method}", request)


async def test_trials_follow_each_save_and_serve_their_motion(tmp_path):
    async with start_editor(tmp_path, model={"run": "save"}, trials={"run": "save"}, **ONLY_TRIALS) as editor:
        file = await editor.open(CREEPING)
        (creep,) = await file.codes("TRIAL.006")
        assert file.text_in(creep.range) == "200"
        await editor.wait_for(lambda: any("Running the Track trial" in step for step in steps(editor)))

        motion = await ask(file, "trialMotion", trial="track")
        assert (motion.bodies, motion.joints[0].prim) == (["/W/base", "/W/link"], "/W/hinge")
        assert len(motion.times) == len(motion.poses) == len(motion.positions) == len(motion.targets)
        assert (len(motion.poses[0]), motion.targets[-1]) == (14, [0.5236])
        assert 0 < motion.failure_time <= motion.times[-1]
        assert await ask(file, "trialMotion", trial="drop") is None
        with pytest.raises(JsonRpcInvalidParams):
            await ask(file, "trialMotion", trial="jump")

        file.replace("200", "1")
        await file.codes()
        await file.actions(only=["refactor"])
        assert (await ask(file, "trials")).stale
        file.save()
        await editor.wait_for(lambda: len(editor.received["newton-lsp/trialsChanged"]) == 2)
        report = await ask(file, "trials")
        assert (report.stale, report.trials[2].outcome) == (False, "passed")


async def test_a_lens_on_the_robot_has_the_headline_of_its_job(editor):
    file = await editor.open(case("gripper"))
    await editor.command("newton-lsp.runTrials", file.uri)
    lenses = await editor.client.text_document_code_lens_async(types.CodeLensParams(file.id))
    (lens,) = (each for each in lenses if each.command.command == "newton-lsp.runTrials")
    assert (file.text_in(lens.range).strip('"'), lens.command.title[:7]) == ("Hand", "holds 2")


async def test_never_switches_the_command_off(tmp_path):
    async with start_editor(tmp_path, trials={"run": "never"}) as editor:
        file = await editor.open(CREEPING)
        assert await editor.command("newton-lsp.runTrials", file.uri) is None
        await editor.wait_for(lambda: any("trials.run" in message for message in editor.messages))
        assert await ask(file, "trials") is None


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
async def test_a_hung_solver_is_a_finding_and_a_run_can_be_cancelled(tmp_path):
    # So short a step keeps the trials busy until they are interrupted.
    settings = {"time-step": 1e-6, **ONLY_TRIALS}
    async with start_editor(tmp_path, command=[sys.executable, "-c", IMPATIENT], **settings) as editor:
        file = await editor.open(CREEPING)

        async def interrupt(action):
            seen = len(steps(editor))
            reply = asyncio.ensure_future(editor.command("newton-lsp.runTrials", file.uri))
            await editor.wait_for(lambda: any("Hold trial" in step for step in steps(editor)[seen:]))
            action()
            hover = types.HoverParams(file.id, file.range_of("PhysicsDriveAPI").start)
            assert await editor.client.text_document_hover_async(hover)
            return await reply

        report = await interrupt(lambda: os.kill(model_worker(editor), signal.SIGSTOP))
        assert [each["outcome"] for each in report["trials"][:3]] == ["passed", "failed", "skipped"]
        (hung,) = await file.codes("TRIAL.003")
        assert "gave no answer" in hung.message

        def cancel():
            token = editor.received[types.PROGRESS][-1].token
            editor.client.window_work_done_progress_cancel(types.WorkDoneProgressCancelParams(token))

        assert await interrupt(cancel) is None
