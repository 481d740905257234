"""Finds where a stronger root layer must write to override one spec of a prim, and no more than that spec does."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from pxr import Pcp, Sdf

from newton_lsp.stage.live_scene import LiveScene
from newton_lsp.stage.protocol import SpecKey
from newton_lsp.stage.scene import Prim

_NOT_FOR_A_NEW_ROOT = ("subLayers", "subLayerOffsets", "documentation", "comment", "customLayerData", "layerRelocates")


class Place(NamedTuple):
    path: str
    """The prim's path on the stage, inside each variant that the spec comes through."""
    variant_sets: tuple[tuple[str, str], ...]
    """The sets that only a referenced layer lists, so that the root layer must too, each after its owner's path."""


def prims_and_places(scene: LiveScene, spec: SpecKey) -> Iterator[tuple[Prim, Place]]:
    """Yield each prim that a spec is part of, or would be once it was written, with the place that overrides it."""
    written, names = Sdf.Path(spec.path), ""
    layer = scene.graph.layers.get(spec.layer)
    while layer and not layer.GetPrimAtPath(written):
        written, names = written.GetParentPath(), f"/{written.name}{names}"
    ancestor = SpecKey(spec.layer, str(written))
    for above in scene.by_spec.get(ancestor, ()):
        if prim := scene.prim(above.path + names):
            place = _place_of(above, ancestor)
            yield prim, place._replace(path=(place.path + names).replace("}/", "}"))


def _place_of(prim: Prim, spec: SpecKey) -> Place:
    layer, path = prim.scene.sdf_layers[spec.layer], Sdf.Path(spec.path)
    root = prim.usd.GetPrimIndex().rootNode
    chain = next(each for each in _chains(root) if each[-1].path == path and layer in each[-1].layerStack.layers)
    variants = [node for node in chain if node.arcType == Pcp.ArcTypeVariant]
    names = prim.path.split("/")[1:]
    place, unlisted = Sdf.Path.absoluteRootPath, []
    for depth, name in enumerate(names, 1):
        place = place.AppendChild(name)
        for node in variants:
            if len(names) - node.GetDepthBelowIntroduction() == depth:
                variant_set, variant = node.GetPathAtIntroduction().GetVariantSelection()
                if not _lists(root.layerStack.layers, place, variant_set):
                    unlisted.append((str(place), variant_set))
                place = place.AppendVariantSelection(variant_set, variant)
    return Place(str(place), tuple(unlisted))


def instances_above(prim: Prim) -> Iterator[Place]:
    """Yield where to say `instanceable = false`, for each instance that would ignore an override of the prim."""
    layers = prim.scene.sdf_layers
    for instance in (each for each in prim.ancestors() if each.usd.IsInstance()):
        specs = (key for key in instance.specs if layers[key.layer].GetPrimAtPath(key.path).HasInstanceable())
        yield _place_of(instance, next(specs))


def target_on_stage(prim: Prim, spec: SpecKey, target: str) -> str | None:
    """Return the path on the stage of a target that the spec spells, or None if it does not come along."""
    written, composed = Sdf.Path(spec.path).StripAllVariantSelections(), Sdf.Path(prim.path)
    written, composed = written.RemoveCommonSuffix(composed)
    return str(Sdf.Path(target).ReplacePrefix(written, composed)) if Sdf.Path(target).HasPrefix(written) else None


def header_over(layer: Any, asset_path: str) -> str:
    """Return the text of a root layer that sublayers this one. It copies the metadata that counts only in a root."""
    over = Sdf.Layer.CreateAnonymous("over.usda")
    for key in layer.pseudoRoot.ListInfoKeys():
        if key not in _NOT_FOR_A_NEW_ROOT:
            over.pseudoRoot.SetInfo(key, layer.pseudoRoot.GetInfo(key))
    over.subLayerPaths.append(asset_path)
    return str(over.ExportToString()).rstrip() + "\n"


def _chains(node: Any) -> Iterator[list[Any]]:
    """Yield the way from this node to each below it, strongest first."""
    yield [node]
    for child in node.children:
        yield from ([node, *chain] for chain in _chains(child))


def _lists(layers: Any, path: Any, variant_set: str) -> bool:
    specs = filter(None, (layer.GetPrimAtPath(path) for layer in layers))
    return any(variant_set in spec.variantSetNameList.GetAppliedItems() for spec in specs)
