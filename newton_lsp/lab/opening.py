"""Layers in which a config can be a root."""

from newton_lsp.base.settings import Options
from newton_lsp.stage.layers import LayerGraph, Layers


def layers_with_configs() -> Layers:
    return Layers(_config_graph)


def _config_graph(layers: Layers, root: str, options: Options) -> LayerGraph:
    from newton_lsp.lab.layers import config_graph  # A check without configs does not pay for this import.

    return config_graph(layers, root, options)
