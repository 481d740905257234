"""The actions that give a prim its physics, each as before and after. No result may have a finding."""

import newton
import pytest

from newton_lsp.base.findings import Site
from newton_lsp.physics.dynamics.joint import dynamics_at
from newton_lsp.rules.authoring import authoring_actions
from newton_lsp.syntax.address import Address
from newton_lsp.syntax.document import Document
from newton_lsp.syntax.edit.text_edits import edits_for
from newton_lsp.syntax.text import apply_edits
from tests.harness import findings, layer
from tests.physics.dynamics.rigs import InMuJoCo, newton_model
from tests.physics.scenes import scene_of
from tests.usda import body, joint, placed, prim, robot

TARGETS = ("auto", "newton", "physx", "both")
WEDGE = (
    "point3f[] points = [(0, 0, 0), (0.1, 0, 0), (0, 0.1, 0), (0, 0, 0.1)]",
    "int[] faceVertexCounts = [3, 3, 3, 3]",
    "int[] faceVertexIndices = [0, 2, 1, 0, 1, 3, 0, 3, 2, 1, 2, 3]",
)
SHEET = (
    "point3f[] points = [(0, 0, 1), (1, 0, 1), (1, 0, 2), (0, 0, 2)]",
    "int[] faceVertexCounts = [4]",
    "int[] faceVertexIndices = [0, 1, 2, 3]",
)
TET = (WEDGE[0], "int4[] tetVertexIndices = [(0, 1, 2, 3)]")
TURNED = (
    "double3 xformOp:translate = (1, 0, 3)",
    "float xformOp:rotateX = 90",
    "float3 xformOp:scale = (0.5, 0.25, 0.1)",
    'uniform token[] xformOpOrder = ["xformOp:translate", "xformOp:rotateX", "xformOp:scale"]',
)


def world(*prims):
    return layer(prim("Xform", "W", *prims))


def actions(text, path, **options):
    """Return the text after each action on the prim, by title."""
    target = scene_of(text, **options).prim(path)
    found = authoring_actions(target, Site(target.specs[0].layer, Address(target.specs[0].path)))
    return {each.title: apply_edits(text, edits_for(Document.parse(text), each.changes)) for each in found}


def after(text, path, title, targets=TARGETS, **options):
    """Take the one action whose title starts so. It must leave no finding, and not be offered again."""
    (result,) = (each for name, each in actions(text, path, **options).items() if name.startswith(title))
    for target in targets:
        assert [each.message for each in findings(result, target=target, **options)] == [], result
    assert not any(name.startswith(title) for name in actions(result, path, **options))
    return result


def test_a_shape_becomes_a_body_and_its_own_collider():
    before = world(prim("Cube", "a"))
    apis = '"a" (\n        prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI"]\n    )'
    assert after(before, "/W/a", "Make it a rigid body") == before.replace('"a"', apis)


def test_a_group_collides_by_its_shapes():
    before = world(prim("Xform", "a", prim("Sphere", "ball"), prim("Mesh", "wedge", *WEDGE)))
    result = after(before, "/W/a", "Make it a rigid body, with colliders on its 2 shapes")
    assert 'uniform token physics:approximation = "convexHull"' in result
    model, _ = newton_model(result)
    assert (model.body_count, model.shape_count) == (1, 2)


def test_a_shape_that_cannot_collide_gets_a_box_around_it():
    before = world(prim("Xform", "a", *TURNED, prim("Sphere", "egg", placed((0, 2, 0)))))
    result = after(before, "/W/a", "Make it a rigid body, with a box collider")
    assert "double3 xformOp:translate = (0, 2, 0)\n            float3 xformOp:scale = (2, 2, 2)" in result


@pytest.mark.parametrize("inside", ["", "\n", " float physics:mass = 1; ", "\r\n"])
def test_an_empty_body_gets_a_small_box(inside):
    before = layer(f'def Xform "a" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsMassAPI"]) {{{inside}}}\n')
    assert newton_model(after(before, "/a", "Add a box collider"))[0].body_mass.numpy() == pytest.approx([1])


