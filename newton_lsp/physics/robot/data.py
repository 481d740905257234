"""What a built robot holds. It pickles, and can be read without OpenUSD or numpy.

Numbers are in SI units and radians. Poses are in world space, and quaternions have their real part first.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

from newton_lsp.base.findings import Site
from newton_lsp.catalog.engines import Engine
from newton_lsp.physics.attributes.parameters import Parameter
from newton_lsp.physics.joints.motor import Motor

Number: TypeAlias = Parameter[float]
Numbers: TypeAlias = Parameter[tuple[float, ...]]
Path: TypeAlias = Parameter[str | None]


class Geometry(NamedTuple):
    """Points, and the segments, triangles or tetrahedra between them."""

    points: bytes
    """Three little-endian 32-bit floats for each point."""
    elements: bytes
    """Little-endian 32-bit indices of points, `corners` of them for each element."""
    corners: int


@dataclass(frozen=True, kw_only=True)
class RobotItem:
    """A prim that has physics. A prim that has several roles, such as a body that collides, has an item for each."""

    path: str
    site: Site = field(compare=False)
    attributes: Mapping[str, Parameter[object]] = field(default_factory=dict)
    """What else the engine reads on the prim, by attribute name and without defaults. Only its first item has them."""


@dataclass(frozen=True, kw_only=True)
class BodyItem(RobotItem):
    position: Numbers
    orientation: Numbers
    mass: Parameter[float | None]
    """None, like the next two, if it depends on a collider that cannot be read."""
    center_of_mass: Parameter[tuple[float, ...] | None]
    """The position in the body's frame."""
    inertia: Parameter[tuple[float, ...] | None]
    """The xx, yy, zz, xy, xz and yz entries of the tensor about the centre of mass, in the body's frame."""
    articulation: Path
    parent: str | None
    """The body that it hangs from. It is None for a base, and for a body that hangs from the world."""
    joints: tuple[str, ...]
    """The joints by which it hangs. Like `parent`, these follow from the joints' items, and are not compared."""


@dataclass(frozen=True, kw_only=True)
class ColliderItem(RobotItem):
    body: Path
    """None for a static collider."""
    shape: Parameter[str]
    position: Numbers
    orientation: Numbers
    size: Numbers
    """See `physics.bodies.shapes.Shape`."""
    geometry: Parameter[str | None]
    """For a mesh, its key in `BuiltRobot.geometries`."""
    approximation: Parameter[str]
    material: Path
    groups: Parameter[tuple[str, ...] | None]
    """The collision groups that it is in."""


@dataclass(frozen=True, kw_only=True)
class SiteItem(RobotItem):
    """A shape that does not collide but marks a place: a site, or one that a tendon runs over."""

    type: Parameter[str]
    body: Path
    position: Numbers
    orientation: Numbers
    size: Numbers


@dataclass(frozen=True, kw_only=True)
class Drive:
    stiffness: Number
    damping: Number
    max_force: Number
    target_position: Number
    target_velocity: Number
    per_inertia: bool
    """Whether the gains give an acceleration."""


@dataclass(frozen=True, kw_only=True)
class JointAxis:
    """One degree of freedom of a joint, as the engine imports it. `dynamics.controls` says what its solver uses."""

    name: str
    """See `physics.joints.dofs.Dof`."""
    axis: Parameter[str]
    """The axis of the joint's frames: "X", "Y" or "Z"."""
    turns: bool
    lower_limit: Number
    upper_limit: Number
    start_position: Number
    armature: Number
    friction: Number
    damping: Number
    velocity_limit: Number
    drive: Drive | None
    actuators: tuple[Motor, ...]
    """A comparison passes over this field and the next two, since it has the attributes that they come from."""
    spring_stiffness: float
    effort_limit: float
    """The joint's own limit on all of its motors together."""


@dataclass(frozen=True, kw_only=True)
class Frame:
    position: Numbers
    orientation: Numbers


@dataclass(frozen=True, kw_only=True)
class Coupling:
    """It holds a joint's position at `gearing` times that of its leader, plus `offset`."""

    leader: Path
    gearing: Number
    offset: Number


@dataclass(frozen=True, kw_only=True)
class JointItem(RobotItem):
    type: Parameter[str]
    body0: Path
    """None, as for `body1`, where the end is fixed in the world."""
    body1: Path
    frame0: Frame
    frame1: Frame
    axes: tuple[JointAxis, ...]
    mimic: Coupling | None


@dataclass(frozen=True, kw_only=True)
class MaterialItem(RobotItem):
    static_friction: Number
    dynamic_friction: Number
    restitution: Number


@dataclass(frozen=True, kw_only=True)
class DeformableItem(RobotItem):
    family: Parameter[str]
    geometry: Parameter[str | None]
    """Its key in `BuiltRobot.geometries`, where the points are in world space."""
    material: Path


@dataclass(frozen=True, kw_only=True)
class OtherItem(RobotItem):
    """An attachment, actuator, collision group or other prim of a physics type, or one that only has physics APIs."""

    type: Parameter[str]


@dataclass(frozen=True, kw_only=True)
class BuiltRobot:
    """What one engine builds from a scene, or from some of its prims. Items are in the order of the stage."""

    engine: Engine
    complete: bool
    """Whether every layer and statement that makes up the stage could be read."""
    up_axis: Parameter[str]
    gravity: Numbers
    bodies: tuple[BodyItem, ...]
    colliders: tuple[ColliderItem, ...]
    sites: tuple[SiteItem, ...]
    joints: tuple[JointItem, ...]
    materials: tuple[MaterialItem, ...]
    deformables: tuple[DeformableItem, ...]
    others: tuple[OtherItem, ...]
    geometries: Mapping[str, Geometry]
    """Each mesh once, under a digest of its content."""

    @property
    def items(self) -> tuple[RobotItem, ...]:
        return (
            *self.bodies,
            *self.colliders,
            *self.sites,
            *self.joints,
            *self.materials,
            *self.deformables,
            *self.others,
        )
