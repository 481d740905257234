"""Holds the model against the stage: what was authored and is missing, or is there twice."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from pxr import UsdGeom

from newton_lsp.base.counting import count
from newton_lsp.base.findings import Finding, Related, Severity, Subject
from newton_lsp.model import report
from newton_lsp.model.authored import applied_apis, is_off, jointed_body, lineage, value_of
from newton_lsp.model.built import Built
from newton_lsp.model.places import short

_ELEMENTS = {
    "curve": ("segments", "points", "a curve needs 3 or more finite points, none repeated"),
    "surface": ("triangles", "faceVertexIndices", "a triangle needs an area"),
    "volume": ("tetrahedra", "tetVertexIndices", "inverted and flat ones are dropped"),
}


def missing(built: Built, remarks: list[Finding]) -> list[Finding]:
    """The importer's remarks, plus what is missing. A remark that says why something is missing is folded into that."""
    remarks, found = list(remarks), []
    for path, statement, guess, name in (*_missing_rigid(built), *_missing_deformable(built)):
        reason = next((r for r in remarks if r.prim == path and _says_skipped(r.message)), None)
        if reason:
            remarks.remove(reason)
            guess = reason.message.removeprefix("Newton warns: ").partition("; Newton skips")[0]
        site = reason.site if reason and not name else built.places.site(path, name)
        found.append(
            Finding(report.MISSING, Severity.ERROR, site, f"{statement}: {guess}" if guess else statement, path)
        )
    return remarks + found


def _says_skipped(message: str) -> bool:
    return "skip" in message.lower() or "has no effect on a prim" in message


def _missing_rigid(built: Built) -> Iterator[tuple[str, str, str, str | None]]:
    authored, imported = built.authored, built.imported
    for path, prim in authored.bodies.items():
        if path not in imported["path_body_map"] and not is_off(prim, "physics:rigidBodyEnabled"):
            yield path, "this rigid body is not in Newton's model", "", None
    for path, prim in authored.joints.items():
        if path not in imported["path_joint_map"] and _joint_is_expected(built, prim):
            ends = jointed_body(prim, "physics:body0"), jointed_body(prim, "physics:body1")
            yield (
                path,
                "this joint is not in Newton's model",
                "" if any(ends) else "neither end is on a rigid body",
                None,
            )
    for path, prim in authored.colliders.items():
        if path not in imported["path_shape_map"] and _collider_is_expected(built, prim):
            yield (
                path,
                "this collider is not in Newton's model",
                f"Newton has no shape for a {prim.GetTypeName()}",
                None,
            )


def _joint_is_expected(built: Built, joint: Any) -> bool:
    if is_off(joint, "physics:jointEnabled") or any(api.startswith("MjcEquality") for api in applied_apis(joint)):
        return False
    ends = [joint.GetRelationship(name).GetTargets() for name in ("physics:body0", "physics:body1")]
    held = [built.places.prim(str(targets[0])) for targets in ends if targets]
    if any(prim and (not prim.IsActive() or is_off(prim, "physics:rigidBodyEnabled")) for prim in held):
        return False
    # Collapsing takes the fixed joints, and with them any joint whose two ends have become one body.
    return not built.collapsed


def _collider_is_expected(built: Built, collider: Any) -> bool:
    if is_off(collider, "physics:collisionEnabled") or not collider.IsA(UsdGeom.Gprim):
        return False
    path = str(collider.GetPath())
    if path in built.authored.deformables or path in built.sources or path in built.imported["path_particle_map"]:
        return False
    return not any("PhysicsDeformableBodyAPI" in applied_apis(prim) for prim in lineage(collider))


def _missing_deformable(built: Built) -> Iterator[tuple[str, str, str, str | None]]:
    families = built.authored.deformables | {path: source.family for path, source in built.sources.items()}
    for path, family in families.items():
        prim, source = built.places.prim(path), built.sources.get(path)
        if source is None:
            if not any(is_off(owner, "physics:bodyEnabled") for owner in lineage(prim)):
                yield path, f"this deformable {family} is not in Newton's model", "", None
        elif source.elements < (expected := _element_count(prim, family)):
            elements, name, guess = _ELEMENTS[family]
            yield path, f"Newton's model lacks {expected - source.elements} of these {expected} {elements}", guess, name


def _element_count(prim: Any, family: str) -> int:
    if family == "volume":
        return len(value_of(prim, "tetVertexIndices") or ())
    counts = value_of(prim, "curveVertexCounts" if family == "curve" else "faceVertexCounts") or ()
    spare = 2 if family == "surface" else 0 if value_of(prim, "wrap") == "periodic" else 1
    return int(sum(counts)) - spare * len(counts)


def imported_twice(built: Built) -> Iterator[Finding]:
    yield from _shared_mechanisms(built)
    for path in built.sources:
        if path in built.imported["path_body_map"]:
            message = (
                "Newton imports this prim twice, as a rigid body and as a deformable that does not follow it; "
                "remove PhysicsRigidBodyAPI, or use a Mesh"
            )
            yield built.places.finding(report.IMPORTED_TWICE, Severity.ERROR, path, message)


def _shared_mechanisms(built: Built) -> Iterator[Finding]:
    """Every articulation root gets its own copy of the bodies that it reaches. The later root is the one too many."""
    builder, places = built.builder, built.places
    copies = Counter(builder.body_label)
    first_root: dict[str, str] = {}
    repeats: Counter[tuple[str, str]] = Counter()
    for child, articulation in zip(builder.joint_child, builder.joint_articulation, strict=True):
        label = builder.body_label[child]
        if copies[label] > 1 and articulation >= 0 and label in built.authored.bodies:
            root = builder.articulation_label[articulation]
            if first_root.setdefault(label, root) != root:
                repeats[root, first_root[label]] += 1
    for (root, first), times in repeats.items():
        message = (
            f"Newton imports {count(times, 'body', 'bodies')} twice, because this prim and {short(first)} "
            "are both articulation roots of one mechanism; keep PhysicsArticulationRootAPI on one of them"
        )
        related = (Related(places.site(first), "the other articulation root"),)
        yield places.finding(
            report.IMPORTED_TWICE, Severity.ERROR, root, message, related=related, subject=Subject.SEVERAL_ROOTS
        )
    for label, times in copies.items():
        if times > 1 and label in built.authored.bodies and label not in first_root:
            yield places.finding(
                report.IMPORTED_TWICE, Severity.ERROR, label, f"Newton imports this body {times} times"
            )


def unarticulated(built: Built, severity: Severity) -> Iterator[Finding]:
    """The joints for which finalize, as it is usually called, refuses the model."""
    builder = built.builder
    joints = list(zip(builder.joint_parent, builder.joint_child, builder.joint_articulation, strict=True))
    reached = {body for parent, child, articulation in joints if articulation >= 0 for body in (parent, child)}
    loose = [
        path
        for (parent, child, articulation), path in zip(joints, built.joint_prims, strict=True)
        if articulation < 0 and parent >= 0 and child not in reached and path
    ]
    if loose:
        subject = "this joint is" if len(loose) == 1 else f"this joint and {len(loose) - 1} more are"
        message = (
            f"{subject} in no articulation, so Newton refuses the model unless it is finalized with "
            "skip_validation_joints=True; apply PhysicsArticulationRootAPI above the mechanism"
        )
        first = min(loose, key=built.authored.order.__getitem__)
        yield built.places.finding(report.UNARTICULATED, severity, first, message)
