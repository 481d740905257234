"""One action repairs a finding everywhere in the file, and nothing else."""

from lsprotocol import types
from pytest_lsp import client_capabilities

from tests.harness import layer
from tests.server.client import start_editor

JOINTS = """
    def PhysicsRevoluteJoint "hip" (prepend apiSchemas = ["NewtonJointAPI"])
    {
        float newton:armature = -0.5
        float newton:damping = -3
        uniform token physics:axis = "z"
    }
    def PhysicsRevoluteJoint "knee" (prepend apiSchemas = ["NewtonJointAPI"])
    {
        float newton:armature = -0.25
        uniform token physics:axis = "z"
    }
"""
ONLY = ["SCHEMA", "NEWTON.DJ.002"]


async def fix_alike(file, text):
    actions = await file.actions(file.range_of(text), ["quickfix"])
    return [action for action in actions if action.title.startswith("Fix all")]


async def test_the_edit_is_worked_out_when_the_action_is_chosen(tmp_path):
    async with start_editor(tmp_path, select=ONLY) as editor:
        file = await editor.open(JOINTS)
        assert await fix_alike(file, "-3") == []
        for text, title in (
            ('"z"', "Fix all 2 like this in the file"),
            ("-0.5", "Fix all 2 like this in the file (unsafe)"),
        ):
            (action,) = await fix_alike(file, text)
            assert (action.title, action.edit) == (title, None)
            file.take((await editor.client.code_action_resolve_async(action)).edit)
        assert file.text == layer(JOINTS).replace('"z"', '"Z"').replace("-0.", "0.")


async def test_a_client_that_resolves_nothing_gets_the_edit_at_once(tmp_path):
    capabilities = client_capabilities("visual-studio-code")
    capabilities.text_document.code_action.resolve_support = None
    async with start_editor(tmp_path, capabilities, select=ONLY) as editor:
        file = await editor.open(JOINTS)
        (action,) = await fix_alike(file, "-0.25")
        assert action.kind == types.CodeActionKind.QuickFix
        file.take(action.edit)
        assert file.text == layer(JOINTS).replace("-0.", "0.")
