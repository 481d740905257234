import pytest

from tests.harness import expect, findings, fixed, layer, project
from tests.usda import body, joint, prim

PAIR = body("base") + body("arm")
DRIVE = "float drive:{}:physics:stiffness = 10"


def ends(body0, body1):
    return PAIR + prim("PhysicsRevoluteJoint", "j", f"rel physics:body0 = {body0}", f"rel physics:body1 = {body1}")


def hinge(*statements, **more):
    return PAIR + joint("j", "/base", "/arm", *statements, **more)


def test_missing_body():
    (found,) = expect(ends("</Base>  # expect: error PHYSICS.JT.002 mean </base>", "</arm>"))
    assert found.safe == ["Change to </base>"]
    (found,) = expect(ends("</base>", "</gone>  # expect: error PHYSICS.JT.002"))
    assert not found.fixes


def test_missing_body_is_repaired_in_the_layer_that_names_it():
    asset = prim("Xform", "robot", PAIR, joint("j", "/robot/links/base", "/robot/arm"))
    scene = {"scene.usda": 'def "left" (references = @main.usda@) {}'}
    assert "</robot/base>" in fixed(asset, "Change to", files=scene)


def test_a_body_may_hide_behind_an_unresolved_reference():
    expect('def "hand" (references = @missing.usda@) {}\n' + ends("</base>", "</hand/palm>"), select="PHYSICS")


def test_several_targets():
    (found,) = expect(body("c") + ends("</base>", "[</arm>, </c>]  # expect: warning PHYSICS.JT.003"))
    assert found.text == "</c>"


def test_joint_to_itself():
    expect(ends("</arm>", "</arm>  # expect: error PHYSICS.JT.004 other link"))


def test_targets_that_are_no_body():
    post = prim("Xform", "post", prim("Cube", "box", apis="Collision")) + prim("Xform", "marker")
    expect(post + ends("</marker>  # expect: warning PHYSICS.JT.005", "</arm>"))
    expect(post + ends("</post>  # expect: info PHYSICS.JT.005", "</arm>"))
    expect(post + ends("</base>", "</post>  # expect: warning PHYSICS.JT.005"))
    expect(post + ends("</marker>", "</post>  # expect: warning PHYSICS.JT.005 neither"))
    expect(joint("j", None, None, expect="warning PHYSICS.JT.005 joins nothing"))


@pytest.mark.parametrize("anchor", [None, "/r", "/r/wall", "/r/off", "/r/base/visual"])
def test_normal_anchors(anchor):
    parts = body("base", prim("Xform", "visual")) + body("arm") + prim("Cube", "wall", apis="Collision")
    disabled = body("off", "bool physics:rigidBodyEnabled = false")
    expect(prim("Xform", "r", parts, disabled, joint("j", anchor, "/r/arm")))


@pytest.mark.parametrize(
    ("type", "lower", "upper", "wrong"),
    [
        ("Revolute", "lowerLimit = 10", "upperLimit = -10", True),
        ("Prismatic", "lowerLimit = 0.1", "upperLimit = 0", True),
        ("Revolute", "lowerLimit = 0", "upperLimit = 0", False),
        ("Distance", "minDistance = 2", "maxDistance = 1", True),
        ("Distance", "minDistance = 2", "maxDistance = -1", False),
        ("Spherical", "coneAngle0Limit = 30", "coneAngle1Limit = -1", False),
    ],
)
def test_limit_order(type, lower, upper, wrong):
    found = findings(hinge(f"float physics:{lower}", f"float physics:{upper}", type=type), select="PHYSICS.JT.006")
    assert [each.code for each in found] == ["PHYSICS.JT.006"] * wrong


@pytest.mark.parametrize("statement", ["float physics:breakForce = -1", "float physics:lowerLimit = nan"])
def test_joint_ranges(statement):
    expect(hinge(f"{statement}  # expect: error PHYSICS.JT.001"))


@pytest.mark.parametrize(
    ("type", "axis"), [("Revolute", "linear"), ("Revolute", "rotX"), ("Fixed", "angular"), ("", "angular")]
)
def test_drive_on_an_absent_axis(type, axis):
    apis = f"PhysicsDriveAPI:{axis}"
    expect(hinge(DRIVE.format(axis), type=type, apis=apis, expect="warning PHYSICS.JT.007"))
    expect(hinge(type=type, apis=apis, expect="hint PHYSICS.JT.007"))


def test_values_move_to_the_axis_that_is_read():
    drive = hinge(DRIVE.format("rotZ"), apis="PhysicsDriveAPI:rotZ")
    assert DRIVE.format("angular") in fixed(drive, "Change to")
    limit = hinge("float limit:rotX:physics:high = 30", apis="PhysicsLimitAPI:rotX")
    assert "float physics:upperLimit = 30" in fixed(limit, "Move")


def test_drives_of_a_generic_joint():
    locked = "float limit:rotX:physics:low = 1\nfloat limit:rotX:physics:high = -1"
    both, drive = "PhysicsLimitAPI:rotX PhysicsDriveAPI:rotX", DRIVE.format("rotX")
    expect(hinge(locked, drive, type="", apis=both, expect="warning PHYSICS.JT.007 locked"), select="PHYSICS.JT")
    expect(hinge(locked, type="", apis=both), select="PHYSICS.JT")
    expect(hinge(drive, type="", apis=both), select="PHYSICS.JT", target="newton")
    unlimited = {"type": "", "apis": "PhysicsDriveAPI:rotX"}
    expect(hinge(drive, **unlimited), select="PHYSICS.JT", target="physx")
    expect(
        hinge(drive, **unlimited, expect="warning PHYSICS.JT.007 Newton drops"), select="PHYSICS.JT", target="newton"
    )


def test_editing_a_target_is_followed():
    with project(select="PHYSICS") as opened:
        for body1, codes in [
            ("</arm>", []),
            ("[</arm>, </base>]", ["JT.003"]),
            ("</gone>", ["JT.002"]),
            ("</arm>", []),
        ]:
            found = opened.found(layer(ends("</base>", body1)))
            assert [each.code.removeprefix("PHYSICS.") for each in found] == codes
