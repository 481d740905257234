"""Reads one version of an asset: its built robot, in the terms that a reviewer thinks in."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace

from newton_lsp.base.counting import count
from newton_lsp.catalog.engines import Engine
from newton_lsp.physics.attributes.declarations import declaration_on
from newton_lsp.physics.attributes.parameters import Parameter, number_parameter
from newton_lsp.physics.bodies.inertia import CENTER_OF_MASS
from newton_lsp.physics.bodies.mass import DENSITY, MASS, MASS_API, NEWTON_INERTIA, authored_amount, principal_moments
from newton_lsp.physics.bodies.shapes import ShapeType
from newton_lsp.physics.diff.data import UNKNOWN, Parent, Repeat, ScaledPose, Values, Version, lineage
from newton_lsp.physics.diff.derived import derived_values
from newton_lsp.physics.dynamics.joint import moved_joints
from newton_lsp.physics.mechanisms.joint_tree import branch_of
from newton_lsp.physics.mechanisms.mechanism import BODY, ENDS, body_of
from newton_lsp.physics.robot.attributes import digest
from newton_lsp.physics.robot.build import build_robot, has_physics_type
from newton_lsp.physics.robot.compare import Key, values_of
from newton_lsp.physics.robot.data import BodyItem, BuiltRobot, ColliderItem, Geometry, JointItem
from newton_lsp.physics.space.geometry import basis_of, quaternion_of
from newton_lsp.physics.space.poses import Pose, pose_and_scale
from newton_lsp.physics.target.scene import target_of
from newton_lsp.stage.doubt import Doubt
from newton_lsp.stage.numerics import np
from newton_lsp.stage.types import Prim, Scene
from newton_lsp.syntax.address import Part

_ELEMENTS = {2: ("segment", "segments"), 3: ("triangle", "triangles"), 4: ("tetrahedron", "tetrahedra")}


def read_version(scene: Scene, only: Sequence[Prim] | None = None) -> Version:
    """Read the scene as each engine does that the settings allow. With `only`, read these prims and derive nothing."""
    paths = None if only is None else {each.path for prim in only for each in (prim, body_of(prim) or prim)}
    robots = {engine: build_robot(scene, engine, paths) for engine in sorted(target_of(scene).allowed_engines)}
    prims = {path: prim for path in _paths_of(robots) if (prim := scene.prim(path))}
    return Version(
        values={engine: _values(robot, prims, only is None) for engine, robot in robots.items()},
        derived={
            engine: _totals(robot, prims) | derived_values(scene, engine)
            for engine, robot in robots.items()
            if only is None
        },
        targets=target_of(scene).engines,
        placements={path: ScaledPose(*pose_and_scale(prim)) for path, prim in prims.items()},
        parents=_parents(scene),
        actuated={
            path: [joint.path for joint in moved] for path, prim in prims.items() if (moved := moved_joints(prim))
        },
        unresolved=frozenset(prim.path for prim in (scene.root, *scene.prims()) if _starts_gap(prim)),
        repeats=_repeats(scene) if only is None else {},
    )


def _paths_of(robots: dict[Engine, BuiltRobot]) -> set[str]:
    """Return the paths of the prims that have physics, and of their ancestors."""
    return {"/", *(path for robot in robots.values() for item in robot.items for path in lineage(item.path))}


def _repeats(scene: Scene) -> dict[str, Repeat]:
    return {prim.path: Repeat(first.path, ScaledPose(*pose_and_scale(prim))) for prim, first in scene.repeats.items()}


def _starts_gap(prim: Prim) -> bool:
    return Doubt.COMPOSITION in prim.doubt and not (prim.parent and Doubt.COMPOSITION in prim.parent.doubt)


def _parents(scene: Scene) -> dict[str, Parent]:
    branches = filter(None, map(branch_of, scene.prims(BODY)))
    return {
        body.path: Parent(joints[0].prim.path, parent.path if parent else None)
        for body, parent, joints in branches
        if joints
    }


def _values(robot: BuiltRobot, prims: dict[str, Prim], is_whole: bool) -> Values:
    scene = prims["/"].scene
    values: Values = {
        Key("/", "stage metres per unit"): Parameter(scene.meters_per_unit),
        Key("/", "stage kilograms per unit"): Parameter(scene.kilograms_per_unit),
    }
    for (path, quantity), parameter in values_of(robot).items():
        if path == "/":
            values[Key(path, f"stage {quantity}")] = parameter
        elif quantity.endswith(" geometry"):
            geometry = robot.geometries.get(str(parameter.value))
            values[Key(path, quantity.replace("geometry", "mesh"))] = _mesh(parameter, geometry)
        elif quantity != "other type" or has_physics_type(prims[path]):
            values[Key(path, quantity)] = parameter
    for body in robot.bodies:
        del values[Key(body.path, "body center of mass")], values[Key(body.path, "body articulation")]
        values.update((Key(body.path, f"body {name}"), each) for name, each in _masses(body, prims[body.path]).items())
    for collider in robot.colliders:
        del values[Key(collider.path, "collider size")]
        own = _sizes(collider) | _shares(prims[collider.path])
        values.update((Key(collider.path, f"collider {name}"), each) for name, each in own.items())
    if is_whole:
        for root, bodies in _articulations(robot).items():
            values[Key(root, "articulation bodies")] = Parameter(len(bodies))
    for joint in robot.joints:
        values.update((Key(joint.path, f"joint {name}"), each) for name, each in _local_frames(joint, prims).items())
    for path, prim in prims.items():
        values.update((Key(path, f"{name}.timeSamples"), each) for name, each in _time_samples(prim).items())
    return values


def _time_samples(prim: Prim) -> dict[str, Parameter[object]]:
    """Return the number and a digest of the samples of each animated physics attribute or transform."""
    animated: dict[str, Parameter[object]] = {}
    for name, opinions in prim.opinions.items():
        winner = next((each for each in opinions if each.has_value), None)
        if winner is None or "timeSamples" not in winner.fields:
            continue
        declared = declaration_on(prim.scene.catalog, prim.kind, name)
        if name.startswith("xformOp:") or (declared and declared.readers):
            samples = [(time, np.asarray(value).tolist()) for _, time, value in winner.values() if time is not None]
            text = f"{count(len(samples), 'sample')} #{digest(repr(samples).encode())[:8]}"
            animated[name] = Parameter(text, site=winner.site(Part.NAME))
    return animated


def _mesh(key: Parameter[object], geometry: Geometry | None) -> Parameter[object]:
    if geometry is None:
        return key
    elements = len(geometry.elements) // (4 * geometry.corners)
    counted = count(elements, *_ELEMENTS.get(geometry.corners, ("element", "elements")))
    return replace(key, value=f"{counted} #{str(key.value)[:8]}")


def _masses(body: BodyItem, prim: Prim) -> dict[str, Parameter[object]]:
    """Return a body's mass properties. Those that are computed, and not authored, have no site."""

    def shown(parameter: Parameter[object], is_authored: bool) -> Parameter[object]:
        value = UNKNOWN if parameter.value is None else parameter.value
        return Parameter(value, parameter.unit, parameter.site if is_authored else None)

    has_center = any(map(math.isfinite, prim.vector(CENTER_OF_MASS) or ()))
    has_inertia = prim.authored(NEWTON_INERTIA) or bool(principal_moments(prim))
    masses = {
        "mass": shown(body.mass, False),
        "centre of mass": shown(body.center_of_mass, has_center),
        "inertia": shown(body.inertia, has_inertia),
    }
    masses |= _authored_amounts(prim)
    if masses["mass"].site and not authored_amount(prim, MASS):  # It is not valid, and the colliders decide.
        masses["computed mass"] = shown(body.mass, False)
    return masses


