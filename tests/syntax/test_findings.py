import re

import pytest
from pxr import Sdf

from newton_lsp.syntax.document import Document
from newton_lsp.syntax.parser.scanner import MAX_NESTING
from newton_lsp.syntax.parser.tokens import KEYWORDS
from newton_lsp.syntax.text import apply_edits, decode
from newton_lsp.syntax.value_types import VALUE_TYPES
from tests.paths import CASES, needs_corpus
from tests.syntax.oracle import HEADER, SAMPLE, contents, in_prim, opened

NEXT = "\n    float next = 1"


def only_finding(source, code, words):
    """The one finding of `source`. OpenUSD agrees with its code, and each of its fixes clears it."""
    document = Document.parse(source)
    assert [(finding.code, words in finding.message) for finding in document.findings] == [(code, True)], (
        document.findings
    )
    if code != "USDA.005":
        assert bool(opened(source)) == (code != "USDA.001")
    assert opened(document.text_for_usd())
    finding = document.findings[0]
    fixed = [apply_edits(source, fix.edits) for fix in finding.fixes]
    for text in fixed:
        assert not Document.parse(text).findings
        assert opened(text)
    return document, finding, fixed


@pytest.mark.parametrize(
    ("line", "words", "fixed"),
    [
        ("float x = 0,5", "a decimal comma: write 0.5", "float x = 0.5"),
        ("float x = 1,", "without a comma", "float x = 1"),
        ("float x =", "expected a number before the end of the line", None),
        ("float x =  # soon", "expected a number", None),
        ("float x =\n    1", "same line", "float x = 1"),
        ("float x 1", "missing `=`", "float x = 1"),
        ("float x = undefined", "expected a number, found `undefined`", None),
        ('float x = "1.5"', "expected a number", "float x = 1.5"),
        ("float x = +1", "not a number", "float x = 1"),
        ("float x = 1.5f", "not a number", "float x = 1.5"),
        ("float x = -Infinity", "not a number", "float x = -inf"),
        ("float x = −1", "not a number", "float x = -1"),
        ("float x = 1.2.3", "not a number", None),
        ("float x = 1 2", "expected the end of the statement", None),
        ("float x = 1)", "closes nothing", "float x = 1"),
        ("float x = (1)", "found a tuple", None),
        ("float x = [1]", "a single value", "float x = 1"),
        ("int x = True", "expected a whole number", "int x = 1"),
        ("int x = 3000000000", "does not fit", None),
        ("uint[] x = [1, -1]", "does not fit", None),
        ("bool x = maybe", "expected true or false", "bool x = true"),
        ("token x = X", "expected a quoted string", 'token x = "X"'),
        ('token x = "X', "missing closing quote", 'token x = "X"'),
        ('token x = "X  # note', "missing closing quote", 'token x = "X"  # note'),
        ('token[] x = ["a", "b]', "missing closing quote", 'token[] x = ["a", "b"]'),
        ('token[] x = ["a" "b"]', "missing comma", 'token[] x = ["a", "b"]'),
        ('token[] x = "a"', "takes a list", 'token[] x = ["a"]'),
        ("token[] x = [“a”, “b”]", "curly quotes", 'token[] x = ["a", "b"]'),
        ('string x = """never closed', 'missing closing `"""`', None),
        ("asset x = @a.png", "missing closing `@`", "asset x = @a.png@"),
        ("asset x = textures/a.png", "between @ signs", None),
        ("float\xa0x\xa0= 1", "non-breaking space", "float x = 1"),
        ("\xa0\xa0float x = 1", "non-breaking space", "  float x = 1"),
        ("float3 x = (1, 2)", "float3 takes 3 numbers, but this has 2", None),
        ("float3 x = [1, 2, 3]", "takes a tuple", "float3 x = (1, 2, 3)"),
        ("float3 x = (1, 2, 3", "missing closing `)`", "float3 x = (1, 2, 3)"),
        ("float3 x = (1, 2, 3]", "expected `)`", "float3 x = (1, 2, 3)"),
        ("float3[] x = [(1, 2, 3), (1, 2), (1, 2)]", "takes 3 numbers", None),
        ("matrix2d x = ((1, 0), (1))", "a row of matrix2d", None),
        ("float[] x = [1, 2", "missing closing `]`", "float[] x = [1, 2]"),
        ("float[] x = [\n    ]", "one line", "float[] x = []"),
        ("float[] x = [1\n    , 2]", "same line", "float[] x = [1,\n     2]"),
        ("float[]x", "missing space", "float[] x"),
        ("float x = 1 (", "missing closing `)`", "float x = 1 ()"),
        ("float x.timeSamples = { 0: 1,", "missing closing `}`", "float x.timeSamples = { 0: 1,}"),
        ("float x.timesamples = { 0: 1 }", "after the dot", "float x.timeSamples = { 0: 1 }"),
        ("physics:mass = 1", "needs a type", None),
        ("float physics:", "not a valid property name", None),
        ("uniform", "expected a property", None),
        ("uniform custom float x", "write `custom uniform float`", "custom uniform float x"),
        ("unifrom token x", "cannot come before a type", "uniform token x"),
        ('token[] x = "a", "b"]', "takes a list", None),
        ("float3 x.timeSamples = {\n 0: 0, 0, 0),\n 1: (0, 0, 0),\n}", "3 numbers in parentheses", None),
        ("float3 x.timeSamples = {\n 0: (0, 0, 0,\n}", "missing closing `)`", None),
        ('prepend apiSchemas = ["A"]', "is metadata", None),
        ("uniform rel x", "write `rel`", "rel x"),
        ("prepend float x = 1", "edits relationships", "float x = 1"),
        ('rel x = "/a"', "not in quotes", "rel x = </a>"),
        ("rel x = </a", "missing closing `>`", "rel x = </a>"),
        ("rel x = </my-link>", "not a valid path", None),
        ("rel x = <../../b>", "climbs above", None),
        ("rel x = [</a>, </a>]", "listed twice", "rel x = [</a>]"),
        ("prepend rel x = []", "at least one item", None),
        ("float x\n    double x", "`double` here, but `float` on line 4", "float x"),
        ('def "b" {}\n    def "b" {}', 'already a prim "b"', None),
        ('def "b" {};', "no `;`", 'def "b" {}'),
        ('def "b" {} def "c" {}', "line break", 'def "b" {}\ndef "c" {}'),
        ('def "b" { float x = 1 }', "line break or `;`", 'def "b" { float x = 1; }'),
        ('def Xform "b"', "missing `{`", None),
        ('variantSet "v" = {\n}', "at least one variant", None),
        ('variantSet "v" = {\n oops \n}', "a quoted variant name", None),
        ("def Xf", "a quoted name", None),
    ],
)
def test_a_mistake_in_a_body_gets_one_error_and_spares_the_next_line(line, words, fixed):
    document, _, texts = only_finding(in_prim(line + NEXT), "USDA.001", words)
    assert texts[:1] == ([in_prim(fixed + NEXT)] if fixed else texts[:1])
    assert opened(document.text_for_usd()).GetAttributeAtPath("/a.next").default == 1


