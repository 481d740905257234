"""Values that Newton could use, but that are lost to the target's solver or resolvers."""

from collections.abc import Iterator
from dataclasses import replace

from newton_lsp.base.findings import Finding
from newton_lsp.catalog.engines import Engine
from newton_lsp.catalog.imports import ImportRow
from newton_lsp.catalog.solvers import RESOLVERS, SOLVERS, Simulated, Solver
from newton_lsp.physics.deformable.families import SIM_APIS, simulated
from newton_lsp.physics.mechanisms.mechanism import BODY, COLLIDER, EQUALITIES, JOINT, KINEMATIC, ROOT, joints
from newton_lsp.physics.target.data import SolverChoice
from newton_lsp.physics.target.ignored import authored_on, ignored_values
from newton_lsp.physics.target.porting import Port, physx_tuning, port_of
from newton_lsp.physics.target.precedence import Quantity
from newton_lsp.physics.target.reading import Blame, rivals
from newton_lsp.physics.target.scene import target_of
from newton_lsp.rules.ignoring import once_per_layer, porting_fix, statement
from newton_lsp.rules.registry import check, rule
from newton_lsp.rules.reporting import error, info, warning
from newton_lsp.stage.types import Prim

_SIMULATED = (JOINT, BODY, COLLIDER, "PhysicsMaterialAPI")


@rule("NEWTON.SOL.101", "solver-ignores-value", on=_SIMULATED, engine=Engine.NEWTON)
def ignored_by_solver(prim: Prim) -> Iterator[Finding]:
    """Newton imports this value, but the solver ignores it.

    Only `SolverSteel` enforces a speed limit, and `SolverXPBD` and `SolverVBD` have no armature, joint friction or
    effort limit. The [support matrix](../reference/support.md) has every solver.

    It is a warning when the `solver` setting or an API on the physics scene names the solver, and an info when the
    solver is only assumed. Each quantity is reported once for a layer. There is no fix, since to remove the value would
    change nothing here, and lose it for other solvers. A default, a zero, and a limit too large to be reached are not
    reported.

    Bad:

    ```usda
    def PhysicsScene "scene" (prepend apiSchemas = ["NewtonXpbdSceneAPI"]) {}
    def PhysicsRevoluteJoint "elbow"
    {
        float newton:armature = 0.02
    }
    ```

    Good:

    ```usda
    def PhysicsScene "scene" (prepend apiSchemas = ["MjcSceneAPI"]) {}
    def PhysicsRevoluteJoint "elbow"
    {
        float newton:armature = 0.02
    }
    ```
    """
    for name, _, row in ignored_values(prim, Engine.NEWTON, Blame.SOLVER):
        assert isinstance(row, ImportRow)
        finding = _has_stand_in(prim, name, row) if row.stand_in else _is_ignored(prim, name, row)
        yield replace(once_per_layer(finding, row.quantity), is_said_once=True)


def _is_ignored(prim: Prim, name: str, row: ImportRow) -> Finding:
    choice, usual = target_of(prim.scene).rigid_solver, _able("rigid bodies")[0]
    advice = f"{usual.class_name} simulates it" if not row.is_ignored_by(usual.name, prim.type) else row.advice
    message = f"{_subject(choice)} ignores {statement(prim, name)}, so {row.without}"
    report = warning if choice.is_named and not row.is_minor else info
    return report(prim.name_site(name), f"{message}; {advice}" if advice else message)


def _subject(choice: SolverChoice) -> str:
    return choice.solver.class_name if choice.is_named else f"{choice.solver.class_name}, the assumed solver,"


def _has_stand_in(prim: Prim, name: str, row: ImportRow) -> Finding:
    """Report a value that every solver takes from another attribute. That is grave only if the other one is 0."""
    site, message = prim.name_site(name), f"Newton's solvers ignore {statement(prim, name)}, so {row.without}"
    if prim.number(row.stand_in):
        return info(site, message)
    port = Port(row.stand_in, prim.get(name))
    return warning(site, f"{message}, which is 0; set it", porting_fix(prim, site, port))


