import pytest

from newton_lsp.ide.completion import complete
from newton_lsp.ide.completion.templates import Slot, as_plain_text, as_snippet
from tests.harness import findings, layer, project
from tests.ide.accepting import accept, accepted, offered
from tests.usda import body

WORLD = """
    def Xform "World" (prepend apiSchemas = ["PhysicsArticulationRootAPI"])
    {
        def Cube "base" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI"]) { double size = 0.2; }
        def Cube "link" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI"]) { double size = 0.2; }
        $0
    }
"""
EMPTY = 'def Xform "World"\n{\n    $0\n}\n'
FREE_STANDING = ["rigid body", "SDF collider", "contact sensor", "cable", "cloth", "soft body"]
NEWTONS = ["SDF collider", "cable", "cloth", "soft body"]
NEWTON_SCENE = EMPTY.replace(
    "    $0", '    def PhysicsScene "scene" (prepend apiSchemas = ["NewtonSceneAPI"]) {}\n    $0'
)


def typing(source, label):
    return source.replace("$0", label.split()[0] + "$0")


@pytest.mark.parametrize("target", ["auto", "newton", "physx", "both"])
@pytest.mark.parametrize("label", [*FREE_STANDING, "joint with drive"])
def test_a_snippet_is_clean(label, target):
    source = EMPTY if label in FREE_STANDING else WORLD
    if target == "physx" and label in NEWTONS:
        assert label not in offered(typing(source, label), target=target)
        return
    after = accepted(typing(source, label), label, target=target)
    assert after.count("def ") > source.count("def ")
    assert [each.message for each in findings(after, target=target)] == []


@pytest.mark.parametrize(
    "scene", [NEWTON_SCENE, NEWTON_SCENE.replace("PhysicsScene", "Cube").replace("NewtonScene", "NewtonCollision")]
)
def test_the_sensor_suits_the_scenes_engine(scene):
    after = accepted(typing(scene, "contact"), "contact sensor")
    assert "SensorContact" in after
    assert "Physx" not in after
    assert findings(after) == []
    assert "PhysxContactReportAPI" in accepted(typing(EMPTY, "contact"), "contact sensor", target="physx")


@pytest.mark.parametrize("target", ["auto", "newton", "physx", "both"])
def test_a_header_two_bodies_and_a_joint_make_an_articulation(target):
    text = accepted("#usda$0", "#usda 1.0", target=target)
    for label in ("rigid body", "rigid body", "joint with drive"):
        text = accepted(text.removesuffix("}\n") + f"    {label.split()[0]}$0\n}}\n", label, target=target)
    assert 'def Xform "World" (\n    prepend apiSchemas = ["PhysicsArticulationRootAPI"]\n)' in text
    assert findings(text, target=target) == []


def test_a_joint_at_the_top_of_a_file_puts_the_root_on_its_first_body():
    bodies = body("a") + body("b")
    after = accepted(bodies + "joint$0\n", "joint with drive")
    assert after.index("PhysicsArticulationRootAPI") < after.index('"b"')
    assert accepted(typing(WORLD, "joint"), "joint with drive").count("PhysicsArticulationRootAPI") == 1


@pytest.mark.parametrize("typed", ["", "#", "#us", "usd"])
def test_an_empty_file_completes_to_a_header(typed):
    with project() as opened:
        found = complete(opened.snapshot(typed), len(typed), snippets=False)
    (item,) = found.items
    assert item.filter_text.startswith(typed)
    assert accept(typed, found, item).startswith('#usda 1.0\n(\n    defaultPrim = "World"\n')


@pytest.mark.parametrize(
    "line",
    ['uniform token physics:axis = "Y$0"', "bool physics:jointEnabled = true$0", "float physics:lowerLimit = -inf$0"],
)
def test_a_finished_value_leaves_the_tab_key_to_the_snippet(line):
    assert offered(f'def PhysicsRevoluteJoint "j"\n{{\n    {line}\n}}\n') == {}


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
