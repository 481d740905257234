"""`--fix-layer` gives the stage what `--fix` would, and touches neither the asset nor what the user wrote."""

import shutil

import pytest
from pxr import Sdf, Usd

from newton_lsp.catalog.load import load_catalog
from tests.cli.command import run
from tests.fixes.test_newton_agrees import models, write_asset
from tests.harness import layer

FIX = ("check", "robot.usd", "--fix", "--unsafe-fixes", "--target=newton", "--fix-layer=ours/fixed.usda")

ROBOT = """#usda 1.0
(defaultPrim = "robot"; metersPerUnit = 0.01; kilogramsPerUnit = 2; upAxis = "Z"; timeCodesPerSecond = 60)
def Xform "robot" (variants = { string physics = "on" }; prepend variantSets = "physics") {
    variantSet "physics" = {
        "off" { }
        "on" (prepend payload = @./physics.usd@) { }
    }
}
"""
PHYSICS = """#usda 1.0
(defaultPrim = "arm"; metersPerUnit = 0.01; kilogramsPerUnit = 2; upAxis = "Z")
def Xform "arm" (prepend apiSchemas = ["PhysicsArticulationRootAPI", "NewtonArticulationRootAPI"]) {
    def Cube "base" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI", "PhysicsMassAPI"]) {
        float physics:Mass = 3
    }
    def Xform "link" (prepend apiSchemas = ["PhysicsRigidbodyAPI"]) {
        def Xform "shapes" (instanceable = true; references = </shapes>) { }
    }
    def PhysicsFixedJoint "anchor" {
        rel physics:body1 = </arm/Base>
    }
    def PhysicsRevoluteJoint "elbow" (variants = { string gains = "low" }; prepend variantSets = "gains") {
        rel physics:body0 = </arm/link>
        rel physics:body1 = </arm/base>
        float newton:friction.timeSamples = { 1: -1 }
        variantSet "gains" = {
            "low" {
                float newton:armature = -1
            }
            "high" {
                float newton:armature = -2
            }
        }
    }
}
class "shapes" {
    def Capsule "rod" (prepend apiSchemas = ["PhysicsCollisionAPI"]) {
        uniform token axis = "x"
    }
    def Xform "hull" (prepend apiSchemas = ["PhysicsCollisionAPI"]; references = @./looks.usd@</hull>) { }
}
"""


def write_binary(path, text):
    source = Sdf.Layer.CreateAnonymous()
    source.ImportFromString(text)
    source.Export(str(path), args={"format": "usdc"})


def opened(path, **variants):
    load_catalog()
    root = Sdf.Layer.FindOrOpen(str(path))
    root.Reload(force=True)
    stage = Usd.Stage.Open(root, Sdf.Layer.CreateAnonymous())
    stage.SetEditTarget(stage.GetSessionLayer())
    for prim in stage.Traverse():
        for name in variants.keys() & set(prim.GetVariantSets().GetNames()):
            prim.GetVariantSet(name).SetVariantSelection(variants[name])
    return stage


@pytest.fixture(scope="module")
def ported(tmp_path_factory):
    """The folder after a first run, and what that printed."""
    folder = tmp_path_factory.mktemp("ported")
    (folder / "ours").mkdir()
    (folder / "newton-lsp.toml").write_text('exclude = ["*.usd"]')
    write_binary(folder / "robot.usd", ROBOT)
    write_binary(folder / "physics.usd", PHYSICS)
    write_binary(folder / "looks.usd", '#usda 1.0\ndef Xform "hull" {\n def Sphere "ball" {\n}\n}')
    originals = {path: path.read_bytes() for path in folder.glob("*.usd")}
    _, out, err = run(folder, *FIX)
    assert not err and all(path.read_bytes() == data for path, data in originals.items())
    return folder, out


