"""Each MODEL code on the real Newton, and the working assets that must stay quiet."""

import pytest

from newton_lsp.base.findings import Tag
from newton_lsp.model import report
from newton_lsp.model.report import Request
from newton_lsp.rules.registry import codes_for
from newton_lsp.syntax.changes import ApplyApi
from tests.model.assets import (
    AB,
    ARM,
    B_INSIDE_A,
    BC,
    CA,
    CABLE,
    CLOTH,
    HARNESS,
    NEGATIVE_MASS,
    SOFT,
    STRAY_INDEX,
    WEDGE,
    A,
    B,
    C,
    found,
    having,
    stage,
)
from tests.usda import body, joint, placed, prim

FLOOR = prim("Plane", "floor", apis="Collision")
MOUNT = joint("mount", "", "/W/a", type="Fixed")
EXCLUDED = "uniform bool physics:excludeFromArticulation = true"
HULL = 'uniform token physics:approximation = "convexHull"'
KINEMATIC = "bool physics:kinematicEnabled = true"
CORNERS = "point3f[] points = [(0, 0, 0), (1, 0, 0), (0, 1, 0), (0, 0, 1)]"
NAN_CORNER = WEDGE.replace("(1, 0, 0)", "(nan, 0, 0)")


def case(name, prims, expected, words="", root=False):
    return pytest.param(prims, root, expected, words, id=name)


def weighing(usda, mass):
    return having(usda, f"float physics:mass = {mass}", api="PhysicsMassAPI")


