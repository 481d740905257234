"""What repeated instances and unselected variants are spared, and that no finding is lost by it."""

import pytest

from newton_lsp.base.settings import Options
from newton_lsp.stage.doubt import BlankedSpecs
from newton_lsp.stage.layers import Layers
from newton_lsp.workers.checker import asset as assets
from tests.harness import layer
from tests.usda import body, joint, placed, prim

PART = f'class Xform "part" {{\n{body("crate", "double size = 0.2")}\n{prim("Sphere", "ball", apis="Collision")}}}\n'


def instance(number, *statements, scale=(1, 1, 1)):
    inside = "\n".join([placed((number, 0, 0), scale=scale), *statements])
    return f'def Xform "copy{number}" (instanceable = true; references = </part>) {{\n{inside}\n}}\n'


def checked(tmp_path, text):
    path = tmp_path / "scene.usda"
    path.write_text(layer(text))
    asset = assets.Asset(Layers(), str(path), Options(target="newton"), BlankedSpecs(), False, False)
    return asset, {(each.code, each.site) for each in asset.findings()}


@pytest.mark.parametrize(
    "odd",
    [
        instance(30),
        instance(30, scale=(1, 2, 1)),
        instance(30, 'over "crate" {\ndouble size = 3\n}'),
        instance(30, "float xformOp:rotateZ = 5"),
        instance(30) + joint("pin", "", "/copy30/crate", type="Fixed"),
        instance(30) + joint("pin", "", "/copy30/gone", type="Fixed"),
    ],
)
def test_repeats_are_left_out_and_an_odd_instance_is_not(tmp_path, monkeypatch, odd):
    text = PART + "".join(map(instance, range(30))) + odd
    _, whole = checked(tmp_path, text)
    monkeypatch.setattr(assets, "_MOST_CHECKED_PRIMS", 0)
    asset, found = checked(tmp_path, text)
    assert len(asset.main.scene.repeats) >= 29 and found == whole
    assert len(asset.scene_with(()).prims("PhysicsRigidBodyAPI")) == 31


def test_a_variant_that_adds_a_part_has_only_that_checked(tmp_path):
    variants = f'"bare" {{\n}}\n"tool" {{\n{body("tool", "double size = -1")}}}'
    heading = 'def Xform "robot" (variants = {string kit = "bare"}; variantSets = "kit")'
    asset, found = checked(tmp_path, f'{heading} {{\n{body("base")}\nvariantSet "kit" = {{\n{variants}\n}}\n}}')
    ((_, _, prims),) = asset.variant_scenes()
    assert [each.path for each in prims] == ["/robot", "/robot/tool"]
    assert {site.address.path for _, site in found} == {"/robot{kit=tool}tool.size"}
