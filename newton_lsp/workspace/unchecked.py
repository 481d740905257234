"""The findings that say that something was not checked. To hide one would pass what nothing has looked at."""

from newton_lsp.base.findings import Finding
from newton_lsp.base.settings import Settings
from newton_lsp.lab import codes
from newton_lsp.model import report
from newton_lsp.model.trials import results
from newton_lsp.rules.tool import NOT_ALL_CHECKED, RULE_FAILED, WORKER_DIED
from newton_lsp.syntax.errors.findings import ENCODING, LIMIT, SYNTAX, UNKNOWN_TYPE, TextFinding

UNCHECKED = frozenset(
    {
        SYNTAX,
        ENCODING,
        LIMIT,
        WORKER_DIED,
        RULE_FAILED,
        NOT_ALL_CHECKED,
        report.WORKER_DIED,
        results.SOLVER_DIED,
        codes.UNREADABLE,
    }
)
"""No setting, comment or baseline hides these, or makes them milder."""

LEFT_OUT = frozenset(
    {UNKNOWN_TYPE, "STAGE.001", "STAGE.002", report.NOT_BUILT, results.REFUSED, codes.NO_ASSET, codes.NOT_CHECKED}
)
"""These are faults of the asset that also keep a part of it from the checks. Only an author who names one hides it."""


def is_unchecked(finding: Finding | TextFinding) -> bool:
    return finding.code in UNCHECKED or (isinstance(finding, Finding) and finding.is_unread)


def is_reported(code: str, settings: Settings) -> bool:
    """Return whether the settings let a rule's findings through. A `select` that leaves out a code does not name it."""
    return settings.reports(code) or code in UNCHECKED or (code in LEFT_OUT and code not in settings.ignore)
