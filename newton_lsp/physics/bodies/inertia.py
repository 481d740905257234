"""A body's mass, centre of mass and inertia in SI units: as authored, and else computed from its colliders."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from newton_lsp.physics.bodies.mass import (
    DENSITY,
    MASS,
    MASS_API,
    NEWTON_INERTIA,
    PRINCIPAL_AXES,
    authored_amount,
    newton_tensor,
    parts_of,
    principal_moments,
)
from newton_lsp.physics.bodies.meshes import read_mesh
from newton_lsp.physics.bodies.shapes import Shape, ShapeType, collides, shape_of
from newton_lsp.physics.space.geometry import IDENTITY, Basis, Vector, basis_of, combine, dot
from newton_lsp.physics.space.poses import Pose, pose_and_scale
from newton_lsp.stage.derived import per_prim
from newton_lsp.stage.numerics import np
from newton_lsp.stage.types import Prim

CENTER_OF_MASS = "physics:centerOfMass"
DEFAULT_DENSITY = 1000.0
"""The kilograms per cubic metre of a collider for which nothing gives a density."""
_FALLBACK_RADIUS = 0.1
"""A body with a mass and no collider turns like a ball with this radius in metres."""
_ORIGIN = (0.0, 0.0, 0.0)


class MassProperties(NamedTuple):
    mass: float
    center: Vector
    inertia: Basis
    """The tensor about the centre of mass."""

    def scaled(self, factor: float) -> "MassProperties":
        """Return the properties of the same shape with its density multiplied by the factor."""
        return MassProperties(self.mass * factor, self.center, _scaled(self.inertia, factor))

    def to_world(self, pose: Pose) -> "MassProperties":
        """Return properties that are given in the frame of the pose, in world space."""
        return MassProperties(self.mass, pose.to_world(self.center), _turned(self.inertia, pose.axes))

    def to_local(self, pose: Pose) -> "MassProperties":
        """Return properties that are given in world space, in the frame of the pose."""
        inverse = tuple(zip(*pose.axes, strict=True))
        return MassProperties(self.mass, pose.to_local(self.center), _turned(self.inertia, inverse))


@per_prim
def mass_properties(body: Prim) -> MassProperties | None:
    """Return the properties in the body's frame, or None if they depend on a collider that cannot be read."""
    mass, center, inertia = _authored_mass(body), _authored_center(body), _authored_inertia(body)
    if mass and center and inertia:
        return MassProperties(mass, center, inertia)
    computed = mass_from_colliders(body, any_density=bool(mass))
    if computed is None:
        return None
    if mass and computed.mass:
        computed = computed.scaled(mass / computed.mass)
    elif mass:
        computed = MassProperties(mass, _ORIGIN, _scaled(IDENTITY, 0.4 * mass * _FALLBACK_RADIUS**2))
    return MassProperties(computed.mass, center or computed.center, inertia or computed.inertia)


def mass_from_colliders(body: Prim, any_density: bool = False) -> MassProperties | None:
    """Return what the colliders alone add up to, in the body's frame, or None if one of them cannot be read.

    A caller that scales the result allows `any_density`, which spares a lone collider the search for its material.
    """
    parts = list(parts_of(body))
    if any(part.doubt for part in parts):
        return None
    colliders = [part for part in parts if collides(part)]
    density = DEFAULT_DENSITY if any_density and len(colliders) == 1 else None
    shares = [collider_share(collider, body, density) for collider in colliders]
    known = [share for share in shares if share]
    if len(known) < len(shares):
        return None
    return combined(known).to_local(pose_and_scale(body)[0]) if any(share.mass for share in known) else combined([])


