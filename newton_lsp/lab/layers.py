"""Makes a root layer of a config. It references the config's asset, and overrides what the config sets."""

import os
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from pxr import Gf, Sdf

from newton_lsp.base.files import file_and_config, real_path
from newton_lsp.base.findings import Severity
from newton_lsp.base.settings import Options
from newton_lsp.catalog.load import load_catalog
from newton_lsp.lab import codes
from newton_lsp.lab.configs import Config, is_remote, local_path, read_configs, written_path
from newton_lsp.lab.matching import nearest
from newton_lsp.lab.modules import Project, UnreadableModule
from newton_lsp.lab.overlay import Overlay, PrimSpec
from newton_lsp.lab.spawning import lay_config
from newton_lsp.lab.spelling import report_misspelt_fields
from newton_lsp.lab.values import Dictionary, Instance, Value
from newton_lsp.physics.attributes.declarations import declaration_on
from newton_lsp.stage.doubt import BlankedSpecs
from newton_lsp.stage.layers import LayerGraph, Layers, compose
from newton_lsp.stage.live_scene import LiveScene
from newton_lsp.stage.protocol import ConfigLayer
from newton_lsp.stage.types import Scene

_UNITS = ("metersPerUnit", "kilogramsPerUnit", "upAxis")
_WITHOUT_SCHEMA = {"xformOp:transform": "matrix4d", "xformOpOrder": "token[]"}


class _NotLaid(Exception):
    """The config has no asset to be laid over. The overlay's last finding says why."""


def config_graph(layers: Layers, root: str, options: Options) -> LayerGraph:
    """Return the graph of the config that a location such as "robots.py:ARM_CFG" names."""
    (file, name), project = file_and_config(root), Project(layers.unsaved_python, options.search_paths)
    try:
        configs = read_configs(file, project)
        if name not in configs:
            raise UnreadableModule(no_such_config(name, list(configs)))
    except UnreadableModule as error:
        layers.watch(project.paths)
        return LayerGraph(
            real_path(root), None, identifiers=project.paths, sources=frozenset(project.paths), unreadable=str(error)
        )

    overlay, sources = Overlay(configs[name]), set(project.paths)
    report_misspelt_fields(overlay)
    try:
        layer = _config_layer(layers, overlay, root, options, sources)
        layers.set_config_text(real_path(root), layer.ExportToString())
        graph = layers.open_graph(real_path(root), options)
    except _NotLaid:
        graph = LayerGraph(real_path(root), None, unreadable=f"is not checked: {overlay.findings[-1].message}")
    layers.watch(project.paths)
    graph.identifiers |= {*sources, graph.root}
    return replace(graph, sources=frozenset(sources), config=_summary(overlay))


def no_such_config(name: str, names: list[str]) -> str:
    """Say that a file lacks a config, in words that follow the file's name."""
    if not names:
        return "has no ArticulationCfg or RigidObjectCfg that is assigned to a name, at its top or in a class"
    near = nearest(name, names)
    return f"has no config named {name}; the nearest {'are' if near[1:] else 'is'} {', '.join(near)}"


def _summary(overlay: Overlay) -> ConfigLayer:
    config = overlay.config
    name = Value(None, config.place)
    return ConfigLayer(
        site=overlay.site(name, "name"),
        asset_site=overlay.site(config.field("spawn", "usd_path") or name, "usd_path"),
        findings=tuple(overlay.findings),
        values=overlay.values,
        doubted={path: frozenset(names) for path, names in overlay.doubted.items()},
        unknown=tuple(overlay.unknown),
        expressions=tuple(overlay.expressions),
        joints=overlay.joints,
        groups=tuple(overlay.groups),
    )


def _config_layer(layers: Layers, overlay: Overlay, root: str, options: Options, sources: set[str]) -> Any:
    """Return an anonymous layer that has the config's values. `sources` gets the asset's files. Raises `_NotLaid`."""
    path = _asset_path(overlay, options)
    graph = layers.open_graph(path, options)
    sources |= graph.names | graph.identifiers
    asset = graph.layers.get(graph.root)
    if asset is None:
        raise _refuse(overlay, f"{path} {graph.unreadable}")
    if not asset.defaultPrim:
        raise _refuse(overlay, f"{os.path.basename(path)} has no defaultPrim, so Isaac Lab spawns nothing from it")
    layer = Sdf.Layer.CreateAnonymous("config.usda")
    for key in filter(asset.pseudoRoot.HasInfo, _UNITS):
        layer.pseudoRoot.SetInfo(key, asset.pseudoRoot.GetInfo(key))
    top = Sdf.CreatePrimInLayer(layer, Sdf.Path.absoluteRootPath.AppendChild(asset.GetDefaultPrimAsPath().name))
    layer.defaultPrim, top.instanceable = top.name, False
    top.referenceList.Prepend(Sdf.Reference(path))
    graph.layers[root], graph.links[root] = layer, {}
    graph = replace(graph, root=root, config=_summary(overlay))
    stage = compose(graph)
    _select_variants(overlay, stage.GetPrimAtPath(top.path), top)
    scene = LiveScene(stage, graph, load_catalog(), options, BlankedSpecs())
    default_prim = scene.find(str(top.path))
    assert default_prim
    lay_config(overlay, default_prim)
    specs = [
        (path, spec, _instances_above(scene, path), _types_of(scene, path, spec))
        for path, spec in overlay.specs.items()
    ]
    with Sdf.ChangeBlock():
        for spec_path, spec, instances, types in specs:
            for instance in instances:
                Sdf.CreatePrimInLayer(layer, instance).instanceable = False
            _write(Sdf.CreatePrimInLayer(layer, spec_path), spec, types)
    return layer


