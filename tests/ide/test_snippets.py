import pytest

from newton_lsp.ide.completion.templates import Slot, as_plain_text, as_snippet
from tests.harness import findings, layer
from tests.ide.accepting import accepted, offered

WORLD = """
    def Xform "World" (prepend apiSchemas = ["PhysicsArticulationRootAPI"])
    {
        def Cube "base" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI"]) {}
        def Cube "link" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI"]) {}
        $0
    }
"""
EMPTY = 'def Xform "World"\n{\n    $0\n}\n'
FREE_STANDING = ["rigid body", "SDF collider", "contact sensor", "cable", "cloth", "soft body"]


def typing(source, label):
    return source.replace("$0", label.split()[0] + "$0")


@pytest.mark.parametrize("target", ["auto", "both"])
@pytest.mark.parametrize("label", [*FREE_STANDING, "joint with drive"])
def test_a_snippet_is_clean(label, target):
    source = EMPTY if label in FREE_STANDING else WORLD
    after = accepted(typing(source, label), label)
    assert after.count("def ") > source.count("def ")
    assert [each.message for each in findings(after, target=target)] == []


def test_snippets_are_for_the_engine_that_the_settings_name():
    assert "contact sensor" not in offered(typing(EMPTY, "c"), target="newton")
    assert "cloth" not in offered(typing(EMPTY, "c"), target="physx")


def test_a_joint_holds_the_bodies_before_it():
    after = accepted(typing(WORLD, "joint"), "joint with drive")
    assert "        rel physics:body0 = </World/base>\n        rel physics:body1 = </World/link>\n" in after
    assert "joint with drive" not in offered(typing(EMPTY, "joint"))


def test_a_snippet_takes_an_unused_name():
    item = offered(typing(WORLD, "rigid"), snippets=True)["rigid body"]
    assert item.text.startswith('def Xform "${1:link2}" (\n\tprepend')


def test_snippets_at_the_top_of_a_file():
    assert set(FREE_STANDING) < set(offered(layer("$0")))


def test_no_body_is_offered_inside_a_body():
    items = offered('def Xform "a" (prepend apiSchemas = ["PhysicsRigidBodyAPI"])\n{\n    c$0\n}\n')
    assert "SDF collider" in items
    assert not {"cable", "cloth", "contact sensor"} & set(items)


def test_text_stays_text():
    template = ("a$1}\\", Slot("${x}"), Slot("a,b", ("c|d",)), Slot())
    assert as_snippet(template) == r"a\$1\}\\${1:\${x\}}${2|a\,b,c\|d|}${3}"
    assert as_plain_text(template, "", "\n") == "a$1}\\${x}a,b"


def test_plain_text_follows_the_files_indentation_and_line_ends():
    assert as_plain_text(("{\n\ta\n\n}",), "\t", "\r\n") == "{\r\n\t\ta\r\n\r\n\t}"
    assert as_plain_text(("{\n\ta\n}",), "  ", "\n") == "{\n      a\n  }"
