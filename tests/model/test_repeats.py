"""Model findings that a rule has made already."""

import pytest

from newton_lsp.findings import Finding, Related, Severity, Site
from newton_lsp.syntax.address import Address, Part
from newton_lsp.workspace.modeling import without_repeats


def finding(code, path, message="", severity="warning", layer="a.usda", related=()):
    prim, _, name = path.partition(".")
    site = Site(layer, Address(path, Part.VALUE if name else Part.NAME))
    links = tuple(Related(Site(layer, Address(other)), "") for other in related)
    return Finding(code, Severity(severity), site, message, prim if prim != "/" else None, related=links)


FAILURE = finding("MODEL.001", "/j", "it closes a loop at b", "error")


@pytest.mark.parametrize(
    ("model", "rule"),
    [
        (finding("MODEL.003", "/a.newton:contact_ke"), finding("SCHEMA.005", "/a.newton:contact_ke")),
        (finding("MODEL.006", "/a"), finding("PHYSICS.MAS.002", "/a.physics:mass", layer="b.usda")),
        (finding("MODEL.004", "/c", severity="error"), finding("DEFORM.002", "/c.curveVertexCounts")),
        (finding("MODEL.003", "/w", "sites are apart; not welded"), finding("DEFORM.020", "/w")),
        (finding("MODEL.014", "/j", "is in no articulation"), finding("PHYSICS.ART.001", "/r", "no ArticulationRoot")),
        (finding("MODEL.009", "/j", related=["/a"]), finding("PHYSICS.MAS.004", "/a.physics:mass")),
        (FAILURE, finding("PHYSICS.ART.003", "/k", "closes a loop", "error")),
        (FAILURE, finding("PHYSICS.JT.001", "/j.physics:body1", severity="error")),
    ],
)
def test_a_repeat_is_left_out(model, rule):
    assert without_repeats([model], [rule]) == []


@pytest.mark.parametrize(
    ("model", "rule"),
    [
        (finding("MODEL.010", "/a"), finding("PHYSICS.MAS.002", "/a.physics:mass")),
        (finding("MODEL.006", "/a"), finding("PHYSICS.MAS.002", "/b.physics:mass")),
        (finding("MODEL.003", "/j.newton:damping", "on a joint"), finding("PHYSICS.JT.004", "/j.physics:lowerLimit")),
        (FAILURE, finding("PHYSICS.JT.001", "/j.physics:body1")),
        (FAILURE, finding("PHYSICS.MAS.002", "/a.physics:mass", severity="error")),
        (finding("MODEL.002", "/", severity="error"), finding("STAGE.001", "/", severity="error")),
    ],
)
def test_anything_else_stays(model, rule):
    assert without_repeats([model], [rule]) == [model]