MISTAKES = [
    case(
        "huge index",
        [WEDGE.replace("2, 3]", "2, 2000000000]")],
        "MODEL.001 error /W/wedge.faceVertexIndices",
        "[11] is 2000000000",
    ),
    case("negative index", [WEDGE.replace("2, 3]", "2, -5]")], "MODEL.001 error /W/wedge.faceVertexIndices", "is -5"),
    case(
        "index just past",
        [WEDGE.replace("2, 3]", "2, 4]")],
        "MODEL.001 error /W/wedge.faceVertexIndices",
        "points are 0 to 3",
    ),
    case(
        "long counts", [WEDGE.replace("3, 3]", "3, 9]")], "MODEL.001 error /W/wedge.faceVertexCounts", "adds up to 18"
    ),
    case("negative count", [WEDGE.replace("3, 3]", "-3]")], "MODEL.001 error /W/wedge.faceVertexCounts", "holds -3"),
    case("scalar points", [WEDGE.replace(CORNERS, "float points = 3")], "MODEL.001 error /W/wedge.points", "point3f[]"),
    case(
        "float indices",
        [WEDGE.replace("int[] faceVertexIndices", "float[] faceVertexIndices")],
        "MODEL.001 error /W/wedge.faceVertexIndices",
        "int[]",
    ),
    case(
        "nan hull",
        [having(NAN_CORNER, HULL, api="PhysicsMeshCollisionAPI")],
        "MODEL.001 error /W/wedge.points",
        "not finite",
    ),
    case(
        "few normals",
        [having(WEDGE, 'normal3f[] normals = [(0, 0, 1)] (interpolation = "faceVarying")')],
        "MODEL.001 error /W/wedge",
        "for this mesh",
    ),
    case(
        "reference cycle",
        ['def "x" (references = </W>) {}'],
        "MODEL.001 error /W/x",
        "Cycle detected: @asset.usda@</W/x>",
    ),
    case("no points", [WEDGE.replace(CORNERS, "")], "MODEL.001 error /W/wedge", "no points"),
    case("loop", [A, B, C, AB, BC, CA], "MODEL.001 error /W/ca", "closes a loop", root=True),
    case("reversed", [A, B, C, AB, joint("cb", "/W/c", "/W/b")], "MODEL.001 error /W/cb", "swap the two", root=True),
    case("to itself", [A, joint("aa", "/W/a", "/W/a")], "MODEL.001 error /W/aa", "one rigid body", root=True),
    case(
        "lost body1",
        [A, B, joint("mount", "", "/W/a"), AB, joint("tip", "/W/b", "/W/gone")],
        "MODEL.001 error /W/tip.physics:body1",
        "names no rigid body",
        root=True,
    ),
    case(
        "unmergeable",
        [A, B, AB, joint("fix", "/W/a", "/W/b", type="Fixed")],
        "MODEL.001 error /W/fix",
        "merged",
        root=True,
    ),
    case(
        "string for a number",
        [A, B, having(AB, 'string newton:armature = "big"')],
        "MODEL.001 error /W/ab.newton:armature",
        "is a string",
        root=True,
    ),
    case(
        "warning with a path",
        [having(weighing(WEDGE, 1), "float physics:density = 5")],
        "MODEL.003 warning /W/wedge.physics:density",
        "ignores physics:density",
    ),
    case(
        "warning without a path",
        [A, having(B, "float newton:contact_ke = 100")],
        "MODEL.003 warning /W/b.newton:contact_ke",
        "newton:contactStiffness",
    ),
    case(
        "warning from finalize",
        [A, having(B, "float newton:contactGap = -0.01")],
        "MODEL.003 warning /W/b.newton:contactGap",
        "negative",
    ),
    case(
        "log line",
        [prim("Sphere", "s", placed(scale=(1, 2, 3)), apis="Collision")],
        "MODEL.003 warning /W/s.xformOp:scale",
        "round sphere",
    ),
    case(
        "initial state",
        [A, B, C, *(having(hinge, "float newton:angular:position = 5") for hinge in (AB, BC))],
        "MODEL.003 info /W/ab.newton:angular:position",
        "1 other place",
        root=True,
    ),
    case("no shape for Newton", [prim("Points", "x", apis="Collision")], "MODEL.004 error /W/x", "has no shape for"),
    case(
        "parallel joint",
        [A, B, AB, joint("again", "/W/a", "/W/b", EXCLUDED)],
        "MODEL.003 warning /W/again",
        "another joint",
        root=True,
    ),
    case(
        "weld apart",
        [HARNESS.replace("(0.2, 0, 1), (0.2, 0.1, 1)", "(0.2, 0.05, 1), (0.2, 0.1, 1)")],
        "MODEL.003 warning /W/Splice",
        "not welded",
    ),
    case("loose joint", [A, joint("j", "", "")], "MODEL.004 error /W/j", "neither end", root=True),
    case("capsule", [prim("Capsule_1", "c", apis="Collision")], "MODEL.004 error /W/c", "Capsule_1"),
    case("cubic cable", [CABLE.replace("linear", "cubic")], "MODEL.004 error /W/cable", "only linear"),
    case("short curve", [CABLE.replace("[5]", "[3, 2]")], "MODEL.004 error /W/cable.points", "lacks 1 of these 3"),
    case("cloth index", [CLOTH.replace("2, 3]", "2, 2000000000]")], "MODEL.004 error /W/cloth", "outside the 4-point"),
    case(
        "inverted tet",
        [SOFT.replace("(0, 1, 2, 3)", "(0, 2, 1, 3)")],
        "MODEL.004 error /W/soft.tetVertexIndices",
        "1 of these 2",
    ),
    case("two roots", [body("a", apis="ArticulationRoot"), B, AB], "MODEL.005 error /W/a", "2 bodies twice", root=True),
    case(
        "rigid and soft",
        [prim("TetMesh", "t", CORNERS, "int4[] tetVertexIndices = [(0, 1, 2, 3)]", apis="RigidBody")],
        "MODEL.005 error /W/t",
        "twice",
    ),
    case("negative mass", [NEGATIVE_MASS], "MODEL.006 warning /W/a.physics:mass", "not a positive"),
    case(
        "impossible inertia",
        [A, having(weighing(B, 1), "float3 physics:diagonalInertia = (1, 0.1, 0.1)")],
        "MODEL.006 warning /W/b.physics:diagonalInertia",
        "(0.1, 0.1, 1) with (0.9, 0.9, 1.8)",
    ),
    case("thin cable", [CABLE.replace("[0.02]", "[0.001]")], "MODEL.006 info /W/cable", "each segment's"),
    case("no inertia", [weighing(prim("Xform", "f", apis="RigidBody"), 1)], "MODEL.006 warning /W/f", "small sphere"),
    case("massless", [prim("Xform", "f", apis="RigidBody")], "MODEL.007 warning /W/f", "never moves"),
    case(
        "massless link",
        [A, prim("Xform", "b", apis="RigidBody"), AB],
        "MODEL.007 warning /W/b",
        "hold it still",
        root=True,
    ),
    case("nan pose", [A, body("b", placed("(nan, 0, 0)"))], "MODEL.008 error /W/b.xformOp:translate"),
    case("nan parent", [prim("Xform", "x", placed("(nan, 0, 0)"), A, B)], "MODEL.008 error /W/x.xformOp:translate"),
    case(
        "nan armature",
        [A, B, having(AB, "float newton:armature = nan")],
        "MODEL.008 error /W/ab.newton:armature",
        root=True,
    ),
    case("nan mesh point", [NAN_CORNER], "MODEL.008 error /W/wedge.points"),
    case("nan tet point", [SOFT.replace("(1, 1, 1)", "(1, 1, nan)")], "MODEL.008 error /W/soft.points"),
    case("heavy child", [weighing(A, 0.01), weighing(B, 50), AB], "MODEL.009 info /W/ab", "5000", root=True),
    case("tiny child", [weighing(A, 1000), weighing(B, 0.001), AB], "MODEL.009 info /W/ab", root=True),
    case("overlap", [body("z"), body("a", placed((1.97, 0, 0))), C], "MODEL.010 warning /W/a", "30 mm inside W/z"),
    case("sunk robot", [FLOOR, A, B, C, AB, BC], "MODEL.010 warning /W/c", "deepest of 3", root=True),
    case(
        "crossing cables",
        [CABLE, CABLE.replace('"cable"', '"q"').replace(" 3,", " 3.01,")],
        "MODEL.010 warning /W/q",
        "10 mm",
    ),
    case("no root", [A, B, C, AB, BC], "MODEL.014 info /W/ab", "and 1 more"),
]

