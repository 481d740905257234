"""A Newton API on a prim of the wrong type, which each SimReady requirement reports for its own APIs."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from newton_lsp.findings import Finding
from newton_lsp.rules.repairs import Edit, fix
from newton_lsp.rules.reporting import error

if TYPE_CHECKING:
    from newton_lsp.stage.prim import Prim


def misplaced(prim: Prim, api: str, home: str) -> Iterator[Finding]:
    """A finding if `api` is listed on a prim that it does not fit. `home` says where it belongs: "a joint"."""
    if api in prim.kind.applied and prim.has_known_type and not prim.scene.catalog.fits(api, prim.kind):
        site = prim.api_site(api)
        edit = Edit(prim, site)
        names = [name for name in prim.opinions if name in prim.scene.catalog.kind("", (api,)).properties]
        own = [name for name in names if name.startswith("newton:")]
        yield error(
            site,
            f"{api} is on {prim.described}, where Newton does not read it; move it to {home}",
            fix(f"Remove {api}{' and its attributes' if own else ''}", edit.unapply(api), *map(edit.remove, own)),
        )
