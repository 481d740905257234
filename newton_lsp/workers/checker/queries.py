"""What the editor asks OpenUSD about layers that have no text."""

from typing import Any

from pxr import Sdf, Tf

from newton_lsp.base.settings import Options
from newton_lsp.stage.layers import Layers

_KEPT = frozenset(
    {
        *("specifier", "typeName", "defaultPrim", "subLayers", "subLayerOffsets", "primOrder"),
        *("references", "payload", "inheritPaths", "specializes", "relocates", "layerRelocates"),
        *("targetPaths", "connectionPaths"),
    }
)


def skeleton(layers: Layers, path: str, options: Options) -> str | None:
    """Return a layer as text with only its specs, arcs and paths, or None if it cannot be read."""
    graph = layers.graph(path, options, deep=False)
    if graph.unreadable:
        return None
    bare, root = Sdf.Layer.CreateAnonymous("skeleton.usda"), Sdf.Path.absoluteRootPath
    try:
        Sdf.CopySpec(graph.layers[graph.root], root, bare, root, _is_kept, lambda *_: True)
        # Only OpenUSD knows where an asset path leads inside a package.
        for asset, link in graph.links[graph.root].items():
            bare.UpdateCompositionAssetDependency(asset, link.layer)
        return str(bare.ExportToString())
    except Tf.ErrorException:
        return None


def _is_kept(_kind: Any, field: str, layer: Any, path: Any, *_: Any) -> bool:
    if field == "default":
        return bool(layer.GetAttributeAtPath(path).typeName.scalarType == Sdf.ValueTypeNames.PathExpression)
    return field in _KEPT
