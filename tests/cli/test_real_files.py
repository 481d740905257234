"""Files as people have them, and files past the limits."""

import os
import resource

from newton_lsp.workspace.buffers import MAX_TEXT_SIZE
from newton_lsp.workspace.diagnostics import MAX_FINDINGS
from tests.cli.command import JOINT, check_json, run
from tests.harness import layer
from tests.paths import CORPUS, needs_corpus

SAME = {
    "crlf.usda": JOINT.replace("\n", "\r\n"),
    "tabs.usda": JOINT.replace("    ", "\t"),
    "no-newline.usda": JOINT.rstrip(),
    "my robots/50% #1 é.usda": JOINT,
    "%20[a].usda": JOINT,
    "text.usd": JOINT,
}
CLEAN = layer('def Xform "a"\n{\n    string s = "café"\n}\n')
ONE_MESSAGE = {
    "bom": (CLEAN.encode("utf-8-sig"), "byte order mark", True),
    "utf16": (CLEAN.encode("utf-16"), "save the file as UTF-8", False),
    "latin1": (CLEAN.encode("latin-1"), "line 5 is not valid UTF-8", False),
    "headless": (CLEAN.partition("\n")[2].encode(), "#usda 1.0", True),
    "smart": (CLEAN.replace('"café"', "“café”").encode(), "quote", True),
    "nbsp": (CLEAN.replace(" s = ", " s\xa0= ").encode(), "breaking space", True),
    "conflict": (
        CLEAN.replace("{\n", "{\n<<<<<<< ours\nint a = 1\n=======\nint a = 2\n>>>>>>> b\n").encode(),
        "conflict",
        True,
    ),
    "lfs": (b"version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 9\n", "Git LFS", False),
    "binary": (b"PXR-USDC" + bytes(range(256)), "binary", False),
    "empty": (b"", "empty", True),
}


def by_file(found):
    files = {}
    for each in found:
        files.setdefault(each["path"], []).append(each)
    return files


def capped():
    resource.setrlimit(resource.RLIMIT_DATA, (2 << 30, 2 << 30))
    resource.setrlimit(resource.RLIMIT_CPU, (60, 60))


def test_line_ends_tabs_and_odd_paths_change_nothing(tmp_path):
    (tmp_path / "my robots").mkdir()
    for name, text in SAME.items():
        (tmp_path / name).write_bytes(text.encode())
    (tmp_path / "scene.usda").write_text(
        layer('def "a" (references = @./my robots/50% #1 é.usda@) {}'), encoding="utf-8"
    )
    found = {name: [(f["line"], f["code"]) for f in each] for name, each in by_file(check_json(tmp_path)).items()}
    assert found == {name: [(5, "NEWTON.DJ.002"), (6, "SCHEMA.005")] for name in SAME}


def test_each_way_of_not_being_usda_gets_one_message_that_names_it(tmp_path):
    for name, (data, _, _) in ONE_MESSAGE.items():
        (tmp_path / f"{name}.usda").write_bytes(data)
    found = by_file(check_json(tmp_path))
    for name, (_, words, fixable) in ONE_MESSAGE.items():
        (only,) = found[f"{name}.usda"]
        assert words in only["message"] and bool(only["fixes"]) == fixable, name
    left = by_file(check_json(tmp_path, "--fix", "--unsafe-fixes"))
    assert set(left) == {
        "utf16.usda",
        "latin1.usda",
        "lfs.usda",
        "binary.usda",
    }


def test_a_damaged_binary_layer_costs_only_itself(tmp_path):
    (tmp_path / "broken.usdc").write_bytes(b"PXR-USDC\0\x0a\0\0\0\0\0\0" + bytes(range(256)))
    (tmp_path / "fine.usda").write_text(JOINT)
    assert [each["code"] for each in check_json(tmp_path)] == ["USDA.005", "NEWTON.DJ.002", "SCHEMA.005"]


def test_past_each_limit_comes_one_clear_finding(tmp_path):
    with open(tmp_path / "huge.usda", "wb") as huge:
        huge.write(b"#usda 1.0\n")
        huge.truncate(MAX_TEXT_SIZE + 1)
    (tmp_path / "deep.usda").write_text("#usda 1.0\n" + 'def "a" {\n' * 20_000 + "}\n" * 20_000)
    (tmp_path / "brackets.usda").write_text('#usda 1.0\ndef "a" {\nint[] x = ' + "[" * 100_000 + "\n}\n")
    warnings = "".join(f"int a{n} = 1.5\n" for n in range(2 * MAX_FINDINGS))
    (tmp_path / "many.usda").write_text(f'#usda 1.0\nover "a" {{\n{warnings}float newton:armature = -1\n}}\n')
    found = by_file(check_json(tmp_path, preexec_fn=capped))
    assert [each["code"] for name in ("huge", "deep") for each in found[f"{name}.usda"]] == ["USDA.006"] * 2
    assert len(found["brackets.usda"]) == 1
    many = [each["code"] for each in found["many.usda"]]
    assert (len(many), many[0], many[-1]) == (MAX_FINDINGS + 1, "TOOL.003", "NEWTON.DJ.002")


def test_a_flood_of_errors_or_suppressions_stays_within_the_cap_on_time(tmp_path):
    errors = "".join(f"float a{n} = ?\n" for n in range(100_000))
    (tmp_path / "errors.usda").write_text(f'#usda 1.0\nover "a" {{\n{errors}}}\n')
    (tmp_path / "comments.usda").write_text("#usda 1.0\n" + "# newton-lsp: ignore-file[MODEL.010]\n" * 20_000)
    found = by_file(check_json(tmp_path, preexec_fn=capped))
    assert {name: len(each) for name, each in found.items()} == {"errors.usda": MAX_FINDINGS + 1}


def test_a_large_file_that_only_openusd_refuses_gets_its_position(tmp_path):
    (tmp_path / "mesh.usda").write_text(JOINT + 'over "a" {\n int[] x = [' + "1, " * 300_000 + "1 2]\n}\n")
    assert [(each["line"], each["code"]) for each in check_json(tmp_path, "mesh.usda")] == [
        (5, "NEWTON.DJ.002"),
        (6, "SCHEMA.005"),
        (9, "USDA.001"),
    ]


def test_a_referenced_file_that_crashes_openusd_gets_a_finding_and_the_next_file_is_checked(tmp_path):
    os.mkdir(tmp_path / "library")
    (tmp_path / "library" / "deep.usda").write_text("#usda 1.0\n" + 'def "a" {\n' * 200_000 + "}\n" * 200_000)
    (tmp_path / "a.usda").write_text(layer('def "a" (references = @./library/deep.usda@</a>) {\n int x = 1.5\n}'))
    (tmp_path / "b.usda").write_text(JOINT)
    found = check_json(tmp_path, "a.usda", "b.usda", preexec_fn=capped)
    assert [each["code"] for each in found] == ["TOOL.001", "USDA.003", "NEWTON.DJ.002", "SCHEMA.005"]
    assert "crashed (SIGSEGV) while reading deep.usda" in found[0]["message"]

    run(tmp_path, "check", "a.usda", "--write-baseline", "known.json", preexec_fn=capped)
    recorded = (tmp_path / "known.json").read_text(encoding="utf-8")
    assert "USDA.003" in recorded and "TOOL.001" not in recorded


@needs_corpus
def test_the_converted_robots_show_no_error_whichever_layer_is_checked(tmp_path):
    found = check_json(tmp_path, "--select=ALL", CORPUS / "converted")
    assert [(each["path"], each["message"]) for each in found if each["severity"] == "error"] == []
