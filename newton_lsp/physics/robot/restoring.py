"""Says which values of the built robot a fix may change, given what it claims to restore."""

from collections.abc import Iterable
from dataclasses import replace
from fnmatch import fnmatchcase
from functools import cache

from newton_lsp.catalog.catalog import Catalog
from newton_lsp.physics.bodies.mass import DENSITY, DIAGONAL_INERTIA, MASS, NEWTON_INERTIA, PRINCIPAL_AXES
from newton_lsp.physics.joints.frames import with_axis_reversed
from newton_lsp.physics.mechanisms.mechanism import BODY_ENABLED, ENDS, EXCLUDE, JOINT_ENABLED, KINEMATIC, ROOT
from newton_lsp.physics.robot.compare import Difference
from newton_lsp.physics.robot.data import Frame, JointItem

ARCS = frozenset({"subLayers", "references", "payload"})
"""A repaired arc brings in whatever its file holds, so there is nothing to hold it to."""

_MASS = ("body mass", "body center of mass", "body inertia")
_SHAPE = ("collider ", "site ", "deformable ", *_MASS)
_EVERYTHING = ("",)
# For each pattern of names, the beginnings of the quantities that are computed from it.
_FOLLOWING = {
    **dict.fromkeys((MASS, DENSITY, DIAGONAL_INERTIA, PRINCIPAL_AXES, NEWTON_INERTIA, "physics:centerOfMass"), _MASS),
    **dict.fromkeys(("newton:massModel", "newton:shellThickness"), _MASS),
    **dict.fromkeys(("size", "radius*", "height", "axis", "width*", "length", "points", "orientation"), _SHAPE),
    **dict.fromkeys(("*Vertex*", "holeIndices", "physics:collisionEnabled", "physics:approximation"), _SHAPE),
    **dict.fromkeys(("material:binding*", "MaterialBindingAPI", "Material", "*MaterialAPI"), ("material ", *_SHAPE)),
    **dict.fromkeys((*ENDS, BODY_ENABLED, JOINT_ENABLED, EXCLUDE, "*ArticulationRootAPI", ROOT), _EVERYTHING),
    **dict.fromkeys(("xformOp*", "Xform", "*Deformable*API"), _EVERYTHING),
    **dict.fromkeys(("upAxis", "physics:gravity*"), ("up axis", "gravity")),
    **dict.fromkeys(("physics:axis", "limit:*"), ("joint ",)),
    **dict.fromkeys(("newton:mimic*", "physxMimicJoint:*"), ("joint mimic ", "newton:mimic", "physxMimicJoint:")),
    **dict.fromkeys(("mjc:path", "*SiteAPI"), ("site ",)),
    **dict.fromkeys(("collection:*", "PhysicsCollisionGroup"), ("collider groups",)),
    "mjc:ref": tuple(f"joint {axis} {end} limit" for axis in ("angular", "linear") for end in ("lower", "upper")),
    KINEMATIC: ("collider approximation",),
}


def is_restored(difference: Difference, names: tuple[str, ...], catalog: Catalog) -> bool:
    """Return whether a difference follows from these properties, schemas or metadata keys coming to count."""
    if not names:
        return False
    properties, quantities = _effects(names, catalog)
    sides = [each for each in (difference.old, difference.new) if each]
    sites = {each.site for each in sides if each.site}
    sources = {site.property_name for site in sites}
    if len(sites) > len(sources):  # Another opinion on the property took effect before, and would be hidden.
        return False
    if len(sides) == 1 and not sources:  # The defaults that come with a new drive, axis or role.
        return True
    return difference.key.quantity.startswith(quantities) or not properties.isdisjoint(sources)


def reversed_item(joint: JointItem) -> JointItem:
    """Return a joint as it is once its ends have changed places, and it still moves the same way."""
    axes = [axis.axis.value for axis in joint.axes]
    frame0, frame1 = _turned(joint.frame1, axes), _turned(joint.frame0, axes)
    return replace(joint, body0=joint.body1, body1=joint.body0, frame0=frame0, frame1=frame1)


def _turned(frame: Frame, axes: Iterable[str]) -> Frame:
    orientation = frame.orientation.value
    for axis in axes:
        orientation = with_axis_reversed(orientation, axis)
    return replace(frame, orientation=replace(frame.orientation, value=orientation))


@cache
def _effects(names: tuple[str, ...], catalog: Catalog) -> tuple[frozenset[str], tuple[str, ...]]:
    """Return the names together with their schemas' properties, and the quantities that are computed from those."""
    reached = set(names)
    for name in names:
        if schema := catalog.schemas.get(name.partition(":")[0]):
            reached.update((catalog.kind("", (name,)) if schema.is_api else catalog.kind(name, ())).properties)
    patterns = [pattern for pattern in _FOLLOWING if any(fnmatchcase(name, pattern) for name in reached)]
    return frozenset(reached), tuple(quantity for pattern in patterns for quantity in _FOLLOWING[pattern])
