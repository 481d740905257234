"""The report, held against a model that the test builds with Newton itself."""

import json
import subprocess
import sys

import pytest

from newton_lsp.model.report import CURVE_COLLAPSED, Limit, Request, runs
from tests.model.assets import AB, ARM, CABLE, CLOTH, HARNESS, SOFT, A, B, found, having, stage

RANGES = {
    "curve": {"bodies": "body", "joints": "joint"},
    "surface": {"particles": "particle", "triangles": "tri", "edges": "edge"},
    "volume": {"particles": "particle", "tets": "tet"},
}
SCENES = {
    "cable": [CABLE],
    "several curves in one prim": [
        CABLE.replace("[5]", "[3, 4]").replace("(0.4, 3, 1)", "(0.4, 3, 1), (0.5, 3, 1), (0.6, 3, 1)")
    ],
    "welded graph": [HARNESS],
    "cloth": [CLOTH, CLOTH.replace('"cloth"', '"above"').replace(", 2)", ", 3)")],
    "soft": [SOFT],
    "everything": [ARM, CABLE, HARNESS, CLOTH, SOFT],
}


@pytest.fixture(scope="module")
def newton(modeler):
    import warp

    # The same kernels as the worker's, so that they are compiled once.
    warp.config.enable_backward = False
    return pytest.importorskip("newton")


def own_build(newton, path, replicate, collapse):
    from newton_lsp.catalog.plugins import register_schemas

    register_schemas()
    builder = newton.ModelBuilder()
    imported = builder.add_usd(path, collapse_fixed_joints=collapse, return_deformable_results=True)
    if replicate:
        prototype, builder = builder, newton.ModelBuilder()
        builder.replicate(prototype, replicate, label_prefixes=[f"env_{world}" for world in range(replicate)])
    return builder.finalize(device="cpu"), imported


@pytest.mark.parametrize(("replicate", "collapse"), [(0, False), (3, False), (0, True), (2, True)])
@pytest.mark.parametrize("scene", SCENES)
def test_ranges_are_the_models_own(newton, modeler, write, scene, replicate, collapse):
    path = write(stage(*SCENES[scene], root=scene == "everything"))
    data = modeler.build(Request(path, path, replicate=replicate, collapse=collapse)).to_json()
    model, imported = own_build(newton, path, replicate, collapse)
    assert data["curves"] or data["surfaces"] or data["volumes"]
    for family, ranges in RANGES.items():
        rows = data[f"{family}s"]
        assert [row["label"] for row in rows] == getattr(model, f"{family}_label")
        assert [row["world"] for row in rows] == getattr(model, f"{family}_world").numpy().tolist()
        for ours, its in ranges.items():
            starts, ends = (getattr(model, f"{family}_{its}_{edge}").numpy().tolist() for edge in ("start", "end"))
            assert [row[ours] for row in rows] == [list(span) for span in zip(starts, ends, strict=True)]
    for kind, rows in (("body", "bodies"), ("joint", "joints"), ("shape", "shapes")):
        assert [row["label"] for row in data[rows]] == getattr(model, f"{kind}_label")
    assert data["totals"]["dof"] == model.joint_dof_count
    for curve in data["curves"]:
        assert sorted(body for member in curve["members"] for body in member["bodies"]) == list(range(*curve["bodies"]))
        for member in curve["members"]:
            assert len(member["bodies"]) == len(imported["path_cable_map"][member["prim"]][0])
            assert {data["bodies"][body]["prim"] for body in member["bodies"]} == {member["prim"]}


def test_a_welded_graph_is_one_record_and_each_member_has_its_own_segments(build):
    (curve,) = build(HARNESS).report.curves
    assert {member.prim: curve.summary(member) for member in curve.members} == {
        "/W/Branch": "curve 0 · bodies [0, 6) · own segments [0, 2)",
        "/W/Trunk": "curve 0 · bodies [0, 6) · own segments [2, 6)",
    }


def test_replicated_rows_lead_back_to_their_prims(build):
    report = build(ARM, CABLE, root=True, replicate=2).report
    assert [(curve.label, curve.world, curve.prim) for curve in report.curves] == [
        ("env_0//W/cable", 0, "/W/cable"),
        ("env_1//W/cable", 1, "/W/cable"),
    ]
    assert [body.prim for body in report.bodies] == 2 * ["/W/base", "/W/upper", "/W/slide", *4 * ["/W/cable"]]
    assert [(a.prim, a.world) for a in report.articulations if a.authored] == [("/W", 0), ("/W", 1)]


def test_joints_have_their_limits_in_authored_units(build):
    report = build(ARM, root=True).report
    assert [(j.prim, j.type, j.parent, j.child, j.dof, j.limits) for j in report.joints] == [
        ("/W/mount", "fixed", -1, 0, 0, ()),
        ("/W/shoulder", "revolute", 0, 1, 1, (Limit(True, -90, 45),)),
        ("/W/rail", "prismatic", 1, 2, 1, (Limit(False, 0, 0.25),)),
    ]
    (articulation,) = report.articulations
    assert (articulation.site.address.path, str(articulation.totals)) == ("/W", "3 bodies · 2 DOF · 6 kg")


def test_collapsing_merges_the_fixed_base_into_the_world(build):
    result = build(ARM, root=True, collapse=True)
    assert [body.prim for body in result.report.bodies] == ["/W/upper", "/W/slide"]
    assert found(result) == []


def test_json_holds_only_finite_numbers(build):
    unlimited = having(AB, "float physics:lowerLimit = -inf\nfloat physics:upperLimit = nan")
    data = build(A, B, unlimited, SOFT.replace("(1, 1, 1)", "(1, 1, nan)"), root=True).to_json()
    assert json.loads(json.dumps(data, allow_nan=False)) == data
    assert data["joints"][1]["limits"] == [{"angular": True, "lower": None, "upper": None}]


def test_a_curve_that_collapse_drops_is_a_warning(newton, write):
    """No joint that USD gives a cable is fixed, so the test adds one as an application would."""
    from newton_lsp.model.capture import listening
    from newton_lsp.model.importer_messages import importer_findings
    from newton_lsp.model.places import Places
    from newton_lsp.model.service import open_scene
    from newton_lsp.stage.layers import Layers

    path = write(stage(CABLE))
    builder = newton.ModelBuilder()
    builder.add_rod(rod=newton.Rod([(0, 0, 1), (0.1, 0, 1), (0.2, 0, 1)], radius=0.02), label="/W/cable")
    builder.joint_type[:] = [newton.JointType.FIXED] * builder.joint_count
    with listening() as messages:
        builder.collapse_fixed_joints()
    findings = importer_findings(messages, Places(open_scene(Layers(), Request(path, path)), path), builder.shape_label)
    assert builder.curve_label == []
    assert [(finding.code, finding.prim) for finding in findings] == [(CURVE_COLLAPSED, "/W/cable")]


def test_runs():
    assert [runs(indices) for indices in ((), (3,), (0, 1, 5, 6, 7))] == ["none", "[3, 4)", "[0, 2) [5, 8)"]


def test_the_parent_process_needs_no_engine():
    heavy = "{'newton', 'warp', 'pxr', 'numpy'}"
    code = f"import sys, newton_lsp.workers.model_client; print(sorted({heavy} & sys.modules.keys()))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"
