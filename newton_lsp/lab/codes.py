"""The codes of the findings about configs, and the sites that they stand at."""

from newton_lsp.base.findings import Finding, Severity, Site, Subject
from newton_lsp.lab.values import CodePlace
from newton_lsp.syntax.address import Address, Part

UNREADABLE = "LAB.001"
NO_ASSET = "LAB.002"
WRONG_KIND = "LAB.003"
NO_VARIANT = "LAB.004"
NO_MATCH = "LAB.005"
MATCHED_TWICE = "LAB.006"
START_OUTSIDE = "LAB.007"
OLD_ROTATION = "LAB.008"
LEFT_AT_ZERO = "LAB.009"
NOT_CHECKED = "LAB.010"
MISSPELT_FIELD = "LAB.011"


def site_at(place: CodePlace, subject: str) -> Site:
    """Make the site of an expression. The subject, such as "ARM_CFG.stiffness", identifies it in a baseline."""
    return Site(place.file, Address(f"/{subject}", Part.VALUE, span=place.span))


def finding(code: str, severity: Severity, site: Site, message: str) -> Finding:
    return Finding(code, severity, site, message, subject=Subject.ANY_RULE)
