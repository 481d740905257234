import pytest

from newton_lsp.catalog.engines import Engine
from newton_lsp.rules.registry import claimant
from tests.harness import catalog, expect, fixed


def check(source, target="physx"):
    return expect(source, select="PHYSX", target=target)


@pytest.mark.parametrize(
    "api",
    [
        "RigidBody",
        "Collision",
        "SDFMeshCollision",
        "Material",
        "Articulation",
        "Limit",
        "JointAxis",
        "MimicJoint",
        "Scene",
    ],
)
def test_every_real_number_has_a_range_and_a_physx_code(api):
    schema = catalog().schemas[f"Physx{api}API"]
    assert schema.engine is Engine.PHYSX
    for prop in schema.properties.values():
        if prop.type in ("float", "int") and not prop.deprecation:
            assert prop.range and claimant(prop, catalog().kind("", ())).code.startswith("PHYSX."), prop.name


@pytest.mark.parametrize(
    ("contact", "rest", "marker"),
    [
        (0.01, 0.02, "# expect: error PHYSX.COL.101"),
        (0.01, 0.01, "# expect: warning PHYSX.COL.101"),
        (0.02, 0.01, ""),
        (0, 0, ""),
        (0.01, -0.02, ""),
        ("-inf", 0.5, ""),
    ],
)
def test_offsets(contact, rest, marker):
    check(f"""
        def Cube "pad" (prepend apiSchemas = ["PhysicsCollisionAPI", "PhysxCollisionAPI"])
        {{
            float physxCollision:contactOffset = {contact}
            float physxCollision:restOffset = {rest}  {marker}
        }}
    """)


def mesh(line="", apis='"PhysicsMeshCollisionAPI"', body="", marker=""):
    return f"""
        def Xform "body" (prepend apiSchemas = ["PhysicsRigidBodyAPI"])
        {{
            {body}
            def Mesh "shape" (prepend apiSchemas = ["PhysicsCollisionAPI", {apis}])  {marker}
            {{
                {line}
            }}
        }}
    """


@pytest.mark.parametrize(
    ("approximation", "severity"), [("none", "warning"), ("meshSimplification", "warning"), ("sdf", "info")]
)
def test_a_triangle_mesh_on_a_dynamic_body(approximation, severity):
    line = f'uniform token physics:approximation = "{approximation}"'
    check(mesh(f"{line}  # expect: {severity} PHYSX.COL.102"))
    check(mesh(line), target="newton")
    check(mesh(line, body="bool physics:kinematicEnabled = true"))
    check(mesh(f"{line}\nbool physics:collisionEnabled = false"))


def test_a_mesh_without_an_approximation_is_a_triangle_mesh():
    source = mesh(apis="", marker="# expect: warning PHYSX.COL.102")
    assert check(source)[0].safe
    assert not check(source, target="both")[0].safe


def test_an_sdf_needs_a_resolution():
    apis, line = '"PhysicsMeshCollisionAPI", "PhysxSDFMeshCollisionAPI"', 'uniform token physics:approximation = "sdf"'
    check(mesh(line, apis))
    check(mesh(f"{line}\nuniform int physxSDFMeshCollision:sdfResolution = 0  # expect: info PHYSX.COL.102", apis))


def nested(line="", rest="", marker=""):
    return f"""
        def Cube "head" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI"])
        {{
            def Cube "camera" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI"])  {marker}
            {{
                {line}
            }}
            {rest}
        }}
    """


def test_nested_bodies():
    check(nested(marker="# expect: warning PHYSX.RB.101 /head"))
    check(nested(), target="newton")
    check(nested('uniform token[] xformOpOrder = ["!resetXformStack!"]'))
    check(nested("bool physics:rigidBodyEnabled = false"))
    joint = 'def PhysicsFixedJoint "mount" {\nrel physics:body0 = </head>\nrel physics:body1 = </head/camera>\n}'
    check(nested(rest=joint))
    check(nested(rest=joint.replace("camera", "camra")))


def test_rigid_mass_on_a_deformable():
    source = """
        def Xform "towel" (prepend apiSchemas = ["OmniPhysicsDeformableBodyAPI", "PhysicsMassAPI"])
        {
            float physics:mass = 0.05  # expect: warning PHYSX.DEF.101
        }
    """
    check(source)
    after = fixed(source, "Change to omniphysics:mass")
    assert "float omniphysics:mass = 0.05" in after and "PhysicsMassAPI" not in after
    check(source.replace("physics:mass", "physics:density"))
    check(source.replace('"PhysicsMassAPI"', '"PhysicsMassAPI", "PhysicsDeformableBodyAPI"').replace("# expect", "#"))
