"""Open, edit, fix and close, through a real server."""

import pytest
from lsprotocol import types

from tests.harness import layer
from tests.server.client import start_editor

JOINT = """
    def PhysicsRevoluteJoint "elbow" (prepend apiSchemas = ["NewtonJointAPI"])
    {
        float newton:armature = 0.5
        uniform token physics:axis = "Z"
    }
"""
ONLY = ["USDA", "SCHEMA", "NEWTON.DJ.002", "TOOL"]


async def test_a_bad_value_is_underlined_and_fixed(tmp_path, suffix):
    async with start_editor(tmp_path, select=ONLY) as editor:
        file = await editor.open(JOINT, f"main{suffix}")
        assert await file.diagnostics() == []

        file.replace("0.5", "-0.5")
        (found,) = await file.codes("NEWTON.DJ.002")
        assert (file.text_in(found.range), found.source) == ("-0.5", "newton-lsp")
        assert found.severity == types.DiagnosticSeverity.Error

        actions = await file.actions(found.range, ["quickfix"])
        assert [action.title for action in actions] == [
            "Drop the sign: 0.5",
            "Remove newton:armature to get the default",
            "Suppress NEWTON.DJ.002 on this line",
            "Suppress NEWTON.DJ.002 in this file",
        ]
        assert actions[0].edit.document_changes[0].text_document.version == file.version
        file.take(actions[0].edit)
        await file.codes()
        assert "armature = 0.5" in file.text

        file.replace("0.5", "-1")
        file.take((await file.actions(only=["quickfix"]))[2].edit)
        await file.codes()
        file.replace("-1", "1")
        (unused,) = await file.codes("TOOL.004")
        assert list(unused.tags) == [types.DiagnosticTag.Unnecessary]

        file.close()
        await editor.wait_for(lambda: not editor.published[file.uri].diagnostics)
        assert not await file.actions(only=["quickfix"])


async def test_fix_all_applies_only_safe_fixes_and_a_half_typed_line_hides_nothing(tmp_path):
    async with start_editor(tmp_path, select=ONLY) as editor:
        file = await editor.open(JOINT.replace('"Z"', '"z"').replace("0.5", "-1\n        float newton:damping = 0,5"))
        await file.codes("NEWTON.DJ.002", "USDA.001", "SCHEMA.005")
        (action,) = await file.actions(only=["source.fixAll"])
        file.take(action.edit)
        await file.codes("NEWTON.DJ.002")
        assert "damping = 0.5" in file.text and '"Z"' in file.text


async def test_positions_survive_astral_characters_crlf_and_form_feeds(tmp_path):
    async with start_editor(tmp_path, select=ONLY) as editor:
        text = '#usda 1.0\r\n# \f \u2028\r\nover "j" {\r\n string s = "😀é"; float newton:damping = 1\r\n}\r\n'
        file = await editor.open(text, uri="untitled:Untitled-1")
        file.replace("= 1", "= -1")
        (found,) = await file.codes("NEWTON.DJ.002")
        assert file.text_in(found.range) == "-1"


async def test_a_buffer_and_a_change_on_disk_refresh_their_dependents(tmp_path, suffix):
    async with start_editor(tmp_path, select=ONLY) as editor:
        base_uri = editor.write(f"base{suffix}", JOINT)
        top = await editor.open(
            f'#usda 1.0\n(subLayers = [@./base{suffix}@])\nover "elbow" {{\nfloat newton:friction = 1\n}}'
        )
        assert await top.diagnostics() == []

        editor.write(f"base{suffix}", JOINT.replace("0.5", "-0.5"))
        editor.changed_on_disk(base_uri)
        (found,) = await top.codes("NEWTON.DJ.002")
        assert top.text_in(found.range) == f"@./base{suffix}@"
        assert found.related_information[0].location.uri == base_uri

        base = await editor.open(JOINT.replace("0.5", "-0.5"), f"base{suffix}")
        await base.codes("NEWTON.DJ.002")
        await top.codes()

        base.replace('PhysicsRevoluteJoint "elbow" (prepend apiSchemas = ["NewtonJointAPI"])', 'Xform "elbow"')
        (found,) = await top.codes("NEWTON.DJ.002")
        assert top.text_in(found.range) == "newton:friction"

        base.close()
        await top.diagnostics(lambda found: [top.text_in(each.range) for each in found] == [f"@./base{suffix}@"])


