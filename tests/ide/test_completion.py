import random
import re
from dataclasses import replace

import pytest

from newton_lsp.ide.completion import complete
from newton_lsp.ide.completion.items import MOST_ITEMS
from newton_lsp.ide.markup import render
from newton_lsp.ide.reference import documentation
from tests.harness import catalog, layer, project, snapshot_at
from tests.ide.accepting import accept, accepted, offered, unchecked

RESOLUTION = "newton:sdfMaxResolution"


def prim(line, type="Mesh", apis="NewtonSDFCollisionAPI"):
    header = f" (prepend apiSchemas = {str(apis.split()).replace(chr(39), chr(34))})" if apis else ""
    return f'def {type} "p"{header}\n{{\n    {line}\n}}\n'


def header(fields, type="PhysicsRevoluteJoint"):
    return f'def {type} "p" (\n    {fields}\n)\n{{\n}}\n'


# Properties


@pytest.mark.parametrize(
    "typed",
    [
        "$0",
        "sdfMax$0",
        "sdfmax$0",
        "MaxRes$0",
        "sdfmxres$0",
        "newton:$0",
        "newton:sdf$0Max",
        "uniform $0",
        "uniform newton:sdf$0",
        "int $0",
        "uniform int newton:$0",
        "float newton:sdfM$0",
        "custom double[]   sdfM$0",
        "rel sdfM$0",
    ],
)
def test_a_whole_line(typed):
    with snapshot_at(prim(typed)) as (snapshot, offset):
        found = complete(snapshot, offset, snippets=False)
        text = str(snapshot.document.text)
    item = next(item for item in found.items if item.label == RESOLUTION)
    assert accept(text, found, item) == layer(prim("uniform int newton:sdfMaxResolution = 64"))
    # Neovim shows an item only if its filter text starts with all that the item replaces.
    assert all(item.filter_text.startswith(text[found.span.start : offset]) for item in found.items)
    assert [item.sort_text for item in found.items] == sorted({item.sort_text for item in found.items})


@pytest.mark.parametrize(
    ("typed", "label", "line"),
    [
        ("float sdfM$0 = 128", RESOLUTION, "uniform int newton:sdfMaxResolution = 128"),
        ("sdfM$0  # fine", RESOLUTION, "uniform int newton:sdfMaxResolution = 64  # fine"),
        ("uniform bool contactM$0", "newton:contactMargin", "float newton:contactMargin = 0"),
        ("gap$0", "newton:contactGap", "float newton:contactGap = 0.01"),
        ("prepend rel owner$0", "physics:simulationOwner", "prepend rel physics:simulationOwner"),
        ("poi$0", "points", "point3f[] points = []"),
        ("uniform tok$0", "token", "uniform token"),
        ("flo$0 x = 1", "float3", "float3 x = 1"),
        ("float x.t$0", "timeSamples", "float x.timeSamples"),
    ],
)
def test_the_rest_of_the_line_stays(typed, label, line):
    assert accepted(prim(typed), label) == layer(prim(line))


def test_a_broken_buffer():
    broken = (
        'def Mesh "p" (prepend apiSchemas = ["NewtonSDFCollisionAPI"])\n{\n    float a = 0,5\n    sdfM$0\n    int b = "'
    )
    assert "    uniform int newton:sdfMaxResolution = 64\n" in accepted(broken, RESOLUTION)


def test_values_are_places_to_fill_in():
    items = offered(prim("newton:$0"), snippets=True)
    assert items[RESOLUTION].text.endswith("= ${1:64}")
    assert items["newton:sdfTextureFormat"].text.endswith('= "${1|uint16,uint8,float32|}"')
    assert items["newton:hydroelasticEnabled"].text.endswith("= ${1|false,true|}")


def test_the_prims_own_come_first_and_the_others_add_their_api():
    source = prim("damping$0", "PhysicsRevoluteJoint", "PhysicsDriveAPI:angular")
    items = offered(source)
    assert list(items)[:2] == ["drive:angular:physics:damping", "newton:damping"]
    assert "drive:linear:physics:damping" not in items
    assert accepted(source, "newton:damping") == layer(
        prim("float newton:damping = 0", "PhysicsRevoluteJoint", "PhysicsDriveAPI:angular NewtonJointAPI")
    )


