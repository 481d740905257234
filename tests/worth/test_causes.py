"""One cause gets one finding, with a way out that works."""

import json
import shutil
from pathlib import Path

import pytest
from pxr import Usd

from newton_lsp.rules.registry import MERGED, all_rules
from tests.cli.command import run
from tests.harness import expect, findings, layer
from tests.usda import body, prim

CASES = Path(__file__).with_name("cases")
TENSOR = "double[] newton:inertia = [1, 0.1, 0.1, 0, 0, 0]"
IMPOSSIBLE = layer(body("a", "float physics:mass = 1", "double size = 1", TENSOR, apis="NewtonMassAPI"))


def check(folder, *arguments):
    status, out, err = run(folder, "check", "--output-format=json", *arguments)
    assert status in (0, 1), err
    return json.loads(out)


def codes(folder, *arguments):
    return [each["code"] for each in check(folder, *arguments)]


@pytest.fixture
def case(tmp_path):
    return lambda name: shutil.copy(CASES / name, tmp_path / "asset.usda")


@pytest.fixture
def needs_newton():
    pytest.importorskip("newton")


@pytest.mark.parametrize("is_referenced", [False, True])
def test_a_dangling_reference_is_removed_by_an_override(tmp_path, case, is_referenced):
    case("dangling-visuals.usda")
    (tmp_path / "scene.usda").write_text(layer('def "R" (references = @./asset.usda@) {}'))
    name = "scene.usda" if is_referenced else "asset.usda"
    (finding,) = check(tmp_path, name)
    assert "Newton refuses the whole stage" in finding["message"]
    run(tmp_path, "check", name, "--fix", "--unsafe-fixes", "--fix-layer=fixed.usda")
    stage = Usd.Stage.Open(str(tmp_path / "fixed.usda"))
    assert not stage.GetCompositionErrors() and stage.GetPrimAtPath("/R/link/c")
    assert check(tmp_path, "fixed.usda") == []


def test_the_target_s_variant_is_selected_by_an_override(tmp_path, case):
    case("other-engines-variant.usda")
    run(tmp_path, "check", "asset.usda", "--fix", "--unsafe-fixes", "--fix-layer=fixed.usda")
    stage = Usd.Stage.Open(str(tmp_path / "fixed.usda"))
    assert stage.GetPrimAtPath("/Rig/Flexor")


@pytest.mark.usefixtures("needs_newton")
def test_the_model_does_not_repeat_a_rule_for_each_instance(tmp_path, case):
    case("model-repeats-per-instance.usda")
    found = codes(tmp_path, "--target=newton", "--model")
    assert found.count("PHYSICS.COL.004") == 1 and "MODEL.003" not in found


@pytest.mark.usefixtures("needs_newton")
def test_slivers_are_blamed_for_a_cloth_that_blows_up(tmp_path, case):
    case("sliver-cloth.usda")
    (finding,) = check(tmp_path, "--trials")
    assert finding["code"] == "DEFORM.CLOTH.007"
    assert any(each["message"].startswith("in a trial") for each in finding["related"])


@pytest.mark.usefixtures("needs_newton")
def test_a_folder_gives_a_model_s_finding_once_for_all_layers(tmp_path):
    (tmp_path / "geometry.usda").write_text(layer(prim("Cube", "a") + prim("Cube", "b")))
    apis = '(prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI"])'
    (tmp_path / "physics.usda").write_text(f'#usda 1.0\nover "a" {apis} {{}}\nover "b" {apis} {{}}\n')
    header = 'subLayers = [@./physics.usda@, @./geometry.usda@]; defaultPrim = "a"; metersPerUnit = 1; upAxis = "Z"'
    (tmp_path / "robot.usda").write_text(f"#usda 1.0\n({header})\n")
    assert codes(tmp_path, "--model") == ["MODEL.010"]


def test_each_former_rule_leads_to_one_that_exists():
    assert set(MERGED.values()) <= all_rules().keys() and not MERGED.keys() & all_rules().keys()


@pytest.mark.parametrize("former", ["NEWTON.MAS.101", "newton-inertia-impossible"])
@pytest.mark.parametrize(
    ("settings", "severities"),
    [
        ("", ["warning"]),
        ('select = ["{}"]', ["warning"]),
        ('ignore = ["{}"]', []),
        ('severity = {{"{}" = "error"}}', ["error"]),
        ('per-file-ignores = {{"*.usda" = ["{}"]}}', []),
    ],
)
def test_stored_settings_follow_a_merged_rule(tmp_path, former, settings, severities):
    (tmp_path / "a.usda").write_text(IMPOSSIBLE)
    (tmp_path / "newton-lsp.toml").write_text(settings.format(former))
    assert [each["severity"] for each in check(tmp_path)] == severities


@pytest.mark.parametrize("former", ["NEWTON.MAS.101", "newton-inertia-impossible"])
def test_a_stored_comment_follows_a_merged_rule(former):
    assert findings(IMPOSSIBLE.replace("0, 0, 0]", f"0, 0, 0]  # newton-lsp: ignore[{former}]")) == []


@pytest.mark.parametrize("version", [1, 2])
def test_a_stored_baseline_follows_a_merged_rule(tmp_path, version):
    (tmp_path / "a.usda").write_text(IMPOSSIBLE)
    entry = {"layer": "a.usda", "prim": "/a", "property": "newton:inertia", "code": "NEWTON.MAS.101"}
    (tmp_path / "known.json").write_text(json.dumps({"version": version, "findings": [entry]}))
    assert check(tmp_path, "--baseline=known.json") == []


def test_a_warning_on_one_attribute_of_many_prims_is_folded():
    def scaled(count):
        shape = "float3 xformOp:scale = (1, 2, 3)", 'uniform token[] xformOpOrder = ["xformOp:scale"]'
        return findings(prim("Xform", "w", *(prim("Sphere", f"s{n}", *shape, apis="Collision") for n in range(count))))

    assert len(scaled(3)) == 3
    (finding,) = scaled(12)
    assert finding.message.endswith("(here and in 11 other places)")


def test_a_missing_unit_is_not_also_a_wrong_mass():
    header = '#usda 1.0\n(defaultPrim = "a"; upAxis = "Z")\n'
    found = findings(header + body("a", "double size = 0.2", "float physics:mass = 8", apis="Mass"))
    assert [each.code for each in found if each.code.startswith("PHYSICS.FIT")] == [] and len(found) == 1


def test_another_engine_s_value_is_an_info():
    line = "float physxRigidBody:sleepThreshold = -1  # expect: {} PHYSX.VAL.101"
    expect(body("a", line.format("error"), apis="PhysxRigidBodyAPI"), target="physx")
    expect(body("a", line.format("info"), apis="PhysxRigidBodyAPI"), target="newton", select="PHYSX")
