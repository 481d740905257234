"""Finds the NaNs and infinities that got into the model, and the attribute that each came from."""

from bisect import bisect_right
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from newton_lsp.base.findings import Finding, Severity
from newton_lsp.model import report
from newton_lsp.model.authored import lineage
from newton_lsp.model.built import Built

# The model's arrays, by what indexes them, with what each is to the author.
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
    """One bad number spreads to shapes, joints and child bodies, so those that have a source hide the rest."""
    quantities: dict[str, str] = {}
    for path, quantity in _bad_numbers(built):
        if path:
            quantities.setdefault(path, quantity)
    sourced = {
        source: quantity
        for path, quantity in quantities.items()
        if (source := non_finite_source(built.places.prim(path)))
    }
    for path, name in sourced:
        message = f"{name} is not finite, and Newton takes it into the model as it is; the simulation cannot recover"
        yield built.places.finding(report.NON_FINITE, Severity.ERROR, path, message, name)
    for path, quantity in () if sourced else quantities.items():
        message = f"the {quantity} of this prim is not finite in Newton's model; the simulation cannot recover"
        yield built.places.finding(report.NON_FINITE, Severity.ERROR, path, message)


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


def non_finite_source(prim: Any) -> tuple[str, str] | None:
    """The authored attribute with a NaN, or the infinite geometry, on the prim or among the transforms above it."""
    for owner in lineage(prim):
        for attribute in owner.GetAuthoredAttributes():
            name = attribute.GetName()
            if owner == prim or name.startswith("xformOp:"):
                numbers = _numbers(attribute.Get())
                # Infinity is a sentinel of many physics attributes.
                spatial = name.startswith("xformOp:") or ":" not in name
                if np.isnan(numbers).any() or (spatial and np.isinf(numbers).any()):
                    return str(owner.GetPath()), name
    return None


def _numbers(value: Any) -> np.ndarray:
    if hasattr(value, "imaginary"):
        value = (value.real, *value.imaginary)
    try:
        return np.asarray(() if value is None or isinstance(value, str) else value, dtype=float)
    except (TypeError, ValueError):
        return np.empty(0)
