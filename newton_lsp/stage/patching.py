"""Copies an edit into a live layer, so that OpenUSD recomposes only what it touches."""

from typing import Any

from pxr import Sdf

from newton_lsp.syntax.changes import Patch


def copy_patch(source: Any, layer: Any, patch: Patch) -> None:
    """Copy what `patch` names into `layer` from `source`, the layer that the patch's text was parsed into."""
    path = Sdf.Path(patch.owner)
    owner = layer.GetPrimAtPath(path)
    if patch.header:
        _copy_header(source.GetPrimAtPath(path), owner)
    for name in patch.properties:
        target = path.AppendProperty(name)
        if old := layer.GetPropertyAtPath(target):
            owner.RemoveProperty(old)
        if source.GetPropertyAtPath(target):
            Sdf.CopySpec(source, target, layer, target)
    for name in patch.children:
        target = path.AppendChild(name)
        if source.GetPrimAtPath(target):
            Sdf.CopySpec(source, target, layer, target)
        elif layer.GetPrimAtPath(target):
            del owner.nameChildren[name]
    if patch.children and tuple(owner.nameChildren.keys()) != patch.order:
        owner.nameChildren[:] = [owner.nameChildren[name] for name in patch.order]


def _copy_header(new: Any, old: Any) -> None:
    # The orderings are statements of the body, which a header patch does not carry.
    kept = {"primOrder", "propertyOrder"}
    keys = set(new.ListInfoKeys()) - kept
    for key in set(old.ListInfoKeys()) - keys - kept:
        old.ClearInfo(key)
    for key in keys:
        if not old.HasInfo(key) or old.GetInfo(key) != new.GetInfo(key):
            old.SetInfo(key, new.GetInfo(key))
