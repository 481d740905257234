"""The benchmark times edits of a scene that has no finding, so a new rule must not find one there."""

from benchmarks import scenes
from tests.harness import project


def test_the_benchmarks_robot_has_no_findings():
    with project() as opened:
        assert [each.message for each in opened.describe(opened.open(scenes.scene(*scenes.SCENES["robot"])))] == []
