"""Turns the importer's messages into findings: in USD's terms, on the prim or property that they are about."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from newton_lsp.base.counting import count
from newton_lsp.base.findings import Finding, Severity, Subject, Tag
from newton_lsp.model import report
from newton_lsp.model.capture import ImporterMessage
from newton_lsp.model.places import Places
from newton_lsp.physics.bodies.mass import MASS, authored_amount
from newton_lsp.physics.mechanisms.mechanism import body_of, joints
from newton_lsp.stage.types import Prim

_PATH = re.compile(r"(?<![\w/.:@])(?:/\w+)+")
_PROPERTY = re.compile(r"\b[a-z]\w*(?::\w+)+")
_NOUNS = r"(?i:mesh|body|joint|shape|collider|material|curve|tendon|actuator|site|scene)|Mjc[A-Z]\w+|Newton[A-Z]\w+"
_NO_SCHEMA = "is in no schema; Newton reads it for now, and warns"
_NOT_A_SHAPE = "CollisionAPI applied to an unknown UsdGeomGPrim type"
_NO_EFFECT = (
    "PhysicsCollisionAPI has no effect on a prim of this type in Newton; apply it to a mesh or a primitive shape"
)
_NEWTON_WARNS = "Newton warns: "
_UNFILTERED = "physics:filteredPairs was not imported because "
_PARALLEL = "another joint already connects these bodies"

_NO_THICKNESS = "with zero thickness has zero mass"
_LOSES_SOMETHING = re.compile(r"skip|ignor|fail|drop|invalid|not (?:\w+ed|found)|unsupported|cannot", re.I)
"""A message of the importer that we do not know is a warning only if it has such words."""
_LEFT_OUT = re.compile(
    "|".join(
        (
            # These describe the installation, or this way of calling Newton.
            r"No module named|pip install|CUDA|Convex support acceleration|newton-lsp does not use the network",
            r"was removed by collapse_fixed_joints; dropping it from|contact buffers|max_triangle_pairs",
            # Inspecting the model says these better.
            r"Inertia validation corrected|zero mass and zero inertia|with zero or negative mass",
            r"^inverted tetrahedral element|^inverted or degenerate triangle",
            r"missing usable collider mass information|small sphere approximated inertia",
            # Nothing that is simulated depends on these.
            r"^(Orthographic camera|Camera) |[Tt]exture",
            # A rule says this where the binding is for physics.
            r"but MaterialBindingAPI is not applied",
            # The author asked for it.
            r"physics:bodyEnabled.*[Ff]alse",
            # The importer does read these, and then mistakes them for declarations.
            r"^Custom attribute 'newton:(collapse_fixed_joints|joint_drive_gains_scaling|mujoco:\w+)'",
        )
    )
)


@dataclass(frozen=True, slots=True)
class _Wording:
    pattern: str
    message: str
    """Our message for it, which may refer to the pattern's groups."""
    property: str | None = None
    code: str = report.IMPORTER_WARNING
    severity: Severity = Severity.WARNING


