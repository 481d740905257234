"""Follows the contacts of a run in PhysX, which names bodies and not colliders, and is silent on sleeping ones."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from newton_lsp.model.physx.runtime import AttachedStage, read_binding
from newton_lsp.model.trials.rig import Rig
from newton_lsp.model.trials.simulator import Contact
from newton_lsp.model.trials.solids import Moves, Solids
from newton_lsp.stage.numerics import Array

_MOST_POINTS = 4096
_TOUCHING = -1e-4
"""PhysX also lists pairs that are only near. A contact is one that is deeper than this."""


class _Touch(NamedTuple):
    point: Array
    depth: float


class ContactWatcher:
    def __init__(self, rig: Rig, stage: AttachedStage, bodies: Sequence[str]) -> None:
        """Make it before the first step."""
        self._rig, self._bodies = rig, bodies
        self._binding = stage.bind_contacts(bodies, _MOST_POINTS)
        self._velocities = stage.bind("RIGID_BODY_VELOCITY", *bodies)
        self._touches: dict[tuple[str, ...], _Touch] = {}
        """The deepest point between each two actors. An actor is a body or a static collider."""

    def update(self) -> None:
        """Read the contacts of the last step. Actors that stand quite still may be asleep, and keep theirs."""
        velocities = read_binding(self._velocities)
        moving = {body for body, velocity in zip(self._bodies, velocities, strict=True) if velocity.any()}
        self._touches = {actors: touch for actors, touch in self._touches.items() if moving.isdisjoint(actors)}

        binding, meters = self._binding, self._rig.places.scene.meters_per_unit
        forces, points, normals, gaps = (np.zeros((_MOST_POINTS, width), np.float32) for width in (1, 3, 3, 1))
        layout, actor_ids = np.zeros((binding.sensor_count, 2), np.int32), np.zeros((_MOST_POINTS, 2), np.uint64)
        binding.read_raw_contact_data(forces, points, normals, gaps, layout, actor_ids)
        depths = -gaps[:, 0] * meters
        rows = [row for count, start in layout for row in range(start, start + count) if depths[row] > _TOUCHING]
        deepest = {frozenset(actor_ids[row].tolist()): row for row in sorted(rows, key=lambda row: depths[row])}
        for row in deepest.values():
            actors = tuple(sorted(binding.get_other_actor_paths_from_ids(actor_ids[row])))
            self._touches[actors] = _Touch(points[row] * meters, float(depths[row]))

    def named(self, moves: Moves) -> list[Contact]:
        """Return the contacts by their colliders, given where the bodies now are."""
        if self._touches:
            self._solids.place(moves)
        contacts = []
        for actors, touch in self._touches.items():
            first, second = (self._collider_at(actor, touch.point) for actor in actors)
            if first in self._rig.colliders and second in self._rig.colliders:
                contacts.append(Contact((first, second), touch.depth))
        return contacts

    @cached_property
    def _solids(self) -> Solids:
        return self._rig.solids

    def _collider_at(self, actor: str, point: Array) -> str:
        """Return the actor's collider whose box is nearest to a point."""
        solids = self._solids.on_bodies([actor])
        if not solids:
            return actor
        corners = self._solids.corners(solids)
        distances = np.linalg.norm(point - np.clip(point, corners.min(axis=1), corners.max(axis=1)), axis=1)
        return self._solids.paths[solids[int(distances.argmin())]]
