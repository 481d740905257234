"""Traces OpenUSD's composition errors back to the sublayers, references and payloads that cause them."""

import re
from typing import NamedTuple

from newton_lsp.base.files import real_path
from newton_lsp.base.findings import Site
from newton_lsp.stage.derived import per_scene
from newton_lsp.stage.sites import spec_arcs, sublayer_arcs
from newton_lsp.stage.types import Arc, CompositionError, Scene
from newton_lsp.syntax.address import Address, Part

# Python sees no more of an error than its text. These are the ways in which the text names a layer and a spec.
_PLACES = [
    re.compile(pattern)
    for pattern in (
        r"(?:introduced by|authored at) @(?P<layer>.*?)@<(?P<path>/[^>]*)>",
        r"(?m)^@(?P<layer>.*?)@(?:,@anon:.*@)?<(?P<path>/[^>]*)>\n(?:which )?CANNOT",
        r"for \w+ at (?P<path>/\S*) in @(?P<layer>.*?)@:",
        r"The layer @(?P<layer>.*?)@ has an invalid opinion at the relocation source path <(?P<path>[^>]*)>",
        r"(?:of layer|for sublayer in) @(?P<layer>.*?)@[:;.](?P<path>)",
    )
]
_FIELDS = {
    "` for variant ": "variants",
    "CANNOT inherit": "inherits",
    "CANNOT specialize": "specializes",
    " authored at ": "relocates",
}
"""The metadata field that is at fault when the text has these words. Otherwise it is an arc to a layer or a prim."""
_ASSET = re.compile(r"(?:asset|sublayer|for) @(.*?)@[ <]|expression (`.*`) for")


class Origin(NamedTuple):
    """Where the cause of a composition error is written."""

    site: Site
    arcs: list[Arc]
    """The arcs of that spec, or only those to the file that the error names."""


def named_asset(error: CompositionError) -> str:
    """Return the file or the variable expression that an error is about, or "" if it names none."""
    match = _ASSET.search(error.text)
    return (match[1] or match[2] or "") if match else ""


def origin_of(scene: Scene, error: CompositionError) -> Origin | None:
    """Return the place that an error names, or None if it names none in a layer of the graph."""
    place = next(filter(None, (pattern.search(error.text) for pattern in _PLACES)), None)
    if not place:
        return None
    layers = scene.graph.layers
    layer = next((name for name in layers if layers[name].identifier == place["layer"]), real_path(place["layer"]))
    path = place["path"] or "/"
    spec = layers[layer].GetPrimAtPath(path) if layer in layers else None
    if not spec:
        return None
    for words, field in _FIELDS.items():
        if words in error.text:
            return Origin(Site(layer, Address(path, Part.METADATA, field)), [])
    arcs = list(sublayer_arcs(layer, layers[layer]) if path == "/" else spec_arcs(layer, spec))
    arcs = [arc for arc in arcs if _leads_to(scene, arc, named_asset(error))] or arcs
    return Origin(arcs[0].site if arcs else Site(layer, Address(path)), arcs)


def _leads_to(scene: Scene, arc: Arc, asset: str) -> bool:
    link = scene.graph.link(arc.site.layer, arc.asset)
    return arc.asset == asset or bool(link and asset and link.layer == real_path(asset))


@per_scene
def unreadable_arcs(scene: Scene) -> dict[tuple[str, str], list[Arc]]:
    """Group the broken arcs by layer and asset path, so that a file that many prims refer to is missing only once."""
    broken: dict[tuple[str, str], dict[Arc, None]] = {}
    for error in dict.fromkeys(error for errors in scene.errors.values() for error in errors):
        origin = origin_of(scene, error)
        for arc in origin.arcs if origin else ():
            link = scene.graph.link(arc.site.layer, arc.asset)
            if link and link.unreadable and arc.key != "subLayers":
                broken.setdefault((arc.site.layer, arc.asset), {})[arc] = None
    return {file: list(arcs) for file, arcs in broken.items()}
