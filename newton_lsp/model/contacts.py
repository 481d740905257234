"""Runs collision detection once, at the authored pose, and reports the shapes that start out inside each other."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import newton
import numpy as np

from newton_lsp.base.findings import Finding, Related, Severity, Site
from newton_lsp.base.groups import Groups
from newton_lsp.catalog.engines import Engine
from newton_lsp.model import report
from newton_lsp.model.built import WORLD, Built
from newton_lsp.model.places import Places, collider_name
from newton_lsp.physics.dynamics.controls import awaits_start_pose
from newton_lsp.physics.dynamics.figures import length
from newton_lsp.stage.types import Prim

# Resting contact is often authored a little deep. An overlap counts past both of these.
_LEAST_DEPTH = 1e-3
_LEAST_SHARE = 0.01
# Without optional packages Newton puts a fatter shape in place of these, whose overlaps say nothing about the asset.
_INEXACT = ("convexdecomposition", "meshsimplification")


class _Overlap(NamedTuple):
    depth: float
    shapes: tuple[int, int]
    prims: tuple[str, ...]


def pipeline_for(model: Any, **options: Any) -> Any:
    return newton.CollisionPipeline(model, include_static_kinematic_pairs=False, **options)


def penetrations(built: Built) -> Iterator[Finding]:
    """Report the deepest overlap of each group, so that a robot that is sunk in the floor gets one finding."""
    order, places, sites = built.stage_order, built.places, set()
    for overlaps in sorted(_grouped_overlaps(built), key=max, reverse=True):
        deepest = max(overlaps)
        earlier, later = sorted(deepest.prims, key=order.__getitem__)
        site = _placement(places, later, earlier)
        if site not in sites:
            sites.add(site)
            message = _message(later, earlier, deepest.depth, len({overlap.prims for overlap in overlaps}) - 1)
            related = (Related(places.site(earlier), "the other collider"),) if earlier != later else ()
            severity = Severity.WARNING
            if awaits_start_pose(places.prim(later), places.prim(earlier), Engine.NEWTON):
                severity, message = Severity.INFO, f"{message}; {report.SET_START_POSE}"
            else:
                message += "; move one, or filter collisions between them"
            yield Finding(report.PENETRATION, severity, site, message, later, related=related)


def _placement(places: Places, path: str, other: str) -> Site:
    """Return where the checked file places a prim relative to another. The asset that it refers to is not to blame."""
    prim = places.prim(path)
    while prim and not f"{other}/".startswith(f"{prim.path}/") and prim.parent:
        site = places.site(prim.path)
        if site.layer == places.file and not prim.is_inside_instance:
            return site
        prim = prim.parent
    return places.site(path)


def _grouped_overlaps(built: Built) -> Iterable[list[_Overlap]]:
    """Group the overlaps by the two mechanisms that meet, or within one mechanism by the two links."""
    builder = built.builder
    mechanisms: Groups[int] = Groups()
    for parent, child in zip(builder.joint_parent, builder.joint_child, strict=True):
        if parent != WORLD:
            mechanisms.join(parent, child)
    groups: dict[frozenset[object], list[_Overlap]] = defaultdict(list)
    for overlap in _overlaps(built):
        bodies = [builder.shape_body[shape] for shape in overlap.shapes]
        sides: frozenset[object] = frozenset(
            built.shape_prims[shape] if body == WORLD else mechanisms.find(body)
            for shape, body in zip(overlap.shapes, bodies, strict=True)
        )
        groups[sides if len(sides) == 2 else frozenset(built.body_prims[body] for body in bodies)].append(overlap)
    return groups.values()


def _message(later: str, earlier: str, depth: float, others: int) -> str:
    rest = f" (the deepest of {others + 1} overlaps)" if others else ""
    other = "itself" if earlier == later else collider_name(earlier)
    overlap = f"{collider_name(later)} starts {length(depth)} inside {other}{rest}"
    return f"{overlap}, so contact forces push them apart from the first step"


def _is_inexact(prim: Prim | None) -> bool:
    return prim is not None and str(prim.token("physics:approximation")).lower() in _INEXACT


def _overlaps(built: Built) -> Iterator[_Overlap]:
    model, bodies = built.model, built.builder.shape_body
    if not model.shape_contact_pair_count:
        return
    radii = model.shape_collision_radius.numpy()
    for pair, depth in _start_depths(model).items():
        apart = built.welded.find(bodies[pair[0]]) != built.welded.find(bodies[pair[1]])
        if apart and depth > max(_LEAST_DEPTH, _LEAST_SHARE * radii[list(pair)].min()):
            prims = tuple(sorted(path for shape in pair if (path := built.shape_prims[shape])))
            if len(prims) == 2 and not any(_is_inexact(built.places.prim(path)) for path in prims):
                yield _Overlap(depth, pair, prims)


def _start_depths(model: Any) -> dict[tuple[int, int], float]:
    pipeline, state = pipeline_for(model, soft_contact_max=0), model.state()
    contacts = pipeline.contacts()
    pipeline.collide(state, contacts)
    return contact_depths(model, state, contacts)


def contact_depths(model: Any, state: Any, contacts: Any) -> dict[tuple[int, int], float]:
    """Return the deepest contact of each pair of shapes, between their true surfaces: contact margins do not count."""
    count = min(int(contacts.rigid_contact_count.numpy()[0]), contacts.rigid_contact_max)
    if not count or not model.body_count:
        return {}

    def column(name: str) -> Any:
        return getattr(contacts, f"rigid_contact_{name}").numpy()[:count]

    # The identity goes last, where the index -1 of a static shape finds it.
    poses = np.vstack([state.body_q.numpy(), [0, 0, 0, 0, 0, 0, 1]])[model.shape_body.numpy()]
    margins, shapes = model.shape_margin.numpy(), (column("shape0"), column("shape1"))
    first, second = (_transformed(poses[shapes[end]], column(f"point{end}")) for end in (0, 1))
    rounding = sum(column(f"margin{end}") - margins[shapes[end]] for end in (0, 1))
    depths = rounding - np.einsum("ij,ij->i", second - first, column("normal"))
    deepest: dict[tuple[int, int], float] = {}
    for shape0, shape1, depth in zip(shapes[0].tolist(), shapes[1].tolist(), depths.tolist(), strict=True):
        deepest[shape0, shape1] = max(depth, deepest.get((shape0, shape1), depth))
    return deepest


def _transformed(poses: np.ndarray, points: np.ndarray) -> Any:
    axis, real = poses[:, 3:6], poses[:, 6:]
    return poses[:, :3] + points + 2 * np.cross(axis, np.cross(axis, points) + real * points)
