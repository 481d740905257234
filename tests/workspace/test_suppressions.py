import pytest

from tests.harness import expect, findings, fixed, layer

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
