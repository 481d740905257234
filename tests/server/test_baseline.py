"""The baseline in the editor."""

from lsprotocol import types

from tests.cli.command import JOINT, SELECT, run
from tests.server.client import start_editor


async def test_known_findings_fade_and_follow_the_file(tmp_path):
    async with start_editor(tmp_path, select=["NEWTON.DJ.002"], baseline="known.json") as editor:
        file = await editor.open(JOINT)
        await editor.wait_for(lambda: editor.messages)
        assert "known.json does not exist" in editor.messages[0]

        run(tmp_path, "check", SELECT, "--write-baseline=known.json")
        editor.changed_on_disk((tmp_path / "known.json").as_uri())
        await file.diagnostics(lambda found: found[0].tags)
        file.replace("    float newton:armature", "    float newton:damping = -1\n    float newton:armature")
        new, known = await file.codes("NEWTON.DJ.002", "NEWTON.DJ.002")
        assert (new.severity, new.tags) == (types.DiagnosticSeverity.Error, None)
        assert (known.severity, list(known.tags)) == (types.DiagnosticSeverity.Hint, [types.DiagnosticTag.Unnecessary])
        assert (await file.actions(known.range, ["quickfix"]))[0].title == "Drop the sign: 0.5"
