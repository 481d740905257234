"""Lays over an asset what its spawner changes: variants, the pose, the root, gravity and masses."""

import math
from collections.abc import Sequence

from newton_lsp.base.counting import count
from newton_lsp.base.findings import Severity
from newton_lsp.catalog.engines import Engine
from newton_lsp.lab import codes
from newton_lsp.lab.configs import ARTICULATION, property_of
from newton_lsp.lab.joints import JointLayer
from newton_lsp.lab.overlay import Given, Overlay, PrimSpec
from newton_lsp.lab.values import NotEvaluable, Value, plain
from newton_lsp.physics.bodies.mass import DENSITY, MASS, MASS_API
from newton_lsp.physics.joints.frames import LOCAL_POSITIONS, LOCAL_ROTATIONS, joint_frame
from newton_lsp.physics.mechanisms.anchors import anchors_of
from newton_lsp.physics.mechanisms.joint_tree import branches_above
from newton_lsp.physics.mechanisms.links import doubt_about
from newton_lsp.physics.mechanisms.mechanism import BODY, ENDS, FIXED_JOINT, JOINT_ENABLED, ROOT, Mechanism, mechanisms
from newton_lsp.physics.space.geometry import IDENTITY, basis_of, quaternion_of
from newton_lsp.physics.space.poses import Pose, pose_and_scale
from newton_lsp.physics.target.scene import target_of
from newton_lsp.stage.types import Prim

_SELF_COLLISION = {
    "self_collision_enabled": ("newton:selfCollisionEnabled", "NewtonArticulationRootAPI"),
    "enabled_self_collisions": ("physxArticulation:enabledSelfCollisions", "PhysxArticulationAPI"),
}


def lay_config(overlay: Overlay, top: Prim) -> None:
    """Lay the config over its asset, whose default prim is `top`."""
    bodies = list(top.scene.prims(BODY))
    _lay_bodies(overlay, bodies)
    mechanism = _articulation(overlay, top, bodies) if overlay.config.instance.kind == ARTICULATION else None
    if overlay.config.instance.kind != ARTICULATION:
        _check_rigid_object(overlay, top, bodies)
    pose = _lay_pose(overlay, top, mechanism)
    if mechanism:
        _lay_root(overlay, top, mechanism, pose)
        JointLayer(overlay, mechanism).lay()


def _report_kind(overlay: Overlay, problem: str) -> None:
    path = overlay.config.field("spawn", "usd_path")
    assert path
    overlay.report(codes.WRONG_KIND, Severity.ERROR, path, "usd_path", problem)


def _articulation(overlay: Overlay, top: Prim, bodies: Sequence[Prim]) -> Mechanism | None:
    """Return the one articulation that the config controls. Where there is none, say why."""
    config, found = overlay.config, list(dict.fromkeys(filter(None, map(mechanisms.at, bodies))))
    rooted = [each for each in found if each.roots]
    path, usd_path = config.field("articulation_root_prim_path"), config.field("spawn", "usd_path")
    if path and isinstance(path.data, str):
        rooted = [each for each in rooted if any(root.path == top.path + path.data for root in each.roots)] or rooted
    if rooted and all(each.roots == rooted[0].roots for each in rooted):
        return max(rooted, key=lambda each: len(each.joints))
    is_whole = all(prim.complete for prim in top.scene.prims() if prim.live) and not any(map(doubt_about, bodies))
    if not is_whole or path or config.field("spawn", "articulation_props_create_if_missing"):
        assert usd_path
        overlay.report_unknown(usd_path, "the articulation", "of this asset cannot be told")
    elif rooted:
        _report_kind(
            overlay,
            f"this asset has {len(rooted)} articulations, but a config takes one; set articulation_root_prim_path",
        )
    else:
        advice = f"apply {ROOT} in the asset" if any(each.joints for each in found) else "use a RigidObjectCfg"
        _report_kind(overlay, f"this asset has no articulation root, which an ArticulationCfg needs; {advice}")
    return None


def _check_rigid_object(overlay: Overlay, top: Prim, bodies: Sequence[Prim]) -> None:
    is_whole = all(prim.complete for prim in top.scene.prims() if prim.live)
    if len(bodies) > 1:
        is_robot = any(mechanism.joints for mechanism in filter(None, map(mechanisms.at, bodies)))
        advice = "use an ArticulationCfg" if is_robot else "give each its own config"
        _report_kind(
            overlay, f"this asset has {count(len(bodies), 'body', 'bodies')}, and a RigidObjectCfg takes one; {advice}"
        )
    elif not bodies and is_whole and not overlay.config.field("spawn", "rigid_props"):
        _report_kind(overlay, f"this asset has no rigid body, which a RigidObjectCfg needs; apply {BODY} in the asset")


def _flag(overlay: Overlay, value: Value | None, name: str) -> Given | None:
    """Return a switch of the config as 0 or 1, or None if it is not set or not known."""
    given = overlay.number(value, name) if value else None
    return None if given is None or math.isnan(given.number) else given


