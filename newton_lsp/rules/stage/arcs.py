"""Sublayers, references and payloads that bring in nothing, and other composition errors."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

from newton_lsp.files import needs_other_resolver
from newton_lsp.findings import Finding, Fix, Site
from newton_lsp.rules.registry import STAGE, check, declare
from newton_lsp.rules.repairs import fix
from newton_lsp.rules.reporting import closest, error
from newton_lsp.syntax.address import Address, Part
from newton_lsp.syntax.changes import Remove, SetValue

if TYPE_CHECKING:
    from newton_lsp.stage.prim import Prim
    from newton_lsp.stage.scene import CompositionError, Scene
    from newton_lsp.stage.sites import Arc

MISSING_LAYER = declare(
    "STAGE.001",
    "missing-layer",
    """A sublayer, reference or payload names a file that is missing or cannot be read.

    OpenUSD composes the stage without it, and Newton refuses the whole import. Rules say nothing that depends on the
    missing part. Paths for another resolver (`omniverse://`, `https://`) are not followed and not reported. Folders in
    which to look for paths that do not start with `./` or `../` go into the setting `search-paths`.

    Bad:

    ```usda
    def Xform "robot" (prepend references = @./no-such-file.usda@)
    {
    }
    ```

    Good:

    ```usda
    def Xform "robot" (prepend references = @omniverse://server/robot.usd@)
    {
    }
    ```
    """,
)

COMPOSITION_ERROR = declare(
    "STAGE.002",
    "composition-error",
    """OpenUSD cannot compose this prim or layer stack.

    A reference names a prim that its layer does not have, a referenced layer has no `defaultPrim`, or arcs form a
    cycle. OpenUSD leaves the arc out, and Newton refuses the whole import.

    Bad:

    ```usda
    def Xform "robot" (prepend references = </Templat>)
    {
    }

    class "Template"
    {
    }
    ```

    Good:

    ```usda
    def Xform "robot" (prepend references = </Template>)
    {
    }

    class "Template"
    {
    }
    ```
    """,
)

_NOUNS = {"subLayers": "sublayer", "references": "reference", "payload": "payload"}
_ABOUT_FILES = ("InvalidAssetPath", "InvalidSublayerPath", "MutedAssetPath")
_LAYER = re.compile(r"(?:,@anon:[^@]*@)|@([^@]*)@")


@check(MISSING_LAYER, on=STAGE, partial=True)
def sublayers(root: Prim) -> Iterator[Finding]:
    scene = root.scene
    for layer in scene.graph.layers:
        for arc in scene.sublayers(layer):
            link = scene.graph.links[layer].get(arc.asset)
            if link and link.problem:
                yield _unreadable(scene, arc)
            elif link and layer in scene.layer_stack(link.layer):
                message = f"sublayer {arc.asset} includes this layer in turn, and OpenUSD drops one arc of the cycle"
                yield replace(error(arc.site, message, _removal(arc)), code=COMPOSITION_ERROR)
    yield from _unexplained(root, scene.errors.get("/", []))


@check(MISSING_LAYER, partial=True)
def references(prim: Prim) -> Iterator[Finding]:
    errors = prim.scene.errors.get(prim.path)
    if not errors:
        return
    found = [finding for arc in prim.arcs() if (finding := _judge(prim.scene, arc, errors))]
    yield from found
    yield from _unexplained(prim, [each for each in errors if not (found and each.kind == "UnresolvedPrimPath")])


def _judge(scene: Scene, arc: Arc, errors: list[CompositionError]) -> Finding | None:
    layer = arc.site.layer
    if arc.asset:
        link = scene.graph.links.get(layer, {}).get(arc.asset)
        if link is None or link.problem:
            return link and _unreadable(scene, arc)
        layer = link.layer
    wanted = f"<{arc.target or 'defaultPrim'}>"
    default = scene.metadata("defaultPrim", layer) if layer in scene.graph.layers else None
    wanted_default = not arc.target and default and f"</{default.lstrip('/')}>"
    if not any(e.kind == "UnresolvedPrimPath" and f"{wanted_default or wanted} introduced" in e.text for e in errors):
        return None
    if (arc.target or default) and scene.writes_prim(layer, arc.target or f"/{default.lstrip('/')}"):
        return None
    where = arc.asset or "this layer stack"
    if arc.target:
        message = f"{where} has no prim <{arc.target}>, so the {_NOUNS[arc.key]} brings in nothing"
    elif default:
        message = f'the defaultPrim of {where}, "{default}", does not exist, so the {_NOUNS[arc.key]} brings in nothing'
    else:
        message = f"{where} has no defaultPrim, so the {_NOUNS[arc.key]} brings in nothing; name a prim after the path"
    return replace(error(arc.site, message), code=COMPOSITION_ERROR)


def _unreadable(scene: Scene, arc: Arc) -> Finding:
    link = scene.graph.links[arc.site.layer][arc.asset]
    message = f"{_NOUNS[arc.key]} {arc.asset} {link.problem}"
    meant = _similar_file(os.path.dirname(arc.site.layer), arc.asset) if link.missing else None
    if meant is None:
        return error(arc.site, message + (", so what it should bring in is left out" if link.missing else ""))
    evident = meant.lower() == arc.asset.replace("\\", "/").lower()
    respell = fix(f"Change to {meant}", SetValue(arc.site.address, meant, "asset"), safe=evident)
    return error(arc.site, f"{message}; did you mean {meant}?", respell)


def _similar_file(folder: str, asset: str) -> str | None:
    """An existing path that differs in letter case, as after a move from Windows, or in the file's suffix."""
    if os.path.isabs(asset):
        return None
    parts = []
    for part in asset.replace("\\", "/").split("/"):
        if not os.path.exists(os.path.join(folder, part)):
            try:
                names = os.listdir(folder)
            except (OSError, ValueError):
                return None
            layers = [name for name in names if ".usd" in name.lower() or ".usd" not in part.lower()]
            part = closest(part, layers, 1.0) or closest(part, layers, 1.0, lambda name: name.partition(".")[0]) or ""
        if not part:
            return None
        parts.append(part)
        folder = os.path.join(folder, part)
    return "/".join(parts) if os.path.isfile(folder) else None


def _removal(arc: Arc) -> Fix | None:
    return fix(f"Remove the {_NOUNS[arc.key]}", Remove(arc.site.address))


def _unexplained(prim: Prim, errors: list[CompositionError]) -> Iterator[Finding]:
    """OpenUSD's own words, for errors that are not about one file."""
    for each in errors:
        assets = [asset for asset in _LAYER.findall(each.text) if asset]
        if each.kind not in (*_ABOUT_FILES, "SublayerCycle") and not any(map(needs_other_resolver, assets)):
            text = " ".join(_LAYER.sub(lambda match: os.path.basename(match[1] or ""), each.text).split())
            message = f"OpenUSD cannot compose this: {text[:1].lower()}{text[1:].rstrip('.')}"
            yield replace(error(_arc_site(prim), message), code=COMPOSITION_ERROR)


def _arc_site(prim: Prim) -> Site:
    if prim.parent is None:
        return Site(prim.scene.graph.root, Address("/", Part.METADATA, "relocates"))
    return next((arc.site for arc in prim.arcs()), None) or prim.site()
