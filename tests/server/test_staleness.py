"""No result is shown as current once what it rests on has changed."""

import shutil
import sys

import pytest
from lsprotocol import types

from tests.server.client import start_editor

ROOT = """
    #usda 1.0
    (
        subLayers = [@./physics.usda@]
    )
    over "Robot"
    {
    }
"""
PHYSICS = """
    def Cube "Robot" (
        apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI", "PhysicsMassAPI", "PhysicsArticulationRootAPI"]
    )
    {
        float physics:mass = 2
    }
"""
NEGATIVE = PHYSICS.replace("= 2", "= -2")
BREAKS_NEWTON = """
    def "Lost" (references = @./absent.usda@)
    {
    }
"""


def states(editor, file):
    return [status.model for status in editor.received["newton-lsp/status"] if status.uri == file.uri]


async def reaches(editor, file, *expected):
    """Wait until the file's model has gone through exactly these states since the last call."""
    await editor.wait_for(lambda: len(states(editor, file)) >= len(expected))
    assert states(editor, file) == list(expected), editor.received["newton-lsp/status"][-1]
    statuses = editor.received["newton-lsp/status"]
    statuses[:] = [status for status in statuses if status.uri != file.uri]


async def lens(editor, file):
    (found,) = await editor.client.text_document_code_lens_async(types.CodeLensParams(file.id))
    return found.command.title.rpartition(" · ")[2]


async def shows(editor, uri, count):
    await editor.wait_for(lambda: uri in editor.published and len(editor.published[uri].diagnostics) == count)
    return list(editor.published[uri].diagnostics)


async def test_a_model_follows_every_layer_of_its_asset(tmp_path):
    pytest.importorskip("newton")
    async with start_editor(tmp_path, model={"run": "save"}) as editor:
        uri = editor.write("physics.usda", PHYSICS)
        root = await editor.open(ROOT, "robot.usda")
        await reaches(editor, root, "idle", "building", "ready")
        assert await lens(editor, root) == "2 kg"

        editor.changed_on_disk(editor.write("physics.usda", PHYSICS.replace("= 2", "= 3")))
        await reaches(editor, root, "stale", "building", "ready")
        assert await lens(editor, root) == "3 kg"

        physics = await editor.open(PHYSICS.replace("= 2", "= 3"), uri=uri)
        await reaches(editor, physics, "ready")  # It shares the root's model.
        physics.replace("= 3", "= 5")
        await reaches(editor, root, "stale")
        assert await lens(editor, root) == "3 kg (out of date)"
        model = await editor.client.protocol.send_request_async("newton-lsp/model", {"textDocument": {"uri": root.uri}})
        assert model.stale
        editor.write("physics.usda", physics.text)
        physics.save()
        await reaches(editor, root, "building", "ready")
        await reaches(editor, physics, "stale", "building", "ready")
        assert await lens(editor, root) == "5 kg"

        physics.replace("= 5", "= 7")
        await editor.command("newton-lsp.checkModel", physics.uri)
        await reaches(editor, root, "stale", "building", "ready")
        physics.close()  # Without saving.
        await reaches(editor, root, "stale", "building", "ready")
        assert await lens(editor, root) == "5 kg"

        editor.changed_on_disk(editor.write("physics.usda", PHYSICS + BREAKS_NEWTON))
        await reaches(editor, root, "stale", "building", "failed")
        editor.changed_on_disk(editor.write("physics.usda", PHYSICS))
        await reaches(editor, root, "stale", "building", "ready")
        await root.diagnostics(lambda found: all(each.severity != types.DiagnosticSeverity.Error for each in found))


async def test_check_workspace_findings_follow_closed_files(tmp_path):
    async with start_editor(tmp_path, select=["PHYSICS.MAS", "STAGE.001"]) as editor:
        root, physics = editor.write("arm/robot.usda", ROOT), editor.write("arm/physics.usda", NEGATIVE)
        other = editor.write("crate/crate.usda", NEGATIVE)
        assert (await editor.command("newton-lsp.checkWorkspace"))["errors"] == 2

        editor.changed_on_disk(editor.write("arm/physics.usda", NEGATIVE.replace("-2", "-7")))
        await editor.wait_for(lambda: any("-7" in each.message for each in editor.published[physics].diagnostics))
        assert root not in editor.published

        file = await editor.open(NEGATIVE, uri=other)
        file.replace("-2", "2")
        await file.codes()
        file.close()  # Without saving, so the mistake is back.
        await shows(editor, other, 1)

        (tmp_path / "arm/physics.usda").unlink()
        editor.changed_on_disk(physics)
        await shows(editor, physics, 0)
        assert "physics.usda" in (await shows(editor, root, 1))[0].message
        editor.changed_on_disk(editor.write("arm/physics.usda", PHYSICS))
        await shows(editor, root, 0)

        shutil.rmtree(tmp_path / "crate")
        editor.changed_on_disk((tmp_path / "crate").as_uri())
        await shows(editor, other, 0)


# The server puts next.txt in the layer's place after an analysis, and before it looks at the model.
RACING = """
import os, sys
from newton_lsp.cli.main import run
from newton_lsp.server.model_builds import ModelBuilder

after_analysis, folder = ModelBuilder._after_analysis, sys.argv.pop(1)

def late(self, path):
    if os.path.exists(f"{folder}/next.txt"):
        os.replace(f"{folder}/next.txt", f"{folder}/physics.usda")
    after_analysis(self, path)

ModelBuilder._after_analysis = late
run()
"""


async def test_a_change_on_disk_just_after_an_analysis_is_built(tmp_path):
    pytest.importorskip("newton")
    command = [sys.executable, "-c", RACING, str(tmp_path)]
    async with start_editor(tmp_path, command=command, model={"run": "save"}) as editor:
        uri = editor.write("physics.usda", PHYSICS)
        root = await editor.open(ROOT, "robot.usda")
        await reaches(editor, root, "idle", "building", "ready")
        (tmp_path / "next.txt").write_text((tmp_path / "physics.usda").read_text().replace("= 2", "= 3"))
        editor.changed_on_disk(uri)
        while (tmp_path / "next.txt").exists():
            await lens(editor, root)
        editor.changed_on_disk(uri)
        await reaches(editor, root, "stale", "building", "ready")
        assert await lens(editor, root) == "3 kg"
