import pytest

from tests.harness import expect, fixed
from tests.rules.newton.engine import build
from tests.usda import arm

MARKER = "# expect: warning NEWTON.DEP.101"


def check(source, **settings):
    return expect(source, select="NEWTON", **settings)


def box(line="", material=""):
    return f"""
        def Cube "box" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI", "MaterialBindingAPI"])
        {{
            rel material:binding:physics = </rubber>
            {line}
        }}
        def Material "rubber" (prepend apiSchemas = ["PhysicsMaterialAPI"])
        {{
            {material}
        }}
    """


def assert_newton_agrees(before, after, *fields):
    """Newton warns before the migration, and builds the same values in silence after it."""
    (old, complaints), (new, none) = build(before), build(after)
    assert any("deprecated" in each for each in complaints) and not none
    for field in fields:
        assert list(getattr(new, field)) == pytest.approx(list(getattr(old, field)))


@pytest.mark.parametrize("suffix", ["ke", "kd", "kf", "ka"])
def test_contact_attributes_move_to_the_material(suffix):
    source = box(f"float newton:contact_{suffix} = 8  {MARKER} on the bound physics material")
    (found,) = check(source)
    assert not found.safe
    assert_newton_agrees(source, fixed(source, "Move to"), f"shape_material_{suffix}")


def test_an_attribute_that_the_material_overrides_is_removed():
    source = box(f"float newton:contact_ke = 8  {MARKER}", "float newton:contactStiffness = 9")
    (found,) = check(source)
    assert not found.safe  # Which of the two values is meant is the author's choice.
    assert_newton_agrees(source, *found.fixes.values(), "shape_material_ke")


def test_without_a_material_there_is_no_fix():
    (found,) = check(f'def Cube "box"\n{{\nfloat newton:contact_ke = 8  {MARKER}\n}}')
    assert not found.fixes


@pytest.mark.parametrize(("type", "axis"), [("PhysicsRevoluteJoint", "angular"), ("PhysicsPrismaticJoint", "linear")])
@pytest.mark.parametrize("name", ["limitStiffness", "limitDamping"])
def test_a_per_axis_limit_is_renamed(type, axis, name):
    limits = "float physics:lowerLimit = -1\nfloat physics:upperLimit = 1"
    source = arm(f"{limits}\nfloat newton:{axis}:{name} = 5  {MARKER}", type=type)
    (found,) = check(source)
    assert_newton_agrees(source, found.fixes[found.safe[0]], "joint_limit_ke", "joint_limit_kd")


def test_spreading_one_axis_to_all_is_not_safe():
    (found,) = check(arm(f"float newton:rotX:limitStiffness = 5  {MARKER}", type="PhysicsJoint"))
    assert found.fixes and not found.safe


@pytest.mark.parametrize(("solref", "stiffness", "damping"), [("0.02, 1", 2500, 100), ("-300, -4", 300, 4)])
def test_solref_on_a_material(solref, stiffness, damping):
    source = box(material=f"uniform double[] mjc:solref = [{solref}]  {MARKER}")
    check(source, target="newton")
    builder, _ = build(fixed(source, "Convert", target="newton"))
    assert (builder.shape_material_ke[0], builder.shape_material_kd[0]) == (stiffness, damping)
    check(box(f"uniform double[] mjc:solref = [{solref}]"), target="newton")


def test_a_renamed_api():
    actuator = f"""
        def NewtonActuator "motor" (prepend apiSchemas = ["NewtonPDControlAPI", "NewtonDCMotorClampingAPI"])  {MARKER}
        {{
            rel newton:targets = </arm/elbow>
            float newton:kp = 3
            float newton:maxMotorEffort = 5
            float newton:saturationEffort = 7
            float newton:velocityLimit = 2
        }}
    """
    source = arm(rest=actuator)
    (found,) = check(source)
    assert_newton_agrees(source, found.fixes["Change to NewtonEffortSpeedClampingAPI"])


def test_particle_masses():
    check(f"""
        def Points "sand" (prepend apiSchemas = ["NewtonPointsDeformableSimAPI"])
        {{
            float[] physics:masses = [1]  {MARKER} newton:masses
        }}
    """)
