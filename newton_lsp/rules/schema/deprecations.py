"""Names that PhysX has retired. NEWTON.DEP.101 reports Newton's."""

from collections.abc import Iterator
from functools import lru_cache

from newton_lsp.base.findings import Finding, Fix, Site, Tag
from newton_lsp.catalog.catalog import Catalog
from newton_lsp.catalog.engines import Engine
from newton_lsp.catalog.entries import Deprecation, Kind
from newton_lsp.rules.fixes import Edit, fix
from newton_lsp.rules.registry import rule
from newton_lsp.rules.reporting import hint, warning
from newton_lsp.stage.types import Prim

# Its API is current, and the rules on PhysX joints report it.
_PROJECTION = "physxJoint:enableProjection"


@rule("SCHEMA.009", "retired-physx-name", partial=True)
def retired_name(prim: Prim) -> Iterator[Finding]:
    """An API or attribute is from an earlier PhysX release, and the current schemas no longer have it.

    The attributes of a retired API are not reported one by one.

    Bad:

    ```usda
    def PhysicsScene "scene" (prepend apiSchemas = ["PhysxSceneAPI", "PhysxResidualReportingAPI"])
    {
    }
    ```

    Good:

    ```usda
    def PhysicsScene "scene" (prepend apiSchemas = ["PhysxSceneAPI"])
    {
    }
    ```
    """
    catalog = prim.scene.catalog
    for entry, deprecation in _retired_apis(catalog, prim.kind):
        site = prim.api_site(entry)
        edit = Edit(prim, site)
        names = [name for name in prim.opinions if name in catalog.kind("", (entry,)).properties]
        removal = fix(f"Remove {entry}", edit.unapply(entry), *map(edit.remove, names))
        yield _report(site, entry, deprecation, None if deprecation.replacement else removal)
    for name in prim.opinions:
        if (
            name.startswith("physx")
            and name != _PROJECTION
            and (retired := _retired_attribute(catalog, prim.kind, name))
        ):
            site = prim.name_site(name)
            edit, new = Edit(prim, site), retired.replacement
            rename = fix(f"Rename to {new}", edit.rename(name, new)) if new and new not in prim.opinions else None
            yield _report(site, name, retired, rename or fix(f"Remove {name}", edit.remove(name)))


@lru_cache(maxsize=4096)
def _retired_apis(catalog: Catalog, kind: Kind) -> list[tuple[str, Deprecation]]:
    schemas = ((entry, catalog.schemas.get(entry.partition(":")[0])) for entry in kind.applied)
    return [(entry, s.deprecation) for entry, s in schemas if s and s.deprecation and s.engine is Engine.PHYSX]


@lru_cache(maxsize=16384)
def _retired_attribute(catalog: Catalog, kind: Kind, name: str) -> Deprecation | None:
    if any(name in catalog.kind("", (entry,)).properties for entry, _ in _retired_apis(catalog, kind)):
        return None
    props = (kind.properties[name],) if name in kind.properties else catalog.declarations(name)
    return props[0].deprecation if props and all(prop.deprecation for prop in props) else None


def _report(site: Site, name: str, deprecation: Deprecation, repair: Fix | None) -> Finding:
    way_out = f"; use {deprecation.replacement}" if deprecation.replacement else ""
    report = warning if deprecation.engine_warns else hint
    return report(site, f"{name} is no longer in PhysX's schemas{way_out}", repair, tag=Tag.DEPRECATED)
