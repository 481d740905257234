"""MuJoCo's ranges, which are written as a minimum, a maximum and a token that switches them on."""

from collections.abc import Iterator

from newton_lsp.base.findings import Finding, Related, Site
from newton_lsp.physics.mechanisms.mechanism import JOINT
from newton_lsp.rules.fixes import Edit, fix
from newton_lsp.rules.registry import rule
from newton_lsp.rules.reporting import error, show, tidy, warning
from newton_lsp.stage.types import Prim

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
        if low is None or high is None or prim.token(switch) == "false":
            continue
        if low < high:
            yield from _altered_range(prim, name, low, high, is_required)
        elif low >= high and (low or high or is_required):
            yield _empty_range(prim, name, switch, low, high)


def _ends(name: str) -> tuple[str, str]:
    return f"{name}:min", f"{name}:max"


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
