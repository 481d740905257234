import os

import pytest

from tests.harness import expect, findings, fixed, layer, project
from tests.paths import ROOT

PART = 'def Xform "part" {\n}\n'
USER = 'def "a" (references = @./part.usd@) {\n}\n'


def test_a_missing_layer_is_reported_once_and_its_spelling_fixed_everywhere():
    source = 'def "a" (references = @./Parts/part.usda@) {}\ndef "b" (payload = @./Parts/part.usda@) {}\n'
    (found,) = findings(source, files={"parts/Part.usda": PART})
    assert found.message.endswith("did you mean ./parts/Part.usda? (here and in 1 other place)")
    assert found.fixes[found.safe[0]] == layer(source.replace("Parts/part", "parts/Part"))


def test_each_kind_of_broken_arc():
    expect(
        """
        #usda 1.0
        (subLayers = [@./gone.usda@,  # expect: error STAGE.001 sublayer
            @https://example.invalid/far.usda@])  # expect: info STAGE.018
        def "a" (references = @./part.usda@</nope>) {}  # expect: error STAGE.002 has no prim </nope>
        def "b" (references = @./plain.usda@) {}  # expect: error STAGE.002 has no defaultPrim
        def "c" (payload = @./wrong.usda@) {}  # expect: error STAGE.004 wrong.usda:2: defaultPrim is "other"
        def "d" (references = [@omniverse://server/a.usd@, @./part.usda@]) {}  # expect: info STAGE.018
        def "e" (references = </e/f>) {  # expect: error STAGE.002 cycle
            def "f" {}
        }
        """,
        files={
            "part.usda": PART,
            "plain.usda": "#usda 1.0\n" + PART,
            "wrong.usda": '#usda 1.0\n(defaultPrim = "other")\n' + PART,
        },
    )


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 9\n", "Git LFS pointer"),
        (b"PXR-USDC" + bytes(range(200)), "damaged binary layer"),
        (b"", "is empty"),
        (b'#usda 1.0\ndef "part" {\n float x = \n}', "syntax error on line 3"),
    ],
)
def test_a_layer_that_cannot_be_read_says_why(content, words):
    (found,) = findings(USER, files={"part.usd": content})
    assert found.code == "STAGE.001" and words in found.message


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes and devices")
@pytest.mark.parametrize("source", [USER, "#usda 1.0\n(subLayers = [@./part.usd@])\n"])
@pytest.mark.parametrize(
    ("make", "words"),
    [(lambda path: os.mkfifo(path), "named pipe"), (lambda path: path.symlink_to(os.devnull), "device")],
)
def test_a_pipe_or_device_is_not_opened(source, make, words):
    with project(select="STAGE") as opened:
        make(opened.folder / "part.usd")
        (found,) = opened.found(layer(source))
    assert found.code == "STAGE.001" and words in found.message


def test_layers_that_include_each_other():
    files = {"other.usda": "#usda 1.0\n(subLayers = [@./main.usda@])\n"}
    found = findings("#usda 1.0\n(subLayers = [@./other.usda@])\n", files=files)
    assert found and all("cycle" in each.message for each in found)


def test_search_paths_resolve_bare_names():
    source, files = 'def "a" (references = @part.usda@) {}', {"library/part.usda": PART}
    assert [each.code for each in findings(source, files=files)] == ["STAGE.001"]
    assert findings(source, files=files, search_paths=["library"]) == []


def test_dead_targets():
    source = """
        def Xform "w" {
            def Cube "a" (prepend apiSchemas = ["PhysicsFilteredPairsAPI"]) {
                rel physics:filteredPairs = [</w/box>, </w/Crate>]  # expect: warning STAGE.003 did you mean </w/crate>?
                rel studio:owner = </nobody>
                rel material:binding = </w/far/paint>
            }
            def Cube "box" {}
            def Cube "crate" {}
            def "far" (references = @omniverse://server/looks.usd@) {}  # expect: info STAGE.018
        }
    """
    expect(source)
    assert "[</w/box>, </w/crate>]" in fixed(source, "Change")


def test_a_target_outside_the_referenced_prim_is_dropped():
    part = 'def Cube "part" {\n rel material:binding = </paint>\n}\ndef Material "paint" {}\n'
    (found,) = findings(USER, files={"part.usd": part})
    assert found.message.startswith("part.usd:4:") and "outside the referenced prim" in found.message


def test_units_and_axis_matter_only_on_a_root_with_physics():
    scene = 'def PhysicsScene "s" {\n}\n'
    assert findings("#usda 1.0\n" + PART) == []
    assert [each.code for each in findings("#usda 1.0\n" + scene)] == ["STAGE.005", "STAGE.006"]
    root = '#usda 1.0\n(subLayers = [@./main.usda@]; metersPerUnit = 1; upAxis = "Z")\n'
    assert findings("#usda 1.0\n" + scene, files={"root.usda": root}) == []
    found = findings('#usda 1.0\n(metersPerUnit = 0; upAxis = "z")\n' + scene)
    assert [(each.severity, each.text, len(each.safe)) for each in found] == [("error", "0", 0), ("error", '"z"', 1)]


@pytest.mark.parametrize("key", ["metersPerUnit", "kilogramsPerUnit"])
@pytest.mark.parametrize("size", ["0", "-1", "inf", "nan", "1e300", "1e-300"])
def test_a_unit_that_nothing_can_be_computed_in_has_only_its_own_finding(key, size):
    arm = (ROOT / "examples" / "arm.usda").read_text(encoding="utf-8")
    with project() as opened:
        usual = {each.message for each in opened.found(arm)}
        (message,) = {each.message for each in opened.found(arm.replace(f"{key} = 1", f"{key} = {size}"))} - usual
    assert message.startswith(f"{key} is ")
