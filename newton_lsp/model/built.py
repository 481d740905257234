"""One copy of the asset as Newton built it, with the way back from each index to a prim."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import newton

from newton_lsp.base.groups import Groups
from newton_lsp.model.authored import Authored, is_off
from newton_lsp.model.deformables import ImportedPrim
from newton_lsp.model.places import Places

WORLD = -1


@dataclass(frozen=True)
class Built:
    authored: Authored
    places: Places
    builder: Any
    """Holds the values from before finalize corrected them."""
    imported: dict[str, Any]
    """The result of add_usd."""
    sources: dict[str, ImportedPrim]
    model: Any

    @property
    def collapsed(self) -> bool:
        return self.imported["collapse_results"] is not None

    @cached_property
    def body_prims(self) -> list[str | None]:
        """The label of a cable's segment is no path, and in a welded graph it may carry another prim's name."""
        segments = {body: path for path, source in self.sources.items() for body in source.bodies}
        return [
            label if label in self.authored.bodies else segments.get(body)
            for body, label in enumerate(self.builder.body_label)
        ]

    @cached_property
    def joint_prims(self) -> list[str | None]:
        def prim(label: str, child: int) -> str | None:
            if label in self.authored.order:
                return label
            if (attachment := label.rpartition("_site")[0]) in self.authored.order:
                return attachment
            return self.body_prims[child] if self.is_segment(child) else None

        return list(map(prim, self.builder.joint_label, self.builder.joint_child))

    @cached_property
    def shape_prims(self) -> list[str | None]:
        def prim(label: str, body: int) -> str | None:
            for path in (label, label.rpartition("_convex_")[0]):
                if path in self.authored.order:
                    return path
            return None if body == WORLD else self.body_prims[body]

        return list(map(prim, self.builder.shape_label, self.builder.shape_body))

    def particle_prim(self, particle: int) -> str | None:
        spans = {path: source.particles for path, source in self.sources.items()}
        spans |= {path: range(*span) for path, span in self.imported["path_particle_map"].items()}
        return next((path for path, span in spans.items() if particle in span), None)

    def is_segment(self, body: int) -> bool:
        return (
            body != WORLD
            and self.body_prims[body] in self.sources
            and self.builder.body_label[body] not in self.authored.bodies
        )

    @cached_property
    def masses(self) -> list[float]:
        return list(self.model.body_mass.numpy().tolist()) if self.model.body_count else []

    @cached_property
    def welded(self) -> Groups[int]:
        """Bodies that move as one. Kinematic and disabled bodies count as part of the world."""
        groups: Groups[int] = Groups()
        builder = self.builder
        for body, flags in enumerate(builder.body_flags):
            prim = self.authored.bodies.get(builder.body_label[body])
            if flags & newton.BodyFlags.KINEMATIC or (prim and is_off(prim, "physics:rigidBodyEnabled")):
                groups.join(WORLD, body)
        for kind, parent, child in zip(builder.joint_type, builder.joint_parent, builder.joint_child, strict=True):
            if kind == newton.JointType.FIXED:
                groups.join(parent, child)
        return groups

    def moves(self, body: int) -> bool:
        return self.welded.find(body) != self.welded.find(WORLD)