SOUND = {
    "arm": (ARM,),
    "camera": (A, prim("Camera", "eye", 'token projection = "orthographic"')),
    "deformables": (HARNESS, CLOTH, SOFT),
    "excluded loop": (A, B, C, AB, BC, having(CA, EXCLUDED)),
    "merged joints": (A, B, AB, joint("ab2", "/W/a", "/W/b", 'uniform token physics:axis = "Y"')),
    "disabled": (
        A,
        having(B, "bool physics:rigidBodyEnabled = false"),
        weighing(body("c", "bool physics:collisionEnabled = false", "float3 physics:diagonalInertia = (1, 1, 1)"), 1),
        joint("off", "/W/a", "/W/c", "bool physics:jointEnabled = false"),
        having(CABLE, "bool physics:bodyEnabled = false"),
    ),
    "jointed overlap": (A, B_INSIDE_A, AB),
    "filtered overlap": (A, having(B_INSIDE_A, "rel physics:filteredPairs = </W/a>", api="PhysicsFilteredPairsAPI")),
    "immovable overlap": (FLOOR, having(B, KINEMATIC), A, MOUNT),
    "touching": (A, body("b", placed((1.9995, 0, 0)))),
    "wide margins": (A, body("b", placed((2.01, 0, 0)), "float newton:contactMargin = 0.05")),
    "massless tool frame": (A, prim("Xform", "tool", apis="RigidBody"), joint("tip", "/W/a", "/W/tool", type="Fixed")),
    "light sensor": (weighing(A, 100), weighing(B, 1e-4), joint("tip", "/W/a", "/W/b", type="Fixed")),
    "heavy fixed base": (weighing(A, 1e6), weighing(B, 1), MOUNT, AB),
    "collision api on the body too": (
        prim("Xform", "f", prim("Cube", "c", apis="Collision"), apis="RigidBody Collision"),
    ),
    "optional packages": (
        having(WEDGE, 'uniform token physics:approximation = "meshSimplification"', api="PhysicsMeshCollisionAPI"),
        prim("Sphere", "s", "double radius = 0.1", placed((0.8, 0.8, 0.8)), apis="Collision"),
    ),
}


@pytest.mark.parametrize(("prims", "root", "expected", "words"), MISTAKES)
def test_one_mistake_gives_one_finding(build, prims, root, expected, words):
    result = build(*prims, root=root)
    assert found(result) == [expected]
    assert words in result.findings[0].message
    assert (result.report is None) == expected.startswith(report.NOT_BUILT)


@pytest.mark.parametrize("name", SOUND)
def test_sound_assets_are_quiet(build, name):
    result = build(*SOUND[name], root=name != "deformables")
    assert found(result) == []
    assert result.report


def test_every_code_is_declared():
    codes = {value for value in vars(report).values() if isinstance(value, str) and value.startswith("MODEL.")}
    assert codes == codes_for("MODEL")


def test_sdf_colliders_are_valid_without_cuda(build):
    sdf = having(WEDGE, api="NewtonSDFCollisionAPI")
    other = having(sdf.replace("wedge", "other"), placed((5, 0, 0)))
    result = build(having(sdf, "bool newton:hydroelasticEnabled = true"), other)
    assert len(result.report.shapes) == 2
    assert [f.code for f in result.findings] == ([report.NEEDS_CUDA] if result.report.device == "cpu" else [])


