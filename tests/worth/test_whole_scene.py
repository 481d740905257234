"""What surrounds a robot: scenes, floors, scenery, variants and paths."""

import os

import pytest

from newton_lsp.rules.stage.paths import file_meant
from tests.cli.command import run
from tests.harness import expect, findings, layer, project
from tests.usda import joint, placed, prim, robot

SCENE = prim("PhysicsScene", "scene")
GROUND = prim("Plane", "ground", apis="Collision")
NO_GRAVITY = "bool physxRigidBody:disableGravity = true"
INERTIA = "float physics:mass = 2", "float3 physics:diagonalInertia = (0.01, 0.01, 0.01)"


def found(*prims, **settings):
    return [f"{each.severity} {each.code}" for each in findings("".join(prims), **settings)]


def block(name, at, size, apis=""):
    return prim("Cube", name, "double size = 1", placed(at, scale=size), apis=apis)


def drawn_body(name, at=(0, 0, 1), apis=""):
    shape = prim("Cube", "shape", "double size = 0.2", apis=apis)
    return prim("Xform", name, *INERTIA, placed(at), shape, apis="RigidBody Mass")


def scene(name, gravity, expected=None):
    return prim("PhysicsScene", name, f"float physics:gravityMagnitude = {gravity}", expect=expected)


def test_a_second_scene_is_a_warning_only_if_a_value_is_lost():
    expect(scene("a", 5) + scene("b", 2, "warning PHYSICS.SCN.003 physics:gravityMagnitude = 2 is not used"))
    expect(scene("a", 5) + scene("b", 5, "info PHYSICS.SCN.003"))


def test_no_winner_is_named_where_the_engines_take_different_scenes():
    expect(scene("b", 5) + scene("a", 2, "warning PHYSICS.SCN.003 engines use only one"))
    expect(scene("b", 5) + scene("a", 2, "warning PHYSICS.SCN.003 comes first"), target="newton")


def test_bodies_may_choose_their_scene():
    owned = prim("Cube", "box", "rel physics:simulationOwner = </b>", apis="RigidBody Collision")
    assert "warning PHYSICS.SCN.003" not in found(scene("a", 5), scene("b", 2), owned, target="physx")


@pytest.mark.parametrize(
    ("second", "expected"),
    [
        (prim("Plane", "floor", apis="Collision"), ["warning PHYSICS.COL.006"]),
        (prim("Plane", "floor", placed((0, 0, -1)), apis="Collision"), ["warning PHYSICS.COL.006"]),
        (block("floor", (0, 0, -0.05), (9, 9, 0.1), "Collision"), ["info PHYSICS.COL.006"]),
        (prim("Plane", "wall", 'uniform token axis = "X"', apis="Collision"), []),
        (prim("Plane", "floor", "bool physics:collisionEnabled = false", apis="Collision"), []),
        (block("stage", (0, 0, 0.25), (9, 9, 0.5), "Collision"), []),
    ],
)
def test_two_floors(second, expected):
    assert found(GROUND, second) == expected


@pytest.mark.parametrize("count", [2, 1200])
def test_a_room_that_is_referenced_twice_in_one_place_has_two_floors(tmp_path, count):
    (tmp_path / "room.usda").write_text(layer(prim("Xform", "room", block("floor", None, (9, 9, 0.1), "Collision"))))
    rooms = "".join(f'def "room{n}" (references = @./room.usda@) {{}}\n' for n in range(count))
    (tmp_path / "scene.usda").write_text(layer(rooms))
    assert run(tmp_path, "check", "--output-format=concise", "scene.usda")[1].count("PHYSICS.COL.006") == 1


def test_scenery_without_colliders_is_one_info():
    walls = block("north", (0, 3, 1), (6, 0.1, 2)), block("east", (3, 0, 1), (0.1, 6, 2))
    (finding,) = findings(SCENE + GROUND + "".join(walls))
    assert (finding.code, finding.diagnostic.prim) == ("PHYSICS.FIT.014", "/north")
    assert finding.message.startswith("/north and 1 other shape are drawn where nothing collides")


@pytest.mark.parametrize(
    "scenery",
    [
        block("carpet", (0, 0, 0), (4, 4, 0.01)),
        block("marker", (0, 0, 1), (0.1, 0.1, 0.1)),
        block("desk", (0, 0, 0.4), (1, 2, 0.8)) + block("top", (0, 0, 0.78), (1, 2, 0.04), "Collision"),
        prim("Cube", "zone", 'uniform token purpose = "guide"'),
    ],
)
def test_scenery_that_needs_no_collider_of_its_own(scenery):
    assert found(SCENE, GROUND, scenery) == []


def test_a_lone_body_without_a_collider_is_a_warning_once_there_is_a_ground():
    assert found(drawn_body("crate")) == ["info PHYSICS.FIT.010"]
    assert found(drawn_body("crate"), GROUND) == ["warning PHYSICS.FIT.010"]


def test_a_collider_beside_its_body_stays_behind():
    (finding,) = findings(drawn_body("crate") + block("hull", (0, 0, 1), (0.2, 0.2, 0.2), "Collision"))
    assert (finding.severity, finding.text) == ("warning", '"hull"')
    assert "move it under /crate" in finding.message


