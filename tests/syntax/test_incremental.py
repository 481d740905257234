import random
import re

import pytest

from newton_lsp.syntax.document import Document
from newton_lsp.syntax.parser import arrays, reparse
from tests.syntax.oracle import (
    PIECES,
    SAMPLE,
    apply_patch,
    assert_as_fresh,
    assert_well_formed,
    contents,
    in_prim,
    opened,
    random_edit,
)

MESH = in_prim("    point3f[] points = [" + "(0, 0.5, 1), " * 5_000 + "]\n    int[] counts = [" + "4, " * 20_000 + "4]")

BRACE_EDITS = [
    (r"\{", ""),
    (r"\}", ""),
    (r"(?<=\n)", '        def "new" {\n'),
    (r"(?<=\n)", "    }\n"),
    (r"(?<=\n)", "    "),
    (r"    ", ""),
    (r"\d", "7"),
    (r"(?<=\n)", "        float z = 3\n"),
]


def replaced(old, new, source=SAMPLE):
    start = source.index(old)
    document, patches = Document.parse(source).edit(start, start + len(old), new)
    assert_as_fresh(document, source.replace(old, new, 1))
    return patches


@pytest.mark.parametrize("seed", range(40))
def test_any_edits_give_the_tree_of_a_fresh_parse_and_patches_to_match(seed, monkeypatch):
    # Small sizes make these short texts take the ways meant for long ones.
    monkeypatch.setattr(reparse, "_WINDOW", 16 if seed % 2 else 2048)
    monkeypatch.setattr(arrays, "EXACT_LENGTH", 16 if seed % 4 == 1 else arrays.EXACT_LENGTH)
    rng = random.Random(seed)
    source = SAMPLE.replace("\n", "\r\n") if seed % 5 == 0 else SAMPLE
    document, live = Document.parse(source), opened(source)
    for _ in range(15):
        start, end, new = random_edit(rng, source)
        source = source[:start] + new + source[end:]
        document, patches = document.edit(start, end, new)
        assert_as_fresh(document, source)
        expected = opened(document.text_for_usd())
        if patches is None or not (live and expected):
            live = expected
            continue
        for patch in patches:
            apply_patch(live, patch)
        assert contents(live) == contents(expected)


@pytest.mark.parametrize("seed", range(10))
def test_any_text_gives_a_tree(seed):
    rng = random.Random(seed)
    for _ in range(100):
        noise = "".join(rng.choices([*PIECES, "\0", "\r", "\udce9", "float ", "x"], k=rng.randrange(30)))
        document = Document.parse(rng.choice([noise, in_prim(noise), f'#usda 1.0\ndef "a" ({noise}']))
        assert_well_formed(document)
        assert b"\0" not in document.text_for_usd().encode()


def test_a_value_edit_patches_one_property_and_shares_the_other_nodes():
    before = Document.parse(SAMPLE)
    start = SAMPLE.index("100")
    after, [patch] = before.edit(start, start + 3, "5")
    assert (patch.owner, patch.properties, patch.children, patch.header) == ("/World{gains=stiff}", ("k",), (), False)
    assert after.root.find("/World/arm")[0].node is before.root.find("/World/arm")[0].node


