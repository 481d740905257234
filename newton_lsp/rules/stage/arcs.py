"""Sublayers, references and payloads that bring in nothing, and other composition errors."""

import os
import re
from collections.abc import Iterator
from dataclasses import replace

from newton_lsp.base.counting import count
from newton_lsp.base.files import needs_other_resolver
from newton_lsp.base.findings import Finding, Fix, Related, Site
from newton_lsp.catalog.spelling import closest
from newton_lsp.rules.fixes import fix
from newton_lsp.rules.registry import STAGE, check, declare
from newton_lsp.rules.reporting import error
from newton_lsp.rules.stage.metadata import no_such_default
from newton_lsp.stage.arcs import unreadable_arcs
from newton_lsp.stage.types import Arc, CompositionError, Prim, Scene
from newton_lsp.syntax.address import Address, Part
from newton_lsp.syntax.changes import Remove, SetValue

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
_ABOUT_TARGETS = ("UnresolvedPrimPath", "ArcCycle")
_LAYER = re.compile(r"(?:,@anon:[^@]*@)|@([^@]*)@")


@check(MISSING_LAYER, on=STAGE, partial=True)
def sublayers(root: Prim) -> Iterator[Finding]:
    scene = root.scene
    for layer in scene.graph.layers:
        for arc in scene.sublayers(layer):
            link = scene.graph.link(layer, arc.asset)
            if link and link.unreadable:
                yield _unreadable(scene, [arc])
            elif link and layer in scene.layer_stack(link.layer):
                message = f"sublayer {arc.asset} includes this layer in turn, and OpenUSD drops one arc of the cycle"
                yield replace(error(arc.site, message, _removal(arc)), code=COMPOSITION_ERROR)
    yield from _unexplained(root, scene.errors.get("/", []))


@check(MISSING_LAYER, partial=True)
def references(prim: Prim) -> Iterator[Finding]:
    errors = prim.scene.errors.get(prim.path)
    if not errors:
        return
    explained = False
    for arc in prim.arcs():
        same_file = unreadable_arcs(prim.scene).get((arc.site.layer, arc.asset), [])
        finding = None if same_file else _empty_arc(prim.scene, arc, errors)
        explained = explained or bool(same_file or finding)
        if same_file and arc == same_file[0]:
            yield _unreadable(prim.scene, same_file)
        elif finding:
            yield finding
    yield from _unexplained(prim, [each for each in errors if not (explained and each.kind in _ABOUT_TARGETS)])


def _empty_arc(scene: Scene, arc: Arc, errors: list[CompositionError]) -> Finding | None:
    """Report an arc to a layer that can be read, but does not have the prim."""
    link = scene.graph.link(arc.site.layer, arc.asset)
    layer = link.layer if link else arc.site.layer
    if (arc.asset and not link) or layer not in scene.graph.layers:
        return None
    default = scene.metadata("defaultPrim", layer)
    target = arc.target or (default and f"/{default.lstrip('/')}")
    named = f"<{target or 'defaultPrim'}> introduced"
    if not any(each.kind == "UnresolvedPrimPath" and named in each.text for each in errors):
        return None
    if target and scene.writes_prim(layer, target):
        return None
    if default and not arc.target:
        return replace(no_such_default(scene, layer), related=(Related(arc.site, f"this {_NOUNS[arc.key]} is empty"),))
    reason = f"has no prim <{target}>" if target else "has no defaultPrim, and no prim is named after the path"
    message = f"{arc.asset or 'this layer stack'} {reason}, so the {_NOUNS[arc.key]} brings in nothing"
    return replace(error(arc.site, message), code=COMPOSITION_ERROR)


def _unreadable(scene: Scene, arcs: list[Arc]) -> Finding:
    arc, others = arcs[0], arcs[1:]
    link = scene.graph.links[arc.site.layer][arc.asset]
    message = f"{_NOUNS[arc.key]} {arc.asset} {link.unreadable}"
    meant = _similar_file(os.path.dirname(arc.site.layer), arc.asset) if link.missing else None
    respell = None
    if meant:
        changes = (SetValue(each.site.address, meant, "asset") for each in arcs)
        respell = fix(f"Change to {meant}", *changes, safe=meant.lower() == arc.asset.replace("\\", "/").lower())
        message += f"; did you mean {meant}?"
    elif link.missing:
        message += ", so what it should bring in is left out"
    if others:
        message += f" (here and in {count(len(others), 'other place')})"
    return error(arc.site, message, respell, related=[Related(each.site, "also here") for each in others[:10]])


def _similar_file(folder: str, asset: str) -> str | None:
    """Find an existing path that differs in letter case, as after a move from Windows, or in the file's suffix."""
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
    """Report the errors that are not about one file, in OpenUSD's own words."""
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
