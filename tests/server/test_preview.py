"""The requests of the 3D view."""

import base64
import math
import struct
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pytest
from lsprotocol import converters, types
from pxr import Sdf
from pygls.exceptions import JsonRpcException, JsonRpcInvalidParams

from tests.harness import layer

ARM = (Path(__file__).parents[2] / "examples" / "arm.usda").read_text()
WEDGE = """
def Mesh "wedge" (prepend apiSchemas = ["PhysicsCollisionAPI"]) {
    point3f[] points = [(0, 0, 0), (1, 0, 0), (0, 1, 0), (0, 0, 1)]
    int[] faceVertexCounts = [3, 3, 3, 3]
    int[] faceVertexIndices = [0, 2, 1, 0, 1, 3, 1, 2, 3, 0, 3, 2]
    token visibility = "invisible"
    double3 xformOp:translate = (0, 0, 5)
    uniform token[] xformOpOrder = ["xformOp:translate"]
}
"""


@dataclass
class PlainReply:
    id: str
    jsonrpc: str
    result: Any


class View:
    """Asks for drawings as the extension does. The replies are plain JSON, since prim paths are no Python names."""

    def __init__(self, file):
        self.file, self.known = file, None
        protocol = file.editor.client.protocol
        typed = protocol.get_result_type
        protocol.get_result_type = lambda method: typed(method) or PlainReply

    async def ask(self, method, **params):
        request = {"textDocument": {"uri": self.file.uri}, **params}
        return await self.file.editor.client.protocol.send_request_async(f"newton-lsp/{method}", request)

    async def update(self, **params):
        update = await self.ask("drawing", known=self.known, **params)
        self.known = update.get("revision", self.known)
        return update

    async def source(self, prim, part=None):
        """Return the name of the file, and the line, that a click leads to."""
        location = await self.ask("source", prim=prim, part=part)
        path = Path(location["uri"].removeprefix("file://"))
        return path.name, path.read_text().splitlines()[location["range"]["start"]["line"]].strip()


async def test_a_view_gets_everything_once_and_then_only_changes(editor):
    file = await editor.open(ARM + WEDGE)
    view = View(file)
    first = await view.update()
    assert (first["full"], first["up_axis"], first["engine"], first["messages"]) == (True, "Z", "Newton", [])
    assert len(first["prims"]) == 7
    (mesh,) = first["meshes"].values()
    assert sorted(struct.unpack("<12f", base64.b64decode(mesh["points"]))) == [0] * 9 + [1] * 3

    file.replace("radius = 0.03", "radius = 0.05")
    update = await view.update()
    assert (update["full"], list(update["prims"]), update["meshes"]) == (False, ["/World/Arm/Fore"], {})
    assert update["prims"]["/World/Arm/Fore"][1]["size"] == [0.05, 0.05, 0.15]

    file.replace("(0, 0, 5)", "(0, 0, 6)")
    update = await view.update()
    assert (list(update["prims"]), update["meshes"]) == (["/wedge"], {})

    file.replace("radius = 0.05", "radius = ")
    assert await view.update() == {"held": True}
    file.replace("radius = \n", "radius = 0.05\n")
    assert (await view.update())["prims"] == {}

    file.replace(file.text[file.text.index('def Mesh "wedge"') :], "")
    update = await view.update()
    assert (update["prims"], list(update["meshes"].values())) == ({"/wedge": []}, [None])
    assert (await view.ask("drawing", known="of another server"))["full"]
    with pytest.raises(JsonRpcInvalidParams):
        await view.update(variants=[{"prim": 3}])


async def test_a_start_pose_is_written_within_the_limits(editor):
    file = await editor.open(ARM)
    view = View(file)
    edit = await view.ask("startPose", positions=[{"joint": "/World/Arm/Elbow", "axis": "angular", "position": 9}])
    file.take(converters.get_converter().structure(edit, types.WorkspaceEdit))
    assert "float newton:angular:position = 135" in file.text
    assert "float drive:angular:physics:targetPosition = 135" in file.text
    (axis,) = (await view.update())["prims"]["/World/Arm/Elbow"][0]["axes"]
    assert (axis["posed"], axis["start"]) == pytest.approx((0, math.radians(135)))
    with pytest.raises(JsonRpcException, match="no joint /World "):
        await view.ask("startPose", positions=[{"joint": "/World", "axis": "angular", "position": 0}])