def test_a_prim_without_metadata_gets_some():
    assert accepted(prim("mass$0", "Cube", ""), "physics:mass") == layer("""
        def Cube "p" (
            prepend apiSchemas = ["PhysicsMassAPI"]
        )
        {
            float physics:mass = 0
        }
    """)


@pytest.mark.parametrize(
    ("source", "name"),
    [
        (prim("sdfM$0\n    uniform int newton:sdfMaxResolution = 8"), RESOLUTION),
        (prim("thickness$0", "Material", "PhysicsCurvesDeformableMaterialAPI"), "physics:curvesThickness"),
        (prim("armature$0"), "newton:armature"),
        (prim("mass$0", "PhysicsFixedJoint", ""), "physics:mass"),
        (prim("maxHull$0"), "newton:maxHullVertices"),
        (prim("threshold$0", "Xform", ""), "physxContactReport:threshold"),
        (prim("ki$0", "NewtonActuator", "NewtonPDControlAPI"), "newton:ki"),
    ],
    ids=["authored", "deprecated", "other type", "not in space", "rival API", "no body", "second control law"],
)
def test_left_out(source, name):
    assert name not in offered(source)


def test_physx_0_7_is_not_offered_the_api_that_it_dropped():
    source = prim("armature$0", "PhysicsRevoluteJoint", "")
    assert "physxJoint:armature" in offered(source)
    assert "physxJoint:armature" not in offered(source, physx_version="0.7")


def test_only_what_the_engine_in_the_settings_reads():
    assert list(offered(prim("jointFriction$0", "PhysicsRevoluteJoint", ""), target="physx")) == [
        "physxJoint:jointFriction"
    ]
    assert "physxJoint:jointFriction" not in offered(prim("friction$0", "PhysicsRevoluteJoint", ""), target="newton")


def test_another_engines_attributes_come_when_its_namespace_is_typed():
    assert "newton:damping" in offered(prim("newton:$0", "PhysicsRevoluteJoint", ""), target="physx")
    assert "physxJoint:jointFriction" in offered(prim("physx$0", "PhysicsRevoluteJoint", ""), target="newton")


def test_only_what_the_engine_of_the_physics_scene_reads():
    source = prim("friction$0", "PhysicsRevoluteJoint", "NewtonJointAPI")
    assert "physxJoint:jointFriction" in offered(source)
    assert "physxJoint:jointFriction" not in offered(
        source + 'def PhysicsScene "s" (apiSchemas = ["NewtonSceneAPI"]) {}'
    )


def test_other_layers_give_the_type_and_apis():
    source = '#usda 1.0\n(subLayers = [@base.usda@])\nover "p"\n{\n    a$0\n}\n'
    items = offered(source, files={"base.usda": prim("", "PhysicsRevoluteJoint", "NewtonJointAPI")})
    assert items["newton:armature"].other_edits == ()
    assert items["physics:axis"].note == "PhysicsRevoluteJoint"


def test_a_variant_has_the_type_of_its_prim():
    source = prim('variantSet "gains" = {\n"soft" {\narmature$0\n}\n}', "PhysicsRevoluteJoint", "NewtonJointAPI")
    assert offered(source)["newton:armature"].other_edits == ()


def test_detail_and_documentation():
    source = "#usda 1.0\n(metersPerUnit = 0.01)\n" + prim("limit$0", "PhysicsPrismaticJoint", "NewtonJointAPI")
    item = offered(source)["newton:velocityLimit"]
    assert item.detail == "float · default inf (no limit) · cm/s · (0, inf]"
    assert "Read by Newton and PhysX" in render(documentation(catalog(), item.topic), markdown=True)


# Schemas and metadata


@pytest.mark.parametrize(
    ("typed", "written"),
    [
        ("[$0]", '["PhysicsDriveAPI:angular"]'),
        ("Drive$0", '["PhysicsDriveAPI:angular"]'),
        ('["$0"]', '["PhysicsDriveAPI:angular"]'),
        ('["PhysicsDriveAPI:$0linear"]', '["PhysicsDriveAPI:angular"]'),
        ('["Drive$0]', '["PhysicsDriveAPI:angular"]'),
        ('["Drive$0, "MyAPI"]', '["PhysicsDriveAPI:angular", "MyAPI"]'),
        ('[\n"MyAPI",  # mine\n\'Drive$0\n]', "[\n\"MyAPI\",  # mine\n'PhysicsDriveAPI:angular'\n]"),
    ],
)
def test_api_names(typed, written):
    after = accepted(header(f"prepend apiSchemas = {typed}"), "PhysicsDriveAPI:angular")
    assert after == layer(header(f"prepend apiSchemas = {written}"))


