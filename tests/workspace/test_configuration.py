import pytest

from newton_lsp.workspace.configuration import Configuration
from newton_lsp.workspace.discovery import layers_under


def settings_under(tmp_path, files, overrides=None, name="a/b/main.usda"):
    for path, text in files.items():
        (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / path).write_text(text, encoding="utf-8")
    configuration = Configuration(overrides, folder=str(tmp_path))
    return configuration, configuration.settings_for(str(tmp_path / name))


def test_every_setting_is_read(tmp_path):
    text = """
        target = "both"
        solver = "xpbd"
        time-step = "1/250"
        newton-resolvers = ["physx", "newton", "physx"]
        physx-version = 0.7
        profile = "simready"
        select = ["NEWTON", "wrong-type"]
        ignore = ["NEWTON.COL"]
        exclude = ["old"]
        search-paths = ["library"]
        roots = ["robot.usda"]
        model.run = "never"
        [severity]
        NEWTON.DJ.002 = "info"
        ALL = "hint"
    """
    configuration, settings = settings_under(tmp_path, {"newton-lsp.toml": "\ufeff" + text, "robot.usda": ""})
    options = settings.options
    assert configuration.errors == []
    assert (options.target, options.physx_version, options.profile) == ("both", "0.7", "simready")
    assert (options.solver, options.time_step, options.newton_resolvers) == ("xpbd", 0.004, ("physx", "newton"))
    assert (options.search_paths, settings.roots) == ((str(tmp_path / "library"),), (str(tmp_path / "robot.usda"),))
    assert [settings.reports(code) for code in ("NEWTON.DJ.002", "SCHEMA.004", "NEWTON.COL.002", "USDA.001")] == [
        True,
        True,
        False,
        False,
    ]
    assert (dict(settings.severity)["NEWTON.DJ.002"], dict(settings.severity)["NEWTON.COL.002"]) == ("info", "hint")
    assert settings.model_run == "never"


def test_the_nearest_file_wins_and_overrides_win_over_it(tmp_path):
    files = {
        "newton-lsp.toml": 'target = "newton"\nphysx-version = "0.7"',
        "a/pyproject.toml": '[tool.newton-lsp]\ntarget = "physx"\nprofile = "simready"',
        "a/b/pyproject.toml": '[project]\ndependencies = ["newton-lsp"]',
    }
    options = settings_under(tmp_path, files, {"profile": "default", "target": None})[1].options
    assert (options.target, options.physx_version, options.profile) == ("physx", "0.6", "default")


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("target = ", "cannot be read as TOML"),
        ('target = "mujoco"', "must be one of auto, newton, physx, both"),
        ('solver = "physx"', "must be one of auto, mujoco, vbd"),
        ("time-step = 0", "must be in seconds"),
        ("time-step = 240", "must be in seconds"),
        ("time-step = true", "must be in seconds"),
        ('time-step = "1/0"', "must be in seconds"),
        ('newton-resolvers = ["isaac"]', "must be one of newton, mujoco, physx"),
        ('search_paths = ["a"]', "did you mean `search-paths`?"),
        ('select = "NEWTON"', "must be a list of strings"),
        ('ignore = ["NEWTON.DJ.02"]', "which is no rule; did you mean"),
        ('severity = {NEWTON = "fatal"}', "must be one of error, warning, info, hint"),
        ('roots = ["gone.usda"]', "is not a file"),
        ("model = 3", "there is no setting `model`"),
    ],
)
def test_a_bad_setting_is_explained_and_the_default_used(tmp_path, text, words):
    configuration, settings = settings_under(tmp_path, {"newton-lsp.toml": text})
    (error,) = configuration.errors
    assert error.startswith(str(tmp_path / "newton-lsp.toml")) and words in error
    assert settings.options.target == "auto" and settings.reports("NEWTON.DJ.002")


def test_a_bad_value_costs_no_other_setting(tmp_path):
    text = 'exclude = ["old", 3]\ntarget = "physx"\nmodel.run = "never"'
    configuration, settings = settings_under(tmp_path, {"newton-lsp.toml": text})
    assert configuration.errors[0].endswith("`exclude` must be a list of strings, not ['old', 3]")
    assert (settings.exclude, settings.options.target, settings.model_run) == ((), "physx", "never")


@pytest.mark.parametrize(
    ("pattern", "excluded"),
    [
        *((pattern, True) for pattern in ("b", "*.usda", "a/b", "./a/", "**/b/**", "a/**/main.usda", "b/", "a/*")),
        *((pattern, False) for pattern in ("b/main.usda", "main", "a/c", "a/*.usda", "main.usda/")),
    ],
)
def test_exclude(tmp_path, pattern, excluded):
    configuration, _ = settings_under(tmp_path, {"newton-lsp.toml": f'exclude = ["{pattern}"]'})
    assert configuration.excludes(str(tmp_path / "a/b/main.usda")) == excluded


def test_a_later_pattern_takes_a_folder_back(tmp_path):
    files = {
        "newton-lsp.toml": 'exclude = ["vendor/*", "!vendor/ours/"]',
        "vendor/ours/a.usda": "",
        "vendor/other/a.usda": "",
    }
    configuration, _ = settings_under(tmp_path, files)
    assert list(layers_under(str(tmp_path), configuration)) == [str(tmp_path / "vendor/ours/a.usda")]