async def test_links_lead_across_text_and_binary_layers(editor):
    editor.write("links.usda", ARM)
    binary = Sdf.Layer.CreateAnonymous(".usda")
    binary.ImportFromString(ARM)
    binary.Export(str(editor.folder / "links.usdc"))
    file = await editor.open("""
def "text" (references = @links.usda@) {
    over "Arm" {
        over "Upper" {$0}
        over "Fore" {
            double radius = 0.07
        }
        over "Elbow" {
            point3f physics:localPos0 = (0, 0, 0.3)
        }
    }
}
def "binary" (references = @links.usdc@; instanceable = true) {}
""")
    view = View(file)
    assert len((await view.update())["prims"]) == 12
    assert await view.source("/text/Arm/Upper", "collider") == ("links.usda", "double radius = 0.04")
    assert await view.source("/text/Arm/Fore", "collider") == ("main.usda", "double radius = 0.07")
    assert await view.source("/text/Arm/Upper") == ("links.usda", 'def Capsule "Upper" (')
    name, line = await view.source("/binary/Arm/Upper", "collider")
    assert (name, line.startswith('def "binary"')) == ("main.usda", True)
    assert await view.ask("source", prim="/absent") is None
    assert await view.ask("primAt", position={"line": file.cursor.line, "character": 14}) == "/text/Arm/Upper"
    findings = await view.ask("primFindings")
    assert ("PHYSICS.JT.008", "/text/Arm/Elbow") in [(each["code"], each["prims"][0]) for each in findings]
    edit = await view.ask("startPose", positions=[{"joint": "/binary/Arm/Elbow", "axis": "angular", "position": 1}])
    file.take(converters.get_converter().structure(edit, types.WorkspaceEdit))
    assert (await view.update())["prims"]["/binary/Arm/Elbow"][0]["axes"][0]["start"] == pytest.approx(1)


async def test_a_view_chooses_a_variant_and_follows_its_edits(editor):
    file = await editor.open("""
def Sphere "ball" (variants = {string size = "small"}; variantSets = "size") {
    variantSet "size" = {
        "small" { double radius = 1
        }
        "large" { double radius = 2
        }
    }
}
""")
    view = View(file)
    small = await view.update()
    assert small["variant_sets"] == [
        {"prim": "/ball", "name": "size", "variants": ["large", "small"], "selected": "small"}
    ]
    large = [{"prim": "/ball", "name": "size", "selected": "large"}]
    radius = small["prims"]["/ball"][0]["size"][0]
    assert (await view.update(variants=large))["prims"]["/ball"][0]["size"][0] == 2 * radius
    file.replace("radius = 2", "radius = 3")
    assert (await view.update(variants=large))["prims"]["/ball"][0]["size"][0] == 3 * radius


async def test_an_empty_stage_and_a_missing_layer_are_named(editor):
    view = View(await editor.open(layer('def "part" (references = @gone.usda@) {}')))
    assert (await view.update())["messages"] == [
        "The layer gone.usda does not exist, so its content is not drawn.",
        "There is nothing to draw: the stage has no shape, body, joint or deformable.",
    ]


async def test_a_syntax_error_holds_only_a_picture_of_the_same_asset(editor):
    known = (await View(await editor.open(ARM)).update())["revision"]
    broken = await editor.open('def Sphere "ball" {\n    double radius =\n}', "other.usda")
    assert (await View(broken).ask("drawing", known=known))["prims"]["/ball"]


async def test_colliders_that_cannot_be_drawn_are_named(editor):
    group = 'def Xform "group" (apiSchemas = ["PhysicsCollisionAPI"]) {\n def Cube "box" {}\n}'
    view = View(await editor.open(f'def Xform "link" (apiSchemas = ["PhysicsRigidBodyAPI"]) {{\n{group}\n}}'))
    (message,) = (await view.update())["messages"]
    assert message.startswith("1 collider is on a group")
