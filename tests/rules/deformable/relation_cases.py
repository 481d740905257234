"""Materials, attachments and filters with one mistake each, or with none, marked with their findings."""

from tests.rules.deformable.assets import (
    CURVES,
    CURVES_MATERIAL,
    SURFACE_MATERIAL,
    VOLUME_MATERIAL,
    attachment,
    block,
    body,
    bound,
    branch,
    cable,
    cloth,
    element_filter,
    error,
    frame,
    material,
    mesh,
    soft,
    subset,
    thickness,
    warning,
    weld,
)
from tests.rules.deformable.geometry_cases import NO_THICKNESS, POINTS, RING
from tests.usda import placed

SRC0, SRC1 = "rel physics:src0 = ", "rel physics:src1 = "
TYPE0, TYPE1 = "uniform token physics:type0 = ", "uniform token physics:type1 = "
INDICES0, INDICES1 = "int[] physics:indices0 = ", "int[] physics:indices1 = "
COUNTS0, COUNTS1 = "int[] physics:groupElemCounts0 = ", "int[] physics:groupElemCounts1 = "
ELEMENTS0 = "int[] physics:groupElemIndices0 = "
SELF_COLLISION = "bool newton:selfCollisionEnabled = "
TWO_CABLES = cable() + branch()


def of_soft(*lines):
    return soft(bound()) + material(VOLUME_MATERIAL, *lines)


def of_cable(*lines, geometry=()):
    return cable(bound(), *geometry) + material(CURVES_MATERIAL, *lines)


def of_cloth(*lines, geometry=()):
    return cloth(bound(), *geometry) + material(SURFACE_MATERIAL, *lines)


def deprecated(name, value):
    return warning(f"float physics:{name} = {value}", "MAT.004 deprecated")


MATERIALS = {
    "fallbacks written out": of_cable("float physics:youngsModulus = -inf", "float physics:density = 0"),
    "auxetic": of_soft("float physics:poissonsRatio = -0.5"),
    "incompressible": of_soft(warning("float physics:poissonsRatio = 0.5", "MAT.001 uses 0.499")),
    "ratio above a half": of_cloth(warning("float physics:poissonsRatio = 0.7", "MAT.001 uses 0.499")),
    "ratio in percent": of_cable(error("float physics:poissonsRatio = 30", "MAT.001 ignores it")),
    "NaN ratio": of_soft(error("float physics:poissonsRatio = nan", "MAT.001")),
    "negative modulus": of_soft(error("float physics:youngsModulus = -5", "MAT.001")),
    "infinite stiffness": of_cable(error("float physics:curvesBendStiffness = inf", "MAT.001")),
    "a plain physics material": cable(bound()) + material("PhysicsMaterialAPI", "float physics:density = 900"),
    "vendor names": soft(bound())
    + material("OmniPhysicsDeformableMaterialAPI", warning("float omniphysics:youngsModulus = 5", "MAT.002 resolver")),
    "cloth shear": of_cloth(warning("float physics:surfaceShearStiffness = 5", "MAT.003 does not apply")),
    "old cloth shear": of_cloth(warning("float physics:shearStiffness = 5", "MAT.003")),
    "old modulus on the geometry": cable(deprecated("bendStiffness", 1)),
    "subset material": cloth(subset(warning(bound(), "MAT.003 one material"))) + material(SURFACE_MATERIAL),
    "subset look": cloth(subset("rel material:binding = </stuff>  # expect: info DEFORM.MAT.003")) + material(""),
    "cable thickness": of_cable(deprecated("curvesThickness", 0.02), "float physics:youngsModulus = 1e7"),
    "cloth thickness": of_cloth(deprecated("surfaceThickness", 0.002), geometry=NO_THICKNESS),
    "old cable moduli": of_cable(
        deprecated("thickness", 0.02), deprecated("stretchStiffness", 1e6), deprecated("bendStiffness", 2e6)
    ),
    "old cloth moduli": of_cloth(deprecated("stretchStiffness", 1e5), deprecated("bendStiffness", 10)),
    "old and new": of_cable(deprecated("twistStiffness", 1), "float physics:curvesTwistStiffness = 2"),
    "old thickness on the geometry": cloth(*NO_THICKNESS, deprecated("thickness", 0.002)),
}

UNREAD = {
    "another family's material": cable(warning(bound(), "MAT.002 default stiffness"))
    + material(VOLUME_MATERIAL, "float physics:youngsModulus = 5"),
    "old names without the API": cable(warning(bound(), "MAT.002"))
    + material("PhysicsMaterialAPI", "float physics:bendStiffness = 5"),
}
"""Newton passes over these materials without a word."""

