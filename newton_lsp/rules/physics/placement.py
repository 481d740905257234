"""Physics APIs on a kind of prim that they are not meant for."""

from collections.abc import Iterator

from newton_lsp.base.findings import Finding
from newton_lsp.physics.attributes.declarations import misfits
from newton_lsp.physics.mechanisms.mechanism import BODY
from newton_lsp.rules.fixes import removal
from newton_lsp.rules.registry import rule
from newton_lsp.rules.reporting import join, warning
from newton_lsp.stage.types import Prim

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
    # One finding, on the body if there is one, stands for all the misplaced APIs.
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
