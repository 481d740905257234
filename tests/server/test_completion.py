from lsprotocol import types
from pytest_lsp import client_capabilities

from tests.server.client import start_editor

MESH = """
    def Mesh "hull" (prepend apiSchemas = ["PhysicsCollisionAPI"])
    {
        string note = "😀"; float sdfMax$0
    }
"""


async def items_at(editor, file):
    found = await editor.client.text_document_completion_async(types.CompletionParams(file.id, file.cursor))
    return {item.label: item for item in found.items}


async def test_a_snippet_with_its_api_and_lazy_documentation(editor):
    file = await editor.open(MESH)
    item = (await items_at(editor, file))["newton:sdfMaxResolution"]
    assert item.insert_text_format == types.InsertTextFormat.Snippet
    assert item.text_edit.new_text == "uniform int newton:sdfMaxResolution = ${1:64}"
    assert file.text_in(item.text_edit.range) == "float sdfMax"
    assert [edit.new_text for edit in item.additional_text_edits] == [', "NewtonSDFCollisionAPI"']
    assert item.documentation is None
    resolved = await editor.client.completion_item_resolve_async(item)
    assert resolved.documentation.kind == types.MarkupKind.Markdown
    assert "a positive multiple of 8" in resolved.documentation.value


async def test_plain_text_for_a_client_without_snippets(tmp_path):
    capabilities = client_capabilities("visual-studio-code")
    plain = types.ClientCompletionItemOptions(documentation_format=[types.MarkupKind.PlainText])
    capabilities.text_document.completion = types.CompletionClientCapabilities(completion_item=plain)
    async with start_editor(tmp_path.resolve(), capabilities) as editor:
        file = await editor.open(MESH)
        item = (await items_at(editor, file))["newton:sdfMaxResolution"]
        assert item.insert_text_format is None
        file.apply([item.text_edit, *item.additional_text_edits])
        assert '"😀"; uniform int newton:sdfMaxResolution = 64\n' in file.text
        assert '["PhysicsCollisionAPI", "NewtonSDFCollisionAPI"]' in file.text
        resolved = await editor.client.completion_item_resolve_async(item)
        assert resolved.documentation.kind == types.MarkupKind.PlainText


async def test_the_newest_text_counts_in_an_untitled_document(editor):
    file = await editor.open('def Xform "a"\n{\n    $0\n}\n', uri="untitled:Untitled-1")
    file.replace("Xform", "PhysicsRevoluteJoint")
    assert "physics:lowerLimit" in await items_at(editor, file)


async def test_an_unknown_item_resolves_to_itself(editor):
    await items_at(editor, await editor.open(MESH))
    for data in (None, 3, "", "property a b", "schema Nothing ", "field nothing "):
        resolved = await editor.client.completion_item_resolve_async(types.CompletionItem("x", data=data))
        assert (resolved.label, resolved.documentation) == ("x", None)


async def test_accepting_api_schemas_opens_the_list_of_apis(editor):
    file = await editor.open('def Cube "a" (\n    apiS$0\n)\n{\n}\n')
    item = (await items_at(editor, file))["apiSchemas"]
    assert item.text_edit.new_text == 'prepend apiSchemas = ["${1}"]'
    assert item.command.command == "editor.action.triggerSuggest"