ATTACHMENTS = {
    "to the world": cable() + attachment(),
    "to a frame": cable() + frame() + attachment(SRC1 + "</frame>", INDICES0 + "[1, 2]"),
    "to a cable as a frame": TWO_CABLES + attachment(SRC1 + "</branch>"),
    "cloth to a body": cloth()
    + block()
    + attachment(SRC0 + "</cloth>", SRC1 + "</block>", "float physics:stiffness = 5"),
    "a bare TetMesh to a body": soft(apis=[]) + block() + attachment(SRC0 + "</soft>", SRC1 + "</block>"),
    "by a segment": cable() + attachment(TYPE0 + '"segment"', "vector3f[] physics:coords0 = [(0.5, 0, 0)]"),
    "switched off": cable() + attachment("bool physics:attachmentEnabled = false", INDICES0 + "[9]"),
    "no source": attachment("-physics:src0", expect="error DEFORM.ATT.001 has no target"),
    "misspelt source": cable() + attachment(error(SRC0 + "</cabel>", "ATT.001 did you mean cable?")),
    "deactivated source": cable().replace("(prepend", "(active = false; prepend", 1)
    + attachment(warning(SRC0 + "</cable>", "ATT.001 deactivated")),
    "missing target": cable() + attachment(error(SRC1 + "</nowhere>", "ATT.001 no prim")),
    "the body as the source": body(cable()) + attachment(error(SRC0 + "</body>", "ATT.001 its simulation geometry")),
    "sides swapped": cable() + block() + attachment(error(SRC0 + "</block>", "ATT.001 swap"), SRC1 + "</cable>"),
    "a skipped cable": cable("-type", expect="error DEFORM.CURVE.001") + attachment(),
    "cloth to the world": cloth() + attachment(SRC0 + "</cloth>", expect="error DEFORM.ATT.001 kinematic"),
    "cloth to cloth": cloth() + cloth(name="b") + weld(SRC0 + "</cloth>", error(SRC1 + "</b>", "ATT.001 not rigid")),
    "cable to cloth": cable()
    + cloth()
    + weld(SRC0 + "</cable>", SRC1 + "</cloth>", error(TYPE1 + '"point"', "ATT.002 both sides are cables")),
    "no target type": cable() + attachment("-physics:type1", expect="error DEFORM.ATT.002 not set"),
    "cloth by a face": cloth()
    + block()
    + attachment(SRC0 + "</cloth>", SRC1 + "</block>", error(TYPE0 + '"face"', 'ATT.002 "point" on a cloth')),
    "indices on a frame": cable() + attachment(error(INDICES1 + "[0]", "ATT.002 no elements")),
    "no sites": cable() + attachment(error(INDICES0 + "[]", "ATT.002 at least one point")),
    "the last point as -1": cable() + attachment(error(INDICES0 + "[-1]", "ATT.002 numbered 0 to 3")),
    "particle out of range": soft()
    + block()
    + attachment(SRC0 + "</soft>", SRC1 + "</block>", error(INDICES0 + "[5]", "ATT.002 skips this attachment")),
    "segment without coords": cable() + attachment(TYPE0 + '"segment"', expect="error DEFORM.ATT.002 0 positions"),
    "too few anchors": cable()
    + attachment(INDICES0 + "[0, 3]", error("vector3f[] physics:coords1 = [(0, 0, 0)]", "ATT.002 for 2 sites")),
    "NaN anchor": cloth()
    + block()
    + attachment(SRC0 + "</cloth>", SRC1 + "</block>", error("vector3f[] physics:coords1 = [(nan, 0, 0)]", "ATT.002")),
    "soft on a cable": cable() + attachment(error("float physics:stiffness = 100", "ATT.003 must be inf")),
    "negative stiffness": cable() + attachment(error("float physics:stiffness = -1", "ATT.003")),
    "infinite damping": TWO_CABLES + weld(error("float physics:damping = inf", "ATT.003")),
}

