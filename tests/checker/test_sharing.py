"""What repeats, copies and unselected variants are spared, and that no finding is lost by it."""

import random

import pytest

from newton_lsp.base.settings import Options
from newton_lsp.stage.copies import copies_in
from newton_lsp.stage.doubt import BlankedSpecs
from newton_lsp.stage.layers import Layers
from newton_lsp.stage.protocol import BufferEdit, CheckRequest
from newton_lsp.syntax.document import Document
from newton_lsp.workers.checker import asset as assets
from newton_lsp.workers.checker import runner
from newton_lsp.workers.checker.session import Session
from tests.checker.test_incremental import FLEET_REWRITES, LIMBS, TUNING, random_edit
from tests.harness import layer
from tests.usda import body, driven_chain, joint, placed, prim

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
    assert len(asset.main.scene.repeats) >= 28 and found == whole
    assert len(asset.scene_with(()).prims("PhysicsRigidBodyAPI")) == 31


def test_a_variant_that_adds_a_part_has_only_that_checked(tmp_path):
    variants = f'"bare" {{\n}}\n"tool" {{\n{body("tool", "double size = -1")}}}'
    heading = 'def Xform "robot" (variants = {string kit = "bare"}; variantSets = "kit")'
    asset, found = checked(tmp_path, f'{heading} {{\n{body("base")}\nvariantSet "kit" = {{\n{variants}\n}}\n}}')
    ((_, _, prims),) = asset.variant_scenes()
    assert [each.path for each in prims] == ["/robot", "/robot/tool"]
    assert {site.address.path for _, site in found} == {"/robot{kit=tool}tool.size"}


def test_references_to_one_part_are_repeats_too(tmp_path, monkeypatch):
    text = PART + "".join(instance(number).replace("instanceable = true; ", "") for number in range(10))
    _, whole = checked(tmp_path, text)
    monkeypatch.setattr(assets, "_MOST_CHECKED_PRIMS", 0)
    asset, found = checked(tmp_path, text)
    assert len(asset.main.scene.repeats) == 8 and found == whole


def written_out(name, *statements):
    """Return a robot that is large enough to be compared with others."""
    marks = (prim("Xform", f"mark{number}") for number in range(12))
    return driven_chain(name, 2500, *TUNING).removesuffix("}\n") + "\n".join([*marks, *statements, "}\n"])


SCENE = prim("PhysicsScene", "scene", "int newton:timeStepsPerSecond = 100", apis="NewtonSceneAPI")
COPIES = layer(SCENE + "".join(map(written_out, ("first", *LIMBS))))


class Editor:
    """Keeps one text in a session."""

    def __init__(self, path, text):
        self.path, self.document, self.session = str(path), Document.parse(text), Session()
        self.request = CheckRequest(self.path, (self.path,), Options(), with_facts=True)
        self.session.load(self.path, text, self.document.blanked())

    def edit(self, start, end, new):
        self.document, patches = self.document.edit(start, end, new)
        blanked = self.document.blanked()
        if patches is None or not self.session.patch(BufferEdit(self.path, tuple(patches), blanked)):
            self.session.load(self.path, str(self.document.text), blanked)

    def outcome(self):
        result = self.session.check(self.request)
        return sorted(repr(each).replace(self.path, "") for each in (*result.findings, *result.facts.items()))


def unshared_outcome(monkeypatch, path, text):
    with monkeypatch.context() as patch:
        patch.setattr(runner, "copies_in", lambda _: [])
        return Editor(path, text).outcome()


@pytest.mark.parametrize(
    ("odd", "copies"),
    [
        (written_out("odd"), 3),
        (written_out("odd").replace("mass = 2", "mass = -2", 1), 2),
        (written_out("odd", placed(scale=(1, 2, 1))), 2),
        (written_out("odd") + joint("pin", "", "/odd/link2", type="Fixed"), 2),
        (written_out("odd") + prim("MjcTendon", "cord", "rel mjc:path = </odd/mark0>"), 2),
    ],
    ids=["alike", "value", "scale", "joint", "named"],
)
def test_a_copy_gets_the_findings_and_facts_that_its_own_check_would(tmp_path, monkeypatch, odd, copies):
    assert len(copies_in(checked(tmp_path, COPIES.partition(")")[2] + odd)[0].main.scene)) == copies
    shared = Editor(tmp_path / "shared.usda", COPIES + odd).outcome()
    assert any(each.startswith("Finding") and "/right/joint" in each for each in shared)
    assert shared == unshared_outcome(monkeypatch, tmp_path / "unshared.usda", COPIES + odd)


