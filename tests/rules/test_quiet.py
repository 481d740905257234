"""Findings must be worth the author's time: nothing on what is meant, and the cause rather than its consequences."""

from dataclasses import replace

import pytest

from tests.harness import expect, findings, layer, project
from tests.usda import arm, body, joint, placed, prim, robot

OFF = "bool physics:collisionEnabled = false"


def test_what_a_common_tool_writes():
    expect(arm("float physics:JointEquivalentInertia = 0.5"))


def test_a_teams_own_attributes():
    source = arm("float physics:acme:wear = 0.5\nfloat newton:backlash = 1")
    assert len(findings(source)) == 2
    expect(source, known_attributes=["physics:acme:*", "newton:backlash"])


@pytest.mark.parametrize(
    "source",
    [
        prim("AnimationData", "curves", "double physics:density:x", "float[] physics:velocity:z:values = [1]"),
        body("crate", "double physics:velocity:x"),
    ],
)
def test_an_animation_channel_is_no_misspelling(source):
    expect(source)


def test_a_component_with_a_value_is_no_animation_channel():
    expect(body("crate", "double physics:velocity:x = 2  # expect: warning SCHEMA.001"))


def test_what_a_deleted_api_leaves_behind():
    expect("""
        def PhysicsFixedJoint "weld" (delete apiSchemas = ["PhysicsDriveAPI:rotZ"]) {
            float drive:rotZ:physics:stiffness = 12
            float limit:rotZ:physics:low = -20  # expect: warning SCHEMA.007
        }
        def Cube "crate" (delete apiSchemas = ["NewtonCollisionAPI"]) {
            bool physics:collisionEnabled = true
        }
    """, select="SCHEMA")  # fmt: skip


@pytest.mark.parametrize("switch", [OFF, "int physics:collisionEnabled = 0", "bool physics:rigidBodyEnabled = false"])
def test_a_switch_that_is_off_without_its_api(switch):
    (found,) = findings(prim("Cube", "decal", switch))
    assert found.severity == "hint" and not found.fixes


def test_moving_a_groups_collider_down_spares_a_shape_that_turns_collision_off():
    shapes = prim("Cube", "top"), prim("Cube", "decal", OFF)
    source = prim("Xform", "table", "bool physics:collisionEnabled = true", *shapes, apis="Collision")
    (found,) = findings(source, select="PHYSICS.COL.004")
    assert found.fixes["Move it to the shapes"].endswith(f'def Cube "decal" {{\n        {OFF}\n    }}\n}}\n')


def test_an_attribute_that_the_only_target_reads_without_its_api():
    source = arm("float physxJoint:armature = 0.1")
    expect(source, target="newton")
    assert [each.code for each in findings(source, target="both")] == ["SCHEMA.007"]


def test_one_habit_on_every_joint_is_one_finding_with_one_fix():
    joints = [joint(f"j{n}", "/r/base", f"/r/b{n}", "float physxJoint:armature = 0.1") for n in range(5)]
    source = robot(body("base"), *(body(f"b{n}") for n in range(5)), *joints)
    (found,) = findings(source, target="physx")
    assert found.message.endswith("(here and in 4 other places)") and len(found.diagnostic.notes) == 4
    assert found.fixes["Apply PhysxJointAPI, in all 5 places"].count('"PhysxJointAPI"') == 5


def with_variants(name, selected, *statements, **variants):
    blocks = "".join(f'"{variant}" {{\n{text}}}\n' for variant, text in variants.items())
    return (
        f'def Xform "bot" (variantSets = "{name}"; variants = {{string {name} = "{selected}"}}) {{\n'
        f'{"".join(statements)}variantSet "{name}" = {{\n{blocks}}}\n}}\n'
    )


def test_a_variant_that_turns_physics_off():
    hand = with_variants(
        "Physics",
        "On",
        prim("Cube", "palm"),
        Off="",
        On='over "palm" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI"]) {}\n',
    )
    mounted = 'def "tool" (references = @./hand.usda@) {\n' + joint("mount", "/bot/a", "/bot/tool/palm") + "}\n"
    base = body("a", apis="ArticulationRoot")
    expect(with_variants("Tool", "bare", base, bare="", hand=mounted), files={"hand.usda": hand})


def tool_changer(*drill_statements):
    def tool(name, *statements):
        return body(name, *statements) + joint("mount", "/bot/a", f"/bot/{name}", type="Fixed")

    base = body("a", placed("(0, 0, 0)"), apis="ArticulationRoot")
    return with_variants(
        "Tool", "claw", base, claw=tool("claw", placed("(0, 0, 0)")), drill=tool("drill", *drill_statements)
    )


