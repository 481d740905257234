"""Builds a stage into a Newton model, inspects it, and gathers everything that came of it."""

import math
from collections.abc import Iterable
from dataclasses import replace

import newton

from newton_lsp.base.findings import Finding, Severity, Subject
from newton_lsp.catalog.engines import Engine
from newton_lsp.model import deformables, masses, membership, report
from newton_lsp.model.built import Built
from newton_lsp.model.capture import listening
from newton_lsp.model.contacts import penetrations
from newton_lsp.model.describe import describe
from newton_lsp.model.finite import non_finite
from newton_lsp.model.importer_messages import importer_findings
from newton_lsp.model.importing import NotBuilt, explained, finalize, import_stage
from newton_lsp.model.places import Places
from newton_lsp.model.report import Report, Request, Result
from newton_lsp.model.simulation import simulate
from newton_lsp.physics.target.scene import target_of


def build_scene(places: Places, request: Request) -> Result:
    config = places.scene.graph.config
    if config and any(math.isnan(each.number) for each in config.values.values()):
        message = f"No Newton model was built: the config does not show {', '.join(config.unknown)}"
        return Result((Finding(report.NOT_BUILT, Severity.INFO, config.site, message),))
    builder, target = newton.ModelBuilder(), target_of(places.scene)
    solver, is_named = target.rigid_solver
    try:
        with explained(builder, places), listening() as messages:
            imported, notes = import_stage(builder, request, places, solver if is_named else None, target.resolvers)
            built = Built(places, builder, imported, deformables.sources(imported), finalize(builder))
    except NotBuilt as failure:
        return _result(request, failure.findings, tainted=failure.tainted)
    findings = membership.missing(built, importer_findings(messages, places, builder.shape_label))
    findings += [*notes, *deformables.missing_records(built.model, built.sources, places)]
    # From here on Newton only repeats itself, or speaks of buffer sizes.
    with listening():
        findings = _inspect(built, request, findings)
        summary = _report(built, request)
    if request.simulate:
        simulation, failures = simulate(places, request)
        return _result(request, findings + failures, replace(summary, simulation=simulation))
    return _result(request, findings, summary)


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
    # SolverMuJoCo does not iterate over joints, so they cannot stretch there.
    may_stretch = Engine.PHYSX in request.targets or not target_of(built.places.scene).runs_in_mujoco
    checks = (
        masses.replaced_inertia,
        masses.invented_inertia,
        masses.massless_bodies,
        lambda each: masses.mass_ratios(each, Severity.WARNING if may_stretch else Severity.INFO),
        penetrations,
    )
    return findings + [finding for check in checks for finding in check(built)]


def _report(built: Built, request: Request) -> Report:
    model = built.model
    if request.replicate:
        worlds, prefixes = newton.ModelBuilder(), [f"env_{world}" for world in range(request.replicate)]
        worlds.replicate(built.builder, request.replicate, label_prefixes=prefixes)
        model = finalize(worlds)
    return describe(built, model)


def _result(
    request: Request, findings: Iterable[Finding], summary: Report | None = None, tainted: bool = False
) -> Result:
    """Give each finding its subject and final severity, and keep one where instances or references repeat it."""
    unique: dict[object, Finding] = {}
    for finding in findings:
        finding = replace(finding, subject=finding.subject | report.SUBJECTS.get(finding.code, Subject.NONE))
        unique.setdefault((finding.code, finding.site, finding.message), request.weighed(finding))
    return Result(tuple(unique.values()), summary, tainted)
