"""Each asset that Newton or SolverMuJoCo refuses has one error, and its nearest sound neighbours have none."""

import pytest

from tests.cli.command import run
from tests.harness import findings, fixed, layer
from tests.rules.mujoco.engine import solve
from tests.rules.mujoco.robots import (
    BOX,
    EXCLUDED,
    TETRAHEDRON,
    TILTED_QUAD,
    actuator,
    child,
    link,
    mesh,
    mjc,
    rig,
    site,
    strung,
    targets,
    tendon,
)
from tests.usda import joint, placed, prim, robot

NEWTON, PHYSX, EQUALITY = "NewtonMimicAPI", "PhysxMimicJointAPI:rotX", "MjcEqualityJointAPI"
KINEMATIC = "bool physics:kinematicEnabled = true"
SECOND_AXIS = joint("j2", "/r/a", "/r/b", 'uniform token physics:axis = "Y"')
PD = "NewtonPDControlAPI"
NORMALS = "normal3f[] normals = [(0, 0, 1), (0, 1, 0)]"
INDEXED_NORMALS = """normal3f[] primvars:normals = [(0, 0, 1)] (interpolation = "vertex")
int[] primvars:normals:indices = """
HYDROELASTIC = (
    "bool newton:hydroelasticEnabled = true\nint newton:sdfMaxResolution = 64\nfloat newton:contactGap = 0.01"
)
MIRROR = (-1, 1, 1)
RULES = "MUJOCO NEWTON.DJ NEWTON.COL NEWTON.GEO PHYSICS.MAS STAGE.003"


def follower(leader, api, *statements, **more):
    name = "physxMimicJoint:rotX:referenceJoint" if api == PHYSX else "newton:mimicJoint"
    return child(targets(name, leader), *statements, apis=api, **more)


def chain(first, second):
    return rig(follower("j", first), follower("to_c", second, name="d", parent="c"))


def collider(type, *statements):
    return prim(type, "shape", *statements, apis="Collision")


def drawn(*statements):
    return rig(b=BOX + prim("Mesh", "skin", *statements))


def motor(api, *statements, target="j"):
    return prim("NewtonActuator", "motor", targets("newton:targets", target), *statements, apis=api)


def lookup(positions, efforts):
    table = f"float[] newton:lookupPositions = {positions}", f"float[] newton:lookupEfforts = {efforts}"
    return rig(motor(f"{PD} NewtonPositionBasedClampingAPI", *table))


def other_robot(api):
    hinge = joint("hinge", "/q/a", "/q/b", targets("newton:mimicJoint", "j"), apis=api)
    return rig() + robot(link("a", BOX), link("b", BOX), hinge, name="q")