_WORDINGS = (
    _Wording(
        r"'(\S+)' on joint prim is a non-schema attribute",
        rf"\1 {_NO_SCHEMA}",
        severity=Severity.INFO,
    ),
    _Wording(
        r"non-unit (?:linear|mass) units.*Found (\w+)=([\d.e+-]*\d)",
        r"\1 is \2, but Newton does not convert units: it reads every number as metres and kilograms",
    ),
    _Wording(
        r"authored mass is not positive and finite|authored MassAPI mass must be positive and finite",
        "physics:mass is not a positive, finite number; Newton computes the mass from volume and density instead",
        "physics:mass",
        report.MASS_REPLACED,
    ),
    _Wording(
        r"authored MassAPI diagonalInertia must have",
        "physics:diagonalInertia has a negative or non-finite moment; Newton computes the inertia instead",
        "physics:diagonalInertia",
        report.MASS_REPLACED,
    ),
    _Wording(
        r"authored (?:MassAPI|material) density must be",
        "physics:density is not a positive, finite number; Newton treats it as unset",
        "physics:density",
        report.MASS_REPLACED,
    ),
    _Wording(
        r"authored mass and density without",
        "Newton ignores physics:density because physics:mass is set too; remove one of them",
        "physics:density",
    ),
    _Wording(
        r"unable to derive positive (?:unit-density mass|collider volume)",
        "this collider encloses no volume, so it adds no mass to its body in Newton; check its size, or set the "
        "body's physics:mass and physics:diagonalInertia",
    ),
    _Wording(
        _UNFILTERED + r"\S+: None",
        "Newton drops a pair of physics:filteredPairs, because this body has no collider; add one, or remove the pair",
    ),
    _Wording(
        r"Non-uniform scaling of spheres",
        "this sphere is scaled unevenly, but Newton collides it as a round sphere; use a mesh for an ellipsoid",
        "xformOp:scale",
    ),
    _Wording(
        r"Merged joint \S+ has different anchor positions than representative \S*/(\w+)",
        r"Newton merges this joint with \1, which joins the same bodies, and moves it to the anchor of \1; "
        "put a body between them to keep both anchors",
        "physics:localPos0",
    ),
    _Wording(
        _PARALLEL,
        "another joint already connects these bodies; what Newton does with parallel joints depends on the solver",
    ),
    _Wording(
        r"shape\(s\) with gap < 0",
        "the contact gap is negative, so Newton can miss collisions with this collider; make it 0 or more",
        "newton:contactGap",
    ),
    _Wording(
        r"staticFriction below its physics:dynamicFriction",
        "physics:staticFriction is below physics:dynamicFriction; Newton uses the dynamic friction for both",
        "physics:staticFriction",
    ),
    _Wording(
        r"Remeshing with method .* failed.*Falling back to (\w+)_(\w+)",
        r"Newton could not approximate this mesh as asked and collides its \1 \2 instead; it may be flat or degenerate",
        "physics:approximation",
    ),
    _Wording(
        r"remesh_convex_hull: input point cloud is (\w+)",
        r"this mesh's points are \1, so its convex hull has no volume and adds no mass in Newton",
        "points",
    ),
    _Wording(_NOT_A_SHAPE, _NO_EFFECT),
    _Wording(
        _NO_THICKNESS,
        "this shell has no thickness, so it adds no mass to its body in Newton; set newton:shellThickness",
        "newton:massModel",
    ),
    _Wording(
        r"has both a UsdPhysics drive and an MjcActuator; using mode \w+, ke=(\S+), kd=(\S+?)\. ",
        r"Newton merges this joint's drive and its MjcActuator into one, with a stiffness of \1 and a damping of \2 "
        "in SI units; remove one of the two to use the other alone",
        severity=Severity.INFO,
    ),
    _Wording(
        r"Invalid ArticulationDesc", "Newton makes no articulation here: OpenUSD finds no usable rigid body for it"
    ),
    _Wording(
        r"Invalid (\w+?)(?:Shape)?Desc descriptor",
        r"OpenUSD's physics parser finds this \1 invalid, so Newton skips it",
    ),
    _Wording(
        r"MjcTendon \S+ references unknown joint path \S*/(\w+)",
        r"Newton leaves \1 out of this tendon: the model has no joint of that name, as when several joints "
        "between two bodies are merged into one",
        "mjc:path",
    ),
    _Wording(
        r"MuJoCo weld .* has torquescale=(\S+);",
        r"only Newton's MuJoCo solver honours this weld's torque scale of \1; the others hold it rigidly",
        "mjc:torqueScale",
        severity=Severity.INFO,
    ),
    _Wording(
        r"Deformable curve '.*' is unavailable after collapse_fixed_joints",
        "collapsing fixed joints merges every segment of this curve into another body, so the model has no curve "
        "for it; build without collapsing to keep it",
        code=report.CURVE_COLLAPSED,
    ),
    _Wording(
        r"does not preserve FIXED loop-closing joints",
        "collapsing fixed joints may merge or drop this loop-closing joint, which opens its loop",
    ),
)

# The importer warns about anything, so its own words have to give the subject.
_SUBJECT_WORDS = {
    r"mass|inertia|density|convex_hull": Subject.MASS,
    r"articulation|already connects|merged joint": Subject.ARTICULATION,
    r"mimic": Subject.MIMIC | Subject.COMPOSITION,
    r"collid|collision|mesh|sdf|hydroelastic|spheres|with gap": Subject.COLLIDER | Subject.CONTACT | Subject.DEFORMABLE,
    r"deformable|cable|curve|cloth|surface|volume|tet|attach|weld|thickness|rest|filter|poisson": Subject.DEFORMABLE,
    r"filteredpairs": Subject.COLLIDER,
    r"material .*deprecated": Subject.DEPRECATED_MATERIAL,
    r"non-unit (linear|mass) units": Subject.UNITS,
}

_PHRASES = (
    (r"(, or pass|\. Please file an issue|\. (Call|Use|Set|Pass) \w+[(=]).*", ""),
    (r"[;,.] [Ss]kipping\.?$", "; Newton skips it"),
    (r"[;,.] [Ii]gnoring\.?$", "; Newton ignores it"),
    (r"[;,] skipping ", "; Newton skips "),
    (r"[;,] ignoring ", "; Newton ignores "),
    (r"; treating ", "; Newton treats "),
    (r"; using ", "; Newton uses "),
    (r"; falling back to (?:the )?", "; Newton falls back to the "),
    (r"(?:was )?not (?:found )?in path_joint_map", "is not a joint of the model"),
)


def importer_findings(
    messages: Iterable[ImporterMessage], places: Places, shape_labels: Sequence[str]
) -> list[Finding]:
    kept = [each for each in messages if not _LEFT_OUT.search(each.text) and not _is_harmless(each, places)]
    findings = _fold_initial_state([_finding(each, places, shape_labels) for each in kept])
    # A weld that fails is tried again as a plain attachment, and fails again for a reason that would mislead.
    unwelded = {finding.prim for finding in findings if "not welded" in finding.message}
    return [finding for finding in findings if finding.prim not in unwelded or "only 'xform'" not in finding.message]


