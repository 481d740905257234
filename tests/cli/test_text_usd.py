"""A text layer named `.usd` behaves exactly as one named `.usda`."""

from tests.cli.command import JOINT, SELECT, check_json, run

SYNTAX_ERROR = JOINT.replace("-0.5", "0,5")
TEXTS = {
    "plain": JOINT,
    "syntax": SYNTAX_ERROR,
    "marked": "\ufeff" + JOINT,
    "headless": JOINT.partition("\n")[2],
    "empty": "",
    "large": f"{SYNTAX_ERROR}# {'x' * 2**20}\n",
    "old": f"{JOINT.replace('#usda 1.0', '#sdf 1.4.32')}# {'x' * 2**20}\n",
}


def findings_in(found, name):
    return [repr(each).replace(repr(name), "") for each in found if each["path"] == name]


def test_findings_and_fixes_are_the_same(tmp_path):
    for stem, text in TEXTS.items():
        for suffix in (".usda", ".usd"):
            (tmp_path / f"{stem}{suffix}").write_bytes(text.encode())
    found = check_json(tmp_path)
    check_json(tmp_path, "--fix")
    for stem in TEXTS:
        assert findings_in(found, f"{stem}.usd") == findings_in(found, f"{stem}.usda") != [], stem
        assert (tmp_path / f"{stem}.usd").read_bytes() == (tmp_path / f"{stem}.usda").read_bytes(), stem
    assert (tmp_path / "plain.usd").read_text() == JOINT.replace('"z"', '"Z"')


def test_standard_input_is_checked_and_fixed(tmp_path):
    _, out, err = run(tmp_path, "check", SELECT, "--fix", "--stdin-filename=x.usd", stdin=JOINT.encode())
    assert out == JOINT.replace('"z"', '"Z"') and "error[NEWTON.DJ.002]" in err


def test_a_git_lfs_pointer_gets_one_finding_under_every_suffix(tmp_path):
    names = [f"robot{suffix}" for suffix in (".usd", ".usda", ".usdc", ".usdz")]
    for name in names:
        (tmp_path / name).write_text("version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 3\n")
    assert [(each["path"], each["code"]) for each in check_json(tmp_path)] == [(name, "USDA.005") for name in names]
