"""Several files in one run: no finding is lost, and none shows twice."""

import os

from pxr import UsdUtils

from tests.cli.command import JOINT, SELECT, check_json, run
from tests.harness import layer

TUNING = '#usda 1.0\nover "part" {\n float newton:armature = 1\n}\n'
BAD = JOINT.replace('"z"', '"Z"')


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(layer(text))


def asset(part_type, tuning):
    return f'#usda 1.0\n(subLayers = [@{tuning}@])\ndef {part_type} "part" {{}}\n'


def places(found):
    return [(each["path"], each["code"]) for each in found]


def test_a_fault_that_a_layer_has_only_in_another_asset_shows_at_that_assets_arc(tmp_path):
    files = {"a.usda": asset("PhysicsRevoluteJoint", "./tuning.usda"), "b.usda": asset("Cube", "./tuning.usda")}
    write(tmp_path, {**files, "tuning.usda": TUNING})
    (found,) = check_json(tmp_path)
    assert found["path"] == "b.usda" and found["message"].startswith("tuning.usda:3: ")


def test_an_includer_that_the_search_cannot_find_still_reports_on_its_layer(tmp_path):
    write(tmp_path, {"scenes/a.usda": asset("Cube", "../parts/tuning.usda"), "parts/tuning.usda": TUNING})
    assert places(check_json(tmp_path)) == [("scenes/a.usda", "NEWTON.DJ.002")]


def test_a_fault_outside_the_run_shows_at_one_arc_the_nearest(tmp_path):
    files = dict.fromkeys(("a.usda", "b.usda"), 'def "a" (references = @./middle.usda@) {}')
    write(tmp_path, {**files, "middle.usda": 'def "m" (references = @./joint.usda@) {}', "joint.usda": BAD})
    assert places(check_json(tmp_path, "a.usda", "b.usda")) == [("a.usda", "NEWTON.DJ.002")]
    assert places(check_json(tmp_path, "a.usda", "b.usda", "middle.usda")) == [("middle.usda", "NEWTON.DJ.002")]
    assert places(check_json(tmp_path)) == [("joint.usda", "NEWTON.DJ.002")]


def test_a_suppression_at_an_arc_is_kept_while_the_layer_reports_the_fault_itself(tmp_path):
    text = 'def "a" (references = @./joint.usda@) {}  # newton-lsp: ignore[NEWTON.DJ.002]\n'
    write(tmp_path, {"a.usda": text, "b.usda": text, "joint.usda": BAD})
    assert places(check_json(tmp_path, "--fix")) == [("joint.usda", "NEWTON.DJ.002")]
    assert check_json(tmp_path, "a.usda", "b.usda") == []


def test_a_syntax_error_shows_once_and_hides_nothing_in_the_other_layers(tmp_path):
    broken = 'def "other" {\n float x = 0,5\n}\n'
    write(tmp_path, {"a.usda": asset("Cube", "./tuning.usda") + broken, "tuning.usda": TUNING})
    write(tmp_path, {"scene.usda": 'def "s" (references = @./a.usda@</part>) {}'})
    assert places(check_json(tmp_path)) == [("a.usda", "USDA.001"), ("tuning.usda", "NEWTON.DJ.002")]


def test_the_diff_of_an_asset_is_what_fix_would_do(tmp_path):
    # The axis is known to be wrong only once the other file's type is mended.
    tuning = '#usda 1.0\nover "part" {\n uniform token physics:axis = "z"\n}\n'
    write(tmp_path, {"z.usda": asset("physicsRevoluteJoint", "./tuning.usda"), "tuning.usda": tuning})
    _, diff, summary = run(tmp_path, "check", SELECT, "--diff")
    assert '+ uniform token physics:axis = "Z"' in diff and "+def PhysicsRevoluteJoint" in diff
    assert "Would fix 2 findings in 2 files" in summary
    assert "Fixed 2 findings in 2 files" in run(tmp_path, "check", SELECT, "--fix")[1]


def test_a_fault_in_an_inner_layer_of_a_package_is_reported(tmp_path):
    write(tmp_path, {"source/a.usda": 'def "a" (references = @./joint.usda@) {}', "source/joint.usda": BAD})
    UsdUtils.CreateNewUsdzPackage(str(tmp_path / "source/a.usda"), str(tmp_path / "a.usdz"))
    (found,) = check_json(tmp_path, "a.usdz")
    assert (found["path"], found["prim"], found["related"][0]["path"]) == ("a.usdz", "/a", "a.usdz[joint.usda]")


def test_a_path_that_openusd_cannot_take_gets_one_message(tmp_path):
    write(tmp_path, {os.fsdecode(b"caf\xe9.usda"): BAD, "plain.usda": BAD})
    odd, plain = check_json(tmp_path)
    assert "its path is not in UTF-8" in odd["message"] and plain["code"] == "NEWTON.DJ.002"
