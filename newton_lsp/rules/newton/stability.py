"""Gains that Newton's solver cannot integrate at the time step."""

import math
from collections.abc import Iterator
from dataclasses import replace

from newton_lsp.base.findings import Finding, Related
from newton_lsp.catalog.engines import Engine
from newton_lsp.physics.dynamics.attributes import gain_attributes
from newton_lsp.physics.dynamics.data import DofDynamics, Instability
from newton_lsp.physics.dynamics.figures import figure, inertia_unit, milliseconds
from newton_lsp.physics.dynamics.joint import dynamics_by_dof
from newton_lsp.physics.dynamics.response import will_shake
from newton_lsp.physics.dynamics.stability import diverges_alone
from newton_lsp.physics.dynamics.stepping import Stepping, stepping_of
from newton_lsp.physics.joints.dofs import Dof
from newton_lsp.physics.mechanisms.mechanism import JOINT
from newton_lsp.physics.target.effective import joint_tuning
from newton_lsp.physics.target.porting import port_of
from newton_lsp.physics.target.precedence import Quantity
from newton_lsp.physics.target.reading import assumed_resolver, import_row
from newton_lsp.physics.target.scene import physics_scene, target_of
from newton_lsp.rules.gains import site_of, stability_fix
from newton_lsp.rules.ignoring import porting_fix
from newton_lsp.rules.registry import rule
from newton_lsp.rules.reporting import show, warning
from newton_lsp.stage.types import Prim, Scene


@rule("NEWTON.DRV.101", "unstable-drive", on=JOINT, engine=Engine.NEWTON)
def unstable_drive(prim: Prim) -> Iterator[Finding]:
    """A drive, actuator or joint spring is too strong for its links at this time step, so the solver diverges.

    A force that is computed from the last step's state overshoots further with each step, if one step of it can
    reverse the motion. With a step h, a stiffness k, a damping d and an inertia I, that happens where:

    | Solver | Diverges if |
    |---|---|
    | `SolverMuJoCo`, which takes damping implicitly | h²k > 4I + 2hd |
    | `SolverFeatherstone`, `SolverSemiImplicit`, MuJoCo's `euler`, and a `NewtonActuator` | h²k + 2hd > 4I |
    | `SolverXPBD`, `SolverVBD` and PhysX, which take both implicitly | never |

    I is not the inertia of all that the joint carries. Within one step the other joints give way, so a light link
    between two heavy ones is shaken nearly alone. The rule therefore tests the whole mass matrix at the start pose,
    with armature, mimic joints, loops and a floating base, and blames the gain that feeds each diverging mode most.
    The threshold is the bound itself: a joint holds at 0.9 times that gain, and diverges at 1.1 times.

    A force limit F does not cure it. The joint then shakes between its limits at a speed of Fh/I or more, which is
    reported from 0.1 rad/s or 1 cm/s.

    The fix adds damping where that is implicit: a damping of hk is stable at any inertia, with a margin of 2. Elsewhere
    it lowers both gains. The step is that of the `time-step` setting, else of the physics scene, else 1 ms.

    Bad:

    ```usda
    def Sphere "knob" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI"])
    {
        double radius = 0.02
    }
    def PhysicsRevoluteJoint "spindle" (prepend apiSchemas = ["PhysicsDriveAPI:angular", "NewtonJointAPI"])
    {
        rel physics:body1 = </knob>
        float drive:angular:physics:stiffness = 100
    }
    ```

    Good:

    ```usda
    def Sphere "knob" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI"])
    {
        double radius = 0.02
    }
    def PhysicsRevoluteJoint "spindle" (prepend apiSchemas = ["PhysicsDriveAPI:angular", "NewtonJointAPI"])
    {
        rel physics:body1 = </knob>
        float drive:angular:physics:stiffness = 100
        float drive:angular:physics:damping = 0.1
    }
    ```
    """
    for dof, dynamics in dynamics_by_dof(prim, Engine.NEWTON).items():
        if dynamics.instability and (stepping := stepping_of(prim.scene, Engine.NEWTON)):
            yield _report(dof, dynamics, dynamics.instability, stepping)