def test_a_deprecation_is_tagged(build):
    assert build(body("a", "float newton:contact_ke = 100")).findings[0].tag is Tag.DEPRECATED


def test_targets_decide_how_loud_newtons_refusals_are(build):
    assert found(build(A, B, AB, targets=frozenset({"newton"}))) == ["MODEL.014 warning /W/ab"]
    physx = frozenset({"physx"})
    assert found(build(A, B, C, AB, BC, CA, root=True, targets=physx)) == ["MODEL.001 info /W/ca"]
    assert found(build(A, B_INSIDE_A, targets=physx)) == ["MODEL.010 warning /W/b"]


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        (["float physxJoint:armature = nan"], ["MODEL.008 error /W/ab.physxJoint:armature"]),
        (["double mjc:armature = nan"], ["MODEL.008 error /W/ab.mjc:armature"]),
        (["float physxJoint:armature = nan", "float newton:armature = 0.1"], []),
    ],
)
def test_other_engines_tuning_is_read_after_newtons(build, lines, expected):
    assert found(build(A, B, having(AB, *lines), root=True)) == expected


def test_units_are_reported_on_the_stage_metadata(modeler, write):
    path = write(stage(A, metadata="metersPerUnit = 0.01"))
    (finding,) = modeler.build(Request(path, path)).findings
    assert finding.site.address.key == "metersPerUnit"
    assert "is 0.01," in finding.message


@pytest.mark.parametrize(("asset", "severity"), [("./gone.usda", "error"), ("omniverse://host/a.usd", "info")])
def test_an_unresolved_reference_is_reported_once_on_its_entry(build, asset, severity):
    result = build(*(f'def "{name}" (references = @{asset}@) {{}}' for name in "xy"))
    assert found(result) == [f"MODEL.001 {severity} /W/x"]
    assert result.findings[0].site.address.entry == asset


def test_an_unresolved_sublayer_is_reported_on_its_entry(modeler, write):
    path = write(stage(A, metadata="subLayers = [@./gone.usda@]"))
    (finding,) = modeler.build(Request(path, path)).findings
    assert (finding.site.address.key, finding.site.address.entry) == ("subLayers", "./gone.usda")


def test_a_failure_in_an_included_layer_is_reported_there(modeler, write):
    part = write(stage(STRAY_INDEX), "part.usda")
    root = write(stage('def "x" (references = @./part.usda@) {}'))
    (finding,) = modeler.build(Request(root, root)).findings
    assert (finding.site.layer, finding.site.address.path) == (part, "/W/wedge.faceVertexIndices")
    assert finding.prim == "/W/x/wedge"


def test_instances_share_a_finding_but_not_their_placement(modeler, write):
    part = write(stage(NEGATIVE_MASS), "part.usda")
    copies = (f'def Xform "{name}" (\ninstanceable = true\nreferences = @./part.usda@\n) {{}}' for name in "xy")
    root = write(stage(*copies))
    result = modeler.build(Request(root, root))
    assert found(result) == ["MODEL.006 warning /W/a.physics:mass", "MODEL.010 warning /W/y"]
    assert [finding.site.layer for finding in result.findings] == [part, root]


def test_an_attachment_on_the_first_segment_is_no_parallel_joint(build):
    types = 'uniform token physics:type0 = "segment"', 'uniform token physics:type1 = "xform"'
    site = "int[] physics:indices0 = [0]", "vector3f[] physics:coords0 = [(0.5, 0, 0)]"
    hook = prim("PhysicsAttachment", "hook", "rel physics:src0 = </W/cable>", *types, *site)
    result = build(CABLE, hook)
    assert [each.message for each in result.findings] == []
    assert any("hook" in joint.label for joint in result.report.joints)


@pytest.mark.parametrize("anchor", ["", joint("w", "", "/W/a")], ids=["floating", "fixed"])
def test_the_joint_that_lost_its_child_is_blamed(build, anchor):
    result = build(A, B, 'def Xform "c" (active = false) {}\n', anchor, AB, BC, root=True)
    assert [(each.code, each.site.address.path) for each in result.findings] == [("MODEL.001", "/W/bc.physics:body1")]


def test_a_kinematic_link_is_explained(build):
    (finding,) = build(A, having(B, KINEMATIC), AB, root=True).findings
    assert finding.site.address.path == "/W/b.physics:kinematicEnabled"
    assert "the child of a" in finding.message


def test_a_missing_root_has_a_fix(build):
    (finding,) = build(A, B, AB).findings
    (fix,) = finding.fixes
    assert fix.changes == (ApplyApi("/W", "PhysicsArticulationRootAPI"),)
