import random

from newton_lsp.ide.navigation import library as library_module
from newton_lsp.ide.navigation.definition import definition
from newton_lsp.ide.navigation.links import links
from newton_lsp.ide.navigation.ranges import folds, selections
from newton_lsp.ide.navigation.references import highlights, references
from newton_lsp.ide.navigation.rename import CannotRename, rename
from newton_lsp.ide.navigation.symbols import outline, search
from newton_lsp.syntax.document import Document
from tests.ide.navigation.assets import ROBOT, asset

SOURCE = """#usda 1.0
(
    defaultPrim = "W"
    subLayers = [@./Payload/Contents.usda@]
)
# One,
# two.
def Xform "W" (
    variants = {string size = "big"}
    inherits = </Robot/Geometry>
)
{
    float[] xs = [
        1, 2
    ]
    string note = '''a
    # b
    # c'''
    over "a" (references = @./robot.usda@</Robot/Geometry>)
    {
        float x.connect = <../b.y>
    }
    variantSet "size" = {
        "big" {
            def PhysicsFixedJoint "b" {}
        }
    }
}
"""


def lines(symbols, depth=0):
    return [
        line
        for each in symbols
        for line in [f"{'  ' * depth}{each.name} ({each.detail}) {each.role.name}", *lines(each.children, depth + 1)]
    ]


def test_outline():
    assert lines(outline(Document.parse(SOURCE))) == [
        "W (Xform) PRIM",
        "  xs (float[]) ATTRIBUTE",
        "  note (string) ATTRIBUTE",
        "  a (over) OVER",
        "    x.connect (float) ATTRIBUTE",
        "  size (variantSet) VARIANT_SET",
        "    big (variant) VARIANT",
        "      b (PhysicsFixedJoint) JOINT",
    ]


def test_a_long_outline_loses_its_properties_and_then_its_depth():
    document = Document.parse(SOURCE)
    assert [line.split()[0] for line in lines(outline(document, 7))] == ["W", "a", "size", "big", "b"]
    assert [line.split()[0] for line in lines(outline(document, 3))] == ["W", "a", "size"]


def test_outline_while_a_name_is_missing():
    document = Document.parse('#usda 1.0\ndef "a" {\n    def "" {\n        def "c" {}\n    }\n    float\n')
    assert lines(outline(document)) == ["a () PRIM", "  c () PRIM"]


def test_folds():
    document = Document.parse(SOURCE)
    prims = [(7, 26, False), (18, 20, False), (22, 25, False), (23, 24, False)]
    assert folds(document) == sorted([*prims, (1, 3, False), (5, 6, True), (12, 13, False), (15, 17, False)])
    assert folds(document, 4) == prims


def test_an_unclosed_prim_folds_to_the_end():
    assert folds(Document.parse('#usda 1.0\ndef "a" {\n    int x = 1\n    int y = 1')) == [(1, 3, False)]


def test_selections():
    document = Document.parse(SOURCE)
    grown = [document.text.slice(*span) for span in selections(document, SOURCE.index("b.y"))]
    assert grown[:4] == ["b", "../b.y", "<../b.y>", "float x.connect = <../b.y>"]
    assert [text.split()[0] for text in grown[4:]] == ["{", "over", "{", "def", "#", "#usda"]


def test_links():
    source = """
        def "a" (references = [@./w.usda@</W>, @gone.usda@, @omniverse://host/w.usda@]; payload = @found.usda@) {
            # @w.usda@
            asset[] maps = [@@@./a b.png@@@, @@, @.@]
            asset half = @./w.usda
        }
    """
    files = {"main.usda": source, "w.usda": "", "a b.png": "", "lib/found.usda": ""}
    with asset(files, search_paths=["lib"]) as opened:
        found = [
            (opened.snapshot.document.text.slice(*span), opened.name(file)) for span, file in links(opened.snapshot)
        ]
    assert found == [("./w.usda", "w.usda"), ("found.usda", "lib/found.usda"), ("./a b.png", "a b.png")]


