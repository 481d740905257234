"""Real assets give a model or a located explanation, and the working ones give no alarm."""

import pytest

from newton_lsp.base.findings import Severity
from newton_lsp.model import report
from newton_lsp.model.report import Request
from tests.paths import CORPUS, needs_corpus

pytestmark = needs_corpus

WORKING = [
    "newton/newton/examples/assets/humanoid.usda",
    "newton/newton/tests/assets/ant.usda",
    "newton/newton/tests/assets/cube_cylinder.usda",
    "newton-assets/anybotics_anymal_d/usd/anymal_d.usda",
    "newton-assets/wonik_allegro/usd_structured/allegro_left.usda",
    "converted/mjcf_robotiq_2f85/robotiq_2f85.usda",
    "converted/urdf_so100/so_arm100.usda",
]


def check(modeler, name):
    path = str((CORPUS / name).resolve())
    return modeler.build(Request(path, path))


@pytest.mark.parametrize("name", WORKING)
def test_a_working_asset_gives_no_alarm(modeler, name):
    result = check(modeler, name)
    assert result.report.bodies
    assert [finding for finding in result.findings if finding.severity is not Severity.INFO] == []


def test_a_missing_mesh_library_is_explained_once(modeler):
    (finding,) = check(modeler, "newton-assets/unitree_g1/usd_structured/g1_29dof_with_hand_rev_1_0.usda").findings
    assert finding.code == report.NOT_BUILT
    assert finding.site.address.entry == "./GeometryLibrary.usdc"
