"""Sides that come from real git repositories."""

import hashlib
import os
import shlex
import subprocess
from pathlib import Path

import pytest

from tests.cli.command import COMMAND
from tests.diff.arm import ARM, HEAVIER, root_over

MASS_CHANGE = "/arm/upper\n  mass: 2 → 4 kg\n"


def git(*words):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    environment = os.environ | {"GIT_CONFIG_GLOBAL": os.devnull}
    return subprocess.run(["git", *identity, *words], env=environment, capture_output=True, check=True).stdout.decode()


def write(files):
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)


def commit(files, folder="."):
    write(files)
    for words in (["init"], ["add", "-A"], ["commit", "-m", "A change"]):
        git("-C", folder, *words)


@pytest.mark.parametrize("old", ["HEAD:robots/root.usda", "HEAD:./root.usda", "HEAD:root.usda", ":root.usda"])
def test_every_layer_comes_from_the_revision(diff, old):
    parts = {"lib/a b.usda": root_over("parts/arm.usda"), "lib/parts/arm.usda": ARM}
    commit({"robots/root.usda": root_over("../lib/a b.usda"), **parts})
    write({"lib/parts/arm.usda": HEAVIER})
    os.chdir("robots")
    status, out = diff(old, "root.usda")
    assert status == 1 and out.startswith(MASS_CHANGE) and "disk" not in out


def test_links_and_search_paths_lead_where_they_did(diff):
    os.symlink("v1", "current")
    write({"v1/real.usda": root_over("arm.usda"), "newton-lsp.toml": 'search-paths = ["library"]'})
    os.symlink("real.usda", "v1/link.usda")
    commit({"root.usda": root_over("./current/link.usda"), "library/arm.usda": ARM})
    commit({"library/arm.usda": HEAVIER})
    assert diff("HEAD~1:root.usda", "HEAD:root.usda")[1].startswith(MASS_CHANGE)


def test_a_submodule_is_read_at_its_recorded_commit(diff):
    commit({"vendor/arm.usda": ARM}, "vendor")
    commit({"root.usda": root_over("./vendor/arm.usda")})
    commit({"vendor/arm.usda": HEAVIER}, "vendor")
    assert diff("HEAD:root.usda", "root.usda")[1].startswith(MASS_CHANGE)


def test_an_lfs_pointer_stands_for_its_downloaded_file(diff):
    name = hashlib.sha256(ARM.encode()).hexdigest()
    commit({"arm.usd": f"version https://git-lfs.github.com/spec/v1\noid sha256:{name}\nsize {len(ARM)}\n"})
    write({"arm.usd": HEAVIER})
    status, out = diff("HEAD:arm.usd", "arm.usd")
    assert status == 2 and "HEAD:arm.usd is a Git LFS pointer" in out
    write({f".git/lfs/objects/{name[:2]}/{name[2:4]}/{name}": ARM})
    assert diff("HEAD:arm.usd", "arm.usd")[1].startswith(MASS_CHANGE)


def test_a_layer_with_an_absolute_path_is_said_to_come_from_the_disk(diff, tmp_path):
    commit({"root.usda": root_over(tmp_path / "arm.usda"), "arm.usda": ARM})
    assert "arm.usda was read from the disk" in diff("HEAD:root.usda", "root.usda")[1]


def test_a_new_or_deleted_file_is_all_added_or_removed(diff):
    commit({"old.usda": ARM})
    os.rename("old.usda", "new.usda")
    assert "  body added: mass 2 kg\n" in diff("HEAD:new.usda", "new.usda")[1]
    assert "  body removed: mass 2 kg\n" in diff("HEAD:old.usda", "old.usda")[1]
    assert diff("HEAD:typo.usda", "new.usda") == (2, "newton-lsp: HEAD:typo.usda does not exist\n")