def test_a_copy_that_stands_elsewhere_than_its_anchor_is_reported(tmp_path):
    robots = (written_out(f"r{x}", placed((x, 0, 0))) for x in (1, 2, 3, 4))
    anchored = "".join(robots).replace('"mount" {', '"mount" {\npoint3f physics:localPos0 = (1, 0, 0)')
    asset, found = checked(tmp_path, anchored)
    assert len(copies_in(asset.main.scene)) == 2
    assert {site.owner for code, site in found if code == "PHYSICS.JT.008"} == {"/r2/mount", "/r3/mount", "/r4/mount"}


@pytest.mark.parametrize("seed", range(12))
def test_an_edit_reaches_the_copies_that_it_bears_on(tmp_path, monkeypatch, seed):
    chance, editor = random.Random(seed), Editor(tmp_path / "edited.usda", COPIES)
    editor.outcome()
    for step in range(3):
        text = str(editor.document.text)
        at = text.index("PerSecond = ") + len("PerSecond = ")
        is_for_all = step == seed % 4
        editor.edit(*((at, at + 1, "9") if is_for_all else random_edit(chance, text, [], FLEET_REWRITES)))
        if editor.document.findings:  # The edit has given two prims one name.
            break
        assert editor.outcome() == unshared_outcome(monkeypatch, tmp_path / "fresh.usda", str(editor.document.text))


def swinging(name, place, *on_mount):
    """Return a robot whose drive is too weak if the link's weight pulls along X."""
    drive = (f"float drive:angular:physics:{each}" for each in ("stiffness = 10", "damping = 1", "maxForce = 1"))
    frame = 'uniform token physics:axis = "Y"', "point3f physics:localPos1 = (0, 0, -0.5)"
    return prim(
        "Xform",
        name,
        place,
        body("base", "double size = 0.1"),
        joint("mount", "", f"/{name}/base", *on_mount, type="Fixed"),
        body("link", "double size = 0.1", "float physics:mass = 2", placed((0, 0, 0.5)), apis="Mass"),
        joint("hinge", f"/{name}/base", f"/{name}/link", *frame, *drive, apis="PhysicsDriveAPI:angular"),
        *(prim("Xform", f"mark{number}") for number in range(19)),
        apis="ArticulationRoot",
    )


SMALL, QUARTER_TURN = (0.001, 0.001, 0.001), (0.70710678, 0, 0, 0.70710678)
AS_BODY = '</part>; prepend apiSchemas = ["PhysicsRigidBodyAPI"]'
SEEMING_ALIKE = {
    "PHYSICS.COL.002": PART
    + "".join(instance(n, scale=SMALL) for n in range(5))
    + instance(5, scale=(0.003, 0.001, 0.001)),
    "MUJOCO.003": prim("PhysicsScene", "scene", 'uniform token mjc:option:jacobian = "dense"', apis="MjcSceneAPI")
    + PART
    + "".join(map(instance, range(20))),
    "MUJOCO.104": 'class Xform "part" {\ndef Sphere "ball" {\n}\n}\n'
    + "".join(map(instance, range(6))).replace("</part>", AS_BODY),
    "PHYSICS.JT.008": "".join(
        swinging(f"r{n}", placed((x, 0, 0)), "point3f physics:localPos0 = (1, 0, 0)") for n, x in enumerate((1, 1, 5))
    ),
    "PHYSICS.DRV.001": prim("PhysicsScene", "scene", "vector3f physics:gravityDirection = (0, -1, 0)")
    + "".join(swinging(f"r{n}", placed((n, 0, 0), QUARTER_TURN if n == 2 else (1, 0, 0, 0))) for n in range(3)),
}


@pytest.mark.parametrize("code", SEEMING_ALIKE)
def test_parts_that_only_seem_alike_lose_no_finding(tmp_path, monkeypatch, code):
    with monkeypatch.context() as patch:
        patch.setattr(runner, "copies_in", lambda _: [])
        _, whole = checked(tmp_path, SEEMING_ALIKE[code])
    monkeypatch.setattr(assets, "_MOST_CHECKED_PRIMS", 0)
    assert checked(tmp_path, SEEMING_ALIKE[code])[1] == whole and code in dict(whole)
