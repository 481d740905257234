"""Snippets are whole prims to start from. Each of them simulates without any change."""

from collections.abc import Iterator
from itertools import count, islice
from textwrap import dedent
from typing import NamedTuple

from newton_lsp.catalog.engines import Engine
from newton_lsp.ide.completion.context import Context
from newton_lsp.ide.completion.items import Candidate, Category
from newton_lsp.ide.completion.namespace import namespace_of, nearest_first
from newton_lsp.ide.completion.suitability import Fit, Setting
from newton_lsp.ide.completion.templates import Slot, Template
from newton_lsp.ide.prims import owner_of
from newton_lsp.physics.mechanisms.mechanism import BODY, ROOT
from newton_lsp.syntax.changes import ApplyApi
from newton_lsp.syntax.tree import NodeKind

_MOST_SIBLINGS, _MOST_PRIMS = 20, 500
"""The search for the bodies of a new joint stops after this many."""

# Text between ‹ and › is a place to fill in. The first is the prim's name.
_RIGID_BODY = """
    def Xform "‹link›" (
        prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsMassAPI"]
    )
    {
        double3 xformOp:translate = ‹(0, 0, 0)›
        uniform token[] xformOpOrder = ["xformOp:translate"]
        float physics:mass = ‹1›

        def Cube "collider" (
            prepend apiSchemas = ["PhysicsCollisionAPI"]
        )
        {
            double size = ‹0.1›
        }
    }"""
_PHYSX_SENSOR = """
    def Xform "‹sensor›" (
        prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysxContactReportAPI"]
    )
    {
        float physxContactReport:threshold = ‹0›

        def Sphere "collider" (
            prepend apiSchemas = ["PhysicsCollisionAPI"]
        )
        {
            double radius = ‹0.05›
        }
    }"""
_NEWTON_SENSOR = """
    # Newton has no schema for sensors. In the program, pass this body's path to SensorContact as sensing_bodies.
    def Xform "‹sensor›" (
        prepend apiSchemas = ["PhysicsRigidBodyAPI"]
    )
    {
        def Sphere "collider" (
            prepend apiSchemas = ["PhysicsCollisionAPI"]
        )
        {
            double radius = ‹0.05›
        }
    }"""
_JOINT = """
    def PhysicsRevoluteJoint "‹joint›" (
        prepend apiSchemas = ["PhysicsDriveAPI:angular"]
    )
    {
        BODIES
        uniform token physics:axis = "‹Z›"
        float physics:lowerLimit = ‹-90›
        float physics:upperLimit = ‹90›
        float drive:angular:physics:stiffness = ‹10›
        float drive:angular:physics:damping = ‹1›
        float drive:angular:physics:maxForce = ‹100›
        float drive:angular:physics:targetPosition = ‹0›
    }"""
_SDF_COLLIDER = """
    def Mesh "‹collider›" (
        prepend apiSchemas = ["PhysicsCollisionAPI", "NewtonSDFCollisionAPI"]
    )
    {
        point3f[] points = [(0, 0, 0), (0.1, 0, 0), (0, 0.1, 0), (0, 0, 0.1)]
        int[] faceVertexCounts = [3, 3, 3, 3]
        int[] faceVertexIndices = [0, 2, 1, 0, 1, 3, 0, 3, 2, 1, 2, 3]
        uniform int newton:sdfMaxResolution = ‹64›
    }"""
_CABLE = """
    def BasisCurves "‹cable›" (
        prepend apiSchemas = ["PhysicsCurvesDeformableSimAPI", "PhysicsCollisionAPI", "MaterialBindingAPI"]
    )
    {
        uniform token type = "linear"
        int[] curveVertexCounts = [4]
        point3f[] points = [(0, 0, 1), (0.1, 0, 1), (0.2, 0, 1), (0.3, 0, 1)]
        float[] physics:thicknesses = [‹0.01›]
        uniform token physics:thicknesses:elementType = "constant"
        rel material:binding:physics = <material>

        def Material "material" (
            prepend apiSchemas = ["PhysicsMaterialAPI", "PhysicsCurvesDeformableMaterialAPI"]
        )
        {
            float physics:density = ‹1000›
            float physics:youngsModulus = ‹1000000›
        }
    }"""
_CLOTH = """
    def Mesh "‹cloth›" (
        prepend apiSchemas = ["PhysicsSurfaceDeformableSimAPI", "PhysicsCollisionAPI", "MaterialBindingAPI"]
    )
    {
        point3f[] points = [(0, 0, 1), (1, 0, 1), (1, 1, 1), (0, 1, 1)]
        int[] faceVertexCounts = [3, 3]
        int[] faceVertexIndices = [0, 1, 2, 0, 2, 3]
        float[] physics:thicknesses = [‹0.001›]
        uniform token physics:thicknesses:elementType = "constant"
        rel material:binding:physics = <material>

        def Material "material" (
            prepend apiSchemas = ["PhysicsMaterialAPI", "PhysicsSurfaceDeformableMaterialAPI"]
        )
        {
            float physics:density = ‹300›
            float physics:youngsModulus = ‹1000000›
        }
    }"""
