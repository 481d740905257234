import pytest

from tests.harness import expect, findings, fixed
from tests.usda import body, joint, prim

MASS = "float physics:mass = 2"
DENSITY = "float physics:density = 300"
INERTIA = "float3 physics:diagonalInertia = (1, 1, 1)"


def link(name, *statements, **more):
    return prim("Xform", name, *statements, apis="RigidBody Mass", **more)


@pytest.mark.parametrize(
    ("type", "apis", "statement", "code"),
    [
        ("Cube", "Collision Mass", "float physics:mass = -1", "MAS.001"),
        ("Cube", "Collision Mass", "float physics:density = nan", "MAS.001"),
        ("Cube", "Collision Mass", "float3 physics:diagonalInertia = (5, -1, 1)", "MAS.001"),
        ("Cube", "Collision RigidBody", "vector3f physics:angularVelocity = (0, inf, 0)", "BODY.001"),
        ("Cube", "Collision", "double size = -1", "COL.001"),
        ("Cone", "Collision", "double height = nan", "COL.001"),
        ("Material", "Material", "float physics:staticFriction = -0.1", "MAT.001"),
        ("Material", "Material", "float physics:density = -1", "MAT.001"),
        ("PhysicsScene", "", "float physics:gravityMagnitude = nan", "SCN.001"),
    ],
)
def test_each_range_has_its_code(type, apis, statement, code):
    expect(prim(type, "a", f"{statement}  # expect: error PHYSICS.{code}", apis=apis))


def test_fallbacks_mean_unset():
    fallbacks = """float physics:mass = 0
        float physics:density = 0
        float3 physics:diagonalInertia = (0, 0, 0)
        quatf physics:principalAxes = (0, 0, 0, 0)
        point3f physics:centerOfMass = (-inf, -inf, -inf)"""
    expect(body("a", fallbacks, apis="Mass"))


@pytest.mark.parametrize(
    ("moments", "impossible"),
    [("1, 0.1, 0.1", True), ("0, 0, 1", True), ("1, 2.1, 1", True), ("1, 1, 2", False), ("0.333, 0.333, 0.667", False)],
)
def test_triangle_inequality(moments, impossible):
    found = findings(body("a", f"float3 physics:diagonalInertia = ({moments})", apis="Mass"), select="PHYSICS.MAS")
    assert [each.code for each in found] == ["PHYSICS.MAS.002"] * impossible


def test_missing_inertia():
    expect(
        link("massive", MASS, prim("Cube", "visual"), expect="warning PHYSICS.MAS.003 mass of 2")
        + link("massless", expect="warning PHYSICS.MAS.003 no mass")
        + link("outer", MASS, body("inner"), expect="warning PHYSICS.MAS.003"),
    )


def test_bodies_that_need_no_inertia():
    expect(
        link("given", MASS, INERTIA)
        + link("tensor", MASS, "double[] newton:inertia = [1, 1, 1, 0, 0, 0]")
        + link("shaped", MASS, prim("Scope", "parts", prim("Cube", "box", apis="Collision")))
        + link("kinematic", "bool physics:kinematicEnabled = true")
        + link("unknown", MASS, 'def "parts" (references = @missing.usda@) {}')
        + link("tool")
        + joint("weld", "/given", "/tool", type="Fixed"),
        select="PHYSICS",
    )


def test_suggested_inertia_is_a_ball_of_water():
    assert "(0.00489, 0.00489, 0.00489)" in fixed(link("a", MASS), "Write the inertia")


def test_density_beside_mass():
    found = expect(
        body("a", MASS, f"{DENSITY}  # expect: warning PHYSICS.MAS.004", apis="Mass")
        + body("b", MASS, INERTIA, f"{DENSITY}  # expect: hint PHYSICS.MAS.004", apis="Mass"),
    )
    assert found[0].safe == found[1].safe == []


def test_density_that_still_counts_or_was_overridden():
    shapes = prim("Cube", "light", apis="Collision") + prim("Cube", "heavy", MASS, apis="Collision Mass")
    expect(link("a", MASS, DENSITY, shapes))
    asset = {"crate.usda": body("crate", DENSITY, apis="Mass")}
    expect(f'def "a" (references = @crate.usda@) {{ {MASS}; }}', files=asset)


def test_mass_on_a_visual():
    unread = prim("Cube", "visual", f"{MASS}  # expect: warning PHYSICS.MAS.005", apis="Mass")
    expect(body("a", unread) + body("b", MASS, prim("Cube", "visual", MASS, apis="Mass"), apis="Mass"))


def test_negative_gravity():
    magnitude, direction = "float physics:gravityMagnitude = -9.81", "vector3f physics:gravityDirection = (0, 0, {})"
    expect(prim("PhysicsScene", "up", f"{magnitude}  # expect: warning PHYSICS.SCN.002", direction.format(-1)))
    expect(prim("PhysicsScene", "down", magnitude, direction.format(1)))
    expect(prim("PhysicsScene", "earth", "float physics:gravityMagnitude = -inf"))