@pytest.mark.parametrize(
    ("header", "words", "name"),
    [
        ("def Xform “b”", "curly quotes", "b"),
        ("def Xform b", "needs quotes", "b"),
        ('def Xform "b', "missing closing quote", "b"),
        ('def Xform b"', "needs quotes", "b"),
        ('def Xform "b" (\n references = [@a.usda</b> (offset = 1)]\n)', "missing closing `@`", "b"),
        ('def Xform "b" (\n references = [@a@ (ofset = 1), @b@]\n)', "found `ofset`", "b"),
        ('def Xform"b"', "missing space", "b"),
        ('def\xa0Xform\xa0"b"', "non-breaking space", "b"),
        ('deff Xform "b"', "expected `def`", "b"),
        ('Xform "b"', "starts with `def`", "b"),
        ('def Xform\n"b"', "line before", "b"),
        ('def Xform "my-link"', "not a valid name", "my_link"),
        ('def Xform "b" extra', "found `extra`", "b"),
        ('def Xform "b" (\n kind = "group"', "missing closing `)`", "b"),
        ('def Xform "b"\n kind = "group"\n)', "`(` before the metadata", "b"),
        ('def Xform "b" (\n kind = group\n)', "a quoted string", "b"),
        ('def Xform "b" (\n prepend apiSchemas = ["A"\n)', "missing closing `]`", "b"),
        ('def Xform "b" (\n prepnd apiSchemas = ["A"]\n)', "did you mean `prepend`", "b"),
        ('def Xform "b" (\n prepend apiSchemas = "A"\n)', "takes a list", "b"),
        ('def Xform "b" (\n references = "a.usda"\n)', "not in quotes", "b"),
        ('def Xform "b" (\n float x = 1\n)', "between the prim's braces", "b"),
        ('def Xform "b" (\n subLayers = []\n)', "layer's metadata", "b"),
        ('def Xform "b" (\n customData = {\n x = 1\n }\n)', "needs a type", "b"),
    ],
)
def test_a_broken_header_keeps_the_body(header, words, name):
    document, _, _ = only_finding(f"{HEADER}{header}\n{{{NEXT}\n}}\n", "USDA.001", words)
    assert opened(document.text_for_usd()).GetAttributeAtPath(f"/{name}.next").default == 1
    assert f"/{name}" in document.blanked().headers


