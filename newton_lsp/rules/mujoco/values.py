"""Values of MuJoCo's attributes: single numbers and tokens, the lengths of arrays, and ranges."""

from collections.abc import Iterator

from newton_lsp.base.counting import count
from newton_lsp.base.findings import Finding, Related, Site
from newton_lsp.catalog.engines import Engine
from newton_lsp.physics.declarations import meanings
from newton_lsp.physics.mechanism import COLLIDER, JOINT
from newton_lsp.physics.misspellings import is_misspelt
from newton_lsp.rules.fixes import Edit, fix
from newton_lsp.rules.registry import check, rule
from newton_lsp.rules.reporting import error, join, show, tidy, warning
from newton_lsp.stage.types import Prim
from newton_lsp.syntax.changes import Value

_CONDIM, _CONDIMS = "mjc:condim", (1, 3, 4, 6)
_METHOD = "mjc:option:solver"
_ONE_NUMBER_WILL_DO = ("mjc:dynPrm", "mjc:gainPrm", "mjc:gear", "mjc:springlength")
"""Newton repeats a lone number to fill an array. In these arrays, that leaves its usual meaning as it is."""
_EFFORT_RANGE = "mjc:actuatorfrcrange"
_SWITCHES = {
    "MjcActuator": {
        "mjc:ctrlRange": "mjc:ctrlLimited",
        "mjc:forceRange": "mjc:forceLimited",
        "mjc:actRange": "mjc:actLimited",
    },
    "MjcTendon": {"mjc:range": "mjc:limited", _EFFORT_RANGE: "mjc:actuatorfrclimited"},
}
"""Each range of a prim type, with the token that switches it on."""
_JOINT_SWITCHES = {_EFFORT_RANGE: "mjc:actuatorfrclimited"}


@rule("MUJOCO.003", "mujoco-values", on=COLLIDER, claims=lambda prop, _: prop.name.startswith("mjc:"))
def contact_dimension(prim: Prim) -> Iterator[Finding]:
    """A value of an `mjc:` attribute is not valid.

    Newton passes most numbers that are out of range to MuJoCo unchecked. Its import fails on an `mjc:condim` other than
    1, 3, 4 or 6, and on the PGS solver, which MuJoCo's schema allows.

    Bad:

    ```usda
    def Cube "pad" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI", "MjcCollisionAPI"])
    {
        uniform int mjc:condim = 2
    }
    ```

    Good:

    ```usda
    def Cube "pad" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI", "MjcCollisionAPI"])
    {
        uniform int mjc:condim = 3
    }
    ```
    """
    dimension = prim.number(_CONDIM) if _CONDIM in prim.opinions else None
    if dimension is not None and dimension not in _CONDIMS:
        site = prim.value_site(_CONDIM)
        nearest = min(reversed(_CONDIMS), key=lambda each: abs(each - dimension))
        yield error(
            site,
            f"{_CONDIM} is {show(dimension)}; it must be {join(list(map(show, _CONDIMS)))}, or Newton's import fails",
            fix(f"Change to {nearest}", Edit(prim, site).set(_CONDIM, nearest)),
        )


@check("MUJOCO.003", on="PhysicsScene", engine=Engine.NEWTON)
def solver_method(prim: Prim) -> Iterator[Finding]:
    if prim.token(_METHOD) == "pgs":
        site = prim.value_site(_METHOD)
        yield error(
            site,
            f'{_METHOD} is "pgs", which Newton lacks, so its import fails; use "newton" or "cg"',
            *(fix(f'Change to "{method}"', Edit(prim, site).set(_METHOD, method)) for method in ("newton", "cg")),
        )


@rule("MUJOCO.004", "mujoco-array-length", partial=True)
def array_length(prim: Prim) -> Iterator[Finding]:
    """One of MuJoCo's arrays does not have its full length.

    MJCF fills up a short list with defaults, so `solimp="0.95 0.99 0.001"` is usual there. Newton's USD import does
    not: it fails on any other length than the default's, except that it repeats a lone number and reads an empty array
    as zeros.

    Bad:

    ```usda
    def Cube "pad" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI", "MjcCollisionAPI"])
    {
        uniform double[] mjc:solimp = [0.95, 0.99, 0.001]
    }
    ```

    Good:

    ```usda
    def Cube "pad" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI", "MjcCollisionAPI"])
    {
        uniform double[] mjc:solimp = [0.95, 0.99, 0.001, 0.5, 2]
    }
    ```
    """
    for name in prim.opinions:
        props = meanings(prim, name) if name.startswith("mjc:") else ()
        default = props[0].default if props and props[0].readers else None
        if not isinstance(default, list) or not default or (array := prim.array(name)) is None:
            continue
        if len(array) != len(default) and not (len(array) == 1 and name in _ONE_NUMBER_WILL_DO):
            yield _wrong_length(prim, name, [tidy(number) for number in array.tolist()], default)


