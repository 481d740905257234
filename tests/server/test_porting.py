"""Port to Newton, from the editor's command to the model that real Newton builds."""

import math

import pytest
from lsprotocol import types

from newton_lsp.server.porting import PORT
from tests.harness import layer
from tests.rules.newton.engine import build
from tests.server.client import start_editor
from tests.usda import arm

TUNING = """
float physxJoint:jointFriction = 0.4
float physxJoint:maxJointVelocity = 100
float physxJoint:armature = 0.02
float physxJointAxis:angular:staticFrictionEffort = 0.3
float physxJointAxis:angular:dynamicFrictionEffort = 0.3
float physxJointAxis:angular:viscousFrictionCoefficient = 0.01
float physxJointAxis:angular:maxJointVelocity = 120
float physics:breakForce = 50
"""
ROBOT = layer(arm(TUNING, "PhysxJointAPI PhysxJointAxisAPI:angular"))


async def test_a_ported_asset_needs_no_physx_resolver(tmp_path):
    async with start_editor(tmp_path) as editor:
        edits = []

        def apply_edit(params):
            edits.append(params.edit)
            return types.ApplyWorkspaceEditResult(applied=True)

        editor.client.protocol.fm.features[types.WORKSPACE_APPLY_EDIT] = apply_edit
        robot = await editor.open(ROBOT, name="robot.usda")
        cell = await editor.open("#usda 1.0\n(\n    subLayers = [@./robot.usda@]\n)\n")
        assert await editor.command(PORT, cell.uri) == {"files": 1, "fixes": 4}
        robot.take(edits[0])
        assert await editor.command(PORT, cell.uri) == {"files": 0, "fixes": 0}

    assert all(line in robot.text for line in TUNING.splitlines())
    builder, _ = build(robot.text)
    tuning = [getattr(builder, f"joint_{name}")[-1] for name in ("friction", "armature", "damping", "velocity_limit")]
    assert tuning == pytest.approx([0.3, 0.02, math.degrees(0.01), math.radians(120)])


async def test_it_is_offered_beside_a_finding_that_it_fixes(tmp_path):
    async with start_editor(tmp_path, target="newton") as editor:
        robot = await editor.open(ROBOT)
        await robot.diagnostics(lambda found: any(each.code == "NEWTON.PX.101" for each in found))

        async def titles(text):
            return [action.title for action in await robot.actions(robot.range_of(text))]

        assert "Port to Newton: make all such fixes in this asset" in await titles("staticFrictionEffort")
        assert not any(title.startswith("Port") for title in await titles("breakForce"))
        (action,) = await robot.actions(only=["source.portToNewton"])
        # lsprotocol reads any action that has a command as a bare command, with that field turned into text.
        assert action.title == "Port to Newton" and PORT in str(action.command) and robot.uri in str(action.command)
