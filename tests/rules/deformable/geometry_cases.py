"""Bodies, cables, cloth and soft bodies with one mistake each, or with none, marked with their findings."""

from tests.rules.deformable.assets import (
    BODY,
    COLLIDER,
    CURVES,
    RIGID,
    SURFACE,
    body,
    branch,
    cable,
    cloth,
    error,
    frame,
    masses,
    mesh,
    soft,
    thickness,
    warning,
)
from tests.usda import placed, prim

POINTS, REST = "point3f[] points = ", "point3f[] physics:restShapePoints = "
TETS, FACES = "int4[] tetVertexIndices = ", "int[] faceVertexIndices = "
LINE = "[(0, 0, 0), (1, 0, 0), (2, 0, 0), (3, 0, 0)]"
UP, ALONG = "[(0, 0, 1), (0, 0, 1), (0, 0, 1), (0, 0, 1)]", "[(0, 0, 1), (1, 0, 0), (0, 0, 1), (0, 0, 1)]"
FOLDED = POINTS + "[(0, 0, 0), (1, 0, 0), (1, 1, 0), (0, 1, 1)]"
PANELS = "int3[] physics:restTriVertexIndices = [(0, 1, 2), (3, 4, 5)]"
PAIRS, ANGLES = "int2[] physics:restAdjTriPairs = ", "float[] physics:restBendAngles = "
RING = 'uniform token wrap = "periodic"'
POSE = "PhysicsDeformablePoseAPI:"
NO_THICKNESS = ("-physics:thicknesses", "-physics:thicknesses:elementType")


def bind(instance):
    return f'uniform token[] physics:deformablePose:{instance}:purposes = ["bindPose"]'


def pose(instance, points):
    return f"point3f[] physics:deformablePose:{instance}:points = {points}"


BODIES = {
    "three families": cable() + cloth() + soft(),
    "a body above its geometry and a visual": body(cloth(), mesh()),
    "a body in a body": body(cable(), body(branch(), name="inner")),
    "a deformable on a rigid link of a body": body(cable(), frame(frame(branch(), name="in"), apis=[RIGID])),
    "kinematic": body(error("bool physics:kinematicEnabled = true", "BODY.003 skips a kinematic"), cable()),
    "kinematic without a body": cloth(error("bool physics:kinematicEnabled = true", "BODY.003")),
    "disabled, and broken": soft("bool physics:bodyEnabled = false  # expect: info DEFORM.BODY.003", "-points"),
    "rigid too": cloth(apis=[BODY, SURFACE, RIGID, COLLIDER], expect="error DEFORM.BODY.003 as a rigid body"),
    "negative body mass": body(error("float physics:mass = -1", "BODY.003 at least 0"), cable()),
    "second geometry": body(cable(), soft(expect="error DEFORM.BODY.004 already simulates cable")),
    "body too far up": body(frame(cable(expect="warning DEFORM.BODY.005 only its direct children"))),
    "body too far up that has its own": body(cable(), frame(branch(expect="warning DEFORM.BODY.005"))),
    "cable without a collider": cable(apis=[CURVES]),
    "cloth without a collider": cloth(apis=[SURFACE], expect="warning DEFORM.BODY.006 collides it anyway"),
    "collision off": soft(warning("bool physics:collisionEnabled = false", "BODY.006 cannot switch off")),
    "separate collider": body(
        cloth(apis=[SURFACE]), mesh(apis=[COLLIDER], expect="warning DEFORM.BODY.006 in its place")
    ),
    "disabled separate collider": body(soft(), mesh("bool physics:collisionEnabled = false", apis=[COLLIDER])),
    "visual TetMesh": body(soft(), soft(name="fine", apis=[], expect="warning DEFORM.BODY.007")),
    "visual curves": body(cable(), branch(apis=[], expect="warning DEFORM.BODY.007")),
    "visual without points": body(cloth(), mesh("-points", expect="warning DEFORM.BODY.007 points needs")),
    "visual with a stray index": body(cloth(), mesh(warning(FACES + "[0, 1, 2, 0, 2, 4]", "BODY.007 holds 4"))),
    "bind pose": body(cable(), mesh(bind("a"), pose("a", LINE), apis=[POSE + "a"])),
    "short bind pose": body(
        cloth(), mesh(bind("a"), warning(pose("a", "[(0, 0, 0)]"), "BODY.008 1 position"), apis=[POSE + "a"])
    ),
    "two bind poses": body(
        cloth(bind("a"), warning(bind("b"), "BODY.008 2 bind"), apis=[SURFACE, COLLIDER, POSE + "a", POSE + "b"]),
        mesh(),
    ),
    "velocities": cable(warning(f"vector3f[] velocities = {UP}", "BODY.009 starts at rest")),
    "zero velocities": cloth(f"vector3f[] velocities = {[(0, 0, 0)] * 4}  # expect: hint DEFORM.BODY.009"),
}

