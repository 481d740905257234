"""Builds a stage into a Newton model, inspects it, and gathers everything that came of it."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import newton
import warp as wp

from newton_lsp.base.findings import Finding, Severity, Subject
from newton_lsp.base.progress import progress
from newton_lsp.catalog.engines import Engine
from newton_lsp.catalog.solvers import SOLVERS
from newton_lsp.model import deformables, failures, masses, membership, report
from newton_lsp.model.built import Built
from newton_lsp.model.capture import listening
from newton_lsp.model.contacts import penetrations
from newton_lsp.model.describe import describe
from newton_lsp.model.finite import non_finite
from newton_lsp.model.guards import unsafe_meshes
from newton_lsp.model.importer_messages import importer_findings
from newton_lsp.model.places import Places
from newton_lsp.model.report import Report, Request, Result, Step
from newton_lsp.model.simulation import simulate
from newton_lsp.physics.solvers import target_resolvers, target_solver
from newton_lsp.stage.types import Scene

_PHYSICS_TYPES = ("Physics", "Mjc", "Material")
# These codes hold in any engine. The other codes say what Newton in particular does.
_ENGINE_NEUTRAL = (report.NON_FINITE, report.MASS_RATIO, report.PENETRATION)


def build_scene(scene: Scene, request: Request) -> Result:
    places = Places(scene, request.file)
    obstacles = list(failures.composition_failures(places)) or list(unsafe_meshes(places))
    if obstacles:
        return _result(request, obstacles)
    builder = newton.ModelBuilder()
    try:
        with listening() as messages:
            built, notes = _import(builder, request, places)
    except MemoryError:
        raise
    except Exception as error:
        known = failures.known_failure(error, places)
        failure = known or failures.unknown_failure(error, places, builder.shape_label)
        return _result(request, [failure], tainted=not known)
    findings = membership.missing(built, importer_findings(messages, places, builder.shape_label)) + notes
    # From here on Newton only repeats itself, or speaks of buffer sizes.
    with listening():
        findings = _inspect(built, request, findings)
        summary = _report(built, request)
    if (run := summary.simulation) and run.outcome != "passed":
        severity = Severity.INFO if run.outcome == "refused" else Severity.ERROR
        findings.append(places.finding(report.DIVERGED, severity, run.prim, run.message))
    return _result(request, findings, summary)


def _import(builder: Any, request: Request, places: Places) -> tuple[Built, list[Finding]]:
    imported = builder.add_usd(
        places.scene.stage,
        schema_resolvers=_resolvers(builder, request, places.scene),
        collapse_fixed_joints=request.collapse,
        # Render geometry changes nothing that is simulated, and is most of the work on a real robot.
        load_visual_shapes=False,
        **deformables.IMPORT_OPTIONS,
    )
    notes = [] if wp.get_device().is_cuda else _without_sdfs(builder, places)
    model = _finalize(builder, request)
    return Built(places, builder, imported, deformables.sources(imported), model), notes


def _resolvers(builder: Any, request: Request, scene: Scene) -> list[Any]:
    """Return the resolvers of the settings that have something to read, and prepare the builder for them."""
    prims = [
        prim for prim in scene.prims() if prim.live and (prim.kind.applied or prim.type.startswith(_PHYSICS_TYPES))
    ]
    names = {name for prim in prims for name in (prim.type, *prim.kind.applied, *prim.opinions)}
    resolvers = [
        resolver
        for resolver in target_resolvers(scene)
        if resolver.is_default or resolver.engine in request.targets or any(map(resolver.owns, names))
    ]
    solvers = [SOLVERS[resolver.needs_solver] for resolver in resolvers if resolver.needs_solver]
    solver, is_named = target_solver(scene)
    for each in dict.fromkeys([*solvers, solver] if is_named else solvers):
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
    message = (
        f"there is no CUDA device here, so the signed distance field and any hydroelastic contact of {which} were "
        "not built; the plain geometry was checked"
    )
    return [places.finding(report.NEEDS_CUDA, Severity.INFO, labels[0] if places.prim(labels[0]) else None, message)]


def _finalize(builder: Any, request: Request) -> Any:
    if request.simulate:
        builder.color()
    try:
        return builder.finalize()
    except ValueError as error:
        # Such joints get a finding of their own, and the rest of the model is still worth checking.
        if "not belonging to any articulation" not in str(error):
            raise
        return builder.finalize(skip_validation_joints=True)


def _inspect(built: Built, request: Request, findings: list[Finding]) -> list[Finding]:
    """Return the findings of the import together with those of the built model."""
    loose = Severity.WARNING if Engine.NEWTON in request.targets else Severity.INFO
    findings = [*findings, *membership.imported_twice(built), *membership.unarticulated(built, loose)]
    if bad_numbers := list(non_finite(built)):
        # What the importer made of them, and the masses and contacts that follow, mean nothing.
        subtrees = tuple(f"{finding.prim}/" for finding in bad_numbers)
        below = [each for each in findings if f"{each.prim}/".startswith(subtrees)]
        return [each for each in findings if each.code != report.IMPORTER_WARNING or each not in below] + bad_numbers
    if any(finding.code == report.IMPORTED_TWICE for finding in findings):
        # The copy has no colliders, and so no mass either.
        return findings
    checks = (
        masses.replaced_inertia,
        masses.invented_inertia,
        masses.massless_bodies,
        masses.mass_ratios,
        penetrations,
    )
    return findings + [finding for check in checks for finding in check(built)]


def _report(built: Built, request: Request) -> Report:
    model = built.model
    if request.replicate:
        worlds, prefixes = newton.ModelBuilder(), [f"env_{world}" for world in range(request.replicate)]
        worlds.replicate(built.builder, request.replicate, label_prefixes=prefixes)
        model = _finalize(worlds, request)
    summary = describe(built, model)
    if request.simulate:
        progress(Step("Simulating"))
        return replace(summary, simulation=simulate(built, model, request.simulate))
    return summary


def _result(
    request: Request, findings: Iterable[Finding], summary: Report | None = None, tainted: bool = False
) -> Result:
    """Give each finding its subject and final severity, and keep one where instances or references repeat it."""
    unique: dict[object, Finding] = {}
    for finding in findings:
        finding = replace(finding, subject=finding.subject | report.SUBJECTS.get(finding.code, Subject.NONE))
        if request.targets and Engine.NEWTON not in request.targets and finding.code not in _ENGINE_NEUTRAL:
            finding = replace(finding, severity=Severity.INFO)
        unique.setdefault((finding.code, finding.site, finding.message), finding)
    return Result(tuple(unique.values()), summary, tainted)