def combined(parts: Sequence[MassProperties]) -> MassProperties:
    """Return the properties of several parts, all given in one frame, as one rigid whole."""
    mass = sum(part.mass for part in parts)
    if not mass:
        return MassProperties(0.0, _ORIGIN, _scaled(IDENTITY, 0))
    if len(parts) == 1:
        return parts[0]
    center = [sum(part.mass * part.center[axis] for part in parts) / mass for axis in range(3)]
    inertia = [[0.0] * 3 for _ in range(3)]
    for part in parts:
        arm = [own - shared for own, shared in zip(part.center, center, strict=True)]
        for row in range(3):
            inertia[row][row] += part.mass * dot(arm, arm)
            for column in range(3):
                inertia[row][column] += part.inertia[row][column] - part.mass * arm[row] * arm[column]
    return MassProperties(mass, center, inertia)


def principal_frame(inertia: Basis) -> tuple[Vector, Basis]:
    """Return the principal moments and their axes, which are the tensor's own where those will do."""
    tensor = np.array(inertia)
    if np.abs(tensor - np.diag(tensor.diagonal())).max() <= 1e-7 * tensor.trace():
        return tensor.diagonal().tolist(), IDENTITY
    moments, columns = np.linalg.eigh(tensor)
    return moments.tolist(), (columns.T * np.sign(np.linalg.det(columns))).tolist()


def solid_of(prim: Prim, shape: Shape) -> MassProperties | None:
    """Return a shape's properties at a density of 1, in its own frame. A mesh that cannot be read gives None."""
    x, y, z = shape.size
    center = _ORIGIN
    match shape.type:
        case ShapeType.MESH:
            return _solid_mesh(prim, shape.size)
        case ShapeType.PLANE:
            return combined([])
        case ShapeType.BOX:
            volume = 8 * x * y * z
            moments = ((y * y + z * z) / 3, (x * x + z * z) / 3, (x * x + y * y) / 3)
        case ShapeType.SPHERE:
            volume = 4 / 3 * math.pi * x**3
            moments = (0.4 * x * x, 0.4 * x * x, 0.4 * x * x)
        case ShapeType.CYLINDER:
            volume = 2 * math.pi * x * x * z
            moments = (x * x / 4 + z * z / 3, x * x / 4 + z * z / 3, x * x / 2)
        case ShapeType.CONE:
            volume, center = 2 / 3 * math.pi * x * x * z, (0.0, 0.0, -z / 2)
            moments = (0.15 * (x * x + z * z), 0.15 * (x * x + z * z), 0.3 * x * x)
        case ShapeType.CAPSULE:
            return _solid_capsule(radius=x, half_height=z)
    return MassProperties(1.0, center, _diagonal(moments)).scaled(volume)


def _solid_capsule(radius: float, half_height: float) -> MassProperties:
    tube, caps = 2 * math.pi * radius**2 * half_height, 4 / 3 * math.pi * radius**3
    along = (tube / 2 + 0.4 * caps) * radius**2
    across = tube * (radius**2 / 4 + half_height**2 / 3)
    across += caps * (0.4 * radius**2 + half_height**2 + 0.75 * radius * half_height)
    return MassProperties(tube + caps, _ORIGIN, _diagonal((across, across, along)))


def _solid_mesh(prim: Prim, scale: Vector) -> MassProperties | None:
    """Add up the signed tetrahedra between one apex and each triangle."""
    mesh = read_mesh(prim)
    if mesh is None or not mesh.is_sound:
        return None
    corners = (mesh.points * np.array(scale))[mesh.triangles]
    # The apex matters only where the mesh has holes. Newton takes the middle of its box too.
    apex = (corners.min(axis=(0, 1)) + corners.max(axis=(0, 1))) / 2 if len(corners) else np.zeros(3)
    corners = corners - apex
    volumes = np.einsum("ti,ti->t", corners[:, 0], np.cross(corners[:, 1], corners[:, 2])) / 6
    if volumes.sum() < 0:  # The mesh is mirrored, or its faces are wound the other way.
        volumes = -volumes
    volume = float(volumes.sum())
    if not volume > 0:
        return combined([])
    sums = corners.sum(axis=1)
    center = volumes @ sums / (4 * volume)
    points = np.concatenate((corners, sums[:, None]), axis=1).reshape(-1, 3)
    spread = (points.T * np.repeat(volumes, 4)) @ points / 20 - volume * np.outer(center, center)
    return MassProperties(volume, (center + apex).tolist(), (np.trace(spread) * np.identity(3) - spread).tolist())


