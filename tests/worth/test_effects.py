"""The gravest effects are warnings, and what may be meant or hardly matters is not."""

import pytest
from pxr import Sdf

from benchmarks.mutation import robots
from newton_lsp.model.importer_messages import plain_words
from tests.harness import findings
from tests.usda import body, joint, prim, robot

LIMITS = "physics:lowerLimit", "physics:upperLimit"


def manipulator(change):
    """Return the findings on the sound arm after `change` has had each of its prim specs."""
    layer = Sdf.Layer.CreateAnonymous(".usda")
    layer.ImportFromString(robots.usda(robots.ROBOTS["manipulator"]))
    paths = []
    layer.Traverse("/", paths.append)
    for spec in filter(None, map(layer.GetPrimAtPath, paths)):
        change(spec)
    return findings(layer.ExportToString(), target="newton")


def setting(value, *names):
    def change(spec):
        for name in set(names) & set(spec.attributes.keys()):
            spec.attributes[name].default = value

    return change


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (setting(0, *LIMITS), "neither can any other joint"),
        (setting(0, "drive:angular:physics:maxForce"), "the whole robot is limp"),
    ],
)
def test_a_robot_that_cannot_move_gets_one_warning(change, words):
    assert [each.severity for each in manipulator(change) if words in each.message] == ["warning"]


def test_colliders_on_groups_are_an_error_where_they_leave_a_link_without_mass():
    link = prim("Xform", "b", prim("Xform", "hull", prim("Cube", "shape"), apis="Collision"), apis="RigidBody")
    found = findings(robot(body("a"), link, joint("j", "/r/a", "/r/b")), target="newton")
    assert [(each.severity, each.code) for each in found] == [("error", "PHYSICS.COL.004")]
    assert "SolverMuJoCo refuses" in found[0].message


def test_ignored_gravity_compensation_is_not_also_a_soft_drive():
    def soften(spec):
        setting(0.05, "drive:angular:physics:stiffness")(spec)

    def soften_and_compensate(spec):
        soften(spec)
        if "physics:mass" in spec.attributes:
            Sdf.AttributeSpec(spec, "mjc:body:gravcomp", Sdf.ValueTypeNames.Float, declaresCustom=True).default = 1

    assert "PHYSICS.DRV.002" in {each.code for each in manipulator(soften)}
    codes = {each.code for each in manipulator(soften_and_compensate)}
    assert "PHYSICS.ENG.001" in codes and "PHYSICS.DRV.002" not in codes


@pytest.mark.parametrize(
    ("said", "plain"),
    [
        ("Joint '/r/j' has two drives.", "this joint has two drives"),
        ("Unknown type at path (/r/j).", "Unknown type"),
        ("MjcTendon /r/j has no path", "this MjcTendon has no path"),
        ("The mesh '/r/j' is flat, unlike '/r/j2'", "this mesh is flat, unlike '/r/j2'"),
    ],
)
def test_the_importer_s_words_read_as_a_sentence(said, plain):
    assert plain_words(said, "/r/j") == plain


def test_links_without_shapes_that_weigh_nothing():
    inertia = "float physics:mass = 1e-9", "float3 physics:diagonalInertia = (1e-12, 1e-12, 1e-12)"
    links = (prim("Xform", name, *inertia, apis="RigidBody Mass") for name in "ab")
    (finding,) = findings(robot(*links, joint("j", "/r/a", "/r/b")))
    assert (finding.severity, finding.code) == ("warning", "PHYSICS.FIT.003")