def _report(dof: Dof, dynamics: DofDynamics, instability: Instability, stepping: Stepping) -> Finding:
    joint, motor, controls = dof.joint, instability.motor, dynamics.controls
    stiffness, damping = motor.gains(0.0) if motor else (controls.passive_stiffness, controls.passive_damping)
    blames_damping = 2 * damping > stepping.seconds * stiffness
    if motor:
        spring, damper = gain_attributes(dof, motor)
        blamed = damper if blames_damping else spring
        site, cause = site_of(blamed), f"{blamed.label} is {show(blamed.shown)}"
        if not blames_damping:
            cause += f" with a damping of {show(abs(damper.shown))}" if damper.number else " with no damping"
        repair = stability_fix(site, dof, dynamics, motor)
    else:
        damping_name = joint_tuning(joint, Engine.NEWTON, dof.name)[Quantity.DAMPING].source
        name = damping_name if blames_damping and damping_name else "mjc:stiffness"
        site, cause, repair = joint.value_site(name), f"{name} is {show(joint.number(name))}", None
    outcome = "diverges" if instability.buzz_speed == math.inf else "shakes between its force limits or diverges"
    cure = "lower the gains" if stepping.explicit_gains(motor)[1] else "add damping"
    return warning(
        site,
        f"{cause}, too much for the {figure(instability.felt_inertia, 2)} {inertia_unit(dof.turns)} that "
        f"{joint.name} feels, so it {outcome} in {stepping.solver} at a time step of {milliseconds(stepping.seconds)}; "
        f"{cure}, or use a step below {milliseconds(instability.stable_step * 0.95, 2)}",
        repair,
        related=_step_source(joint.scene),
    )


@rule("NEWTON.DRV.102", "drive-will-shake", on=JOINT, engine=Engine.NEWTON)
def drive_will_shake(prim: Prim) -> Iterator[Finding]:
    """A drive holds still, but will shake between its force limits once it is commanded.

    Importers write gains of many kilohertz, which PhysX takes implicitly. In `SolverMuJoCo` only the damping keeps such
    a stiffness stable, and a drive that is at its force limit has no damping left.

    With a step h, a stiffness k, a force limit F and an inertia I, it is reported where kh²/I is above 30, and Fh/I
    above 3 rad/s or 1 m/s. A single joint was run on both sides, at 1 and 5 ms. With that much force it always shook
    from kh²/I = 50 on, and in all but one run came to rest up to 15. At an Fh/I of 0.4 rad/s it never shook.

    [`newton-lsp tune`](../guides/importing.md#tune) chooses gains that work.

    Bad:

    ```usda
    def Sphere "knob" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI"])
    {
        double radius = 0.05
    }
    def PhysicsRevoluteJoint "spindle" (prepend apiSchemas = ["PhysicsDriveAPI:angular", "NewtonJointAPI"])
    {
        rel physics:body1 = </knob>
        float drive:angular:physics:stiffness = 60000
        float drive:angular:physics:damping = 6000
        float drive:angular:physics:maxForce = 100
    }
    ```

    Good:

    ```usda
    def Sphere "knob" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI"])
    {
        double radius = 0.05
    }
    def PhysicsRevoluteJoint "spindle" (prepend apiSchemas = ["PhysicsDriveAPI:angular", "NewtonJointAPI"])
    {
        rel physics:body1 = </knob>
        float drive:angular:physics:stiffness = 0.04
        float drive:angular:physics:damping = 0.0012
        float drive:angular:physics:maxForce = 100
    }
    ```
    """
    stepping = stepping_of(prim.scene, Engine.NEWTON)
    for dof, dynamics in dynamics_by_dof(prim, Engine.NEWTON).items():
        motor, inertia = dynamics.main_motor, dynamics.effective_inertia or 0.0
        is_judged = dynamics.is_stable and not dynamics.leader
        if (
            stepping
            and motor
            and is_judged
            and will_shake(dynamics.controls, dynamics.stiffness or 0.0, inertia, stepping)
        ):
            spring = gain_attributes(dof, motor)[0]
            message = (
                f"{spring.label} is {show(spring.shown)}, which gives {prim.name} "
                f"{figure(dynamics.natural_frequency or 0.0, 2)} Hz, so once it is commanded it shakes between its "
                f"force limits in {stepping.solver} at a time step of {milliseconds(stepping.seconds)}; tune the robot"
            )
            yield replace(warning(site_of(spring), message), cause="shakes", is_said_once=True)


