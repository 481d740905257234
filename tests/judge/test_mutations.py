"""Whenever an edit of one attribute changes the physics in Newton's builder, `diff` reports a change."""

import os
import random
from pathlib import Path

from pxr import Usd

from newton_lsp.physics.diff.compare import compare_versions
from newton_lsp.physics.diff.version import read_version
from tests.judge.builder import physics_of
from tests.physics.scenes import scene_of

ROBOT = Path(__file__).with_name("everything.usda")
SHARE = float(os.environ.get("NEWTON_LSP_MUTATIONS", "0.15"))
"""The share of all mutations that is tried."""


def other_values(attribute, tokens):
    """Yield a value that is not the present one, and the schema's default if that is not what is written."""
    value = attribute.Get()
    if not attribute.HasAuthoredValue() and value is not None:
        yield value
    if isinstance(value, bool):
        yield not value
    elif isinstance(value, int | float):
        yield type(value)(value * 1.5 + 2) if abs(value) < 1e9 else type(value)(3)
    elif isinstance(value, str):
        yield from [token for token in tokens if token != value][:1]
    elif type(value).__name__.startswith("Vec3") and not type(value).__name__.endswith("Array"):
        yield type(value)(*(number + 0.05 if abs(number) < 1e9 else 0.05 for number in value))
    elif type(value).__name__.startswith("Quat"):
        yield type(value)(0.8, 0.6, 0, 0)
    elif type(value).__name__ in ("DoubleArray", "FloatArray") and len(value):
        yield type(value)([number * 1.5 + 0.01 for number in value])


def mutations(scene):
    for prim in scene.stage.Traverse():
        declared = scene.find(str(prim.GetPath())).kind.properties
        for attribute in prim.GetAttributes():
            tokens = declared[attribute.GetName()].tokens if attribute.GetName() in declared else ()
            yield from ((attribute, value) for value in other_values(attribute, tokens or ()))
        for relationship in prim.GetAuthoredRelationships():
            yield relationship, relationship.GetTargets()[:-1]


def test_diff_reports_each_mutation_that_changes_the_builder():
    first = scene_of(ROBOT, target="newton")
    stage, before, version = first.stage, physics_of(first.stage), read_version(first)
    stage.SetEditTarget(stage.GetSessionLayer())
    chance, changed, missed = random.Random(21), 0, []
    for mutated, value in [each for each in mutations(first) if chance.random() < SHARE]:
        (mutated.SetTargets if isinstance(mutated, Usd.Relationship) else mutated.Set)(value)
        scene = scene_of(stage.ExportToString(addSourceFileComment=False), target="newton")
        stage.GetSessionLayer().Clear()
        try:
            after = physics_of(scene.stage)
        except (ValueError, TypeError, RuntimeError, IndexError, KeyError):
            continue  # Newton refuses this one.
        if fields := [name for name in before | after if before.get(name) != after.get(name)]:
            changed += 1
            if not compare_versions(version, read_version(scene)):
                missed.append(f"{mutated.GetPath()} = {value} changes {fields}")
    print(changed, "mutations changed the builder")
    assert changed > 20 and missed == [], "\n".join(missed)
