"""Explains why Newton gave up on an asset, at the line that made it."""

import os
import re
import traceback
from collections.abc import Iterator, Sequence
from typing import Any

from pxr import Sdf

from newton_lsp.base.files import needs_other_resolver
from newton_lsp.base.findings import Finding, Severity, Subject
from newton_lsp.base.groups import Groups
from newton_lsp.model import report
from newton_lsp.model.authored import Authored, has_lost_child, is_off, jointed_body, value_of
from newton_lsp.model.capture import prim_in_hand
from newton_lsp.model.finite import non_finite_source
from newton_lsp.model.places import Places, short
from newton_lsp.model.remarks import named_prim, named_property, numbered_shape, plain_words
from newton_lsp.stage.layers import name_of
from newton_lsp.stage.sites import Arc, spec_arcs, sublayer_arcs

_UNOPENED = re.compile(
    r"Could not (?:open asset|load sublayer) @(?P<asset>[^@]+)@[^@]*@(?P<layer>[^@]+)@(?:<(?P<spec>[^>]+)>)?"
)

# The session layer, and the folders of the others.
_LAYER_NOISE = re.compile(r",@anon:[^@]*@|(?<=@)[^@<>]*[/\\](?=[^@<>]*@)")

_JOINT_FAULTS = (
    (
        "Reversed joints are not supported",
        "Newton rejects this joint: its physics:body0 is further from the articulation's root than its "
        "physics:body1; swap the two, along with their local frames",
    ),
    ("both endpoints resolve to the same rigid body", "Newton rejects this joint: both ends are on one rigid body"),
    (
        "Cannot merge joint",
        "Newton rejects this joint: another joins the same two bodies, and only revolute and prismatic joints can "
        "be merged; remove one, or set physics:excludeFromArticulation",
    ),
)


def composition_failures(places: Places) -> Iterator[Finding]:
    """Newton refuses a stage with any composition error. Each asset that is at fault is reported once."""
    seen = set()
    # Prims compose in parallel, so the errors come in any order.
    for error in sorted(places.stage.GetCompositionErrors(), key=lambda error: error.rootSite.path):
        text, path = str(error), str(error.rootSite.path.GetPrimPath())
        prim, arc = path if places.prim(path) else None, _unopened_arc(text)
        if (cause := arc.asset if arc else text) in seen:
            continue
        seen.add(cause)
        if arc and needs_other_resolver(arc.asset):
            message = f"No Newton model was built: {arc.asset} needs an asset resolver that newton-lsp does not have"
            yield Finding(report.NOT_BUILT, Severity.INFO, arc.site, message, prim)
        else:
            reason = f"{arc.asset} cannot be opened" if arc else plain_words(_LAYER_NOISE.sub("", text), None)
            message = f"Newton refuses a stage that does not compose: {reason}"
            yield Finding(report.NOT_BUILT, Severity.ERROR, arc.site if arc else places.site(prim), message, prim)


def _unopened_arc(text: str) -> Arc | None:
    """OpenUSD gives Python a composition error's details only as text."""
    match = _UNOPENED.search(text)
    if not match or not (layer := Sdf.Layer.Find(match["layer"])):
        return None
    spec = layer.GetPrimAtPath(match["spec"]) if match["spec"] else None
    arcs = spec_arcs(name_of(layer), spec) if spec else sublayer_arcs(name_of(layer), layer)
    return next((arc for arc in arcs if os.path.basename(arc.asset) == os.path.basename(match["asset"])), None)


def known_failure(error: Exception, authored: Authored, places: Places) -> Finding | None:
    """The refusals that Newton raises on purpose, from plain Python, which leave the process sound."""
    text = str(error)
    if isinstance(error, ImportError):
        message = f"No Newton model was built: this asset needs a package that is not installed ({error.name or text})"
        return places.finding(report.NOT_BUILT, Severity.INFO, _prim_at_fault(error, places), message)
    if re.search("Reversed joints|cycle at body -1", text) and (path := _second_parent(authored)):
        message = (
            "Newton rejects this joint: physics:body1 names no rigid body, so the joint makes the world a second "
            "parent of its physics:body0"
        )
        return places.finding(report.NOT_BUILT, Severity.ERROR, path, message, "physics:body1")
    if match := re.search(r"is kinematic but is attached to parent body \d+ \('(.*?)'", text):
        message = f"Newton rejects this body: it is kinematic and the child of {short(match[1])}; only a base can be"
        path = named_prim(text, places)
        return places.finding(report.NOT_BUILT, Severity.ERROR, path, message, "physics:kinematicEnabled")
    for cue, message in _JOINT_FAULTS:
        if cue in text:
            return places.finding(report.NOT_BUILT, Severity.ERROR, named_prim(text, places), message)
    if re.search("contains a cycle|Multiple (roots|joints lead)|No root found", text):
        return _loop(authored, places, _prim_at_fault(error, places))
    return None


