"""An arm of two links that swings in a level plane, and a hand to mount on it."""

import contextlib

from lsprotocol import types

from tests.server.client import start_editor
from tests.usda import joint, placed, prim

HEADER = '#usda 1.0\n(\n    defaultPrim = "{}"\n    metersPerUnit = 1\n    upAxis = "Z"\n)\n'


def link(name, position, *children, size=0.1):
    shape = prim("Cube", "shape", f"double size = {size}", apis="Collision")
    return prim("Xform", name, placed(position), shape, *children, apis="RigidBody")


def hinge(name, parent, child, stiffness, damping, max_force, axis="Z"):
    settings = f"""
uniform token physics:axis = "{axis}"
point3f physics:localPos0 = (0.15, 0, 0)
point3f physics:localPos1 = (-0.15, 0, 0)
float physics:lowerLimit = -120
float physics:upperLimit = 120
float drive:angular:physics:stiffness = {stiffness}
float drive:angular:physics:damping = {damping}
float drive:angular:physics:maxForce = {max_force}"""
    return joint(name, f"/arm/{parent}", f"/arm/{child}", settings, apis="PhysicsDriveAPI:angular")


def arm(stiffness=600000, damping=60000, max_force=500, axis="Z"):
    """Return the layer's text. The gains are an importer's, unless others are given."""
    site = prim(
        "Sphere", "flange", "double radius = 0.01", placed((0.05, 0, 0), (0.70711, 0, 0.70711, 0)), apis="NewtonSiteAPI"
    )
    return HEADER.format("arm") + prim(
        "Xform",
        "arm",
        link("base", (0, 0, 0)),
        link("upper", (0.3, 0, 0)),
        link("fore", (0.6, 0, 0), site),
        joint("anchor", "", "/arm/base", type="Fixed"),
        hinge("shoulder", "base", "upper", stiffness, damping, max_force, axis),
        hinge("elbow", "upper", "fore", stiffness, damping, max_force, axis),
        apis="ArticulationRoot",
    )


HAND = HEADER.format("hand") + prim(
    "Xform",
    "hand",
    link("palm", (0, 0, 0), size=0.02),
    link("finger", (0.03, 0, 0), size=0.02),
    joint(
        "anchor",
        "",
        "/hand/palm",
        "bool newton:selfCollisionEnabled = false",
        type="Fixed",
        apis="ArticulationRoot NewtonArticulationRootAPI",
    ),
    joint("knuckle", "/hand/palm", "/hand/finger", "point3f physics:localPos0 = (0.03, 0, 0)"),
)


@contextlib.asynccontextmanager
async def applying_editor(folder, **settings):
    """Start an editor that accepts the server's edits, and collects them in its `edits`."""
    async with start_editor(folder, **settings) as editor:
        editor.edits = []

        def apply_edit(params):
            editor.edits.append(params.edit)
            return types.ApplyWorkspaceEditResult(applied=True)

        editor.client.protocol.fm.features[types.WORKSPACE_APPLY_EDIT] = apply_edit
        yield editor
