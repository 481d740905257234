"""The two prims that an attachment or a collision filter names, and the sites that an attachment joins."""

import math
from dataclasses import dataclass

from newton_lsp.base.findings import Site
from newton_lsp.physics.deformable.families import (
    BODY,
    CABLE,
    SIM_APIS,
    VOLUME,
    Family,
    geometries,
    is_soft_body,
    simulated,
)
from newton_lsp.physics.mechanisms.mechanism import is_fully_composed
from newton_lsp.stage.types import Prim

ATTACHMENT = "PhysicsAttachment"
TYPES = ("physics:type0", "physics:type1")
INDICES = ("physics:indices0", "physics:indices1")
STIFFNESS = "physics:stiffness"
COORDS = ("physics:coords0", "physics:coords1")


@dataclass(frozen=True, slots=True)
class Source:
    """The first target of `physics:src0` or `physics:src1`. Newton reads no later one."""

    owner: Prim
    name: str
    path: str
    """The path is empty if there is no target."""
    prim: Prim | None

    @property
    def site(self) -> Site:
        return self.owner.target_site(self.name, self.path) if self.path else self.owner.name_site(self.name)

    @property
    def family(self) -> Family | None:
        """The family that Newton simulates the target as."""
        if self.prim is None:
            return None
        return VOLUME if is_soft_body(self.prim) else simulated(self.prim)

    @property
    def is_no_deformable(self) -> bool:
        """Whether the target is surely not meant as simulation geometry. One that Newton skips is meant as such."""
        prim = self.prim
        if prim is None or not is_fully_composed(prim) or not prim.has_known_type or prim.has(*SIM_APIS, VOLUME.type):
            return False
        return bool(geometries(prim)) if prim.has(BODY) else not _lacks_only_its_api(prim)


def _lacks_only_its_api(prim: Prim) -> bool:
    return prim.parent is not None and prim.parent.has(BODY) and not geometries(prim.parent)


def sources(prim: Prim) -> tuple[Source, Source]:
    return _source(prim, "physics:src0"), _source(prim, "physics:src1")


def _source(prim: Prim, name: str) -> Source:
    path = next(iter(prim.targets(name)), "")
    return Source(prim, name, path, prim.scene.prim(path) if path else None)


def is_enabled(attachment: Prim) -> bool:
    return attachment.flag("physics:attachmentEnabled") is not False


def is_weld(attachment: Prim) -> bool:
    """Return whether the attachment joins two cables. With the type "xform", the second is only a fixed frame."""
    return attachment.token(TYPES[1]) != "xform" and all(source.family is CABLE for source in sources(attachment))


def site_type(attachment: Prim, name: str) -> str | None:
    """Return the element type of one side: empty if it is not set, and None if its name or value is misspelt."""
    value = attachment.get(name)
    if not value:
        return None if attachment.doubt_about(name) else ""
    return value if value in attachment.kind.properties[name].tokens else None


def finite_stiffness(attachment: Prim) -> float | None:
    stiffness = attachment.number(STIFFNESS)
    return stiffness if stiffness is not None and 0 <= stiffness < math.inf else None


def anchored_family(attachment: Prim) -> Family | None:
    """Return the family of the deformable that the attachment holds, unless it is switched off or a weld."""
    return sources(attachment)[0].family if is_enabled(attachment) and not is_weld(attachment) else None
