"""Asset paths when the editor moves files."""

from pathlib import Path

import pytest
from lsprotocol import types
from pygls.uris import to_fs_path

from tests.server.client import File
from tests.server.test_binary import export

FILES = {
    "robot.usda": 'def "a" (references = [@parts/arm.usda@</arm>, @omniverse://h/parts/arm.usda@]) {} # @parts/a@',
    "parts/arm.usda": 'def "arm" (payload = @./hand.usda@) { asset[] a = [@../skin.<UDIM>.png@, @OmniPBR.mdl@] }',
    "parts/hand.usda": 'def "hand" {}',
}


async def changes_of_move(editor, old, new):
    """Return each asset path that the move changes, by its file."""
    move = types.FileRename((editor.folder / old).as_uri(), (editor.folder / new).as_uri())
    edit = await editor.client.workspace_will_rename_files_async(types.RenameFilesParams([move]))
    changes = {}
    for each in edit.document_changes if edit else ():
        path = Path(to_fs_path(each.text_document.uri))
        file = File(editor, "", path.read_text())
        changes[path.name] = {file.text_in(edit.range): edit.new_text for edit in each.edits}
    return changes


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("parts/hand.usda", "parts/claw.usda", {"arm.usda": {"@./hand.usda@": "@./claw.usda@"}}),
        (
            "parts/arm.usda",
            "arm 2.usda",
            {
                "robot.usda": {"@parts/arm.usda@": "@./arm 2.usda@"},
                "arm.usda": {"@./hand.usda@": "@./parts/hand.usda@", "@../skin.<UDIM>.png@": "@./skin.<UDIM>.png@"},
            },
        ),
        (
            "parts",
            "lib/links",
            {
                "robot.usda": {"@parts/arm.usda@": "@./lib/links/arm.usda@"},
                "arm.usda": {"@../skin.<UDIM>.png@": "@../../skin.<UDIM>.png@"},
            },
        ),
        ("robot.usda", "cell.usda", {}),
    ],
)
async def test_a_move_changes_the_paths_to_a_layer_and_its_own(editor, old, new, expected):
    for name, text in FILES.items():
        editor.write(name, text)
    assert await changes_of_move(editor, old, new) == expected
    assert editor.messages == []


async def test_a_binary_layer_that_would_break_is_named(editor):
    editor.write("parts/hand.usda", FILES["parts/hand.usda"])
    export(editor.folder / "parts" / "arm.usd", 'def "arm" (payload = @./hand.usda@) {}')
    assert (await changes_of_move(editor, "parts", "links"), editor.messages) == ({}, [])
    for old in ("parts/hand.usda", "parts/arm.usd"):
        assert await changes_of_move(editor, old, "moved.usd") == {}
    assert editor.messages == ["This move breaks asset paths in the binary layer arm.usd, which cannot be edited."] * 2


async def test_a_missing_layer_is_found_elsewhere_in_the_workspace(editor):
    for name in ("old/hand.usda", "lib/parts/hand.usda"):
        editor.write(name, FILES["parts/hand.usda"])
    file = await editor.open('def "a" (references = @parts/hand.usda@) {}\ndef "b" (references = @parts/hand.usda@) {}')
    actions = await file.actions(file.range_of("parts/hand"), only=["quickfix"])
    assert [each.title for each in actions[:2]] == ["Change to ./lib/parts/hand.usda", "Change to ./old/hand.usda"]
    file.take(actions[0].edit)
    await file.codes()
