"""The changes that mount a part on a body. The action Mount makes all of them, and a fix those that are missing."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence

from newton_lsp.base.findings import Fix, Site
from newton_lsp.physics.bodies import reporters
from newton_lsp.physics.joints.frames import joint_frame
from newton_lsp.physics.mechanisms.guests import Guest
from newton_lsp.physics.mechanisms.mechanism import BODY, COLLIDER, JOINT_ENABLED, ROOT
from newton_lsp.physics.mechanisms.mounts import pairs_to_filter
from newton_lsp.physics.space.geometry import IDENTITY, quaternion_of
from newton_lsp.physics.space.poses import Pose, pose_and_scale
from newton_lsp.rules.fixes import Edit, fix, only_declared_by, removal
from newton_lsp.rules.physics.frames import written
from newton_lsp.rules.reporting import join, tidy
from newton_lsp.stage.types import Prim
from newton_lsp.syntax.address import Address
from newton_lsp.syntax.changes import Change, Value

ROOT_APIS = (ROOT, "NewtonArticulationRootAPI", "PhysxArticulationAPI")
_FILTER_API, _FILTERED = "PhysicsFilteredPairsAPI", "physics:filteredPairs"
_OPERATIONS = {"xformOp:translate": "double3", "xformOp:orient": "quatf", "xformOp:scale": "float3"}
_ROUND_OFF = 1e-5


def root_removal(root: Prim, site: Site) -> Fix | None:
    """Take the root APIs off a prim. If its links reported their contacts through it, each now does so itself."""
    taken = removal(root, site, [api for api in root.kind.applied if api in ROOT_APIS])
    if taken is None or not root.has(reporters.API) or root.has(BODY, COLLIDER):
        return taken
    return fix(taken.title, *taken.changes, *_reports_moved_to_links(root, site))


def _reports_moved_to_links(root: Prim, site: Site) -> Iterator[Change | None]:
    here, names = Edit(root, site), only_declared_by(root, [reporters.API])
    yield here.unapply(reporters.API)
    yield from map(here.remove, names)
    for link in root.scene.prims(BODY):
        if reporters.reporter_of(link) is root:
            there = Edit(link, site)
            yield there.apply(reporters.API)
            for name in names:
                value = root.get(name)
                yield there.set(name, tidy(value)) if isinstance(value, float) else None


def placing(part: Prim, motion: Pose, site: Site) -> Iterator[Change | None]:
    """Yield the transform that a prim has after a motion of the world. The site is on that prim."""
    assert part.parent
    (pose, scale), (outer, outer_scale) = pose_and_scale(part), pose_and_scale(part.parent)
    local, edit = outer.inverse().compose(motion.compose(pose)), Edit(part, site, below=part)
    position, sizes = ([a / b for a, b in zip(each, outer_scale, strict=True)] for each in (local.position, scale))
    values = written(position), written(quaternion_of(local.axes)), written(sizes)
    for (name, type), value in zip(_OPERATIONS.items(), values, strict=True):
        old = part.opinion(name)
        yield edit.set(name, value, old.type if old else type)
    yield edit.set("xformOpOrder", list[Value](_OPERATIONS))


def filtering(
    part: Prim, bodies: Sequence[Prim], motion: Pose, mount: tuple[Prim, Prim], site: Site
) -> Iterator[Change | None]:
    """Yield a filter for each pair that would collide after the part's motion. The mount's own two bodies need none."""
    (host, base), others = mount, defaultdict[Prim, list[str]](list)
    for body, other in pairs_to_filter(part, bodies, motion, host):
        if (body, other) != (base, host) and other.path not in body.targets(_FILTERED):
            others[body].append(other.path)
    for body, paths in others.items():
        edit = Edit(body, site, below=part)
        if not body.has(_FILTER_API):
            yield edit.apply(_FILTER_API)
        yield edit.set(_FILTERED, [*body.targets(_FILTERED), *paths], "rel")


def mounting_fix(guest: Guest, site: Site) -> Fix | None:
    """Finish a mount that was begun by hand. Half of the repair would clear a finding and leave the fault."""
    assert guest.anchor
    changes = [Edit(guest.anchor, site).set(JOINT_ENABLED, False)]
    for root in guest.roots:
        taken = root_removal(root, site)
        changes += taken.changes if taken else [None]
    moving = list(_moving_into_place(guest, site.layer))
    moving = moving if all(moving) else []
    steps = [f"switch off {guest.anchor.name}"]
    steps += ["remove the part's root"] if guest.roots else []
    steps += ["put the part in place"] if moving else []
    return fix(f"Finish the mount: {join(steps, 'and')}", *changes, *moving)


def _moving_into_place(guest: Guest, layer: str) -> Iterator[Change | None]:
    """Yield what brings the frames of the mount together, if the layer is the scene's and not the part's own."""
    host, base, bodies = guest.mount.body0, guest.mount.body1, guest.bodies
    frames = [joint_frame(guest.mount.prim, end) for end in (0, 1)]
    assert host and base
    part = next(
        each for each in (base, *base.ancestors()) if all(body is each or body.is_below(each) for body in bodies)
    )
    poses = [
        Pose([number * base.scene.meters_per_unit for number in each.origin], each.axes)
        for each in frames
        if each and each.axes
    ]
    if len(poses) < 2 or (layer, part.path) not in part.specs or not part.has("Xformable") or host.is_below(part):
        return
    site, motion = Site(layer, Address(part.path)), poses[0].compose(poses[1].inverse())
    if max(map(math.dist, (motion.position, *motion.axes), ((0.0, 0.0, 0.0), *IDENTITY))) > _ROUND_OFF:
        yield from placing(part, motion, site)
    yield from filtering(part, bodies, motion, (host, base), site)
