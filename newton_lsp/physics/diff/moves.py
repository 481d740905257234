"""Traces changed poses and sizes to the prims that were moved or scaled, so that what they carry is not repeated."""

import math
from collections.abc import Iterator

from newton_lsp.physics.attributes.parameters import Parameter
from newton_lsp.physics.diff.data import UNKNOWN, Change, Version, lineage
from newton_lsp.physics.diff.wording import counted_roles
from newton_lsp.physics.robot.compare import Key, differing_values
from newton_lsp.physics.space.geometry import quaternion_of
from newton_lsp.physics.space.poses import Pose

_POSE = ("position", "orientation")
_SCALED = ("position", "size", "radius", "height", "scale", "centre of mass", "frame0 position", "frame1 position")
_RIGID = 1e-5
"""A prim that stays within this many metres and radians of its place on another has been carried by it."""


class Moves:
    def __init__(self, old: Version, new: Version, changes: list[Change]) -> None:
        self._old, self._new = old, new
        posed = [change for change in changes if _is_pose(change)]
        paths = {path for change in posed for path in lineage(change.prim)}
        self._moved = {path for path in paths if self._pose_changes(path, "/")}
        self._carried: dict[str, list[str]] = {}
        for path in sorted(self._moved):
            self._carried.setdefault(self._mover_of(path), []).append(path)
        own = [change for path in self._carried for change in self._pose_changes(path, lineage(path)[1])]
        self.changes = own + [change for change in changes if not (_is_pose(change) and change.prim in self._moved)]
        """The changes, with each move given once, and from the parent of the prim that was moved."""

    def carried_by(self, change: Change) -> Iterator[Change]:
        """Yield a count of what a moved prim takes along, if that is anything."""
        carried = self._carried.get(change.prim, []) if change.role == "transform" else []
        roles = [role for path in carried if path != change.prim for role in self._new.roles.get(path, ())]
        if roles := [role for role in roles if role in ("body", "collider")]:
            yield Change(change.prim, "transform", "moved with it", None, Parameter(counted_roles(roles)))

    def scaling_behind(self, change: Change) -> Change | None:
        """Return the change of an ancestor's scale that accounts for a changed length, if there is one."""
        if change.quantity not in _SCALED:
            return None
        scaling = None
        for path in lineage(change.prim)[1:-1]:
            old, new = (version.placements.get(path) for version in (self._old, self._new))
            if not old or not new or math.dist(old.scale, new.scale) <= _RIGID * math.hypot(*old.scale):
                break
            scaling = Change(path, "transform", "scale", _scale(self._old, path), _scale(self._new, path))
        return scaling

    def _mover_of(self, path: str) -> str:
        """Follow a moved prim to the parent, in the hierarchy or through a joint, that has carried it."""
        chain = [path]
        while carrier := self._carrier_of(chain[-1]):
            if carrier in chain:  # The joints form a loop, of which any body will do.
                return min(chain[chain.index(carrier) :])
            chain.append(carrier)
        return chain[-1]

    def _carrier_of(self, path: str) -> str | None:
        joint_parent = self._new.parents.get(path)
        for parent in (lineage(path)[1], joint_parent.body if joint_parent else None):
            if parent and parent in self._moved:
                old, new = (_pose_on(version, path, parent) for version in (self._old, self._new))
                pairs = zip((old.position, *old.axes), (new.position, *new.axes), strict=True)
                if all(math.dist(before, after) <= _RIGID for before, after in pairs):
                    return parent
        return None

    def _pose_changes(self, path: str, parent: str) -> list[Change]:
        def values(version: Version) -> dict[Key, Parameter[object]]:
            pose = _pose_on(version, path, parent)
            position, orientation = Parameter(tuple(pose.position), "m"), Parameter(tuple(quaternion_of(pose.axes)))
            return {Key(path, "position"): position, Key(path, "orientation"): orientation}

        differences = differing_values(values(self._old), values(self._new))
        return [Change(path, "transform", each.key.quantity, each.old, each.new) for each in differences]


def _is_pose(change: Change) -> bool:
    return change.quantity in _POSE and all(side and side.value != UNKNOWN for side in (change.old, change.new))


def _pose_on(version: Version, path: str, parent: str) -> Pose:
    return version.placements[parent].pose.inverse().compose(version.placements[path].pose)


def _scale(version: Version, path: str) -> Parameter[object]:
    """Return a prim's scale in the world, in the stage's units."""
    unit = version.placements["/"].scale[0] or 1.0
    return Parameter(tuple(factor / unit for factor in version.placements[path].scale))
