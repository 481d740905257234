import math
import random

import pytest
from pxr import Sdf

from newton_lsp.syntax.address import Address, Part
from newton_lsp.syntax.changes import ApplyApi, Remove, Rename, Retype, SetValue
from newton_lsp.syntax.document import Document
from newton_lsp.syntax.edit.text_edits import edits_for
from newton_lsp.syntax.literals import format_value, unquote
from newton_lsp.syntax.text import apply_edits
from tests.syntax.oracle import HEADER, SAMPLE, in_prim, opened

X = Address("/a.x", Part.VALUE)
SET_X = SetValue(X, 2, "float")
APPLY = ApplyApi("/a", "N")


def without(api):
    return Remove(Address("/a", Part.METADATA, "apiSchemas", api))


def sample(time):
    return Address("/a.x", Part.SAMPLE, time)


def edited(source, *changes):
    result = apply_edits(source, edits_for(Document.parse(source), changes))
    assert opened(result), result
    return result


def check(before, changes, after):
    for old, new in (("\n", "\n"), ("\n", "\r\n"), ("    ", "\t")):
        assert edited((HEADER + before).replace(old, new), *changes) == (HEADER + after).replace(old, new)


@pytest.mark.parametrize(
    ("before", "changes", "after"),
    [
        ("float x = 1  # note", [SET_X], "float x = 2  # note"),
        ('float x (doc = "d")', [SET_X], 'float x = 2 (doc = "d")'),
        ("float y = 1  # note", [SET_X], "float y = 1  # note\n    float x = 2"),
        ('def "b" {}', [SET_X], 'float x = 2\n    def "b" {}'),
        ("double x.timeSamples = {}", [SET_X], "double x.timeSamples = {}\n    double x = 2"),
        ("int y", [SetValue(X, "Z", "token", uniform=True)], 'int y\n    uniform token x = "Z"'),
        ("int x = 1", [SET_X, Retype("/a.x", "float"), Rename("/a.x", "y")], "float y = 2"),
        ("int x", [Rename("/a.x", "y"), SET_X], "int y = 2"),
        ("custom uniform int x", [Retype("/a.x", "float")], "custom uniform float x"),
        ("int x\n    int y", [Rename("/a.x", "y"), Rename("/a.y", "x")], "int y\n    int x"),
        ("int y\n    int x\n    int x.timeSamples = {}", [Remove(Address("/a.x"))], "int y"),
        ("int x = 1  # note", [Remove(Address("/a.x"))], "# note"),
        ("int x; int y", [Remove(Address("/a.x"))], "int y"),
        ("int x = 1", [Remove(Address("/a.x")), SET_X], "float x = 2"),
        ('int x = 1 (doc = "d")', [Remove(X)], 'int x (doc = "d")'),
        ('int x = 1 (doc = "d")', [Remove(Address("/a.x", Part.METADATA, "doc"))], "int x = 1"),
        ("int x.timeSamples = { 1: 1, 2: 1 }", [Remove(sample(1))], "int x.timeSamples = { 2: 1 }"),
        ("int x.timeSamples = { 1: 1 }", [SetValue(sample(1.0), 5, "int")], "int x.timeSamples = { 1: 5 }"),
        ("int y\n    int x.timeSamples = { 1: 1 }", [Remove(sample(1))], "int y"),
        ("rel x = [<b>, </c>]", [SetValue(X._replace(entry="/a/b"), "/d", "rel")], "rel x = [</d>, </c>]"),
        ("rel x = [<b>, </c>]", [Remove(X._replace(entry="/c"))], "rel x = [<b>]"),
        ("rel x = </b>", [SetValue(X, ["/c", "/d"], "rel")], "rel x = [</c>, </d>]"),
        ("rel x = </b>", [SetValue(X, ["/c"], "rel")], "rel x = </c>"),
    ],
)
def test_properties(before, changes, after):
    check(f'def "a"\n{{\n    {before}\n}}\n', changes, f'def "a"\n{{\n    {after}\n}}\n')


@pytest.mark.parametrize(
    ("before", "changes", "after"),
    [
        ("", [APPLY, ApplyApi("/a", "M")], ' (\n    prepend apiSchemas = ["N", "M"]\n)'),
        (' (\n    kind = "k"\n)', [APPLY], ' (\n    kind = "k"\n    prepend apiSchemas = ["N"]\n)'),
        (' (kind = "k")', [APPLY], ' (kind = "k"; prepend apiSchemas = ["N"])'),
        (' (apiSchemas = ["A"])', [APPLY], ' (apiSchemas = ["A", "N"])'),
        (' (apiSchemas = ["N"])', [APPLY], ' (apiSchemas = ["N"])'),
        (" (apiSchemas = None)", [APPLY], ' (apiSchemas = ["N"])'),
        (' (apiSchemas = [\n    "A"  # a\n])', [APPLY], ' (apiSchemas = [\n    "A",  # a\n    "N"\n])'),
        (' (apiSchemas = [\n    "A",\n    "B",\n])', [APPLY, without("B")], ' (apiSchemas = [\n    "A",\n    "N",\n])'),
        (' (\n    delete apiSchemas = ["N"]\n)', [APPLY], ' (\n    prepend apiSchemas = ["N"]\n)'),
        (' (append apiSchemas = ["A"])', [APPLY, without("A")], ' (append apiSchemas = ["N"])'),
        (' (apiSchemas = ["A", "B", "C"])', [without("A"), without("C")], ' (apiSchemas = ["B"])'),
        (' (apiSchemas = ["A", "B"])', [without("B"), APPLY], ' (apiSchemas = ["A", "N"])'),
        (' (\n    apiSchemas = ["A", "B"]\n)', [without("A"), without("B")], ""),
        (' (\n    apiSchemas = ["A"]  # why\n)', [without("A")], " (\n    # why\n)"),
        (
            " (references = @a@</b>)",
            [SetValue(Address("/a", Part.METADATA, "references", "a"), "c", "asset")],
            " (references = @c@</b>)",
        ),
    ],
)
def test_metadata(before, changes, after):
    check(f'def "a"{before}\n{{\n    int z\n}}\n', changes, f'def "a"{after}\n{{\n    int z\n}}\n')


