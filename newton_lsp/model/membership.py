"""Compares the model with the stage, and reports what was authored but is missing or is there twice."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from newton_lsp.base.counting import count
from newton_lsp.base.findings import Finding, Fix, Related, Severity, Subject
from newton_lsp.model import report
from newton_lsp.model.built import Built
from newton_lsp.model.importer_messages import reason_for_skipping
from newton_lsp.model.places import prim_name
from newton_lsp.physics.deformable import families, shapes
from newton_lsp.physics.mechanisms.articulations import root_home, rootless_mechanism
from newton_lsp.physics.mechanisms.links import prim_at_end
from newton_lsp.physics.mechanisms.mechanism import BODY, COLLIDER, ENDS, ROOT, Joint, is_enabled, joints, may_collide
from newton_lsp.stage.types import Prim
from newton_lsp.syntax.changes import ApplyApi

_FAMILY_NAMES = {families.CABLE: "curve", families.CLOTH: "surface", families.VOLUME: "volume"}
# Each family's elements, the attribute that makes them, and the likely reason that Newton drops some.
_ELEMENTS = {
    "curve": ("segments", "points", "a curve needs 3 or more finite points, none repeated"),
    "surface": ("triangles", "faceVertexIndices", "a triangle needs an area"),
    "volume": ("tetrahedra", "tetVertexIndices", "inverted and flat ones are dropped"),
}


class _Missing(NamedTuple):
    prim: Prim
    statement: str
    likely_reason: str = ""
    property: str | None = None


def missing(built: Built, of_importer: list[Finding]) -> list[Finding]:
    """Return the importer's findings and one for each missing prim, which absorbs the importer's reason for it."""
    others, found = list(of_importer), []
    for prim, statement, likely_reason, name in (*_missing_rigid(built), *_missing_deformable(built)):
        skipped = next((each for each in others if each.prim == prim.path and reason_for_skipping(each)), None)
        if skipped:
            others.remove(skipped)
        reason = reason_for_skipping(skipped) if skipped else likely_reason
        site = skipped.site if skipped and not name else built.places.site(prim.path, name)
        message = f"{statement}: {reason}" if reason else statement
        found.append(Finding(report.MISSING, Severity.ERROR, site, message, prim.path))
    return others + found


def _missing_rigid(built: Built) -> Iterator[_Missing]:
    scene, imported = built.places.scene, built.imported
    for prim in scene.prims(BODY):
        if prim.path not in imported["path_body_map"] and is_enabled(prim):
            yield _Missing(prim, "this rigid body is not in Newton's model")
    for prim, joint in joints.of_scene(scene).items():
        # Collapsing takes the fixed joints, and with them any joint whose two ends have become one body.
        if prim.path not in imported["path_joint_map"] and not built.collapsed and _joint_is_expected(joint):
            reason = "" if joint.bodies else "neither end is on a rigid body"
            yield _Missing(prim, "this joint is not in Newton's model", reason)
    for prim in scene.prims(COLLIDER):
        if prim.path not in imported["path_shape_map"] and _collider_is_expected(built, prim):
            yield _Missing(prim, "this collider is not in Newton's model", f"Newton has no shape for a {prim.type}")


def _joint_is_expected(joint: Joint) -> bool:
    if not joint.enabled or any(api.startswith("MjcEquality") for api in joint.prim.kind.applied):
        return False
    targets = [target for end in ENDS if (target := prim_at_end(joint.prim, end))]
    return all(is_enabled(target) and not target.scene.deactivated(target.path) for target in targets)


def _collider_is_expected(built: Built, prim: Prim) -> bool:
    if prim.path in built.sources or prim.path in built.imported["path_particle_map"]:
        return False
    is_deformable = families.family_of(prim) or prim.nearest(families.BODY)
    return may_collide(prim) and prim.has("Gprim") and not is_deformable


def _missing_deformable(built: Built) -> Iterator[_Missing]:
    for prim in built.places.scene.prims(*families.SIM_APIS, families.VOLUME.type):
        source, family = built.sources.get(prim.path), families.family_of(prim)
        if source:
            authored = shapes.read_deformable(prim)
            expected = len(shapes.elements(authored)) if authored else 0
            if source.elements < expected:
                elements, name, reason = _ELEMENTS[source.family]
                statement = f"Newton's model lacks {expected - source.elements} of these {expected} {elements}"
                yield _Missing(prim, statement, reason, name)
        elif family and all(owner.flag(families.ENABLED) is not False for owner in (prim, *prim.ancestors())):
            yield _Missing(prim, f"this deformable {_FAMILY_NAMES[family]} is not in Newton's model")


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
    """Report the later of two roots on one mechanism. Newton gives each its own copy of the bodies."""
    builder, places = built.builder, built.places
    copies = Counter(builder.body_label)
    first_root: dict[str, str] = {}
    repeats: Counter[tuple[str, str]] = Counter()
    for child, articulation in zip(builder.joint_child, builder.joint_articulation, strict=True):
        label = builder.body_label[child]
        if copies[label] > 1 and articulation >= 0 and label in built.rigid_bodies:
            root = builder.articulation_label[articulation]
            if first_root.setdefault(label, root) != root:
                repeats[root, first_root[label]] += 1
    for (root, first), times in repeats.items():
        message = (
            f"Newton imports {count(times, 'body', 'bodies')} twice, because this prim and {prim_name(first)} "
            "are both articulation roots of one mechanism; keep PhysicsArticulationRootAPI on one of them"
        )
        related = (Related(places.site(first), "the other articulation root"),)
        yield places.finding(
            report.IMPORTED_TWICE, Severity.ERROR, root, message, related=related, subject=Subject.SEVERAL_ROOTS
        )
    for label, times in copies.items():
        if times > 1 and label in built.rigid_bodies and label not in first_root:
            yield places.finding(
                report.IMPORTED_TWICE, Severity.ERROR, label, f"Newton imports this body {times} times"
            )


def unarticulated(built: Built, severity: Severity) -> Iterator[Finding]:
    """Report the joints for which `finalize` refuses the model, unless it is told to skip that check."""
    builder = built.builder
    rows = list(zip(builder.joint_parent, builder.joint_child, builder.joint_articulation, strict=True))
    reached = {body for parent, child, articulation in rows if articulation >= 0 for body in (parent, child)}
    loose = [
        path
        for (parent, child, articulation), path in zip(rows, built.joint_prims, strict=True)
        if articulation < 0 and parent >= 0 and child not in reached and path
    ]
    if loose:
        subject = "this joint is" if len(loose) == 1 else f"this joint and {len(loose) - 1} more are"
        message = (
            f"{subject} in no articulation, so Newton refuses the model unless it is finalized with "
            "skip_validation_joints=True; apply PhysicsArticulationRootAPI above the mechanism"
        )
        first = min(loose, key=built.stage_order.__getitem__)
        finding = built.places.finding(report.UNARTICULATED, severity, first, message)
        yield replace(finding, fixes=_root_fixes(built.places.prim(first), finding.site.layer))


def _root_fixes(joint: Prim | None, layer: str) -> tuple[Fix, ...]:
    """Return the fix that gives the joint's mechanism a root, if the layer has a spec of the prim where it belongs."""
    mechanism = rootless_mechanism(joint) if joint else None
    if mechanism is None:
        return ()
    home = root_home(mechanism)
    paths = [key.path for key in home.specs if key.layer == layer]
    return (Fix(f"Apply {ROOT} to {home.name}", (ApplyApi(paths[0], ROOT),)),) if paths else ()