@pytest.mark.parametrize(("apis", "is_hull"), [("", False), ("RigidBody", True)])
def test_only_a_moving_mesh_becomes_a_hull(apis, is_hull):
    before = world(prim("Xform", "a", prim("Mesh", "m", *WEDGE), apis=apis))
    assert ("convexHull" in after(before, "/W/a/m", "Add a collider")) == is_hull


@pytest.mark.parametrize(("type", "arrays", "title"), [("Mesh", SHEET, "cloth"), ("TetMesh", TET, "a soft body")])
def test_a_mesh_becomes_deformable_and_is_pinned_where_it_is(type, arrays, title):
    before = world(prim(type, "a", *arrays, placed((5, 0, 0))))
    targets = ("auto", "newton", "both")
    pinned = after(after(before, "/W/a", f"Make it {title}", targets), "/W/a", "Pin it", targets)
    assert ("coords1 = [(6, 0, 2), (5, 0, 2)]" if type == "Mesh" else "coords1 = [(5, 0, 0.1)]") in pinned
    model, _ = newton_model(pinned)
    assert (model.particle_count, model.body_count) == (4, 1)
    assert model.body_q.numpy()[0, :3].tolist() == [0, 0, 0]
    assert not any(title in name for name in actions(before, "/W/a", target="physx"))
    assert not any(title in name for name in actions(before, "/W/a", solver="mujoco"))


def test_cloth_at_the_top_of_a_file_is_pinned_too():
    cloth = after(layer(prim("Mesh", "a", *SHEET)), "/a", "Make it cloth", ["newton"])
    assert '}\n\ndef Xform "a_anchor" (\n    prepend' in after(cloth, "/a", "Pin it", ["newton"])


def test_a_cable_is_pinned_by_its_first_point():
    arrays = "int[] curveVertexCounts = [3]", "point3f[] points = [(0, 0, 1), (1, 0, 1), (2, 0, 1)]"
    cable = prim("BasisCurves", "a", 'uniform token type = "linear"', *arrays, apis="CurvesDeformableSim Collision")
    result = after(world(cable), "/W/a", "Pin it to the world by 1 point", ["newton"])
    assert newton.JointType.BALL in newton_model(result)[0].joint_type.numpy()
    assert "physics:coords1 = [(0, 0, 1)]" in result


@pytest.mark.parametrize("title", ["cloth", "cable"])
def test_a_pin_goes_along_when_a_scene_moves_the_asset(title):
    arrays = "int[] curveVertexCounts = [3]", "point3f[] points = [(0, 0, 1), (1, 0, 1), (2, 0, 1)]"
    text = world(
        prim("BasisCurves", "a", 'uniform token type = "linear"', *arrays, apis="CurvesDeformableSim Collision")
    )
    if title == "cloth":
        text = after(world(prim("Mesh", "a", *SHEET)), "/W/a", "Make it cloth", ["newton"])
    moved = text.replace('def Xform "W" {', f'def Xform "W" {{\n{placed((0, 7, 0))}')
    assert moved != text
    assert "(0, 0, " in after(moved, "/W/a", "Pin it", ["newton"]).partition("coords1")[2]
    scene = f'def "copy" (references = @asset.usda@</W>) {{\n{placed((5, 0, 0))}\n}}'
    assert findings(scene, files={"asset.usda": after(text, "/W/a", "Pin it", ["newton"])}) == []


@pytest.mark.parametrize("type", ["revolute", "prismatic", "fixed"])
def test_bodies_are_pinned_and_joined_where_they_are(type):
    before = world(body("a", *TURNED), body("b", "double size = 0.2", placed((2, 1, 3))))
    result = after(after(before, "/W/a", "Pin it"), "/W/b", f"Join it to a with a {type} joint")
    assert "physics:localPos0 = (2, 0, -10)" in result
    assert 'def Xform "W" (\n    prepend apiSchemas = ["PhysicsArticulationRootAPI"]' in result
    model, _ = newton_model(result)
    assert (model.articulation_count, model.joint_count) == (1, 2)


