"""Runs model checks in their worker, and keeps their findings from repeating the rules'."""

import importlib.util
import os
import re
import threading
from collections.abc import Callable, Iterable

from newton_lsp.base.findings import Finding, Severity, Site
from newton_lsp.model import report
from newton_lsp.model.report import Request, Result, Step
from newton_lsp.syntax.address import Address, Part
from newton_lsp.workers.supervisor import Worker, WorkerError

NOT_INSTALLED = (
    'Model checks need Newton and Warp. In a checkout, install them with: pip install ".[model]". '
    "In VS Code, run Newton: Add Model Checks."
)

# Seconds. The first build on a machine compiles kernels for most of a minute, and several times that under load.
DEADLINE = 300.0
_DEADLINE_PER_SIMULATED_SECOND = 300.0


class NotInstalled(Exception):
    def __init__(self) -> None:
        super().__init__(NOT_INSTALLED)


class Modeler:
    """The model worker. It starts with the first build and stays warm. Builds take turns; any thread may ask."""

    def __init__(self, deadline: float = DEADLINE, memory_cap: int | None = None) -> None:
        self._worker = Worker(memory_cap=memory_cap)
        self._deadline = deadline
        self._turn = threading.Lock()

    @property
    def available(self) -> bool:
        return all(importlib.util.find_spec(package) for package in ("newton", "warp"))

    @property
    def pid(self) -> int | None:
        return self._worker.pid

    def build(
        self,
        request: Request,
        on_progress: Callable[[str], None] | None = None,
        cancel: threading.Event | None = None,
    ) -> Result:
        """Raises `NotInstalled`, and the supervisor's `Cancelled`. Any other way of failing is a finding."""
        if not self.available:
            raise NotInstalled
        step, reading = None, None

        def relay(value: Step | str | None) -> None:
            nonlocal step, reading
            if not isinstance(value, Step):
                reading = value
            elif value != step:
                step = value
                if on_progress:
                    on_progress(value.text)

        deadline = self._deadline + _DEADLINE_PER_SIMULATED_SECOND * request.simulate
        with self._turn:
            try:
                result: Result = self._worker.call(
                    "newton_lsp.model.service:build", request, deadline=deadline, on_progress=relay, cancel=cancel
                )
            except WorkerError as error:
                result = Result((_death(request, error, reading),), tainted=True)
            if result.tainted:
                self._worker.stop()
        return result

    def close(self) -> None:
        self._worker.close()


def _death(request: Request, error: WorkerError, reading: str | None) -> Finding:
    doing = f"reading {os.path.basename(reading)}" if reading else "building this asset"
    message = f"Newton {error} while {doing}, so there is no model; the next model check starts it afresh"
    return Finding(report.WORKER_DIED, Severity.ERROR, Site(request.file, Address("/")), message)


# The rule families that speak of the same thing as a model code.
_SAME_SUBJECT = {
    report.MISSING: ("PHYSICS.", "DEFORM.", "STAGE."),
    report.IMPORTED_TWICE: ("PHYSICS.ART.", "PHYSICS.BODY.", "DEFORM."),
    report.MASS_REPLACED: ("PHYSICS.MAS.", "NEWTON.MAS."),
    report.MASSLESS: ("PHYSICS.MAS.", "PHYSICS.BODY.", "PHYSICS.COL."),
    report.MASS_RATIO: ("PHYSICS.MAS.",),
    report.NON_FINITE: ("DEFORM.",),
    report.UNARTICULATED: ("PHYSICS.ART.",),
}
# The importer speaks of anything, so its words give the subject.
_SUBJECT_WORDS = {
    r"mass|inertia|density": ("PHYSICS.MAS.", "NEWTON.MAS."),
    r"articulation|parallel joints|merges this joint": ("PHYSICS.ART.",),
    r"mimic": ("NEWTON.DJ.", "PHYSX.JT.", "STAGE."),
    r"collid|collision|mesh|sdf|hydroelastic": ("PHYSICS.COL.", "NEWTON.COL.", "DEFORM."),
    r"deformable|cable|curve|cloth|surface|volume|tet|attach|weld|thickness|rest|filter|poisson": ("DEFORM.",),
}
# What the rules judge for a whole mechanism or stage, and may report on another prim than the model does.
_STAGE_WIDE = {
    r"in no articulation": "NEWTON.BA.101",
    r"both articulation roots": "PHYSICS.ART.003",
    r"closes a loop": "PHYSICS.ART.001",
    r"^(meters|kilograms)PerUnit": "NEWTON.STG.101",
    r"material .*deprecated": "DEFORM.MAT.004",
}


def without_repeats(model_findings: Iterable[Finding], rule_findings: Iterable[Finding]) -> list[Finding]:
    """The model findings that tell the author something that no rule has."""
    by_place: dict[object, list[Finding]] = {}
    rules = list(rule_findings)
    for rule in rules:
        for place in _places(rule):
            by_place.setdefault(place, []).append(rule)

    def is_repeat(finding: Finding) -> bool:
        if finding.code == report.WORKER_DIED:
            return False
        near = [rule for place in _places(finding) for rule in by_place.get(place, ())]
        same = [rule for rule in near if _same_subject(finding, rule)] + _stage_wide(finding, rules)
        # A failure stays unless an error accounts for it: a warning does not say that there is no model.
        failed = finding.code == report.NOT_BUILT and finding.severity is Severity.ERROR
        return any(not failed or rule.severity is Severity.ERROR for rule in same)

    return [finding for finding in model_findings if not is_repeat(finding)]


def _places(finding: Finding) -> set[object]:
    """The prims that a finding involves, on the stage and as specs, and the assets that it is about."""
    sites = (finding.site, *(related.site for related in finding.related))
    specs = {(site.layer, site.owner) for site in sites}
    assets = {(site.layer, site.address.entry) for site in sites if site.address.key in ("references", "payload")}
    return {*specs, *assets, *([finding.prim] if finding.prim else [])}


def _same_subject(finding: Finding, rule: Finding) -> bool:
    ours, theirs = finding.site, rule.site
    if ours.address.part is Part.VALUE and (ours.layer, ours.address.path) == (theirs.layer, theirs.address.path):
        return True
    if finding.code == report.NOT_BUILT:
        return True
    if finding.code != report.IMPORTER_WARNING:
        return rule.code.startswith(_SAME_SUBJECT.get(finding.code, ()))
    if ours.address.part is Part.VALUE and theirs.owner != theirs.address.path:
        # Two properties of one prim are two subjects, unless one message names the other's.
        our_name, their_name = (site.address.path.rpartition(".")[2] for site in (ours, theirs))
        return our_name in rule.message or their_name in finding.message
    return any(
        rule.code.startswith(families) and re.search(words, finding.message, re.I)
        for words, families in _SUBJECT_WORDS.items()
    )


def _stage_wide(finding: Finding, rules: list[Finding]) -> list[Finding]:
    codes = [code for words, code in _STAGE_WIDE.items() if re.search(words, finding.message)]
    return [rule for code in codes for rule in rules if rule.code == code]
