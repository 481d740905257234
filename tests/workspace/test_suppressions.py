import pytest
from pxr import Sdf

from newton_lsp.syntax.address import Span
from newton_lsp.syntax.document import Document
from newton_lsp.syntax.text import apply_edits
from newton_lsp.workspace.diagnostics import MAX_FINDINGS
from newton_lsp.workspace.suppressions import Suppressions
from tests.harness import expect, findings, fixed, layer, project

SELECT = "NEWTON.DJ SCHEMA TOOL"


def joint(*lines):
    return 'def PhysicsRevoluteJoint "j" {\n' + "".join(f"    {line}\n" for line in lines) + "}\n"


@pytest.mark.parametrize(
    "lines",
    [
        ["float newton:armature = -1  # newton-lsp: ignore[NEWTON.DJ.002]"],
        ["float newton:armature = -1  # measured # newton-lsp: ignore[newton-joint-attributes] on purpose"],
        ["float newton:armature = -1  // newton-lsp:ignore[ NEWTON ]"],
        ["# newton-lsp: ignore[NEWTON.DJ.002]", "float newton:armature = -1"],
        ["float newton:armature = -1", "float newton:damping = -1", "# newton-lsp: ignore-file[NEWTON.DJ.002]"],
    ],
)
def test_silenced(lines):
    assert findings(joint(*lines), select=SELECT) == []


def test_a_suppression_reaches_one_line_and_one_rule_and_is_no_string():
    found = findings(
        joint(
            "float newton:armature = -1  # newton-lsp: ignore[NEWTON.DJ.002]",
            "float newton:damping = -1",
            'string s = "# newton-lsp: ignore[NEWTON.DJ.002]"; float newton:friction = -1',
        ),
        select=SELECT,
    )
    assert [each.line for each in found] == [4, 5]


def test_idle_suppressions_are_reported_and_removed():
    line = "float newton:armature = -1  # newton-lsp: ignore[{}]"
    after = fixed(joint(line.format("SCHEMA.001, NEWTON.DJ.002")), "Remove", select=SELECT)
    assert after == layer(joint(line.format("NEWTON.DJ.002")))
    assert fixed(joint("# newton-lsp: ignore-file[SCHEMA]"), "Remove", select=SELECT) == layer(joint())
    assert fixed(joint("int a = 1  # newton-lsp: ignore"), "Remove", select=SELECT) == layer(joint("int a = 1"))
    (typo,) = findings(joint("# newton-lsp: ignore-file[NEWTON.DJ.02]"), select=SELECT)
    assert "is no rule" in typo.message and "did you mean" in typo.message and not typo.safe


@pytest.mark.parametrize("code", ["MODEL.010", "PHYSICS.JT.001", "NEWTON.DJ.001"])
def test_a_rule_that_did_not_run_leaves_its_suppression_alone(code):
    assert findings(joint(f"# newton-lsp: ignore-file[{code}]"), select=f"{SELECT} MODEL") == []


def test_a_suppression_in_an_included_layer_holds_at_the_arc():
    files = {"j.usda": joint("float newton:armature = -1  # newton-lsp: ignore[NEWTON.DJ.002]")}
    assert expect('def "a" (references = @./j.usda@) {}', files=files, select=SELECT) == []


def test_prose_is_no_directive():
    assert findings(joint("# newton-lsp: ignores nothing here"), select=SELECT) == []


def test_idle_suppressions_count_towards_the_limit():
    lines = [f"int a{n} = 1  # newton-lsp: ignore[SCHEMA.001]" for n in range(MAX_FINDINGS + 5)]
    with project(select=SELECT) as opened:
        found = opened.workspace.diagnostics(opened.open(layer(joint(*lines))))
    assert [each.code for each in found] == ["TOOL.003"] + ["TOOL.004"] * MAX_FINDINGS


ODD_PLACES = '''#usda 1.0
(
    doc = """one
    two"""
    subLayers = [
        @a#b.usda@,
    ]
)
def Mesh "m" (
    apiSchemas = ["A",
        "B"]  // a remark
)
{
    /* a block
       of comment */ int a = 1 /* and
       more */
    int b = 1  /* closed */
    string s = "# not a comment"
    point3f[] points = [
        (0, 0,
        0),
LONG_ARRAY
    ]
    float x.timeSamples = {
        1: 2,
    }
    int[] wide = [WIDE]
}'''.replace("LONG_ARRAY", ",\n".join(["(1, 2, 3), " * 9 + "(1, 2, 3)"] * 60)).replace("WIDE", "1, " * 99 + "1")


def meaning(source):
    parsed = Sdf.Layer.CreateAnonymous(".usda")
    parsed.ImportFromString(source)
    return parsed.ExportToString()


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_suppression_added_on_any_line_silences_it_and_changes_no_value(newline):
    source = ODD_PLACES.replace("\n", newline)
    document = Document.parse(source)
    for line in range(document.text.line_count):
        start = document.text.line_span(line).start
        for repair in Suppressions(document).adding("SCHEMA.001", Span(start, start)):
            (edit,) = repair.edits
            after, moved = apply_edits(source, [edit]), start + len(edit.text) * (edit.start <= start)
            assert meaning(after) == meaning(source), (line, edit)
            assert Suppressions(Document.parse(after)).silences("SCHEMA.001", Span(moved, moved)), (line, edit)