def _wrong_length(prim: Prim, name: str, numbers: list[Value], default: list[Value]) -> Finding:
    site, length = prim.value_site(name), len(default)
    full = Edit(prim, site).set(name, (numbers + default[len(numbers) :])[:length])
    mismatch = f"{name} has {count(len(numbers), 'number')} and needs {length}"
    if len(numbers) > length:
        return error(site, f"{mismatch}, so Newton's import fails", fix(f"Keep the first {length}", full))
    filled = fix("Fill up with the defaults, as MJCF does", full, safe=len(numbers) > 1)
    if len(numbers) > 1:
        return error(site, f"{mismatch}, so Newton's import fails; write them all", filled)
    used = numbers[0] if numbers else 0
    return warning(site, f"{mismatch}, so Newton uses {show(used)} for each; write them all", filled)


@rule("MUJOCO.005", "mujoco-range", on=(*_SWITCHES, JOINT))
def ranges(prim: Prim) -> Iterator[Finding]:
    """One of MuJoCo's ranges is empty, or does not arrive as written.

    A range whose minimum is not below its maximum limits nothing, in silence. If its `limited` token is `"true"`,
    `SolverMuJoCo` refuses the model instead. An end that is not written is 0. Also:

    - Newton reads a tendon's range only if the minimum is written, even where that is 0.
    - The force range of a tendon must include 0.
    - Newton has one effort limit for a joint, so it widens an uneven `mjc:actuatorfrcrange` to its larger end.

    Bad:

    ```usda
    def Cube "link" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI"]) {}

    def PhysicsRevoluteJoint "hinge"
    {
        rel physics:body1 = </link>
    }

    def MjcActuator "motor"
    {
        rel mjc:target = </hinge>
        uniform token mjc:ctrlLimited = "true"
        uniform double mjc:ctrlRange:min = 1
        uniform double mjc:ctrlRange:max = -1
    }
    ```

    Good:

    ```usda
    def Cube "link" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI"]) {}

    def PhysicsRevoluteJoint "hinge"
    {
        rel physics:body1 = </link>
    }

    def MjcActuator "motor"
    {
        rel mjc:target = </hinge>
        uniform token mjc:ctrlLimited = "true"
        uniform double mjc:ctrlRange:min = -1
        uniform double mjc:ctrlRange:max = 1
    }
    ```
    """
    for name, switch in _SWITCHES.get(prim.type, _JOINT_SWITCHES).items():
        low, high = (prim.number(end) if prim.authored(end) else 0.0 for end in _ends(name))
        is_required = prim.token(switch) == "true"
        if low is None or high is None or prim.token(switch) == "false" or _has_misspelt_end(prim, name):
            continue
        if low < high:
            yield from _altered_range(prim, name, low, high, is_required)
        elif low >= high and (low or high or is_required):
            yield _empty_range(prim, name, switch, low, high)


def _ends(name: str) -> tuple[str, str]:
    return f"{name}:min", f"{name}:max"


def _has_misspelt_end(prim: Prim, name: str) -> bool:
    ends = _ends(name)
    return any(map(prim.authored, ends)) and any(not prim.authored(end) and is_misspelt(prim, end) for end in ends)


def _sites(prim: Prim, name: str) -> list[Site]:
    return [prim.value_site(end) for end in _ends(name) if prim.authored(end)]


def _empty_range(prim: Prim, name: str, switch: str, low: float, high: float) -> Finding:
    site, *others = _sites(prim, name) or [prim.value_site(switch)]
    edit, (minimum, maximum) = Edit(prim, site), _ends(name)
    swap = fix("Swap the ends", edit.set(minimum, tidy(high)), edit.set(maximum, tidy(low))) if low > high else None
    empty = f"{name} runs from {show(low)} to {show(high)}"
    related = [Related(other, "the other end") for other in others]
    if prim.token(switch) == "true" and not prim.has(JOINT):
        message = (
            f'{empty} while {switch} is "true", so SolverMuJoCo refuses the model; put the minimum below the maximum'
        )
        return error(site, message, swap, related=related)
    message = f"{empty}, which is no range that MuJoCo can enforce; put the minimum below the maximum"
    return warning(site, message, swap, related=related)


def _altered_range(prim: Prim, name: str, low: float, high: float, is_required: bool) -> Iterator[Finding]:
    """Report a range that is in order, but that Newton drops, changes or refuses."""
    site, minimum = _sites(prim, name)[0], _ends(name)[0]
    if prim.has(JOINT) and low != -high:
        limit = max(abs(low), abs(high))
        message = f"{name} runs from {show(low)} to {show(high)}, but Newton allows {show(limit)} in both directions"
        yield warning(site, f"{message}; give the actuator an mjc:forceRange to keep them apart")
    elif prim.has("MjcTendon") and not prim.authored(minimum):
        report, outcome = (error, "SolverMuJoCo refuses the model") if is_required else (warning, "it limits nothing")
        yield report(
            site,
            f"Newton reads a tendon's {name} only if {minimum} is written, so {outcome}; write it, even as 0",
            fix(f"Add {minimum} = 0", Edit(prim, site).set(minimum, 0.0)),
        )
    elif prim.has("MjcTendon") and name == _EFFORT_RANGE and not low <= 0 <= high:
        yield error(
            site, f"{name} runs from {show(low)} to {show(high)}; it must include 0, or SolverMuJoCo refuses it"
        )
