"""Names that are newer than the target's Newton, and values that only an earlier one misreads."""

from collections.abc import Iterator
from dataclasses import replace

from newton_lsp.base.findings import Finding, Site
from newton_lsp.catalog.engines import Engine
from newton_lsp.catalog.entries import Property, Schema
from newton_lsp.catalog.versions import NEW_IN, NEWEST, is_before
from newton_lsp.physics.attributes.declarations import declaration_on
from newton_lsp.physics.attributes.parameters import si_unit
from newton_lsp.physics.target.effective import is_tuned
from newton_lsp.physics.target.reading import import_row
from newton_lsp.physics.target.scene import target_of
from newton_lsp.rules.fixes import Edit, fix
from newton_lsp.rules.registry import check, rule
from newton_lsp.rules.reporting import show, warning
from newton_lsp.stage.types import Prim


@rule("NEWTON.VER.101", "needs-newer-newton", engine=Engine.NEWTON)
def too_new(prim: Prim) -> Iterator[Finding]:
    """A type, API or attribute is newer than the Newton that will run the asset, which passes over it in silence.

    The version comes from `newton-version`, else from `framework` or an Isaac Lab config. An attribute that holds its
    default is not reported. The fix writes the earlier name, where there is one.

    Newton 1.6 also takes a joint's start velocity, which is written in degrees, as radians.

    Bad, with `newton-version = "1.6.1"`:

    ```usda
    def NewtonActuator "motor" (prepend apiSchemas = ["NewtonPDControlAPI", "NewtonEffortSpeedClampingAPI"])
    {
        float newton:saturationEffort = 20
    }
    ```

    Good:

    ```usda
    def NewtonActuator "motor" (prepend apiSchemas = ["NewtonPDControlAPI", "NewtonDCMotorClampingAPI"])
    {
        float newton:saturationEffort = 20
    }
    ```
    """
    target, catalog = target_of(prim.scene), prim.scene.catalog
    if not is_before(target.newton_version, NEWEST):
        return
    for entry in prim.kind.applied:
        if target.lacks(api := entry.partition(":")[0]):
            site = prim.api_site(entry)
            old = next((each.name for each in catalog.schemas.values() if _replacement(each) == api), None)
            repair = fix(f"Change to {old}", Edit(prim, site).replace_api(entry, old)) if old else None
            yield replace(_report(prim, site, api, old), fixes=(repair,) if repair else ())
    if target.lacks(prim.type):
        yield _report(prim, prim.site(), prim.type, None)
    for name in filter(target.lacks, prim.opinions):
        prop = declaration_on(catalog, prim.kind, name)
        if prop and Engine.NEWTON.owns(name) and not target.lacks(prop.schema) and is_tuned(prim, prop):
            site = prim.name_site(name)
            old = next((each.name for each in prim.kind.properties.values() if _replacement(each) == name), None)
            repair = None
            if old and old not in prim.opinions:
                repair = fix(f"Rename to {old}", Edit(prim, site).rename(name, old))
            yield replace(_report(prim, site, name, old), fixes=(repair,) if repair else ())


def _replacement(entry: Schema | Property) -> str | None:
    return entry.deprecation.replacement if entry.deprecation else None


def _report(prim: Prim, site: Site, name: str, old: str | None) -> Finding:
    version = target_of(prim.scene).newton_version
    way_out = f"use {old}" if old else "run a later Newton, or do without it"
    message = f"{name} is new in Newton {NEW_IN[name]}, so Newton {version} ignores it; {way_out}"
    return replace(warning(site, message), cause=name, is_said_once=True)


@check("NEWTON.VER.101", on="PhysicsJointStateAPI", engine=Engine.NEWTON)
def degrees_taken_as_radians(prim: Prim) -> Iterator[Finding]:
    version = target_of(prim.scene).newton_version
    for name in prim.opinions:
        row = import_row(Engine.NEWTON, name)
        if row and row.in_version(version).keeps_degrees and si_unit(prim, name) == "rad/s" and prim.number(name):
            speed = show(prim.number(name))
            message = (
                f"Newton {version} takes this {row.quantity} of {speed}°/s as {speed} rad/s; set it in your program"
            )
            yield replace(warning(prim.value_site(name), message), cause=row.quantity)
