"""Bodies, joints and articulations, worked out as the UsdPhysics parser does."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from itertools import takewhile
from typing import Generic, NamedTuple, TypeVar

from newton_lsp.base.groups import Groups
from newton_lsp.stage.derived import Derived, RowTable, per_prim
from newton_lsp.stage.grouped import Grouping, PrimGroup
from newton_lsp.stage.types import Prim, Scene

T = TypeVar("T")

BODY = "PhysicsRigidBodyAPI"
COLLIDER = "PhysicsCollisionAPI"
JOINT = "PhysicsJoint"
ROOT = "PhysicsArticulationRootAPI"
ENDS = ("physics:body0", "physics:body1")
BODY_ENABLED = "physics:rigidBodyEnabled"
KINEMATIC = "physics:kinematicEnabled"
JOINT_ENABLED = "physics:jointEnabled"
EXCLUDE = "physics:excludeFromArticulation"
_SWITCHES = (JOINT_ENABLED, EXCLUDE)


@dataclass(frozen=True, slots=True)
class Joint:
    prim: Prim
    body0: Prim | None
    """The enabled rigid body at or above the target. None for the world, or for anything static."""
    body1: Prim | None
    enabled: bool
    excluded: bool
    certain: bool
    """Whether both ends are known: no target is dead, half typed or incompletely composed."""
    targets: tuple[tuple[str, ...], ...]
    """The paths of each of `ENDS`. Engines read the first."""

    @property
    def bodies(self) -> list[Prim]:
        return [body for body in (self.body0, self.body1) if body]

    @property
    def has_lost_child(self) -> bool:
        """Whether it leads from a body to a target that is none. Newton then makes that body the world's child."""
        return bool(self.body0 and not self.body1 and self.targets[1])

    @property
    def parent_and_child(self) -> tuple[Prim | None, Prim | None]:
        """The ends as Newton orders them. The world, None, is the parent on whichever side it is."""
        return (self.body0, self.body1) if self.body1 else (None, self.body0)


@dataclass(frozen=True, slots=True)
class Mechanism:
    """Bodies held together by enabled joints that are not excluded from articulations. Both in traversal order."""

    bodies: tuple[Prim, ...]
    joints: tuple[Joint, ...]
    roots: tuple[Prim, ...]
    """The prims whose PhysicsArticulationRootAPI makes it an articulation. Normally one, or none."""
    certain: bool
    """Whether nothing unknown could add a root or a joint to it."""


class Membership(NamedTuple):
    """What a body or joint reads of its mechanism where it need not run again for each edit of another member."""

    first_body: Prim
    roots: tuple[Prim, ...]
    certain: bool


def body_of(prim: Prim) -> Prim | None:
    """Return the rigid body that a prim moves with. A disabled body counts as a prim without the API."""
    body = prim.nearest(BODY)
    while body and not is_enabled(body):
        body = body.parent.nearest(BODY) if body.parent else None
    return body


def is_enabled(body: Prim) -> bool:
    return body.flag(BODY_ENABLED) is not False


def is_dynamic(body: Prim) -> bool:
    return is_enabled(body) and not body.flag(KINEMATIC)


def articulation_of(prim: Prim) -> Prim | None:
    """Return the root of the articulation that a body or joint belongs to."""
    membership = memberships.at(prim)
    return membership.roots[0] if membership and membership.roots else None


def first_body_of(prim: Prim) -> Prim | None:
    """Return the body that stands for the mechanism of a body or joint, as the argument of `per_prim` functions."""
    membership = memberships.at(prim)
    return membership.first_body if membership else None


def _joint(prim: Prim) -> Joint:
    certain = prim.complete and not (prim.blanked and prim.blanked.intersection(ENDS + _SWITCHES))
    bodies: list[Prim | None] = []
    targets = tuple(tuple(prim.targets(end)) for end in ENDS)
    for paths in targets:
        target = prim.scene.prim(paths[0]) if paths else None
        certain = certain and (not paths or (target is not None and target.fully_known))
        bodies.append(body_of(target) if target and target.live else None)
    enabled, excluded = map(prim.flag, _SWITCHES)
    return Joint(prim, bodies[0], bodies[1], enabled is not False, bool(excluded), certain, targets)


joints = RowTable(JOINT, _joint)


def _bodies_below(root: Prim) -> list[Prim]:
    """List the enabled bodies at and below a root, or at and below its body if it is a joint to the world."""
    joint = joints.at(root)
    start = joint.bodies[0] if joint and len(joint.bodies) == 1 else root
    return [prim for prim in (start, *start.descendants()) if prim.live and prim.has(BODY) and is_enabled(prim)]


_bodies_of_roots = RowTable(ROOT, _bodies_below)


def bodies_of_root(root: Prim) -> list[Prim]:
    """List the bodies that a root reaches without following a joint between bodies."""
    return _bodies_of_roots.at(root) or []


def _linked_bodies(prim: Prim) -> list[Prim]:
    joint = joints.at(prim)
    return [*(joint.bodies if joint else ()), *bodies_of_root(prim)]


assemblies = Grouping((BODY, JOINT, ROOT), _linked_bodies)
"""An assembly is the bodies that any joints or roots tie together, with those. It is what one edit can regroup."""


