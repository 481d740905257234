"""`newton-lsp format`, run in the test's own process, since it needs no worker."""

import pytest

from newton_lsp.cli.main import main

BEFORE = b'#usda 1.0\r\ndef "a" {\r\nint b=1  # caf\xe9\r\n}\r\n'
AFTER = b'#usda 1.0\r\n\r\ndef "a"\r\n{\r\n    int b = 1  # caf\xe9\r\n}\r\n'


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.usda").write_bytes(BEFORE)
    return tmp_path


def test_it_formats_text_layers_that_are_not_excluded(folder, capsys):
    others = {"vendor.usda": BEFORE, "binary.usd": b"PXR-USDC  \n", "open.usda": BEFORE.replace(b"}", b"")}
    for name, data in {**others, "text.usd": BEFORE, "newton-lsp.toml": b'exclude = ["vendor*"]'}.items():
        (folder / name).write_bytes(data)
    assert main(["format", ".", "vendor.usda"]) == 0
    out, err = capsys.readouterr()
    assert out == "2 files formatted, 1 file skipped as binary, 1 file could not be laid out.\n"
    assert "open.usda is left as it is, because its braces do not match" in err
    assert (folder / "a.usda").read_bytes() == (folder / "text.usd").read_bytes() == AFTER
    assert {name: (folder / name).read_bytes() for name in others} == others
    assert main(["format", "--check"]) == 1
    (folder / "open.usda").unlink()
    assert main(["format", "--check"]) == 0


@pytest.mark.parametrize(
    "flag, shown", [("--check", b"Would format a.usda"), ("--diff", b"+    int b = 1  # caf\xe9\r\n")]
)
def test_looking_writes_nothing(folder, capsysbinary, flag, shown):
    assert main(["format", flag]) == 1
    assert shown in capsysbinary.readouterr().out
    assert (folder / "a.usda").read_bytes() == BEFORE


def test_a_link_stays_a_link(folder):
    (folder / "link.usda").symlink_to("a.usda")
    assert main(["format", "link.usda"]) == 0
    assert (folder / "link.usda").is_symlink() and (folder / "a.usda").read_bytes() == AFTER


@pytest.mark.parametrize("name, reason", [("a.usda", "it is read-only"), ("b.usda", "does not exist")])
def test_it_says_why_it_cannot_run(folder, capsys, name, reason):
    (folder / "a.usda").chmod(0o444)
    assert main(["format", name]) == 2
    assert reason in capsys.readouterr().err
    assert (folder / "a.usda").read_bytes() == BEFORE
