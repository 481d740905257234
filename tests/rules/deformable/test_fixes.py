"""What the fixes write, and that the conversions keep what Newton simulates."""

import pytest

from tests.harness import findings, fixed, layer
from tests.rules.deformable.assets import (
    CURVES,
    CURVES_MATERIAL,
    attachment,
    body,
    bound,
    branch,
    cable,
    material,
    soft,
    thickness,
)
from tests.rules.deformable.geometry_cases import BODIES, CABLES, ELEMENTS, TETS, UNSIMULATED, VOLUMES
from tests.rules.deformable.importer import imported, needs_newton
from tests.rules.deformable.relation_cases import ATTACHMENTS, MATERIALS, SRC0, WELDS, deprecated, of_cable

SETTINGS = {"select": "DEFORM", "target": "newton"}


@pytest.mark.parametrize(
    ("source", "title", "written"),
    [
        (CABLES["cubic by default"], "Make the curves linear", 'uniform token type = "linear"'),
        (CABLES["counts too high"], "Make one curve", "curveVertexCounts = [4]"),
        (CABLES["two points"], "Add a point", "[(0, 0, 0), (0.5, 0, 0), (1, 0, 0)]"),
        (CABLES["repeated point"], "Remove the repeated", "[(0, 0, 0), (0.1, 0, 0), (3, 0, 0)]"),
        (CABLES["constant normals"], "Change the interpolation", 'interpolation = "vertex"'),
        (VOLUMES["one inverted"], "Rewind", "[(0, 1, 2, 3), (2, 3, 1, 4)]"),
        (VOLUMES["counted from one"], "Count the points", "[(0, 1, 2, 3), (1, 2, 3, 4)]"),
        (UNSIMULATED["no simulation API"], "Apply", f'DeformableBodyAPI", "{CURVES}"]'),
        (ATTACHMENTS["the body as the source"], "Change the target", "src0 = </body/cable>"),
        (ATTACHMENTS["misspelt source"], "Change the target", "src0 = </cable>"),
        (WELDS["the wrong point"], "Change physics:indices1", "indices1 = [1]"),
        (MATERIALS["vendor names"], "Use the", "float physics:youngsModulus = 5"),
    ],
)
def test_what_is_written(source, title, written):
    assert written in fixed(source, title, **SETTINGS)


def test_rewinding_is_safe_only_when_the_whole_mesh_is_inside_out():
    (whole,) = findings(soft(TETS + "[(0, 2, 1, 3), (1, 3, 2, 4)]"), **SETTINGS)
    (part,) = findings(VOLUMES["one inverted"], **SETTINGS)
    assert (whole.safe, part.safe) == (["Rewind the tetrahedra"], [])


def test_points_stay_where_other_arrays_count_on_them():
    points = "point3f[] points = [(0, 0, 0), (1, 0, 0), (1, 0, 0), (3, 0, 0)]"
    (found,) = findings(cable(points, *thickness("[1, 1, 1, 1]", "point")), **SETTINGS)
    assert (found.code, found.fixes) == ("DEFORM.CURVE.003", {})


def test_moduli_are_not_converted_for_cables_of_different_thickness():
    cables = cable(bound(), *thickness("[0.1]")) + branch(bound(), *thickness("[0.2]"))
    (found,) = findings(cables + material(CURVES_MATERIAL, deprecated("bendStiffness", 1)), **SETTINGS)
    assert (found.code, found.fixes) == ("DEFORM.MAT.004", {})


def test_a_target_is_spelt_as_its_own_layer_spells_it():
    part = body(body(cable(), name="hose"), attachment(SRC0 + "</part/hose>"), name="part", apis=[])
    files = {"rig.usda": 'def Xform "rig" (references = @main.usda@) {}'}
    assert "src0 = </part/hose/cable>" in fixed(part, "Change the target", files=files, **SETTINGS)


@needs_newton
def test_conversions_keep_the_model():
    conversions = [
        (MATERIALS["cable thickness"], "Move the thickness"),
        (MATERIALS["cloth thickness"], "Move the thickness"),
        (MATERIALS["old cable moduli"], "Move the thickness"),
        (MATERIALS["old cable moduli"], "Convert"),
        (MATERIALS["old cloth moduli"], "Convert"),
        (of_cable(deprecated("bendStiffness", 5e6), "float physics:youngsModulus = 1e7"), "Convert"),
        (MATERIALS["incompressible"], "Change to 0.499"),
        (ELEMENTS["no thickness"], "Write a thickness"),
        (BODIES["cloth without a collider"], "Apply"),
    ]
    results = imported([text for pair in conversions for text in (layer(pair[0]), fixed(*pair, **SETTINGS))])
    for before, after in zip(results[::2], results[1::2], strict=True):
        assert after["numbers"] == pytest.approx(before["numbers"], rel=1e-4, abs=0)
        assert len(after["complaints"]) <= len(before["complaints"])
