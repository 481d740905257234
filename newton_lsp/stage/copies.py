"""Recognises the instances that only repeat earlier ones, so that a scene need not hold the prims of thousands."""

from collections.abc import Hashable

from newton_lsp.stage.scene import TRANSFORM, Prim

_PHYSICS_ABOVE = (
    "PhysicsRigidBodyAPI",
    "PhysicsCollisionAPI",
    "PhysicsArticulationRootAPI",
    "PhysicsDeformableBodyAPI",
)
_DIGITS = 4


def likeness_of(instance: Prim) -> Hashable | None:
    """Return all that the findings in an instance depend on, or None for an instance that is part of something else.

    They do not depend on where it stands or which way it faces, but on its scale and on which way is up.
    """
    if any(each.has(*_PHYSICS_ABOVE) for each in instance.ancestors()):
        return None
    written = [
        (name, opinion.fields, str(opinion.value) if name == "xformOpOrder" else opinion.type)
        if name.startswith(TRANSFORM)
        else (name, opinion.owner)
        for prim in (instance, *instance.ancestors())
        for name, opinions in prim.opinions.items()
        for opinion in opinions
    ]
    layers = instance.scene.sdf_layers
    with_children = [key for key in instance.specs if layers[key.layer].GetPrimAtPath(key.path).nameChildren]
    rows = [row[:3] for row in instance.world[:3]]
    up = 2 if instance.scene.metadata("upAxis") == "Z" else 1
    products = [sum(a * b for a, b in zip(first, second, strict=True)) for first in rows for second in rows]
    shape = (round(number, _DIGITS) for number in (*products, *(row[up] for row in rows)))
    prototype = instance.usd.GetPrototype().GetPath()
    return prototype, instance.kind, instance.complete, instance.is_mirrored, *written, *with_children, *shape
