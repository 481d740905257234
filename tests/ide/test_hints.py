import re

from newton_lsp.ide.hints import hints
from newton_lsp.syntax.address import Span
from newton_lsp.syntax.changes import TextEdit
from newton_lsp.syntax.text import apply_edits
from tests.harness import layer, snapshot_at


def expect_hints(source, **settings):
    """The hints must be exactly those written as ‹label›."""
    with snapshot_at(re.sub(" ‹.*?›", "", source), **settings) as (snapshot, _):
        text = str(snapshot.document.text)
        found = hints(snapshot, Span(0, len(text)))
    assert apply_edits(text, [TextEdit(at, at, f" ‹{label}›") for at, label in found]) == layer(source)


def test_units_and_sentinels():
    expect_hints("""
        def PhysicsRevoluteJoint "elbow"
        {
            float physics:lowerLimit = -inf ‹no limit›
            float physics:upperLimit = 90 ‹deg› (doc = "open")
            float newton:limitStiffness = inf ‹a hard limit›
            float newton:armature = 0.1 ‹kg·m²›
        }
        def Cube "link" (prepend apiSchemas = ["PhysicsMassAPI"])
        {
            float physics:mass = 0 ‹computed from density and volume›
            float3 physics:diagonalInertia = (1, 1, 1) ‹kg·m²›
        }
    """)


def test_a_joint_without_its_opening_brace_keeps_its_units():
    expect_hints("""
        def Xform "arm"
        {
            def PhysicsRevoluteJoint "elbow" (
                prepend apiSchemas = ["PhysicsDriveAPI:angular"]
            )
                float physics:upperLimit = 90 ‹deg›
            }
        }
    """)


def test_quiet_where_there_is_nothing_to_learn():
    expect_hints("""
        def PhysicsJoint "free"
        {
            point3f physics:localPos0 = (0, 0, 1)
            quatf physics:localRot0 = (1, 0, 0, 0)
            float physics:breakForce = 0
            float physics:breakTorque = 1,5
            float newton:armature = 0.1
            float mine = 3
        }
        def Cube "box" { double size = 2; }
    """)


def test_the_stages_own_units():
    expect_hints("""
        #usda 1.0
        def PhysicsPrismaticJoint "slide"
        {
            point3f physics:localPos0 = (0, 0, 1) ‹cm›
            float newton:velocityLimit = 2 ‹cm/s›
        }
    """)


def test_overridden_by_a_stronger_spec():
    source = """
        class "tuned" { float physics:mass = 5 ‹kg›; }
        def Cube "link" (inherits = </tuned>; variants = { string size = "big"; }; variantSets = "size")
        {
            float physics:mass = 1 ‹kg›
            double size = 1 ‹overridden by scene.usda›
            variantSet "size" = {
                "big" { float physics:mass = 2 ‹overridden by line 6›; }
            }
        }
    """
    scene = '#usda 1.0\n(metersPerUnit = 1; subLayers = [@main.usda@])\nover "link" { double size = 3; }\n'
    expect_hints(source, files={"scene.usda": scene, "main.usda": re.sub(" ‹.*?›", "", source)})


def test_overridden_by_another_attribute_only_if_no_target_uses_it():
    source = """
        def Xform "robot" (prepend apiSchemas = ["PhysicsArticulationRootAPI"])
        {
            def Cube "arm" (prepend apiSchemas = ["PhysicsRigidBodyAPI"]) {}
            def PhysicsRevoluteJoint "elbow" (prepend apiSchemas = ["PhysxJointAPI"])
            {
                rel physics:body1 = </robot/arm>
                float physxJoint:armature = 2 ‹kg·m²›
                float newton:armature = 1 ‹LABEL›
            }
        }
    """
    expect_hints(source.replace("LABEL", "overridden by physxJoint:armature"), target="physx")
    expect_hints(source.replace("LABEL", "kg·m²"), target="both")


def test_only_the_range_asked():
    prims = "".join(f'def Cube "c{n}"\n{{\n    float physics:mass = {n}\n}}\n' for n in range(1, 6))
    with snapshot_at(prims) as (snapshot, _):
        text = str(snapshot.document.text)
        found = hints(snapshot, Span(text.index("mass = 2"), text.index("mass = 4")))
    assert [text[hint.offset - 1] for hint in found] == ["2", "3"]