# The rule, words of the engine's exception, and the asset.
REFUSED = [
    ("MUJOCO.003", "condim must be", rig(b=collider("Cube", mjc(condim=2)))),
    ("MUJOCO.003", "pgs", rig(scene=mjc(option_solver="pgs"))),
    ("MUJOCO.003", "maxhullvert", rig(b=mesh(mjc(maxhullvert=3)))),
    ("MUJOCO.003", "noslip", rig(scene=mjc(option_integrator="discrete", option_noslip__iterations=2))),
    ("MUJOCO.003", "nv = 61", rig(*(link(f"box{n}", BOX) for n in range(10)), scene=mjc(option_jacobian="dense"))),
    ("MUJOCO.004", "expected 5 elements", rig(j=mjc(solimplimit=[0.9, 0.95, 0.001]))),
    ("MUJOCO.004", "expected 6 elements", rig(actuator(gear=[1.0] * 7))),
    ("MUJOCO.005", "invalid control range", rig(actuator(ctrlLimited="true", ctrlRange_min=1.0, ctrlRange_max=-1.0))),
    ("MUJOCO.005", "invalid force range", rig(actuator(forceLimited="true"))),
    ("MUJOCO.005", "invalid limits", rig(tendon(limited="true", range_max=1.0))),
    ("MUJOCO.005", "invalid actuatorfrcrange", rig(tendon(actuatorfrcrange_min=1.0, actuatorfrcrange_max=2.0))),
    ("MUJOCO.010", "missing a 'mjc:target'", rig(actuator(""))),
    ("MUJOCO.010", "number of targets", rig(child(), actuator("j to_c"))),
    ("MUJOCO.011", "invalid actdim", rig(actuator(actDim=1))),
    ("MUJOCO.011", "actrange specified", rig(actuator(actRange_min=-1.0, actRange_max=1.0))),
    ("MUJOCO.011", "required in muscle", rig(actuator(gainType="muscle"))),
    ("MUJOCO.020", "not found in tendon", rig(tendon("mount"))),
    ("MUJOCO.020", "must be slide or hinge", rig(tendon(), type="Spherical")),
    ("MUJOCO.020", "at least two objects", strung("a/s")),
    ("MUJOCO.020", "not bracketed by sites", strung("a/s a/ball")),
    ("MUJOCO.020", "wrapping chain", strung("a/s a/ball a/bead b/s")),
    ("MUJOCO.020", "is repeated", strung("a/s b/s", path_indices=[0, 0, 1])),
    ("MUJOCO.020", "not a pulley", strung("a/s b/s a/t", path_segments=[0, 0, 1], path_divisors=[1.0, 2.0])),
    ("MUJOCO.020", "tendon armature", strung("a/s a/ball b/s", armature=1.0)),
    ("MUJOCO.021", "is repeated", rig(tendon(path_indices=[0, 0]))),
    ("MUJOCO.030", "unknown element", rig(follower("mount", EQUALITY))),
    ("MUJOCO.030", "ball joint", rig(follower("j", EQUALITY, type="Spherical"))),
    ("MUJOCO.030", "several scalar joints", rig(SECOND_AXIS, follower("j", EQUALITY))),
    ("MUJOCO.030", "unknown element", rig(follower("loop", EQUALITY), joint("loop", "/r/a", "/r/c", EXCLUDED))),
    ("MUJOCO.101", "size of zero", rig(b=mesh(scale=MIRROR))),
    ("MUJOCO.101", "size of zero", rig(b=prim("Xform", "left", placed(scale=(-1, -1, -1)), mesh()))),
    ("MUJOCO.101", "size of zero", rig(mesh(scale=MIRROR, approximation="convexHull"))),
    ("MUJOCO.102", "planar mesh", rig(mesh(shape=TILTED_QUAD))),
    ("MUJOCO.102", "planar mesh", rig(b=BOX + mesh(scale=(1, 0, 1), approximation="convexHull"))),
    ("MUJOCO.102", "area is too small", rig(b=BOX + mesh(scale=(1e-5, 1e-5, 1e-5)))),
    ("MUJOCO.102", "maxhullvert", rig(b=mesh("int newton:maxHullVertices = 3"))),
    ("MUJOCO.102", "size of zero", rig(b=BOX + collider("Sphere", "double radius = 0"))),
    ("MUJOCO.102", "coplanar", rig(b=BOX + collider("Cone", "double height = 0"))),
    ("MUJOCO.103", "Planes can only", rig(a=BOX + collider("Plane"))),
    ("MUJOCO.104", "moving bodies", rig(child(), b="")),
    ("MUJOCO.104", "moving bodies", rig(a="", mounted=False)),
    ("MUJOCO.104", "moving bodies", rig(child(shape="", type="Fixed"), b="")),
    ("MUJOCO.104", "moving bodies", rig(b=collider("Cube", "bool physics:collisionEnabled = false"))),
    (
        "MUJOCO.104",
        "moving bodies",
        rig(link("c", BOX, "float physics:mass = 1e-20", apis="Mass"), joint("k", "/r/b", "/r/c")),
    ),
    ("MUJOCO.104", "outside articulations", rig() + link("marker", KINEMATIC)),
    ("MUJOCO.105", "joint has 6 DOFs", rig(child(), joint("cord", "/r/a", "/r/c", EXCLUDED, type="Distance"))),
    ("MUJOCO.105", "not supported yet", link("bob", BOX) + joint("cord", "", "/bob", type="Distance")),
    ("MUJOCO.105", "not positive definite", rig(joint("j2", "/r/a", "/r/b"))),
    ("MUJOCO.106", "sleep policy", rig(child(shape=BOX + mjc(sleep="never")))),
    ("MUJOCO.106", "cannot be kinematic", rig(a=BOX + KINEMATIC, mounted=False, scene=mjc(flag_equality=False))),
    ("NEWTON.DJ.110", "already a mimic", chain(NEWTON, NEWTON)),
    ("NEWTON.DJ.110", "already a mimic", chain(PHYSX, PHYSX)),
    ("NEWTON.DJ.110", "already referenced", chain(NEWTON, PHYSX)),
    (
        "NEWTON.DJ.110",
        "already a mimic",
        rig(follower("j", NEWTON), j=targets("newton:mimicJoint", "to_c"), apis=NEWTON),
    ),
    ("NEWTON.DJ.111", "only support", rig(follower("mount", NEWTON))),
    ("NEWTON.DJ.111", "only support", rig(follower("j", PHYSX), type="Spherical")),
    ("NEWTON.DJ.111", "matching position", rig(SECOND_AXIS, follower("j", NEWTON))),
    ("NEWTON.DJ.111", "same articulation", other_robot(NEWTON)),
    ("NEWTON.DJ.112", "only 1-DOF", rig(SECOND_AXIS, motor(PD))),
    ("NEWTON.DJ.112", "known joint DOF", rig(child("bool physics:jointEnabled = false"), motor(PD, target="to_c"))),
    ("NEWTON.DJ.112", "modelPath", rig(motor("NewtonNeuralControlAPI"))),
    ("NEWTON.DJ.112", "no motor", rig(motor(PD, targets("newton:powerSupply", "a")))),
    ("NEWTON.DJ.112", "requires 'lookup", rig(motor(f"{PD} NewtonPositionBasedClampingAPI"))),
    ("NEWTON.DJ.112", "must match", lookup([0, 1], [1])),
    ("NEWTON.DJ.112", "non-decreasing", lookup([1, 0], [1, 1])),
    ("NEWTON.COL.110", "inner < 0", rig(b=collider("Cube", "float newton:sdfNarrowBandInner = 0.01"))),
    ("NEWTON.COL.110", "inner < 0", rig(b=collider("Cube", "float newton:sdfNarrowBandOuter = 0"))),
    ("STAGE.003", "does not exist", rig(motor(PD, target="nothing"))),
    ("NEWTON.COL.110", "less than 65536", rig(b=collider("Cube", "int newton:sdfMaxResolution = 65536"))),
    ("NEWTON.COL.110", "sdf_padding", rig(b=collider("Cube", HYDROELASTIC, "float newton:sdfPadding = 0.001"))),
    ("NEWTON.GEO.110", "no default-time points", drawn()),
    ("NEWTON.GEO.110", "out of bounds", drawn(TETRAHEDRON.replace("3, 3, 3, 3", "3, 3, 3, 4"))),
    ("NEWTON.GEO.110", "vertex normals", drawn(TETRAHEDRON, NORMALS)),
    ("NEWTON.GEO.110", "uniform normals", rig(b=mesh(NORMALS + ' (interpolation = "uniform")'))),
    ("NEWTON.GEO.110", "out of range", drawn(TETRAHEDRON, INDEXED_NORMALS + "[0, 0, 0, 1]")),
]
SOUND = [
    rig(b=collider("Cube", mjc(condim=6)), scene=mjc(option_solver="cg"), j=mjc(solreflimit=[0.02, 1.0])),
    rig(actuator(ctrlLimited="true", ctrlRange_max=1.0, forceRange_min=0.0, forceRange_max=0.0, gear=[2.0])),
    rig(actuator(dynType="filter", actDim=1, actRange_min=-1.0, actRange_max=1.0)),
    rig(actuator("b/s"), b=BOX + site("s", 1)),
    rig(actuator("cord"), tendon(limited="true", range_min=0.0, range_max=1.0, path_coef=[0.5])),
    strung("a/s a/ball b/s"),
    strung("a/s b/s a/t b/t", path_segments=[0, 0, 1, 1], path_divisors=[1.0, 2.0], armature=1.0),
    rig(b=mesh(scale=(-1, -1, 1))),
    rig(b=prim("Xform", "left", placed(scale=MIRROR), mesh(scale=MIRROR))),
    rig(b=mesh(scale=MIRROR, approximation="boundingCube") + collider("Cube", placed(scale=MIRROR))),
    rig(b=BOX + mesh("bool physics:collisionEnabled = false", scale=MIRROR)),
    rig(b=BOX + mesh(scale=(1, 1, 1e-4)) + collider("Capsule", "double height = 0")),
    rig(mesh(scale=(1e-4, 1e-4, 1e-4)), collider("Plane")),
    rig(child(type="Fixed"), a="", b=""),
    rig(a=KINEMATIC, mounted=False),
    rig(SECOND_AXIS, b=BOX + mjc(sleep="never")),
    rig(a=BOX + KINEMATIC, scene=mjc(flag_equality=False)),
    rig(child(), joint("cord", "/r/a", "/r/c", "bool physics:jointEnabled = false", type="Distance")),
    rig(follower("j", NEWTON, type="Prismatic"), follower("j", PHYSX, name="d")),
    rig(follower("j", NEWTON, "bool newton:mimicEnabled = false"), follower("to_c", NEWTON, name="d")),
    chain(NEWTON, EQUALITY),
    other_robot(EQUALITY),
    lookup([0, 1], [2, 1]),
    drawn(TETRAHEDRON, NORMALS, INDEXED_NORMALS + "[0, 0, 0, 0]"),
    rig(b=collider("Cube", "float newton:sdfNarrowBandInner = -0.01"), scene=mjc(option_jacobian="dense")),
]


