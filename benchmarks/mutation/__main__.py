"""The mutation benchmark: `python -m benchmarks.mutation [ASSET...]`. Prints its tables as Markdown."""

import argparse
import json
import multiprocessing
import subprocess
import sys
from collections import Counter, defaultdict
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from pathlib import Path
from typing import NamedTuple

from benchmarks.mutation.mutants import Mutant, write_mutants, write_sound
from benchmarks.mutation.truth import HARMLESS, verdict


class Found(NamedTuple):
    """A finding, without the numbers of its message, which any slip may shift."""

    severity: str
    code: str
    prim: str | None


class Score(NamedTuple):
    mutant: Mutant
    by_check: set[Found]
    """The findings that the sound robot does not have."""
    by_trials: set[Found]


def verdicts(mutants: list[Mutant], store: Path) -> dict[str, str]:
    """Return the verdicts by file name. They are kept in `store`, so that a change of rules runs no mutant again."""
    known = json.loads(store.read_text()) if store.exists() else {}
    while waiting := [mutant for mutant in mutants if mutant.file.name not in known]:
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            for mutant in waiting:
                try:
                    known[mutant.file.name] = pool.submit(verdict, str(mutant.sound), str(mutant.file)).result()
                except BrokenExecutor:
                    known[mutant.file.name] = "crashes"
                    break
                finally:
                    store.write_text(json.dumps(known, indent=0))
    return known


def check(files: list[Path], *flags: str) -> dict[Path, set[Found]]:
    command = [sys.executable, "-m", "newton_lsp", "check", "--target=newton", "--output-format=json", *flags]
    rows = json.loads(subprocess.run([*command, *files], stdout=subprocess.PIPE, check=False).stdout)
    found = defaultdict(set)
    for row in rows:
        found[Path(row["path"]).resolve()].add(Found(row["severity"], row["code"], row["prim"]))
    return found


def is_flagged(findings: set[Found]) -> bool:
    """Whether there is an error or a warning. One that only says that the check broke down does not count."""
    return any(each.severity in ("error", "warning") and not each.code.startswith("TOOL.") for each in findings)


def new_findings(mutant: Mutant, found: dict[Path, set[Found]]) -> set[Found]:
    return found[mutant.file] - found[mutant.sound]


def row(label: str, planted: int, scores: list[Score]) -> str:
    checked = sum(is_flagged(score.by_check) for score in scores)
    informed = sum(
        any(each.severity == "info" for each in score.by_check) for score in scores if not is_flagged(score.by_check)
    )
    tried = sum(is_flagged(score.by_check | score.by_trials) for score in scores)
    by_check, by_trials = (f"{number} ({number / len(scores):.0%})" if scores else "0" for number in (checked, tried))
    return f"| {label} | {planted} | {len(scores)} | {by_check} | {informed} | {by_trials} |"


def print_shares(mutants: list[Mutant], scores: list[Score], label: Callable[[Mutant], str]) -> None:
    print("\n| | Planted | Broken | Flagged by `check` | Only an info | Flagged with `--trials` |")
    print("|---|--:|--:|--:|--:|--:|")
    for name, planted in Counter(map(label, mutants)).items():
        print(row(name, planted, [score for score in scores if label(score.mutant) == name]))
    print(row("**All**", len(mutants), scores))


def listed(findings: set[Found]) -> str:
    counts = Counter(f"{each.code} ({each.severity})" for each in findings)
    return ", ".join(f"{number} × {name}" for name, number in sorted(counts.items())) or "none"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("assets", nargs="*", type=Path, help="sound robots to mutate, beside the six of our own")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--per-kind", type=int, default=8, help="how many mutants of each kind to draw")
    parser.add_argument("--folder", type=Path, default=Path("build/mutants"), help="where mutants and verdicts stay")
    parser.add_argument("--no-trials", action="store_true", help="run `check` alone")
    arguments = parser.parse_args()

    folder = arguments.folder.resolve()
    folder.mkdir(parents=True, exist_ok=True)
    sound = write_sound(folder, arguments.assets)
    mutants = list(write_mutants(sound, arguments.seed, arguments.per_kind))
    truth = verdicts(mutants, folder / "verdicts.json")
    broken = [mutant for mutant in mutants if truth[mutant.file.name] != HARMLESS]
    checked = check([*sound, *(mutant.file for mutant in broken)])
    missed = [mutant for mutant in broken if not is_flagged(new_findings(mutant, checked))]
    tried = defaultdict(set) if arguments.no_trials else check([*sound, *(each.file for each in missed)], "--trials")
    scores = [
        Score(mutant, new_findings(mutant, checked), new_findings(mutant, tried) if mutant in missed else set())
        for mutant in broken
    ]

    print("Verdicts:", dict(Counter(truth[mutant.file.name] for mutant in mutants)))
    print_shares(mutants, scores, lambda mutant: mutant.family)
    print_shares(mutants, scores, lambda mutant: f"{mutant.family}: {mutant.kind}")
    print_shares(mutants, scores, lambda mutant: mutant.sound.stem)
    print("\n| Unchanged robot | `check` | `--trials` adds |\n|---|---|---|")
    for file in sound:
        print(f"| {file.stem} | {listed(checked[file])} | {listed(tried[file] - checked[file])} |")
    print("\n| Missed by `check` | Slip | Verdict | Other findings |\n|---|---|---|---|")
    for mutant, by_check, by_trials in scores:
        if mutant in missed:
            slip = f"{mutant.kind}: {mutant.slip}"
            print(f"| {mutant.file.name} | {slip} | {truth[mutant.file.name]} | {listed(by_check | by_trials)} |")


if __name__ == "__main__":
    main()