WELDS = {
    "a weld": TWO_CABLES + weld(),
    "the same weld twice": TWO_CABLES + weld() + weld(name="again"),
    "three at one point": TWO_CABLES
    + branch(name="twig")
    + weld()
    + weld(SRC0 + "</twig>", name="b")
    + weld(SRC1 + "</twig>", INDICES1 + "[0]", name="c"),
    "within a tenth of the radius": cable(*thickness("[0.2]"))
    + branch(*thickness("[0.4, 0.01]", "segment"), placed(translate="(0, 0.009, 0)"))
    + weld(),
    "beyond it": cable(*thickness("[0.2]"))
    + branch(*thickness("[0.4]"), placed(translate="(0, 0.011, 0)"))
    + weld(expect="warning DEFORM.ATT.004 within 0.01"),
    "the wrong point": TWO_CABLES + weld(INDICES1 + "[2]", expect="warning DEFORM.ATT.004 is 1 from point 2 of cable"),
    "a soft weld": TWO_CABLES + weld(warning("float physics:stiffness = 1e9", "ATT.004 must be hard")),
    "a segment welded": TWO_CABLES + weld(warning(TYPE1 + '"segment"', "ATT.004 on both sides")),
    "no second index": TWO_CABLES + weld("-physics:indices1", expect="warning DEFORM.ATT.004 must name a point"),
    "unpaired": TWO_CABLES + weld(warning(INDICES1 + "[1, 2]", "ATT.004 pair up")),
    "weld out of range": TWO_CABLES + weld(warning(INDICES0 + "[3]", "ATT.004 holds 3")),
    "to itself": branch() + weld(warning(SRC1 + "</branch>", "ATT.004 to itself")),
    "to several curves": cable(RING, "int[] curveVertexCounts = [2, 2]")
    + branch()
    + weld(warning(SRC1 + "</cable>", "ATT.004 has 2 curves")),
    "to the cable's body": body(cable()) + branch() + weld(error(SRC1 + "</body>", "ATT.001 the cable in it")),
    "to a skipped curve": cable(error(POINTS + "[(0, 0, 0), (1, 0, 0), (1, 0, 0), (3, 0, 0)]", "CURVE.003"))
    + branch()
    + weld(),
    "a loop": cable()
    + branch(POINTS + "[(1, 0, 0), (2, 1, 0), (3, 0, 0)]")
    + weld()
    + weld(INDICES0 + "[2]", INDICES1 + "[3]", name="b", expect="warning DEFORM.ATT.005 closes a loop"),
    "a ring": cable(RING) + branch() + weld(expect="warning DEFORM.ATT.005 closed ring"),
    "a segment welded away": cable(*thickness("[1]"))
    + branch(*thickness("[1]"), POINTS + "[(1, 0, 0), (1, 0.01, 0), (1, 3, 0)]")
    + weld(INDICES0 + "[0, 1]", INDICES1 + "[1, 1]", expect="warning DEFORM.ATT.005 both ends of a segment"),
    "two densities": cable(bound())
    + branch(bound("light"))
    + weld()
    + material(CURVES_MATERIAL, "float physics:density = 900")
    + material(CURVES_MATERIAL, "float physics:density = 100", name="light"),
    "two stiffnesses": cable(warning(bound(), "ATT.006 of limp and not of stuff"))
    + branch(bound("limp"))
    + weld()
    + material(CURVES_MATERIAL, "float physics:youngsModulus = 1e9")
    + material(CURVES_MATERIAL, name="limp"),
    "one collides": cable() + branch(apis=[CURVES], expect="warning DEFORM.ATT.006 collides both") + weld(),
    "one collides with itself": cable(warning(SELF_COLLISION + "true", "ATT.006 off for both"))
    + branch(SELF_COLLISION + "false")
    + weld(),
}

FILTERS = {
    "everything": cable() + block() + element_filter(),
    "groups": cable() + block() + element_filter(COUNTS0 + "[2, 0]", ELEMENTS0 + "[0, 2]", COUNTS1 + "[0, 0]"),
    "a visual shape": cable() + mesh() + element_filter(SRC1 + "</skin>"),
    "a disabled filter": element_filter("bool physics:filterEnabled = false"),
    "one source": cable() + element_filter("-physics:src1", expect="error DEFORM.FILTER.001 has no target"),
    "a missing source": cable() + element_filter(error(SRC1 + "</block>", "FILTER.001 no prim")),
    "cloth filtered": cloth() + block() + element_filter(error(SRC0 + "</cloth>", "FILTER.001 names a cloth")),
    "a frame filtered": cable() + frame() + element_filter(error(SRC1 + "</frame>", "FILTER.001 an Xform")),
    "a body filtered": body(cable()) + block() + element_filter(error(SRC0 + "</body>", "FILTER.001 body")),
    "indices alone": cable() + block() + element_filter(warning(ELEMENTS0 + "[1]", "FILTER.002 filters all")),
    "a negative group": cable() + block() + element_filter(error(COUNTS0 + "[-1]", "FILTER.002 negative")),
    "indices left over": cable() + block() + element_filter(error(COUNTS0 + "[1]", "FILTER.002"), ELEMENTS0 + "[0, 1]"),
    "unknown segment": cable() + block() + element_filter(COUNTS0 + "[1]", warning(ELEMENTS0 + "[3]", "FILTER.002")),
    "unequal groups": cable() + block() + element_filter(COUNTS0 + "[0, 0]", error(COUNTS1 + "[0]", "FILTER.002")),
}
