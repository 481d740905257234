"""Physics APIs on a kind of prim that they are not meant for."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cache
from typing import TYPE_CHECKING

from newton_lsp.catalog.catalog import Catalog
from newton_lsp.catalog.entries import Kind
from newton_lsp.findings import Finding, Fix, Site
from newton_lsp.rules.registry import rule
from newton_lsp.rules.repairs import Edit, fix
from newton_lsp.rules.reporting import join, warning
from newton_lsp.stage.mechanism import BODY

if TYPE_CHECKING:
    from newton_lsp.stage.prim import Prim

_WITH_OWN_RULE = frozenset(
    {
        "NewtonJointAPI",
        "NewtonPointsDeformableSimAPI",
        "NewtonSDFCollisionAPI",
        "PhysicsCurvesDeformableSimAPI",
        "PhysicsSurfaceDeformableSimAPI",
        "PhysicsVolumeDeformableSimAPI",
        "PhysxContactReportAPI",
    }
)
_WITH_SIMREADY_RULE = frozenset(
    {"NewtonCollisionAPI", "NewtonMassAPI", "NewtonMaterialAPI", "NewtonMeshCollisionAPI", "NewtonMimicAPI"}
)
_ABSTRACT = {
    "Gprim": "shapes",
    "Imageable": "Xforms, Scopes and shapes",
    "PhysicsJoint": "joints",
    "PointBased": "meshes, curves and points",
    "Xformable": "Xforms and shapes",
}


@rule("PHYSICS.BODY.002", "api-on-wrong-prim")
def api_on_wrong_prim(prim: Prim) -> Iterator[Finding]:
    """A physics API is applied to a kind of prim that it is not meant for.

    OpenUSD lets any API be listed on any prim, and an engine looks for it only where it belongs: a drive on a link
    drives nothing, and a Scope has no transform for a rigid body to move. Other vendors' prim types are left alone.

    Bad:

    ```usda
    def Xform "forearm" (prepend apiSchemas = ["PhysicsDriveAPI:angular"])
    {
        float drive:angular:physics:stiffness = 100
    }
    ```

    Good:

    ```usda
    def PhysicsRevoluteJoint "elbow" (prepend apiSchemas = ["PhysicsDriveAPI:angular"])
    {
        float drive:angular:physics:stiffness = 100
    }
    ```
    """
    catalog = prim.scene.catalog
    apis = misfits(catalog, prim.kind)
    if apis and prim.scene.options.profile == "simready":
        apis = tuple(api for api in apis if api not in _WITH_SIMREADY_RULE)
    if not apis or not prim.has_known_type:
        return
    # The APIs that go with a body share its one mistake.
    first = BODY if BODY in apis else apis[0]
    site = prim.api_site(first)
    types = catalog.schemas[first.partition(":")[0]].applies_to
    places = _ABSTRACT.get(types[0]) or f"{join(types)} prims"
    effect = "which has no transform for it to move" if first == BODY else "where engines do not look for it"
    others = [api for api in apis if api != first]
    yield warning(
        site,
        f"{first} is on {prim.described}, {effect}; it belongs on {places}"
        + (f" ({join(others, 'and')} {'are' if len(others) > 1 else 'is'} misplaced too)" if others else ""),
        removal(prim, site, apis),
    )


@cache
def misfits(catalog: Catalog, kind: Kind) -> tuple[str, ...]:
    """The applied physics APIs that do not fit the type. Engines take a prim without one as an Xform at the origin."""
    as_read = kind if kind.type else catalog.kind("Xform", ())
    schemas = ((api, catalog.schemas.get(api.partition(":")[0])) for api in kind.applied if api in kind.schemas)
    return tuple(
        api
        for api, schema in schemas
        if schema and schema.physics and schema.name not in _WITH_OWN_RULE and not catalog.fits(api, as_read)
    )


def properties_of(prim: Prim, api: str) -> list[str]:
    """The authored properties of an applied API, named with its instance if it has one."""
    declared = prim.kind.properties
    return [name for name in prim.opinions if name in declared and declared[name].schema == api]


def removal(prim: Prim, site: Site, apis: Sequence[str], safe: bool = False) -> Fix | None:
    """Take APIs off a prim, with the attributes that only they declare."""
    rest = prim.scene.catalog.kind(prim.type, tuple(api for api in prim.kind.applied if api not in apis))
    names = [name for name in prim.opinions if name in prim.kind.properties and name not in rest.properties]
    edit = Edit(prim, site)
    attributes = f" with {'their' if len(apis) > 1 else 'its'} attributes" if names else ""
    return fix(f"Remove {join(apis, 'and')}{attributes}", *map(edit.unapply, apis), *map(edit.remove, names), safe=safe)
