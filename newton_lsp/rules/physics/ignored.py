"""Values that an engine does not read, whichever solver it runs."""

from collections.abc import Iterator
from functools import partial

from newton_lsp.base.findings import Finding, Tag
from newton_lsp.catalog.engines import Engine
from newton_lsp.catalog.imports import IgnoredRow, ImportRow
from newton_lsp.physics.bodies.shapes import is_ignored_by_targets
from newton_lsp.physics.deformable.families import PARTICLES, SIM_APIS, enclosing_body, is_physx_deformable
from newton_lsp.physics.joints.dofs import dofs_of
from newton_lsp.physics.mechanisms.mechanism import COLLIDER, may_collide
from newton_lsp.physics.target.ignored import ignored_values
from newton_lsp.physics.target.porting import Port
from newton_lsp.physics.target.reading import Blame, import_row
from newton_lsp.physics.target.scene import target_of
from newton_lsp.rules.gains import force_drive_fix
from newton_lsp.rules.ignoring import once_per_layer, porting_fix, removal_fix, statement
from newton_lsp.rules.registry import check, declare, rule
from newton_lsp.rules.reporting import error, hint, info, warning
from newton_lsp.stage.types import Prim

CODE = declare(
    "PHYSICS.ENG.001",
    "engine-ignores-value",
    """The target engine does not read this value.

    Newton never breaks a joint, gives a ball joint no cone limit, and runs an acceleration drive as a force drive. The
    [support matrix](../reference/support.md) lists all that is reported. An attribute that another target reads is left
    alone, and so is a default, a zero, or a limit too large to be reached.

    Where another attribute has the wanted effect, a fix writes it. The fix for an acceleration drive scales its gains.

    Bad, with `target = "newton"`:

    ```usda
    def PhysicsFixedJoint "rivet"
    {
        float physics:breakForce = 200
    }
    ```

    Good:

    ```usda
    def PhysicsFixedJoint "rivet"
    {
    }
    ```
    """,
)


def ignored_by_engine(engine: Engine, prim: Prim) -> Iterator[Finding]:
    for name, _, row in ignored_values(prim, engine, Blame.ENGINE, Blame.PRIM_TYPE):
        if isinstance(row, ImportRow):
            yield once_per_layer(_on_other_joint(engine, prim, name, row), name)
        elif not (row.instead and prim.authored(row.instead)):
            yield once_per_layer(_never_read(engine, prim, name, row), name)


def _on_other_joint(engine: Engine, prim: Prim, name: str, row: ImportRow) -> Finding:
    site, message = prim.name_site(name), f"{engine.label} does not read {statement(prim, name)} on {prim.described}"
    if prim.has("PhysicsFixedJoint"):
        return hint(site, f"{message}, which does not move", removal_fix(prim, site, name), tag=Tag.UNNECESSARY)
    consequence = f", so {row.without}" if row.without else ""
    advice = "use a generic PhysicsJoint, or remove it" if "PhysicsJoint" in row.on else "remove it"
    return warning(site, f"{message}{consequence}; {advice}", removal_fix(prim, site, name))


def _never_read(engine: Engine, prim: Prim, name: str, row: IgnoredRow) -> Finding:
    site, port = prim.name_site(name), _replacement(engine, prim, name, row)
    driven = next((dof for dof in dofs_of(prim) if dof.drive_attribute("type") == name), None)
    condition = f" without {row.unless_set}" if row.unless_set else ""
    advice = f"set {port.attribute}" if port else row.advice or "remove it"
    return (info if row.is_minor else warning)(
        site,
        f"{engine.label} ignores {statement(prim, name)}{condition}, so {row.consequence}; {advice}",
        porting_fix(prim, site, port),
        # Without its type, an acceleration drive would keep the gains that are wrong for a force drive.
        force_drive_fix(site, driven) if driven else None if port else removal_fix(prim, site, name),
    )


def _replacement(engine: Engine, prim: Prim, name: str, row: IgnoredRow) -> Port | None:
    """Return the attribute that has the wanted effect in the target's solver. A switch becomes the number 1."""
    imported = import_row(engine, row.instead)
    if imported is None or imported.is_ignored_by(target_of(prim.scene).solver.name, prim.type):
        return None
    return Port(row.instead, float(prim.get(name)))


@rule("PHYSICS.COL.005", "unsupported-collider-shape", on=COLLIDER)
def unsupported_collider_shape(prim: Prim) -> Iterator[Finding]:
    """The target engine makes no collider of this type of shape.

    Newton passes over `Capsule_1`, `Cylinder_1`, points and curves, so things fall through them. Points and curves
    that belong to a deformable are not reported.

    Bad, with `target = "newton"`:

    ```usda
    def Capsule_1 "finger" (prepend apiSchemas = ["PhysicsCollisionAPI"]) {}
    ```

    Good:

    ```usda
    def Capsule "finger" (prepend apiSchemas = ["PhysicsCollisionAPI"]) {}
    ```
    """
    if not is_ignored_by_targets(prim):
        return
    if not may_collide(prim) or prim.has(*SIM_APIS, PARTICLES) or enclosing_body(prim) or is_physx_deformable(prim):
        return
    shape = prim.type.removesuffix("_1") if prim.type.endswith("_1") else "Mesh"
    engine = min(target_of(prim.scene).engines)
    message = f"{engine.label} makes no collider of {prim.described}, so nothing collides with it; use a {shape}"
    yield error(prim.api_site(COLLIDER), message)


for _engine in Engine:
    check(CODE, engine=_engine)(partial(ignored_by_engine, _engine))
