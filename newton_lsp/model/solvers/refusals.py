"""Traces a solver's refusal of a model to the prim that causes it."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

import newton

from newton_lsp.base.findings import Finding, Severity, Subject
from newton_lsp.model.built import WORLD, Built
from newton_lsp.model.failures import with_labels
from newton_lsp.model.importer_messages import named_prim, named_property, plain_words
from newton_lsp.model.trials import results
from newton_lsp.model.trials.simulator import Refused, Unavailable

# Words of an exception, and the attribute on the prim that it is about.
_ATTRIBUTES = (("joint_limit_lower", "physics:lowerLimit"), ("mass and inertia", "physics:mass"))


@contextmanager
def traced(built: Built, solver: str) -> Iterator[None]:
    """Raise `Refused` in place of what a solver raises in the block."""
    try:
        yield
    except ImportError as error:
        raise Unavailable(f"{solver} needs a package that is not installed ({error.name or error})") from error
    except (MemoryError, Refused):
        raise
    except Exception as error:
        raise Refused([_refusal(built, solver, error)]) from error


def _refusal(built: Built, solver: str, error: Exception) -> Finding:
    places, text = built.places, with_labels(str(error), built.builder)
    text = re.sub(r"(?<=[Jj]oint type )\d\b", lambda number: newton.JointType(int(number[0])).name, text)
    subject = Subject.ANY_RULE
    if "outside articulations" in text:
        owners = zip(built.builder.joint_articulation, built.builder.joint_parent, strict=True)
        loose = [joint for joint, (articulation, parent) in enumerate(owners) if articulation < 0 and parent != WORLD]
        if "Related joints: []" in text or not loose:
            path, reason = named_prim(text, places), "it has no mass, and so no joint; give it a collider or a mass"
        else:
            path, subject = built.joint_prims[loose[0]], subject | Subject.MISSING_ROOT
            reason = "the joint is in no articulation; apply PhysicsArticulationRootAPI to the prim above its bodies"
    elif "at least one joint" in text:
        path = next(filter(None, built.body_prims), None)
        reason = "no body has a mass, so there is nothing to move; give it a collider or a mass"
    else:
        path = named_prim(text, places) or _mujoco_element(built, text) or _joint_of_type(built, text)
        reason = plain_words(re.sub(r"^Error: |\s*Element name .*", "", text, flags=re.S), path) or type(error).__name__
    name = next((name for words, name in _ATTRIBUTES if words in text), None) or named_property(text, places.prim(path))
    if "size" in text and path and (mirroring := _mirroring_op(built, path)):
        (path, name), reason = mirroring, "a negative scale mirrors this collider; mirror the mesh's points instead"
    message = f"{solver} refuses {'this prim' if path else 'the model'}: {reason}"
    return places.finding(results.REFUSED, Severity.ERROR, path, message, name, subject=subject)


def _mujoco_element(built: Built, text: str) -> str | None:
    """Return the prim of the element that MuJoCo's compiler names. Newton makes those names from its labels."""
    match = re.search(r"Element name '([^']+)'", text)
    if "Only plane shapes are allowed to have a size of zero" in text:
        sizes = zip(built.shape_prims, built.builder.shape_scale, built.builder.shape_type, strict=True)
        return next((path for path, size, kind in sizes if kind != newton.GeoType.PLANE and max(size) <= 0), None)
    if match is None:
        return None
    name = match[1].replace("/", "_")
    paths = filter(None, (*built.body_prims, *built.joint_prims, *built.shape_prims))
    return max((path for path in paths if name.startswith(path.replace("/", "_"))), key=len, default=None)


def _joint_of_type(built: Built, text: str) -> str | None:
    """Return the first joint of a type that the text names."""
    for path, kind in zip(built.joint_prims, built.builder.joint_type, strict=True):
        if path and re.search(rf"\b{newton.JointType(kind).name}\b", text):
            return path
    return None


def _mirroring_op(built: Built, path: str) -> tuple[str, str] | None:
    """Return the prim and the name of the nearest scale with a negative factor, at or above a prim."""
    prim = built.places.prim(path)
    while prim:
        for name in prim.opinions:
            if name.startswith("xformOp:scale") and min(prim.vector(name) or (0,)) < 0:
                return prim.path, name
        prim = prim.parent
    return None
