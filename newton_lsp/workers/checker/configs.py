"""Checks the configs of a Python file, each as an asset, and puts their findings on the Python."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

from newton_lsp.base.counting import count
from newton_lsp.base.files import file_and_config
from newton_lsp.base.findings import Finding, Severity, Site
from newton_lsp.lab import codes
from newton_lsp.lab.configs import read_configs
from newton_lsp.lab.layers import no_such_config
from newton_lsp.lab.modules import Project, UnreadableModule
from newton_lsp.lab.relocating import relocated
from newton_lsp.lab.values import CodePlace
from newton_lsp.physics.dynamics.joint import all_dynamics
from newton_lsp.physics.target.scene import has_physics, target_of
from newton_lsp.stage.layers import Layers
from newton_lsp.stage.protocol import CheckRequest, ConfigLayer
from newton_lsp.syntax.address import Span
from newton_lsp.workers.answers import CheckResult, ConfigFacts
from newton_lsp.workers.checker.asset import Asset

_NAMED_BY_RULES = ("drive:", "newton:kp", "newton:kd", "newton:maxEffort")
"""Rules give these attributes the config's names by themselves."""


def check_configs(request: CheckRequest, layers: Layers, asset_at: Callable[[str], Asset]) -> CheckResult:
    """Check the configs that the request's location names, or all of the file's."""
    file, listed = file_and_config(request.roots[-1])
    project = Project(layers.unsaved_python, request.options.search_paths)
    try:
        known = list(read_configs(file, project))
    except UnreadableModule as error:
        return _not_checked(request, codes.UNREADABLE, str(error), project, error.span)
    names = list(dict.fromkeys(filter(None, listed.split(",")))) or known
    if missing := next((name for name in names if name not in known), None):
        return _not_checked(request, codes.UNREADABLE, no_such_config(missing, known), project)
    if not names:
        return _not_checked(request, codes.NOT_CHECKED, no_such_config("", known), project)
    result = CheckResult(file)
    for name in names:
        result = _with_config(result, f"{file}:{name}", asset_at(f"{file}:{name}"), request)
    return replace(result, findings=tuple(once_per_expression(result.findings)))


def _not_checked(
    request: CheckRequest, code: str, reason: str, project: Project, span: Span | None = None
) -> CheckResult:
    severity = Severity.ERROR if code == codes.UNREADABLE else Severity.INFO
    site = codes.site_at(CodePlace(request.path, span or Span(0, 0)), "")
    finding = codes.finding(code, severity, site, f"this file {reason}")
    return CheckResult(file_and_config(request.roots[-1])[0], (finding,), layers=frozenset(project.paths))


def _with_config(so_far: CheckResult, root: str, asset: Asset, request: CheckRequest) -> CheckResult:
    graph, config = asset.graph, asset.graph.config
    if config is None:  # The file has changed since it was read, and will be checked again.
        return so_far
    findings, facts = list(config.findings), ConfigFacts(root, config, not graph.unreadable, {})
    if facts.is_laid:
        scene = asset.main.scene
        findings += on_python(asset.findings(), graph.root, config)
        if request.with_facts:
            rows = {(each.prim, each.controls.axis): each for each in all_dynamics(scene, target_of(scene).engine)}
            facts = facts._replace(dynamics={name: rows[dof] for name, dof in config.joints.items() if dof in rows})
        if so_far.target is None:
            so_far = replace(
                so_far, root=root, target=target_of(scene), has_physics=has_physics(scene), revision=asset.main.revision
            )
    # A finding in a layer stands at the asset's path, and one in an imported module at the config's name.
    arcs = dict.fromkeys(graph.sources, config.site) | dict.fromkeys(graph.layers, config.asset_site)
    if config.asset_site.layer != request.path:
        arcs = dict.fromkeys(arcs, config.site)
    reported = {layer: site for layer, site in arcs.items() if layer not in request.shown and layer != request.path}
    return replace(
        so_far,
        findings=(*so_far.findings, *(each for each in findings if each.site.layer in {*reported, request.path})),
        arcs=reported | dict(so_far.arcs),
        layers=so_far.layers | graph.names,
        configs=(*so_far.configs, facts),
    )


def on_python(findings: Iterable[Finding], layer: str, config: ConfigLayer) -> Iterator[Finding]:
    """Move the findings in a config's layer to the Python. Those on what only follows from the config are left out."""
    for finding in findings:
        site = finding.site
        if site.layer == layer:
            given = config.values.get(site.address.path)
            if site.property_name in config.doubted.get(site.owner, ()) or finding.severity is Severity.HINT:
                continue
            if not given and finding.severity is not Severity.ERROR:
                continue
            is_named = not given or site.property_name.startswith(_NAMED_BY_RULES)
            message = finding.message if is_named or not given else f"{given.name}: {finding.message}"
            finding = replace(finding, message=message, fixes=())
        yield relocated(finding, layer, config)


def once_per_expression(findings: Iterable[Finding]) -> Iterator[Finding]:
    """Yield one finding for each rule and place. An expression serves many joints, and the configs that copy it."""
    groups: dict[tuple[str, object], list[Finding]] = {}
    for finding in findings:
        site: Site = finding.site
        place = (site.layer, site.address.span) if site.address.span else (site, finding.message)
        groups.setdefault((finding.code, place), []).append(finding)
    for group in groups.values():
        first = min(group, key=lambda each: each.severity.rank)
        others = {each.prim for each in group if each.prim and each.prim != first.prim}
        if first.site.address.span:
            more = f" (and {count(len(others), 'more case')} like it)" if others else ""
            first = replace(first, message=first.message + more, cause=str(first.site.address.span))
        yield first
