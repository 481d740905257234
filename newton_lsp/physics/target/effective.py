"""The values that an engine uses, where they are not simply the authored ones."""

import math
from collections.abc import Iterator

from newton_lsp.catalog.engines import Engine
from newton_lsp.catalog.entries import Property
from newton_lsp.physics.mechanisms.articulations import why_standalone
from newton_lsp.physics.target.precedence import FLT_MAX, Effective, JointOpinions, Quantity, effective, quantity_of
from newton_lsp.physics.target.scene import target_of
from newton_lsp.stage.types import Prim

COEFFICIENT = "physxJoint:jointFriction"
THRESHOLD = "physxContactReport:threshold"


def joint_tuning(joint: Prim, engine: Engine, axis: str | None = None) -> dict[Quantity, Effective]:
    """Return the armature, velocity limit, friction and damping that the engine uses on an axis of the joint."""
    opinions, version = joint_opinions(joint), target_of(joint.scene).physx_version
    return {quantity: effective(quantity, engine, opinions, axis, version) for quantity in Quantity}


def joint_opinions(joint: Prim) -> JointOpinions:
    values = {name: joint.number(name) for name in joint.opinions if quantity_of(name) and joint.authored(name)}
    target = target_of(joint.scene)
    return JointOpinions(joint.kind, values, why_standalone(joint) is None, target.resolvers, target.newton_version)


def effective_threshold(authored: float | None, meters_per_unit: float) -> Effective:
    """Return the contact report threshold of an engine that cannot tell an authored 1 from the schema's fallback."""
    if authored is not None and authored != 1.0:
        return Effective(authored, THRESHOLD, "")
    reason = "the default is 1 / metersPerUnit"
    if authored is not None:
        reason = f"exactly 1 counts as not authored, and {reason}"
    return Effective(1.0 / meters_per_unit if meters_per_unit > 0 else math.inf, None, reason)


def tuned(prim: Prim, prefix: str | tuple[str, ...]) -> Iterator[Property]:
    """Yield the properties of applied APIs that start with `prefix` and have a valid value other than the default."""
    for name in prim.opinions:
        prop = prim.kind.properties.get(name) if name.startswith(prefix) else None
        if prop and not prop.deprecation and prim.authored(name) and is_tuned(prim, prop):
            yield prop


def is_tuned(prim: Prim, prop: Property) -> bool:
    """Whether the property has a valid value other than its default."""
    if prop.type == "rel":
        return bool(prim.targets(prop.name))
    value, default = prim.get(prop.name), prop.default
    if isinstance(default, float) or type(default) is int:
        number = prim.number(prop.name)
        if number is None or not prop.accepts(number):
            return False
        # Defaults are stored as written, and values in single precision.
        return not math.isclose(min(number, FLT_MAX), min(default, FLT_MAX), rel_tol=1e-6)
    return bool(len(value)) if hasattr(value, "tolist") else value != default
