"""Makes the text that ovphysx gets: one flat layer that names no file and no URL, changed as a trial needs it.

ovphysx has an OpenUSD of its own that fetches URLs from native code, where the worker's sandbox cannot stop it.
"""

from typing import Any

from pxr import Gf, Sdf, Usd, UsdGeom, UsdPhysics, UsdShade

from newton_lsp.model.trials.results import Ground
from newton_lsp.model.trials.rig import WORLD, Rig
from newton_lsp.model.trials.simulator import BLOCK_FRICTION, BLOCK_START, Setup, Unavailable
from newton_lsp.physics.mechanisms.mechanism import ROOT

_KEPT_METADATA = frozenset(
    {"upAxis", "metersPerUnit", "kilogramsPerUnit", "timeCodesPerSecond"}
    # The only references in a flattened stage are those of instances, to prototypes in the same layer.
    | {"specifier", "typeName", "apiSchemas", "active", "instanceable", "references"}
    | {"custom", "variability", "default", "timeSamples", "targetPaths", "connectionPaths", "bindMaterialAs"}
)
"""Any other metadata may hold an asset path."""
_FOR_RENDERING = ("primvars:", "normals")
_ROOT_APIS = (ROOT, "PhysxArticulationAPI", "NewtonArticulationRootAPI")
_ROOT_ATTRIBUTES = ("physxArticulation:", "newton:selfCollisionEnabled")
_URL_MARK = "://"
BLOCK_PATH = "/block_of_a_trial"


def flat_layer(stage: Any) -> Any:
    """Return the composed stage as one layer, without asset paths, URLs and what only a renderer needs."""
    layer = stage.Flatten(addSourceFileComment=False)
    pending = [layer.pseudoRoot]
    while pending:
        prim = pending.pop()
        pending.extend(prim.nameChildren)
        for attribute in list(prim.attributes or ()):
            if _may_name_a_file(attribute) or attribute.name.startswith(_FOR_RENDERING):
                prim.RemoveProperty(attribute)
        for spec in (prim, *(prim.properties or ())):
            for key in set(spec.ListInfoKeys()) - _KEPT_METADATA:
                spec.ClearInfo(key)
    return layer


def text_for(flat: Any, rig: Rig, setup: Setup) -> str:
    """Return the text of a flat layer with the set-up applied, and with every body reporting its contacts."""
    layer = Sdf.Layer.CreateAnonymous(".usda")
    layer.TransferContent(flat)
    stage = Usd.Stage.Open(layer)
    # A body inside an instance cannot be changed. PhysX drops it, unless it is kinematic.
    editable = {body for body in rig.bodies if not stage.GetPrimAtPath(body).IsInstanceProxy()}
    for body in editable:
        _report_contacts(stage.GetPrimAtPath(body))
    for base, bodies in rig.floating.items():
        if setup.held and editable.issuperset(bodies):
            if base != setup.released:
                _hold(stage, rig, base)
            elif setup.is_guided and setup.ground:
                _guide(stage, rig, base, setup.ground)
            _isolate(stage, rig, base)
    meters = rig.places.scene.meters_per_unit
    added = [_add_ground(stage, setup.ground, meters)] if setup.ground else []
    added += [_add_block(stage, setup.block / meters, meters)] if setup.block else []
    if setup.touched is not None:
        untouched = [Sdf.Path(each) for each in rig.colliders if rig.body_of(each) not in setup.touched]
        for prim in added:
            UsdPhysics.FilteredPairsAPI.Apply(prim).CreateFilteredPairsRel().SetTargets(untouched)
    text = str(layer.ExportToString())
    if _URL_MARK in text:
        raise Unavailable("the asset has a URL in the name of a type or a schema, and PhysX is never given a URL")
    return text


def _may_name_a_file(attribute: Any) -> bool:
    kind = attribute.typeName.scalarType
    if kind in (Sdf.ValueTypeNames.String, Sdf.ValueTypeNames.Token):
        return _URL_MARK in attribute.GetAsText()
    return bool(kind == Sdf.ValueTypeNames.Asset)


def _report_contacts(body: Any) -> None:
    body.AddAppliedSchema("PhysxContactReportAPI")
    body.CreateAttribute("physxContactReport:threshold", Sdf.ValueTypeNames.Float, custom=False).Set(0.0)
    body.RemoveProperty("physxContactReport:reportPairs")


