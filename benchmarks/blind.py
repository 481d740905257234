"""The blind count of reported mistakes: `python -m benchmarks.blind`. It prints a row for each, as Markdown."""

import json
import subprocess
import sys
import tempfile
import tomllib
from collections import Counter, defaultdict
from pathlib import Path

_FOLDER = Path(__file__).parents[1] / "tests" / "reported" / "blind"


def _changed(text: str, replacements: list[list[str]]) -> str:
    for old, new in replacements:
        if old not in text:
            raise ValueError(f"{old!r} is not in the asset")
        text = text.replace(old, new)
    return text


def _check(files: list[Path], *flags: str) -> dict[str, set[tuple[str, str, str]]]:
    """Return the severity, the code and the prim's name of each finding, by the file's name."""
    command = [sys.executable, "-m", "newton_lsp", "check", "--output-format=json", *flags, *files]
    found = defaultdict(set)
    for row in json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=False).stdout):
        if row["severity"] != "hint":
            found[Path(row["path"]).name].add((row["severity"], row["code"], (row["prim"] or "").rpartition("/")[2]))
    return found


def _grade(new: set[tuple[str, str, str]]) -> str:
    return "missed" if not new else "info" if all(each[0] == "info" for each in new) else "flagged"


def main() -> None:
    reports = tomllib.loads((_FOLDER / "reports.toml").read_text(encoding="utf-8"))["report"]
    by_check, by_trials = {}, {}
    with tempfile.TemporaryDirectory() as folder:
        files = defaultdict(list)
        for report in reports:
            good = _changed((_FOLDER / report["asset"]).read_text(encoding="utf-8"), report.get("good", []))
            for side, text in (("good", good), ("bad", _changed(good, report["bad"]))):
                files[report["engine"]].append(Path(folder, f"{report['name']}.{side}.usda"))
                files[report["engine"]][-1].write_text(text, encoding="utf-8")
        for engine, paths in files.items():
            by_check |= _check(paths, f"--target={engine}")
            by_trials |= _check(paths, f"--target={engine}", "--trials")
    print(
        "| Report | `check` | With `--trials` | New findings | On the cause | On the good file |\n" + "|---" * 6 + "|"
    )
    tally = Counter()
    for report in reports:
        good, bad = (f"{report['name']}.{side}.usda" for side in ("good", "bad"))
        checked, tried = (found.get(bad, set()) - found.get(good, set()) for found in (by_check, by_trials))
        is_on_cause = any(prim in report["cause"] for _, _, prim in tried)
        alarms = sorted(code for severity, code, _ in by_trials.get(good, ()) if severity != "info")
        tally.update([f"check {_grade(checked)}", f"trials {_grade(tried)}"])
        tally.update({"on the cause": is_on_cause, "good files with a warning": bool(alarms)})
        codes = ", ".join(sorted({code for _, code, _ in tried}))
        cells = report["name"], _grade(checked), _grade(tried), codes, str(is_on_cause), ", ".join(alarms)
        print(f"| {' | '.join(cells)} |")
    print(f"\n{dict(sorted(tally.items()))}")


if __name__ == "__main__":
    main()
