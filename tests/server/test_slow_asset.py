"""An asset that keeps OpenUSD busy holds up no other file."""

from lsprotocol import types

BAD_MASS = 'def Sphere "ball" (prepend apiSchemas = ["PhysicsMassAPI"])\n{\n    float physics:mass = -1\n}\n'


def nested_instances(depth):
    """Each level instances the one below it ten times."""
    text = f'def Xform "World" (references = </Level{depth}>) {{}}\nclass "Level0" {{}}\n'
    for level in range(1, depth + 1):
        arcs = f"instanceable = true; references = </Level{level - 1}>"
        copies = "".join(f'def Xform "copy{number}" ({arcs}) {{}}\n' for number in range(10))
        text += f'class "Level{level}" {{\n{copies}}}\n'
    return text


async def test_other_files_are_checked_and_edited_while_an_asset_hangs(editor):
    ball = await editor.open(BAD_MASS, "ball.usda")
    [before] = await ball.diagnostics()
    text = "#usda 1.0\n" + nested_instances(8)
    endless = types.TextDocumentItem(editor.write("endless.usda", text), "usd", 1, text)
    editor.client.text_document_did_open(types.DidOpenTextDocumentParams(endless))
    await editor.client.workspace_symbol_async(types.WorkspaceSymbolParams("nothing"))  # By now its check has begun.
    for old, new in (("-1", "-2"), ("-2", "-3")):
        ball.replace(old, new)
        [after] = await ball.diagnostics()
        assert after.code == before.code and f"is {new};" in after.message
    assert endless.uri not in editor.published