def _step_source(scene: Scene) -> list[Related]:
    settings, source = physics_scene(scene), target_of(scene).newton_step.source
    if settings and source and settings.authored(source):
        return [Related(settings.value_site(source), "the time step")]
    return []


@rule("NEWTON.SOL.104", "needs-assumed-resolver", on=JOINT, engine=Engine.NEWTON)
def needs_assumed_resolver(prim: Prim) -> Iterator[Finding]:
    """A joint is stable only thanks to a value that `add_usd` does not read by default.

    Newton reads `physx` and `mjc:` attributes only through their resolvers. Unless the settings say which are passed,
    all are assumed. This is reported where the joint would diverge without its armature or its passive damping.

    If your program passes the resolver, say so with `newton-resolvers` or `framework`. Otherwise the fix writes
    Newton's own attribute. The trials also run the robot without these resolvers.

    Bad:

    ```usda
    def Sphere "finger" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI"])
    {
        double radius = 0.02
    }
    def PhysicsRevoluteJoint "knuckle" (prepend apiSchemas = ["PhysicsDriveAPI:angular", "PhysxJointAPI"])
    {
        rel physics:body1 = </finger>
        float drive:angular:physics:stiffness = 30
        float physxJoint:armature = 0.002
    }
    ```

    Good:

    ```usda
    def Sphere "finger" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI"])
    {
        double radius = 0.02
    }
    def PhysicsRevoluteJoint "knuckle" (prepend apiSchemas = ["PhysicsDriveAPI:angular", "NewtonJointAPI"])
    {
        rel physics:body1 = </finger>
        float drive:angular:physics:stiffness = 30
        float newton:armature = 0.002
    }
    ```
    """
    target, stepping = target_of(prim.scene), stepping_of(prim.scene, Engine.NEWTON)
    if stepping is None or not any(assumed_resolver(target, name) for name in prim.opinions):
        return
    for dof, dynamics in dynamics_by_dof(prim, Engine.NEWTON).items():
        tuning, controls, lost = joint_tuning(prim, Engine.NEWTON, dof.name), dynamics.controls, []
        if (name := tuning[Quantity.ARMATURE].source) and controls.armature and assumed_resolver(target, name):
            controls, lost = controls._replace(armature=0.0), [name]
        if (name := tuning[Quantity.DAMPING].source) and controls.passive_damping and assumed_resolver(target, name):
            controls, lost = controls._replace(passive_damping=0.0), [*lost, name]
        load = dynamics.coupled_load
        if lost and load and dynamics.is_stable and diverges_alone(dof, controls, load.inertia, stepping):
            yield _needs_resolver(prim, lost[0])
            return


def _needs_resolver(joint: Prim, name: str) -> Finding:
    resolver, row = assumed_resolver(target_of(joint.scene), name), import_row(Engine.NEWTON, name)
    assert resolver and row
    site, port = joint.name_site(name), port_of(joint, name, row)
    other_way = f", or set {port.attribute}" if port else ""
    message = (
        f"{joint.name} diverges without {name}, which Newton reads only through {resolver.class_name}, and add_usd "
        f"omits that by default; pass it and list it in newton-resolvers{other_way}"
    )
    return replace(warning(site, message, porting_fix(joint, site, port)), cause=name, is_said_once=True)
