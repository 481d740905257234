"""A start position or a drive's target that lies outside the joint's limits."""

import math
from collections.abc import Iterator

from newton_lsp.base.findings import Finding, Fix, Related, Site
from newton_lsp.physics.dynamics.controls import controls_of, controls_of_robot, leaders
from newton_lsp.physics.dynamics.data import Controls
from newton_lsp.physics.dynamics.figures import travel
from newton_lsp.physics.joints.axes import DRIVE
from newton_lsp.physics.joints.dofs import Dof, posed_position
from newton_lsp.physics.mechanisms.mechanism import EQUALITIES, JOINT, joints
from newton_lsp.physics.target.scene import target_of
from newton_lsp.rules.fixes import Edit, fix
from newton_lsp.rules.registry import rule
from newton_lsp.rules.reporting import info, join, warning
from newton_lsp.rules.start_pose import as_written, start_at, start_attributes
from newton_lsp.stage.types import Prim

_SQUEEZE, _WIDEST_FINGER = 0.1, math.radians(120)
"""A target may lie this share of a finger's range beyond a limit, as that is how a gripper is made to squeeze."""
_MOST_NAMES = 4


@rule("PHYSICS.START.001", "start-outside-limits", on=JOINT)
def start_outside_limits(prim: Prim) -> Iterator[Finding]:
    """A joint starts outside its limits, so the limit throws it inside in the first steps.

    A joint starts at the position in its `PhysicsJointStateAPI`, and else at 0, which the range of a knee or an elbow
    often leaves out. An articulation starts there even if its bodies are posed otherwise. Up to 0.5° or 0.5 mm is
    taken for rounding: in `SolverMuJoCo` that gives the joint a speed below 1 rad/s, while 20° gives it over 5 rad/s.

    Programs often set the start pose. So where the 0 is only the default, and an actuator moves the joint or several
    joints of the robot are alike, there is one info for the robot. The fix starts the joint where its bodies are posed,
    else at its target, else at the nearest limit.

    Bad:

    ```usda
    def PhysicsRevoluteJoint "knee"
    {
        float physics:lowerLimit = 20
        float physics:upperLimit = 140
    }
    ```

    Good:

    ```usda
    def PhysicsRevoluteJoint "knee" (prepend apiSchemas = ["PhysicsJointStateAPI:angular"])
    {
        float physics:lowerLimit = 20
        float physics:upperLimit = 140
        float state:angular:physics:position = 30
    }
    ```
    """
    engine = target_of(prim.scene).engine
    for dof, controls in controls_of(prim, engine).items():
        if not _starts_outside(dof, controls):
            continue
        limit_site, span = _limit_site(dof, controls, controls.start), _span(dof, controls)
        if controls.start and dof.start_attribute:
            site = prim.value_site(dof.start_attribute)
            yield warning(
                site,
                f"{prim.name} starts at {travel(controls.start, dof.turns)}, outside its limits of {span}, so it is "
                "thrown inside them in the first steps; start it within them",
                _start_inside(dof, controls, site),
                related=[Related(limit_site, "the limit")],
            )
            continue
        robot = controls_of_robot(prim, engine)
        alike = {other: each for other, each in robot.items() if not each.start and _starts_outside(other, each)}
        if len(alike) == 1 and not controls.actuators:
            yield warning(
                limit_site,
                f"{prim.name} starts at 0, outside its limits of {span}, so it is thrown inside them in the first "
                f"steps; give it a start position in {start_attributes(dof)[-1]}",
                _start_inside(dof, controls, limit_site),
            )
        elif dof == next(iter(alike)):
            yield _once_for_robot(alike, limit_site)


