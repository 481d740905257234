"""The formatter, held to OpenUSD's own layout and to what Sdf reads."""

import random
import re

import pytest
from pxr import Sdf, Tf

from newton_lsp.syntax.address import Span
from newton_lsp.syntax.document import Document
from newton_lsp.syntax.format.formatter import format_document, format_lines, format_typed
from newton_lsp.syntax.text import apply_edits, decode
from newton_lsp.workspace.suppressions import Suppressions
from tests.paths import CORPUS, needs_corpus

CRAMPED = """#usda 1.0
(doc="a  b"
subLayers=[@a.usda@ (offset=1;scale=2),@b.usda@]
relocates={</a/b>:</a/c>})
def   Xform "a"(prepend apiSchemas=[ "A","B" ]
prepend references=[@a.usda@ </x>,@c.usda@ (customData={int a=1})]
variants={string v="x"}
prepend variantSets="v"){


\tmatrix2d m=((1,0),(0,1))
  custom  uniform float [ ] n=[ 1 ,2.5 ]   (doc="x")
rel r=</a>
float x . timeSamples={1:2,3:None,}
def "b" {}
variantSet "v"=
{"x"
{float a=1;}
}

}"""
SPREAD = """#usda 1.0
(
    doc = "a  b"
    subLayers = [
        @a.usda@ (offset = 1; scale = 2),
        @b.usda@
    ]
    relocates = {
        </a/b>: </a/c>
    }
)

def Xform "a" (
    prepend apiSchemas = ["A", "B"]
    prepend references = [
        @a.usda@</x>,
        @c.usda@ (
            customData = {
                int a = 1
            }
        )
    ]
    variants = {
        string v = "x"
    }
    prepend variantSets = "v"
)
{
    matrix2d m = ( (1, 0), (0, 1) )
    custom uniform float[] n = [1, 2.5] (
        doc = "x"
    )
    rel r = </a>
    float x.timeSamples = {
        1: 2,
        3: None,
    }

    def "b"
    {
    }
    variantSet "v" = {
        "x" {
            float a = 1;
        }
    }
}
"""


def formatted(source):
    return apply_edits(source, format_document(Document.parse(source)))


def exported(source):
    """Return the text as OpenUSD writes it, or None if OpenUSD refuses it."""
    layer = Sdf.Layer.CreateAnonymous("layer.usda")
    try:
        return layer.ExportToString() if layer.ImportFromString(source) else None
    except Tf.ErrorException:
        return None


def in_prim(*lines):
    return '#usda 1.0\n\ndef "a"\n{\n' + "".join(f"{line}\n" for line in lines) + "}\n"


def without_whitespace(source):
    return source.translate(dict.fromkeys(b" \t\r\n"))


def test_it_follows_the_layout_of_openusd():
    assert formatted(CRAMPED) == SPREAD
    assert exported(CRAMPED) == exported(SPREAD) == formatted(exported(SPREAD))


@pytest.mark.parametrize("start, newline", [("", "\r\n"), ("\ufeff", "\n"), ("\ufeff", "\r\n")])
def test_line_ends_a_byte_order_mark_and_stray_bytes_stay(start, newline):
    def saved(text):
        return start + text.replace("\n", newline)

    assert formatted(saved('#usda 1.0\ndef "a" {\n# caf\udce9\nint b=1  # c\n}')) == saved(
        in_prim("    # caf\udce9", "    int b = 1  # c")
    )


def test_comments_strings_and_numbers_stay():
    before = in_prim(
        'string s="""a  ,b\n  # c  """// d', "/* e */ float f=1.50E+2     # g", "# on b", 'def "b" {', "# h", "}"
    )
    assert formatted(before) == in_prim(
        '    string s = """a  ,b\n  # c  """  // d',
        "    /* e */ float f = 1.50E+2     # g",
        "",
        "    # on b",
        '    def "b"',
        "    {",
        "        # h",
        "    }",
    )


