import pytest
from pxr import UsdUtils

from newton_lsp.ide.navigation.definition import definition
from tests.ide.navigation.assets import ROBOT, asset, marked

PHYSICS = "Payload/Physics.usda"
WHEEL = """
    def Xform "Wheel" {
        def Cylinder "tyre" { double radius = 1; }
        rel mount = </Wheel/hub>
    }
"""


def targets(files, **settings):
    with asset(files, **settings) as opened:
        found = opened.ask(definition)
        return [opened.shown(place) for place in found.places] if found else []


@pytest.mark.parametrize(
    ("before", "line"),
    [
        ("body1 = </Robot/Geo", 'def Scope "«Geometry»" {'),
        ("body1 = </Robot/Geometry/", 'def Xform "«base»" {'),
        ("body1 = </Robot/Geometry/base", 'def Xform "«base»" {'),
        ("body1 = </Robot/Geometry/base/a", 'def Xform "«arm»" {'),
        ('over "ba', 'def Xform "«base»" {'),
        ("    ov", 'def Scope "«Geometry»" {'),
    ],
)
def test_each_segment_and_over_leads_to_its_def_in_a_sibling_layer(before, line):
    assert targets(marked(ROBOT, PHYSICS, before)) == [f"Payload/Geometry.usda: {line}"]


@pytest.mark.parametrize(
    ("statement", "line"),
    [
        ("rel r = <../b$0>", 'def "«b»" {'),
        ("rel r = <.$0./b>", 'def "«a»" {'),
        ("rel r = [</a>, </a/$0b.out>]", 'def "«b»" {'),
        ("float x.connect = </a/b.o$0ut>", "float «out» = 1"),
        ("float x.connect = <../b.unwri$0tten>", 'def "«b»" {'),
        ('pathExpression e = "/x + /a/b$0//"', 'def "«b»" {'),
        ("rel half = </a/b$0", 'def "«b»" {'),
        ("rel half = [</a/b$0>, <", 'def "«b»" {'),
        ("rel r = </a/no$0where>", None),
        ("# </a/b$0>", None),
        ('string s = "/a/b$0"', None),
    ],
)
def test_paths(statement, line):
    source = f'def "a" {{\ndef "b" {{\nfloat out = 1\n}}\ndef "c" {{\n{statement}\n}}\n}}\n'
    assert targets(source) == ([f"main.usda: {line}"] if line else [])


@pytest.mark.parametrize("arc", ["inherits", "prepend specializes", "references", "delete payload"])
def test_internal_arcs(arc):
    assert targets(f'class "base" {{}}\ndef "a" ({arc} = </ba$0se>) {{}}') == ['main.usda: class "«base»" {}']


def test_the_def_with_a_type_comes_before_one_without():
    files = {"main.usda": '#usda 1.0\n(subLayers = [@w.usda@])\ndef "Whe$0el" {}', "w.usda": WHEEL}
    assert targets(files) == ['w.usda: def Xform "«Wheel»" {']


def test_default_prim_in_a_sublayer():
    files = {"main.usda": '#usda 1.0\n(defaultPrim = "Wh$0eel"; subLayers = [@w.usda@])', "w.usda": WHEEL}
    assert targets(files) == ['w.usda: def Xform "«Wheel»" {']


@pytest.mark.parametrize(
    ("source", "line"),
    [
        ('def "t" (references = @w.usda@</Wheel/ty$0re>) {}', 'def Cylinder "«tyre»" { double radius = 1; }'),
        (
            'def "l" (payload = @w.usda@) {}\ndef "j" { rel r = </l/ty$0re>; }',
            'def Cylinder "«tyre»" { double radius = 1; }',
        ),
        ('def "l" (references = @w.usda@) { over "t$0yre" {} }', 'def Cylinder "«tyre»" { double radius = 1; }'),
        ('over "l$0" (references = @w.usda@) {}', 'def Xform "«Wheel»" {'),
        (
            'def "t" (references = @w.usda@</Wheel/tyre>) { rel r = <.rad$0ius>; }',
            'def Cylinder "tyre" { double «radius» = 1; }',
        ),
    ],
)
def test_into_a_referenced_layer(source, line):
    assert targets({"main.usda": source, "w.usda": WHEEL}) == [f"w.usda: {line}"]