SCENE = """
    def "bot" (references = @./arm.usda@) {
        over "a" { double3 xformOp:translate = (0, 0, 5); }
        over "claw" { double3 xformOp:translate = (0, 0, 5); }
    }
"""


def test_a_scene_need_not_fit_a_variant_that_it_never_selects():
    expect(SCENE, files={"arm.usda": tool_changer()})
    expect(tool_changer(), name="arm.usda", files={"scene.usda": SCENE, "arm.usda": tool_changer()})


def test_a_variant_that_is_wrong_by_itself_is_still_reported_unless_it_is_ignored():
    source = tool_changer(placed("(1, 0, 0)"))
    files = {"scene.usda": SCENE, "arm.usda": source}
    assert [each.code for each in findings(source, name="arm.usda", files=files)] == ["PHYSICS.JT.008"]
    assert findings(source, ignore_variants=["Tool=claw"])
    for pattern in ("Tool", "Tool=drill", "* = dr*"):
        expect(source, ignore_variants=[pattern])


def test_the_variants_of_a_prim_that_the_includer_does_not_use_are_still_checked():
    wrong = body("a", "float physics:mass = -1", apis="Mass")
    spare = with_variants("Load", "none", none="", wrong=wrong).replace('"bot"', '"spare"')
    source = tool_changer() + spare
    files = {"scene.usda": 'def "bot" (references = @./arm.usda@) {}', "arm.usda": source}
    assert [each.text for each in findings(source, name="arm.usda", files=files)] == ["-1"]


def test_a_dead_binding_that_only_serves_rendering():
    expect(prim("Cube", "shape", "rel material:binding = </Exported/paint>  # expect: info STAGE.003"))


def test_a_detached_hand_gives_one_finding_on_its_mount():
    mimic = "rel physxMimicJoint:rotX:referenceJoint = </bot/lead>"
    mount = joint("mount", "/bot/arm", "/bot/old_palm", type="Fixed", expect="warning STAGE.011 did you mean palm?")
    source = prim(
        "Xform",
        "bot",
        body("arm", apis="ArticulationRoot"),
        *map(body, ("palm", "left", "right")),
        f'over "old_palm" {{\n{mount}}}',
        joint("lead", "/bot/palm", "/bot/left"),
        joint("follow", "/bot/palm", "/bot/right", mimic, apis="PhysxMimicJointAPI:rotX"),
    )
    for target in ("auto", "newton"):
        expect(source, target=target)


def test_a_spare_root_is_to_be_removed_and_not_moved():
    (found,) = expect(arm(apis="ArticulationRoot", expect="warning PHYSICS.ART.004 remove it, since arm is already"))
    assert list(found.fixes) == ["Remove PhysicsArticulationRootAPI"]


def test_a_soft_limit_is_renamed_only_for_an_engine_that_would_read_it():
    source = arm("float physxLimit:Z:stiffness = 70", "PhysxLimitAPI:Z")
    (found,) = findings(source, target="physx")
    assert found.severity == "info" and "always hard" in found.message
    assert not any(title.startswith("Change") for title in found.fixes)
    (found,) = findings(source, target="newton")
    assert found.message.startswith("Newton ignores") and "Change to PhysxLimitAPI:angular" in found.fixes


def test_typing_under_an_instance_updates_its_finding():
    text = layer("""
        def Xform "link" (instanceable = true; references = </Template>) {
            over "shape" {
                token visibility = "invisible"
            }
        }
        class Xform "Template" {
            def Cube "shape" (prepend apiSchemas = ["PhysicsCollisionAPI"]) {}
        }
    """)
    with project() as opened:
        buffer = opened.open(text)
        assert [each.severity for each in opened.describe(buffer)] == ["info"]
        start = text.index("token visibility")
        document, patches = buffer.document.edit(start, text.index("\n", start), "double size = 5")
        buffer = replace(buffer, document=document)
        opened.workspace.put(buffer, patches)
        opened.workspace.analyze(buffer.path)
        assert [each.severity for each in opened.describe(buffer)] == ["warning"]


def test_a_replaced_list_of_apis_is_reported_and_not_the_values_that_it_strands():
    expect("""
        def Cube "crate" (references = </Template>; apiSchemas = ["MaterialBindingAPI"]) {}  # expect: warning STAGE.010
        class Cube "Template" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsMassAPI"]) {
            float physics:mass = 2
        }
    """)
