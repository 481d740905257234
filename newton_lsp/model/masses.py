"""Checks the masses that Newton ended up with: replaced, absent, or too far apart across a joint."""

from collections import Counter, defaultdict
from collections.abc import Iterator

import newton
import numpy as np

from newton_lsp.base.findings import Finding, Related, Severity
from newton_lsp.model import report
from newton_lsp.model.built import Built
from newton_lsp.model.places import prim_name
from newton_lsp.physics.bodies.fit import inertia_matters
from newton_lsp.physics.bodies.mass import (
    DIAGONAL_INERTIA,
    INERTIA_ROUNDING,
    MASS,
    NEWTON_INERTIA,
    breaks_inertia_triangle,
    has_inertia,
)
from newton_lsp.physics.dynamics.figures import figure
from newton_lsp.physics.mechanisms.mechanism import JOINT

# Iterative solvers struggle most when a light body has to hold up a heavy one.
_CARRIED_RATIO = 1e3
_ANY_RATIO = 1e5


def replaced_inertia(built: Built) -> Iterator[Finding]:
    """Report each inertia that `finalize` changed. It says only how many, so we compare with the builder's."""
    if not built.model.body_count:
        return
    before = np.array([np.array(tensor) for tensor in built.builder.body_inertia]).reshape(-1, 3, 3)
    after = built.model.body_inertia.numpy()
    change = np.abs(after - before).max(axis=(1, 2))
    reported = set()
    # The epsilon that Newton adds to a flat plate's moments is well below rounding.
    for body in np.flatnonzero(change > INERTIA_ROUNDING * np.abs(before).max(axis=(1, 2))).tolist():
        path = built.body_prims[body]
        if path and path not in reported and built.masses[body] > 0 and built.moves(body):
            reported.add(path)
            yield _replaced(built, path, np.linalg.eigvalsh(before[body]), np.linalg.eigvalsh(after[body]))


def _replaced(built: Built, path: str, before: np.ndarray, after: np.ndarray) -> Finding:
    prim, name = built.places.prim(path), None
    if prim and has_inertia(prim):
        name = NEWTON_INERTIA if np.any(prim.get(NEWTON_INERTIA)) else DIAGONAL_INERTIA
    impossible = breaks_inertia_triangle(before)
    reason = "no real body has one moment above the sum of the others" if impossible else "they are too small for it"
    whose = "each segment's" if path in built.sources else "the"
    old, new = (", ".join(figure(float(moment)) for moment in moments) for moments in (before, after))
    message = f"Newton replaces {whose} principal moments of inertia ({old}) with ({new}): {reason}"
    severity = Severity.WARNING if name and prim and inertia_matters(prim) else Severity.INFO
    return built.places.finding(report.MASS_REPLACED, severity, path, message, name)


def invented_inertia(built: Built) -> Iterator[Finding]:
    """Report each body with a mass but no inertia or collider, unless it is welded to another that has mass."""
    sizes = Counter(built.welded.find(body) for body, mass in enumerate(built.masses) if mass > 0)
    shaped = {
        body
        for body, flags in zip(built.builder.shape_body, built.builder.shape_flags, strict=True)
        if flags & newton.ShapeFlags.COLLIDE_SHAPES
    }
    for body, path in enumerate(built.body_prims):
        alone = built.masses[body] > 0 and sizes[built.welded.find(body)] == 1 and built.moves(body)
        if not alone or body in shaped or path not in built.rigid_bodies or built.collapsed:
            continue
        if not has_inertia(built.rigid_bodies[path]) and inertia_matters(built.rigid_bodies[path]):
            message = (
                "this body has a mass but no inertia and no collider, so Newton gives it the inertia of a small "
                "sphere; set physics:diagonalInertia"
            )
            yield built.places.finding(report.MASS_REPLACED, Severity.WARNING, path, message)


def _welded_masses(built: Built) -> dict[int, float]:
    totals: dict[int, float] = defaultdict(float)
    for body, mass in enumerate(built.masses):
        totals[built.welded.find(body)] += mass
    return totals


def massless_bodies(built: Built) -> Iterator[Finding]:
    """Report each moving body without mass. One that is welded to a body with mass, or to the world, is normal."""
    totals, jointed = _welded_masses(built), {*built.builder.joint_child, *built.builder.joint_parent}
    for body, path in enumerate(built.body_prims):
        if path and built.welded.find(body) == body and built.moves(body) and totals[body] == 0:
            effect = "solvers hold it still or reject it" if body in jointed else "it never moves"
            message = f"this body has no mass in Newton's model, so {effect}; set physics:mass, or give it a collider"
            yield built.places.finding(report.MASSLESS, Severity.WARNING, path, message)


def mass_ratios(built: Built, severity: Severity) -> Iterator[Finding]:
    builder, totals = built.builder, _welded_masses(built)
    authored = {prim.path for prim in built.places.scene.prims(JOINT)}
    for joint, (parent, child) in enumerate(zip(builder.joint_parent, builder.joint_child, strict=True)):
        path = built.joint_prims[joint]
        if path not in authored or builder.joint_type[joint] == newton.JointType.FIXED:
            continue
        near, far = (totals[built.welded.find(body)] for body in (parent, child))
        if not (built.moves(parent) and built.moves(child) and near > 0 and far > 0):
            continue
        if far / near >= _CARRIED_RATIO or near / far >= _ANY_RATIO:
            names = [prim_name(builder.body_label[body]) for body in (parent, child)]
            message = (
                f"this joint connects {figure(near)} kg ({names[0]}) to {figure(far)} kg ({names[1]}), a ratio of "
                f"{figure(max(far / near, near / far))}; iterative solvers let such a joint stretch or jitter, so "
                "check both masses"
            )
            light = built.places.site(built.body_prims[parent if near < far else child], MASS)
            related = (Related(light, "the lighter body"),)
            yield built.places.finding(report.MASS_RATIO, severity, path, message, related=related)