def test_links_keep_their_contact_reports_when_a_joint_takes_their_root_away():
    links = body("b", placed((3, 0, 0))), body("c", placed((6, 0, 0))), joint("j", "/W/arm/b", "/W/arm/c")
    threshold = "float physxContactReport:threshold = 0.5"
    arm = prim("Xform", "arm", threshold, *links, apis="ArticulationRoot PhysxContactReportAPI")
    scene = scene_of(actions(world(body("a"), arm), "/W/arm/b")["Join it to a with a fixed joint"])
    reporting = {each.path: each.get("physxContactReport:threshold") for each in scene.prims("PhysxContactReportAPI")}
    assert reporting == {"/W/arm/b": 0.5, "/W/arm/c": 0.5}


def test_a_referenced_layer_names_bodies_in_its_own_paths():
    scene = scene_of(layer(prim("Xform", "arm", body("a"), body("b")) + 'def "copy" (references = </arm>) {}'))
    target = scene.prim("/copy/b")
    found = authoring_actions(target, Site(target.specs[0].layer, Address("/arm/b")))
    assert {each.changes[0].properties[0].value for each in found if each.title.startswith("Join")} == {"/arm/a"}


def chain(type):
    """Return a light link between a fixed base and a heavy one, which makes a drive hard to keep stable."""
    axis = 'uniform token physics:axis = "Y"'
    links = [
        body(name, f"double size = {size}", placed((0.3 * index, 0, 0)))
        for index, (name, size) in enumerate({"a": 0.1, "b": 0.03, "c": 0.2}.items())
    ]
    joints = [
        joint(a + b, f"/r/{a}", f"/r/{b}", axis, "point3f physics:localPos1 = (-0.3, 0, 0)", type=type)
        for a, b in ("ab", "bc")
    ]
    return layer(robot(*links, joint("mount", "", "/r/a", type="Fixed"), *joints))


@pytest.mark.parametrize("type", ["Revolute", "Prismatic"])
def test_a_new_drive_is_critically_damped_and_holds_its_links(type):
    result = after(after(chain(type), "/r/ab", "Add a drive"), "/r/bc", "Add a drive")
    (row,) = dynamics_at(scene_of(result).prim("/r/ab"))
    assert (row.natural_frequency, row.damping_ratio) == pytest.approx((10, 1), rel=0.01)
    assert abs(InMuJoCo(result).run(0.001, 1000).qpos).max() < 0.02


def test_a_drive_without_gains_gets_them():
    driven = after(chain("Revolute"), "/r/ab", "Add a drive")
    bare = "".join(line for line in driven.splitlines(keepends=True) if "drive:angular" not in line)
    assert after(bare, "/r/ab", "Add a drive") == driven


def test_a_new_drive_is_stable_in_an_explicit_solver():
    text = chain("Revolute")
    for path in ("/r/ab", "/r/bc"):
        (text,) = actions(text, path, solver="featherstone").values()
    scene = scene_of(text, solver="featherstone")
    assert [dynamics_at(scene.prim(path))[0].is_stable for path in ("/r/ab", "/r/bc")] == [True, True]


@pytest.mark.parametrize(
    ("path", "prims"),
    [
        ("/W", [body("a")]),
        ("/W", [prim("Plane", "ground")]),
        ("/W/s", [prim("Scope", "s", prim("Cube", "a"))]),
        ("/W/a/m", [prim("Xform", "a", prim("Mesh", "m", *SHEET), apis="RigidBody")]),
        ("/W/m", [prim("Mesh", "m")]),
        ("/W/egg", [prim("Sphere", "egg", *TURNED)]),
        ("/W/b", [body("a"), body("b"), body("c"), joint("j", "/W/a", "/W/b")]),
        ("/W/j", [body("a"), joint("j", "", "/W/a", type="Fixed")]),
    ],
)
def test_nothing_is_offered_where_it_makes_no_sense(path, prims):
    assert list(actions(world(*prims), path)) == []
