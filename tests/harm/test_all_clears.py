"""What could not be checked is never passed, whatever is selected, ignored or recorded."""

import json
import subprocess
import sys

import pytest

from tests.cli.command import run
from tests.harm.conftest import CASES
from tests.harness import expect, layer
from tests.usda import body

NARROW = ["--select=NEWTON,PHYSICS", "--strict"]
SOUND = (CASES / "finger.usda").read_text()
VARIANTS = "".join(f'"v{index}" {{\n{body(f"ball{index}")}}}\n' for index in range(260))
UNREAD = {
    "a pointer": (CASES / "unchecked/lfs-pointer.usd").read_text(),
    "a syntax error": (CASES / "unchecked/syntax-error.usda").read_text(),
    "cut short": SOUND[: len(SOUND) // 2],
    "too many variants": layer(
        f'def Xform "W" (variants = {{string v = "v0"}}; variantSets = "v") {{\nvariantSet "v" = {{\n{VARIANTS}}}\n}}'
    ),
}


@pytest.mark.parametrize("name", UNREAD)
def test_no_selection_setting_or_baseline_hides_it(tmp_path, name):
    (tmp_path / "a.usd").write_text(UNREAD[name])
    (tmp_path / "newton-lsp.toml").write_text('ignore = ["USDA", "TOOL"]\n[severity]\nALL = "hint"')
    run(tmp_path, "check", "--write-baseline=known.json")
    recorded = json.loads((tmp_path / "known.json").read_text())["findings"]
    assert not [each for each in recorded if each["code"].startswith(("USDA", "TOOL"))]
    assert run(tmp_path, "check", *NARROW, "--baseline=known.json")[0] == 1


@pytest.mark.parametrize("name", ["a pointer", "cut short"])
def test_an_included_layer_that_cannot_be_read_fails_its_asset(tmp_path, name):
    (tmp_path / "part.usd").write_text(UNREAD[name])
    (tmp_path / "a.usda").write_text(layer('def "a" (references = @./part.usd@) {}'))
    assert run(tmp_path, "check", *NARROW, "--ignore=STAGE.001", "a.usda")[0] == 1
    assert run(tmp_path, "format", "--check", "part.usd")[0] == 1


def test_a_time_out_is_no_pass(tmp_path):
    (tmp_path / "a.usda").write_text(SOUND)
    impatient = (
        "from newton_lsp.workers import supervisor; from newton_lsp.cli.main import run\n"
        "from newton_lsp.workspace import deadlines\n"
        "supervisor.Worker.call.__kwdefaults__['deadline'] = deadlines.SECONDS_PER_BYTE = 0; run()"
    )
    done = subprocess.run([sys.executable, "-c", impatient, "check", *NARROW], cwd=tmp_path, capture_output=True)
    assert done.returncode == 1 and b"TOOL.001" in done.stdout


def test_a_missing_file_is_reported_although_its_format_needs_a_plug_in():
    expect('def "a" (references = @./a.glb@) {}  # expect: error STAGE.001 does not exist', select="STAGE.001")
    expect('def "a" (references = @./a.glb@) {}', files={"a.glb": b"glTF"}, select="STAGE.001")


def test_a_baseline_knows_each_place_of_a_folded_finding(tmp_path):
    def new_findings(text):
        (tmp_path / "a.usda").write_text(text)
        return json.loads(run(tmp_path, "check", "--baseline=known.json", "--output-format=json")[1])

    five, nine = ((CASES / f"baseline/{name}.usda").read_text() for name in ("five", "nine"))
    (tmp_path / "a.usda").write_text(five)
    run(tmp_path, "check", "--write-baseline=known.json")
    (added,) = new_findings(nine)
    assert "(here and in 3 other places)" in added["message"]
    start = five.index("    def ")
    first_is_gone = five[:start] + five[five.index("    def ", start + 1) :]
    assert new_findings(five) == new_findings(first_is_gone) == []

    (tmp_path / "known.json").write_text((CASES / "baseline/five-version-1.json").read_text())
    assert new_findings(five) == []
