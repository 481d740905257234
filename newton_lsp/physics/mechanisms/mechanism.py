"""Bodies, joints and articulations, worked out as the UsdPhysics parser does."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from itertools import takewhile
from typing import TypeVar

from newton_lsp.base.groups import Groups
from newton_lsp.stage.cache import Assembly
from newton_lsp.stage.derived import Table, per_scene
from newton_lsp.stage.doubt import Doubt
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
FIXED_JOINT = "PhysicsFixedJoint"
EQUALITIES = ("MjcEqualityConnectAPI", "MjcEqualityWeldAPI")
"""These turn a joint into a MuJoCo constraint: no part of the tree, and free to start apart."""
_SWITCHES = (JOINT_ENABLED, EXCLUDE)


@dataclass(frozen=True, slots=True)
class Joint:
    prim: Prim
    body0: Prim | None
    """The enabled rigid body at or above the target. None for the world, or for anything static."""
    body1: Prim | None
    enabled: bool
    excluded: bool
    doubt: Doubt
    """Why an end may not be the one that was meant: a target is dead, half typed, misspelt or incompletely composed."""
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

    @property
    def base(self) -> Prim:
        """The first body that is no other's child."""
        children = {joint.body1 for joint in self.joints if joint.body0}
        return next((body for body in self.bodies if body not in children), self.bodies[0])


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
    mechanism = mechanisms.at(prim)
    return mechanism.roots[0] if mechanism and mechanism.roots else None


def first_body_of(prim: Prim) -> Prim | None:
    """Return the body that stands for the mechanism of a body or joint, as the argument of `per_prim` functions."""
    mechanism = mechanisms.at(prim)
    return mechanism.bodies[0] if mechanism else None


@Table
def joints(assembly: Assembly) -> dict[Prim, Joint]:
    return {prim: _joint(prim) for prim in assembly.having(JOINT)}


def _joint(prim: Prim) -> Joint:
    doubt = prim.doubt_about(*ENDS, *_SWITCHES) | (Doubt.NONE if prim.complete else Doubt.COMPOSITION)
    bodies: list[Prim | None] = []
    targets = tuple(tuple(prim.targets(end)) for end in ENDS)
    for paths in targets:
        target = prim.scene.prim(paths[0]) if paths else None
        if paths and not (target and is_fully_composed(target)):
            doubt |= Doubt.COMPOSITION
        bodies.append(body_of(target) if target and target.live else None)
    enabled, excluded = map(prim.flag, _SWITCHES)
    return Joint(prim, bodies[0], bodies[1], enabled is not False, bool(excluded), doubt, targets)


def is_fully_composed(prim: Prim) -> bool:
    """Return whether the prim and all its ancestors are complete."""
    above = prim
    while above.complete and above.parent and above.parent.parent:
        above = above.parent
    return above.complete


def bodies_of_root(root: Prim) -> list[Prim]:
    """List the enabled bodies at and below a root, or at and below its body if it is a joint to the world."""
    joint = joints.at(root)
    start = joint.bodies[0] if joint and len(joint.bodies) == 1 else root
    return [prim for prim in (start, *start.descendants()) if prim.live and prim.has(BODY) and is_enabled(prim)]


def joints_in(assembly: Assembly) -> list[Joint]:
    return list(joints.of(assembly).values())


def mechanisms_in(assembly: Assembly) -> list[Mechanism]:
    return [mechanism for prim, mechanism in mechanisms.of(assembly).items() if mechanism.bodies[0] is prim]


@Table
def mechanisms(assembly: Assembly) -> dict[Prim, Mechanism]:
    """Map every body, and every joint that holds a mechanism together, to its mechanism."""
    links = {
        joint.prim: joint for joint in joints_in(assembly) if joint.enabled and not joint.excluded and joint.bodies
    }
    groups = _connected(assembly, links)
    roots = _roots_by_group(assembly, groups)
    table: dict[Prim, Mechanism] = {}
    for index, members in enumerate(groups):
        mechanism = Mechanism(
            tuple(prim for prim in members if prim not in links),
            tuple(links[prim] for prim in members if prim in links),
            tuple(roots.get(index, ())),
        )
        table.update(dict.fromkeys(members, mechanism))
    return table


def _connected(assembly: Assembly, links: dict[Prim, Joint]) -> list[list[Prim]]:
    connected: Groups[Prim] = Groups()
    for prim, joint in links.items():
        first = joint.body0 or joint.body1
        assert first
        connected.join(first, prim)
        connected.join(first, joint.body1 or first)
    return connected.split(prim for prim in assembly.prims if prim in links or (prim.live and prim.has(BODY)))


def _roots_by_group(assembly: Assembly, groups: list[list[Prim]]) -> dict[int, list[Prim]]:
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


@Table
def joints_of_body(assembly: Assembly) -> dict[Prim, list[Joint]]:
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
    """Return whether no joint names a live body. That is not known while the ends of some joint are not."""
    return body.live and body.has(BODY) and not joints_of_body.at(body) and not _has_doubted_joint(body.scene)


@per_scene
def _has_doubted_joint(scene: Scene) -> bool:
    assemblies = dict.fromkeys(prim.assembly for prim in scene.prims(JOINT))
    return any(joint.doubt for assembly in assemblies for joint in joints_in(assembly))


def resets_transform(prim: Prim, ancestor: Prim) -> bool:
    """Whether `!resetXformStack!`, on the prim or on one between the two, frees it from the ancestor's transform."""
    between = takewhile(lambda each: each is not ancestor, (prim, *prim.ancestors()))
    orders = (each.get("xformOpOrder") for each in between)
    return any(isinstance(order, list) and "!resetXformStack!" in order for order in orders)


def articulation_table(rows_of: Callable[[Mechanism], Mapping[Prim, T]]) -> Table[T]:
    """Decorate a function that gives a value for some prims of one mechanism that has a root."""

    def rows(assembly: Assembly) -> dict[Prim, T]:
        return {prim: row for each in mechanisms_in(assembly) if each.roots for prim, row in rows_of(each).items()}

    return Table(rows)


@per_scene
def bodies_by_name(scene: Scene) -> dict[str, list[Prim]]:
    by_name: dict[str, list[Prim]] = {}
    for body in scene.prims(BODY):
        by_name.setdefault(body.name, []).append(body)
    return by_name


def may_collide(part: Prim) -> bool:
    """Whether a prim has a collider's API that is not switched off. It may still be on a prim where it does nothing."""
    return part.live and part.has(COLLIDER) and part.flag("physics:collisionEnabled") is not False