def test_api_names_suit_the_prim():
    items = offered(header('prepend apiSchemas = ["NewtonJointAPI", "$0"]'))
    assert next(iter(items)) == "PhysicsDriveAPI:angular"
    assert not {"PhysicsDriveAPI:linear", "NewtonJointAPI", "PhysicsRigidBodyAPI"} & set(items)
    assert (
        offered(header('apiSchemas = ["Collec$0"]'), snippets=True)["CollectionAPI"].text == "CollectionAPI:${1:name}"
    )


def test_prim_types():
    assert accepted('def Rev$0 "p" {}', "PhysicsRevoluteJoint").endswith('def PhysicsRevoluteJoint "p" {}')
    assert accepted(prim("def Sph$0", "Xform", ""), "Sphere").endswith(
        '    def Sphere "name"\n    {\n        \n    }\n}\n'
    )
    assert "Xformable" not in offered("def Xf$0")


@pytest.mark.parametrize(
    ("typed", "label", "written"),
    [
        ("api$0", "apiSchemas", 'prepend apiSchemas = [""]'),
        ("append ref$0", "references", "append references = @@"),
        ("inst$0", "instanceable", "instanceable = true"),
        ('ki$0 = "group"', "kind", 'kind = "group"'),
        ("kind = $0", "assembly", 'kind = "assembly"'),
        ("active = f$0", "false", "active = false"),
    ],
)
def test_prim_metadata(typed, label, written):
    assert accepted(header(typed), label) == layer(header(written))


def test_metadata_keys_belong_to_their_place():
    keys = offered('#usda 1.0\n(\n    upAxis = "Z"\n    $0\n)\ndef "robot" {}\n')
    assert keys["defaultPrim"].text == 'defaultPrim = "robot"'
    assert list(offered('#usda 1.0\n(defaultPrim = "$0")\ndef "robot" {}\n')) == ["robot"]
    assert not {"upAxis", "apiSchemas"} & set(keys)
    assert "interpolation" in offered(prim("float[] primvars:a = [1] ($0)"))


VARIANTS = 'def "base"\n{\n    variantSet "gains" = {\n        "soft" {}\n        "stiff" {}\n    }\n}\n'


def test_variant_names_come_from_every_layer():
    def selecting(entry):
        return header(f"references = @base.usda@\n    variants = {{\n        {entry}\n    }}", "Xform")

    files = {"base.usda": VARIANTS}
    assert list(offered(selecting('string gains = "$0"'), files=files)) == ["soft", "stiff"]
    assert accepted(selecting("ga$0"), "gains", files=files) == layer(selecting('string gains = "soft"'))


# Values


@pytest.mark.parametrize(
    ("line", "labels"),
    [
        ("uniform token physics:axis = $0", ["X", "Y", "Z"]),
        ('uniform token physics:axis = "$0', ["X", "Y", "Z"]),
        ("bool physics:jointEnabled = $0", ["true", "false"]),
        ("bool mine.timeSamples = { 0: t$0 }", ["true"]),
        ("float newton:limitStiffness = $0", ["-inf", "inf"]),
        ("float newton:limitStiffness = -$0", ["-inf"]),
        ("float newton:contactGap = $0", []),
        ('float3 xformOp:scale\n    int xformOp:a\n    token[] xformOpOrder = ["xformOp:a", $0]', ["xformOp:scale"]),
        ('uniform token physics:axis = "X"$0', []),
        ('uniform token physics:axis = "X" $0', []),
        ("point3f physics:localPos0 = (0, $0)", []),
        ("int[] counts = [1, 2$0, 3]", []),
        ("# physics:$0", []),
        ('string note = "physics:$0"', []),
    ],
)
def test_values(line, labels):
    assert list(offered(prim(line, "PhysicsRevoluteJoint", ""))) == labels


@pytest.mark.parametrize("typed", ["$0", '"$0"', '"$0', '"$0X"', "z$0"])
def test_a_token_gets_the_quotes_that_it_lacks(typed):
    after = accepted(prim(f"uniform token physics:axis = {typed}", "PhysicsRevoluteJoint", ""), "Z")
    assert 'physics:axis = "Z"\n' in after


# Paths

