from lsprotocol import types
from pytest_lsp import client_capabilities

from tests.server.client import start_editor

JOINT = """
    def PhysicsRevoluteJoint "elbow"
    {
        float physics:lowerLimit = -inf
        string note = "😀"; float physics:upper$0Limit = 90
    }
"""


async def hover_at(editor, file):
    return await editor.client.text_document_hover_async(types.HoverParams(file.id, file.cursor))


async def test_hover_is_markdown(editor):
    file = await editor.open(JOINT)
    found = await hover_at(editor, file)
    assert file.text_in(found.range) == "physics:upperLimit"
    assert found.contents.kind == types.MarkupKind.Markdown
    assert "**90 deg** (1.571 rad)" in found.contents.value


async def test_hover_is_plain_text_for_a_client_without_markdown(tmp_path):
    capabilities = client_capabilities("visual-studio-code")
    capabilities.text_document.hover = types.HoverClientCapabilities()
    async with start_editor(tmp_path.resolve(), capabilities) as editor:
        found = await hover_at(editor, await editor.open(JOINT))
        assert found.contents.kind == types.MarkupKind.PlainText
        assert found.contents.value.startswith("float physics:upperLimit\n\n90 deg (1.571 rad)")


async def test_inlay_hints_are_for_the_range_asked(editor):
    file = await editor.open(JOINT)

    async def hints_in(text):
        found = await editor.client.text_document_inlay_hint_async(types.InlayHintParams(file.id, file.range_of(text)))
        return [(hint.position, hint.label) for hint in found]

    sentinel, unit = (file.range_of("-inf").end, "no limit"), (file.range_of("90").end, "deg")
    assert await hints_in(file.text) == [sentinel, unit]
    assert await hints_in("upperLimit = 90") == [unit]


async def test_a_closed_document_gets_nothing(editor):
    file = await editor.open(JOINT)
    file.close()
    assert await hover_at(editor, file) is None
    assert await editor.client.text_document_completion_async(types.CompletionParams(file.id, file.cursor)) is None


async def test_hints_are_asked_for_again_when_another_layer_changes(tmp_path):
    capabilities = client_capabilities("visual-studio-code")
    capabilities.workspace.inlay_hint = types.InlayHintWorkspaceClientCapabilities(refresh_support=True)
    async with start_editor(tmp_path.resolve(), capabilities) as editor:
        method = types.WORKSPACE_INLAY_HINT_REFRESH
        editor.client.protocol.fm.features[method] = editor._receiver(method)
        editor.write("main.usda", JOINT)
        scene = await editor.open("#usda 1.0\n(metersPerUnit = 1; subLayers = [@main.usda@])\n", "scene.usda")
        await editor.open(JOINT)
        editor.received[method].clear()
        scene.replace("metersPerUnit = 1", "metersPerUnit = 0.01")
        await editor.wait_for(lambda: editor.received[method])