@per_prim
def _solid_in_world(collider: Prim) -> MassProperties | None:
    """Return a collider's properties at a density of 1. They are cached, so that a mesh is measured only once."""
    shape = shape_of(collider)
    solid = solid_of(collider, shape) if shape and collider.token("newton:massModel") != "shell" else None
    return solid.to_world(shape.pose) if shape and solid else None


def collider_share(collider: Prim, body: Prim, density: float | None = None) -> MassProperties | None:
    """Return what one collider adds to its body, in world space."""
    solid = _solid_in_world(collider)
    if solid is None:
        return None
    own_mass = None if collider is body else _authored_mass(collider)
    if own_mass and (inertia := _authored_inertia(collider)):
        own = MassProperties(own_mass, _authored_center(collider) or _ORIGIN, inertia)
        return own.to_world(pose_and_scale(collider)[0])
    density = own_mass / solid.mass if own_mass and solid.mass else density or _density(collider, body)
    return solid.scaled(density)


def _density(collider: Prim, body: Prim) -> float:
    """Return the density of the collider, else of the body, else of the collider's material."""
    scene = collider.scene
    for owner in (collider, body, collider.material):
        if owner and DENSITY in owner.kind.properties and (density := authored_amount(owner, DENSITY)):
            return density * scene.kilograms_per_unit / scene.meters_per_unit**3
    return DEFAULT_DENSITY


def _authored_mass(prim: Prim) -> float | None:
    mass = authored_amount(prim, MASS) if prim.has(MASS_API) else None
    return mass * prim.scene.kilograms_per_unit if mass else None


def _authored_center(prim: Prim) -> Vector | None:
    center = prim.vector(CENTER_OF_MASS) if prim.has(MASS_API) else None
    if not center or not all(map(math.isfinite, center)):
        return None
    return tuple(number * factor for number, factor in zip(center, pose_and_scale(prim)[1], strict=True))


def _authored_inertia(prim: Prim) -> Basis | None:
    to_si = prim.scene.kilograms_per_unit * prim.scene.meters_per_unit**2
    if NEWTON_INERTIA in prim.kind.properties and (numbers := newton_tensor(prim)) is not None and numbers.any():
        return _scaled(numbers.tolist(), to_si)
    tensor = standard_tensor(prim) if prim.has(MASS_API) else None
    return _scaled(tensor, to_si) if tensor else None


def standard_tensor(prim: Prim) -> Basis | None:
    """Return the tensor of the principal moments in the body's frame and the stage's units, if those are valid.

    Principal axes that are not valid count as the body's own.
    """
    moments = principal_moments(prim)
    if not moments:
        return None
    rotation = prim.vector(PRINCIPAL_AXES, 4)
    axes = basis_of(rotation) if rotation and 0 < math.hypot(*rotation) < math.inf else IDENTITY
    return _turned(_diagonal(moments), axes)


def _diagonal(moments: Vector) -> Basis:
    return (moments[0], 0.0, 0.0), (0.0, moments[1], 0.0), (0.0, 0.0, moments[2])


def _scaled(tensor: Basis, factor: float) -> Basis:
    return [(x * factor, y * factor, z * factor) for x, y, z in tensor]


def _turned(tensor: Basis, axes: Basis) -> Basis:
    """Return a tensor that is given in a frame, in the space that the frame's axes are given in."""
    if axes == IDENTITY:
        return tensor
    rows = [combine(row, axes) for row in tensor]
    return [combine(column, axes) for column in zip(*rows, strict=True)]