def reason_for_skipping(finding: Finding) -> str | None:
    """Return the reason, if this finding of the importer says that it skipped its prim."""
    if "skip" in finding.message.lower() or finding.message == _NO_EFFECT:
        return finding.message.removeprefix(_NEWTON_WARNS).partition("; Newton skips")[0]
    return None


def _fold_initial_state(findings: list[Finding]) -> list[Finding]:
    """Keep one finding about joints' initial state. Assets set it for every axis, and it has no replacement."""
    notes = [finding for finding in findings if finding.message.endswith(_NO_SCHEMA)]
    others = len({note.site for note in notes}) - 1
    if others < 1:
        return findings
    first = replace(notes[0], message=f"{notes[0].message} (here and in {count(others, 'other place')})")
    return [first, *(finding for finding in findings if not finding.message.endswith(_NO_SCHEMA))]


def _is_harmless(said: ImporterMessage, places: Places) -> bool:
    if _PARALLEL in said.text and (prim := places.prim(said.prim)):
        # The joint of an attachment to a cable's first segment always has the cable's free joint beside it.
        # One that has lost its child is parallel only in Newton's reading, and the rules name the cause.
        joint = joints.at(prim)
        return joint.has_lost_child if joint else prim.type == "PhysicsAttachment"
    if _NOT_A_SHAPE in said.text and (prim := places.prim(named_prim(said.text, places))):
        # Exporters put PhysicsCollisionAPI on a body as well as on its shapes. A rule judges it on any other group.
        return not prim.has("Gprim") and prim.has_known_type
    if _NO_THICKNESS in said.text and (prim := places.prim(said.prim)):
        body = body_of(prim)
        return body is None or bool(authored_amount(body, MASS)) or (prim.authored(MASS) and not prim.number(MASS))
    return False


def _finding(said: ImporterMessage, places: Places, shape_labels: Sequence[str]) -> Finding:
    being_imported = said.prim if places.prim(said.prim) else None
    path = named_shape(said.text, places, shape_labels) or named_prim(said.text, places) or being_imported
    if _PARALLEL in said.text:
        # That message names the child body, but the joint is the cause.
        path = being_imported or path
    if _UNFILTERED in said.text:
        # That message names both ends of the pair first, and then the one that is the cause.
        path = named_prim(said.text.partition(_UNFILTERED)[2], places) or path
    name = named_property(said.text, places.prim(path))
    text = plain_words(said.text, path)
    for wording in _WORDINGS:
        if match := re.search(wording.pattern, said.text, re.S):
            message = match.expand(wording.message)
            finding = places.finding(wording.code, wording.severity, path, message, wording.property or name)
            break
    else:
        message = text if "Newton " in text else _NEWTON_WARNS + text
        severity = Severity.WARNING if said.deprecation or _LOSES_SOMETHING.search(text) else Severity.INFO
        finding = places.finding(report.IMPORTER_WARNING, severity, path, message, name)
        finding = replace(finding, tag=Tag.DEPRECATED if said.deprecation else None)
    if path is None and (unit := re.search(r"(metersPerUnit|kilogramsPerUnit)=", said.text)):
        finding = replace(finding, site=places.scene.metadata_site(unit[1]))
    return replace(finding, subject=_subject(text)) if finding.code == report.IMPORTER_WARNING else finding


def _subject(text: str) -> Subject:
    subject = Subject.NONE
    for words, more in _SUBJECT_WORDS.items():
        if re.search(words, text, re.I):
            subject |= more
    return subject


def named_shape(text: str, places: Places, shape_labels: Sequence[str]) -> str | None:
    match = re.search(r"\bshape (\d+)\b", text)
    if match and int(match[1]) < len(shape_labels) and places.prim(label := shape_labels[int(match[1])]):
        return label
    return None


def named_prim(text: str, places: Places) -> str | None:
    """Return the first path in a message that is a prim's."""
    return next((path for path in _PATH.findall(text) if places.prim(path)), None)


def named_property(text: str, prim: Prim | None) -> str | None:
    """Return the first property in a message that is authored on the prim."""
    return next((name for name in _PROPERTY.findall(text) if prim and name in prim.opinions), None)


def plain_words(text: str, path: str | None) -> str:
    """Return a message as one line, without advice on Newton's Python API or the path that it is shown on."""
    text = " ".join(text.split())
    if path:
        own = rf"""['"<]?{re.escape(path)}(?![\w/])['">]?"""
        text = re.sub(rf"^(?:Body |Shape |Prim )?{own}: ", "", text)
        text = re.sub(rf"(?:,? at path|,? [Pp]rim path:?) \(?{own}\)?| \({own}\)", "", text)
        text = re.sub(rf"\b(?:[Tt]he )?({_NOUNS}) {own}", _this_noun, text)
        text = re.sub(rf"(?:Actuator )?(?:[Pp]rim )?{own}", "this prim", text)
    for pattern, replacement in _PHRASES:
        text = re.sub(pattern, replacement, text)
    return text.rstrip(".")


def _this_noun(match: re.Match[str]) -> str:
    return f"this {match[1].lower() if match[1].istitle() else match[1]}"
