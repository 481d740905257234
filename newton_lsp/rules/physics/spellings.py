"""One quantity that is written for two engines, with two values."""

import math
from collections.abc import Iterator
from dataclasses import replace

from newton_lsp.base.findings import Finding, Related
from newton_lsp.catalog.engines import Engine
from newton_lsp.physics.attributes.parameters import si_factor, si_number, si_unit
from newton_lsp.physics.dynamics.controls import controls_of
from newton_lsp.physics.joints.axes import DRIVE
from newton_lsp.physics.mechanisms.mechanism import JOINT, ROOT
from newton_lsp.physics.target.effective import is_tuned
from newton_lsp.physics.target.precedence import Quantity
from newton_lsp.physics.target.scene import PHYSICS_SCENE, target_of
from newton_lsp.rules.fixes import Edit, fix
from newton_lsp.rules.registry import check, rule
from newton_lsp.rules.reporting import info, show, tidy, warning
from newton_lsp.stage.types import Prim

_CODE = "PHYSICS.ENG.002"
_ROUNDING = 0.02
_URDF_EFFORT = "urdf:limit:effort"
_COEFFICIENT = "newton:mimicCoef1"


@rule(_CODE, "spellings-disagree", on=ROOT)
def self_collision(prim: Prim) -> Iterator[Finding]:
    """Two engines' attributes for one thing have different values.

    Each engine takes its own, and Newton the first that its resolvers find, so an edit of the other changes nothing and
    the robot behaves differently in each. Self-collision that is on for one and off for the other is a warning, and so
    are mimic couplings that differ: PhysX's gearing has the opposite sign of Newton's coefficient. A joint's armature,
    friction, damping or speed limit may be tuned for each engine, so a difference of more than 2% there is an info, as
    is one in the rate of the scene's steps, and a URDF effort limit that a drive does not have. So is self-collision
    where `target` names one engine.

    Bad:

    ```usda
    def PhysicsRevoluteJoint "elbow" (prepend apiSchemas = ["MjcJointAPI"])
    {
        float newton:armature = 0.01
        uniform double mjc:armature = 0.1
    }
    ```

    Good:

    ```usda
    def PhysicsRevoluteJoint "elbow" (prepend apiSchemas = ["MjcJointAPI"])
    {
        float newton:armature = 0.1
        uniform double mjc:armature = 0.1
    }
    ```
    """
    names = _written(prim, "self-collision")
    if {prim.flag(name) for name in names} == {True, False}:
        ours, theirs = names
        site = prim.value_site(ours)
        yield (info if len(target_of(prim.scene).allowed_engines) == 1 else warning)(
            site,
            f"{ours} is {show(prim.flag(ours))}, but {theirs} is {show(prim.flag(theirs))}, so the links collide with "
            "each other in one engine only; give both the same value",
            fix(f"Change to {show(prim.flag(theirs))}", Edit(prim, site).set(ours, bool(prim.flag(theirs)))),
            related=[Related(prim.value_site(theirs), "the other value")],
        )


@check(_CODE, on=JOINT)
def joint_tuning(prim: Prim) -> Iterator[Finding]:
    for quantity in Quantity:
        names = _written(prim, quantity)
        if len(names) < 2:
            continue
        if target_of(prim.scene).engine_that(
            "overrides newton joint tuning"
        ):  # PHYSX.JT.004 reports what PhysX overrides.
            names = [name for name in names if not Engine.PHYSX.owns(name)]
        declared = [each for name in names for each in prim.scene.catalog.declarations(name)[:1]]
        values = {each.name: si_number(prim, each.name) for each in declared if is_tuned(prim, each)}
        # The same number in two units is PHYSICS.UNIT.001.
        if len({tidy(prim.number(name) or 0.0) for name in values}) > 1:
            yield from _differing(prim, values, si_unit(prim, names[0]))


@check(_CODE, on=PHYSICS_SCENE)
def step_rate(prim: Prim) -> Iterator[Finding]:
    written = {name: prim.number(name) or 0 for name in _written(prim, "step rate")}
    rates = {name: 1 / number if name.endswith("timestep") else number for name, number in written.items() if number}
    yield from _differing(prim, rates, "steps a second")


@check(_CODE, on="NewtonMimicAPI")
def mimic_gearing(prim: Prim) -> Iterator[Finding]:
    coefficient, leader = prim.number(_COEFFICIENT), prim.targets("newton:mimicJoint")
    if coefficient is None or not leader or prim.flag("newton:mimicEnabled") is False:
        return
    for axis in prim.kind.instances("PhysxMimicJointAPI"):
        name = f"physxMimicJoint:{axis}:gearing"
        gearing = prim.number(name)
        has_same_leader = prim.targets(f"physxMimicJoint:{axis}:referenceJoint") == leader
        if gearing is not None and has_same_leader and abs(gearing + coefficient) > _ROUNDING * abs(coefficient):
            yield warning(
                prim.value_site(name),
                f"{name} is {show(gearing)}, but {_COEFFICIENT} is {show(coefficient)}, so the two couple {prim.name} "
                "differently; the same motion needs the same number with the opposite sign",
                related=[Related(prim.value_site(_COEFFICIENT), "the other value")],
            )


@check(_CODE, on=DRIVE)
def effort_note(prim: Prim) -> Iterator[Finding]:
    effort = prim.number(_URDF_EFFORT) if _URDF_EFFORT in prim.opinions else None
    if not effort or not 0 < effort < math.inf:
        return
    for dof, controls in controls_of(prim, target_of(prim.scene).engine).items():
        if controls.drive and controls.drive.has_gain and controls.max_force == math.inf:
            site, name = prim.name_site(_URDF_EFFORT), dof.drive_attribute("maxForce")
            finding = info(
                site,
                f"{_URDF_EFFORT} = {show(effort)} is a converter's note that no engine reads, so nothing limits the "
                f"drive's effort; set {name}",
                fix(f"Copy it to {name}", Edit(prim, site).set(name, tidy(effort / si_factor(prim, name)))),
            )
            yield replace(finding, cause=_URDF_EFFORT)


def _written(prim: Prim, quantity: str) -> list[str]:
    names = Engine.NEWTON.imports[quantity].attributes
    return [name for name in names if name in prim.opinions and prim.authored(name)]


def _differing(prim: Prim, values: dict[str, float], unit: str) -> Iterator[Finding]:
    """Report the first value that differs from the first of all. They are in one unit."""
    first = next(iter(values), "")
    other = next((name for name in values if not math.isclose(values[name], values[first], rel_tol=_ROUNDING)), None)
    if other:
        finding = info(
            prim.value_site(other),
            f"{other} gives {values[other]:.3g} {unit}, but {first} gives {values[first]:.3g}, so the result depends "
            "on which one the engine reads; make them agree, unless each is tuned for its engine",
            related=[Related(prim.value_site(first), "the other value")],
        )
        yield replace(finding, cause=other)