ELEMENTS = {
    "values of each element": cable(*thickness("[0.1, 0.2, 0.1]", "segment"), *masses("[1]", "curve"))
    + cloth(*thickness("[0.1, 0.2]", "face"), *masses("[1, 1, 1, 1]", "point"))
    + soft(*masses("[1, 2]", "tetrahedron")),
    "a ring has one more segment": cable(RING, *thickness("[0.1, 0.1, 0.1, 0.1]", "segment")),
    "type without values": cable(warning(thickness("")[1], "BODY.010 has no values")),
    "type with an empty array": soft("float[] physics:masses = []", warning(masses("", "point")[1], "BODY.010")),
    "values without a type": cable(warning(thickness("[0.1]")[0], 'BODY.010 "constant" or "curve"')),
    "masses without a type": cloth(warning("float[] physics:masses = [1, 1, 1, 1]", "BODY.010 deprecated")),
    "one mass without a type": cloth(warning("float[] physics:masses = [1]", "BODY.010 ignores it")),
    "wrong length": cloth(warning("float[] physics:thicknesses = [1, 1]", "BODY.010 takes a single one")),
    "negative thickness": cloth(error("float[] physics:thicknesses = [-1]", "BODY.010 greater than 0")),
    "zero mass": cable(*masses("", "point"), warning("float[] physics:masses = [0, 1, 1, 1]", "BODY.010 0 at index 0")),
    "mass of a loose point": soft(
        TETS + "[(0, 1, 2, 3)]",
        *masses("", "point"),
        warning("float[] physics:masses = [1, 1, 1, 1, 1]", "BODY.010 point 4 belongs to no tetrahedron"),
    ),
    "no thickness": cloth(*NO_THICKNESS, expect="warning DEFORM.CLOTH.006 1 mm"),
    "shell thickness": cloth(*NO_THICKNESS, 'token newton:massModel = "shell"', "float newton:shellThickness = 0.01"),
}