def unknown_failure(error: Exception, authored: Authored, places: Places, shape_labels: Sequence[str]) -> Finding:
    text = str(error)
    path = numbered_shape(text, places, shape_labels) or named_prim(text, places) or _prim_at_fault(error, places)
    if re.search(r"\bstr\b|string|dtype", text) and (mistyped := _text_for_number(authored, path)):
        path, name = mistyped
        message = f"Newton cannot build the model: {name} is a string, where it needs a number"
        return places.finding(report.NOT_BUILT, Severity.ERROR, path, message, name)
    suspects = [places.prim(path)] if path else (authored.bodies | authored.colliders).values()
    if source := next(filter(None, map(non_finite_source, suspects)), None):
        message = f"Newton cannot build the model: {source[1]} is not finite"
        return places.finding(report.NOT_BUILT, Severity.ERROR, source[0], message, source[1])
    message = f"Newton cannot build the model: {plain_words(text, path) or type(error).__name__}"
    return places.finding(report.NOT_BUILT, Severity.ERROR, path, message, named_property(text, places, path))


def _prim_at_fault(error: Exception, places: Places) -> str | None:
    path = prim_in_hand(reversed([frame for frame, _ in traceback.walk_tb(error.__traceback__)]))
    return path if places.prim(path) else None


def _tree_joints(authored: Authored) -> dict[str, Any]:
    return {
        path: joint
        for path, joint in authored.joints.items()
        if not is_off(joint, "physics:jointEnabled") and not value_of(joint, "physics:excludeFromArticulation")
    }


def _second_parent(authored: Authored) -> str | None:
    """The joint that has lost its child, for which Newton blames the sound one above it."""
    joints = _tree_joints(authored)
    children = {jointed_body(joint, "physics:body1") for joint in joints.values()}
    lost = (path for path, joint in joints.items() if has_lost_child(joint))
    return next((path for path in lost if jointed_body(joints[path], "physics:body0") in children), None)


def _loop(authored: Authored, places: Places, root: str | None) -> Finding:
    """Newton names a body by its index; the author needs the joint that closes the loop."""
    connected: Groups[str | None] = Groups()
    pairs = set()
    for path, joint in _tree_joints(authored).items():
        pair = jointed_body(joint, "physics:body0"), jointed_body(joint, "physics:body1")
        if pair in pairs or pair == (None, None):
            continue
        pairs.add(pair)
        if connected.join(*pair):
            continue
        if pair[1] is None:
            message = (
                "Newton rejects this joint: physics:body1 names no rigid body, so the joint ties the articulation "
                "to the world a second time"
            )
            return places.finding(report.NOT_BUILT, Severity.ERROR, path, message, "physics:body1")
        message = (
            f"Newton rejects this joint: it closes a loop at {short(pair[1])}, and an articulation must be a tree; "
            "set physics:excludeFromArticulation on one joint of the loop"
        )
        return places.finding(report.NOT_BUILT, Severity.ERROR, path, message, subject=Subject.LOOP)
    message = "Newton rejects this articulation: its joints do not form a tree with one root"
    return places.finding(report.NOT_BUILT, Severity.ERROR, root, message)


def _text_for_number(authored: Authored, suspect: str | None) -> tuple[str, str] | None:
    """Newton carries a mistyped value along until an array refuses it, long after it has left the prim."""
    for path, prim in (authored.joints | authored.bodies | authored.colliders).items():
        for attribute in prim.GetAuthoredAttributes() if suspect in (None, path) else ():
            name = attribute.GetName()
            if (
                name.startswith(("newton:", "physx"))
                and attribute.GetPropertyStack()[0].typeName == Sdf.ValueTypeNames.String
            ):
                return path, name
    return None
