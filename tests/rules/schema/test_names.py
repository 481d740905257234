import pytest

from tests.harness import expect, findings, fixed, layer


def prim(line="", type="PhysicsRevoluteJoint", apis=""):
    return f'def {type} "a" (apiSchemas = [{apis}]) {{\n    {line}\n}}\n'


@pytest.mark.parametrize(
    ("source", "meant", "safe"),
    [
        (prim("float newton:armatrue = 1"), "newton:armature", False),
        (prim("float newton:velocitylimit = 1"), "newton:velocityLimit", True),
        (prim("float Newton:armature = 1"), "newton:armature", True),
        (prim("float netwon:armature = 1"), "newton:armature", False),
        (prim("custom float physics:lowerLimt = 1"), "physics:lowerLimit", False),
        (prim("float drive:angular:physics:stifness = 1"), "drive:angular:physics:stiffness", False),
        (prim("vector3f physics:linearVelocity", "Cube", '"PhysicsRigidBodyAPI"'), "physics:velocity", False),
        (prim("double raduis = 1", "Sphere"), "radius", False),
        (prim(apis='"NewtonJoinAPI"'), "NewtonJointAPI", False),
        (prim(apis='"PhysXJointAPI"'), "PhysxJointAPI", True),
        (prim(apis='"PhysicsDirveAPI:angular"'), "PhysicsDriveAPI", False),
        (prim(apis='"RigidBodyAPI"', type="Cube"), "PhysicsRigidBodyAPI", False),
        (prim(apis='"UsdPhysicsMassAPI"', type="Cube"), "PhysicsMassAPI", False),
        (prim(type="PhysicsRevoluteJiont"), "PhysicsRevoluteJoint", False),
        (prim(type="XForm"), "Xform", True),
    ],
)
def test_a_slip_gets_the_name_that_was_meant(source, meant, safe):
    (found,) = findings(source, select="SCHEMA")
    assert found.message.endswith(f"did you mean {meant}?")
    assert bool(found.safe) == safe and len(found.fixes) == 1


@pytest.mark.parametrize(
    "source",
    [
        prim("double mjc:damping = 1", apis='"MjcJointAPI", "IsaacJointAPI", "StudioTagAPI"'),
        prim("float newton:mujoco:anything = 1"),
        prim("float newton:angular:position = 1"),
        prim("custom float physics:ownNote = 1"),
        prim("float newton:kt = 1", "NewtonActuator"),
        prim("point3f[] points2", "Mesh"),
        prim("float armature = 1", "MjcActuator"),
        prim("float radius = -1", "Xform"),
        prim("float3 physics:localPos0 = (0, 0, 0)"),
    ],
)
def test_other_names_are_left_alone(source):
    assert [each.message for each in findings(source, select="SCHEMA")] == []


def test_a_scene_can_declare_names_to_newton():
    expect(
        """
        def PhysicsScene "scene" {
            custom float newton:wear = 0 (customData = {string assignment = "model"; string frequency = "body"})
        }
        def Xform "link" {
            float newton:wear = 0.5
            float newton:paint = 1  # expect: warning SCHEMA.001 no engine reads newton:paint
        }
        """,
    )


def test_a_bad_api_entry_is_one_mistake_whatever_attributes_it_strands():
    drive = "float drive:angular:physics:stiffness = 1"
    assert [each.code for each in findings(prim(drive, apis='"PhysicsDirveAPI:angular"'), select="SCHEMA")] == [
        "SCHEMA.002"
    ]
    after = fixed(prim(drive, apis='"PhysicsDriveAPI"'), "Change", select="SCHEMA")
    assert after == layer(prim(drive, apis='"PhysicsDriveAPI:angular"'))


def test_kinds_of_schema_are_not_interchangeable():
    expect(
        """
        def PhysicsRigidBodyAPI "a" {}  # expect: warning SCHEMA.003 is an API
        def Xform "b" (prepend apiSchemas = ["PhysicsFixedJoint"]) {}  # expect: warning SCHEMA.002 is a prim type
        def Xform "c" (prepend apiSchemas = ["PhysicsMassAPI:x"]) {}  # expect: error SCHEMA.008 takes no instance
        """,
    )


def test_an_attribute_gets_its_api():
    line = "float physxJoint:armature = 1"
    assert fixed(prim(line), "Apply") == layer(prim(line, apis='"PhysxJointAPI"'))


def test_an_attribute_of_another_type_is_one_finding():
    (found,) = findings(prim("float3 physics:lowerLimit = (0, 0, 0)", "PhysicsSphericalJoint"), select="SCHEMA")
    assert "is ignored on a PhysicsSphericalJoint" in found.message


def test_the_api_may_come_from_another_layer_and_is_not_missed_where_composition_is_incomplete():
    expect(
        """
        def "a" (references = @./joint.usda@) {
            float physxJoint:armature = 1
        }
        def PhysicsRevoluteJoint "b" (references = @omniverse://server/joint.usd@) {  # expect: info STAGE.018
            float physxJoint:armature = 1
        }
        """,
        files={"joint.usda": prim(apis='"PhysxJointAPI"')},
        select="SCHEMA STAGE",
    )


def test_a_retired_api_is_one_hint_and_a_retired_attribute_is_renamed():
    line = "float physxResidualReporting:rmsResidualPositionIteration = 0"
    (found,) = findings(prim(line, "PhysicsScene", '"PhysxResidualReportingAPI"'))
    assert (found.severity, found.diagnostic.tag) == ("hint", "deprecated")
    scene = prim("uint physxScene:gpuMaxSoftBodyContacts = 8", "PhysicsScene", '"PhysxSceneAPI"')
    assert "gpuMaxDeformableVolumeContacts = 8" in fixed(scene, "Rename")


@pytest.mark.parametrize(
    ("line", "severity", "after"),
    [
        ("double physics:lowerLimit = -90", "warning", "float physics:lowerLimit = -90"),
        ('string physics:lowerLimit = "-90"', "error", "float physics:lowerLimit = -90"),
        ('uniform string physics:axis = "Z"', "warning", 'uniform token physics:axis = "Z"'),
        ("int physics:jointEnabled = 0", "error", "bool physics:jointEnabled = false"),
        ("double newton:limitDamping = 2", "hint", "float newton:limitDamping = 2"),
        ('uniform token physics:axis = "z"', "error", 'uniform token physics:axis = "Z"'),
    ],
)
def test_a_wrong_type_or_letter_case_is_fixed_safely(line, severity, after):
    (found,) = findings(prim(line), select="SCHEMA")
    assert (found.severity, found.fixes[found.safe[0]]) == (severity, layer(prim(after)))


def test_values_left_behind_by_a_delete_in_the_same_spec_are_meant():
    source = 'def PhysicsRevoluteJoint "a" (delete apiSchemas = ["PhysxJointAPI"]) {\n float physxJoint:armature = 1\n}'
    assert findings(source, select="SCHEMA") == []


def test_a_range_message_says_what_a_special_value_means():
    (found,) = findings(prim("float physics:breakForce = -1"), select="PHYSICS.JT.001")
    assert found.message == "physics:breakForce is -1; it must be at least 0 (inf means unbreakable)"


def test_newton_takes_a_vector_for_one_of_mujocos_arrays():
    (found,) = findings(prim("float2 mjc:solreflimit = (0.02, 1)"), select="SCHEMA")
    assert found.severity == "hint"
    assert "double[] mjc:solreflimit = [0.02, 1]" in found.fixes["Change the type to double[]"]
