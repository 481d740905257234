import asyncio

import pytest
from lsprotocol import types
from pygls.exceptions import JsonRpcException
from pytest_lsp import client_capabilities

from newton_lsp.syntax.parser.scanner import MAX_NESTING
from tests.harness import layer
from tests.ide.navigation.assets import ROBOT, binary, flattened, marked
from tests.server.client import File, start_editor

PHYSICS, GEOMETRY, MATERIALS = (f"Payload/{name}.usda" for name in ("Physics", "Geometry", "Materials"))


def write_robot(editor):
    """Its text layers, closed, by name."""
    binary(editor.folder, "Payload/Library.usdc", ROBOT["Payload/Library.usdc"])
    texts = {name: source for name, source in ROBOT.items() if name.endswith(".usda")}
    return {name: File(editor, editor.write(name, source), layer(source)) for name, source in texts.items()}


async def open_at(editor, name, before):
    return await editor.open(marked(ROBOT, name, before)[name], name)


async def test_definition_references_and_highlights(editor):
    files, client = write_robot(editor), editor.client
    file = await open_at(editor, PHYSICS, "body1 = </Robot/Geometry/ba")
    (link,) = await client.text_document_definition_async(types.DefinitionParams(file.id, file.cursor))
    assert (link.target_uri, link.target_selection_range) == (files[GEOMETRY].uri, files[GEOMETRY].range_of("base"))
    assert file.text_in(link.origin_selection_range) == "base"

    found = await client.text_document_references_async(
        types.ReferenceParams(context=types.ReferenceContext(True), text_document=file.id, position=file.cursor)
    )
    assert sorted(each.uri for each in found) == [files[name].uri for name in (GEOMETRY, MATERIALS, *[PHYSICS] * 3)]

    lit = await client.text_document_document_highlight_async(types.DocumentHighlightParams(file.id, file.cursor))
    kinds = types.DocumentHighlightKind
    assert [(file.text_in(each.range), each.kind) for each in lit] == [
        ("base", kinds.Write),
        *[("base", kinds.Read)] * 2,
    ]


async def test_rename_across_a_layered_robot(editor):
    files, client = write_robot(editor), editor.client
    before = flattened(editor.folder / "robot.usda")
    file = await open_at(editor, PHYSICS, 'over "ba')
    prepared = await client.text_document_prepare_rename_async(types.PrepareRenameParams(file.id, file.cursor))
    assert prepared == file.range_of("base")

    edit = await client.text_document_rename_async(types.RenameParams(file.id, file.cursor, "plinth"))
    versions = {each.text_document.uri: each.text_document.version for each in edit.document_changes}
    assert versions == {file.uri: 1, files[GEOMETRY].uri: None, files[MATERIALS].uri: None}
    for name in (PHYSICS, GEOMETRY, MATERIALS):
        files[name].take(edit)
        editor.write(name, files[name].text)
    assert flattened(editor.folder / "robot.usda") == before.replace("/base", "/plinth")


async def test_a_refused_rename_gives_its_reason(editor):
    write_robot(editor)
    file = await open_at(editor, MATERIALS, 'over "Surf')
    with pytest.raises(JsonRpcException, match=r"the binary layer Library\.usdc") as refused:
        await editor.client.text_document_prepare_rename_async(types.PrepareRenameParams(file.id, file.cursor))
    assert refused.value.code == types.LSPErrorCodes.RequestFailed
    with pytest.raises(JsonRpcException, match="already has a prim at /Robot/Geometry"):
        position = file.range_of('Materials"').start
        await editor.client.text_document_rename_async(types.RenameParams(file.id, position, "Geometry"))


async def test_links_symbols_and_ranges(editor):
    files, client = write_robot(editor), editor.client
    file = await open_at(editor, GEOMETRY, 'Xform "ba')
    (link,) = await client.text_document_document_link_async(types.DocumentLinkParams(file.id))
    assert (file.text_in(link.range), link.target) == (
        "./Library.usdc",
        (editor.folder / "Payload/Library.usdc").as_uri(),
    )

    (robot,) = await client.text_document_document_symbol_async(types.DocumentSymbolParams(file.id))
    assert (robot.name, robot.detail, [each.name for each in robot.children]) == ("Robot", "Xform", ["Geometry"])

    (joint,) = await client.workspace_symbol_async(types.WorkspaceSymbolParams("should"))
    assert joint.location == types.Location(files[PHYSICS].uri, files[PHYSICS].range_of("shoulder"))

    folds = await client.text_document_folding_range_async(types.FoldingRangeParams(file.id))
    assert [(each.start_line, each.end_line) for each in folds] == [(2, 9), (3, 8), (4, 7), (5, 6)]

    (grown,) = await client.text_document_selection_range_async(types.SelectionRangeParams(file.id, [file.cursor]))
    assert (file.text_in(grown.range), file.text_in(grown.parent.range)) == ("base", '"base"')


async def test_an_untitled_half_typed_document(editor):
    files = write_robot(editor)
    source = 'def "W" {\n    def "r" (references = @robot.usda@) {}\n    /* 😀 */ rel half = </W/r/Geometry/base$0\n'
    file = await editor.open(source, uri="untitled:Untitled-1")
    (link,) = await editor.client.text_document_definition_async(types.DefinitionParams(file.id, file.cursor))
    assert link.target_uri == files[GEOMETRY].uri
    file.take(
        await editor.client.text_document_rename_async(types.RenameParams(file.id, file.range_of('r"').start, "é"))
    )
    assert file.text == layer(source).replace("$0", "").replace('"r"', '"é"').replace("/r/", "/é/")


async def test_a_plain_client_gets_locations_and_a_flat_outline(tmp_path):
    capabilities = client_capabilities("visual-studio-code")
    capabilities.text_document.document_symbol.hierarchical_document_symbol_support = False
    capabilities.text_document.definition.link_support = False
    async with start_editor(tmp_path.resolve(), capabilities) as editor:
        file = await editor.open('def "W" { def "child" { rel r = </W/chi$0ld>; } }')
        symbols = await editor.client.text_document_document_symbol_async(types.DocumentSymbolParams(file.id))
        assert [(each.name, each.container_name) for each in symbols] == [("W", None), ("child", "W"), ("r", "child")]
        found = await editor.client.text_document_definition_async(types.DefinitionParams(file.id, file.cursor))
        assert list(found) == [types.Location(file.uri, file.range_of("child"))]


async def test_the_deepest_nesting_can_be_sent(editor):
    file = await editor.open('def "a" {\n' * MAX_NESTING + "rel r = </a/a$0>\n" + "}\n" * MAX_NESTING)
    async with asyncio.timeout(20):
        (top,) = await editor.client.text_document_document_symbol_async(types.DocumentSymbolParams(file.id))
        (grown,) = await editor.client.text_document_selection_range_async(
            types.SelectionRangeParams(file.id, [file.cursor])
        )
    assert (top.children[0].name, file.text_in(grown.parent.range)) == ("a", "/a/a")
