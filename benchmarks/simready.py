"""Compare the published NEWTON.* codes with NVIDIA's own checkers, per asset, code and prim.

    python benchmarks/simready.py PEER_PYTHON FOLDER...

PEER_PYTHON has simready-foundation-tier-newton and usd-core installed. Both sides open each file as a root layer.
"""

import argparse
import importlib
import json
import subprocess
import sys
from collections import Counter
from pathlib import Path

CODES = [
    "NEWTON.BA.001",
    "NEWTON.COL.001",
    "NEWTON.COL.002",
    "NEWTON.DJ.001",
    "NEWTON.DJ.002",
    "NEWTON.DJ.003",
    "NEWTON.MAS.001",
    "NEWTON.MAT.001",
]
STAGE = "/"
_FAMILIES = ("base_articulation", "physics_driven_joints", "physics_materials", "physics_rigid_bodies")

Verdict = tuple[str, str, str]
"""A file, a code and a prim."""


def theirs(files: list[str]) -> dict[str, list[tuple[str, str, str]]]:
    """Runs in the peer's Python. The code, prim and message of each issue, for every file that opens."""
    import usd_validation_nvidia
    from pxr import Tf, Usd

    engine = usd_validation_nvidia.ValidationEngine(init_rules=False, variants=False)
    for family in _FAMILIES:
        package = "simready.foundation.tier_newton.rules_and_reqs.physics_bodies"
        module = importlib.import_module(f"{package}.{family}.validation")
        for name in module.__all__:
            engine.enable_rule(getattr(module, name))
    results = {}
    for file in files:
        try:
            stage = Usd.Stage.Open(file)
        except Tf.ErrorException:
            continue
        results[file] = [
            (issue.requirement.code.removeprefix("com.nvidia.simready."), _prim_of(issue.at), issue.message)
            for issue in engine.validate(stage).issues()
        ]
    return results


def _prim_of(place: object) -> str:
    path = getattr(place, "path", None)
    return str(path.GetPrimPath()) or STAGE if path else STAGE


def ours(file: str) -> dict[Verdict, str]:
    """Every prim's findings, before those that share a line are merged."""
    from newton_lsp.base.settings import Options
    from newton_lsp.stage.doubt import BlankedSpecs
    from newton_lsp.stage.layers import Layers
    from newton_lsp.workers.checker.asset import Asset

    asset = Asset(Layers(), file, Options(profile="simready"), BlankedSpecs(), partial=False, with_facts=False)
    findings = [finding for of_prim in asset.main.findings() for finding in of_prim if finding.code in CODES]
    asset.close()
    return {(file, finding.code, finding.prim or STAGE): finding.message for finding in findings}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("peer", help="the Python that has NVIDIA's checkers")
    parser.add_argument("folders", nargs="+", type=Path)
    arguments = parser.parse_args()
    suffixes = (".usd", ".usda", ".usdc")
    files = sorted(
        str(path.resolve()) for top in arguments.folders for path in top.rglob("*") if path.suffix in suffixes
    )
    run = subprocess.run([arguments.peer, __file__, "--peer"], input=json.dumps(files), capture_output=True, text=True)
    if run.returncode:
        sys.exit(f"the peer failed:\n{run.stderr[-2000:]}")
    results = json.loads(run.stdout.splitlines()[-1])
    peer = {(file, code, prim): message for file, issues in results.items() for code, prim, message in issues}
    own = {verdict: message for file in results for verdict, message in ours(file).items()}
    report(len(results), peer, own)


def report(files: int, peer: dict[Verdict, str], own: dict[Verdict, str]) -> None:
    sides = {"both": peer.keys() & own.keys(), "only theirs": peer.keys() - own, "only ours": own.keys() - peer}
    for side in ("only theirs", "only ours"):
        for verdict in sorted(sides[side]):
            print(side, *verdict, (peer.get(verdict) or own[verdict]), sep="\t")
    differing = {file for side in ("only theirs", "only ours") for file, _, _ in sides[side]}
    print(f"\n{files} files, {files - len(differing)} with the same findings\n")
    counts = {side: Counter(code for _, code, _ in verdicts) for side, verdicts in sides.items()}
    print(f"{'':16}", *(f"{side:>12}" for side in sides))
    for code in CODES:
        print(f"{code:16}", *(f"{counts[side][code]:12}" for side in sides))


if __name__ == "__main__":
    if sys.argv[1:] == ["--peer"]:
        # This file has the name of the peer's package, and must not stand in for it.
        sys.path.remove(str(Path(__file__).resolve().parent))
        print(json.dumps(theirs(json.load(sys.stdin))))
    else:
        main()
