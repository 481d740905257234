"""A binary layer as read-only text, and the override layer that takes its changes."""

from unittest import mock

import pytest
from lsprotocol import types
from pxr import Sdf, UsdUtils

from newton_lsp.server.overriding import OVERRIDE
from newton_lsp.server.tuning import TUNE
from tests.harness import layer
from tests.server.test_preview import PlainReply, View
from tests.tuning.robots import applying_editor, arm

POINTS = ", ".join(f"({index}, 0, 0)" for index in range(100))
SOUND = arm(stiffness=5, damping=0.5) + f'def Points "dust"\n{{\n    point3f[] points = [{POINTS}]\n}}\n'
FAULTY = SOUND.replace("damping = 0.5", "damping = -0.5")


def export(path, text):
    source = Sdf.Layer.CreateAnonymous("source.usda")
    source.ImportFromString(layer(text))
    path.parent.mkdir(exist_ok=True)
    source.Export(str(path))
    return path


async def opened_with(editor, edit):
    """Open the one file that an edit changes, and make the edit."""
    (uri,) = edit.changes or [each.text_document.uri for each in edit.document_changes]
    file = await editor.open((editor.folder / uri.rpartition("/")[2]).read_text(), uri=uri)
    file.take(edit)
    return file


async def plain_actions(file, text):
    """Return the actions on a text as JSON, since lsprotocol takes an action that has a command for the command."""
    with mock.patch.object(file.editor.client.protocol, "get_result_type", lambda _: PlainReply):
        return await file.actions(file.range_of(text))


@pytest.mark.parametrize("name", ["arm.usd", "arm.usdc", "arm.usdz"])
async def test_a_listing_has_findings_on_its_lines_and_the_features_that_read(tmp_path, name):
    path = export(tmp_path / name.replace("usdz", "usdc"), FAULTY)
    if name.endswith("z"):
        UsdUtils.CreateNewUsdzPackage(str(path), str(tmp_path / name))
        path.unlink()
    async with applying_editor(tmp_path, listings=True, target="newton") as editor:
        file, client = await editor.open_listing(tmp_path / name), editor.client
        assert "point3f[] points  # 100 values are left out\n" in file.text
        errors = [each for each in await file.diagnostics() if each.severity == 1]
        assert [file.text_in(each.range) for each in errors] == ["-0.5", "-0.5"]
        at = file.range_of("drive:angular:physics:stiffness").start
        assert "stiffness" in (await client.text_document_hover_async(types.HoverParams(file.id, at))).contents.value
        whole = types.Range(file.position(0), file.position(len(file.text)))
        assert await client.text_document_inlay_hint_async(types.InlayHintParams(file.id, whole))
        assert await client.text_document_document_symbol_async(types.DocumentSymbolParams(file.id))
        options = types.FormattingOptions(2, True)
        assert not await client.text_document_formatting_async(types.DocumentFormattingParams(file.id, options))
        with pytest.raises(Exception, match="binary layer"):
            await client.text_document_rename_async(types.RenameParams(file.id, file.range_of("upper").start, "other"))
        assert all("edit" not in each for each in await plain_actions(file, file.text))


async def test_definition_related_places_and_the_preview_lead_into_a_closed_binary_layer(tmp_path):
    path = export(tmp_path / "parts" / "arm.usd", FAULTY)
    async with applying_editor(tmp_path, listings=True, target="newton") as editor:
        file = await editor.open('def "robot" (references = @parts/arm.usd@)\n{\n    over "f$0ore" {}\n}\n')
        (note,) = (await file.diagnostics(bool))[0].related_information
        (link,) = await editor.client.text_document_definition_async(types.DefinitionParams(file.id, file.cursor))
        source = await View(file).ask("source", prim="/robot/upper/shape", part="collider")
        listing = await editor.open_listing(path)
    assert note.location.uri == link.target_uri == source["uri"] == listing.uri
    assert (listing.text_in(note.location.range), listing.text_in(link.target_range)) == ("-0.5", "fore")
    assert listing.text.splitlines()[source["range"]["start"]["line"]].strip() == "double size = 0.1"


async def test_quick_fixes_go_to_an_override_layer_that_is_created_on_request(tmp_path):
    path = export(tmp_path / "arm.usd", FAULTY)
    before = path.read_bytes()
    async with applying_editor(tmp_path, listings=True, target="newton") as editor:
        file = await editor.open_listing(path)
        first = (await plain_actions(file, "-0.5"))[0]
        assert first["title"].endswith("(in arm.overrides.usda)") and not (tmp_path / "arm.overrides.usda").exists()
        await editor.command(OVERRIDE, *first["command"]["arguments"])
        overrides = await opened_with(editor, editor.edits[0])
        assert "@./arm.usd@" in overrides.text and overrides.text.count("physics:damping") == 1
        await file.diagnostics(lambda found: sum(each.severity == 1 for each in found) == 1)
        await editor.command(OVERRIDE, file.uri)
        overrides.take(editor.edits[1])
        await file.diagnostics(lambda found: all(each.severity > 1 for each in found))
    assert path.read_bytes() == before


async def test_a_text_root_takes_the_fix_of_its_binary_layer_at_the_arc(tmp_path):
    export(tmp_path / "arm.usd", SOUND.replace("damping = 0.5", "damping = -0.5", 1))
    async with applying_editor(tmp_path, target="newton") as editor:
        file = await editor.open('def "robot" (references = @arm.usd@)\n{\n}\n')
        first = (await plain_actions(file, "arm.usd"))[0]
        await editor.command(OVERRIDE, *first["command"]["arguments"])
        file.take(editor.edits[0])
        await file.diagnostics(lambda found: all(each.severity > 1 for each in found))
    assert first["title"].endswith("(in main.usda)") and 'over "shoulder"' in file.text


async def test_a_start_pose_and_a_tuning_go_to_the_override_layer(tmp_path):
    pytest.importorskip("newton")
    path = export(tmp_path / "arm.usd", arm())
    async with applying_editor(tmp_path, listings=True, target="newton", **{"time-step": 0.005}) as editor:
        file = await editor.open_listing(path)
        assert await editor.command(TUNE, file.uri) == {"joints": 2, "proven": True}
        assert "stiffness" in (await opened_with(editor, editor.edits[0])).text
        file = await editor.open_listing(export(tmp_path / "other.usd", SOUND))
        edit = await View(file).ask(
            "startPose", positions=[{"joint": "/arm/elbow", "axis": "angular", "position": 0.5}]
        )
    assert "other.overrides.usda" in str(edit) and "newton:angular:position = 28.6" in str(edit)


async def test_a_new_export_is_listed_and_checked_and_a_damaged_one_says_so(tmp_path):
    path = export(tmp_path / "arm.usd", FAULTY)
    async with applying_editor(tmp_path, listings=True, target="newton") as editor:
        file = await editor.open_listing(path)

        async def reload():
            listing = await editor.client.protocol.send_request_async("newton-lsp/listing", {"uri": file.uri})
            file.replace(file.text, listing.text)

        export(path, SOUND)
        await reload()
        await file.diagnostics(lambda found: all(each.severity > 1 for each in found))
        path.write_bytes(b"PXR-USDC" + bytes(100))
        await reload()
        await file.diagnostics(lambda found: any(each.severity == 1 for each in found))
    assert "OpenUSD cannot read it" in file.text