ROBOT = """
    def Xform "robot"
    {
        def Material "paint" {}
        def Xform "arm" (prepend apiSchemas = ["PhysicsRigidBodyAPI"])
        {
            def Cube "box" {}
        }
        def Xform "hand" (prepend apiSchemas = ["PhysicsRigidBodyAPI"]) {}
        def PhysicsRevoluteJoint "elbow" {}
        def PhysicsRevoluteJoint "wrist"
        {
            LINE
        }
    }
"""


@pytest.mark.parametrize(
    ("line", "labels"),
    [
        ("rel physics:body0 = <$0>", ["/robot/arm", "/robot/hand", "/robot", "/robot/arm/box"]),
        ("rel physics:body0 = <../arm>; rel physics:body1 = </robot/$0", ["/robot/hand", "/robot/arm/box"]),
        ("rel physics:body0 = </robot/h$0>", ["/robot/hand"]),
        ("rel physics:body0 = han$0", ["/robot/hand"]),
        ("rel physics:body0 = <../a$0>", ["../arm", "../arm/box"]),
        ("rel newton:mimicJoint = $0", ["/robot/elbow"]),
        ("rel material:binding:physics = <$0>", ["/robot/paint"]),
        ("rel physics:filteredPairs = [</robot/arm>, </robot/arm$0>]", ["/robot/arm/box"]),
    ],
)
def test_targets(line, labels):
    assert list(offered(ROBOT.replace("LINE", line))) == labels


@pytest.mark.parametrize("typed", ["$0", "<$0>", "</ro$0", "</robot/$0arm>"])
def test_a_target_gets_the_brackets_that_it_lacks(typed):
    after = accepted(ROBOT.replace("LINE", f"rel physics:body0 = {typed}"), "/robot/hand")
    assert after == layer(ROBOT.replace("LINE", "rel physics:body0 = </robot/hand>"))


def test_targets_are_spelled_in_this_layers_namespace():
    scene = """
        def Xform "World"
        {
            def Xform "table" (prepend apiSchemas = ["PhysicsRigidBodyAPI"]) {}
            def "left" (references = @main.usda@)
            {
                def Xform "tool" (prepend apiSchemas = ["PhysicsRigidBodyAPI"]) {}
            }
        }
    """
    source = ROBOT.replace("LINE", "rel physics:body0 = </$0>")
    files = {"scene.usda": scene, "main.usda": source.replace("</$0>", "None")}
    assert list(offered(source, files=files, roots=["scene.usda"]))[:4] == [
        "/robot/arm",
        "/robot/hand",
        "/robot/tool",
        "/robot",
    ]


def test_a_huge_stage_gives_the_nearest_targets_and_says_that_there_are_more():
    others = "".join(f'def Xform "b{n}" (prepend apiSchemas = ["PhysicsRigidBodyAPI"]) {{}}\n' for n in range(200))
    with snapshot_at(layer(ROBOT).replace("LINE", "rel physics:body0 = <$0>") + others) as (snapshot, offset):
        found = complete(snapshot, offset)
    assert [item.label for item in found.items[:3]] == ["/robot/arm", "/robot/hand", "/b0"]
    assert (len(found.items), found.incomplete) == (MOST_ITEMS, True)


def test_targets_before_the_first_check():
    with snapshot_at(ROBOT.replace("LINE", "rel physics:body0 = <$0>")) as (snapshot, offset):
        found = complete(unchecked(snapshot), offset)
    assert [item.label for item in found.items[:2]] == ["/robot/arm", "/robot/hand"]


def test_arcs_and_overs():
    files = {"parts/arm.usda": ROBOT.replace("LINE", "")}
    assert list(offered(header("references = @parts/arm.usda@</robot/h$0>"), files=files)) == ["/robot/hand"]
    assert list(offered('class "tuned" {}\n' + header("inherits = <$0>"))) == ["/tuned"]
    over = 'def "p" (references = @parts/arm.usda@)\n{\n    over "arm" {}\n    over "$0"\n}\n'
    assert set(offered(over, files=files)) == {"paint", "hand", "elbow", "wrist"}


def test_asset_paths():
    files = {"main.usda": "", "a$1.usda": "", "notes.txt": "", "parts/arm.usda": ""}
    assert list(offered(header("references = @$0@"), files=files)) == ["a$1.usda", "parts/"]
    assert "notes.txt" in offered(prim("asset file = $0"), files=files)
    assert offered(header("references = $0"), snippets=True, files=files)["a$1.usda"].text == r"@./a\$1.usda@"
    assert "references = @parts/arm.usda@\n" in accepted(header("references = @parts/a$0"), "arm.usda", files=files)
    assert not offered(header("references = @nowhere/$0@"), files=files)