@pytest.mark.parametrize("revision", ["HEAD~9", "--show-toplevel", "-h"])
def test_an_unknown_revision_is_an_error_and_never_a_flag(diff, revision):
    commit({"arm.usda": ARM})
    status, out = diff("--", f"{revision}:arm.usda", "arm.usda")
    assert status == 2 and f"git knows no revision {revision}" in out


def test_git_runs_it_as_a_diff_driver(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    tuning = '#usda 1.0\nover "arm" {\n    over "upper" {\n        float physics:mass = 2\n    }\n}\n'
    root = root_over("./parts/tuning.usd", "./arm.usda")
    commit({"root.usda": root, "arm.usda": ARM, "parts/tuning.usd": tuning, ".gitattributes": "*.usd diff=newton"})
    git("config", "diff.newton.command", shlex.join([*COMMAND, "diff", "--git-driver", "--"]))
    write({"parts/tuning.usd": tuning.replace("= 2", "= 4")})
    assert f"Physics of parts/tuning.usd, as part of root.usda\n{MASS_CHANGE}" in git("diff")


def use_driver(tmp_path, monkeypatch, files):
    monkeypatch.chdir(tmp_path)
    commit({**files, ".gitattributes": "*.usda diff=newton"})
    git("config", "diff.newton.command", shlex.join([*COMMAND, "diff", "--git-driver", "--"]))


def tuned(mass, arm="./arm.usda"):
    return root_over(arm) + f'over "arm" {{\n    over "upper" {{\n        float physics:mass = {mass}\n    }}\n}}\n'


@pytest.mark.parametrize("versions", [(), ("--cached",), ("HEAD~2", "HEAD~1")])
def test_the_driver_finds_a_layer_whose_path_git_has_made_relative(tmp_path, monkeypatch, versions):
    use_driver(tmp_path, monkeypatch, {"a/root.usda": tuned(2), "a/arm.usda": ARM, "root.usda": "#usda 1.0\n"})
    write({"a/root.usda": tuned(4)})
    if versions:
        git("add", "-A")
    if len(versions) == 2:
        commit({})
        commit({"a/root.usda": tuned(8)})
    assert MASS_CHANGE in git("-C", "a", "diff", "--relative", *versions)


@pytest.mark.parametrize("arm", ["../arm.usda", "./arm.usda"])
def test_the_driver_follows_a_layer_into_another_folder(tmp_path, monkeypatch, arm):
    use_driver(tmp_path, monkeypatch, {"root.usda": tuned(2), "arm.usda": ARM})
    os.remove("root.usda")
    write({"v2/root.usda": tuned(4, arm)})
    os.rename("arm.usda", os.path.join("v2", arm))
    git("add", "-A")
    out = git("diff", "--cached", "-M", "--", "root.usda", "v2/root.usda")
    assert out.startswith(f"Physics of v2/root.usda\n{MASS_CHANGE}") and "unknown" not in out


def move_submodule():
    commit({"vendor/arm.usda": ARM}, "vendor")
    commit({"root.usda": root_over("./vendor/arm.usda")})
    commit({"vendor/arm.usda": HEAVIER}, "vendor")
    commit({})


def test_a_submodule_that_changed_and_is_not_checked_out_is_no_pass(diff):
    move_submodule()
    git("clone", ".", "clone")
    os.chdir("clone")
    for new in ("HEAD:root.usda", "root.usda"):
        status, out = diff("HEAD~:root.usda", new)
        assert status == 2 and "The submodule vendor changed" in out
    status, out = diff("HEAD:root.usda", "root.usda")
    assert status == 0 and "submodule" not in out and out.endswith("No change in what could be read.\n")


def test_a_submodule_is_read_in_a_hook_of_a_linked_worktree(diff, tmp_path, monkeypatch):
    move_submodule()
    monkeypatch.setenv("GIT_DIR", str(tmp_path / ".git"))
    monkeypatch.setenv("GIT_INDEX_FILE", str(tmp_path / ".git" / "index"))
    assert diff("HEAD~:root.usda", ":root.usda")[1].startswith(MASS_CHANGE)
