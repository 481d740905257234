"""A Newton API on a prim of the wrong type, which each SimReady requirement reports for its own APIs."""

from collections.abc import Iterator

from newton_lsp.base.findings import Finding
from newton_lsp.physics.attributes.declarations import misfits
from newton_lsp.rules.fixes import removal
from newton_lsp.rules.reporting import error
from newton_lsp.stage.types import Prim


def misplaced(prim: Prim, api: str, home: str) -> Iterator[Finding]:
    """Report `api` if it is listed on a prim that it does not fit. `home` says where it belongs: "a joint".

    PHYSICS.BODY.002 reports most of these instead, except under the `simready` profile, which has its own codes.
    """
    catalog = prim.scene.catalog
    if api not in prim.kind.applied or not prim.has_known_type or catalog.fits(api, prim.kind):
        return
    left_to_physics = api in misfits(catalog, prim.kind) or (
        not prim.type and catalog.fits(api, catalog.kind("Xform", ()))
    )
    if prim.scene.options.profile == "simready" or not left_to_physics:
        site = prim.api_site(api)
        message = f"{api} is on {prim.described}, which it is not meant for; move it to {home}, or remove it"
        yield error(site, message, removal(prim, site, [api]))
