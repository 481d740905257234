"""Whatever happened on the way, the editor ends up showing what `check` reports."""

import json
import os
import random
import signal
import sys

import pytest
from lsprotocol import types

from tests.cli.command import SELECT, check_json, run
from tests.server.client import File, start_editor
from tests.server.test_protocol import children_of

ARC = "subLayers = [@./tuning.usda@]"
TEXTS = {
    "asset.usda": f'#usda 1.0\n({ARC})\ndef PhysicsRevoluteJoint "part" (references = @./part.usda@</p>) {{}}\n',
    "tuning.usda": '#usda 1.0\nover "part" {\n float newton:armature = 1\n}\n',
    "part.usda": '#usda 1.0\ndef "p" {\n float newton:damping = 1\n}\n',
}
TOGGLES = {
    "asset.usda": [("PhysicsRevoluteJoint", "Cube"), (ARC, 'doc = "alone"')],
    "tuning.usda": [("= 1", "= -1"), ("armature", "armatrue"), ("float", "double")],
    "part.usda": [("= 1", "= -1"), ("damping", "dampnig"), ("\n}", "\n int x = 0,5\n }")],
}


def toggle(chance, name, text):
    one, other = chance.choice(TOGGLES[name])
    return (one, other) if one in text else (other, one)


def open_at_once(editor, name):
    file = File(editor, (editor.folder / name).as_uri(), (editor.folder / name).read_text())
    item = types.TextDocumentItem(file.uri, "usd", file.version, file.text)
    editor.client.text_document_did_open(types.DidOpenTextDocumentParams(item))
    return file


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
@pytest.mark.parametrize("seed", [0, 4])
async def test_edits_closes_changes_on_disk_and_dead_workers_leave_nothing_stale(tmp_path, seed):
    chance, files = random.Random(seed), {}
    async with start_editor(tmp_path, select=SELECT.partition("=")[2].split(",")) as editor:
        for name, text in TEXTS.items():
            editor.write(name, text)
        for step in range(60):
            name, action = chance.choice(list(TEXTS)), chance.random()
            if name not in files and action < 0.5:
                text = (tmp_path / name).read_text()
                editor.changed_on_disk(editor.write(name, text.replace(*toggle(chance, name, text))))
            elif name not in files:
                files[name] = open_at_once(editor, name)
            elif action < 0.6:
                files[name].replace(*toggle(chance, name, files[name].text))
            elif action < 0.75:
                files.pop(name).close()
            else:
                await files[name].actions(only=["source.fixAll"])
            if step == 30:
                for pid in children_of(editor.client._server.pid):
                    os.kill(pid, signal.SIGKILL)
        for name, file in files.items():
            (tmp_path / name).write_text(file.text)
        # The editor is not told, so it must have been right already.
        reported = check_json(tmp_path, *files) if files else []
        for name, file in files.items():
            expected = [each["message"] for each in reported if each["path"] == name]
            await file.diagnostics(lambda found, expected=expected: [each.message for each in found] == expected)


SELF_JOINT = """#usda 1.0
(defaultPrim = "r"; metersPerUnit = 1; upAxis = "Z"; subLayers = [@./geo.usda@])
over "r" {
    def PhysicsRevoluteJoint "j" {
        rel physics:body0 = </r/a>
        rel physics:body1 = </r/a>
    }
}
"""
TYPO = """#usda 1.0
def Xform "r" {
    def Cube "a" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI"]) {
        double size = 0,5
    }
}
"""


@pytest.mark.parametrize("opened", [[], ["geo.usda"]])
async def test_check_workspace_reports_what_check_does(tmp_path, opened):
    async with start_editor(tmp_path) as editor:
        uris = {"asset.usda": editor.write("asset.usda", SELF_JOINT), "geo.usda": editor.write("geo.usda", TYPO)}
        for name in opened:
            await editor.open(TYPO, name)
        totals = await editor.command("newton-lsp.checkWorkspace")
        shown = [(name, each.message) for name, uri in uris.items() for each in editor.published[uri].diagnostics]
    reported = json.loads(run(tmp_path, "check", "--output-format", "json")[1])
    assert shown == [(each["path"], each["message"]) for each in reported]
    assert [(each["path"], each["line"]) for each in reported] == [("asset.usda", 6), ("geo.usda", 4)]
    assert totals == {"files": 2, "errors": 2, "warnings": 0}
