"""Each MODEL code on the real Newton, and the working assets that must stay quiet."""

import pytest

from newton_lsp.base.findings import Tag
from newton_lsp.model import report
from newton_lsp.model.report import Request
from newton_lsp.rules.registry import codes_for
from tests.model.usda import (
    ARM,
    BODY,
    COLLIDER,
    CORNERS,
    HARNESS,
    MASS,
    ROOT,
    at,
    ball,
    cable,
    cloth,
    found,
    joint,
    line,
    prim,
    soft,
    stage,
    wedge,
    weld,
)

A, B, C = ball("a"), ball("b", 1), ball("c", 2)
AB, BC = joint("ab", "a", "b"), joint("bc", "b", "c")
FLOOR = prim("Plane", "floor", apis=[COLLIDER])
EXCLUDED = "uniform bool physics:excludeFromArticulation = true"
HULL = 'uniform token physics:approximation = "convexHull"'
KINEMATIC = "bool physics:kinematicEnabled = true"


def case(name, prims, expected, words="", root=False):
    return pytest.param(prims, root, expected, words, id=name)


def frame(name, *lines, apis=()):
    return prim("Xform", name, *lines, apis=(BODY, *apis))


FAULTS = [
    case("huge index", [wedge(last=2000000000)], "MODEL.001 error /W/wedge.faceVertexIndices", "[11] is 2000000000"),
    case("negative index", [wedge(last=-5)], "MODEL.001 error /W/wedge.faceVertexIndices", "is -5"),
    case("index just past", [wedge(last=4)], "MODEL.001 error /W/wedge.faceVertexIndices", "points are 0 to 3"),
    case("long counts", [wedge(counts="3, 3, 3, 9")], "MODEL.001 error /W/wedge.faceVertexCounts", "adds up to 18"),
    case("negative count", [wedge(counts="3, -3, 3")], "MODEL.001 error /W/wedge.faceVertexCounts", "holds -3"),
    case("scalar points", [wedge(points="float points = 3")], "MODEL.001 error /W/wedge.points", "point3f[]"),
    case(
        "nan hull",
        [wedge(HULL, points=CORNERS.replace("(1,", "(nan,"), apis=["PhysicsMeshCollisionAPI"])],
        "MODEL.001 error /W/wedge.points",
        "not finite",
    ),
    case(
        "few normals",
        [wedge('normal3f[] normals = [(0, 0, 1)] (interpolation = "faceVarying")')],
        "MODEL.001 error /W/wedge",
        "for this mesh",
    ),
    case(
        "reference cycle",
        ['def "x" (references = </W>) {}'],
        "MODEL.001 error /W/x",
        "Cycle detected: @asset.usda@</W/x>",
    ),
    case("no points", [wedge(points="")], "MODEL.001 error /W/wedge", "no points"),
    case("loop", [A, B, C, AB, BC, joint("ca", "c", "a")], "MODEL.001 error /W/ca", "closes a loop", root=True),
    case("reversed", [A, B, C, AB, joint("cb", "c", "b")], "MODEL.001 error /W/cb", "swap the two", root=True),
    case("to itself", [A, joint("aa", "a", "a")], "MODEL.001 error /W/aa", "one rigid body", root=True),
    case(
        "lost body1",
        [A, B, joint("mount", None, "a"), AB, joint("tip", "b", "gone")],
        "MODEL.001 error /W/tip.physics:body1",
        "names no rigid body",
        root=True,
    ),
    case(
        "unmergeable", [A, B, AB, joint("fix", "a", "b", kind="Fixed")], "MODEL.001 error /W/fix", "merged", root=True
    ),
    case(
        "string for a number",
        [A, B, joint("ab", "a", "b", 'string newton:armature = "big"')],
        "MODEL.001 error /W/ab.newton:armature",
        "is a string",
        root=True,
    ),
    case(
        "warning with a path",
        [wedge("float physics:mass = 1\nfloat physics:density = 5", apis=[MASS])],
        "MODEL.003 warning /W/wedge.physics:density",
        "ignores physics:density",
    ),
    case(
        "warning without a path",
        [A, ball("b", 1, "float newton:contact_ke = 100")],
        "MODEL.003 warning /W/b.newton:contact_ke",
        "newton:contactStiffness",
    ),
    case(
        "warning from finalize",
        [A, ball("b", 1, "float newton:contactGap = -0.01")],
        "MODEL.003 warning /W/b.newton:contactGap",
        "negative",
    ),
    case(
        "log line",
        [
            prim(
                "Sphere",
                "s",
                'float3 xformOp:scale = (1, 2, 3)\ntoken[] xformOpOrder = ["xformOp:scale"]',
                apis=[COLLIDER],
            )
        ],
        "MODEL.003 warning /W/s.xformOp:scale",
        "round sphere",
    ),
    case(
        "initial state",
        [A, B, C, *(joint(name, *name, "float newton:angular:position = 5") for name in ("ab", "bc"))],
        "MODEL.003 info /W/ab.newton:angular:position",
        "1 other place",
        root=True,
    ),
    case("native warning", [prim("Xform", "x", apis=[COLLIDER])], "MODEL.003 warning /W/x", "has no effect"),
    case(
        "parallel joint",
        [A, B, AB, joint("again", "a", "b", EXCLUDED)],
        "MODEL.003 warning /W/again",
        "another joint",
        root=True,
    ),
    case(
        "weld apart",
        [cable("p", line(3)), cable("q", line(3, y=1)), weld("w", "q", 0, "p", 0)],
        "MODEL.003 warning /W/w",
        "not welded",
    ),
    case("loose joint", [A, joint("j", None, None)], "MODEL.004 error /W/j", "neither end", root=True),
    case("capsule", [prim("Capsule_1", "c", apis=[COLLIDER])], "MODEL.004 error /W/c", "Capsule_1"),
    case("cubic cable", [cable("c", line(4), kind="cubic")], "MODEL.004 error /W/c", "only linear"),
    case("short curve", [cable("c", line(4), line(2, y=1))], "MODEL.004 error /W/c.points", "lacks 1 of these 4"),
    case("cloth index", [cloth("c", last=2000000000)], "MODEL.004 error /W/c", "outside the 4-point"),
    case("inverted tet", [soft("s", first="(0, 2, 1, 3)")], "MODEL.004 error /W/s.tetVertexIndices", "1 of these 2"),
    case("two roots", [ball("a", apis=[ROOT]), B, AB], "MODEL.005 error /W/a", "2 bodies twice", root=True),
    case(
        "rigid and soft",
        [prim("TetMesh", "t", CORNERS, "int4[] tetVertexIndices = [(0, 1, 2, 3)]", apis=[BODY])],
        "MODEL.005 error /W/t",
        "twice",
    ),
    case("negative mass", [ball("a", mass=-1)], "MODEL.006 warning /W/a.physics:mass", "not a positive"),
    case(
        "impossible inertia",
        [A, ball("b", 1, "float3 physics:diagonalInertia = (1, 0.1, 0.1)", mass=1)],
        "MODEL.006 warning /W/b.physics:diagonalInertia",
        "(0.1, 0.1, 1) with (0.9, 0.9, 1.8)",
    ),
    case("thin cable", [cable("c", line(4), thickness=0.001)], "MODEL.006 info /W/c", "each segment's"),
    case("no inertia", [frame("f", "float physics:mass = 1", apis=[MASS])], "MODEL.006 warning /W/f", "small sphere"),
    case("massless", [frame("f")], "MODEL.007 warning /W/f", "never moves"),
    case("massless link", [A, frame("b"), AB], "MODEL.007 warning /W/b", "hold it still", root=True),
    case("nan pose", [A, ball("b", "nan")], "MODEL.008 error /W/b.xformOp:translate"),
    case("nan parent", [prim("Xform", "x", at("nan"), A, B)], "MODEL.008 error /W/x.xformOp:translate"),
    case(
        "nan armature",
        [A, B, joint("ab", "a", "b", "float newton:armature = nan")],
        "MODEL.008 error /W/ab.newton:armature",
        root=True,
    ),
    case("nan mesh point", [wedge(points=CORNERS.replace("(1,", "(nan,"))], "MODEL.008 error /W/wedge.points"),
    case("nan tet point", [soft("s", tip="nan")], "MODEL.008 error /W/s.points"),
    case("heavy child", [ball("a", mass=0.01), ball("b", 1, mass=50), AB], "MODEL.009 warning /W/ab", "5,000", True),
    case("tiny child", [ball("a", mass=1000), ball("b", 1, mass=0.001), AB], "MODEL.009 warning /W/ab", root=True),
    case("overlap", [ball("z"), ball("a", 0.17), C], "MODEL.010 warning /W/a", "30 mm inside /W/z"),
    case("sunk robot", [FLOOR, A, B, C, AB, BC], "MODEL.010 warning /W/c", "deepest of 3", root=True),
    case("crossing cables", [cable("p", line(3)), cable("q", line(3, y=0.01))], "MODEL.010 warning /W/q", "10 mm"),
    case("no root", [A, B, C, AB, BC], "MODEL.014 info /W/ab", "and 1 more"),
]