# Anywhere


def test_any_place_in_any_damaged_text_gets_an_answer_on_its_line():
    text = layer(ROBOT.replace("LINE", 'rel physics:body0 = [</robot/arm>] (doc = """a\nb""")')) + VARIANTS
    text += header('references = @a.usda@</b> (offset = 1); variants = { string a = "b" }; apiSchemas = ["A"]')
    text += prim('token purpose.timeSamples = { 0: "guide" }; asset[] a = [@@@x@@@]; float3 b = (1, 2, 3)')
    chance = random.Random(7)
    with project() as opened:
        snapshot = opened.snapshot(text)
    breaks = [match.start() for match in re.finditer(r"\b|\W", text)]
    for offset in breaks * 2:
        cut = chance.choice([0, 0, 1, 5, len(text)])
        document, _ = snapshot.document.edit(offset, offset + cut, chance.choice(["", "", *'"<@({[=:\n']))
        caret = min(offset + chance.randrange(2), len(document.text))
        found = complete(replace(snapshot, document=document), caret)
        if found.items:
            assert found.span.start <= caret <= found.span.end
            assert "\n" not in document.text.slice(*found.span)
            assert all(edit.end < found.span.start for item in found.items for edit in item.other_edits)


def test_what_the_solver_ignores_is_marked_and_comes_last():
    def notes(**settings):
        with snapshot_at(prim("newton:$0", "PhysicsRevoluteJoint", "NewtonJointAPI"), **settings) as (snapshot, offset):
            return {item.label: item.note for item in complete(snapshot, offset, snippets=False).items}

    in_xpbd = notes(target="newton", solver="xpbd")
    assert in_xpbd["newton:armature"] == "ignored by SolverXPBD"
    assert list(in_xpbd).index("newton:mimicJoint") < list(in_xpbd).index("newton:armature")
    assert (
        notes(target="newton")["newton:armature"]
        == notes(target="both", solver="xpbd")["newton:armature"]
        == "NewtonJointAPI"
    )


def test_a_joints_common_attributes_come_first():
    names = list(offered('def PhysicsRevoluteJoint "j"\n{\n    physx$0\n}\n'))
    assert names[:3] == ["physxJoint:armature", "physxJoint:jointFriction", "physxJoint:maxJointVelocity"]
    assert all(name.startswith("physxJointAxis:") for name in names[3:8])


def test_a_summary_is_a_whole_sentence():
    assert offered("def Xfor$0")["Xform"].detail.endswith("(e.g. translate, rotate, scale, etc.)")
    assert offered("def GeomSub$0")["GeomSubset"].detail == "Encodes a subset of a piece of geometry"


ORDER = "uniform token[] xformOpOrder = "


@pytest.mark.parametrize(
    ("before", "after", "label", "order"),
    [
        ("", "", "xformOp:translate", '["xformOp:translate"]'),
        ("", f'{ORDER}["xformOp:scale"]', "xformOp:orient", '["xformOp:orient", "xformOp:scale"]'),
        (f'{ORDER}["xformOp:translate"]', "", "xformOp:scale", '["xformOp:translate", "xformOp:scale"]'),
        ("", f'{ORDER}["xformOp:scale"]', "xformOp:scale", '["xformOp:scale"]'),
    ],
)
def test_a_transform_gets_its_place_in_the_order(before, after, label, order):
    text = accepted(f'def Xform "a"\n{{\n    {before}\n    xformOp:$0\n    {after}\n}}\n', label)
    assert (text.count(ORDER), ORDER + order in text, f"{label} = (" in text) == (1, True, True)


def test_a_transform_keeps_the_order_of_a_weaker_spec():
    source = f"""
        class Xform "base" {{
            float3 xformOp:scale = (2, 2, 2)
            {ORDER}["xformOp:scale"]
        }}
        def Xform "a" (inherits = </base>) {{
            xformOp:tr$0
        }}
    """
    assert f'{ORDER}["xformOp:translate", "xformOp:scale"]' in accepted(source, "xformOp:translate")


def test_an_array_is_typed_over_with_its_brackets():
    assert offered('def Mesh "a" {\n points$0\n}', snippets=True)["points"].text.endswith(" = ${1:[]}")