@rule("PHYSICS.START.002", "target-outside-limits", on=DRIVE)
def target_outside_limits(prim: Prim) -> Iterator[Finding]:
    """A drive's target position lies outside the joint's limits, so the drive pushes against the limit for ever.

    The joint never arrives, and a stiff drive presses through a limit as soft as MuJoCo's. A target that is not written
    is 0, which can be outside too. A gripper is often sent a little past its limit to make it squeeze, so up to a tenth
    of the range, and at most 12°, is not reported. Neither is a target whose drive has no stiffness, or that is outside
    together with the start position: those have their own rules.

    Bad:

    ```usda
    def PhysicsRevoluteJoint "elbow" (prepend apiSchemas = ["PhysicsDriveAPI:angular"])
    {
        float physics:lowerLimit = -90
        float physics:upperLimit = 90
        float drive:angular:physics:stiffness = 10
        float drive:angular:physics:targetPosition = 170
    }
    ```

    Good:

    ```usda
    def PhysicsRevoluteJoint "elbow" (prepend apiSchemas = ["PhysicsDriveAPI:angular"])
    {
        float physics:lowerLimit = -90
        float physics:upperLimit = 90
        float drive:angular:physics:stiffness = 10
        float drive:angular:physics:targetPosition = 70
    }
    ```
    """
    for dof, controls in controls_of(prim, target_of(prim.scene).engine).items():
        if not controls.leaves_start or leaders.at(prim):
            continue
        stroke = controls.upper - controls.lower
        squeeze = _SQUEEZE * (min(stroke, _WIDEST_FINGER) if dof.turns else stroke)
        allowed = max(controls.slack, squeeze if stroke < math.inf else 0.0)
        name = dof.drive_attribute("targetPosition")
        if controls.excess(controls.target) <= allowed or not _is_active(prim):
            continue
        limit_site = _limit_site(dof, controls, controls.target)
        site = prim.value_site(name) if prim.authored(name) else limit_site
        target = travel(controls.target, dof.turns) if prim.authored(name) else "0 by default"
        reachable = controls.clamped(controls.target or controls.start)
        yield warning(
            site,
            f"the drive's target is {target}, outside the limits of {_span(dof, controls)}, so {prim.name} never "
            f"arrives and keeps pushing against its limit; set {name} within them",
            fix(f"Aim at {travel(reachable, dof.turns)}", Edit(prim, site).set(name, as_written(dof, reachable))),
            related=[Related(limit_site, "the limit")] if site != limit_site else [],
        )


def _starts_outside(dof: Dof, controls: Controls) -> bool:
    return controls.starts_outside and _is_active(dof.joint)


def _once_for_robot(alike: dict[Dof, Controls], site: Site) -> Finding:
    (first, controls), *others = alike.items()
    names = [dof.joint.name for dof in alike]
    if len(names) > _MOST_NAMES:
        names[_MOST_NAMES - 1 :] = [f"{len(names) - _MOST_NAMES + 1} more joints"]
    where = f"starts at 0, outside its limits of {_span(first, controls)}"
    if others:
        where = "start at 0, outside their limits"
    return info(
        site,
        f"{join(names, 'and')} {where}; unless a program sets the start pose, the robot jerks in the first steps",
        related=[Related(_limit_site(dof, each, 0.0), "this limit leaves out 0 too") for dof, each in others],
    )


def _start_inside(dof: Dof, controls: Controls, site: Site) -> Fix | None:
    wishes = [None if controls.start else posed_position(dof), controls.target if controls.drive else None]
    inside = (wish for wish in wishes if wish is not None and controls.excess(wish) <= 0)
    start = next(inside, controls.clamped(controls.start))
    return start_at(dof, controls, site, start)


def _is_active(joint: Prim) -> bool:
    row = joints.at(joint)
    return row is not None and row.enabled and not joint.has(*EQUALITIES)


def _span(dof: Dof, controls: Controls) -> str:
    return f"{travel(controls.lower, dof.turns)} to {travel(controls.upper, dof.turns)}"


def _limit_site(dof: Dof, controls: Controls, position: float) -> Site:
    assert dof.limit_attributes
    return dof.joint.value_site(dof.limit_attributes[0 if position < controls.lower else 1])