def symbols(opened, query):
    found = search(opened.library.entries("utf-16"), query)
    return [(opened.name(path).removeprefix("Payload/"), entry.parent, entry.name) for path, entry in found]


def test_workspace_symbols():
    with asset(ROBOT) as opened:
        assert symbols(opened, "SHLDR") == [("Physics.usda", "/Robot/Geometry/base/arm", "shoulder")]
        assert symbols(opened, "base")[0] == ("Geometry.usda", "/Robot/Geometry", "base")
        assert [name for _, _, name in symbols(opened, "materials/")] == ["steel", "Surface"]
        assert symbols(opened, "Library") == symbols(opened, "[^\\") == []


def test_workspace_symbols_follow_files_and_buffers():
    with asset({"main.usda": 'def "one" {}', "other.usda": 'def "two" {}'}) as opened:
        assert symbols(opened, "") == [("main.usda", "/", "one"), ("other.usda", "/", "two")]
        opened.project.write("other.usda", 'def "three" {}')
        opened.project.open('#usda 1.0\ndef "four" {')
        assert symbols(opened, "") == [("main.usda", "/", "four"), ("other.usda", "/", "three")]


def test_the_index_leaves_out_the_largest_files(monkeypatch):
    monkeypatch.setattr(library_module, "MAX_INDEXED_SIZE", 1000)
    files = {"main.usda": "", "large.usda": 'def "large" {}' + " " * 1000, "small.usda": 'def "small" {}'}
    with asset(files) as opened:
        assert symbols(opened, "") == [("small.usda", "/", "small")]


def test_cycles_of_arcs_end():
    source = 'def "a" (references = [</b/c>, </b/d>]) { over "x$0" {} }\ndef "b" (references = [</a/e>, </a/f>]) {}'
    with asset(source) as opened:
        assert opened.ask(definition) is None
        assert opened.ask(references) == []
        assert "cycles" in opened.ask(rename, "y").reason


def within(inner, outer):
    return outer[0] <= inner[0] <= inner[1] <= outer[1]


def check_nesting(symbols, outer):
    for each in symbols:
        assert each.name.strip() and within(each.name_span, each.span) and within(each.span, outer)
        check_nesting(each.children, each.span)


def test_any_position_of_any_damaged_text():
    rng = random.Random(5)
    scraps = [*"\"'<>@(){}[]/.=#,\n\r\0😀", "def ", "over ", "..", "@@@", " references = ", "relocates = {", '"""']
    with asset({"main.usda": SOURCE} | ROBOT) as opened:
        for _ in range(40):
            text = SOURCE
            for _ in range(rng.randrange(5)):
                at = rng.randrange(len(text))
                text = text[:at] + rng.choice([*scraps, ""]) + text[at + rng.choice([0, 0, 1, 9]) :]
            text = text[: rng.choice([len(text), len(text), rng.randrange(len(text))])]
            opened.snapshot = opened.project.snapshot(text)
            document, whole = opened.snapshot.document, (0, len(text))
            check_nesting(outline(document), whole)
            assert all(0 <= first < last < document.text.line_count for first, last, _ in folds(document))
            assert all(within(link.span, whole) for link in links(opened.snapshot))
            for offset in [0, len(text), *rng.choices(range(len(text) + 1), k=40)]:
                spans = [(offset, offset), *selections(document, offset), whole]
                assert all(map(within, spans, spans[1:]))
                assert all(within(each.span, whole) for each in highlights(document, offset))
                found = opened.ask(definition, offset=offset)
                assert found is None or (found.places and within(found.origin, whole))
                edits = opened.ask(rename, "renamed", offset=offset)
                if not isinstance(edits, CannotRename):
                    spans = {(path, edit[:2]) for path, (_, each) in edits.items() for edit in each}
                    assert spans == {(each.layer, each.span) for each in opened.ask(references, offset=offset)}
