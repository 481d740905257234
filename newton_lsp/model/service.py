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
from newton_lsp.lab.opening import layers_with_configs
from newton_lsp.lab.relocating import relocated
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

    def run_trials(self, request: Request, engine: Engine, physx_folder: str | None) -> TrialReport: ...

    def compare_engines(self, request: Request, physx_folder: str) -> EngineComparison: ...


def build(request: Request) -> Result:
    def work(places: Places) -> Result:
        from newton_lsp.model.build import build_scene  # Importing Newton must follow Warp's configuration.

        progress(Step("Building the Newton model"))
        return build_scene(places, request)

    return with_scene(request, work, lambda refusal: Result((replace(refusal, code=report.NOT_BUILT),)))


def run_trials(request: Request, engine: Engine, physx_folder: str | None) -> TrialReport:
    """Run the trials. The report so far is also sent as progress, so that it outlives a crash."""

    def work(places: Places) -> TrialReport:
        if engine is Engine.PHYSX:
            progress(Step("Starting PhysX"))
            from newton_lsp.model.physx.physx_trials import physx_trials

            return physx_trials(places)
        from newton_lsp.model.solvers.newton_trials import newton_trials

        return newton_trials(places, request)

    if physx_folder:
        sandbox.use_temporary_folder(physx_folder)
    return with_scene(request, work, TrialReport(engine.value).ended_by, engine)


def compare_engines(request: Request, physx_folder: str) -> EngineComparison:
    """Compare Newton with PhysX. The parameters are also sent as progress, and so is each engine as it starts."""

    def work(places: Places) -> EngineComparison:
        from newton_lsp.model.comparing.both_engines import compare

        return compare(places, request)

    sandbox.use_temporary_folder(physx_folder)
    return with_scene(request, work, lambda refusal: EngineComparison(findings=(refusal,)))


def with_scene(
    request: Request,
    work: Callable[[Places], Answer],
    refused: Callable[[Finding], Answer],
    engine: Engine = Engine.NEWTON,
) -> Answer:
    """Do the work on the asset's scene, and free the scene. A stage that lived on would reopen a replaced layer."""
    layers = _start(request.options.model_device)
    try:
        _update(layers, request.buffers)
        return _answer(work, Places(open_scene(layers, request, engine), request.file))
    except UnreadableLayer as error:
        message, site = f"{engine.label} cannot open this asset: {error}", Site(request.file, Address("/"))
        return refused(Finding(results.REFUSED, Severity.ERROR, site, message, subject=Subject.ANY_RULE))
    finally:
        # The importer's closures keep the stage and its meshes in cycles. Freezing keeps the next sweep short.
        gc.collect()
        gc.freeze()


def _answer(work: Callable[[Places], Answer], places: Places) -> Answer:
    return relocated(work(places), places.scene.graph.root, places.scene.graph.config)


def open_scene(layers: Layers, request: Request, engine: Engine = Engine.NEWTON) -> Scene:
    """Compose the asset, with the engine as its target. Raises `UnreadableLayer` if the root cannot be read."""
    graph = layers.graph(request.root, request.options)
    layers.keep_only(graph.identifiers)
    options = replace(request.options, target=engine.value)
    return LiveScene(compose(graph), graph, load_catalog(), options, BlankedSpecs())


@cache
def _start(device: str) -> Layers:
    progress(Step("Starting Newton and Warp"))
    sandbox.block_network()
    sandbox.forbid_core_dumps()
    sandbox.lower_priority()
    # This registers schemas, which OpenUSD allows only before Newton first looks one up.
    layers = layers_with_configs()

    if device == "cpu":  # Otherwise Warp would open each GPU, which a training run may need all of.
        os.environ["CUDA_VISIBLE_DEVICES"] = "-1"
    import warp as wp

    wp.config.log_level = wp.LOG_WARNING
    wp.config.enable_backward = False
    wp.init()
    wp.set_device(device if wp.is_cuda_available() else "cpu")
    _cache_decompositions(wp.config.kernel_cache_dir)
    logging.getLogger("newton").propagate = False
    compiling = Step("Compiling Warp kernels (once; they are cached)")
    sandbox.on_new_folder(os.path.normpath(wp.config.kernel_cache_dir), lambda: progress(compiling))
    return layers


def _cache_decompositions(folder: str) -> None:
    """Keep Newton's convex decompositions beside Warp's kernels. Each takes seconds, and every trial needs it again."""
    import newton

    if config := getattr(newton, "config", None):  # Newton has it from 1.8 on.
        config.cache_dir_meshes = os.path.normpath(folder) + "-meshes"


def _update(layers: Layers, buffers: Mapping[str, str]) -> None:
    for path in _buffers.keys() - buffers.keys():
        layers.drop(path)
        del _buffers[path]
    for path, text in buffers.items():
        if _buffers.get(path) != text:
            layers.set_text(path, text)
            _buffers[path] = text
    layers.refresh()