def test_overrides_reach_through_payloads_variants_and_instances(ported):
    stage = opened(ported[0] / "ours/fixed.usda")
    value = lambda path: stage.GetAttributeAtPath(path).Get()  # noqa: E731
    targets = lambda path: list(map(str, stage.GetRelationshipAtPath(path).GetTargets()))  # noqa: E731
    assert (value("/robot/base.physics:mass"), value("/robot/base.physics:Mass")) == (3, None)
    assert stage.GetPrimAtPath("/robot/link").GetPrimTypeInfo().GetAppliedAPISchemas() == ["PhysicsRigidBodyAPI"]
    assert value("/robot/link/shapes/rod.axis") == "X"
    assert targets("/robot/anchor.physics:body1") == targets("/robot/elbow.physics:body0") == ["/robot/base"]
    assert value("/robot/elbow.newton:armature") == 1


def test_a_groups_collider_moves_to_a_shape_that_another_layer_defines(ported):
    stage = opened(ported[0] / "ours/fixed.usda")
    group, shape = (stage.GetPrimAtPath(f"/robot/link/shapes/{name}") for name in ("hull", "hull/ball"))
    assert not group.HasAPI("PhysicsCollisionAPI") and shape.HasAPI("PhysicsCollisionAPI")


def test_each_variant_keeps_its_own_values(ported):
    high = opened(ported[0] / "ours/fixed.usda", gains="high")
    assert high.GetAttributeAtPath("/robot/elbow.newton:armature").Get() == 2
    off = opened(ported[0] / "ours/fixed.usda", physics="off")
    assert not off.GetPrimAtPath("/robot").GetAllChildren()


def test_the_layer_has_the_stage_metadata_of_the_asset(ported):
    stage = opened(ported[0] / "ours/fixed.usda")
    keys = ("defaultPrim", "metersPerUnit", "kilogramsPerUnit", "upAxis", "timeCodesPerSecond")
    assert [stage.GetMetadata(key) for key in keys] == ["robot", 0.01, 2, "Z", 60]
    assert stage.GetRootLayer().subLayerPaths == ["../robot.usd"]


def test_a_fix_that_no_override_expresses_is_named_and_repaired_findings_are_gone(ported):
    *units, omitted = (line for line in ported[1].splitlines() if line.startswith("Not in fixed.usda"))
    assert "physics.usd </arm/elbow.newton:friction>" in omitted and "time samples" in omitted
    assert len(units) == 2 and all("changes the metadata" in line for line in units)
    assert "physics:Mass" not in ported[1] and "newton:armature" not in ported[1]


def test_another_run_keeps_what_the_user_wrote_and_adds_only_what_is_missing(ported, tmp_path):
    shutil.copytree(ported[0], tmp_path, dirs_exist_ok=True)
    file = tmp_path / "ours/fixed.usda"
    first = file.read_text()
    ours = first.replace("armature = 1", "armature = -7") + '\n# Ours.\ndef Scope "notes"\n{\n}\n'
    file.write_text("".join(line for line in ours.splitlines(True) if " axis = " not in line))
    out = run(tmp_path, *FIX)[1]
    assert file.read_text() == ours and "it would change what the fix layer already says" in out


def test_a_file_that_is_not_this_assets_fix_layer_is_left_alone(tmp_path):
    write_binary(tmp_path / "robot.usd", ROBOT)
    (tmp_path / "other.usda").write_text(layer(""))
    status, _, err = run(tmp_path, "check", "robot.usd", "--fix", "--fix-layer=other.usda")
    assert status == 2 and "does not include robot.usd" in err and (tmp_path / "other.usda").read_text() == layer("")


@pytest.mark.parametrize("seed", [1])
def test_newton_builds_the_planted_assets_as_they_were_meant(tmp_path, seed):
    pytest.importorskip("newton")
    load_catalog()
    write_asset(tmp_path / "meant", seed, as_meant=True)
    write_asset(tmp_path / "found", seed, as_meant=False)
    run(tmp_path / "found", "check", "scenes/cell.usda", "--fix", "--target=newton", "--fix-layer=fixed.usda")
    after = models(tmp_path / "found", {"fixed.usda": "/cell/arm"})
    meant = models(tmp_path / "meant", {"scenes/cell.usda": "/cell/arm"})
    for (key, values), expected in zip(after.items(), meant.values(), strict=True):
        assert values == pytest.approx(expected, rel=1e-5), key