CABLES = {
    "cubic by default": cable("-type", expect="error DEFORM.CURVE.001 OpenUSD's default"),
    "cubic": cable(error('uniform token type = "cubic"', "CURVE.001")),
    "no points": cable("-points", expect="error DEFORM.CURVE.002 points is missing"),
    "animated points": cable(error(f"point3f[] points.timeSamples = {{0: {LINE}}}", "CURVE.002 only time samples")),
    "no counts": cable(error("int[] curveVertexCounts = []", "CURVE.002 is empty")),
    "negative count": cable(error("int[] curveVertexCounts = [5, -1]", "CURVE.002 holds -1")),
    "counts too high": cable(error("int[] curveVertexCounts = [5]", "CURVE.002 adds up to 5")),
    "two points": cable(
        error("int[] curveVertexCounts = [2]", "CURVE.003 at least 3"), POINTS + "[(0, 0, 0), (1, 0, 0)]"
    ),
    "a short curve of several": cable(error("int[] curveVertexCounts = [3, 0, 1]", "CURVE.003 curve 1 has 0 points")),
    "rings of two points": cable(RING, "int[] curveVertexCounts = [2, 2]"),
    "curves that touch": cable(
        "int[] curveVertexCounts = [3, 3]", POINTS + str([(x, 0, 0) for x in (0, 1, 2, 2, 3, 4)])
    ),
    "repeated point": cable(error(POINTS + "[(0, 0, 0), (0.1, 0, 0), (0.1, 0, 0), (3, 0, 0)]", "CURVE.003 1 and 2")),
    "ring that repeats its start": cable(
        RING, error(POINTS + "[(0, 0, 0), (1, 0, 0), (1, 1, 0), (0, 0, 0)]", "CURVE.003 points 3 and 0")
    ),
    "flattened": cable(placed(scale="(0, 1, 1)"), error(POINTS + LINE, "CURVE.003 its transform")),
    "NaN in a cable": cable(error(POINTS + LINE.replace("2", "nan"), "CURVE.003 point 2 is (nan, 0, 0)")),
    "rest shape and normals": cable(
        REST + LINE, f"normal3f[] normals = {UP}", f"normal3f[] physics:restNormals = {UP}"
    ),
    "short rest shape": cable(warning(REST + "[(0, 0, 0)]", "CURVE.004 1 position for 4 points")),
    "rest points coincide": cable(warning(REST + LINE.replace("2", "1"), "CURVE.004 1 and 2 coincide")),
    "too few normals": cable(warning("normal3f[] normals = [(0, 0, 1)]", "CURVE.005 1 value for 4")),
    "indexed normals": cable(
        'normal3f[] primvars:normals = [(0, 0, 1)] (interpolation = "varying")',
        "int[] primvars:normals:indices = [0, 0, 0, 0]",
    ),
    "constant normals": cable(warning(f"normal3f[] primvars:normals = {UP}", 'CURVE.005 interpolation "constant"')),
    "uniform normals": cable(warning(f'normal3f[] normals = {UP} (interpolation = "uniform")', "CURVE.005")),
    "a normal along the pose": cable(f"normal3f[] normals = {ALONG}"),
    "a normal along the rest shape": cable(REST + LINE, warning(f"normal3f[] normals = {ALONG}", "CURVE.005 point 1")),
    "a rest normal along": cable(warning(f"normal3f[] physics:restNormals = {ALONG}", "CURVE.005 at point 1")),
}

CLOTHS = {
    "a quad": cloth("int[] faceVertexCounts = [4]", FACES + "[0, 1, 2, 3]"),
    "no faces": cloth("-faceVertexIndices", expect="error DEFORM.CLOTH.001 faceVertexIndices is missing"),
    "two corners": cloth(error("int[] faceVertexCounts = [4, 2]", "CLOTH.001 face 1 has 2 corners")),
    "counts and indices": cloth(error("int[] faceVertexCounts = [3, 4]", "CLOTH.001 adds up to 7")),
    "negative index": cloth(error(FACES + "[0, 1, 2, 0, 2, -1]", "CLOTH.001 holds -1")),
    "infinite point": cloth(error(FOLDED.replace("1, 1)", "1, inf)"), "CLOTH.002 point 3")),
    "a corner twice": cloth(error(FACES + "[0, 1, 2, 0, 2, 2]", "CLOTH.002 (0, 2, 2) of face 1")),
    "a fan with no area": cloth(
        "int[] faceVertexCounts = [3, 4]",
        FACES + "[0, 3, 4, 0, 1, 2, 3]",
        error(POINTS + "[(0, 0, 0), (1, 0, 0), (2, 0, 0), (1, 1, 0), (0, 1, 0)]", "CLOTH.002 (0, 1, 2) of face 1"),
    ),
    "panels": cloth(PANELS, REST + "[(0, 0, 0), (1, 0, 0), (1, 1, 0), (5, 0, 0), (6, 1, 0), (5, 1, 0)]"),
    "uneven seam": cloth(
        PANELS, warning(REST + "[(0, 0, 0), (1, 0, 0), (1, 1, 0), (5, 0, 0), (8, 4, 0), (5, 1, 0)]", "CLOTH.003 and 5")
    ),
    "rest index out of range": cloth(warning(PANELS, "CLOTH.003 holds 4"), REST + LINE),
    "rest shape without area": cloth(warning(REST + LINE, "CLOTH.003 no area at rest (2 such")),
    "short cloth rest shape": cloth(warning(REST + "[(0, 0, 0)]", "CLOTH.003 1 position")),
    "rest triangles alone": cloth(warning(PANELS, "CLOTH.003 needs physics:restShapePoints")),
    "the same triangles alone": cloth("int3[] physics:restTriVertexIndices = [(0, 1, 2), (0, 2, 3)]"),
    "a rest angle": cloth(FOLDED, PAIRS + "[(1, 0)]", ANGLES + "[45]"),
    "too many angles": cloth(PAIRS + "[(0, 1)]", warning(ANGLES + "[1, 2]", "CLOTH.004 2 angles for 1 pair")),
    "not neighbours": cloth(warning(PAIRS + "[(0, 1), (0, 5)]", "CLOTH.004 (0, 5) of entry 1"), ANGLES + "[0.1, 2]"),
    "a pair twice": cloth(warning(PAIRS + "[(0, 1), (1, 0)]", "CLOTH.004 listed again"), ANGLES + "[1, 2]"),
    "NaN angle": cloth(PAIRS + "[(0, 1)]", warning(ANGLES + "[nan]", "CLOTH.004 not finite")),
    "folded": cloth(FOLDED, expect="warning DEFORM.CLOTH.005 54.7°"),
    "folded on purpose": cloth(FOLDED, 'uniform token physics:restBendAnglesDefault = "flat"'),
    "flat, wound both ways": cloth(FACES + "[0, 1, 2, 0, 3, 2]"),
}

