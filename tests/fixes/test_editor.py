"""Fixes in the editor: one edit for all the layers of a rename, and no preference for what the proof refuses."""

import shutil

from lsprotocol import types

from tests.fixes.test_reported_cases import CASES
from tests.server.client import start_editor


def edited_files(edit):
    return sorted(each.text_document.uri.rpartition("/")[2] for each in edit.document_changes)


async def test_the_editor_renames_across_layers_and_says_why_a_fix_is_unsafe(tmp_path):
    shutil.copytree(CASES / "fix-drops-base-value", tmp_path, dirs_exist_ok=True)
    async with start_editor(tmp_path, select=["NEWTON.DEP", "PHYSICS.MAS"]) as editor:
        tuned = await editor.open((tmp_path / "tuned.usda").read_text(), uri=(tmp_path / "tuned.usda").as_uri())
        (found,) = await tuned.codes("NEWTON.DEP.101")
        rename, fix_all = (await tuned.actions())[0], (await tuned.actions(only=["source.fixAll"]))[0]
        assert rename.is_preferred and edited_files(rename.edit) == edited_files(fix_all.edit)
        assert edited_files(rename.edit) == ["arm.usda", "tuned.usda"]

        # What an editor asks for by itself is proved only once it is chosen.
        context = types.CodeActionContext([], trigger_kind=types.CodeActionTriggerKind.Automatic)
        request = types.CodeActionParams(tuned.id, found.range, context)
        offer, *_ = await editor.client.text_document_code_action_async(request)
        assert not offer.edit and not offer.is_preferred
        assert (await editor.client.code_action_resolve_async(offer)).edit == rename.edit

        crate = await editor.open((CASES / "fix-breaks-variant/crate.usda").read_text())
        await crate.codes("PHYSICS.MAS.004")
        removal, *_ = await crate.actions()
        assert removal.title.startswith("Remove physics:density (unsafe: it changes") and not removal.is_preferred
        assert not await crate.actions(only=["source.fixAll"])
