"""The layers that stages are made of: unsaved buffers in place of their files, and files opened with care."""

import itertools
import os
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeAlias

from pxr import Ar, Sdf, Tf, Usd

from newton_lsp.base.files import (
    Stamp,
    file_and_config,
    file_of,
    is_python,
    mapped_path,
    needs_format_plugin,
    needs_other_resolver,
    real_path,
    special_kind,
    stamp_of,
)
from newton_lsp.base.progress import progress
from newton_lsp.base.settings import Options
from newton_lsp.catalog.plugins import register_schemas
from newton_lsp.stage.patching import copy_patch
from newton_lsp.stage.protocol import ABSENT_LAYER, ConfigLayer, ReadError
from newton_lsp.stage.read_errors import UnreadableLayer, explain_unreadable, read_error_of
from newton_lsp.stage.reading import new_layer, parse_layer
from newton_lsp.syntax.changes import Patch

# Stands in for a pipe or device, which would hang USD.
_STAND_IN = f"#usda 1.0\n(subLayers = [@./{ABSENT_LAYER}@])\n"
_retirements = itertools.count()
_Variables: TypeAlias = dict[str, Any]


class LayerLink(NamedTuple):
    """Where an asset path of a sublayer, reference or payload leads."""

    layer: str
    unreadable: str | None = None
    """Why it cannot be read, worded to follow the asset's name: "is a named pipe"."""
    missing: bool = False


@dataclass(slots=True)
class LayerGraph:
    """Every layer that a root can bring in, through unselected variants too."""

    root: str
    context: Any
    layers: dict[str, Any] = field(default_factory=dict)
    """Sdf layers by real path."""
    links: dict[str, dict[str, LayerLink]] = field(default_factory=dict)
    """For each layer, its asset paths as authored. Those that need another resolver or a plug-in are left out."""
    assets: dict[str, list[str]] = field(default_factory=dict)
    """For each layer, all of its asset paths as authored, in order."""
    identifiers: set[str] = field(default_factory=set)
    unreadable: str | None = None
    """Why the root itself cannot be read."""
    config: ConfigLayer | None = None
    """It is set if the root was made of a config, even one that has no asset."""
    sources: frozenset[str] = frozenset()
    """The files that such a root was made from, and those that would change it if they existed."""

    @property
    def names(self) -> frozenset[str]:
        return self.sources.union([self.root], (link.layer for links in self.links.values() for link in links.values()))

    def link(self, layer: str, asset: str) -> LayerLink | None:
        """Where an asset path of a layer leads. None for an empty one, or one for another resolver."""
        return self.links.get(layer, {}).get(asset)


class _File(NamedTuple):
    layer: Any
    link: LayerLink
    stamp: Stamp


def name_of(layer: Any) -> str:
    """The real path by which findings know a layer."""
    name: str = layer.realPath or layer.identifier
    return real_path(name.removesuffix(".usda") if file_and_config(name)[1] else name)


def _identifier_of(path: str) -> str:
    """Return the name that Sdf knows a text by. That of a config's layer needs the suffix of its format."""
    return f"{path}.usda" if file_and_config(path)[1] else path