def test_broken_statements_and_long_arrays_stay():
    broken, numbers = "  float  a =  1 2", "[" + "1,\n 2," * 300 + "3]"
    after = formatted(in_prim(broken, "int b=1", f"int[]  c={numbers}", "int[] d=[\n1,2, # e\n3]"))
    assert after == in_prim(
        broken, "    int b = 1", f"    int[] c = {numbers}", "    int[] d = [\n        1, 2, # e\n        3]"
    )


@pytest.mark.parametrize(
    "source", ['#usda 1.0\ndef "a" {\ndef "b" {\n}\n', '#usda 1.0\ndef "a" {\n}\n}\n', "<?xml  ?>"]
)
def test_a_text_without_matching_braces_stays(source):
    assert formatted(source) == source


def test_a_suppression_silences_the_same_statements():
    ignore = "# newton-lsp: ignore[SCHEMA]"
    before = in_prim(
        f"int b=1; int c=2  {ignore}",
        "int d=1; int e=2",
        ignore,
        'def "f" (kind="g") {',
        "}",
        'def "h"',
        f'(kind="i") {{  {ignore}',
        ignore,
        "",
        "int j=1",
        "}",
    )

    def silenced(source):
        suppressions = Suppressions(Document.parse(source))
        names = re.finditer(r'\b[b-j](?=[ ="])', source)
        return [name[0] for name in names if suppressions.silences("SCHEMA.001", Span(*name.span()))]

    after = formatted(before)
    assert silenced(before) == silenced(after) == list("bcfgi")
    assert "    int b = 1; int c = 2  #" in after and "    int d = 1;\n    int e = 2\n" in after
    assert formatted(after) == after


def test_a_range_changes_only_its_lines():
    source = in_prim("int b=1 ", "", "", "int c=1 ", "int d=1")
    start = source.index("int c")
    edits = format_lines(Document.parse(source), Span(start, source.index("int d")))
    assert apply_edits(source, edits) == in_prim("int b=1 ", "", "", "    int c = 1", "int d=1")


@pytest.mark.parametrize(
    "typed, before, after",
    [
        ("\n", ["int b=1", "int c=1", "$"], ["int b=1", "    int c = 1", "    "]),
        ("\n", ['    def "b" {', "$", "    }"], ['    def "b" {', "        ", "    }"]),
        ("\n", ['    string b = """', '$c"""'], ['    string b = """', 'c"""']),
        (
            "}",
            ["int b=1", "", 'def "c" {', "int d=1", "}$"],
            ["int b=1", "", '    def "c"\n    {\n        int d = 1\n    }'],
        ),
        ("}", ['string b="}$"'], ['string b="}"']),
    ],
)
def test_typing(typed, before, after):
    offset, source = in_prim(*before).index("$"), in_prim(*before).replace("$", "")
    assert apply_edits(source, format_typed(Document.parse(source), offset, typed)) == in_prim(*after)


def test_random_damage_loses_nothing_and_settles():
    chance = random.Random(1)
    for _ in range(400):
        source = chance.choice((CRAMPED, SPREAD))
        for _ in range(chance.randint(1, 3)):
            at = chance.randrange(10, len(source))
            insertion = chance.choice(("", " ", "\n", "\n\n\n", " # c\n", "/* c */", "\n# newton-lsp: ignore[USDA]\n"))
            source = source[:at] + insertion + source[at + (not insertion) :]
        after = formatted(source)
        assert without_whitespace(after) == without_whitespace(source)
        assert formatted(after) == after, source
        if not Document.parse(source).findings:
            assert exported(after) == exported(source), source


@needs_corpus
def test_over_the_corpus_it_settles_keeps_the_layer_and_agrees_with_openusd():
    faults = []
    for path in sorted(CORPUS.rglob("*.usda")):
        source = decode(path.read_bytes())
        after, export = formatted(source), exported(source)
        if after != source:
            faults += [(path.name, "changes again")] if formatted(after) != after else []
            faults += [(path.name, "loses text")] if without_whitespace(after) != without_whitespace(source) else []
            faults += [(path.name, "reads otherwise")] if exported(after) != export else []
        if export and export != source and formatted(export) != export:
            faults.append((path.name, "changes what OpenUSD wrote"))
    assert faults == []
