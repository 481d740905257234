"""The text that ovphysx gets. It is only read here, so no test can make ovphysx request anything."""

import pytest
from pxr import Sdf, Usd, UsdPhysics

from newton_lsp.catalog.engines import Engine
from newton_lsp.model.physx.handover import flat_layer, text_for
from newton_lsp.model.places import Places
from newton_lsp.model.trials.rig import Rig
from newton_lsp.model.trials.simulator import Setup, Unavailable
from newton_lsp.physics.robot.build import build_robot
from tests.model.trials.robots import box
from tests.physics.scenes import scene_of
from tests.usda import joint, prim

URL = "http://assets.invalid/part.usda"
FULL_OF_URLS = f"""#usda 1.0
(
    subLayers = [@{URL}@]
    doc = "{URL}"
    colorConfiguration = @{URL}@
    customLayerData = {{asset source = @{URL}@}}
)
def Xform "W" (
    references = @{URL}@
    payload = @{URL}@
    assetInfo = {{asset identifier = @{URL}@}}
    clips = {{dictionary default = {{asset[] assetPaths = [@{URL}@]}}}}
    variants = {{string look = "near"}}
    variantSets = "look"
) {{
    asset texture = @{URL}@
    asset[] frames.timeSamples = {{0: [@http:frame.png@]}}
    string home = "{URL}"
    token[] mirrors = ["{URL}"]
    float weight = 2 (customData = {{asset origin = @{URL}@}})
    variantSet "look" = {{
        "near" {{}}
        "far" (references = @{URL}@) {{}}
    }}
    def "part" (instanceable = true; references = @./part.usda@) {{}}
}}
"""
PART = f"""#usda 1.0
(defaultPrim = "part")
def Xform "part" {{
    def Cube "body" (apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI"]; payload = @{URL}@) {{
        asset texture = @./wood.png@
    }}
}}
"""


def handed_over(source, **setup):
    scene = scene_of(source)
    rig = Rig(build_robot(scene, Engine.PHYSX), Places(scene, "asset.usda"))
    return text_for(flat_layer(scene.stage), rig, Setup(**setup))


def opened(text):
    layer = Sdf.Layer.CreateAnonymous(".usda")
    layer.ImportFromString(text)
    return Usd.Stage.Open(layer)


def test_it_names_no_url_and_no_file_and_keeps_the_physics(tmp_path):
    (tmp_path / "part.usda").write_text(PART)
    (tmp_path / "asset.usda").write_text(FULL_OF_URLS)
    text = handed_over(tmp_path / "asset.usda")
    assert "http" not in text
    assert "@" not in text
    stage = opened(text)
    assert stage.GetAttributeAtPath("/W.weight").Get() == 2
    assert stage.GetPrimAtPath("/W/part/body").HasAPI(UsdPhysics.RigidBodyAPI)


def test_a_url_that_cannot_be_removed_stops_the_handover():
    with pytest.raises(Unavailable, match="never given a URL"):
        handed_over(f'def Xform "W" (apiSchemas = ["{URL}"]) {{}}')


def test_holding_a_robot_moves_its_root_and_settings_from_the_link_to_the_new_joint():
    setting = "bool physxArticulation:enabledSelfCollisions = false"
    base = prim("Xform", "base", setting, apis="RigidBody ArticulationRoot PhysxArticulationAPI")
    robot = prim("Xform", "W", base, box("link", (1, 0, 0), (1, 1, 1)), joint("hinge", "/W/base", "/W/link"))
    stage = opened(handed_over(robot, held=True))
    (root,) = (each for each in stage.Traverse() if each.HasAPI(UsdPhysics.ArticulationRootAPI))
    assert UsdPhysics.FixedJoint(root).GetBody1Rel().GetTargets() == ["/W/base"]
    assert root.GetAttribute("physxArticulation:enabledSelfCollisions").Get() is False