class Layers:
    def __init__(self, config_graph: Callable[["Layers", str, Options], LayerGraph] | None = None) -> None:
        """`config_graph` makes the graph of a root that names an Isaac Lab config."""
        register_schemas()
        if sys.platform == "win32":  # A binary layer that stayed mapped could not be exported again.
            Sdf.Layer.SetDetachedLayerRules(Sdf.Layer.DetachedLayerRules().IncludeAll())
        self._config_graph = config_graph
        self._python: dict[str, str] = {}
        """The text of each Python file that is open."""
        self._config_texts: dict[str, str] = {}
        self._mapped: dict[tuple[str, str], str] = {}
        """For a layer and a local path that `path-map` has put in it, the asset path as it is authored."""
        self._buffers: dict[str, list[Any]] = {}
        """The Sdf layer of each buffer, followed by its copies under the names of symbolic links."""
        self._files: dict[str, _File] = {}

    def set_text(self, path: str, text: str) -> None:
        """Put `text` in place of the file, for stages that are opened from now on. Raises `UnreadableLayer`."""
        if is_python(path) and not file_and_config(path)[1]:
            self._python[path] = text
            return
        layer = parse_layer(text, path)
        self.drop(path)
        self._forget(path)
        if old := Sdf.Layer.Find(_identifier_of(path)):
            _retire(old)
        layer.identifier = _identifier_of(path)
        self._buffers[path] = [layer]

    def set_config_text(self, path: str, text: str) -> None:
        """Keep the layer that was made of a config. The same text keeps the same layer, which a stage may still use."""
        if self._config_texts.get(path) != text:
            self.set_text(path, text)
            self._config_texts[path] = text

    def unsaved_python(self, path: str) -> str | None:
        return self._python.get(path)

    def watch(self, paths: Iterable[str]) -> None:
        """Have `refresh` notice when one of these files, which are no layers, changes."""
        for path in paths:
            self._files.setdefault(path, _File(None, LayerLink(path), stamp_of(file_of(path))))

    def patch(self, path: str, patch: Patch, source: Any) -> None:
        """Copy what `patch` names from `source`, its parsed text, into the buffer."""
        with Sdf.ChangeBlock():
            for layer in self._buffers[path]:
                copy_patch(source, layer, patch)

    def is_buffer(self, path: str) -> bool:
        return path in self._buffers or path in self._python

    def drop(self, path: str) -> None:
        """Discard the buffer of `path`, so that stages read the file on disk again."""
        self._python.pop(path, None)
        self._config_texts.pop(path, None)
        for layer in self._buffers.pop(path, ()):
            _retire(layer)

    def refresh(self) -> set[str]:
        """Forget the files that changed on disk, so that new stages read them again, and return their real paths."""
        changed = {file.link.layer for file in self._files.values() if stamp_of(file_of(file.link.layer)) != file.stamp}
        for path in changed:
            self._forget(path)
        return changed

    def keep_only(self, identifiers: set[str]) -> None:
        """Release the files that no graph needs."""
        self._files = {identifier: file for identifier, file in self._files.items() if identifier in identifiers}
        for path in self._config_texts.keys() - identifiers:
            self.drop(path)

    def graph(self, root: str, options: Options | None = None, deep: bool = True) -> LayerGraph:
        """Open `root` and all that it names. Composing afterwards touches no file that was not vetted here."""
        if self._config_graph and file_and_config(root)[1]:
            return self._config_graph(self, root, options or Options())
        return self.open_graph(root, options or Options(), deep)

    def open_graph(self, root: str, options: Options, deep: bool = True) -> LayerGraph:
        """Do what `graph` does, for a root that is a layer already."""
        graph = LayerGraph(real_path(root), Ar.ResolverContext(Ar.DefaultResolverContext(list(options.search_paths))))
        with Ar.ResolverContextBinder(graph.context):
            layer, link = self._open(root, graph)
            graph.unreadable = link.unreadable
            pending = [] if link.unreadable else [(link.layer, layer, dict(layer.expressionVariables))]
            while pending:
                name, layer, variables = pending.pop()
                if name not in graph.layers and (deep or not graph.layers):
                    assets = self._asset_paths(name, layer, options.path_map if deep else None)
                    graph.layers[name], graph.links[name], graph.assets[name] = layer, {}, list(assets)
                    pending.extend(self._follow(name, assets.values(), variables, graph))
        return graph

    def _asset_paths(self, name: str, layer: Any, path_map: Sequence[tuple[str, str]] | None) -> dict[str, str]:
        """Map each asset path of a layer, as it is authored, to the one that OpenUSD is to follow.

        OpenUSD cannot be told where a remote path leads, so the local one takes its place in the layer in memory.
        """
        paths = {}
        for current in sorted(filter(None, layer.GetCompositionAssetDependencies())):
            authored = self._mapped.get((name, current), current)
            paths[authored] = current
            if path_map is not None:
                local = mapped_path(authored, path_map)
                paths[authored] = wanted = local if local and os.path.isfile(local) else authored
                if wanted != current:
                    layer.UpdateCompositionAssetDependency(current, wanted)
                    self._mapped[name, wanted] = authored
        return paths

    def _follow(
        self, name: str, assets: Iterable[str], variables: _Variables, graph: LayerGraph
    ) -> Iterator[tuple[str, Any, _Variables]]:
        """Open the layers that a layer names, and yield each with the expression variables that hold in it."""
        layer = graph.layers[name]
        for asset in assets:
            path = _evaluate(asset, variables)
            if path and not needs_other_resolver(path):
                child, link = self._open(Sdf.ComputeAssetPathRelativeToLayer(layer, path), graph)
                if needs_format_plugin(path) and not link.missing:
                    continue
                graph.links[name][asset] = link
                if not link.unreadable:
                    # Only the top of a layer stack sets variables, and the stack that refers to it overrides them.
                    own = {} if asset in layer.subLayerPaths else dict(child.expressionVariables)
                    yield link.layer, child, own | variables

    def _open(self, identifier: str, graph: LayerGraph) -> tuple[Any, LayerLink]:
        plain = Sdf.Layer.SplitIdentifier(identifier)[0]
        resolved = Ar.GetResolver().Resolve(plain).GetPathString() or plain
        path = real_path(resolved)
        if copies := self._buffers.get(path):
            return _alias(copies, _identifier_of(resolved)), LayerLink(path)
        graph.identifiers.add(resolved)
        if resolved not in self._files:
            self._files[resolved] = _read(identifier, resolved, path)
        return self._files[resolved][:2]

    def _forget(self, path: str) -> None:
        self._files = {identifier: file for identifier, file in self._files.items() if file.link.layer != path}