SOUND = {
    "arm": ARM,
    "camera": (A, prim("Camera", "eye", 'token projection = "orthographic"')),
    "deformables": (*HARNESS, cloth("c"), soft("s")),
    "excluded loop": (A, B, C, AB, BC, joint("ca", "c", "a", EXCLUDED)),
    "merged joints": (A, B, AB, joint("ab2", "a", "b", 'uniform token physics:axis = "Y"')),
    "disabled": (
        A,
        ball("b", 1, "bool physics:rigidBodyEnabled = false"),
        ball("c", 0, "bool physics:collisionEnabled = false\nfloat3 physics:diagonalInertia = (1, 1, 1)", mass=1),
        joint("off", "a", "c", "bool physics:jointEnabled = false"),
        cable("d", line(3), lines=["bool physics:bodyEnabled = false"]),
    ),
    "jointed overlap": (A, ball("b", 0.1), AB),
    "filtered overlap": (A, ball("b", 0.1, "rel physics:filteredPairs = </W/a>", apis=["PhysicsFilteredPairsAPI"])),
    "immovable overlap": (FLOOR, ball("k", 3, KINEMATIC), A, joint("mount", None, "a", kind="Fixed")),
    "touching": (A, ball("b", 0.1995)),
    "wide margins": (A, ball("b", 0.21, "float newton:contactMargin = 0.05")),
    "massless tool frame": (A, frame("tool"), joint("tip", "a", "tool", kind="Fixed")),
    "light sensor": (ball("a", mass=100), ball("b", 1, mass=1e-4), joint("tip", "a", "b", kind="Fixed")),
    "heavy fixed base": (ball("a", mass=1e6), B, joint("mount", None, "a", kind="Fixed"), AB),
    "collision api on the body too": (frame("f", prim("Cube", "c", apis=[COLLIDER]), apis=[COLLIDER]),),
    "optional packages": (
        wedge('uniform token physics:approximation = "meshSimplification"', apis=["PhysicsMeshCollisionAPI"]),
        prim("Sphere", "s", "double radius = 0.1", at(0.8, 0.8, 0.8), apis=[COLLIDER]),
    ),
}


