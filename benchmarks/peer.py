"""The peer, run by the Python of its own environment: `peer.py once FILE`, or `peer.py warm FILE REPEATS`.

`variants FILE` is `once` with every variant, which is the peer's default.
`hold FILE` is no validation: it opens the stage with usd-core alone and prints the seconds and the peak bytes.
"""

import importlib
import json
import sys
import time
from pathlib import Path

_FAMILIES = ("physics_rigid_bodies", "physics_driven_joints", "physics_materials")
_USD_PHYSICS = ("ArticulationChecker", "ColliderChecker", "MassChecker", "PhysicsJointChecker", "RigidBodyChecker")


def engine(variants=False):
    import usd_validation_nvidia

    validator = usd_validation_nvidia.ValidationEngine(init_rules=False, variants=variants)
    for family in _FAMILIES:
        module = importlib.import_module(
            f"simready.foundation.tier_newton.rules_and_reqs.physics_bodies.{family}.validation"
        )
        for name in module.__all__:
            validator.enable_rule(getattr(module, name))
    for name in _USD_PHYSICS:
        validator.enable_rule(getattr(usd_validation_nvidia, name))
    return validator


def warm(file, repeats):
    """The seconds to import and validate the text after each edit of the probe's armature."""
    from pxr import Sdf, Usd

    validator, (head, _, tail) = engine(), Path(file).read_text().rpartition("0.125")
    times = []
    for number in range(repeats + 1):
        text = f"{head}-0.{number + 1}{tail}"
        began = time.perf_counter()
        layer = Sdf.Layer.CreateAnonymous(".usda")
        layer.ImportFromString(text)
        issues = validator.validate(Usd.Stage.Open(layer)).issues()
        times.append(time.perf_counter() - began)
        assert any("newton:armature" in issue.message for issue in issues)
    return times[1:]


def main(mode, file, *more):
    from pxr import Usd

    if mode == "warm":
        print(json.dumps(warm(file, int(more[0]))))
    elif mode in ("once", "variants"):
        print(len(engine(variants=mode == "variants").validate(Usd.Stage.Open(file)).issues()))
    else:
        Usd.Stage.CreateInMemory()  # This loads the schemas, which a running server has done too.
        began = time.perf_counter()
        stage = Usd.Stage.Open(file)
        sum(1 for _ in stage.Traverse())
        seconds = time.perf_counter() - began
        peak = int(Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0]) * 1024
        print(json.dumps([seconds, peak]))


if __name__ == "__main__":
    main(*sys.argv[1:])
