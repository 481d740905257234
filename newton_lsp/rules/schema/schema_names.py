"""The names of prim types and of applied APIs."""

from collections.abc import Iterator
from functools import lru_cache

from newton_lsp.base.findings import Finding, Site
from newton_lsp.catalog.catalog import Catalog
from newton_lsp.catalog.entries import Kind, Schema
from newton_lsp.catalog.spelling import guess_schema, looks_like_ours
from newton_lsp.rules.fixes import fix
from newton_lsp.rules.registry import rule
from newton_lsp.rules.reporting import error, join, warning
from newton_lsp.stage.types import Prim
from newton_lsp.syntax.changes import Change, Remove, Retype, SetValue


@rule("SCHEMA.002", "unknown-api", partial=True)
def unknown_api(prim: Prim) -> Iterator[Finding]:
    """An entry of `apiSchemas` is misspelt, or is no API.

    OpenUSD skips an entry that it does not know, and with it go all of that API's attributes. Other vendors' APIs are
    left alone, unless they are a near miss of a known one.

    Bad:

    ```usda
    def Cube "crate" (prepend apiSchemas = ["PhysicsRigidbodyAPI"])
    {
    }
    ```

    Good:

    ```usda
    def Cube "crate" (prepend apiSchemas = ["PhysicsRigidBodyAPI"])
    {
    }
    ```
    """
    catalog = prim.scene.catalog
    if _all_apis_valid(catalog, prim.kind):
        return
    for entry, site in prim.api_entries():
        api, colon, instance = entry.partition(":")
        schema = catalog.schemas.get(api)
        remove = fix(f"Remove {entry}", Remove(site.address), safe=False)
        if entry not in prim.kind.applied:
            continue
        if schema and not schema.is_api:
            yield warning(site, f"{api} is a prim type, not an API, so it is ignored here", remove)
        elif not schema and (guess := guess_schema(catalog, api, is_api=True)):
            meant = guess.name + colon + instance
            rename = fix(f"Change to {meant}", _replacement(prim, site, meant), safe=guess.evident, restores=meant)
            yield warning(site, f"there is no API {api}, so it is ignored; did you mean {guess.name}?", rename)
        elif not schema and looks_like_ours(api):
            yield warning(site, f"{api} is not among the known physics APIs, so it is probably ignored")


@rule("SCHEMA.003", "unknown-type", partial=True)
def unknown_type(prim: Prim) -> Iterator[Finding]:
    """A prim's type is misspelt, or is the name of an API.

    A prim of an unknown type is no joint, shape or transform to any engine. Other vendors' types are left alone, unless
    they are a near miss of a known one.

    Bad:

    ```usda
    def PhysicsRevoluteJiont "elbow"
    {
    }
    ```

    Good:

    ```usda
    def PhysicsRevoluteJoint "elbow"
    {
    }
    ```
    """
    catalog = prim.scene.catalog
    schema = catalog.schemas.get(prim.type)
    if not prim.type or (schema and not schema.is_api):
        return
    for name, site in prim.type_entries():
        if name != prim.type:
            continue
        if schema:
            yield warning(
                site, f"{name} is an API, not a prim type; give the prim a type, and list {name} in apiSchemas"
            )
        elif guess := guess_schema(catalog, name, is_api=False):
            retype = fix(
                f"Change to {guess.name}",
                Retype(site.address.path, guess.name),
                safe=guess.evident,
                restores=guess.name,
            )
            message = f"there is no prim type {name}, so engines pass over the prim; did you mean {guess.name}?"
            yield warning(site, message, retype)
        elif looks_like_ours(name):
            yield warning(site, f"{name} is not among the known physics types, so the prim is probably ignored")


@rule("SCHEMA.008", "api-instance-name", partial=True)
def api_instance_name(prim: Prim) -> Iterator[Finding]:
    """A multiple-apply API has no instance name, or a single-apply API has one.

    Drives, limits and other per-axis APIs are applied once for each axis, as in `PhysicsDriveAPI:angular`. OpenUSD
    ignores an entry with a name too few or too many.

    Bad:

    ```usda
    def PhysicsRevoluteJoint "elbow" (prepend apiSchemas = ["PhysicsDriveAPI"])
    {
    }
    ```

    Good:

    ```usda
    def PhysicsRevoluteJoint "elbow" (prepend apiSchemas = ["PhysicsDriveAPI:angular"])
    {
    }
    ```
    """
    catalog = prim.scene.catalog
    if _all_apis_valid(catalog, prim.kind):
        return
    for entry, site in prim.api_entries():
        api, _, instance = entry.partition(":")
        schema = catalog.schemas.get(api)
        if entry not in prim.kind.applied or not schema or not schema.is_api or schema.multiple == bool(instance):
            continue
        report = error if schema.physics else warning
        if instance:
            plain = fix(f"Change to {api}", _replacement(prim, site, api))
            yield report(site, f"{api} takes no instance name, so {entry} is ignored", plain)
            continue
        names = [f"{api}:{each}" for each in _likely_instances(prim, schema)]
        fixes = [fix(f"Change to {name}", _replacement(prim, site, name)) for name in names]
        example = join(names[:3]) if names else f"{api}:name"
        yield report(site, f"{api} is ignored without an instance name; write {example}", *fixes)


@lru_cache(maxsize=4096)
def _all_apis_valid(catalog: Catalog, kind: Kind) -> bool:
    def is_valid(entry: str) -> bool:
        api = entry.partition(":")[0]
        if api in catalog.schemas:
            return entry in kind.schemas and catalog.schemas[api].is_api
        return not looks_like_ours(api) and not guess_schema(catalog, api, is_api=True)

    return all(map(is_valid, kind.applied))


def _replacement(prim: Prim, site: Site, entry: str) -> Change:
    return Remove(site.address) if entry in prim.kind.applied else SetValue(site.address, entry, "token")


def _likely_instances(prim: Prim, schema: Schema) -> list[str]:
    """List the instance names that the prim's attributes use, else all that fit the prim."""
    catalog = prim.scene.catalog
    owners = (prop.schema.partition(":") for name in prim.opinions for prop in catalog.declarations(name))
    used = [instance for api, _, instance in owners if api == schema.name]
    return list(dict.fromkeys(used or catalog.instances_for(schema.name, prim.kind)))
