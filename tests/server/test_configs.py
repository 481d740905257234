"""A Python file that holds Isaac Lab configs, in the editor."""

from lsprotocol import types

from tests.lab.configs import FILE, LEG, config
from tests.server.client import File
from tests.server.test_preview import View


async def open_config(editor, text):
    editor.write("leg.usda", LEG)
    file = File(editor, editor.write(FILE, text), text)
    item = types.TextDocumentItem(file.uri, "python", file.version, file.text)
    editor.client.text_document_did_open(types.DidOpenTextDocumentParams(item))
    return file


async def test_a_name_is_completed_and_its_finding_goes(editor):
    file = await open_config(editor, config(state='joint_pos={"kn$0": 0.5}'))
    (found,) = await file.codes("LAB.005")
    assert file.text_in(found.range) == '"kn"'
    offered = await editor.client.text_document_completion_async(types.CompletionParams(file.id, file.cursor))
    assert [item.label for item in offered.items] == ["left_hip", "left_knee"]
    file.apply([offered.items[1].text_edit])
    await file.codes()

    editor.changed_on_disk(editor.write("leg.usda", LEG.replace("left_knee", "right_knee")))
    await file.codes("LAB.005")


async def test_hover_hints_and_the_drawing_follow_the_config(editor):
    file = await open_config(editor, config().replace('".*"', '".$0*"'))
    await file.codes()
    hover = await editor.client.text_document_hover_async(types.HoverParams(file.id, file.cursor))
    assert "Matches 2 of 2 joints" in hover.contents.value and "`left_knee`" in hover.contents.value

    whole = types.Range(file.position(0), file.position(len(file.text)))
    (hint,) = await editor.client.text_document_inlay_hint_async(types.InlayHintParams(file.id, whole))
    assert (hint.position, "Hz" in hint.label) == (file.range_of("200.0").end, True)

    assert "/leg/left_knee" in str(await View(file).update())
    assert not await editor.client.text_document_formatting_async(
        types.DocumentFormattingParams(file.id, types.FormattingOptions(4, True))
    )
