"""Imports texts with the real Newton, in a process of its own that has none of our schemas registered."""

import importlib.util
import json
import logging
import subprocess
import sys
import warnings

import pytest

needs_newton = pytest.mark.skipif(not importlib.util.find_spec("newton"), reason="the model extra is not installed")
_HARMLESS = "another joint already connects these bodies"
"""The builder says so of any joint to a cable's first segment, which has a free joint too. Nothing is left out."""
_ARRAYS = ("body_mass", "joint_target_ke", "particle_mass", "particle_radius", "tri_materials", "tet_materials")


def imported(texts):
    """For each text, Newton's `complaints`, the `objects` that it made, and the `numbers` that it would simulate."""
    run = subprocess.run([sys.executable, __file__], input=json.dumps(texts), capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
    return json.loads(run.stdout.splitlines()[-1])


def _import(text):
    import newton
    import numpy as np
    from pxr import Sdf, Usd

    layer = Sdf.Layer.CreateAnonymous(".usda")
    layer.ImportFromString(text)
    builder, complaints, result = newton.ModelBuilder(), [], {}
    handler = logging.Handler(logging.WARNING)
    handler.emit = lambda record: complaints.append(record.getMessage())
    logging.getLogger("newton").handlers = [handler]
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            result = builder.add_usd(Usd.Stage.Open(layer), return_deformable_results=True)
        except ValueError as failure:
            complaints.append(str(failure))
    arrays = [getattr(builder, name) for name in (*_ARRAYS, "edge_bending_properties")]
    return {
        "complaints": complaints + [str(each.message) for each in caught if _HARMLESS not in str(each.message)],
        "objects": [path for family in ("cable", "cloth", "soft") for path in result.get(f"path_{family}_map", ())],
        "numbers": [number for array in arrays for number in np.ravel(np.array(array, float)).tolist()],
    }


if __name__ == "__main__":
    print("\n" + json.dumps([_import(text) for text in json.load(sys.stdin)]))