@pytest.mark.parametrize(("prims", "root", "expected", "words"), FAULTS)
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
    sdf = ["NewtonSDFCollisionAPI"]
    result = build(wedge("bool newton:hydroelasticEnabled = true", apis=sdf), wedge(at(5), apis=sdf, name="other"))
    assert len(result.report.shapes) == 2
    assert [f.code for f in result.findings] == ([report.NEEDS_CUDA] if result.report.device == "cpu" else [])


def test_a_deprecation_is_tagged(build):
    assert build(ball("a", 0, "float newton:contact_ke = 100")).findings[0].tag is Tag.DEPRECATED


def test_targets_decide_how_loud_newtons_refusals_are(build):
    assert found(build(A, B, AB, targets=frozenset({"newton"}))) == ["MODEL.014 warning /W/ab"]
    physx = frozenset({"physx"})
    assert found(build(A, B, C, AB, BC, joint("ca", "c", "a"), root=True, targets=physx)) == ["MODEL.001 info /W/ca"]
    assert found(build(A, ball("b", 0.1), targets=physx)) == ["MODEL.010 warning /W/b"]


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        (["float physxJoint:armature = nan"], ["MODEL.008 error /W/ab.physxJoint:armature"]),
        (["double mjc:armature = nan"], ["MODEL.008 error /W/ab.mjc:armature"]),
        (["float physxJoint:armature = nan", "float newton:armature = 0.1"], []),
    ],
)
def test_other_engines_tuning_is_read_after_newtons(build, lines, expected):
    assert found(build(A, B, joint("ab", "a", "b", *lines), root=True)) == expected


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
    part = write(stage(wedge(last=9)), "part.usda")
    root = write(stage('def "x" (references = @./part.usda@) {}'))
    (finding,) = modeler.build(Request(root, root)).findings
    assert (finding.site.layer, finding.site.address.path) == (part, "/W/wedge.faceVertexIndices")
    assert finding.prim == "/W/x/wedge"


def test_instances_share_a_fault_but_not_their_placement(modeler, write):
    part = write(stage(ball("a", mass=-1)), "part.usda")
    copies = (f'def Xform "{name}" (\ninstanceable = true\nreferences = @./part.usda@\n) {{}}' for name in "xy")
    root = write(stage(*copies))
    result = modeler.build(Request(root, root))
    assert found(result) == ["MODEL.006 warning /W/a.physics:mass", "MODEL.010 warning /W/y"]
    assert [finding.site.layer for finding in result.findings] == [part, root]


def test_an_attachment_on_the_first_segment_is_no_parallel_joint(build):
    types = 'uniform token physics:type0 = "segment"', 'uniform token physics:type1 = "xform"'
    site = "int[] physics:indices0 = [0]", "vector3f[] physics:coords0 = [(0.5, 0, 0)]"
    hook = prim("PhysicsAttachment", "hook", "rel physics:src0 = </W/c>", *types, *site)
    result = build(cable("c", line(4)), hook)
    assert [each.message for each in result.findings] == []
    assert any("hook" in joint.label for joint in result.report.joints)


@pytest.mark.parametrize("anchor", ["", joint("w", None, "a")], ids=["floating", "fixed"])
def test_the_joint_that_lost_its_child_is_blamed(build, anchor):
    result = build(A, B, 'def Xform "c" (active = false) {}\n', anchor, AB, BC, root=True)
    assert [(each.code, each.site.address.path) for each in result.findings] == [("MODEL.001", "/W/bc.physics:body1")]


def test_a_kinematic_link_is_explained(build):
    (finding,) = build(A, ball("b", 1, KINEMATIC), AB, root=True).findings
    assert finding.site.address.path == "/W/b.physics:kinematicEnabled"
    assert "the child of a" in finding.message