def compose(graph: LayerGraph, session: Any = None) -> Any:
    if graph.unreadable:
        raise UnreadableLayer(ReadError(f"the file {graph.unreadable}"))
    session = session or Sdf.Layer.CreateAnonymous("session.usda")
    return Usd.Stage.Open(graph.layers[graph.root], session, graph.context)


def _evaluate(asset: str, variables: _Variables) -> str:
    """Return the path that a variable expression stands for, or "" if it is not valid. A plain path stays as it is."""
    if not Sdf.VariableExpression.IsExpression(asset):
        return asset
    value = Sdf.VariableExpression(asset).Evaluate(variables).value
    return value if isinstance(value, str) else ""


def _editable(path: str) -> Any:
    return Sdf.Layer.Find(path) or new_layer(path)


def _retire(layer: Any) -> None:
    """Rename a layer, so that a new one can take its name. `Reload` does nothing for one that began as a buffer."""
    folder, name = os.path.split(layer.identifier)
    layer.identifier = os.path.join(folder, f".retired-{next(_retirements)}-{name}")


def _alias(copies: list[Any], identifier: str) -> Any:
    """Return the buffer's layer under `identifier`, copying it if that is the name of a symbolic link."""
    layer = _editable(identifier)
    if layer not in copies:
        layer.TransferContent(copies[0])
        copies.append(layer)
    return layer


def _read(identifier: str, resolved: str, path: str) -> _File:
    stamp = stamp_of(file_of(path))
    if kind := special_kind(path):
        layer = _editable(resolved)
        layer.ImportFromString(_STAND_IN)
        return _File(layer, LayerLink(path, f"is {kind}, not a file"), stamp)
    progress(path)  # If the next lines crash, the supervisor knows which file did it.
    try:
        layer = _open_afresh(identifier, path, exists=stamp is not None)
        unreadable = None if layer else explain_unreadable(path, None)
    except Tf.ErrorException as error:
        layer, unreadable = None, explain_unreadable(path, read_error_of(error))
    progress(None)
    link = LayerLink(path, unreadable) if stamp else LayerLink(path, "does not exist", missing=True)
    return _File(layer, link, stamp)


def _open_afresh(identifier: str, path: str, exists: bool) -> Any:
    # A layer that is still in memory is older than the file, and only waits for its last stage to be collected.
    if (stale := Sdf.Layer.Find(identifier)) and file_of(path) == path:
        _retire(stale)
    return Sdf.Layer.FindOrOpen(identifier) if exists else None
