"""The hint and the hover on a drive."""

from dataclasses import replace

from newton_lsp.ide.hints import hints
from newton_lsp.ide.hover import hover
from newton_lsp.ide.markup import render
from newton_lsp.syntax.address import Span
from tests.harness import snapshot_at

LIFT = """
    def Cube "car" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI", "PhysicsMassAPI"])
    {
        float physics:mass = 2
    }
    def PhysicsPrismaticJoint "lift" (prepend apiSchemas = ["PhysicsDriveAPI:linear"])
    {
        rel physics:body1 = </car>
        uniform token physics:axis = "Z"
        float drive:linear:physics:stiff$0ness = 20000
        float drive:linear:physics:damping = 280
        float drive:linear:physics:maxForce = 40
    }
"""


def labels(snapshot):
    found = hints(snapshot, Span(0, len(snapshot.document.text)))
    return [label for _, label in found if "Hz" in label]


def typed(snapshot, old, new):
    """Return the snapshot after an edit that no check has seen yet."""
    start = str(snapshot.document.text).index(old)
    return replace(snapshot, document=snapshot.document.edit(start, start + len(old), new)[0])


def test_the_hint_follows_the_number_before_the_next_check():
    with snapshot_at(LIFT) as (snapshot, _):
        assert labels(snapshot) == ["16 Hz · ζ 0.7 · holds 20 of 40 N"]
        assert labels(typed(snapshot, "20000", "5000")) == ["8 Hz · ζ 1.4 · holds 20 of 40 N"]
        assert labels(typed(snapshot, "= 40", "= 4")) == ["16 Hz · ζ 0.7 · needs 20 of 4 N"]


def test_the_hint_says_where_the_solver_diverges():
    with snapshot_at(LIFT.replace("20000", "1e8"), target="newton") as (snapshot, _):
        assert labels(snapshot)[0].endswith(" · diverges")


def test_an_actuator_shows_the_dynamics_of_its_joint():
    actuator = """
    def NewtonActuator "motor" (prepend apiSchemas = ["NewtonPDControlAPI"])
    {
        rel newton:targets = </lift>
        float newton:kp = 20000
    }
    """
    with snapshot_at(LIFT.replace("PhysicsDriveAPI:linear", "NewtonJointAPI") + actuator) as (snapshot, _):
        assert labels(snapshot) == ["16 Hz · ζ 0 · holds 20 N"]


def test_hover_gives_the_rest():
    with snapshot_at(LIFT) as (snapshot, offset):
        text = render(hover(snapshot, offset).blocks, markdown=False)
    assert (
        "Dynamics at the start pose\n\n"
        "- Inertia: 2 kg\n"
        "- Gravity load: 19.6 N, against a force limit of 40\n"
        "- Natural frequency: 15.9 Hz, from a stiffness of 20000 N/m, which gives way by 0.981 mm\n"
        "- Damping ratio: 0.7; a ratio of 1 takes 400 N·s/m"
    ) in text


def test_what_depends_on_a_missing_layer_is_unknown():
    with snapshot_at(LIFT.replace("float physics:mass = 2", 'def "load" (references = @gone.usda@) {}')) as (
        snapshot,
        at,
    ):
        assert labels(snapshot) == []
        assert "Its inertia and load are unknown" in render(hover(snapshot, at).blocks, markdown=False)
