"""Writes the listing of a binary layer: its USDA text, without the long arrays."""

import re
from typing import Any

from pxr import Sdf, Tf

from newton_lsp.base.settings import Options
from newton_lsp.stage.layers import Layers

_LONGEST = 32
"""An array, or a table of time samples, with more entries than this is left out."""
_REMARK = "# This is the read-only text of a binary layer. Fixes are written to an override layer."
# Sdf writes no comments, so each remark goes in as the spec's `comment` field, and is made a comment afterwards.
_MARK = "newton-lsp listing: "
_ONLY_FIELD = re.compile(rf' \(\n\s*"{_MARK}([^"]*)"\n\s*\)')
_FIELD = re.compile(rf'"{_MARK}([^"]*)"')


def listing(layers: Layers, path: str, options: Options) -> str | None:
    """Return the listing, or None if the layer cannot be read."""
    graph = layers.graph(path, options, deep=False)
    if graph.unreadable:
        return None
    copy, root = Sdf.Layer.CreateAnonymous("listing.usda"), Sdf.Path.absoluteRootPath
    remarks: dict[Any, str] = {}

    def is_kept(_kind: Any, field: str, layer: Any, spec_path: Any, *_: Any) -> bool:
        if remark := _why_left_out(field, layer, spec_path):
            remarks[spec_path] = remark
        return not remark

    try:
        Sdf.CopySpec(graph.layers[graph.root], root, copy, root, is_kept, lambda *_: True)
        for spec_path, remark in remarks.items():
            copy.GetAttributeAtPath(spec_path).comment = _MARK + remark
        for asset, link in graph.links[graph.root].items():
            if link.layer.endswith("]"):  # Only OpenUSD knows where an asset path leads inside a package.
                copy.UpdateCompositionAssetDependency(asset, link.layer)
        header, _, rest = copy.ExportToString().partition("\n")
    except Tf.ErrorException:
        return None
    return f"{header}\n{_REMARK}\n" + _FIELD.sub(r"# \1", _ONLY_FIELD.sub(r"  # \1", rest))


def _why_left_out(field: str, layer: Any, path: Any) -> str | None:
    attribute = layer.GetAttributeAtPath(path) if field in ("default", "timeSamples") else None
    if not attribute:
        return None
    if field == "timeSamples":
        samples = layer.GetNumTimeSamplesForPath(path)
        is_long = samples > _LONGEST or attribute.typeName.isArray
        return f"its time samples, {samples:,} in all, are left out" if is_long else None
    value = attribute.default if attribute.typeName.isArray else ()
    length = len(value) if hasattr(value, "__len__") else 0  # A blocked value has no length.
    return f"{length:,} values are left out" if length > _LONGEST else None
