"""Sorts prims into assemblies. A joint, a root or an actuator is in the assembly of the bodies that it acts on."""

from collections.abc import Iterator

from newton_lsp.base.groups import Groups
from newton_lsp.stage.cache import Assembly, Invalidation
from newton_lsp.stage.scene import Prim

_BODY, _ROOT, _JOINT = "PhysicsRigidBodyAPI", "PhysicsArticulationRootAPI", "PhysicsJoint"
_CONNECTORS = frozenset({_JOINT, "MjcActuator", "MjcTendon", "NewtonActuator", "PhysicsAttachment"})
"""A prim of one of these types is in the assembly of its relationships' targets."""


def form_assemblies(prims: list[Prim], invalidation: Invalidation | None = None) -> None:
    """Put each of these prims in an assembly. After an edit, an assembly that one of them now joins is formed anew."""
    groups: Groups[Prim] = Groups()
    members = dict.fromkeys(prims)
    pending = list(members)
    for prim in pending:
        for other in _partners(prim):
            groups.join(other, prim)
            if invalidation and other not in members:
                joined = [each for each in other.assembly.prims if not each.is_removed]
                members.update(dict.fromkeys(joined))
                pending += joined
                invalidation.drop_assemblies([other.assembly])
    for group in groups.split(members):
        ordered = tuple(sorted(group, key=Prim.place) if invalidation else group)
        assembly = ordered[0].assembly if ordered[0].assembly.prims == ordered else Assembly(ordered)
        for prim in ordered:
            prim.assembly = assembly
    # Finding the targets again tells the cache which other prims could come to join, now that all have their assembly.
    for prim in members:
        if _is_or_was_meant(prim, *_CONNECTORS):
            prim.scene.cache.run(prim, prim.assembly, list, _partners(prim))


def _partners(prim: Prim) -> Iterator[Prim]:
    """Yield the prims that this one is simulated with, as far as it names them or lies below them."""
    if body := _above(prim, _BODY):
        yield body
    elif _is_or_was_meant(prim, _BODY, _ROOT) and (root := _above(prim, _ROOT)):
        yield root
    if not _is_or_was_meant(prim, *_CONNECTORS):
        return
    relationships = [name for name, opinions in prim.opinions.items() if opinions[0].is_relationship]
    for name in relationships:
        for path in prim.targets(name):
            target = prim.scene.prim(path)
            if target and not (prim.live or target.live) and target.parent:
                # This joint was left behind in an `over` when its link was renamed, so the link is beside that.
                yield from (each for each in target.parent.children if _is_or_was_meant(each, _BODY))
            elif target and _takes_part(target, prim, name):
                yield target


def _takes_part(target: Prim, connector: Prim, relationship: str) -> bool:
    """Return whether a connector's target is simulated with it, and is no static anchor that many robots may share."""
    if _is_or_was_meant(target, _BODY, *_CONNECTORS) or _above(target, _BODY):
        return True
    if connector.is_below(target) or target.parent is None:
        return False
    if not connector.has(_JOINT):
        return any("Deformable" in api for api in target.kind.applied)
    # It may be a link that lacks its API: a joint leads to it, or it lies among the robot's prims.
    return relationship == "physics:body1" or any(
        path.rpartition("/")[0] == target.path.rpartition("/")[0] for path in connector.targets("physics:body1")
    )


def _above(prim: Prim, schema: str) -> Prim | None:
    above = prim.parent
    while above and schema not in above.kind.schemas and schema not in above.misspelt_schemas:
        above = above.parent
    return above


def _is_or_was_meant(prim: Prim, *schemas: str) -> bool:
    return not (prim.kind.schemas.isdisjoint(schemas) and prim.misspelt_schemas.isdisjoint(schemas))