def _lay_bodies(overlay: Overlay, bodies: Sequence[Prim]) -> None:
    config, attribute = overlay.config, "physxRigidBody:disableGravity"
    if weightless := _flag(overlay, property_of(config, "rigid_props", "disable_gravity"), "disable_gravity"):
        for body in bodies:
            if weightless.number or body.authored(attribute):
                overlay.write(body, attribute, bool(weightless.number), "PhysxRigidBodyAPI")
                overlay.note(f"{body.path}.{attribute}", weightless)
    for name, mass_attribute in (("mass", MASS), ("density", DENSITY)):
        if value := property_of(config, "mass_props", name):
            given, creates = overlay.number(value, name), config.field("spawn", "mass_props_create_if_missing")
            for body in bodies:
                if body.has(MASS_API) or (creates and creates.data is True):
                    overlay.write_number(body, mass_attribute, given, MASS_API)


def _numbers(overlay: Overlay, value: Value | None, name: str, size: int) -> tuple[float, ...] | None:
    if value is None:
        return None
    try:
        numbers = tuple(map(float, plain(value)))
    except (NotEvaluable, TypeError, ValueError):
        numbers = ()
    if len(numbers) == size and all(map(math.isfinite, numbers)) and any(numbers):
        return numbers
    overlay.report_unknown(value, name)
    return None


def _rotation(overlay: Overlay) -> tuple[float, ...] | None:
    """Return the start orientation with its real part first, where Isaac Lab 3 has it last."""
    written = overlay.config.field("init_state", "rot")
    numbers = _numbers(overlay, written, "rot", 4)
    if written is None or numbers is None or overlay.config.instance.class_name.startswith("omni."):
        return numbers
    if numbers == (1, 0, 0, 0):
        message = (
            "rot is (1, 0, 0, 0), which Isaac Lab 3 reads as x, y, z, w: upside down; write (0, 0, 0, 1) for upright"
        )
        overlay.report(codes.OLD_ROTATION, Severity.WARNING, written, "rot", message)
        return None
    return numbers[3], *numbers[:3]


def _lay_pose(overlay: Overlay, top: Prim, mechanism: Mechanism | None) -> tuple[Pose, float]:
    """Turn and scale the asset about the origin, and return both. Where it stands changes nothing that is checked."""
    rotation = _rotation(overlay)
    written = overlay.config.field("spawn", "scale")
    scale = _numbers(overlay, written, "scale", 3) or (1.0, 1.0, 1.0)
    if written and len(set(scale)) > 1 and mechanism:
        overlay.report_unknown(written, "scale", "stretches the robot unevenly")
        scale = (1.0, 1.0, 1.0)
    turn = Pose((0.0, 0.0, 0.0), basis_of(rotation) if rotation else IDENTITY)
    if (rotation and any(rotation[1:])) or scale != (1, 1, 1):
        rows = [turn.to_world([number * size for number, size in zip(row, scale, strict=False)]) for row in top.world]
        overlay.write(top, "xformOp:transform", [(*row, float(index == 3)) for index, row in enumerate(rows)])
        overlay.write(top, "xformOpOrder", ["xformOp:transform"])
        for anchor in anchors_of(mechanism) if mechanism else ():
            end = int(anchor.body0 is not None)
            if not anchor.targets[end] and (frame := joint_frame(anchor.prim, end)) and frame.axes:
                moved = turn.compose(Pose([number * scale[0] for number in frame.origin], frame.axes))
                overlay.write(anchor.prim, LOCAL_POSITIONS[end], tuple(moved.position))
                overlay.write(anchor.prim, LOCAL_ROTATIONS[end], tuple(quaternion_of(moved.axes)))
    return turn, scale[0]


def _lay_root(overlay: Overlay, top: Prim, mechanism: Mechanism, pose: tuple[Pose, float]) -> None:
    config, root, target = overlay.config, mechanism.roots[0], target_of(top.scene)
    for name, (attribute, api) in _SELF_COLLISION.items():
        is_read = Engine.NEWTON in target.engines or Engine.PHYSX.owns(attribute)
        if is_read and (given := _flag(overlay, property_of(config, "articulation_props", name), name)):
            overlay.write(root, attribute, bool(given.number), api)
    written = config.field("spawn", "fix_root_link") or property_of(config, "articulation_props", "fix_root_link")
    fixed, anchors = _flag(overlay, written, "fix_root_link"), anchors_of(mechanism)
    if fixed and not fixed.number:
        for anchor in anchors:
            if anchor.prim.has(FIXED_JOINT) and anchor.prim is not root:
                overlay.write(anchor.prim, JOINT_ENABLED, False)
    elif fixed and not anchors:
        base, (turn, scale) = list(branches_above(mechanism.bodies[0]))[-1].body, pose
        own, per_meter = pose_and_scale(base)[0], scale / top.scene.meters_per_unit
        place = turn.compose(Pose([number * per_meter for number in own.position], own.axes))
        frame = {LOCAL_POSITIONS[0]: tuple(place.position), LOCAL_ROTATIONS[0]: tuple(quaternion_of(place.axes))}
        overlay.specs[f"{base.path}/fix_root_link"] = PrimSpec(FIXED_JOINT, values={ENDS[1]: base.path, **frame})
