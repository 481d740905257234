"""`newton-lsp model`."""

import json
import sys

import pytest

from newton_lsp.cli import one_asset
from newton_lsp.cli.main import main
from tests.model.assets import AB, ARM, B_INSIDE_A, BC, CA, CABLE, CLOTH, HARNESS, STRAY_INDEX, A, B, C, having, stage
from tests.usda import body, joint, placed


@pytest.fixture
def run(modeler, write, capsys, monkeypatch, tmp_path):
    """Runs the command on the warm worker, and gives its exit status and output."""
    monkeypatch.setattr(one_asset, "ModelClient", lambda: modeler)
    monkeypatch.setattr(modeler, "close", lambda: None)
    monkeypatch.chdir(tmp_path.resolve())
    monkeypatch.setenv("COLUMNS", "120")

    def run(text, *flags, name="asset.usda"):
        if text is not None:
            write(text, name)
        status = main(["model", name, *flags])
        output = capsys.readouterr()
        return status, output.out + output.err

    return run


def test_the_tree_has_joint_types_limits_and_masses(run):
    status, text = run(stage(ARM, root=True), "--simulate", "0.02")
    assert status == 0
    assert text.splitlines()[:4] == [
        "world",
        "└─ base 3 kg  mount fixed · 0 DOF",
        "   └─ upper 2 kg  shoulder revolute · 1 DOF · -90° to 45°",
        "      └─ slide 1 kg  rail prismatic · 1 DOF · 0 to 0.25",
    ]
    assert "3 bodies · 2 DOF · 6 kg · 3 joints · 3 shapes" in text
    assert "Simulation passed" in text


def test_a_ring_of_joints_is_drawn_once(run):
    _, text = run(stage(A, B, C, AB, BC, CA))
    assert [row.split("─ ")[1].split("  ")[0] for row in text.splitlines()[1:5]] == [
        "a 8000 kg",
        "b 8000 kg",
        "c 8000 kg",
        "↺ a",
    ]


def test_deformables_get_a_table_and_a_cable_gets_one_line(run):
    points = ", ".join(f"({step / 10}, 3, 1)" for step in range(4, 200))
    long = CABLE.replace("[5]", "[200]").replace("(0.4, 3, 1)", points)
    _, text = run(stage(HARNESS, long, CLOTH), "--replicate", "2")
    rows = [" ".join(row.split()) for row in text.splitlines()]
    assert rows[0] == "world 0 of 2"
    assert rows.index("") == 4
    assert "199 segments" in rows[3]
    assert "surface 1 env_1//W/cloth 1 particles [4, 8) triangles [2, 4) edges [5, 10)" in rows
    assert "/W/Trunk bodies [2, 6)" in rows


def test_json_follows_the_contract(run):
    status, text = run(stage(ARM, CABLE, root=True), "--output-format", "json")
    data = json.loads(text)
    assert (status, data["built"], data["findings"]) == (0, True, [])
    assert all(row["label"] for key in ("bodies", "joints", "shapes") for row in data[key])
    assert {"label": "/W/cable", "world": -1, "bodies": [3, 7], "joints": [3, 7]}.items() <= data["curves"][0].items()


def test_a_failure_is_located_and_exits_1(run):
    source = stage(STRAY_INDEX)
    number = next(n for n, row in enumerate(source.splitlines(), 1) if "faceVertexIndices" in row)
    status, text = run(source, name="[red]x.usda")
    assert status == 1
    assert text.startswith(f"[red]x.usda:{number}:35: error MODEL.001 ")
    data = json.loads(run(source, "--output-format", "json")[1])
    assert (data["built"], data["bodies"], data["findings"][0]["line"]) == (False, [], number)


@pytest.mark.parametrize(
    ("prims", "flags", "status"),
    [
        ([A, B_INSIDE_A], [], 0),
        ([body("a", placed("(nan, 0, 0)"))], [], 1),
        (
            [A, B, having(AB, "point3f physics:localPos0 = (3, 0, 0)", "float newton:armature = nan")],
            ["--simulate=1"],
            1,
        ),
        ([A, B, joint("j", "/W/a", "/W/b", type="Distance")], ["--simulate=1"], 2),
    ],
)
def test_exit_status(run, prims, flags, status):
    assert run(stage(*prims, root=True), *flags)[0] == status


def test_it_cannot_run_without_the_file_or_the_extra(run, monkeypatch):
    assert run(None) == (2, "newton-lsp: asset.usda does not exist\n")
    monkeypatch.setitem(sys.modules, "newton", None)
    status, text = run(stage(A))
    assert status == 2
    assert 'uv tool install ".[model]"' in text


@pytest.mark.parametrize("flag", ["--replicate=0", "--replicate=two", "--simulate=-1", "--simulate=nan"])
def test_bad_numbers_are_refused(run, flag):
    with pytest.raises(SystemExit, match="2"):
        run(stage(), flag)


def test_settings_and_suppressions_apply(run, write, tmp_path):
    (tmp_path / "library").mkdir()
    write(stage(A, B_INSIDE_A), "library/part.usda")
    write('search-paths = ["library"]\nseverity = { "MODEL.010" = "error" }', "newton-lsp.toml")
    status, text = run(stage('def "x" (references = @part.usda@) {}'))
    assert (status, text.count("error MODEL.010")) == (1, 1)
    status, text = run(stage(A, B_INSIDE_A, "# newton-lsp: ignore-file[MODEL.010]"))
    assert (status, text.count("MODEL.010")) == (0, 0)