def loud(source, **settings):
    found = findings(source, select=RULES, **{"target": "newton", **settings})
    return [(each.severity, each.code) for each in found if each.severity in ("error", "warning")]


@pytest.mark.parametrize(("code", "words", "source"), REFUSED, ids=[f"{code} {words}" for code, words, _ in REFUSED])
def test_what_the_engine_refuses_is_one_error(code, words, source):
    assert loud(source) == [("error", code)]
    with pytest.raises(Exception, match=words):
        solve(source)


@pytest.mark.parametrize("source", SOUND, ids=range(len(SOUND)))
def test_what_the_engine_takes_is_left_alone(source):
    assert loud(source) == []
    assert solve(source).nbody > 1


@pytest.mark.parametrize("settings", [{"target": "physx"}, {"target": "auto"}, {"solver": "xpbd"}])
def test_the_solvers_refusals_need_it_to_be_the_solver(settings):
    source = rig(mesh(shape=TILTED_QUAD), a=BOX + collider("Plane"), b=mesh(scale=MIRROR))
    assert len(loud(source)) == 3
    assert loud(source, **settings) == []


def test_the_importers_refusals_hold_for_every_solver():
    assert loud(chain(PHYSX, PHYSX), solver="xpbd") == [("error", "NEWTON.DJ.110")]
    assert loud(chain(PHYSX, PHYSX), target="physx") == []


