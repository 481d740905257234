"""Fixable mistakes are planted across layers and variants. After `--fix`, Newton must build what the author meant."""

import itertools
import json
import random
import warnings

import pytest

from newton_lsp.catalog.load import load_catalog
from tests.cli.command import run
from tests.harness import layer

ASSETS = 6
PLACES = ("own", "small", "large", "soft", "tuned", "cell")
ROOTS = {"arm.usda": "/arm", "tuned.usda": "/arm", "scenes/cell.usda": "/cell/arm"}
JUDGED = ("body_mass", "body_inertia", "joint_X_p", "joint_axis", "joint_armature", "joint_limit_ke", "joint_damping")

# The prim, the statement as it may be written, and as it was meant where that differs. {} stands for a number.
PLANTS = [
    ("elbow", "float newton:angular:limitStiffness = {}", None),
    ("elbow", "float newton:limitStiffness = {}", None),
    ("elbow", "float newton:Armature = {}", "float newton:armature = {}"),
    ("elbow", "int newton:damping = {}", None),
    ("elbow", 'uniform token physics:axis = "y"', 'uniform token physics:axis = "Y"'),
    ("elbow", "quatf physics:localRot0 = ({}, 0, 0, 0)", None),
    ("link", "float physics:density = {}", None),
    ("link", "float physics:mass = {}", None),
    ("base", "float physics:Mass = {}", "float physics:mass = {}"),
]

ARM = """
def Xform "arm" (
    prepend apiSchemas = ["PhysicsArticulationRootAPI", "NewtonArticulationRootAPI"]
    variants = {{ string size = "small"; string feel = "stiff" }}
    prepend variantSets = ["size", "feel"]
) {{
    def Cube "base" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI", "PhysicsMassAPI"]) {{
        {own[base]}
    }}
    def Cube "link" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI", "PhysicsMassAPI"]) {{
        {own[link]}
    }}
    def PhysicsRevoluteJoint "elbow" (prepend apiSchemas = ["NewtonJointAPI"]) {{
        rel physics:body0 = </arm/base>
        rel physics:body1 = </arm/link>
        float physics:lowerLimit = -90
        float physics:upperLimit = 90
        {own[elbow]}
    }}
    variantSet "size" = {{
        "small" {{ {small} }}
        "large" {{ {large} }}
    }}
    variantSet "feel" = {{
        "stiff" {{ }}
        "soft" {{ {soft} }}
    }}
}}
"""


def write_asset(folder, seed, as_meant):
    chance = random.Random(seed)
    statements = {place: dict.fromkeys(("base", "link", "elbow"), "") for place in PLACES}
    for prim, written, meant in PLANTS:
        for place in chance.sample(PLACES, chance.randrange(4)):
            statement = meant if meant and as_meant else written
            statements[place][prim] += statement.format(chance.randrange(2, 500)) + "\n"
    if seed % 4 == 0:  # Chance rarely gives a density that only the selected variant makes needless.
        trap = {"own": "float physics:density = 300\n", "small": "float physics:mass = 5\n"}
        for place in PLACES:
            statements[place]["link"] = trap.get(place, "")
    overs = {
        place: "".join(f'\nover "{prim}" {{\n{text}}}\n' for prim, text in by_prim.items() if text)
        for place, by_prim in statements.items()
    }
    (folder / "scenes").mkdir(parents=True)
    (folder / "arm.usda").write_text(layer(ARM.format_map(overs | {"own": statements["own"]})))
    tuned = layer(f'over "arm" {{{overs["tuned"]}}}\n')
    (folder / "tuned.usda").write_text(tuned.replace("(default", "(subLayers = [@./arm.usda@]; default"))
    cell = f'def Xform "cell" {{\ndef "arm" (references = @../arm.usda@) {{{overs["cell"]}}}\n}}\n'
    (folder / "scenes/cell.usda").write_text(layer(cell))


def models(folder, roots=ROOTS):
    """What Newton builds of each root layer, in each combination of variants."""
    import newton
    import numpy as np
    from pxr import Usd

    built = {}
    for (name, path), size, feel in itertools.product(roots.items(), ("small", "large"), ("stiff", "soft")):
        stage = Usd.Stage.Open(str(folder / name))
        stage.SetEditTarget(stage.GetSessionLayer())
        stage.GetPrimAtPath(path).GetVariantSet("size").SetVariantSelection(size)
        stage.GetPrimAtPath(path).GetVariantSet("feel").SetVariantSelection(feel)
        builder = newton.ModelBuilder()
        with warnings.catch_warnings(action="ignore"):
            builder.add_usd(stage, load_visual_shapes=False)
        for field in JUDGED:
            built[name, size, feel, field] = np.array(getattr(builder, field), float).ravel().tolist()
    return built


@pytest.fixture(scope="module")
def fixed(tmp_path_factory):
    """The folder of all assets after one `--fix`, and the findings that are left."""
    pytest.importorskip("newton")
    load_catalog()
    folder = tmp_path_factory.mktemp("planted")
    for seed in range(ASSETS):
        write_asset(folder / str(seed), seed, as_meant=False)
    status, out, err = run(folder, "check", "--fix", "--target=newton", "--output-format=json")
    assert status in (0, 1), err
    return folder, json.loads(out)


@pytest.mark.parametrize("seed", range(ASSETS))
def test_every_root_and_variant_builds_as_it_was_meant(fixed, tmp_path, seed):
    write_asset(tmp_path, seed, as_meant=True)
    after, meant = models(fixed[0] / str(seed)), models(tmp_path)
    assert [key for key in meant if after[key] != pytest.approx(meant[key], rel=1e-5)] == []


def test_the_planted_mistakes_include_fixes_that_are_refused_and_none_is_left_that_is_safe(fixed):
    fixes = [fix for finding in fixed[1] for fix in finding["fixes"]]
    assert {"Remove physics:density", "Rename to newton:limitStiffness"} <= {fix["title"] for fix in fixes}
    assert not any(fix["safe"] for fix in fixes)