@pytest.mark.parametrize(
    ("line", "code", "words", "fixed"),
    [
        ("flaot x = 1", "USDA.002", "did you mean `float`", "float x = 1"),
        ("Float3[] x = []", "USDA.002", "did you mean `float3`", "float3[] x = []"),
        ("int x = 1.5", "USDA.003", "read as 1", "int x = 1"),
        ("int[] x = [1, 2.5]", "USDA.003", "read as 2", "int[] x = [1, 2]"),
        ('bool x = "yes"', "USDA.003", "read as true", "bool x = true"),
        ("bool x = 2", "USDA.003", "read as true", "bool x = true"),
        ("half x = 1e9", "USDA.003", "read as inf", "half x = inf"),
        ("float x = 1\nfloat x = 2", "USDA.004", "line 4", "float x = 2"),
        ("float x.timeSamples = { 1: 1, 1.0: 2 }", "USDA.004", "twice", "float x.timeSamples = { 1.0: 2 }"),
        ('def "b" (kind = "a"; kind = "b") {}', "USDA.004", "twice", 'def "b" (kind = "b") {}'),
        ('def "b" (apiSchemas = ["A", "A"]) {}', "USDA.004", "drops", 'def "b" (apiSchemas = ["A"]) {}'),
    ],
)
def test_what_openusd_accepts_but_nobody_means(line, code, words, fixed):
    assert only_finding(in_prim(line), code, words)[2] == [in_prim(fixed)]


@pytest.mark.parametrize(
    "body",
    [
        "bool x = True",
        'float x = "-inf"',
        'asset x = "a.png"',
        "int x = 1e3",
        "float x = AnimationBlock",
        "int[] x = edit [append 1\nprepend [0]; erase [-1]; minsize 2; maxsize 3]",
        'variantSet "v" = {}',
        "float[] x = [[1, 2], [3, 4]]",
        "float3 x = (\n1, # one\n2, 3,\n)",
        "float x\nfloat x = 1\nfloat x.timeSamples = {}",
        "custom varying rel x\nrel y[</a>]\nrel z.default = </a>",
        "float /* a */ x /* b */ . /* c */ connect = </a.b[/c].d>",
        "float def; float float;",
        'def Some.Type "b" (unknown = (1, a); prepend other = [1]) {}',
        'variantSet "v-1" = { "1|a" {} ".b" () {} }',
        "string x = '''it's \\''' \"\"\"'''\nasset y = @@@a\\@@@b@@@@",
    ],
)
def test_unusual_but_valid(body):
    assert opened(in_prim(body))
    assert Document.parse(in_prim(body)).findings == ()


@pytest.mark.parametrize("source", [SAMPLE, SAMPLE.replace("\n", "\r\n"), SAMPLE.replace("    ", "\t").rstrip()])
def test_the_whole_grammar_has_no_findings(source):
    document = Document.parse(source)
    assert (document.findings, document.blanked(), document.text_for_usd()) == ((), (set(), set()), source)


def test_keywords_and_types_are_openusds():
    assert [word for word in KEYWORDS if opened(f'{HEADER}def {word} "a" {{}}')] == []
    assert [name for name in VALUE_TYPES if not Sdf.ValueTypeNames.Find(name)] == []
    known = (getattr(Sdf.ValueTypeNames, name) for name in dir(Sdf.ValueTypeNames) if re.match("[A-Z](?!ind)", name))
    assert {str(value_type.scalarType) for value_type in known} <= set(VALUE_TYPES)