def _shares(collider: Prim) -> dict[str, Parameter[object]]:
    """Return the mass and density that a collider gives to its body."""
    return {} if collider.has(BODY) else _authored_amounts(collider)


def _authored_amounts(prim: Prim) -> dict[str, Parameter[object]]:
    """Return the mass and the density as they are written, valid or not. A 0 means that one is unset."""
    names = {"mass": MASS, "density": DENSITY} if prim.has(MASS_API) else {}
    return {
        quantity: number_parameter(prim, name, fallback=math.nan)
        for quantity, name in names.items()
        if prim.number(name)
    }


def _sizes(collider: ColliderItem) -> dict[str, Parameter[object]]:
    """Return the sizes as a person measures them, in place of the half extents."""
    size = collider.size
    x, y, z = size.value
    match collider.shape.value:
        case ShapeType.MESH:
            return {"scale": replace(size, unit="")}
        case ShapeType.BOX | ShapeType.PLANE:
            return {"size": Parameter((2 * x, 2 * y, 2 * z), size.unit, size.site)}
        case ShapeType.SPHERE:
            return {"radius": Parameter(x, size.unit, size.site)}
    return {"radius": Parameter(x, size.unit, size.site), "height": Parameter(2 * z, size.unit, size.site)}


def _local_frames(joint: JointItem, prims: dict[str, Prim]) -> dict[str, Parameter[object]]:
    """Return each frame on its body, or on the ancestor that anchors it, so that it stays the same when that moves."""
    frames: dict[str, Parameter[object]] = {}
    for end, (frame, body) in enumerate(((joint.frame0, joint.body0), (joint.frame1, joint.body1))):
        paths = [body.value] if body.value else prims[joint.path].targets(ENDS[end])
        if paths and (anchor := prims[joint.path].scene.prim(paths[0])) and (body.value or paths[0] in prims):
            in_world = Pose(frame.position.value, basis_of(frame.orientation.value))
            local = pose_and_scale(anchor)[0].inverse().compose(in_world)
            frames[f"frame{end} position"] = replace(frame.position, value=tuple(local.position))
            frames[f"frame{end} orientation"] = replace(frame.orientation, value=tuple(quaternion_of(local.axes)))
    return frames


def _articulations(robot: BuiltRobot) -> dict[str, list[BodyItem]]:
    bodies: dict[str, list[BodyItem]] = {}
    for body in robot.bodies:
        if body.articulation.value:
            bodies.setdefault(body.articulation.value, []).append(body)
    return bodies


def _totals(robot: BuiltRobot, prims: Mapping[str, Prim]) -> Values:
    """Return the mass of all bodies, and that of each articulation."""
    scene = prims["/"].scene
    every = [body for body in robot.bodies for _ in range(scene.count_with_repeats(prims[body.path]))]
    groups = {Key("/", "stage total mass"): every}
    groups |= {Key(root, "articulation total mass"): bodies for root, bodies in _articulations(robot).items()}
    totals: Values = {}
    for key, bodies in groups.items():
        masses = [body.mass.value for body in bodies]
        totals[key] = Parameter(UNKNOWN if None in masses else sum(filter(None, masses), 0.0), "kg")
    return totals