@pytest.mark.parametrize(
    "line", ['uniform token[] a:b = ["x", "y"] (doc = "z")', "float3[] v = [(1, 2, 3)]", "rel r = </a>"]
)
@pytest.mark.parametrize("after", ["{", "), ]", "4]"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_typing_a_line_beside_long_arrays_sends_only_that_property(line, after, newline):
    source = MESH.replace("\n", newline)
    document = first = Document.parse(source)
    at = source.index(after) + len(after)
    for key in [newline + "    ", *line]:
        document, patches = document.edit(at, at, key)
        source, at = source[:at] + key + source[at:], at + len(key)
        assert all(len(patch.text) < 100 and not patch.children and not patch.header for patch in patches)
    assert_as_fresh(document, source)
    for path in ("/a.points", "/a.counts"):
        assert document.root.find(path)[0].node is first.root.find(path)[0].node


def test_a_metadata_edit_patches_the_header_alone():
    [patch] = replaced("PhysicsMassAPI", "OtherAPI")
    assert (patch.owner, patch.header, patch.children) == ("/World", True, ())
    assert "physics:mass" not in patch.text


def test_a_rename_patches_the_parents_children():
    [patch] = replaced('def Sphere "arm"', 'def Sphere "leg"')
    assert (patch.owner, patch.children, patch.order) == ("/World", ("arm", "leg"), ("leg", "größe"))


@pytest.mark.parametrize("broken", ['float ? """', 'string a = """', 'def "b" {} ? """', "float a = 1 /*"])
def test_a_far_edit_can_close_what_an_earlier_line_left_open(broken):
    source = in_prim(broken + "\nfloat x = 1" * 3 + '\ndef "c" {\nfloat y = 2\n}')
    replaced("2", '*/ """', source)


def test_a_comment_changes_nothing():
    assert replaced("A comment.", "Another.") == []
    assert replaced("= 1.5\n", "= 1.5  # kg\n") == []


def test_the_layers_documentation_changes_nothing():
    source = '#usda 1.0\n(\n    "A note."\n    doc = "An arm."\n    upAxis = "Z"\n)\ndef "a"\n{\n}\n'
    assert replaced("An arm.", "A leg.", source) == replaced("A note.", "", source) == []
    assert replaced('doc = "An arm."', "doc = 1", source) is None


NESTED = """#usda 1.0
def "World"
{
    def "first"
    {
        def "link" (
            kind = "group"
        )
        {
            float x = 1
            def "shape"
            {
            }
        }
        def "other"
        {
        }
    }
    def "second"
    {
        float y = 2
    }
}
def "Last"
{
}
"""


@pytest.mark.parametrize(
    ("old", "new", "owner", "child", "line"),
    [
        ("float x = 1\n", 'float x = 1\n            def "site" {\n', "/World/first/link", "site", 10),
        ('        }\n        def "other"', '        def "other"', "/World/first", "link", 8),
        ("        )\n        {\n", "        )\n", "/World/first", "link", 7),
    ],
)
def test_an_unbalanced_brace_stays_within_its_prim(old, new, owner, child, line):
    assert all(patch.owner.startswith(owner) for patch in replaced(old, new, NESTED))
    document = Document.parse(NESTED.replace(old, new))
    assert [document.text.position(finding.span.start)[0] for finding in document.findings] == [line]
    assert document.blanked().headers == {f"{owner}/{child}"}
    layer = opened(document.text_for_usd())
    assert all(map(layer.GetObjectAtPath, ["/World/first/link.x", "/World/first/link/shape", "/World/second", "/Last"]))


@pytest.mark.parametrize("seed", range(20))
def test_edits_of_braces_and_indentation_give_a_fresh_tree_and_patches_to_match(seed, monkeypatch):
    monkeypatch.setattr(reparse, "_WINDOW", 16 if seed % 2 else 2048)
    chance = random.Random(seed)
    for _ in range(10):
        source = NESTED.replace("\n", "\r\n") if seed % 5 == 0 else NESTED
        document, live = Document.parse(source), opened(source)
        for _ in range(4):
            pattern, new = chance.choice(BRACE_EDITS)
            start, end = chance.choice(list(re.compile(pattern).finditer(source, 12))).span()
            source = source[:start] + new + source[end:]
            document, patches = document.edit(start, end, new)
            assert_as_fresh(document, source)
            expected = opened(document.text_for_usd())
            if patches is None or not (live and expected):
                live = expected
                continue
            for patch in patches:
                apply_patch(live, patch)
            assert contents(live) == contents(expected)


def test_layer_metadata_and_namesakes_need_the_whole_text():
    assert replaced('defaultPrim = "World"', 'defaultPrim = "Shared"') is None
    assert replaced('over "größe"', 'over "arm"') is None


@pytest.mark.parametrize("seed", range(4))
def test_edits_of_the_preamble_give_the_tree_of_a_fresh_parse(seed):
    chance = random.Random(seed)
    preamble = '#usda 1.0\n# a note\n(\n    doc = """two\nlines"""\n    subLayers = [@a.usda@]\n    upAxis = "Z"\n)\n\n'
    source = preamble + "".join(f'def "p{number}"\n{{\n    string s = """{"x" * 600}"""\n}}\n' for number in range(8))
    for _ in range(60):
        document, text = Document.parse(source), source
        for _ in range(2):
            start = chance.randrange(len(preamble))
            end, new = start + chance.choice([0, 0, 1, 3]), chance.choice(["", 'def "n" {}\n', *PIECES])
            before = document
            document, patches = document.edit(start, end, new)
            text = text[:start] + new + text[end:]
            assert_as_fresh(document, text)
            if patches == [] and (was := opened(before.text_for_usd())):
                now = opened(document.text_for_usd())
                was.documentation, was.comment = now.documentation, now.comment
                assert contents(now) == contents(was)


def test_an_edit_of_the_preamble_reads_no_prim_again_and_a_comment_there_changes_nothing():
    source = '#usda 1.0\n# note\n(\n    upAxis = "Z"\n)\n' + MESH.partition("\n")[2]
    before = Document.parse(source)
    for old, expected in (("Z", None), ("note", [])):
        after, patches = before.edit(source.index(old), source.index(old) + 1, "Y")
        assert patches == expected and after.root.statements[0].node is before.root.statements[0].node
