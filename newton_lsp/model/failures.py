"""Explains why Newton gave up on an asset, at the line that made it."""

import os
import re
import traceback
from collections.abc import Iterator, Sequence
from typing import Any

from pxr import Sdf

from newton_lsp.base.files import needs_format_plugin, needs_other_resolver
from newton_lsp.base.findings import Finding, Severity, Subject
from newton_lsp.model import report
from newton_lsp.model.capture import prim_of_frames
from newton_lsp.model.finite import non_finite_source
from newton_lsp.model.importer_messages import named_prim, named_property, plain_words
from newton_lsp.model.places import Places, prim_name
from newton_lsp.physics.joints.dofs import mimic_of
from newton_lsp.physics.mechanisms.articulations import loop_closers
from newton_lsp.physics.mechanisms.mechanism import BODY, COLLIDER, JOINT, joints
from newton_lsp.stage.layers import name_of
from newton_lsp.stage.sites import Arc, spec_arcs, sublayer_arcs
from newton_lsp.stage.types import Prim, Scene

_UNOPENED = re.compile(
    r"Could not (?:open asset|load sublayer) @(?P<asset>[^@]+)@[^@]*@(?P<layer>[^@]+)@(?:<(?P<spec>[^>]+)>)?"
)

# This matches the session layer, and the folders of the other layers.
_LAYER_NOISE = re.compile(r",@anon:[^@]*@|(?<=@)[^@<>]*[/\\](?=[^@<>]*@)")

