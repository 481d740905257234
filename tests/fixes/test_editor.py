"""Fixes in the editor: one edit for all the layers of a rename, and no preference for what the proof refuses."""

import shutil

from lsprotocol import types

from tests.fixes.test_proof import MASS, with_variants
from tests.fixes.test_reported_cases import CASES
from tests.harness import layer
from tests.server.client import start_editor


def edited_files(edit):
    return sorted(each.text_document.uri.rpartition("/")[2] for each in edit.document_changes)


async def test_the_editor_renames_across_layers_and_says_why_a_fix_is_unsafe(tmp_path):
    shutil.copytree(CASES / "fix-drops-base-value", tmp_path, dirs_exist_ok=True)
    async with start_editor(tmp_path, select=["NEWTON.DEP", "SCHEMA.001"]) as editor:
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

        crate = await editor.open(layer(with_variants("crate", "float physics:Mass = 9", m=["", MASS])))
        await crate.codes("SCHEMA.001")
        rename, *_ = await crate.actions()
        assert rename.title.startswith("Rename to physics:mass (unsafe: it ") and not rename.is_preferred
        assert not await crate.actions(only=["source.fixAll"])
