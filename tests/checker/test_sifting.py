"""Sparing a prim the rules that passed on one like it changes no finding."""

import math
import re

import pytest

from newton_lsp.workers.checker import sifting
from newton_lsp.workers.checker.runner import Runner
from tests.paths import ROOT
from tests.physics.scenes import scene_of

BALL = """
def Sphere "ball{}" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI", "PhysicsMassAPI"])
{{
    {}
}}
"""


def findings_of(source, **options):
    runner = Runner(scene_of(source, **options))
    return [finding for code in sorted(runner.run()) for of_prim in runner.findings(code) for finding in of_prim]


@pytest.mark.parametrize(
    ("usual", "odd"),
    [
        ("float physics:mass = 1", "float physics:mass = -1"),
        ("float physics:mass = 1", "float physics:mass = nan"),
        ("float physics:mass = 1", "double physics:mass = 1"),
        ("float physics:mass = 1", "float physics:mass.timeSamples = {0: 1}"),
        ("float physics:mass.timeSamples = {0: 1}\nfloat physics:mass = 1", "float physics:mass.timeSamples = {0: -1}\nfloat physics:mass = 1"),  # noqa: E501
        ("rel physics:simulationOwner = []", "rel physics:simulationOwner = </Gone>"),
    ],
)  # fmt: skip
def test_the_one_odd_prim_among_many_alike_is_reported(usual, odd):
    source = "".join(BALL.format(number, odd if number == 5 else usual) for number in range(8))
    assert {finding.prim for finding in findings_of(source)} == {"/ball5"}


@pytest.mark.parametrize("target", ["newton", "physx"])
def test_copies_of_a_robot_with_other_numbers_get_the_findings_of_an_unsifted_check(target, monkeypatch, tmp_path):
    arm = (ROOT / "examples" / "arm.usda").read_text(encoding="utf-8")
    header, _, world = arm.partition('def Xform "World"')
    copies = [world] * 3 + [re.sub(r"= -?[\d.]+\n", f"= {number}\n", world) for number in (-1, 0, 1, 250)]
    text = "".join(f'def Xform "World{n}"' + copy.replace("/World", f"/World{n}") for n, copy in enumerate(copies))
    path = tmp_path / "arms.usda"
    path.write_text(header + text, encoding="utf-8")
    sifted = findings_of(path, target=target)
    monkeypatch.setattr(sifting, "FEWEST_ALIKE", math.inf)
    assert len(sifted) > 20
    assert sifted == findings_of(path, target=target)