# Words of Newton's exception, and our message for the joint that it names.
_REJECTED_JOINTS = (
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
    """Report each cause of a composition error once. Newton refuses a stage that has any."""
    seen = set()
    for path, text in sorted((path, error.text) for path, errors in places.scene.errors.items() for error in errors):
        prim = None if path == "/" else path
        arc = _unopened_arc(text)
        cause = arc.asset if arc else text
        if cause in seen:
            continue
        seen.add(cause)
        is_missing = arc and places.scene.graph.link(arc.site.layer, arc.asset)
        if arc and (needs_other_resolver(arc.asset) or (needs_format_plugin(arc.asset) and not is_missing)):
            message = (
                f"No Newton model was built: {arc.asset} needs an asset resolver or a plug-in that newton-lsp lacks"
            )
            yield Finding(report.NOT_BUILT, Severity.INFO, arc.site, message, prim)
        else:
            reason = f"{arc.asset} cannot be opened" if arc else plain_words(_LAYER_NOISE.sub("", text), None)
            message = f"Newton refuses a stage that does not compose: {reason}"
            yield Finding(report.NOT_BUILT, Severity.ERROR, arc.site if arc else places.site(prim), message, prim)


def _unopened_arc(text: str) -> Arc | None:
    """Return the arc that a composition error could not follow. OpenUSD gives Python the details only as text."""
    match = _UNOPENED.search(text)
    if not match or not (layer := Sdf.Layer.Find(match["layer"])):
        return None
    spec = layer.GetPrimAtPath(match["spec"]) if match["spec"] else None
    arcs = spec_arcs(name_of(layer), spec) if spec else sublayer_arcs(name_of(layer), layer)
    return next((arc for arc in arcs if os.path.basename(arc.asset) == os.path.basename(match["asset"])), None)


def known_failure(error: Exception, places: Places, builder: Any) -> Finding | None:
    """Explain an exception that Newton raises on purpose. These come from plain Python, and leave the process sound."""
    text = str(error)
    if isinstance(error, ImportError):
        message = f"No Newton model was built: this asset needs a package that is not installed ({error.name or text})"
        return places.finding(report.NOT_BUILT, Severity.INFO, _prim_being_imported(error, places), message)
    if re.search("Reversed joints|cycle at body -1", text) and (path := _joint_giving_second_parent(places.scene)):
        message = (
            "Newton rejects this joint: physics:body1 names no rigid body, so the joint makes the world a second "
            "parent of its physics:body0"
        )
        return _not_built(places, path, message, "physics:body1")
    if match := re.search(r"is kinematic but is attached to parent body \d+ \('(.*?)'", text):
        parent = prim_name(match[1])
        message = f"Newton rejects this body: it is kinematic and the child of {parent}; only a base can be"
        return _not_built(places, named_prim(text, places), message, "physics:kinematicEnabled")
    if re.search("is already a mimic joint|already referenced by another mimic", text):
        return _chained_mimic(places, with_labels(text, builder))
    for words, message in _REJECTED_JOINTS:
        if words in text:
            return _not_built(places, named_prim(text, places), message)
    if re.search("contains a cycle|Multiple (roots|joints lead)|No root found", text):
        return _not_a_tree(places, _prim_being_imported(error, places))
    return None


def unknown_failure(error: Exception, places: Places, builder: Any) -> Finding:
    """Explain any other exception, by a bad value if one is found and else in Newton's own words."""
    text = with_labels(str(error), builder)
    path = named_prim(text, places) or _prim_being_imported(error, places)
    culprit = places.prim(path)
    suspects = [culprit] if culprit else places.scene.prims(JOINT, BODY, COLLIDER)
    if re.search(r"\bstr\b|string|dtype", text) and (mistyped := _string_for_number(suspects)):
        path, name = mistyped
        message = f"Newton cannot build the model: {name} is a string, where it needs a number"
        return _not_built(places, path, message, name)
    for prim in suspects:
        if source := non_finite_source(prim):
            path, name = source
            return _not_built(places, path, f"Newton cannot build the model: {name} is not finite", name)
    message = f"Newton cannot build the model: {plain_words(text, path) or type(error).__name__}"
    return _not_built(places, path, message, named_property(text, culprit))


def with_labels(text: str, builder: Any) -> str:
    """Replace the index in "joint 12", "body 3" or "shape 5" with that part's label, which is its prim's path."""

    def label(match: re.Match[str]) -> str:
        labels, index = getattr(builder, f"{match[1].lower()}_label"), int(match[2])
        if index >= len(labels):
            return match[0]
        return match[1] if labels[index] in text else f"{match[1]} {labels[index]}"

    return re.sub(r" \((?:joint|body|shape)\)", "", re.sub(r"\b(joint|body|shape) (\d+)\b", label, text, flags=re.I))


def _chained_mimic(places: Places, text: str) -> Finding:
    """Report a follower of a follower. Newton names only the joint in the middle."""
    middle = named_prim(text, places)
    for prim in places.scene.prims(JOINT):
        if middle and (mimic := mimic_of(prim)) and middle in prim.targets(mimic.leader):
            message = (
                f"Newton rejects this mimic joint: it follows {prim_name(middle)}, which itself follows another joint; "
                "let it follow that joint, with the two gearings multiplied"
            )
            return _not_built(places, prim.path, message, mimic.leader)
    return _not_built(places, middle, f"Newton cannot build the model: {plain_words(text, middle)}")


def _not_built(places: Places, path: str | None, message: str, name: str | None = None) -> Finding:
    return places.finding(report.NOT_BUILT, Severity.ERROR, path, message, name)


def _prim_being_imported(error: Exception, places: Places) -> str | None:
    path = prim_of_frames(reversed(list(traceback.walk_tb(error.__traceback__))))
    return path if places.prim(path) else None


def _joint_giving_second_parent(scene: Scene) -> str | None:
    """Return the joint that has lost its child. Newton blames the sound joint above it."""
    in_tree = [joint for joint in joints.of_scene(scene).values() if joint.enabled and not joint.excluded]
    children = {joint.body1 for joint in in_tree}
    return next((joint.prim.path for joint in in_tree if joint.has_lost_child and joint.body0 in children), None)


def _not_a_tree(places: Places, root: str | None) -> Finding:
    """Report the joint that closes the loop. Newton names only a body, by its index."""
    closer = next(iter(loop_closers.of_scene(places.scene).values()), None)
    if closer is None:
        return _not_built(places, root, "Newton rejects this articulation: its joints do not form a tree with one root")
    if closer.body1 is None:
        message = (
            "Newton rejects this joint: physics:body1 names no rigid body, so the joint ties the articulation "
            "to the world a second time"
        )
        return _not_built(places, closer.prim.path, message, "physics:body1")
    message = (
        f"Newton rejects this joint: it closes a loop at {closer.body1.name}, and an articulation must be a tree; "
        "set physics:excludeFromArticulation on one joint of the loop"
    )
    return places.finding(report.NOT_BUILT, Severity.ERROR, closer.prim.path, message, subject=Subject.LOOP)


def _string_for_number(suspects: Sequence[Prim]) -> tuple[str, str] | None:
    """Return the prim path and name of an engine's attribute that is a string. Newton fails on it only much later."""
    for prim in suspects:
        for name, opinions in prim.opinions.items():
            if name.startswith(("newton:", "physx")) and opinions[0].type == "string":
                return prim.path, name
    return None
