"""Holds one copy of the asset as Newton built it, and maps its bodies, joints and shapes back to prims."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import newton

from newton_lsp.base.groups import Groups
from newton_lsp.model.deformables import ImportedPrim, column
from newton_lsp.model.places import Places
from newton_lsp.physics.mechanisms.mechanism import BODY, is_enabled
from newton_lsp.stage.types import Prim

WORLD = -1


@dataclass(frozen=True)
class Built:
    places: Places
    builder: Any
    """The builder still holds the values from before finalize corrected them."""
    imported: dict[str, Any]
    """The result of add_usd."""
    sources: dict[str, ImportedPrim]
    model: Any

    @property
    def collapsed(self) -> bool:
        return self.imported["collapse_results"] is not None

    @cached_property
    def rigid_bodies(self) -> dict[str, Prim]:
        """The authored rigid bodies by path, disabled ones included."""
        return {prim.path: prim for prim in self.places.scene.prims(BODY)}

    @cached_property
    def stage_order(self) -> dict[str, int]:
        """The position of each prim in a traversal of the stage, by path."""
        return {prim.path: index for index, prim in enumerate(self.places.scene.prims())}

    @cached_property
    def body_prims(self) -> list[str | None]:
        """The prim of each body. A cable segment's label is no path, and once welded may name another cable."""
        segments = {body: path for path, source in self.sources.items() for body in source.bodies}
        return [
            label if label in self.rigid_bodies else segments.get(body)
            for body, label in enumerate(self.builder.body_label)
        ]

    @cached_property
    def joint_prims(self) -> list[str | None]:
        def prim(label: str, child: int) -> str | None:
            if label in self.stage_order:
                return label
            if (attachment := label.rpartition("_site")[0]) in self.stage_order:
                return attachment
            is_cable_joint = child != WORLD and self.builder.body_label[child] not in self.rigid_bodies
            return self.body_prims[child] if is_cable_joint else None

        return list(map(prim, self.builder.joint_label, self.builder.joint_child))

    @cached_property
    def shape_prims(self) -> list[str | None]:
        def prim(label: str, body: int) -> str | None:
            for path in (label, label.rpartition("_convex_")[0]):
                if path in self.stage_order:
                    return path
            return None if body == WORLD else self.body_prims[body]

        return list(map(prim, self.builder.shape_label, self.builder.shape_body))

    def particle_prim(self, particle: int) -> str | None:
        spans = {path: source.particles for path, source in self.sources.items()}
        spans |= {path: range(*span) for path, span in self.imported["path_particle_map"].items()}
        return next((path for path, span in spans.items() if particle in span), None)

    @cached_property
    def masses(self) -> list[float]:
        return column(self.model, "body_mass")

    @cached_property
    def welded(self) -> Groups[int]:
        """Bodies that move as one. Kinematic and disabled bodies count as part of the world."""
        groups: Groups[int] = Groups()
        builder = self.builder
        for body, flags in enumerate(builder.body_flags):
            prim = self.rigid_bodies.get(builder.body_label[body])
            if flags & newton.BodyFlags.KINEMATIC or (prim and not is_enabled(prim)):
                groups.join(WORLD, body)
        for kind, parent, child in zip(builder.joint_type, builder.joint_parent, builder.joint_child, strict=True):
            if kind == newton.JointType.FIXED:
                groups.join(parent, child)
        return groups

    def moves(self, body: int) -> bool:
        return self.welded.find(body) != self.welded.find(WORLD)