@rule("NEWTON.SOL.102", "solver-cannot-simulate", on=(ROOT, *SIM_APIS), engine=Engine.NEWTON)
def not_simulated(prim: Prim) -> Iterator[Finding]:
    """The solver does not simulate this kind of object.

    `SolverMuJoCo`, `SolverKamino` and `SolverSteel` simulate no cloth, soft body or cable. `SolverStyle3D` and
    `SolverImplicitMPM` move no robot. If your program couples two solvers, leave `solver` at `auto`.

    `SolverVBD` and `SolverKamino` refuse a distance joint.

    Bad, with `solver = "style3d"`:

    ```usda
    def Cube "drone" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsArticulationRootAPI"]) {}
    ```

    Good:

    ```usda
    def Cube "obstacle" (prepend apiSchemas = ["PhysicsCollisionAPI"]) {}
    ```
    """
    family = simulated(prim)
    if family is None and (not prim.has(ROOT) or prim.flag(KINEMATIC)):
        return
    needed: Simulated = "deformables" if family else "rigid bodies"
    solver = target_of(prim.scene).solver_for(needed)
    if needed not in solver.simulates:
        yield warning(
            prim.api_site(family.api if family else ROOT),
            f"{solver.class_name} does not simulate {needed}, so this {family.noun if family else 'articulation'} "
            f"will not move; use {_able(needed)[0].class_name}, or couple the two",
        )


@check("NEWTON.SOL.102", on="PhysicsDistanceJoint", engine=Engine.NEWTON)
def joint_not_simulated(prim: Prim) -> Iterator[Finding]:
    joint, choice = joints.at(prim), target_of(prim.scene).rigid_solver
    is_refused = choice.solver.name in Engine.NEWTON.imports["maximum distance"].refused_by
    # MUJOCO.105 reports it for SolverMuJoCo.
    if (
        is_refused
        and joint
        and joint.enabled
        and joint.bodies
        and not (prim.has(*EQUALITIES) or target_of(prim.scene).runs_in_mujoco)
    ):
        yield error(prim.site(), f"{_subject(choice)} has no distance joint, and refuses the model; use SolverXPBD")


def _able(simulated: Simulated) -> list[Solver]:
    return [solver for solver in SOLVERS.values() if simulated in solver.simulates]


@rule("NEWTON.SOL.103", "resolver-not-passed", on=(*_SIMULATED, ROOT, "PhysicsScene"), engine=Engine.NEWTON)
def resolver_not_passed(prim: Prim) -> Iterator[Finding]:
    """Newton reads this attribute only through a resolver that `newton-resolvers` leaves out.

    `add_usd` reads `physx` and `mjc:` attributes only if their resolver is among its `schema_resolvers`. The fix writes
    Newton's own attribute, in its unit, which is read by default. Nothing is reported if another attribute already sets
    the quantity.

    Bad, with `newton-resolvers = ["newton"]`:

    ```usda
    def PhysicsRevoluteJoint "elbow" (prepend apiSchemas = ["MjcJointAPI"])
    {
        uniform double mjc:armature = 0.02
    }
    ```

    Good:

    ```usda
    def PhysicsRevoluteJoint "elbow" (prepend apiSchemas = ["NewtonJointAPI"])
    {
        float newton:armature = 0.02
    }
    ```
    """
    if len(target_of(prim.scene).resolvers) == len(RESOLVERS):
        return
    for name, _, row in ignored_values(prim, Engine.NEWTON, Blame.RESOLVER):
        assert isinstance(row, ImportRow)
        resolver = row.resolver_for(name)
        if resolver is None or not _is_in_effect(prim, name, row):
            continue
        site, port = prim.name_site(name), port_of(prim, name, row)
        consequence = f", so {row.without}" if row.without else ""
        other_way = f"set {port.attribute}, or " if port else ""
        finding = warning(
            site,
            f"Newton reads {statement(prim, name)} only through {resolver.class_name}, which newton-resolvers leaves "
            f"out{consequence}; {other_way}pass that resolver to add_usd",
            porting_fix(prim, site, port),
        )
        yield once_per_layer(finding, name)


def _is_in_effect(prim: Prim, name: str, row: ImportRow) -> bool:
    """Whether the attribute wins where it is read. One that loses there too needs no finding."""
    if rivals(Engine.NEWTON, tuple(RESOLVERS), authored_on(prim, Engine.NEWTON), name)[:1] != [name]:
        return False
    if Engine.PHYSX.owns(name) and row.quantity in tuple(Quantity):
        return any(each.source == name for each in physx_tuning(prim, Quantity(row.quantity)))
    return True
