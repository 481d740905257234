"""Bodies and articulations as we work them out, against OpenUSD's own physics parser."""

import random

import pytest
from pxr import Usd, UsdPhysics

from newton_lsp.base.settings import Options
from newton_lsp.catalog.load import load_catalog
from newton_lsp.physics.mechanisms.mechanism import joints, mechanisms
from newton_lsp.stage.doubt import BlankedSpecs
from newton_lsp.stage.layers import Layers, compose
from newton_lsp.stage.live_scene import LiveScene
from tests.harness import layer
from tests.paths import CORPUS, needs_corpus
from tests.usda import joint, prim


def scene_of(path):
    graph = Layers().graph(str(path))
    return LiveScene(compose(graph), graph, load_catalog(), Options(), BlankedSpecs())


def assert_agrees(scene):
    """Returns how many joints are in articulations."""
    parsed = [
        (str(path), description)
        for paths, descriptions in UsdPhysics.UsdPhysicsLoadStageFromPrimRange(scene.stage, ["/"]).values()
        for path, description in zip(paths, descriptions, strict=True)
    ]
    ours = {each.prim.path: each for each in joints.of_scene(scene).values()}
    for path, description in parsed:
        if isinstance(description, UsdPhysics.JointDesc):
            bodies = [end for end in (description.body0, description.body1) if end and is_body(scene.stage, end)]
            assert [body.path for body in ours[path].bodies] == list(map(str, bodies)), path
    expected = {
        (path, str(member))
        for path, description in parsed
        if isinstance(description, UsdPhysics.ArticulationDesc)
        for member in description.articulatedJoints
        if not ours[str(member)].excluded
    }
    table = mechanisms.of_scene(scene).values()
    assert {(root.path, link.prim.path) for each in table for root in each.roots for link in each.joints} == expected
    return len(expected)


def is_body(stage, path):
    api = UsdPhysics.RigidBodyAPI(stage.GetPrimAtPath(path))
    return api and api.GetRigidBodyEnabledAttr().Get()


def random_stage(rng):
    paths = []

    def sometimes(chance, text):
        return text if rng.random() < chance else ""

    def tree(parent, depth):
        name = f"p{len(paths)}"
        paths.append(path := f"{parent}/{name}")
        children = [tree(path, depth + 1) for _ in range(rng.randrange(4 - depth))]
        apis = sometimes(0.65, "RigidBody ") + sometimes(0.25, "ArticulationRoot")
        switches = ("rigidBodyEnabled = false", "kinematicEnabled = true")
        return prim("Xform", name, *(sometimes(0.1, f"bool physics:{each}") for each in switches), *children, apis=apis)

    text = "".join(tree("", 0) for _ in range(3))
    for index in range(len(paths) // 2 + 1):
        switches = ("jointEnabled = false", "excludeFromArticulation = true")
        statements = [sometimes(0.1, f"bool physics:{each}") for each in switches]
        text += joint(f"j{index}", *rng.sample([None, *paths], 2), *statements, apis=sometimes(0.2, "ArticulationRoot"))
    return layer(text)


@pytest.mark.skipif(Usd.GetVersion() < (0, 26, 11), reason="older parsers stop at a disabled body")
def test_random_stages(tmp_path):
    members = 0
    for seed in range(150):
        path = tmp_path / f"{seed}.usda"
        path.write_text(random_stage(random.Random(seed)))
        members += assert_agrees(scene_of(path))
    assert members > 300


@needs_corpus
def test_converted_robots():
    robots = list((CORPUS / "converted").glob("*/*.usda"))
    assert robots
    assert all(assert_agrees(scene_of(path)) for path in robots)
