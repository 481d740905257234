"""Copies an edit into a live layer, so that OpenUSD recomposes only what it touches."""

from typing import Any

from pxr import Sdf

from newton_lsp.syntax.changes import Patch

_ASIDE = "_newton_lsp_aside"


def copy_patch(source: Any, layer: Any, patch: Patch) -> None:
    """Copy what `patch` names into `layer` from `source`, the layer that the patch's text was parsed into."""
    path = Sdf.Path(patch.owner)
    owner = layer.GetPrimAtPath(path)
    if patch.header:
        _copy_header(source.GetPrimAtPath(path), owner)
    for name in patch.properties:
        target = path.AppendProperty(name)
        old, new = layer.GetPropertyAtPath(target), source.GetPropertyAtPath(target)
        if old and _form(old) != _form(new):
            owner.RemoveProperty(old)
        if new:
            Sdf.CopySpec(source, target, layer, target)
    for name in patch.children:
        target = path.AppendChild(name)
        if layer.GetPrimAtPath(target) and not source.GetPrimAtPath(target):
            del owner.nameChildren[name]
    for index, name in enumerate(patch.order):
        if name in patch.children and source.GetPrimAtPath(target := path.AppendChild(name)):
            is_new = not layer.GetPrimAtPath(target)
            Sdf.CopySpec(source, target, layer, target)
            if is_new and index < len(owner.nameChildren) - 1:
                _move_among_siblings(layer, target, index)
    if patch.children and tuple(owner.nameChildren.keys()) != patch.order:
        owner.nameChildren[:] = [owner.nameChildren[name] for name in patch.order]


def _move_among_siblings(layer: Any, path: Any, index: int) -> None:
    """Move a new prim there by renaming it twice. A plain reordering would have OpenUSD recompose all its siblings."""
    aside, edits = path.ReplaceName(_ASIDE), Sdf.BatchNamespaceEdit()
    edits.Add(path, aside)
    edits.Add(aside, path, index)
    layer.Apply(edits)


def _form(spec: Any) -> object:
    return (type(spec), spec.GetInfo("typeName"), spec.ListInfoKeys()) if spec else None


def _copy_header(new: Any, old: Any) -> None:
    # The orderings are statements of the body, which a header patch does not carry.
    # No patch changes sublayers, and Python cannot read their offsets as a field.
    kept = {"primOrder", "propertyOrder", "subLayers", "subLayerOffsets"}
    keys = set(new.ListInfoKeys()) - kept
    for key in set(old.ListInfoKeys()) - keys - kept:
        old.ClearInfo(key)
    for key in keys:
        if not old.HasInfo(key) or old.GetInfo(key) != new.GetInfo(key):
            old.SetInfo(key, new.GetInfo(key))