def test_a_referencing_prim_is_its_own_definition():
    files = {"main.usda": 'def "l" (references = @w.usda@) { rel r = </l$0>; }', "w.usda": WHEEL}
    assert targets(files) == ['main.usda: def "«l»" (references = @w.usda@) { rel r = </l>; }']


def test_out_of_a_referenced_layer_to_the_prim_that_its_user_adds():
    files = {"main.usda": 'def "l" (references = @w.usda@) {\ndef "hub" {}\n}', "w.usda": WHEEL}
    assert targets(marked(files, "w.usda", "</Wheel/h")) == ['main.usda: def "«hub»" {}']


def test_through_a_relocation():
    source = """
        #usda 1.0
        (relocates = {</l/tyre>: </l/rubber>})
        def "l" (references = @w.usda@) { rel r = </l/rub$0ber>; }
    """
    assert targets({"main.usda": source, "w.usda": WHEEL}) == ['w.usda: def Cylinder "«tyre»" { double radius = 1; }']


@pytest.mark.parametrize(
    ("metadata", "line"),
    [
        ('variants = {string size = "bi$0g"}', '"«big»" {}'),
        ('variants = {string si$0ze = "big"}', 'variantSet "«size»" = {'),
        ('prepend variantSets = ["si$0ze"]', 'variantSet "«size»" = {'),
        ('variants = {string size = "hu$0ge"}', None),
    ],
)
def test_variant_selections(metadata, line):
    files = {
        "main.usda": f'def "a" (references = @v.usda@; {metadata}) {{}}',
        "v.usda": 'def "V" {\nvariantSet "size" = {\n"small" {}\n"big" {}\n}\n}',
    }
    assert targets(files) == ([f"v.usda: {line}"] if line else [])


def test_a_prim_in_an_unselected_variant():
    source = 'def "a" {\nrel r = </a/b$0>\nvariantSet "v" = { "x" {\ndef "b" {}\n} }\n}'
    assert targets(source) == ['main.usda: def "«b»" {}']


def test_asset_paths():
    files = {"lib/w.usda": WHEEL}
    assert targets(files | {"main.usda": 'def "a" (references = @./lib/w$0.usda@) {}'}) == ["lib/w.usda"]
    searched = files | {"main.usda": 'def "a" (references = @w$0.usda@) {}'}
    assert targets(searched) == []
    assert targets(searched, search_paths=["lib"]) == ["lib/w.usda"]
    assert targets(files | {"main.usda": 'def "a" (references = @./w$0.usda@) {}'}, search_paths=["lib"]) == []


def test_a_prim_of_a_binary_layer_leads_to_its_file():
    assert targets(marked(ROBOT, "Payload/Materials.usda", 'over "Surf')) == ["Payload/Library.usdc"]


def test_through_a_binary_layer_to_a_text_one():
    files = {
        "main.usda": 'def "l" (references = @b.usdc@) { over "ty$0re" {} }',
        "b.usdc": 'def "B" (references = @w.usda@) {}',
        "w.usda": WHEEL,
    }
    assert targets(files) == ['w.usda: def Cylinder "«tyre»" { double radius = 1; }']


def test_into_a_package():
    files = {
        "main.usda": 'def "l" (references = @p.usdz@) { over "ty$0re" {} }',
        "top.usda": 'def "B" (references = @w.usda@) {}',
        "w.usda": WHEEL,
    }
    with asset(files) as opened:
        assert UsdUtils.CreateNewUsdzPackage(str(opened.folder / "top.usda"), str(opened.folder / "p.usdz"))
        assert [opened.shown(place) for place in opened.ask(definition).places] == ["p.usdz"]