VOLUMES = {
    "bare": soft(apis=[]),
    "mirrored": soft(placed(scale="(-1, 1, 1)")),
    "left-handed": soft('uniform token orientation = "leftHanded"', TETS + "[(0, 2, 1, 3), (1, 3, 2, 4)]"),
    "no tetrahedra": soft("-tetVertexIndices", expect="error DEFORM.VOL.001 is missing"),
    "counted from one": soft(error(TETS + "[(1, 2, 3, 4), (2, 3, 4, 5)]", "VOL.001 holds 5")),
    "one inverted": soft(error(TETS + "[(0, 1, 2, 3), (2, 1, 3, 4)]", "VOL.002 tetrahedron 1, (2, 1, 3, 4), is")),
    "bare and inverted": soft(error(TETS + "[(0, 2, 1, 3)]", "VOL.002 every tetrahedron"), apis=[]),
    "wrongly left-handed": soft('uniform token orientation = "leftHanded"', error(TETS + "[(0, 1, 2, 3)]", "VOL.002")),
    "flat": soft(error(POINTS + "[(0, 0, 0), (1, 0, 0), (0, 1, 0), (1, 1, 0)]", "VOL.002"), TETS + "[(0, 1, 2, 3)]"),
    "NaN in a soft body": soft(error(POINTS + UP.replace("1", "nan"), "VOL.002 point 0"), TETS + "[(0, 1, 2, 3)]"),
    "inverted, and at rest too": soft(
        error(TETS + "[(0, 2, 1, 3)]", "VOL.002"), REST + "[(0, 0, 0), (1, 0, 0), (0, 1, 0), (0, 0, 1), (1, 1, 1)]"
    ),
    "mirrored rest shape": soft(
        placed(scale="(1, -1, 1)"), REST + "[(0, 0, 0), (2, 0, 0), (0, 2, 0), (0, 0, 2), (2, 2, 2)]"
    ),
    "inverted at rest": soft(warning(REST + "[(0, 0, 0), (1, 0, 0), (0, 1, 0), (0, 0, 1), (0, 0, 0)]", "VOL.003 1 is")),
    "too few rest tetrahedra": soft(
        REST + LINE, warning("int4[] physics:restTetVertexIndices = [(0, 1, 2, 3)]", "VOL.003 1 entry for 2 tetrahedra")
    ),
}

UNSIMULATED = {
    "no simulation API": cable(apis=[BODY], expect=f"error DEFORM.BODY.001 apply {CURVES} to it"),
    "a child without one": body(mesh(), expect=f"error DEFORM.BODY.001 apply {SURFACE} to skin"),
    "a TetMesh without one": body(soft(apis=[]), expect="error DEFORM.BODY.001"),
    "an empty body": body(expect="error DEFORM.BODY.001"),
    "another family's API": cable(apis=[BODY, SURFACE], expect=f"error DEFORM.BODY.002 takes {CURVES}"),
    "the API on the body": body(cable(apis=[]), apis=[BODY, CURVES], expect="error DEFORM.BODY.002 move it"),
    "particles without a body": prim(
        "Points",
        "sand",
        POINTS + LINE,
        apis="NewtonPointsDeformableSimAPI",
        expect="error DEFORM.BODY.001 import fails",
    ),
}
"""Newton makes no deformable of these, mostly without a word."""
