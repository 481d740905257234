"""What differs on Windows. `make test-windows` runs these under Wine, and they skip on any other system."""

import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from urllib.parse import quote

import psutil
import pytest
from lsprotocol import types

from newton_lsp.workers.supervisor import Worker, WorkerCrashed
from tests.server.client import start_editor

pytestmark = pytest.mark.skipif(sys.platform != "win32", reason="needs Windows")
EXAMPLES = Path(__file__).parents[2] / "examples"
ARM = (EXAMPLES / "arm.usda").read_text(encoding="utf-8")
FAULTY = ARM.replace("damping = 0.05", "damping = -0.05")
OVER = '#usda 1.0\n(\n    defaultPrim = "World"\n    metersPerUnit = 1\n    upAxis = "Z"\n    subLayers = [@{}@]\n)\n'


@pytest.fixture
def folder(tmp_path):
    path = tmp_path / "Röbot arms"
    (path / ".git").mkdir(parents=True)
    return path


def run(folder, *arguments):
    """Return the status and the output, which must be UTF-8."""
    command = [sys.executable, "-m", "newton_lsp", *map(str, arguments)]
    done = subprocess.run(command, cwd=folder, stdin=subprocess.DEVNULL, capture_output=True)
    return done.returncode, (done.stdout + done.stderr).decode().replace("\r\n", "\n")


def export(path, text):
    """Write a binary layer from another process, as Isaac Sim would."""
    script = (
        "import sys; from pxr import Sdf; layer = Sdf.Layer.CreateAnonymous('a.usda'); "
        "layer.ImportFromString(sys.stdin.read()); assert layer.Export(sys.argv[1])"
    )
    subprocess.run([sys.executable, "-c", script, path], input=text.encode(), check=True, capture_output=True)


def as_vs_code_writes(path):
    return "file:///" + quote(path.drive.lower() + path.as_posix()[2:])


def test_redirected_output_is_utf_8(folder):
    shutil.copy(EXAMPLES / "arm-with-mistakes.usda", folder / "ärm.usda")
    status, out = run(folder, "check", ".")
    assert (status, "ärm.usda:" in out, "π" in out or "°" in out, "\\u0" in out) == (1, True, True, False), out
    status, out = run(folder, "joints", EXAMPLES / "arm.usda")
    assert (status, "kg·m²" in out) == (0, True), out


def test_fixes_and_the_formatter_keep_windows_line_ends(folder):
    path = folder / "arm.usda"
    path.write_bytes(ARM.replace('axis = "Y"', 'axis  = "y"').replace("\n", "\r\n").encode())
    assert [run(folder, *command)[0] for command in (["check", "--fix", "."], ["format", "."])] == [0, 0]
    assert path.read_bytes() == ARM.replace("\n", "\r\n").encode()


def test_a_fix_layer_and_a_baseline_may_lie_on_another_drive(folder):
    with tempfile.TemporaryDirectory(dir=EXAMPLES.parent / ".venv") as other:
        if Path(other).drive == folder.drive:
            pytest.skip("needs two drives")
        asset = Path(other) / "arm.usda"
        asset.write_text(FAULTY, encoding="utf-8")
        assert run(folder, "check", asset, "--write-baseline=known.json")[0] == 0
        assert run(folder, "check", asset, "--baseline=known.json")[0] == 0
        status, out = run(folder, "check", asset, "--fix", "--unsafe-fixes", "--fix-layer=fixed.usda")
        assert (status, f"@{asset.as_posix()}@" in (folder / "fixed.usda").read_text(encoding="utf-8")) == (0, True), (
            out
        )


def test_a_path_in_the_wrong_letter_case_is_reported_although_windows_finds_it(folder):
    (folder / "Parts").mkdir()
    (folder / "Parts" / "Arm.usda").write_text(ARM, encoding="utf-8")
    (folder / "robot.usda").write_text(OVER.format("./parts/arm.usda"))
    (finding,) = json.loads(run(folder, "check", ".", "--select=STAGE", "--output-format=json")[1])
    assert finding["fixes"][0]["safe"], finding
    assert (finding["code"], finding["fixes"][0]["edits"][0]["text"]) == ("STAGE.017", "@./Parts/Arm.usda@")


def test_a_worker_is_the_process_that_is_watched_and_starts_again():
    worker = Worker()
    try:
        first = worker.call("os:getpid")
        assert first == worker.pid and worker.call("sysconfig:get_config_var", "base") == sys.prefix
        with pytest.raises(WorkerCrashed):
            worker.call("os:_exit", 3)
        assert worker.call("os:getpid") == worker.pid != first
    finally:
        worker.close()


async def test_the_server_takes_vs_codes_uris_and_outlives_its_worker(folder):
    (folder / "arm.usda").write_text(FAULTY, encoding="utf-8")
    (folder / "robot.usda").write_text(OVER.format("./arm.usda"))
    async with start_editor(folder) as editor:
        file = await editor.open(FAULTY, uri=as_vs_code_writes(folder / "arm.usda"))
        root = await editor.open(OVER.format("./arm.usda"), uri=as_vs_code_writes(folder / "robot.usda"))
        params = types.DefinitionParams(root.id, root.range_of("arm.usda").start)
        assert [each.target_uri for each in await editor.client.text_document_definition_async(params)] == [file.uri]
        await root.codes()
        processes = psutil.Process().children(recursive=True)
        (worker,) = (each for each in processes if "newton_lsp.workers.child" in " ".join(each.cmdline()))
        worker.kill()
        file.take((await file.actions(file.range_of("-0.05"), only=["quickfix"]))[0].edit)
        await file.diagnostics(lambda found: all(each.severity > 1 for each in found))
        move = types.FileRename(file.uri, as_vs_code_writes(folder / "parts" / "arm.usda"))
        root.take(await editor.client.workspace_will_rename_files_async(types.RenameFilesParams([move])))
    assert "@./parts/arm.usda@" in root.text


async def test_a_binary_layer_can_be_exported_again_while_the_server_has_it(folder):
    path = folder / "arm.usdc"
    export(path, FAULTY)
    export(folder / "sound.usdc", ARM)
    async with start_editor(folder, listings=True, select=["PHYSICS"]) as editor:
        file = await editor.open_listing(path)
        await file.diagnostics(bool)
        path.write_bytes((folder / "sound.usdc").read_bytes())
        editor.changed_on_disk(as_vs_code_writes(path))
        await file.codes()
        export(path, FAULTY)
        editor.changed_on_disk(as_vs_code_writes(path))
        await file.diagnostics(bool)


def test_a_trial_runs(folder):
    status, out = run(folder, "trial", EXAMPLES / "arm.usda", "--output-format=json")
    assert status == 0, out
    assert {each["outcome"] for each in json.loads(out)["trials"] if each["fits"]} == {"passed"}
