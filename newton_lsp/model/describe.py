"""Reads a finalized model into the rows of a report."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

import newton

from newton_lsp.base.findings import Site
from newton_lsp.model import deformables
from newton_lsp.model.built import Built
from newton_lsp.model.deformables import column
from newton_lsp.model.report import Articulation, Body, Limit, ModelJoint, ModelShape, Report, Totals
from newton_lsp.physics.dynamics.controls import leaders
from newton_lsp.physics.mechanisms.mechanism import ROOT

_UNLIMITED_JOINTS = ("free", "rod", "fixed")


def describe(built: Built, model: Any) -> Report:
    """Return the report of the built model, or of a replication whose worlds follow one another in every array."""
    bodies, joints = tuple(_bodies(built, model)), tuple(_joints(built, model))
    mass = sum(body.mass for body in bodies) + sum(column(model, "particle_mass"))
    curves, surfaces, volumes = (
        deformables.records(model, family, built.sources, built.places) for family in ("curve", "surface", "volume")
    )
    return Report(
        device=str(model.device),
        newton=newton.__version__,
        worlds=max(model.world_count, 1),
        collapsed=built.collapsed,
        totals=Totals(len(bodies), sum(joint.dof for joint in joints), _rounded(mass)),
        bodies=bodies,
        joints=joints,
        shapes=tuple(_shapes(built, model)),
        articulations=tuple(_articulations(built, model, bodies, joints)),
        curves=curves,
        surfaces=surfaces,
        volumes=volumes,
    )


def _rounded(value: float) -> float:
    """Drop the digits that single precision made up."""
    return float(f"{value:.6g}")


def _row_fields(
    built: Built, model: Any, kind: str, prims: Sequence[str | None]
) -> Iterator[tuple[str, int, str | None, Site | None]]:
    """Yield the label, world, prim and site of each body, joint, shape or articulation."""
    worlds = column(model, f"{kind}_world")
    for index, label in enumerate(getattr(model, f"{kind}_label")):
        prim = prims[index % len(prims)]
        yield label, worlds[index], prim, built.places.definition(prim) if prim else None


def _bodies(built: Built, model: Any) -> Iterator[Body]:
    masses, flags = column(model, "body_mass"), column(model, "body_flags")
    for index, fields in enumerate(_row_fields(built, model, "body", built.body_prims)):
        yield Body(*fields, _rounded(masses[index]), bool(flags[index] & newton.BodyFlags.KINEMATIC))


def _joints(built: Built, model: Any) -> Iterator[ModelJoint]:
    types, parents, children, starts, dimensions, lower, upper, articulations = (
        column(model, f"joint_{name}")
        for name in ("type", "parent", "child", "qd_start", "dof_dim", "limit_lower", "limit_upper", "articulation")
    )
    followers = leaders.of_scene(built.places.scene).items()
    leader_paths: dict[str | None, str] = {joint.path: following.leader.path for joint, following in followers}
    for index, fields in enumerate(_row_fields(built, model, "joint", built.joint_prims)):
        kind, dofs = newton.JointType(types[index]).name.lower(), range(starts[index], starts[index + 1])
        first_angular = dofs.start + dimensions[index][0]
        limits: tuple[Limit, ...] = ()
        if kind not in _UNLIMITED_JOINTS:
            limits = tuple(_limit(dof >= first_angular, lower[dof], upper[dof]) for dof in dofs)
        articulation = articulations[index] if articulations[index] >= 0 else None
        leader = leader_paths.get(fields[2])
        yield ModelJoint(*fields, kind, parents[index], children[index], len(dofs), limits, articulation, leader)


def _limit(angular: bool, lower: float, upper: float) -> Limit:
    def authored(bound: float) -> float | None:
        return _rounded(math.degrees(bound) if angular else bound) if abs(bound) < newton.MAXVAL / 100 else None

    return Limit(angular, authored(lower), authored(upper))


def _shapes(built: Built, model: Any) -> Iterator[ModelShape]:
    types, bodies, flags = (column(model, f"shape_{name}") for name in ("type", "body", "flags"))
    for index, fields in enumerate(_row_fields(built, model, "shape", built.shape_prims)):
        collides = bool(flags[index] & newton.ShapeFlags.COLLIDE_SHAPES)
        yield ModelShape(*fields, newton.GeoType(types[index]).name.lower(), bodies[index], collides)


def _articulations(
    built: Built, model: Any, bodies: Sequence[Body], joints: Sequence[ModelJoint]
) -> Iterator[Articulation]:
    members: dict[int | None, list[ModelJoint]] = defaultdict(list)
    for joint in joints:
        members[joint.articulation].append(joint)
    prims = [
        label if label in built.stage_order else bodies[members[index][0].child].prim
        for index, label in enumerate(built.builder.articulation_label)
    ]
    roots = {prim.path for prim in built.places.scene.prims(ROOT)}
    for index, fields in enumerate(_row_fields(built, model, "articulation", prims)):
        own = {joint.child for joint in members[index]}
        totals = Totals(len(own), sum(j.dof for j in members[index]), _rounded(sum(bodies[body].mass for body in own)))
        yield Articulation(*fields, fields[2] in roots, totals)
