"""What `diff` asks the stage worker about one version of an asset. It runs no rules, and keeps no stage open."""

from dataclasses import replace
from functools import cache

from newton_lsp.base.files import mapped_path, needs_format_plugin, needs_other_resolver
from newton_lsp.base.settings import Options
from newton_lsp.lab.opening import layers_with_configs
from newton_lsp.physics.diff.data import Variant, Version
from newton_lsp.physics.diff.version import read_version
from newton_lsp.stage.doubt import BlankedSpecs
from newton_lsp.stage.layers import LayerGraph
from newton_lsp.stage.protocol import NamedLayer
from newton_lsp.workers.checker.alternatives import described
from newton_lsp.workers.checker.asset import Asset


class VersionReader:
    """Each public method is a request, as with `Session`."""

    def __init__(self) -> None:
        self._layers = layers_with_configs()

    def version(self, root: str, options: Options, expanded: frozenset[str] = frozenset()) -> Version | str:
        """Return the physics of the asset with this root layer, or why that layer cannot be read.

        The repeats at the `expanded` paths are read in full.
        """
        graph = self._graph(root, options)
        if graph.unreadable:
            return graph.unreadable
        asset = Asset(self._layers, root, options, BlankedSpecs(), partial=False, with_facts=False)
        try:
            asset.main.scene.expand(expanded)
            variants = {
                Variant(made[-1].path, described(made)): read_version(scene, prims)
                for made, scene, prims in asset.variant_scenes()
            }
            return replace(read_version(asset.main.scene), variants=variants, variants_left_out=asset.variants_left_out)
        finally:
            asset.close()

    def named_layers(self, root: str, options: Options) -> list[NamedLayer]:
        """List each sublayer, reference and payload of an asset, those of unselected variants too."""
        graph = self._graph(root, options)
        named = [NamedLayer(graph.root, path, path, None, is_damaged=False) for path in sorted(graph.sources)]
        for name, assets in graph.assets.items():
            for asset in assets:
                if link := graph.link(name, asset) or graph.link(name, mapped_path(asset, options.path_map) or ""):
                    # A package that lacks a layer gives the same error as one in which it is damaged.
                    is_damaged = bool(link.unreadable) and not link.missing and not link.layer.endswith("]")
                    named.append(NamedLayer(name, asset, link.layer, link.unreadable, is_damaged))
                elif needs_other_resolver(asset):
                    named.append(NamedLayer(name, asset, None, "needs another resolver", is_damaged=False))
                elif needs_format_plugin(asset):
                    named.append(NamedLayer(name, asset, None, "needs a file format plug-in", is_damaged=False))
        return named

    def _graph(self, root: str, options: Options) -> LayerGraph:
        self._layers.refresh()
        return self._layers.graph(root, options)


@cache
def _reader() -> VersionReader:
    return VersionReader()


def call(method: str, *arguments: object) -> object:
    """Call a method of this process's reader, for `StageClient.version_reader`."""
    return getattr(_reader(), method)(*arguments)
