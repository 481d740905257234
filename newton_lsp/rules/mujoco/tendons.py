"""MuJoCo's tendons: what their paths name, and the arrays that go with a path."""

from collections.abc import Iterator
from itertools import groupby, pairwise

from newton_lsp.base.counting import count
from newton_lsp.base.findings import Finding
from newton_lsp.physics.joints.axes import ONE_AXIS
from newton_lsp.physics.mechanisms.links import SITES
from newton_lsp.physics.mechanisms.mechanism import JOINT
from newton_lsp.physics.target.mujoco import axis_count, why_not_in_tree
from newton_lsp.physics.target.scene import target_of
from newton_lsp.rules.fixes import Edit, fix
from newton_lsp.rules.registry import rule
from newton_lsp.rules.reporting import error, show, warning
from newton_lsp.stage.types import Prim

_TENDON, _TYPE = "MjcTendon", "mjc:type"
_PATH, _INDICES, _COEFFICIENTS = "mjc:path", "mjc:path:indices", "mjc:path:coef"
_SEGMENTS, _DIVISORS = "mjc:path:segments", "mjc:path:divisors"
_SIDE_SITES, _SIDE_INDICES = "mjc:sideSites", "mjc:sideSites:indices"
_REFUSES, _SKIPS = "SolverMuJoCo refuses the model", "Newton skips the tendon"
_LEAVES_OUT = "Newton leaves it out of the tendon"


@rule("MUJOCO.020", "mujoco-tendon-path", on=_TENDON)
def tendon_path(prim: Prim) -> Iterator[Finding]:
    """A tendon's path names something that the tendon cannot run through.

    A fixed tendon sums revolute and prismatic joints, each once. A spatial tendon, which is the default, runs from a
    site to a site, and may wrap around spheres and cylinders on its way. Depending on the fault, Newton leaves out the
    entry or the whole tendon, with any actuator on it, or `SolverMuJoCo` refuses the model.

    Newton merges the joints between the same two bodies, such as the three hinges of a hip, and no tendon can name a
    part of the result. MuJoCo itself allows that, so it is only a warning.

    Bad:

    ```usda
    def Cube "link" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI"]) {}

    def PhysicsRevoluteJoint "hinge"
    {
        rel physics:body1 = </link>
    }

    def MjcTendon "cord"
    {
        rel mjc:path = </hinge>
    }
    ```

    Good:

    ```usda
    def Cube "link" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI"]) {}

    def PhysicsRevoluteJoint "hinge"
    {
        rel physics:body1 = </link>
    }

    def MjcTendon "cord"
    {
        uniform token mjc:type = "fixed"
        rel mjc:path = </hinge>
    }
    ```
    """
    paths, written = prim.targets(_PATH), prim.opinion(_PATH)
    if not paths and (not (written and written.targets)):
        yield error(prim.value_site(_PATH), f"this tendon has no {_PATH}, so {_SKIPS}; name its joints or sites")
    found = (prim.scene.prim(path) for path in paths)
    targets = [each for each in found if each and each.complete and each.has_known_type]
    if prim.token(_TYPE) == "fixed":
        yield from _fixed_path(prim, targets)
    elif prim.token(_TYPE) == "spatial" and paths and (len(targets) == len(paths)):
        yield from _spatial_path(prim, targets)


def _fixed_path(prim: Prim, targets: list[Prim]) -> Iterator[Finding]:
    way_out = "a fixed tendon takes revolute and prismatic joints of the articulation"
    for target in targets:
        site = prim.target_site(_PATH, target.path)
        if reason := why_not_in_tree(target):
            yield error(site, f"{target.name} {reason}, so {_LEAVES_OUT}; {way_out}")
        elif target.type not in ONE_AXIS:
            outcome = _LEAVES_OUT if target.type == JOINT else _REFUSES
            yield error(site, f"{target.name} is {target.described}, so {outcome}; {way_out}")
        elif axis_count(target) > 1 and target_of(prim.scene).runs_in_mujoco:
            yield warning(
                site,
                f"{target.name} shares its two bodies with another joint, so {_LEAVES_OUT}, which then acts on its "
                "other joints alone; put a light link between the joints that share the bodies",
            )


def _spatial_path(prim: Prim, targets: list[Prim]) -> Iterator[Finding]:
    if all(target.has(JOINT) for target in targets):
        site = prim.value_site(_TYPE if prim.authored(_TYPE) else _PATH)
        yield error(
            site,
            f'{_PATH} names joints, but {_TYPE} is "spatial", so {_SKIPS}; make it "fixed"',
            fix(
                f'Set {_TYPE} to "fixed"',
                Edit(prim, site).set(_TYPE, "fixed"),
                safe=not prim.authored(_TYPE),
                restores=_TYPE,
            ),
        )
        return
    unfit = [each for each in targets if not _is_site(each) and each.type not in ("Sphere", "Cylinder")]
    for target in unfit:
        message = f"{target.name} is {target.described}, so {_SKIPS}; name a site with a shape, a sphere or a cylinder"
        yield error(prim.target_site(_PATH, target.path), message)
    if not unfit and not any(tendon_arrays(prim)):
        steps = [targets[index] for index in _steps(prim)]
        if fault := _route_fault(prim, steps):
            yield error(prim.value_site(_INDICES if prim.authored(_INDICES) else _PATH), f"{fault}, or {_REFUSES}")