@pytest.mark.parametrize(
    ("before", "changes", "after"),
    [
        ('def "a" {}\n', [SET_X], 'def "a" {\n    float x = 2\n}\n'),
        ('def "a" { int y; }\n', [SET_X], 'def "a" { int y; float x = 2; }\n'),
        ('def "a" { int x; }\n', [Remove(Address("/a.x"))], 'def "a" { }\n'),
        ('def "a" {}\n', [Retype("/a", "Cube")], 'def Cube "a" {}\n'),
        (
            'def "a" {}\n',
            [SetValue(Address("/", Part.METADATA, "upAxis"), "Z", "token")],
            '(\n    upAxis = "Z"\n)\ndef "a" {}\n',
        ),
    ],
)
def test_one_line_prims_and_the_layer(before, changes, after):
    assert edited(HEADER + before, *changes) == HEADER + after


def test_an_absent_spec_gives_no_edits():
    document = Document.parse(in_prim(""))
    for change in (Rename("/a.x", "y"), ApplyApi("/b", "N"), SetValue(Address("/b.x", Part.VALUE), 1, "int")):
        assert edits_for(document, [change]) is None


def test_an_absent_time_sample_gives_no_edits():
    document = Document.parse(in_prim("int x.timeSamples = { 1: 1 }"))
    assert edits_for(document, [SetValue(sample(2.5), 5, "int")]) is None


def test_any_mix_of_changes_leaves_a_valid_layer_with_each_made():
    def apis(layer, path):
        return layer.GetPrimAtPath(path).GetInfo("apiSchemas").GetAppliedItems()

    effects = [
        *(
            (ApplyApi(path, api), lambda layer, p=path, a=api: a in apis(layer, p))
            for path in ("/World", "/Shared", "/World{gains=stiff}")
            for api in ("N", "OldAPI")
        ),
        *(
            (
                Remove(Address("/World", Part.METADATA, "apiSchemas", api)),
                lambda layer, a=api: a not in apis(layer, "/World"),
            )
            for api in ("PhysicsMassAPI", "PhysicsRigidBodyAPI")
        ),
        *(
            (Remove(Address(path)), lambda layer, p=path: not layer.GetPropertyAtPath(p))
            for path in ("/World.on", "/World.texture", "/World.names", "/World/arm.m")
        ),
        *(
            (
                SetValue(Address(path, Part.VALUE), 7, "float"),
                lambda layer, p=path: layer.GetAttributeAtPath(p).default == 7,
            )
            for path in ("/World.a", "/World.gain", "/Shared.a", "/Shared.b", "/World/arm.a", "/World{gains=soft}.k")
        ),
    ]
    rng = random.Random(0)
    for _ in range(150):
        chosen = rng.sample(effects, rng.randint(1, 8))
        layer = opened(edited(SAMPLE, *(change for change, _ in chosen)))
        assert [change for change, holds in chosen if not holds(layer)] == []


@pytest.mark.parametrize(
    ("value", "type_name", "text"),
    [
        (0.10000000149011612, "float", "0.1"),
        (0.10000000149011612, "double", "0.10000000149011612"),
        (100000.0, "float", "100000"),
        (1e-7, "float", "1e-7"),
        (-math.inf, "float", "-inf"),
        (64.0, "int", "64"),
        (1, "bool", "true"),
        ((1, 0, 0, 0.5), "quatf", "(1, 0, 0, 0.5)"),
        ([(1, 2), [3, 4]], "int2[]", "[(1, 2), (3, 4)]"),
        (((1, 0), (0, 1)), "matrix2d", "((1, 0), (0, 1))"),
        (("a", "b"), "token[]", '["a", "b"]'),
        ("a@b.png", "asset", "@@@a@b.png@@@"),
    ],
)
def test_values_are_spelled_briefly(value, type_name, text):
    assert format_value(value, type_name) == text
    assert opened(in_prim(f"{type_name} x = {text}"))


@pytest.mark.parametrize("literal", [r'"a\n\t\\\"\q"', r"'\xc3\xa9\101'", '"""a\n"b" """', r"@@@a\@@@b@@@", "@a\\b@"])
def test_literals_are_read_as_openusd_reads_them(literal):
    type_name = "asset" if literal.startswith("@") else "string"
    contents = unquote(literal)
    for written in (literal, format_value(contents, type_name)):
        layer = opened(in_prim(f"{type_name} x = {written}"))
        value = layer.GetAttributeAtPath("/a.x").default
        assert (value.path if isinstance(value, Sdf.AssetPath) else value) == contents