def _hold(stage: Any, rig: Rig, base: str) -> None:
    """Fix a floating mechanism's base to the world, where it is."""
    body, meters = rig.bodies[base], rig.places.scene.meters_per_unit
    root = body.articulation.value
    is_root_on_link = root in rig.bodies
    parent = stage.GetPrimAtPath(root) if root and not is_root_on_link else stage.GetPseudoRoot()
    joint = UsdPhysics.FixedJoint.Define(stage, _unused_path(parent, "held"))
    joint.CreateBody1Rel().AddTarget(base)
    joint.CreateLocalPos0Attr(Gf.Vec3f(*body.position.value) / meters)
    joint.CreateLocalRot0Attr(Gf.Quatf(*body.orientation.value))
    # An articulation whose root is on a link would stay floating, and hang from a joint that gives way.
    if is_root_on_link:
        _move_root(stage.GetPrimAtPath(root), joint.GetPrim())


def _guide(stage: Any, rig: Rig, base: str, ground: Ground) -> None:
    """Let a floating mechanism's base slide only along the ground's normal."""
    body, upright = rig.bodies[base], Gf.Quatf(Gf.Rotation(Gf.Vec3d.XAxis(), Gf.Vec3d(*ground.normal)).GetQuat())
    joint = UsdPhysics.PrismaticJoint.Define(stage, _unused_path(stage.GetPseudoRoot(), "guide"))
    joint.CreateExcludeFromArticulationAttr(True)
    joint.CreateBody1Rel().AddTarget(base)
    joint.CreateLocalPos0Attr(Gf.Vec3f(*body.position.value) / rig.places.scene.meters_per_unit)
    joint.CreateLocalRot0Attr(upright)
    joint.CreateLocalRot1Attr(Gf.Quatf(*body.orientation.value).GetInverse() * upright)


def _move_root(old: Any, new: Any) -> None:
    for api in old.GetPrimTypeInfo().GetAppliedAPISchemas():
        if api in _ROOT_APIS:
            old.RemoveAppliedSchema(api)
            new.AddAppliedSchema(api)
    for attribute in old.GetAuthoredAttributes():
        if attribute.GetName().startswith(_ROOT_ATTRIBUTES):
            attribute.FlattenTo(new)


def _isolate(stage: Any, rig: Rig, base: str) -> None:
    """Keep a floating mechanism from colliding with anything but itself."""
    others = [body for body in rig.bodies if rig.base_of(body) != base]
    others += [collider for collider in rig.colliders if rig.body_of(collider) == WORLD]
    for body in rig.floating[base]:
        pairs = UsdPhysics.FilteredPairsAPI.Apply(stage.GetPrimAtPath(body)).CreateFilteredPairsRel()
        pairs.SetTargets(list(dict.fromkeys([*pairs.GetTargets(), *map(Sdf.Path, others)])))


def _add_ground(stage: Any, ground: Ground, meters_per_unit: float) -> Any:
    plane, normal = UsdGeom.Plane.Define(stage, _unused_path(stage.GetPseudoRoot(), "ground")), Gf.Vec3d(*ground.normal)
    plane.CreateAxisAttr("Z")
    plane.AddTranslateOp().Set(normal * (ground.height / meters_per_unit))
    plane.AddOrientOp().Set(Gf.Quatf(Gf.Rotation(Gf.Vec3d.ZAxis(), normal).GetQuat()))
    UsdPhysics.CollisionAPI.Apply(plane.GetPrim())
    return plane.GetPrim()


def _add_block(stage: Any, side: float, meters_per_unit: float) -> Any:
    cube = UsdGeom.Cube.Define(stage, BLOCK_PATH)
    cube.CreateSizeAttr(side)
    cube.AddTranslateOp().Set(Gf.Vec3d(*BLOCK_START) / meters_per_unit)
    block, material = cube.GetPrim(), UsdShade.Material.Define(stage, f"{BLOCK_PATH}/wood")
    UsdPhysics.RigidBodyAPI.Apply(block)
    UsdPhysics.CollisionAPI.Apply(block)
    wood = UsdPhysics.MaterialAPI.Apply(material.GetPrim())
    wood.CreateStaticFrictionAttr(BLOCK_FRICTION)
    wood.CreateDynamicFrictionAttr(BLOCK_FRICTION)
    UsdShade.MaterialBindingAPI.Apply(block).Bind(material, materialPurpose="physics")
    return block


def _unused_path(parent: Any, name: str) -> Any:
    while parent.GetChild(name):
        name += "_"
    return parent.GetPath().AppendChild(name)