def _route_fault(prim: Prim, steps: list[Prim]) -> str | None:
    """Return the first demand of MuJoCo on the order of a spatial path that it does not meet."""
    numbered = zip(_integers(prim, _SEGMENTS) or [0] * len(steps), steps, strict=True)
    for _, pairs in groupby(numbered, key=lambda pair: pair[0]):
        branch = [step for _, step in pairs]
        if len(branch) < 2 or not (_is_site(branch[0]) and _is_site(branch[-1])):
            return "each branch of a spatial tendon must start at one site and end at another"
        for first, second in pairwise(branch):
            if first is second:
                return f"{first.name} must not follow itself in the path"
            both_cylinders = first.type == second.type == "Cylinder" and prim.targets(_SIDE_SITES)
            if not (_is_site(first) or _is_site(second) or both_cylinders):
                return f"a site must lie between {first.name} and {second.name}"
    if prim.number("mjc:armature") and not all(map(_is_site, steps)):
        return "a tendon with an mjc:armature must run through sites alone"
    return None


def _is_site(prim: Prim) -> bool:
    return prim.has(*SITES) and prim.has("Gprim")


@rule("MUJOCO.021", "mujoco-tendon-arrays", on=_TENDON)
def tendon_arrays(prim: Prim) -> Iterator[Finding]:
    """An array of a tendon does not fit its path.

    `mjc:path:indices` lists the steps of the path, as positions in `mjc:path`. The coefficients, segments and side
    sites need one entry for each step. Newton takes 1 for a missing coefficient, and skips a spatial tendon whose
    arrays do not fit.

    Bad:

    ```usda
    def Cube "link" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI"]) {}

    def PhysicsRevoluteJoint "hinge"
    {
        rel physics:body1 = </link>
    }

    def MjcTendon "cord"
    {
        uniform token mjc:type = "fixed"
        rel mjc:path = </hinge>
        uniform int[] mjc:path:indices = [1]
    }
    ```

    Good:

    ```usda
    def Cube "link" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI"]) {}

    def PhysicsRevoluteJoint "hinge"
    {
        rel physics:body1 = </link>
    }

    def MjcTendon "cord"
    {
        uniform token mjc:type = "fixed"
        rel mjc:path = </hinge>
        uniform int[] mjc:path:indices = [0]
    }
    ```
    """
    size, steps, is_fixed = len(prim.targets(_PATH)), _steps(prim), prim.token(_TYPE) == "fixed"
    stray = next((index for index in steps if not 0 <= index < size), None)
    if not size:
        return
    if stray is not None:
        outcome = "Newton leaves that step out" if is_fixed else _SKIPS
        message = f"{_INDICES} holds {stray}, but {_PATH} has {count(size, 'target')}, counted from 0, so {outcome}"
        yield error(prim.value_site(_INDICES), message)
    elif is_fixed:
        yield from _fixed_arrays(prim, steps)
    else:
        yield from _spatial_arrays(prim, len(steps))


def _fixed_arrays(prim: Prim, steps: list[int]) -> Iterator[Finding]:
    coefficients = prim.array(_COEFFICIENTS)
    if len(set(steps)) < len(steps):
        yield error(prim.value_site(_INDICES), f"{_INDICES} names a joint twice, so {_REFUSES}; name each once")
    elif coefficients is not None and len(coefficients) not in (0, len(steps)):
        outcome = "takes 1 for the rest" if len(coefficients) < len(steps) else "ignores the rest"
        mismatch = f"{count(len(coefficients), 'number')} for {count(len(steps), 'joint')}"
        message = f"{_COEFFICIENTS} has {mismatch}, so Newton {outcome}; write one for each"
        yield warning(prim.value_site(_COEFFICIENTS), message)


def _spatial_arrays(prim: Prim, step_count: int) -> Iterator[Finding]:
    segments, sides = _integers(prim, _SEGMENTS), _integers(prim, _SIDE_INDICES)
    for name, numbers in ((_SEGMENTS, segments), (_SIDE_INDICES, sides)):
        if len(numbers) not in (0, step_count):
            mismatch = f"{count(len(numbers), 'number')} for a path of {count(step_count, 'step')}"
            yield error(prim.value_site(name), f"{name} has {mismatch}, so {_SKIPS}; write one for each")
    divisors = prim.array(_DIVISORS)
    if segments != sorted(segments) or min(segments, default=0) < 0:
        yield error(prim.value_site(_SEGMENTS), f"{_SEGMENTS} is {show(segments)}; it must rise from 0, or {_SKIPS}")
    elif segments and divisors is not None and len(divisors) <= segments[-1]:
        site = prim.value_site(_DIVISORS if prim.authored(_DIVISORS) else _SEGMENTS)
        yield error(site, f"{_DIVISORS} needs {count(segments[-1] + 1, 'number')}, one for each branch, or {_SKIPS}")
    side_sites = prim.targets(_SIDE_SITES)
    for index in dict.fromkeys(sides):
        side = prim.scene.prim(side_sites[index]) if 0 <= index < len(side_sites) else None
        if not -1 <= index < len(side_sites):
            message = f"{_SIDE_INDICES} holds {index}, but {_SIDE_SITES} has {count(len(side_sites), 'target')}"
            yield error(prim.value_site(_SIDE_INDICES), f"{message}, so {_SKIPS}")
        elif side and side.complete and not _is_site(side):
            yield error(prim.target_site(_SIDE_SITES, side.path), f"{side.name} is no site with a shape, so {_SKIPS}")


def _steps(prim: Prim) -> list[int]:
    return _integers(prim, _INDICES) or list(range(len(prim.targets(_PATH))))


def _integers(prim: Prim, name: str) -> list[int]:
    """Return an array of whole numbers. One of another type has its own finding, and counts as empty."""
    array = prim.array(name)
    return array.tolist() if array is not None and array.dtype.kind in "iu" else []
