"""Finds the NaNs and infinities that got into the model, and the attribute that each came from."""

from bisect import bisect_right
from collections.abc import Callable, Iterator

import numpy as np

from newton_lsp.base.findings import Finding, Severity
from newton_lsp.model import report
from newton_lsp.model.built import Built
from newton_lsp.stage.types import Prim

# These are the model's arrays, grouped by what indexes them, each with its name for the author.
_ARRAYS = {
    "body": {"body_q": "pose", "body_qd": "velocity", "body_com": "centre of mass"},
    "shape": {
        "shape_transform": "pose",
        "shape_scale": "size",
        "shape_material_mu": "friction",
        "shape_margin": "contact margin",
        "shape_gap": "contact gap",
    },
    "joint": {"joint_X_p": "frame", "joint_X_c": "frame"},
    "dof": {
        "joint_armature": "armature",
        "joint_friction": "friction",
        "joint_damping": "damping",
        "joint_target_ke": "drive stiffness",
        "joint_target_kd": "drive damping",
        "joint_limit_lower": "lower limit",
        "joint_limit_upper": "upper limit",
        "joint_limit_ke": "limit stiffness",
        "joint_limit_kd": "limit damping",
        "joint_effort_limit": "force limit",
        "joint_velocity_limit": "velocity limit",
    },
    "particle": {"particle_q": "position", "particle_mass": "mass"},
}


def non_finite(built: Built) -> Iterator[Finding]:
    """Report the authored numbers that are not finite. Only if there are none, report the prims that they reach."""
    quantities: dict[Prim, str] = {}
    for path, quantity in _bad_numbers(built):
        if prim := built.places.prim(path):
            quantities.setdefault(prim, quantity)
    sources = dict.fromkeys(source for source in map(non_finite_source, quantities) if source)
    for path, name in sources:
        message = f"{name} is not finite, and Newton takes it into the model as it is; the simulation cannot recover"
        yield built.places.finding(report.NON_FINITE, Severity.ERROR, path, message, name)
    if not sources:
        for prim, quantity in quantities.items():
            message = f"the {quantity} of this prim is not finite in Newton's model; the simulation cannot recover"
            yield built.places.finding(report.NON_FINITE, Severity.ERROR, prim.path, message)


def _bad_numbers(built: Built) -> Iterator[tuple[str | None, str]]:
    owners: dict[str, Callable[[int], str | None]] = {
        "body": built.body_prims.__getitem__,
        "shape": built.shape_prims.__getitem__,
        "joint": built.joint_prims.__getitem__,
        "dof": lambda dof: built.joint_prims[bisect_right(built.builder.joint_qd_start, dof) - 1],
        "particle": built.particle_prim,
    }
    for kind, arrays in _ARRAYS.items():
        for name, quantity in arrays.items():
            if (array := getattr(built.model, name)) is not None and len(array):
                values = array.numpy().reshape(len(array), -1)
                # An infinite limit means that there is none.
                bad = np.isnan(values) if "limit" in name else ~np.isfinite(values)
                for index in np.flatnonzero(bad.any(axis=1)).tolist():
                    yield owners[kind](index), quantity
    for path, mesh in zip(built.shape_prims, built.builder.shape_source, strict=True):
        if not np.isfinite(getattr(mesh, "vertices", 0.0)).all():
            yield path, "geometry"


def non_finite_source(prim: Prim) -> tuple[str, str] | None:
    """Return the prim path and name of a NaN or of infinite geometry, on the prim or in a transform above it."""
    for owner in (prim, *prim.ancestors()):
        for name in sorted(owner.opinions):
            is_transform = name.startswith("xformOp:")
            if (owner is prim or is_transform) and isinstance(value := owner.get(name), float | tuple | np.ndarray):
                # Infinity is a sentinel of many physics attributes.
                is_geometry = is_transform or ":" not in name
                if np.isnan(value).any() or (is_geometry and np.isinf(value).any()):
                    return owner.path, name
    return None
