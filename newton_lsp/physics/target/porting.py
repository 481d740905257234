"""Translates a value that was written for another engine into what has the same effect in the target."""

from typing import NamedTuple

from newton_lsp.catalog.engines import Engine
from newton_lsp.catalog.imports import ImportRow
from newton_lsp.catalog.solvers import RESOLVERS
from newton_lsp.physics.attributes.declarations import declaration_on
from newton_lsp.physics.attributes.parameters import si_factor
from newton_lsp.physics.target.effective import COEFFICIENT, joint_opinions
from newton_lsp.physics.target.ignored import authored_on
from newton_lsp.physics.target.precedence import Effective, Quantity, effective, joint_axes
from newton_lsp.physics.target.reading import import_row, rivals
from newton_lsp.stage.cache import Assembly
from newton_lsp.stage.derived import Table
from newton_lsp.stage.types import Prim

_CONTACT_OFFSET, _REST_OFFSET = "physxCollision:contactOffset", "physxCollision:restOffset"
_FOR_FIXED, _FOR_SPATIAL = ("PhysxTendonAxisAPI", "PhysxMimicJointAPI"), ("PhysxTendonAttachmentAPI",)


class Port(NamedTuple):
    attribute: str
    value: bool | int | float


def physx_tuning(joint: Prim, quantity: Quantity) -> list[Effective]:
    """Return what the author asked of PhysX on each axis of the joint, leaving Newton's own attributes aside."""
    opinions = joint_opinions(joint)
    values = {name: value for name, value in opinions.values.items() if Engine.PHYSX.owns(name)}
    as_meant = opinions._replace(values=values, in_articulation=True)
    return [effective(quantity, Engine.PHYSX, as_meant, axis) for axis in joint_axes(joint.kind)]


def port_of(prim: Prim, name: str, row: ImportRow) -> Port | None:
    """Return Newton's own attribute for the row's quantity, with the value that has the effect of `name`.

    There is none for a friction coefficient, which is no effort, or where one value would have to serve unlike axes.
    """
    own = row.attributes[0]
    if not own.startswith("newton:") or own == name or name == COEFFICIENT or _differs_by_axis(prim, name, row):
        return None
    value = translated(prim, name, own, prim.get(name))
    return None if value is None else Port(own, value)


def _differs_by_axis(prim: Prim, name: str, row: ImportRow) -> bool:
    if row.quantity in tuple(Quantity) and Engine.PHYSX.owns(name):
        return len({each.value for each in physx_tuning(prim, Quantity(row.quantity))}) > 1
    return prim.type == "PhysicsJoint" and name.startswith("physxLimit:")


def sources_of(prim: Prim, name: str, own: str) -> list[str]:
    """List the attributes that Newton's `own` would hide on this prim, once it has the value of `name`."""
    others = rivals(Engine.NEWTON, tuple(RESOLVERS), authored_on(prim, Engine.NEWTON), own)
    row = import_row(Engine.NEWTON, own)
    if row and row.quantity in tuple(Quantity) and Engine.PHYSX.owns(name):
        others += [each.source for each in physx_tuning(prim, Quantity(row.quantity)) if each.source]
    return [each for each in dict.fromkeys([name, *others]) if each not in (own, COEFFICIENT)]


def translated(prim: Prim, name: str, own: str, number: object) -> bool | int | float | None:
    """Return the value of Newton's attribute `own` that has the effect of a value of `name`, if there is one."""
    if isinstance(number, bool):
        declared = declaration_on(prim.scene.catalog, prim.kind, own)
        if declared and declared.type != "bool":
            return float(number)
        return not number if name == "physxRigidBody:disableGravity" else number
    if not isinstance(number, int | float):
        return None
    if name == "mjc:option:timestep":
        return round(1 / number) if number > 0 else None
    if name == _CONTACT_OFFSET:
        return number - max(prim.number(_REST_OFFSET) or 0.0, 0.0)
    if isinstance(number, int):
        return number
    # On a generic joint, one number serves turning and sliding axes, so it has no one unit to convert to.
    if prim.type == "PhysicsJoint" and name == "mjc:damping":
        return None
    return number if prim.type == "PhysicsJoint" else number * si_factor(prim, name) / si_factor(prim, own)


@Table
def missing_tendon_counterparts(assembly: Assembly) -> dict[Prim, str]:
    """Name what PhysX has in place of each MuJoCo tendon, unless its robot uses that already."""
    tendons = assembly.having("MjcTendon")
    apis = {each: _FOR_FIXED if each.token("mjc:type") == "fixed" else _FOR_SPATIAL for each in tendons}
    return {tendon: " or ".join(names) for tendon, names in apis.items() if not assembly.having(*names)}
