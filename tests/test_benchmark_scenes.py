"""A new rule that floods the benchmark's scene with findings would change what the benchmark measures."""

from benchmarks import scenes
from tests.harness import project


def test_the_benchmarks_robot_has_one_finding_for_each_value_that_was_copied_to_all_its_drives():
    with project() as opened:
        found = opened.describe(opened.open(scenes.scene(*scenes.SCENES["robot"])))
    assert [each.message.partition(",")[0] for each in found] == [
        "drive:angular:physics:maxForce is 100",
        "drive:angular:physics:stiffness is 50",
    ]
