"""Imports a stage into a Newton builder, and makes the model of it."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import newton
import warp as wp

from newton_lsp.base.findings import Finding, Severity
from newton_lsp.catalog.solvers import RESOLVERS, SOLVERS, Solver
from newton_lsp.catalog.versions import is_before
from newton_lsp.model import deformables, failures, report
from newton_lsp.model.guards import unsafe_meshes
from newton_lsp.model.places import Places
from newton_lsp.model.report import Request
from newton_lsp.stage.types import Scene

_PHYSICS_TYPES = ("Physics", "Mjc", "Material")


class NotBuilt(Exception):
    """Newton cannot make a model of the stage."""

    def __init__(self, findings: list[Finding], tainted: bool = False) -> None:
        self.findings = findings
        self.tainted = tainted
        """Whether native code may have damaged the process's memory."""


@contextmanager
def explained(builder: Any, places: Places) -> Iterator[None]:
    """Raise `NotBuilt` in place of whatever the block raises, or before it if the stage is not safe to import."""
    if obstacles := list(failures.composition_failures(places)) or list(unsafe_meshes(places)):
        raise NotBuilt(obstacles)
    try:
        yield
    except MemoryError:
        raise
    except Exception as error:
        known = failures.known_failure(error, places, builder)
        raise NotBuilt([known or failures.unknown_failure(error, places, builder)], tainted=not known) from error


def import_stage(
    builder: Any, request: Request, places: Places, solver: Solver | None, resolvers: Sequence[str], **options: Any
) -> tuple[dict[str, Any], list[Finding]]:
    """Add the stage to the builder, with the solver's own attributes. Return add_usd's result, and notes on it."""
    imported = builder.add_usd(
        places.scene.stage,
        schema_resolvers=_resolvers(builder, request, places.scene, solver, resolvers),
        collapse_fixed_joints=request.collapse,
        **deformables.IMPORT_OPTIONS,
        **options,
    )
    return imported, [] if wp.get_device().is_cuda else _without_sdfs(builder, places)


def is_installed(solver: Solver) -> bool:
    return not is_before(newton.__version__, solver.since)


def finalize(builder: Any) -> Any:
    try:
        return builder.finalize()
    except ValueError as error:
        # Such joints get a finding of their own, and the rest of the model is still worth checking.
        if "not belonging to any articulation" not in str(error):
            raise
        return builder.finalize(skip_validation_joints=True)


def _resolvers(builder: Any, request: Request, scene: Scene, solver: Solver | None, wanted: Sequence[str]) -> list[Any]:
    """Return those of the wanted resolvers that have something to read, and prepare the builder for them."""
    prims = [
        prim for prim in scene.prims() if prim.live and (prim.kind.applied or prim.type.startswith(_PHYSICS_TYPES))
    ]
    names = {name for prim in prims for name in (prim.type, *prim.kind.applied, *prim.opinions)}
    resolvers = [
        resolver
        for resolver in map(RESOLVERS.__getitem__, wanted)
        if resolver.is_default or resolver.engine in request.targets or any(map(resolver.owns, names))
    ]
    solvers = [SOLVERS[resolver.needs_solver] for resolver in resolvers if resolver.needs_solver]
    for each in dict.fromkeys([*solvers, solver] if solver and is_installed(solver) else solvers):
        getattr(newton.solvers, each.class_name).register_custom_attributes(builder)
    return [getattr(newton.usd, resolver.class_name)() for resolver in resolvers]


def _without_sdfs(builder: Any, places: Places) -> list[Finding]:
    """Turn SDF colliders into plain ones, and report it. Only CUDA can build signed distance fields."""
    hydroelastic, labels = int(newton.ShapeFlags.HYDROELASTIC), []
    for shape, label in enumerate(builder.shape_label):
        sized = builder.shape_sdf_max_resolution[shape] or builder.shape_sdf_target_voxel_size[shape]
        if sized or builder.shape_flags[shape] & hydroelastic:
            builder.shape_sdf_max_resolution[shape] = builder.shape_sdf_target_voxel_size[shape] = None
            builder.shape_flags[shape] &= ~hydroelastic
            labels.append(label)
    if not labels:
        return []
    which = "this collider" if len(labels) == 1 else f"this collider and {len(labels) - 1} more"
    is_asked = places.scene.options.model_device == "cuda"
    reason = "there is no CUDA device here" if is_asked else 'the setting model.device is not "cuda"'
    message = (
        f"{reason}, so the signed distance field and any hydroelastic contact of {which} were not built; the plain "
        "geometry was checked"
    )
    return [places.finding(report.NEEDS_CUDA, Severity.INFO, labels[0] if places.prim(labels[0]) else None, message)]