@pytest.mark.parametrize(("apis", "severity"), [("", "warning"), ("Collision", "info")])
def test_a_robot_without_any_collider_is_one_warning(apis, severity):
    links = drawn_body("a", apis=apis), drawn_body("b")
    assert found(robot(*links, joint("j", "/r/a", "/r/b"))) == [f"{severity} PHYSICS.FIT.010"]


def variants(selected, **apis):
    bodies = "".join(f'"{name}" (prepend apiSchemas = ["{api}"]) {{}}\n' for name, api in apis.items())
    return f"""
        def Cube "box" (
            prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI"]
            variants = {{string kind = "{selected}"}}
            prepend variantSets = "kind"
        ) {{
            variantSet "kind" = {{ {bodies} }}
        }}
    """


@pytest.mark.parametrize(
    ("selected", "settings", "is_reported"),
    [
        ("a", {"target": "newton"}, True),
        ("b", {"target": "physx"}, True),
        ("b", {"target": "newton"}, False),
        ("a", {"target": "newton", "solver": "xpbd"}, False),
        ("a", {"target": "both"}, False),
        ("a", {}, False),
    ],
)
def test_a_variant_is_for_the_engine_whose_schemas_it_has(selected, settings, is_reported):
    codes = found(variants(selected, a="PhysxCollisionAPI", b="MjcCollisionAPI"), **settings)
    assert ("warning STAGE.016" in codes) is is_reported


def test_a_missing_variant_of_looks_is_an_info():
    expect("""
        def Cube "box" (variants = {string paint = "blu"}; prepend variantSets = "paint") {  # expect: info STAGE.008
            variantSet "paint" = {
                "blue" { color3f[] primvars:displayColor = [(0, 0, 1)]; }
            }
        }
    """)


@pytest.mark.parametrize("form", ["{}/parts/arm.usda", "file:{}/parts/arm.usda", "file://{}/parts/arm.usda"])
def test_an_absolute_path_is_made_relative(form):
    with project(files={"parts/arm.usda": prim("Xform", "arm")}) as opened:
        (finding,) = opened.found(layer(f'def "a" (references = @{form.format(opened.folder)}@) {{}}'))
    assert (finding.severity, finding.code, finding.safe) == ("warning", "STAGE.017", [])
    assert "@./parts/arm.usda@" in finding.fixes["Change to ./parts/arm.usda"]


@pytest.mark.parametrize("path", ["/home/someone/robot/parts/arm.usda", "C:/Robots/parts/arm.usda"])
def test_a_path_from_another_machine_is_found_nearby(path):
    (finding,) = findings(f'def "a" (references = @{path}@) {{}}', files={"parts/arm.usda": prim("Xform", "arm")})
    assert finding.code == "STAGE.001" and "did you mean ./parts/arm.usda?" in finding.message


def test_the_spelling_on_disk_is_found_whatever_the_file_system_accepts(tmp_path):
    (tmp_path / "Parts").mkdir()
    (tmp_path / "Parts/Arm.usda").touch()
    assert file_meant(os.fspath(tmp_path), ".\\parts\\arm.usda") == "./Parts/Arm.usda"
    assert file_meant(os.fspath(tmp_path), "./Parts/Arm.usda") == "./Parts/Arm.usda"


def test_scenes_agree_if_what_the_target_uses_does():
    stated = prim("PhysicsScene", "b", "vector3f physics:gravityDirection = (0, 0, -1)", apis="PhysxSceneAPI")
    unread = stated.replace("{", '{\nuniform token physxScene:broadphaseType = "MBP"', 1)
    assert "info PHYSICS.SCN.003" in found(prim("PhysicsScene", "a"), unread, target="newton")


@pytest.mark.parametrize(("shift", "expected"), [(0.5, ["warning PHYSICS.COL.006"]), (9, [])])
def test_floors_that_overlap_and_tiles_that_do_not(shift, expected):
    floors = (block(name, (x, 0, 0), (9, 9, 0.1), "Collision") for name, x in (("a", 0), ("b", shift)))
    assert found(*floors) == expected


def test_a_drawn_floor_that_is_the_only_one_is_a_warning():
    crate = drawn_body("crate", apis="Collision")
    assert found(SCENE, block("floor", None, (9, 9, 0.1)), crate) == ["warning PHYSICS.FIT.014"]


def test_a_weightless_marker_does_not_fall():
    apis = "RigidBody Mass PhysxRigidBodyAPI"
    marker = prim("Sphere", "goal", *INERTIA, "double radius = 0.1", NO_GRAVITY, apis=apis)
    assert found(marker, GROUND, target="physx") == ["info PHYSICS.FIT.010"]


@pytest.mark.parametrize("link", [INERTIA, INERTIA[:1]])
def test_a_robot_without_any_shape_is_one_warning_on_a_ground(link):
    links = (prim("Xform", name, *link, apis="RigidBody Mass") for name in "ab")
    assert found(robot(*links, joint("j", "/r/a", "/r/b")), GROUND) == ["warning PHYSICS.FIT.010"]


def test_a_policy_s_absolute_path():
    actuator = prim("NewtonActuator", "net", "asset newton:modelPath = @/home/someone/motor.pt@")
    assert "warning STAGE.017" in found(actuator)
