"""The benchmark: `python -m benchmarks.run --peer PYTHON [SECTION...]`.

It prints every row with its target as it is measured, and then the short table of docs/performance.md.
"""

import argparse
import compileall
import tempfile
from pathlib import Path

from benchmarks import commands, editor, preview, simulation
from benchmarks.bench import Bench

ROOT = Path(__file__).resolve().parents[1]
SECTIONS = {
    section.__name__: section
    for section in (
        editor.editing,
        editor.keystrokes,
        editor.requests,
        preview.preview,
        editor.large_scenes,
        editor.hanging_asset,
        editor.soak,
        commands.whole_check,
        commands.instances,
        commands.real_robots,
        commands.fixing,
        simulation.model,
        simulation.simulation,
        simulation.trials,
    )
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peer", required=True, help="a Python with the peer's packages")
    parser.add_argument("--humanoid", type=lambda path: Path(path).resolve(), help="Newton's humanoid.usda")
    parser.add_argument("--corpus", type=Path, default=ROOT.parent / "shared" / "corpus", help="has the real robots")
    parser.add_argument("sections", nargs="*", metavar="SECTION", help=", ".join(SECTIONS))
    arguments = parser.parse_args()
    if unknown := set(arguments.sections) - SECTIONS.keys():
        parser.error(f"no section is called {', '.join(sorted(unknown))}")
    compileall.compile_dir(ROOT / "newton_lsp", quiet=1)  # As pip does for a wheel.
    print("| Measure | newton-lsp | Comparison | Target | Met |\n|---|---|---|---|---|")
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(Path(folder), arguments.peer, arguments.humanoid, arguments.corpus.resolve())
        for name in arguments.sections or SECTIONS:
            for row in SECTIONS[name](bench):
                _print_cells(row.measure, row.ours, row.comparison, row.target, "yes" if row.is_met else "no")
                rows.append(row)
    print("\n| Measure | newton-lsp | Comparison |\n|---|---|---|")
    for row in rows:
        if row.for_users:
            _print_cells(row.measure, row.ours, row.comparison)


def _print_cells(*cells: str) -> None:
    print("|", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
