"""Sound assets that our own way of building and running them must not fail, and faults that it must not pass."""

import random
import socket

import pytest

from newton_lsp.base.findings import Severity
from newton_lsp.model.report import Request
from tests.harm.conftest import CASES
from tests.harness import expect
from tests.model.trials.robots import outcomes
from tests.paths import CORPUS, ROOT, needs_corpus
from tests.usda import prim


def request(path):
    return Request(str(path), str(path))


def alarms(answer):
    return [each.message for each in answer.findings if each.severity is not Severity.INFO]


def test_a_divergence_is_blamed_on_its_gain_and_has_a_motion(modeler, tmp_path):
    path = tmp_path.resolve() / "arm.usda"
    path.write_text((ROOT / "examples/arm.usda").read_text().replace("stiffness = 2\n", "stiffness = 5000\n"))
    report = modeler.run_trials(request(path))
    (finding,) = report.findings
    assert finding.code == "TRIAL.002" and finding.site.address.path.endswith("Elbow.drive:angular:physics:stiffness")
    assert next(result for result in report.results if finding in result.findings).motion


@pytest.mark.parametrize("name", ["tendon-on-visual.usda", "decomposed-yoke.usda", "sleeping.usda", "finger.usda"])
def test_a_sound_asset_builds_and_passes_its_trials(modeler, name):
    assert alarms(modeler.build(request(CASES / name))) == []
    report = modeler.run_trials(request(CASES / name))
    assert alarms(report) == [] and outcomes(report).startswith("load")


@needs_corpus
def test_a_hand_keeps_the_tendons_that_run_over_its_visuals(modeler):
    path = CORPUS / "menagerie/tetheria_aero_hand_open/Tetheria_Aero_Hand_Open_RightHand.usda"
    result = modeler.build(request(path.resolve()))
    assert result.report and not [each for each in result.findings if "tendon" in each.message.lower()]


def test_a_texture_on_the_web_is_not_fetched(modeler, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as server:
        url = f"http://127.0.0.1:{server.getsockname()[1]}/wood.png"
        path = tmp_path.resolve() / "textured.usda"
        path.write_text((CASES / "textured.txt").read_text().replace("TEXTURE", url))
        result = modeler.build(request(path))
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()
    assert result.report and alarms(result) == []


def test_a_mass_that_is_no_number_fails_the_load_trial(modeler):
    report = modeler.run_trials(request(CASES / "nan-mass.usda"))
    assert outcomes(report) == "load!" and report.findings[0].site.property_name == "physics:mass"


def test_no_solid_box_is_called_hollow():
    faces = "0, 1, 2, 4, 6, 5, 0, 2, 3, 4, 7, 6, 0, 4, 5, 0, 5, 1, 1, 5, 6, 1, 6, 2, 2, 6, 7, 2, 7, 3, 3, 7, 4, 3, 4, 0"
    sizes, boxes = random.Random(1), []
    for index in range(100):
        x, y, z = (sizes.randint(20, 200) / 200 for _ in range(3))
        points = [(sx * x, sy * y, sz * z) for sy in (-1, 1) for sx, sz in ((-1, -1), (1, -1), (1, 1), (-1, 1))]
        mesh = f"point3f[] points = {points}\nint[] faceVertexCounts = {[3] * 12}\nint[] faceVertexIndices = [{faces}]"
        hull = 'uniform token physics:approximation = "convexHull"'
        boxes.append(prim("Mesh", f"box{index}", mesh, hull, apis="Collision MeshCollision"))
    expect("".join(boxes), select="PHYSICS.FIT.012")