async def test_settings_reload_live_and_bad_ones_are_explained(editor):
    file = await editor.open(JOINT.replace("0.5", "-0.5"))
    (watching,) = editor.received[types.CLIENT_REGISTER_CAPABILITY][0].registrations
    assert "newton-lsp.toml" in str(watching.register_options)

    editor.changed_on_disk(editor.write("newton-lsp.toml", 'select = ["newton-joint-attributes"]\ntraget = "physx"'))
    await file.codes("NEWTON.DJ.002")
    await editor.wait_for(lambda: editor.messages)
    assert "there is no setting `traget`; did you mean `target`?" in editor.messages[0]

    settings = {"newton-lsp": {"severity": {"NEWTON": "hint"}, "physxVersion": "0.7"}}
    editor.client.workspace_did_change_configuration(types.DidChangeConfigurationParams(settings))
    await file.diagnostics(lambda found: found[0].severity == types.DiagnosticSeverity.Hint)
    assert len(editor.messages) == 1


async def test_the_whole_workspace_is_checked_on_command(tmp_path):
    async with start_editor(tmp_path, select=ONLY) as editor:
        closed = editor.write("robots/closed.usda", JOINT.replace("0.5", "-0.5"))
        await editor.open(JOINT)
        assert await editor.command("newton-lsp.checkWorkspace") == {"files": 2, "errors": 1, "warnings": 0}
        assert [each.code for each in editor.published[closed].diagnostics] == ["NEWTON.DJ.002"]

        editor.write("robots/closed.usda", JOINT)
        await editor.command("newton-lsp.checkWorkspace")
        assert not editor.published[closed].diagnostics


async def test_fix_all_goes_on_while_one_fix_uncovers_another_and_leaves_the_buffer_as_it_is(tmp_path, suffix):
    async with start_editor(tmp_path, select=ONLY) as editor:
        file = await editor.open(JOINT.replace('"Z"', '"z"').replace("def Physics", "def physics"), f"main{suffix}")
        before = [each.code for each in await file.diagnostics()]
        (action,) = await file.actions(only=["source.fixAll"])
        file.replace("0.5", "0.6")
        assert [each.code for each in await file.diagnostics()] == before
        file.replace("0.6", "0.5")
        file.take(action.edit)
        assert file.text == layer(JOINT)


@pytest.mark.parametrize(
    ("encoding", "words"),
    [("utf-8-sig", "byte order mark"), ("utf-16", "line 1 is not valid UTF-8"), ("gbk", "line 2 is not valid UTF-8")],
)
async def test_an_encoding_that_the_editor_hides_is_reported_until_the_file_is_saved_as_utf8(tmp_path, encoding, words):
    async with start_editor(tmp_path, select=ONLY) as editor:
        (tmp_path / "a.usda").write_text("#usda 1.0\n# 关节\n", encoding=encoding)
        file = await editor.open(JOINT, uri=(tmp_path / "a.usda").as_uri())
        (found,) = await file.diagnostics()
        assert words in found.message
        editor.write("a.usda", JOINT)
        file.save()
        await file.codes()


async def test_a_folder_that_is_renamed_refreshes_the_files_that_use_it(tmp_path):
    async with start_editor(tmp_path, select=["STAGE.001"]) as editor:
        editor.write("parts/joint.usda", JOINT)
        file = await editor.open('def "a" (references = @./parts/joint.usda@) {}')
        (tmp_path / "parts").rename(tmp_path / "pieces")
        editor.changed_on_disk((tmp_path / "parts").as_uri())
        await file.codes("STAGE.001")


async def test_an_includer_that_appears_or_breaks_changes_how_a_layer_is_judged(tmp_path):
    async with start_editor(tmp_path, select=ONLY) as editor:
        file = await editor.open('#usda 1.0\nover "part" {\nfloat newton:friction = 1\n}', "tuning.usda")
        asset = '#usda 1.0\n(subLayers = [@./tuning.usda@])\ndef Cube "part" {}\n'
        for text, codes in ((asset, ["NEWTON.DJ.002"]), (asset + "def {", ["TOOL.003"]), (asset, ["NEWTON.DJ.002"])):
            editor.changed_on_disk(uri := editor.write("asset.usda", text))
            await file.codes(*codes)
        (tmp_path / "asset.usda").unlink()
        editor.changed_on_disk(uri)
        await file.codes()
