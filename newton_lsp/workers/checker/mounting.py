"""Works out what the root layer must say to mount a part on a body or a site."""

from collections.abc import Iterator

from newton_lsp.base.findings import Site
from newton_lsp.physics.mechanisms.articulations import root_home
from newton_lsp.physics.mechanisms.mechanism import BODY, ENDS, FIXED_JOINT, JOINT_ENABLED, ROOT, body_of, mechanisms
from newton_lsp.physics.mechanisms.mounts import mechanism_in, motion_onto, places_to_mount
from newton_lsp.physics.space.poses import pose_and_scale
from newton_lsp.rules.authoring.children import new_child, unused_name
from newton_lsp.rules.authoring.joints import first_frame
from newton_lsp.rules.fixes import Edit, only_declared_by
from newton_lsp.rules.mounting import ROOT_APIS, filtering, placing
from newton_lsp.stage.types import Prim, Scene
from newton_lsp.syntax.address import Address, Part
from newton_lsp.syntax.changes import Change
from newton_lsp.workers.answers import Rewrite


def plan_mount(scene: Scene, part_path: str, place_path: str) -> Rewrite | str:
    """Return the changes to the root layer, or why the part cannot be mounted there, as a clause."""
    part, place, layer = scene.prim(part_path), scene.prim(place_path), scene.graph.root
    guest = mechanism_in(part) if part else None
    if part is None or guest is None:
        return f"{part_path} does not hold one whole mechanism, or holds it as an instance"
    if place is None or place not in places_to_mount(scene, part):
        return f"{place_path} is not a body or a site of another asset"
    host, base, site = body_of(place), guest.base, Site(layer, Address(part.path))
    assert host
    motion = motion_onto(base, pose_and_scale(place)[0])
    ends = {ENDS[0]: host.path, ENDS[1]: base.path}
    changes: list[Change | None] = [
        *placing(part, motion, site),
        *filtering(part, guest.bodies, motion, (host, base), site),
        *(_edit(each.prim).set(JOINT_ENABLED, False) for each in guest.joints if len(each.bodies) == 1),
        new_child(part, site, FIXED_JOINT, unused_name(part, "mount"), ends | first_frame(host, place)),
    ]
    if (robot := mechanisms.at(host)) and not robot.roots:
        changes.append(_edit(root_home(robot)).apply(ROOT))
    overrides: dict[Address, str] = {}
    for root in (each for each in guest.roots if not robot or each not in robot.roots):
        if not (root is part or root.is_below(part)):
            return f"its articulation root, {root.path}, lies outside it"
        changes += _without_root(root, overrides)
    if not all(changes):
        return "one of its values cannot be changed from this layer"
    return Rewrite({layer: list(filter(None, changes))}, overrides)


def _edit(prim: Prim) -> Edit:
    return Edit(prim, Site(prim.scene.graph.root, Address(prim.path)), below=prim)


def _without_root(root: Prim, overrides: dict[Address, str]) -> Iterator[Change | None]:
    """Yield the removal of what the root layer says of a root, and add overrides for what other layers say."""
    layer, edit = root.scene.graph.root, _edit(root)
    apis = [api for api in root.kind.applied if api in ROOT_APIS]
    for api, site in root.api_entries():
        if api in apis and site.layer == layer:
            yield edit.unapply(api)
        elif api in apis:
            overrides[Address(root.path, Part.METADATA, "apiSchemas", api)] = "delete"
    for name in only_declared_by(root, apis):
        opinions = root.opinions[name]
        if opinions[0].owner.layer == layer:
            yield edit.remove(name)
        if weaker := next((each for each in opinions if each.owner.layer != layer), None):
            overrides[Address(f"{root.path}.{name}", Part.VALUE)] = f"{weaker.type} {name} = None"


def path_for_part(scene: Scene, name: str, place_path: str) -> str:
    """Return a free path for a new part: in the root prim of its place, so that a reference to that brings it along."""
    top = scene.nearest("/" + place_path.lstrip("/").partition("/")[0])
    is_fit = not top.has(BODY) and not any(child.is_inside_instance for child in top.children)
    parent = top if is_fit else top.parent or top
    return f"{parent.path.rstrip('/')}/{unused_name(parent, name)}"
