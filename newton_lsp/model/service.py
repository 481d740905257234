"""The model worker's entry point. It changes its process for good, so nothing but a worker may call it."""

import gc
import logging
import os
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cache
from typing import Protocol, TypeVar

from newton_lsp.base.findings import Finding, Severity, Site, Subject
from newton_lsp.base.progress import progress
from newton_lsp.catalog.engines import Engine
from newton_lsp.catalog.load import load_catalog
from newton_lsp.model import report, sandbox
from newton_lsp.model.comparing.results import EngineComparison
from newton_lsp.model.places import Places
from newton_lsp.model.report import Request, Result, Step
from newton_lsp.model.trials import results
from newton_lsp.model.trials.results import TrialReport
from newton_lsp.stage.doubt import BlankedSpecs
from newton_lsp.stage.layers import Layers, compose
from newton_lsp.stage.live_scene import LiveScene
from newton_lsp.stage.read_errors import UnreadableLayer
from newton_lsp.stage.types import Scene
from newton_lsp.syntax.address import Address

Answer = TypeVar("Answer")

_buffers: dict[str, str] = {}


class Service(Protocol):
    """The functions of this module that a client may call."""

    def build(self, request: Request) -> Result: ...

    def run_trials(self, request: Request) -> TrialReport: ...

    def run_physx_trials(self, request: Request, temporary_folder: str) -> TrialReport: ...

    def compare_engines(self, request: Request, temporary_folder: str) -> EngineComparison: ...


def build(request: Request) -> Result:
    layers = _start()
    # Importing Newton takes seconds, and must follow Warp's configuration.
    from newton_lsp.model.build import build_scene

    progress(Step("Building the Newton model"))
    try:
        return _with_scene(layers, request, lambda scene: build_scene(scene, request))
    except UnreadableLayer as error:
        return Result((_unreadable(report.NOT_BUILT, request, error),))


def run_trials(request: Request) -> TrialReport:
    """Run the trials in Newton. The report so far is also sent as progress, so that it outlives a crash."""
    layers = _start()
    from newton_lsp.model.solvers.newton_trials import newton_trials

    try:
        return _with_scene(layers, request, lambda scene: newton_trials(Places(scene, request.file), request))
    except UnreadableLayer as error:
        return TrialReport(Engine.NEWTON.value).ended_by(_unreadable(results.REFUSED, request, error))


def run_physx_trials(request: Request, temporary_folder: str) -> TrialReport:
    """Do what `run_trials` does, in PhysX. ovphysx keeps files in the folder for as long as the worker lives."""
    sandbox.use_temporary_folder(temporary_folder)
    layers, engine = _start(), Engine.PHYSX
    progress(Step("Starting PhysX"))
    from newton_lsp.model.physx.physx_trials import physx_trials

    try:
        return _with_scene(layers, request, lambda scene: physx_trials(Places(scene, request.file)), engine)
    except UnreadableLayer as error:
        return TrialReport(engine.value).ended_by(_unreadable(results.REFUSED, request, error, engine))


def compare_engines(request: Request, temporary_folder: str) -> EngineComparison:
    """Compare Newton with PhysX. The parameters are also sent as progress, and so is each engine as it starts."""
    sandbox.use_temporary_folder(temporary_folder)
    layers = _start()
    from newton_lsp.model.comparing.both_engines import compare

    try:
        return _with_scene(layers, request, lambda scene: compare(Places(scene, request.file), request))
    except UnreadableLayer as error:
        return EngineComparison(findings=(_unreadable(results.REFUSED, request, error),))


def _with_scene(
    layers: Layers, request: Request, work: Callable[[Scene], Answer], engine: Engine = Engine.NEWTON
) -> Answer:
    """Do the work on the asset's scene, and free the scene. A stage that lived on would reopen a replaced layer."""
    try:
        _update(layers, request.buffers)
        return work(open_scene(layers, request, engine))
    finally:
        # The importer's closures keep the stage and its meshes in cycles. Freezing keeps the next sweep short.
        gc.collect()
        gc.freeze()


def _unreadable(code: str, request: Request, error: UnreadableLayer, engine: Engine = Engine.NEWTON) -> Finding:
    message = f"{engine.label} cannot open this asset: {error}"
    return Finding(code, Severity.ERROR, Site(request.file, Address("/")), message, subject=Subject.ANY_RULE)


def open_scene(layers: Layers, request: Request, engine: Engine = Engine.NEWTON) -> Scene:
    """Compose the asset, with the engine as its target. Raises `UnreadableLayer` if the root cannot be read."""
    graph = layers.graph(request.root, request.search_paths)
    layers.keep_only(graph.identifiers)
    options = replace(request.options, target=engine.value)
    return LiveScene(compose(graph), graph, load_catalog(), options, BlankedSpecs())


@cache
def _start() -> Layers:
    progress(Step("Starting Newton and Warp"))
    sandbox.block_network()
    sandbox.forbid_core_dumps()
    sandbox.lower_priority()
    # This registers schemas, which OpenUSD allows only before Newton first looks one up.
    layers = Layers()

    import warp as wp

    wp.config.log_level = wp.LOG_WARNING
    wp.config.enable_backward = False
    wp.init()
    wp.set_device("cuda" if wp.is_cuda_available() else "cpu")
    _cache_decompositions(wp.config.kernel_cache_dir)
    logging.getLogger("newton").propagate = False
    compiling = Step("Compiling Warp kernels (once; they are cached)")
    sandbox.on_new_folder(os.path.normpath(wp.config.kernel_cache_dir), lambda: progress(compiling))
    return layers


def _cache_decompositions(folder: str) -> None:
    """Keep Newton's convex decompositions beside Warp's kernels. Each takes seconds, and every trial needs it again."""
    import newton

    newton.config.cache_dir_meshes = os.path.normpath(folder) + "-meshes"


def _update(layers: Layers, buffers: Mapping[str, str]) -> None:
    for path in _buffers.keys() - buffers.keys():
        layers.drop(path)
        del _buffers[path]
    for path, text in buffers.items():
        if _buffers.get(path) != text:
            layers.set_text(path, text)
            _buffers[path] = text
    layers.refresh()
