"""Where the deformable rules keep quiet, and that they follow edits."""

from dataclasses import replace

import pytest

from tests.harness import expect, findings, layer, project
from tests.rules.deformable.assets import BODY, attachment, body, bound, cable, cloth, material, soft, weld
from tests.rules.deformable.geometry_cases import NO_THICKNESS, TETS
from tests.rules.deformable.relation_cases import SRC0, SRC1, TWO_CABLES, WELDS

INVERTED = TETS + "[(0, 2, 1, 3)]"
UNRESOLVED = 'def Xform "lost" (references = @lost.usda@) {}\n'


@pytest.mark.parametrize(
    "source",
    [
        body(UNRESOLVED),
        'over "cable" (prepend apiSchemas = ["PhysicsCurvesDeformableSimAPI"]) {}',
        UNRESOLVED + attachment(SRC0 + "</lost/cable>"),
        UNRESOLVED + cloth() + attachment(SRC0 + "</cloth>", SRC1 + "</lost>"),
        UNRESOLVED + cloth(*NO_THICKNESS, bound("lost/cotton")),
        cable("int[] curveVertexCounts = [4,,]"),
        TWO_CABLES + weld("int[] physics:indices1 = [1,,]"),
    ],
)
def test_nothing_is_said_of_what_is_incomplete(source):
    assert [each.message for each in findings(source) if each.code.startswith("DEFORM")] == []


@pytest.mark.parametrize(
    "source",
    [
        cable(apis=[BODY, "PhysicsCurveDeformableSimAPI"]),
        cable('uniform token type = "Linear"'),
        cable("float physics:youngsModulus = 5"),
        cable(bound()) + material("NewtonCurvesDeformableMaterialAPI", "float physics:youngsModulus = 5"),
        cable("float[] curveVertexCounts = [4]"),
        cable("float[] physics:thicknesses = [0.1]", 'uniform token physics:thicknesses:elementtype = "constant"'),
        cloth('uniform token physics:thicknesses:elementType = "vertex"'),
        cable() + attachment('uniform token physics:type0 = "Point"'),
        cable() + attachment("-physics:indices0", "int[] physics:indicies0 = [0]"),
    ],
)
def test_slips_of_name_type_and_token_are_left_to_the_schema_rules(source):
    expect(source, select="DEFORM")


def test_a_bare_tet_mesh_is_judged_only_for_newton():
    assert [each.code for each in findings(soft(INVERTED, apis=[]), target="newton")] == ["DEFORM.VOL.002"]
    expect(soft(INVERTED, apis=[]))
    expect(soft(INVERTED, apis=[]), target="physx")


def test_physx_deformables_are_left_alone():
    expect(soft(INVERTED, apis=["OmniPhysicsVolumeDeformableSimAPI"]), target="both")
    expect(body(soft(INVERTED, apis=[]), apis=["OmniPhysicsDeformableBodyAPI"]), target="both")


def test_a_flat_sheet_at_a_slant_has_no_folds():
    points = "point3f[] points = [(0, 0, 0), (1, 0, 0.3333), (1, 1, 0.6667), (0, 1, 0.3333)]"
    expect(cloth(points))


def test_a_rigid_body_s_mass_is_not_claimed():
    expect(body("float physics:mass = -1", apis=[]), select="DEFORM")


def test_a_target_that_a_reference_cannot_carry():
    part = body(attachment(SRC0 + "</cable>"), name="part", apis=[]) + cable()
    with project(files={"part.usda": part}, select="DEFORM") as opened:
        (found,) = opened.found(layer('def Xform "rig" (references = @part.usda@) {}'))
    assert found.code == "DEFORM.ATT.001" and "outside the referenced prim" in found.message


def test_welds_follow_edits_of_their_cables():
    text = layer(WELDS["a loop"])
    end = text.index("(2, 1, 0), (3, 0, 0)") + len("(2, 1, 0), (")
    with project(select="DEFORM") as opened:
        buffer = opened.open(text)
        seen = [[each.code for each in opened.describe(buffer)]]
        for digit in "43":
            document, patches = buffer.document.edit(end, end + 1, digit)
            buffer = replace(buffer, document=document, version=buffer.version + 1)
            assert patches
            opened.workspace.put(buffer, patches)
            opened.workspace.analyze(buffer.path)
            seen.append([each.code for each in opened.describe(buffer)])
    assert seen == [["DEFORM.ATT.005"], ["DEFORM.ATT.004"], ["DEFORM.ATT.005"]]
