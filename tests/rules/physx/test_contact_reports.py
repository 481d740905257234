import pytest

from tests.harness import expect, fixed
from tests.usda import body

REPORT = '"PhysxContactReportAPI"'


def check(source):
    return expect(source, select="PHYSX")


def foot(line, rest=""):
    return body("foot", line, apis="PhysxContactReportAPI") + rest


def pad(marker, line="", body="", top="", own=""):
    return f"""
        def Xform "robot" (apiSchemas = [{top}])
        {{
            def Xform "foot" (prepend apiSchemas = ["PhysicsRigidBodyAPI", {body}])
            {{
                {own}
                def Sphere "pad" (prepend apiSchemas = ["PhysicsCollisionAPI", {REPORT}])  # expect: {marker}
                {{
                    {line}
                }}
            }}
        }}
    """


def test_a_negative_threshold():
    check(foot("float physxContactReport:threshold = -1  # expect: error PHYSX.CR.001"))


@pytest.mark.parametrize(
    ("header", "marker"),
    [
        ("metersPerUnit = 1", ""),
        ("metersPerUnit = 0.001", "# expect: warning PHYSX.CR.002 replaces with 1000"),
        ('upAxis = "Z"', "# expect: warning PHYSX.CR.002 with 100 (metersPerUnit is not authored"),
    ],
)
def test_a_threshold_of_one_scales_with_the_stage(header, marker):
    check(f"#usda 1.0\n({header})\n" + foot(f"float physxContactReport:threshold = 1  {marker}"))
    check(f"#usda 1.0\n({header})\n" + foot(""))


@pytest.mark.parametrize(
    ("targets", "words"),
    [
        ("[]", "is empty"),
        ("None", "is empty"),
        ("</gone>", "which does not exist"),
        ("</group>", "is no body or collider"),
        ("</off>", "not active"),
        ("[</gone>, </group>]", "PhysX simulates none"),
        ("[</floor>, </gone>]", "no contact with it"),
        ("</floor>", ""),
        ("</unloaded/floor>", ""),
    ],
)
def test_pairs(targets, words):
    rest = (
        'def Cube "floor" (prepend apiSchemas = ["PhysicsCollisionAPI"]) {}\ndef Xform "group" {}\n'
        'def Cube "off" (active = false) {}\ndef "unloaded" (references = @missing.usda@) {}\n'
    )
    marker = f"# expect: warning PHYSX.CR.003 {words}" if words else ""
    check(foot(f"rel physxContactReport:reportPairs = {targets}  {marker}", rest))


def test_a_child_collider_needs_its_body_or_root_to_report():
    check(pad("warning PHYSX.CR.004 /robot/foot"))
    check(pad("warning PHYSX.CR.004 or its articulation root", top='"PhysicsArticulationRootAPI"'))
    check(pad("info PHYSX.CR.006 child collider", body=REPORT))
    check(pad("info PHYSX.CR.006 child collider", top=f'"PhysicsArticulationRootAPI", {REPORT}'))


def test_settings_on_a_child_collider_move_to_the_actor():
    line = "float physxContactReport:threshold = 5  # expect: warning PHYSX.CR.005 /robot/foot"
    source = pad("info PHYSX.CR.006", line, body=REPORT)
    check(source)
    moved = fixed(source, "Move to foot")
    assert moved.count("threshold = 5") == 1
    check(moved.replace("# expect: warning", "#"))
    check(pad("info PHYSX.CR.006", "rel physxContactReport:reportPairs = []  # expect: warning PHYSX.CR.005", REPORT))


def test_a_setting_that_repeats_the_actors_is_harmless():
    line = "float physxContactReport:threshold = 0"
    check(pad("info PHYSX.CR.006", line, body=REPORT, own=line))


def test_a_static_collider():
    check(
        f'def Cube "floor" (prepend apiSchemas = ["PhysicsCollisionAPI", {REPORT}]) {{}}  # expect: info PHYSX.CR.006'
    )


def test_the_api_on_no_actor_moves_to_the_bodies():
    source = f"""
        def Xform "props" (prepend apiSchemas = [{REPORT}])  # expect: warning PHYSX.CR.007
        {{
            def Cube "a" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI"]) {{}}
            def Cube "b" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI"]) {{}}
        }}
    """
    check(source)
    assert fixed(source, "Move").count(f'"PhysicsRigidBodyAPI", "PhysicsCollisionAPI", {REPORT}') == 2
    check(f'def PhysicsFixedJoint "anchor" (prepend apiSchemas = ["PhysicsArticulationRootAPI", {REPORT}]) {{}}')