def _refuse(overlay: Overlay, problem: str) -> _NotLaid:
    written = overlay.config.field("spawn", "usd_path")
    assert written
    overlay.report(codes.NO_ASSET, Severity.ERROR, written, "usd_path", problem)
    return _NotLaid()


def _asset_path(overlay: Overlay, options: Options) -> str:
    """Return the local path of the config's asset, or say why there is none and raise `_NotLaid`."""
    config: Config = overlay.config
    if path := local_path(config, options):
        return path
    written, spawner = written_path(config), config.field("spawn")
    value = config.field("spawn", "usd_path") or spawner or Value(None, config.place)
    if written and is_remote(written):
        start = written.partition("/")[0] if "://" not in written else "/".join(written.split("/")[:3])
        reason = (
            f'{written} is remote; to check it, map it to a local folder with path-map = {{ "{start}" = "folder" }}'
        )
    elif written:
        reason = f"{written} is not found from the folders around this file; write the path from __file__"
    elif value.is_unknown:
        reason = "the path of its asset cannot be worked out without running the code"
    else:
        kind = spawner.data.kind if spawner and isinstance(spawner.data, Instance) else None
        reason = f"it spawns a {kind}, and only a USD file can be checked" if kind else "it spawns nothing itself"
    overlay.report(codes.NOT_CHECKED, Severity.INFO, value, "usd_path", reason)
    raise _NotLaid


def _select_variants(overlay: Overlay, prim: Any, top: Any) -> None:
    """Select the config's variants on the spec `top`, in their order, since one may bring in the next one's set."""
    given = overlay.config.field("spawn", "variants")
    if given is None:
        return
    if not isinstance(given.data, Dictionary) or not all(
        isinstance(part.data, str) for entry in given.data.values() for part in entry
    ):
        overlay.report_unknown(given, "variants")
        raise _NotLaid
    stage, path = prim.GetStage(), prim.GetPath()
    for key, value in given.data.values():
        sets = stage.GetPrimAtPath(path).GetVariantSets()
        if key.data not in sets.GetNames():
            message = f"the asset has no variant set {key.data}, so Isaac Lab passes over it{_listed(sets.GetNames())}"
            overlay.report(codes.NO_VARIANT, Severity.WARNING, key, "variants", message)
        elif value.data not in (names := sets.GetVariantSet(key.data).GetVariantNames()):
            message = f"{key.data} has no variant {value.data}, so Isaac Lab raises at start-up{_listed(names)}"
            overlay.report(codes.NO_VARIANT, Severity.ERROR, value, "variants", message)
            raise _NotLaid
        else:
            top.variantSelections[key.data] = value.data


def _listed(names: list[str]) -> str:
    return f"; it has {', '.join(names[:8])}{', and more' if names[8:] else ''}" if names else ""


def _instances_above(scene: Scene, path: str) -> list[str]:
    """List the instances that a spec lies in. They take no overrides, so they must become plain prims."""
    prim = scene.nearest(path)
    above = prim.ancestors() if prim.path == path else (prim, *prim.ancestors())
    return [each.path for each in above if each.usd.IsInstance()]


def _types_of(scene: Scene, path: str, spec: PrimSpec) -> dict[str, tuple[str, bool]]:
    """Return the type of each property of a spec, and whether it is uniform."""
    own = scene.nearest(path)
    kind = scene.catalog.kind(spec.type or own.type, (*(() if spec.type else own.kind.applied), *spec.apis))

    def types() -> Iterator[tuple[str, tuple[str, bool]]]:
        for name in spec.values:
            declared = declaration_on(scene.catalog, kind, name)
            yield name, (declared.type, declared.uniform) if declared else (_WITHOUT_SCHEMA.get(name, "float"), False)

    return dict(types())


def _write(prim: Any, spec: PrimSpec, types: dict[str, tuple[str, bool]]) -> None:
    if spec.type:
        prim.specifier, prim.typeName = Sdf.SpecifierDef, spec.type
    if spec.apis:
        prim.SetInfo("apiSchemas", Sdf.TokenListOp.Create(appendedItems=spec.apis))
    if not spec.is_active:
        prim.active = False
    for name, value in spec.values.items():
        type_name, is_uniform = types[name]
        if type_name == "rel":
            Sdf.RelationshipSpec(prim, name, custom=False).targetPathList.explicitItems = [value]
            continue
        variability = Sdf.VariabilityUniform if is_uniform else Sdf.VariabilityVarying
        attribute = Sdf.AttributeSpec(prim, name, Sdf.ValueTypeNames.Find(type_name), variability)
        if isinstance(value, tuple):
            value = Gf.Quatf(*value) if len(value) == 4 else Gf.Vec3f(*value)
        attribute.default = Gf.Matrix4d(value) if type_name == "matrix4d" else value
