"""Model findings that a rule has made already."""

import json
import subprocess
import sys

import pytest

from newton_lsp.base.findings import Finding, Related, Severity, Site
from newton_lsp.syntax.address import Address, Part
from newton_lsp.workspace.modeling import without_repeats
from tests.model.usda import ROOT, ball, cable, joint, line, stage, wedge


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
        (finding("MODEL.014", "/j", "is in no articulation"), finding("NEWTON.BA.101", "/r")),
        (finding("MODEL.003", "/c", "on the curve material is deprecated"), finding("DEFORM.MAT.004", "/m.physics:a")),
        (finding("MODEL.009", "/j", related=["/a"]), finding("PHYSICS.MAS.004", "/a.physics:mass")),
        (FAILURE, finding("PHYSICS.ART.001", "/k", severity="error")),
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
        (finding("MODEL.003", "/j", "parallel joints"), finding("PHYSICS.JT.008", "/j")),
        (FAILURE, finding("PHYSICS.JT.001", "/j.physics:body1")),
        (FAILURE, finding("PHYSICS.MAS.002", "/a.physics:mass", severity="error")),
        (finding("MODEL.002", "/", severity="error"), finding("STAGE.001", "/", severity="error")),
    ],
)
def test_anything_else_stays(model, rule):
    assert without_repeats([model], [rule]) == [model]


@pytest.mark.usefixtures("modeler")
def test_check_shows_only_what_the_real_rules_leave_unsaid(write, tmp_path):
    a, b, c, ab = ball("a"), ball("b", 1), ball("c", 2), joint("ab", "a", "b")
    assets = {
        "loop": stage(a, b, c, joint("ca", "c", "a"), ab, joint("bc", "b", "c"), root=True),
        "no-root": stage(a, b, ab),
        "two-roots": stage(ball("a", apis=[ROOT]), b, ab, root=True),
        "units": stage(a, metadata="metersPerUnit = 0.01"),
        "index": stage(wedge(last=9)),
        "mass": stage(ball("a", mass=-1)),
        "cubic": stage(cable("c", line(4), kind="cubic")),
        "reference": stage(*(f'def "{name}" (references = @./gone.usda@) {{}}' for name in "yx")),
        "overlap": stage(a, ball("b", 0.1)),
    }
    for name, text in assets.items():
        write(text, f"{name}.usda")
    command = [sys.executable, "-c", "from newton_lsp.cli.main import run; run()", "check", "--model"]
    flags = ["--target=newton", "--output-format=json"]
    run = subprocess.run([*command, *flags], cwd=tmp_path, capture_output=True, text=True)
    assert run.returncode == 1, run.stderr
    rows = json.loads(run.stdout)
    assert len({row["path"] for row in rows}) == len(assets)
    assert [row["code"] for row in rows if row["code"].startswith("MODEL.")] == ["MODEL.010"]
