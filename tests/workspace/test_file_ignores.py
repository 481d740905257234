import pytest

from newton_lsp.workspace.configuration import Configuration
from tests.cli.command import JOINT, check_json
from tests.harness import layer

SETTINGS = """
[per-file-ignores]
"vendor/" = ["SCHEMA", "NEWTON"]
"!vendor/ours.usda" = ["SCHEMA"]
"/top.usda" = ["invalid-token"]
"*.usdz" = ["ALL"]
legacy.usda = ["SCHEMA.005"]
"""


@pytest.mark.parametrize(
    ("name", "is_ignored"),
    [
        ("vendor/deep/arm.usda", True),
        ("robots/vendor/arm.usda", True),
        ("vendor/ours.usda", False),
        ("vendor.usda", False),
        ("top.usda", True),
        ("robots/top.usda", False),
        ("robots/legacy.usda", True),
        ("arm.usdz[parts/arm.usdc]", True),
    ],
)
def test_patterns_are_those_of_gitignore(tmp_path, name, is_ignored):
    (tmp_path / "newton-lsp.toml").write_text(SETTINGS)
    configuration, location = Configuration(), str(tmp_path / name)
    assert configuration.ignores(location, "SCHEMA.005") == is_ignored
    assert configuration.settings_for(location).reports("SCHEMA.005") != is_ignored
    assert configuration.errors == []


@pytest.mark.parametrize(
    ("value", "words"),
    [(["vendor"], "must be a table"), ({"a": "ALL"}, "a list of strings"), ({"a\\": ["ALL"]}, "no gitignore pattern")],
)
def test_a_bad_value_is_explained(value, words):
    (error,) = Configuration({"per-file-ignores": value}).errors
    assert words in error


def test_an_ignored_finding_does_not_come_back_at_the_arc_that_includes_its_layer(tmp_path):
    (tmp_path / "newton-lsp.toml").write_text('per-file-ignores = { "arm.usda" = ["SCHEMA"] }')
    (tmp_path / "arm.usda").write_text(JOINT)
    (tmp_path / "scene.usda").write_text(layer('def "robot" (references = @./arm.usda@) {}'))
    for path in (".", "scene.usda"):
        assert [each["code"] for each in check_json(tmp_path, path)] == ["NEWTON.DJ.002"]