def joints_in(assembly: PrimGroup) -> list[Joint]:
    return [joint for joint in map(joints.at, assembly.having(JOINT)) if joint]


def mechanisms_in(assembly: PrimGroup) -> list[Mechanism]:
    found = ((body, mechanisms.at(body)) for body in assembly.having(BODY))
    return [mechanism for body, mechanism in found if mechanism and mechanism.bodies[0] is body]


@assemblies.table
def mechanisms(assembly: PrimGroup) -> dict[Prim, Mechanism]:
    """Map every body, and every joint that holds a mechanism together, to its mechanism."""
    every_joint = joints_in(assembly)
    links = {joint.prim: joint for joint in every_joint if joint.enabled and not joint.excluded and joint.bodies}
    doubted = {body for joint in every_joint if not joint.certain for body in joint.bodies}
    groups = _connected(assembly, links)
    roots = _roots_by_group(assembly, groups)
    table: dict[Prim, Mechanism] = {}
    for index, members in enumerate(groups):
        mechanism = Mechanism(
            tuple(prim for prim in members if prim not in links),
            tuple(links[prim] for prim in members if prim in links),
            tuple(roots.get(index, ())),
            doubted.isdisjoint(members) and all(prim.fully_known for prim in members),
        )
        table.update(dict.fromkeys(members, mechanism))
    return table


@assemblies.table
def memberships(assembly: PrimGroup) -> dict[Prim, Membership]:
    table: dict[Prim, Membership] = {}
    for each in mechanisms_in(assembly):
        members = (*each.bodies, *(joint.prim for joint in each.joints))
        table.update(dict.fromkeys(members, Membership(each.bodies[0], each.roots, each.certain)))
    return table


def _connected(assembly: PrimGroup, links: dict[Prim, Joint]) -> list[list[Prim]]:
    connected: Groups[Prim] = Groups()
    for prim, joint in links.items():
        first = joint.body0 or joint.body1
        assert first
        connected.join(first, prim)
        connected.join(first, joint.body1 or first)
    return connected.split(prim for prim in assembly.prims if prim in links or prim.has(BODY))


def _roots_by_group(assembly: PrimGroup, groups: list[list[Prim]]) -> dict[int, list[Prim]]:
    """List each group's roots. A root claims the bodies below it, but not those below a link that it already has."""
    group_of = {prim: index for index, members in enumerate(groups) for prim in members}
    roots: dict[int, list[Prim]] = {}
    for root in assembly.having(ROOT):
        claimed: set[int] = set()
        passed_over: set[Prim] = set()
        for body in bodies_of_root(root):
            if group_of[body] in claimed or not passed_over.isdisjoint(body.ancestors()):
                passed_over.add(body)
            else:
                claimed.add(group_of[body])
                roots.setdefault(group_of[body], []).append(root)
    return roots


@assemblies.table
def joints_of_body(assembly: PrimGroup) -> dict[Prim, list[Joint]]:
    """List the joints that name each body, whether or not they are enabled."""
    table: dict[Prim, list[Joint]] = {}
    for joint in joints_in(assembly):
        for body in joint.bodies:
            table.setdefault(body, []).append(joint)
    return table


def is_welded(body: Prim) -> bool:
    """Whether an enabled fixed joint holds the body."""
    return any(joint.enabled and joint.prim.has("PhysicsFixedJoint") for joint in joints_of_body.at(body) or ())


def is_unjointed(body: Prim) -> bool:
    """Whether no joint names a live body. That is not known while the ends of some joint are not."""
    return body.live and body.has(BODY) and not joints_of_body.at(body) and _are_joints_certain(body.scene)


@Derived
def _are_joints_certain(scene: Scene) -> bool:
    return all(joint.certain for joint in joints(scene).values())


def resets_transform(prim: Prim, ancestor: Prim) -> bool:
    """Whether `!resetXformStack!`, on the prim or on one between the two, frees it from the ancestor's transform."""
    between = takewhile(lambda each: each is not ancestor, (prim, *prim.ancestors()))
    orders = (each.get("xformOpOrder") for each in between)
    return any(isinstance(order, list) and "!resetXformStack!" in order for order in orders)


def articulations(scene: Scene) -> list[Mechanism]:
    """List the mechanisms that have a root."""
    return [each for prim, each in mechanisms(scene).items() if each.roots and prim is each.bodies[0]]


class ArticulationTable(Generic[T]):
    """Decorates a function that gives a value for some prims of one articulation. An edit costs only its own."""

    def __init__(self, rows_of: Callable[[Mechanism], Mapping[Prim, T]]) -> None:
        @per_prim
        def rows(first_body: Prim) -> Mapping[Prim, T]:
            mechanism = mechanisms.at(first_body)
            return rows_of(mechanism) if mechanism and mechanism.roots else {}

        self._rows = rows

    def at(self, prim: Prim) -> T | None:
        first_body = first_body_of(prim)
        return self._rows(first_body).get(prim) if first_body else None

    def __call__(self, scene: Scene) -> dict[Prim, T]:
        return {prim: row for each in articulations(scene) for prim, row in self._rows(each.bodies[0]).items()}


@Derived
def bodies_by_name(scene: Scene) -> dict[str, list[Prim]]:
    by_name: dict[str, list[Prim]] = {}
    for body in scene.prims(BODY):
        by_name.setdefault(body.name, []).append(body)
    return by_name