_SOFT_BODY = """
    def TetMesh "‹softBody›" (
        prepend apiSchemas = ["PhysicsVolumeDeformableSimAPI", "PhysicsCollisionAPI", "MaterialBindingAPI"]
    )
    {
        point3f[] points = [(0, 0, 1), (0.1, 0, 1), (0, 0.1, 1), (0, 0, 1.1)]
        int4[] tetVertexIndices = [(0, 1, 2, 3)]
        rel material:binding:physics = <material>

        def Material "material" (
            prepend apiSchemas = ["PhysicsMaterialAPI", "PhysicsVolumeDeformableMaterialAPI"]
        )
        {
            float physics:density = ‹1000›
            float physics:youngsModulus = ‹100000›
            float physics:poissonsRatio = ‹0.3›
        }
    }"""


class _Snippet(NamedTuple):
    label: str
    detail: str
    text: str
    engines: tuple[Engine, ...] = ()
    fits_in_body: bool = False


_NEWTON, _PHYSX = (Engine.NEWTON,), (Engine.PHYSX,)
_SNIPPETS = [
    _Snippet("rigid body", "An Xform with a mass and a box collider", _RIGID_BODY),
    _Snippet("joint with drive", "A revolute joint with a position drive", _JOINT, fits_in_body=True),
    _Snippet(
        "SDF collider", "A mesh that Newton collides as a distance field", _SDF_COLLIDER, _NEWTON, fits_in_body=True
    ),
    _Snippet("contact sensor", "A rigid body that reports its contacts in PhysX", _PHYSX_SENSOR, _PHYSX),
    _Snippet("contact sensor", "A rigid body for Newton's SensorContact to read", _NEWTON_SENSOR, _NEWTON),
    _Snippet("cable", "Linear curves that Newton simulates as a rod", _CABLE, _NEWTON),
    _Snippet("cloth", "A triangle mesh that Newton simulates as cloth", _CLOTH, _NEWTON),
    _Snippet("soft body", "A tetrahedral mesh that Newton simulates as a solid", _SOFT_BODY, _NEWTON),
]


def snippets(context: Context) -> Iterator[Candidate]:
    schemas = context.owner.kind.schemas if context.owner else frozenset()
    if not schemas.isdisjoint({"Gprim", "PhysicsJoint", "PhysicsScene", "NodeGraph", "Shader"}):
        return
    setting, bodies = Setting.of(context), _joint_bodies(context)
    lines = (f"rel physics:body{end} = <‹{path}›>" for end, path in enumerate(bodies, 2 - len(bodies)))
    ends = "\n        ".join(lines)
    in_body = setting.in_body or BODY in schemas
    offered = set()
    for label, detail, text, engines, fits_in_body in _SNIPPETS:
        is_read = not engines or any(engine in setting.engines for engine in engines)
        if is_read and label not in offered and (fits_in_body or not in_body) and (bodies or text is not _JOINT):
            offered.add(label)
            template = _template(context, text.replace("BODIES", ends))
            root = _missing_root(context, bodies) if text is _JOINT else None
            yield Candidate(label, Category.SNIPPET, template, detail, Fit.EXTENDS, elsewhere=root)


def _missing_root(context: Context, bodies: list[str]) -> ApplyApi | None:
    """Return the root that a joint between two bodies needs, on a stage that has none.

    It goes on the Xform around the joint if that holds both bodies, and else on the first body. Where the stage has a
    root, the place for another depends on the mechanisms, and the finding's fix works it out.
    """
    prims, owner = context.snapshot.composition.prims.values(), context.owner
    if len(bodies) < 2 or not prims or any(prim.articulation for prim in prims):
        return None
    if owner and owner.kind.type == "Xform" and all(path.startswith(f"{owner.local_path}/") for path in bodies):
        return ApplyApi(owner.key.path, ROOT)
    return ApplyApi(bodies[0], ROOT)


def _joint_bodies(context: Context) -> list[str]:
    """Return the paths of two nearby bodies for a joint to hold, or fewer if there are not as many."""
    paths = list(islice(_bodies_before(context), 2))[::-1]
    if not paths:
        namespace = namespace_of(context)
        nearby = nearest_first(namespace.paths, context.owner.path if context.owner else "")
        bodies = (path for path in islice(nearby, _MOST_PRIMS) if BODY in namespace.kind(path).schemas)
        paths = [namespace.local(path) for path in islice(bodies, 2)]
    return paths


def _bodies_before(context: Context) -> Iterator[str]:
    """Yield the bodies before the caret, then those around it. A joint usually follows its link, or is inside it."""
    statement = context.statement
    assert statement.parent
    earlier = map(statement.parent.child, reversed(range(statement.index)[-_MOST_SIBLINGS:]))
    for each in (*earlier, *reversed(statement.chain)):
        owner = owner_of(context.snapshot, each) if each.kind is NodeKind.PRIM else None
        if owner and BODY in owner.kind.schemas:
            yield owner.local_path


def _template(context: Context, text: str) -> Template:
    parts = dedent(text).lstrip().replace("    ", "\t").replace("›", "‹").split("‹")
    parts[1] = _unused_name(context, parts[1])
    return [Slot(part) if index % 2 else part for index, part in enumerate(parts)]


def _unused_name(context: Context, name: str) -> str:
    body, below = context.statement.parent, (context.owner.path if context.owner else "") + "/"
    assert body
    names = (f"{name}{number if number > 1 else ''}" for number in count(1))
    composed = context.snapshot.composition.prims
    return next(each for each in names if not body.node.named(each) and below + each not in composed)