def test_a_static_stage_is_mentioned_only_where_the_solver_is_named():
    floor = prim("PhysicsScene", "scene") + BOX
    assert findings(floor, target="newton") == []
    assert [each.severity for each in findings(floor, solver="mujoco")] == ["info"]
    with pytest.raises(ValueError, match="at least one joint"):
        solve(floor)


def test_one_mirror_above_several_meshes_is_one_finding_on_its_scale():
    hand = prim("Xform", "left", placed(scale=MIRROR), mesh(), prim("Xform", "finger", mesh()))
    assert [each.text for each in findings(rig(b=hand), select="MUJOCO", target="newton")] == ["(-1, 1, 1)"]


def test_mirroring_the_points_leaves_the_mesh_where_it_was():
    source = rig(b=mesh("float3[] extent = [(0, 0, 0), (0.1, 0.1, 0.1)]", scale=(-2, 1, 1)))
    repaired = fixed(source, "Mirror the points", target="newton")
    assert "extent = [(-0.1, 0, 0), (0, 0.1, 0.1)]" in repaired
    assert solve(repaired).body_ipos[-1] == pytest.approx([-0.05, 0.025, 0.025])


@pytest.mark.parametrize("apis", ["", "Collision"])
def test_a_mirrored_mesh_in_a_shared_instance_is_repaired_by_overrides(tmp_path, apis):
    """The API is on the mesh or on its group. The other finger has the same mesh, and is not mirrored."""
    shape = (
        mesh()
        .replace('"PhysicsCollisionAPI", "PhysicsMeshCollisionAPI"', '"MaterialBindingAPI"')
        .replace("uniform token", "#")
        if apis
        else mesh()
    )
    shared = f'class "shared" {{\n{shape}\n}}\n'
    group = prim("Xform", "group", placed(scale=(-2, 1, 1)), apis=apis)
    group = (
        group.replace("(prepend", "(references = </shared>; prepend")
        if apis
        else group.replace("{", "(references = </shared>) {", 1)
    )
    plain = group.replace("-2", "2")
    prototypes = f'class "right" {{\n{group}\n}}\nclass "left" {{\n{plain}\n}}\n'
    left, right = (f'def "c" (instanceable = true; references = </{side}>) {{}}' for side in ("left", "right"))
    (tmp_path / "hand.usda").write_text(layer(rig(child(shape=left), b=right) + shared + prototypes))
    run(tmp_path, "check", "--fix", "--unsafe-fixes", "--target=newton", "--fix-layer=fixed.usda", "hand.usda")
    repaired = (tmp_path / "fixed.usda").read_text().replace("@./", f"@{tmp_path}/")
    assert solve(repaired).body_ipos[-2:].ravel() == pytest.approx([-0.05, 0.025, 0.025, 0.05, 0.025, 0.025])


