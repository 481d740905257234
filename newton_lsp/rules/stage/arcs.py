"""Sublayers, references and payloads that bring in nothing, and other composition errors."""

import os
import re
from collections.abc import Iterator
from dataclasses import replace

from newton_lsp.base.counting import count
from newton_lsp.base.files import needs_format_plugin, needs_other_resolver
from newton_lsp.base.findings import Finding, Fix, Related, Site
from newton_lsp.catalog.engines import Engine
from newton_lsp.physics.target.scene import target_of
from newton_lsp.rules.fixes import fix
from newton_lsp.rules.registry import STAGE, check, declare
from newton_lsp.rules.reporting import error
from newton_lsp.rules.stage.metadata import no_such_default
from newton_lsp.rules.stage.paths import file_meant
from newton_lsp.stage.arcs import named_asset, origin_of, unreadable_arcs
from newton_lsp.stage.protocol import ABSENT_LAYER
from newton_lsp.stage.types import Arc, CompositionError, Prim, Scene
from newton_lsp.syntax.address import Address, Part
from newton_lsp.syntax.changes import Remove, SetValue

MISSING_LAYER = declare(
    "STAGE.001",
    "missing-layer",
    """A sublayer, reference or payload names a file that is missing or cannot be read.

    OpenUSD composes the stage without it, and Newton refuses the whole import. Rules say nothing that depends on the
    missing part. A variable expression is followed to the file that it stands for.

    Paths for another resolver (`omniverse://`, `https://`) are not followed and not reported. Neither is a
    file that exists, in a format that needs a plug-in, such as `.glb`. Folders in which to look for paths that do not
    start with `./` or `../` go into the setting `search-paths`.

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

    A reference names a prim that its layer does not have, a referenced layer has no `defaultPrim`, arcs form a cycle,
    or a variable expression, relocation or layer offset is not valid. OpenUSD leaves that part out, and Newton refuses
    the whole import.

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
_ABOUT_FILES = ("InvalidAssetPath", "InvalidSublayerPath")
_LAYER = re.compile(r"(?:,@anon:[^@]*@)|@([^@]*)@")


@check(MISSING_LAYER, on=STAGE, partial=True)
def sublayers(root: Prim) -> Iterator[Finding]:
    scene = root.scene
    has_cycle = False
    for layer in scene.graph.layers:
        for arc in scene.sublayers(layer):
            link = scene.graph.link(layer, arc.asset)
            if link and link.unreadable:
                yield _unreadable(scene, [arc])
            elif link and layer in scene.layer_stack(link.layer):
                has_cycle = True
                message = f"sublayer {arc.asset} includes this layer in turn, and OpenUSD drops one arc of the cycle"
                yield replace(error(arc.site, message, _removal(arc)), code=COMPOSITION_ERROR)
    errors = scene.errors.get("/", [])
    yield from _explain(root, [each for each in errors if not (has_cycle and each.kind == "SublayerCycle")])


@check(MISSING_LAYER, partial=True)
def references(prim: Prim) -> Iterator[Finding]:
    if errors := prim.scene.errors.get(prim.path):
        yield from _explain(prim, errors)


def _explain(prim: Prim, errors: list[CompositionError]) -> Iterator[Finding]:
    """Give each error a finding where its cause is written: in our words if the cause is known, else in OpenUSD's."""
    scene = prim.scene
    findings: list[Finding] = []
    for each in errors:
        origin = origin_of(scene, each)
        arcs = origin.arcs if origin else []
        unreadable = [arc for arc in arcs if _is_unreadable(scene, arc)]
        if each.kind in _ABOUT_FILES and _is_out_of_our_reach(named_asset(each)) and not unreadable:
            continue
        if empty := [finding for arc in arcs if (finding := _empty_arc(scene, arc, each))]:
            findings += empty
        elif unreadable and each.kind in (*_ABOUT_FILES, "UnresolvedPrimPath"):
            # `sublayers` reports those of sublayers, whether or not the stage uses them.
            files = [(arc.site.layer, arc.asset) for arc in unreadable if arc.key != "subLayers"]
            findings += [_unreadable(scene, unreadable_arcs(scene)[file]) for file in files]
        else:
            findings.append(_in_usds_words(each, origin.site if origin else _arc_site(prim)))
    yield from dict.fromkeys(findings)


def _is_out_of_our_reach(asset: str) -> bool:
    """Return whether the file needs another resolver or a plug-in, or is the one that our pipe's stand-in names."""
    return needs_other_resolver(asset) or needs_format_plugin(asset) or asset.endswith(ABSENT_LAYER)


def _is_unreadable(scene: Scene, arc: Arc) -> bool:
    link = scene.graph.link(arc.site.layer, arc.asset)
    return bool(link and link.unreadable)


def _empty_arc(scene: Scene, arc: Arc, cause: CompositionError) -> Finding | None:
    """Report an arc to a layer that can be read, but does not have the prim."""
    link = scene.graph.link(arc.site.layer, arc.asset)
    layer = link.layer if link else arc.site.layer
    if (arc.asset and not link) or layer not in scene.graph.layers:
        return None
    default = scene.metadata("defaultPrim", layer)
    target = arc.target or (default and f"/{default.lstrip('/')}")
    named = f"<{target or 'defaultPrim'}> introduced"
    if cause.kind != "UnresolvedPrimPath" or named not in cause.text:
        return None
    if target and scene.writes_prim(layer, target):
        return None
    if default and not arc.target:
        return replace(no_such_default(scene, layer), related=(Related(arc.site, f"this {_NOUNS[arc.key]} is empty"),))
    reason = f"has no prim <{target}>" if target else "has no defaultPrim, and no prim is named after the path"
    effect = f"the {_NOUNS[arc.key]} brings in nothing"
    if Engine.NEWTON in target_of(scene).allowed_engines:
        effect += " and Newton refuses the whole stage"
    message = f"{arc.asset or 'this layer stack'} {reason}, so {effect}; correct or remove it"
    return replace(error(arc.site, message, _removal(arc)), code=COMPOSITION_ERROR, cause=f"{arc.asset} has no prim")


def _unreadable(scene: Scene, arcs: list[Arc]) -> Finding:
    arc, others = arcs[0], arcs[1:]
    link = scene.graph.links[arc.site.layer][arc.asset]
    evaluated = f", which is {os.path.basename(link.layer)}," if arc.asset.startswith("`") else ""
    message = f"{_NOUNS[arc.key]} {arc.asset}{evaluated} {link.unreadable}"
    meant = file_meant(os.path.dirname(arc.site.layer), arc.asset) if link.missing else None
    respell = None
    if meant:
        changes = (SetValue(each.site.address, meant, "asset") for each in arcs)
        respell = fix(
            f"Change to {meant}", *changes, safe=meant.lower() == arc.asset.replace("\\", "/").lower(), restores=arc.key
        )
        case = ", as Linux heeds letter case" if meant.lower() == arc.asset.lower() else ""
        message += f"{case}; did you mean {meant}?"
    elif link.missing:
        message += ", so what it should bring in is left out"
    if others:
        message += f" (here and in {count(len(others), 'other place')})"
    finding = error(arc.site, message, respell, related=[Related(each.site, "also here") for each in others[:10]])
    return replace(finding, is_unread=not link.missing)


def _removal(arc: Arc) -> Fix | None:
    return fix(f"Remove the {_NOUNS[arc.key]}", Remove(arc.site.address))


def _in_usds_words(cause: CompositionError, site: Site) -> Finding:
    text = " ".join(_LAYER.sub(lambda match: os.path.basename(match[1] or ""), cause.text).split())
    message = f"OpenUSD cannot compose this: {text[:1].lower()}{text[1:].rstrip('.')}"
    return replace(error(site, message), code=MISSING_LAYER if cause.kind in _ABOUT_FILES else COMPOSITION_ERROR)


def _arc_site(prim: Prim) -> Site:
    if prim.parent is None:
        return Site(prim.scene.graph.root, Address("/", Part.METADATA, "relocates"))
    sites = [*(arc.site for arc in prim.arcs()), prim.site()]
    known = (site for site in sites if site.layer in prim.scene.graph.layers)
    return next(known, None) or _arc_site(prim.parent)
