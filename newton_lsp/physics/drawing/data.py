"""What a drawing holds. It pickles, and its field names are those of the JSON in `docs/reference/lsp.md`.

Numbers are in metres and radians. Everything is in world space, where the layers put it, and quaternions have their
real part first.
"""

from typing import Literal, TypeAlias

from msgspec import Struct

Point: TypeAlias = tuple[float, ...]


class Placement(Struct, frozen=True):
    position: Point
    orientation: Point


class DrawnMesh(Struct, frozen=True):
    points: bytes
    """Three little-endian 32-bit floats for each point."""
    elements: bytes
    """Little-endian 32-bit indices of points: two for each segment of a cable, and else three for each triangle."""

    @property
    def triangle_count(self) -> int:
        return len(self.elements) // 12


class DrawnShape(Struct, frozen=True, tag_field="kind", tag="shape"):
    role: Literal["collider", "visual"]
    body: str | None
    shape: str
    placement: Placement
    size: Point
    """See `physics.bodies.shapes.Shape`."""
    mesh: str | None = None
    approximation: str = "none"


class DrawnBody(Struct, frozen=True, tag_field="kind", tag="body"):
    placement: Placement
    mass: float | None = None
    center: Placement | None = None
    """The centre of mass, turned to the principal axes."""
    box: Point | None = None
    """The half extents of the solid box that has the same mass and inertia, or None if there is no such box."""


class DrawnCoupling(Struct, frozen=True):
    joint: str
    gearing: float
    offset: float


class DrawnAxis(Struct, frozen=True):
    name: str
    axis: int
    turns: bool
    lower: float | None
    upper: float | None
    posed: float
    """The position that the bodies' authored transforms give."""
    start: float
    """The authored start position, or else `posed`."""
    leader: DrawnCoupling | None


class DrawnJoint(Struct, frozen=True, tag_field="kind", tag="joint"):
    type: str
    bodies: tuple[str | None, str | None]
    frames: tuple[Placement, Placement]
    axes: tuple[DrawnAxis, ...]
    child: int | None
    """The end, 0 or 1, whose body the joint carries. None if it closes a loop."""


class DrawnDeformable(Struct, frozen=True, tag_field="kind", tag="deformable"):
    family: str
    mesh: str
    radius: float | None
    """The mean radius of a cable."""


class DrawnAttachment(Struct, frozen=True, tag_field="kind", tag="attachment"):
    ends: tuple[tuple[Point, ...], ...]
    """The sites of each of its two sources."""


Figure: TypeAlias = DrawnShape | DrawnBody | DrawnJoint | DrawnDeformable | DrawnAttachment


class DrawnVariantSet(Struct, frozen=True):
    prim: str
    name: str
    variants: tuple[str, ...]
    selected: str


class DrawingUpdate(Struct, frozen=True):
    """What a view must change to show the asset as it is now."""

    revision: str
    full: bool
    """Whether the view must first forget all that it has."""
    root: str
    """The real path of the asset's root layer. In JSON it is a URI."""
    engine: str
    up_axis: str
    prims: dict[str, tuple[Figure, ...]]
    """The figures of each prim that changed. A prim that is gone has none."""
    meshes: dict[str, DrawnMesh | None]
    """The meshes that the view lacks, by key, and None for each that it no longer needs."""
    variant_sets: tuple[DrawnVariantSet, ...]
    messages: tuple[str, ...]
    """Sentences about what is not drawn."""


class SentDrawing(Struct, frozen=True):
    """What a view has once it has made an update. It stays in the worker."""

    revision: str
    prims: dict[str, tuple[Figure, ...]]
    meshes: dict[str, bool]
    """Whether each mesh went as its box."""
