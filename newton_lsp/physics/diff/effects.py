"""Puts each effect beneath the prim whose changes can account for it."""

from collections.abc import Iterator

from newton_lsp.physics.bodies.mass import DENSITY
from newton_lsp.physics.diff.data import MASS_PROPERTIES, UNKNOWN, Change, Section, Version, lineage

_WEIGHING = (*MASS_PROPERTIES, "density", "body", "collider", "shape", "size", "radius", "height", "scale", "mesh")
"""The quantities of a body or a collider that bear on the body's mass properties."""
_LINKING = ("joint", "type", "body0", "body1", "axis", "armature", "start position", "orientation", "frame0 position",
            "frame1 position", "mimic", "gearing", "leader")  # fmt: skip
"""The ends of the quantities of a joint that bear on its load, and on that of the joints before it."""
_BALANCE = ("centre of mass", "inertia", "position", "orientation")
"""These quantities leave a body's mass as it is."""
_GAINS = ("stiffness", "damping", "drive", ":type")
_TUNING = ("natural frequency", "damping ratio")


class Causes:
    """Collects the causes by prim, and notes what each prim's changes bear on."""

    def __init__(self, old: Version, new: Version) -> None:
        self._versions = old, new
        self._sections: dict[str, Section] = {}
        self._bearing: dict[tuple[str, str], set[str]] = {}
        """For an aspect such as "mass" or "load", and a body or joint, the prims whose changes bear on it."""

    def add(self, cause: Change, *effects: Change) -> None:
        section = self._sections.setdefault(cause.prim, Section(cause.prim, [], []))
        section.effects.extend(effect for effect in effects if effect not in section.effects[-1:])
        if cause not in section.causes:
            section.causes.append(cause)
            for version in self._versions:
                for aspect_and_path in _bearings(cause, version):
                    self._bearing.setdefault(aspect_and_path, set()).add(cause.prim)

    def sections(self, effects: list[Change]) -> list[Section]:
        """Place the effects, and return all sections."""
        shared: list[Change] = []
        if not self._sections:  # That a value has become known or unknown is no difference by itself.
            effects = [each for each in effects if all(side and side.value != UNKNOWN for side in (each.old, each.new))]
        for effect in effects:
            prims = self._prims_behind(effect)
            if len(prims) == 1:
                self._sections[prims.pop()].effects.append(effect)
            elif not prims and effect.role == "body":
                self.add(effect)
            else:
                shared.append(effect)
        sections = [self._sections[prim] for prim in sorted(self._sections)]
        return [*sections, Section(None, [], shared)] if shared else sections

    def _prims_behind(self, effect: Change) -> set[str]:
        if effect.role == "body":
            wanted = [("mass", effect.prim)]
        elif effect.quantity == "total mass":
            wanted = [("total", "/")]
        elif effect.role == "articulation":
            wanted = [("topology", "/")]
        else:
            wanted = [("load", effect.prim)]
            if effect.quantity.endswith("gravity load"):
                wanted.append(("gravity", "/"))
            if effect.quantity.endswith(_TUNING):
                wanted.append(("gains", effect.prim))
        return {prim for key in (*wanted, ("all", "/")) for prim in self._bearing.get(key, ())}


def _bearings(cause: Change, version: Version) -> Iterator[tuple[str, str]]:
    """Yield the aspects that a cause may change, each with its body or joint, or with "/" for the whole asset."""
    if cause.role == "gap" or cause.quantity.endswith("per unit"):
        yield "all", "/"
    if cause.quantity in ("gravity", "up axis"):
        yield "gravity", "/"
    if cause.quantity in ("joint", "body", "body0", "body1"):
        yield "topology", "/"
    weighed = _weighed_bodies(cause, version)
    for body in weighed:
        yield "mass", body
        mass = version.parameter(body, "body mass")
        if cause.quantity in ("mass", "body") or (mass and not mass.site and cause.quantity not in _BALANCE):
            yield "total", "/"
    for body in [*weighed, *_shifted_bodies(cause, version)]:
        yield from (("load", joint) for joint in _joints_before(body, version))
    if cause.role != "joint" or any(word in cause.quantity for word in _GAINS):
        yield from (("gains", joint) for joint in version.actuated.get(cause.prim, ()))


def _weighed_bodies(cause: Change, version: Version) -> list[str]:
    """List the bodies whose mass properties a cause may change."""
    if cause.quantity == DENSITY:  # It is a material's.
        colliders = (path for path in version.roles if version.value(path, "collider material") == cause.prim)
        return [body for path in colliders for body in _bodies_around(path, version)]
    if cause.role in ("body", "collider"):
        return _bodies_around(cause.prim, version) if cause.quantity in _WEIGHING else []
    if cause.role != "transform":
        return []
    scaled = _bodies_below(cause.prim, version) if cause.quantity == "scale" else []
    return scaled or [body for body in _bodies_around(cause.prim, version) if body != cause.prim]


def _shifted_bodies(cause: Change, version: Version) -> list[str]:
    """List the bodies that a cause may place or link differently."""
    if cause.role == "transform":
        return _bodies_below(cause.prim, version)
    if cause.role == "joint" and cause.quantity.endswith(_LINKING):
        return [str(version.value(cause.prim, "joint body1"))]
    return []


def _bodies_around(path: str, version: Version) -> list[str]:
    """List the nearest body at or above a path, or none."""
    return [each for each in lineage(path) if "body" in version.roles.get(each, ())][:1]


def _bodies_below(path: str, version: Version) -> list[str]:
    return [each for each, roles in version.roles.items() if "body" in roles and f"{each}/".startswith(f"{path}/")]


def _joints_before(body: str, version: Version) -> set[str]:
    """Return the joints between a body and the base of its mechanism."""
    joints: set[str] = set()
    parent = version.parents.get(body)
    while parent and parent.joint not in joints:
        joints.add(parent.joint)
        parent = version.parents.get(parent.body or "")
    return joints
