import random

import pytest
from pxr import Gf, Sdf, Usd, UsdGeom, UsdPhysics

from tests.harness import findings, layer, project
from tests.usda import body, joint, placed, prim, robot

ABOUT_X = (0.7071068, 0.7071068, 0, 0)
ABOUT_Z = (0.7071068, 0, 0, 0.7071068)


def apart(source):
    return [each.message for each in findings(source, select="PHYSICS.JT.008") if each.code == "PHYSICS.JT.008"]


def pair(*statements, type="Revolute", apis="", **pose):
    return body("a") + body("b", placed(**pose)) + joint("j", "/a", "/b", *statements, type=type, apis=apis)


@pytest.mark.parametrize(
    ("type", "pose", "amount"),
    [
        ("Revolute", {"translate": (0.1, 0, 0)}, "0.1 m"),
        ("Revolute", {"translate": (0.0005, 0, 0)}, None),
        ("Revolute", {"orient": ABOUT_X}, None),
        ("Revolute", {"orient": ABOUT_Z}, "90°"),
        ("Prismatic", {"translate": (5, 0, 0)}, None),
        ("Prismatic", {"translate": (5, 0.2, 0)}, "0.2 m"),
        ("Prismatic", {"translate": (5, 0, 0), "orient": ABOUT_Z}, "90°"),
        ("Spherical", {"orient": ABOUT_Z}, None),
        ("Fixed", {"translate": (0, 3, 4), "orient": ABOUT_X}, "5 m and 90°"),
        ("Distance", {"translate": (5, 0, 0)}, None),
        ("", {"translate": (5, 0, 0), "orient": ABOUT_Z}, None),
    ],
)
def test_free_axes(type, pose, amount):
    found = apart(pair(type=type, **pose))
    assert [f"are {amount} apart" in message for message in found] == [True] * bool(amount)


def test_only_the_locked_axes_of_a_generic_joint_count():
    locked = "float limit:transY:physics:low = 1\nfloat limit:transY:physics:high = -1"
    (message,) = apart(pair(locked, type="", apis="PhysicsLimitAPI:transY", translate=(1, 2, 3)))
    assert "2 m apart" in message


def test_positions_are_scaled():
    assert not apart(pair("point3f physics:localPos1 = (-10, 0, 0)", translate=(1, 0, 0), scale=(0.1, 2, 3)))


def test_the_tolerance_is_in_metres():
    header = "#usda 1.0\n(metersPerUnit = 0.01)\n"
    assert not apart(header + pair(translate=(0.05, 0, 0)))
    assert "0.5 cm" in apart(header + pair(translate=(0.5, 0, 0)))[0]


def test_an_articulation_stays_where_it_stands():
    def anchored(*statements):
        return body("a", placed((0, 0, 1))), joint("j", None, "/r/a", *statements, type="Fixed")

    assert not apart(robot(*anchored()))
    assert apart(robot(*anchored("point3f physics:localPos0 = (0, 0, 2)")))
    assert apart(prim("Xform", "r", *anchored()))


def test_stacked_joints_and_equalities_may_start_apart():
    bodies = body("a"), body("b", placed((1, 0, 0)))
    assert not apart(robot(*bodies, joint("slide", "/r/a", "/r/b", type="Prismatic"), joint("turn", "/r/a", "/r/b")))
    assert not apart(pair(type="Spherical", apis="MjcEqualityConnectAPI", translate=(1, 0, 0)))


def test_poses_that_are_not_known():
    source = pair("point3f physics:localPos0 = (1, 0, 0)", translate=(1, 0, 0))
    assert not apart(source.replace("translate = (1, 0, 0)", "translate.timeSamples = { 0: (1, 0, 0) }"))
    assert not apart(source.replace("translate = (1, 0, 0)", "translate = (1, 0,"))


def test_moving_a_parent_is_followed():
    source = layer(prim("Xform", "g", placed((0, 0, 0)), body("a")) + body("b") + joint("j", "/g/a", "/b"))
    with project(select="PHYSICS") as opened:
        assert not opened.found(source)
        assert [each.code for each in opened.found(source.replace("(0, 0, 0)", "(0, 0, 1)"))] == ["PHYSICS.JT.008"]


def parsed_frames(text):
    """The joint's two frames in the world, by OpenUSD's physics parser."""
    sdf = Sdf.Layer.CreateAnonymous(".usda")
    sdf.ImportFromString(text)
    stage = Usd.Stage.Open(sdf)
    _, (parsed,) = UsdPhysics.UsdPhysicsLoadStageFromPrimRange(stage, ["/"])[UsdPhysics.ObjectType.FixedJoint]
    ends = (
        (parsed.body0, parsed.localPose0Orientation, parsed.localPose0Position),
        (parsed.body1, parsed.localPose1Orientation, parsed.localPose1Position),
    )
    return [
        Gf.Matrix4d(Gf.Rotation(Gf.Quatd(rotation)), Gf.Vec3d(position))
        * UsdGeom.XformCache().GetLocalToWorldTransform(stage.GetPrimAtPath(path)).RemoveScaleShear()
        for path, rotation, position in ends
    ]


@pytest.mark.parametrize("seed", range(5))
def test_fixes_make_the_frames_meet_for_openusd(seed):
    rng = random.Random(seed)

    def vector(low):
        return tuple(round(rng.uniform(low, 2), 3) for _ in range(3))

    def quaternion():
        return tuple(Gf.Vec4d(*(rng.gauss(0, 1) for _ in range(4))).GetNormalized())

    def pose():
        return placed(vector(-2), quaternion(), vector(0.2))

    frames = f"point3f physics:localPos0 = {vector(-2)}", f"quatf physics:localRot0 = {quaternion()}"
    outer = body("b", placed(vector(-2), quaternion()), prim("Xform", "mount", pose()))
    source = body("a", pose()) + outer + joint("j", "/a", "/b/mount", *frames, type="Fixed")
    (found,) = findings(source)
    assert len(found.fixes) == 2
    for text in found.fixes.values():
        assert Gf.IsClose(*parsed_frames(text), 1e-4)


def test_a_scene_that_moves_an_anchored_robot_is_blamed_and_the_robot_is_left_alone():
    anchor = joint("anchor", "", "/r/a", "point3f physics:localPos0 = (0, 0, 1)", type="Fixed")
    files = {"robot.usda": layer(robot(body("a", placed((0, 0, 1))), anchor))}
    scene = 'def "arm" (references = @robot.usda@</r>) {{\n{}\n}}'
    assert findings(scene.format(placed((0, 0, 0))), files=files) == []
    (found,) = findings(scene.format(placed((2, 0, 0))), files=files)
    assert (found.code, found.text, found.fixes) == ("PHYSICS.JT.008", "(2, 0, 0)", {})
    assert found.message.endswith("with physics:localPos0 = (2, 0, 1)")