def test_the_mass_that_the_fix_gives_is_accepted():
    repaired = fixed(rig(child(), b=""), "Give it a mass", target="newton")
    assert solve(repaired).body_mass[2] == pytest.approx(0.001)


@pytest.mark.parametrize(
    "middle",
    [
        follower("j", NEWTON, "float newton:mimicCoef1 = -2", "float newton:mimicCoef0 = 10"),
        follower("j", PHYSX, "float physxMimicJoint:rotX:gearing = 2", "float physxMimicJoint:rotX:offset = -10"),
    ],
    ids=["newton", "physx"],
)
def test_a_chained_mimic_is_given_the_combined_coefficients(middle):
    """The middle joint is at 10° - 2 j, and the last at 5° + 3 times that."""
    last = follower("to_c", NEWTON, "float newton:mimicCoef1 = 3", "float newton:mimicCoef0 = 5", name="d")
    repaired = fixed(rig(middle, last), "Follow j", target="newton")
    assert solve(repaired).eq_data[1, :2] == pytest.approx([0.6108652, -6])


def test_the_new_leader_is_spelt_as_the_referenced_layer_sees_it():
    world = 'def Xform "world" {\n def "hand" (references = @hand.usda@) {}\n}'
    files = {"world.usda": world}
    repaired = fixed(chain(PHYSX, PHYSX), "Follow j", name="hand.usda", files=files, target="newton")
    assert repaired.count("referenceJoint = [</r/j>]") == 2
    assert "physxMimicJoint:rotX:gearing = -1" in repaired


def test_a_drawn_mesh_with_an_index_beyond_its_points():
    """The engine is not asked, since it can corrupt its memory before it raises."""
    assert loud(drawn(TETRAHEDRON.replace("1, 2, 3]", "1, 2, 4]"))) == [("error", "NEWTON.GEO.110")]


def test_a_coupling_that_neither_engine_makes_is_one_finding():
    found = findings(rig(follower("mount", PHYSX)), target="both")
    assert [each.code for each in found] == ["PHYSX.JT.010"]