@pytest.mark.parametrize(
    ("data", "words", "fixes"),
    [
        (b"\xef\xbb\xbf" + SAMPLE.encode(), "byte order mark", 1),
        (SAMPLE.encode("latin-1"), "not valid UTF-8", 0),
        (SAMPLE.removeprefix(HEADER).encode(), "first line must be", 1),
        (b"\n" + SAMPLE.encode(), "very start", 1),
        (b"#usda 2.0\n", "cannot read the header", 1),
        (in_prim("float x").replace("\n", "\r").encode(), "lone CR", 1),
        (b"", "empty", 1),
        (b"version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 1\n", "Git LFS", 0),
        (b"PXR-USDC\0\x08\0\0\xff", "binary USD", 0),
        (b"\x89PNG\r\n\x1a\n\0\0", "binary data", 0),
        (in_prim("<<<<<<< HEAD\nfloat x = 1\n=======\nfloat x = 2\n>>>>>>> other").encode(), "merge conflict", 2),
        (in_prim("int[] x = [\n<<<<<<< a\n1,\n||||||| b\n2,\n=======\n3,\n>>>>>>> c\n]").encode(), "merge conflict", 2),
    ],
)
def test_files_as_people_have_them_get_one_message(data, words, fixes):
    assert len(only_finding(decode(data), "USDA.005", words)[2]) == fixes


def test_a_missing_header_keeps_the_layer_and_its_line_numbers():
    source = SAMPLE.removeprefix(HEADER)
    for_usd = Document.parse(source).text_for_usd()
    assert contents(opened(for_usd)) == contents(opened(SAMPLE))
    assert for_usd.splitlines()[2:] == source.splitlines()[2:]


def test_a_missing_opening_brace_is_one_finding():
    only_finding(f'{HEADER}def "a"\n    float x = 1\n    float y = 2\n}}\n', "USDA.001", "missing `{")


def test_a_missing_brace_is_blamed_by_indentation():
    source = in_prim('    def "b"\n    {\n        float x = 1\n    def "c"\n    {\n    }')
    document, finding, [fixed] = only_finding(source, "USDA.001", 'missing closing `}` for "b"')
    assert document.text.position(finding.span.start) == (4, 4)
    assert opened(fixed).GetPrimAtPath("/a/c")


def test_blanking_keeps_offsets_and_costs_only_the_broken_statement():
    source = f'{HEADER}def "a" (\n kind = 1; active = false\n)\n{{\n float x = ?; float y = 2\n float z = 3\n}}\n'
    document = Document.parse(source)
    for_usd = document.text_for_usd([source.index("3")])
    assert for_usd == re.sub(r"kind = 1;|float x = \?;|float z = 3", lambda match: " " * len(match[0]), source)
    assert document.blanked([source.index("3")]) == ({"/a"}, {"/a.x", "/a.z"})
    for offset in (source.index("3"), source.index(" float z")):
        assert document.text.slice(*document.statement_span(offset)) == "float z = 3"


@pytest.mark.parametrize(
    "source",
    [
        HEADER + 'def "a" {\n' * 20_000 + "}\n" * 20_000,
        in_prim("float[] x = " + "[" * 20_000 + "1" + "]" * 20_000),
        HEADER + "(customLayerData = " + "{ dictionary d = " * 5_000 + "{}" + "}" * 5_000 + ")",
        HEADER
        + 'def "a" {\n' * MAX_NESTING
        + "float x (a = "
        + "{ dictionary d = " * 99
        + "{"
        + "}" * 100
        + ")\n"
        + "}\n" * MAX_NESTING,
    ],
    ids=["prims", "lists", "dictionaries", "both"],
)
def test_nesting_has_a_limit(source):
    document = Document.parse(source)
    assert [finding.code for finding in document.findings] == ["USDA.006"]
    assert opened(document.text_for_usd())


@pytest.mark.parametrize(
    ("mistake", "code"), [("(1, 2)", "USDA.001"), ("(1, 2, oops)", "USDA.001"), ("(1, 2, 3.5)", "USDA.003")]
)
def test_a_mistake_deep_in_a_long_array_is_found(mistake, code):
    source = in_prim("int3[] x = [" + "(1, 22, 333), " * 20_000 + mistake + ", (4, 5, 6)]")
    [finding] = Document.parse(source).findings
    assert finding.code == code
    assert source[slice(*finding.span)] in mistake


@needs_corpus
@pytest.mark.parametrize("name", ["broken-buffer", "schema-use"])
def test_acceptance_cases(name):
    source = (CASES / "rules" / f"{name}.usda").read_text(encoding="utf-8")
    document = Document.parse(source)
    expected = [number for number, line in enumerate(source.splitlines()) if re.search(r"expect: \w+ USDA", line)]
    assert [document.text.position(finding.span.start)[0] for finding in document.findings] == expected
    assert opened(document.text_for_usd())
