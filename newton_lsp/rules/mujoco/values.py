"""Values of MuJoCo's attributes: numbers, the scene's options, and arrays."""

from collections.abc import Iterator

from newton_lsp.base.counting import count
from newton_lsp.base.findings import Finding
from newton_lsp.catalog.engines import Engine
from newton_lsp.physics.attributes.declarations import meanings
from newton_lsp.physics.mechanisms.mechanism import COLLIDER, JOINT
from newton_lsp.physics.target.mujoco import total_axis_count
from newton_lsp.physics.target.scene import target_of
from newton_lsp.rules.fixes import Edit, fix
from newton_lsp.rules.registry import check, rule
from newton_lsp.rules.reporting import error, join, show, tidy, warning
from newton_lsp.stage.types import Prim
from newton_lsp.syntax.changes import Value

_CONDIM, _CONDIMS = "mjc:condim", (1, 3, 4, 6)
_METHOD, _JACOBIAN, _NO_SLIP = "mjc:option:solver", "mjc:option:jacobian", "mjc:option:noslip_iterations"
_ONE_NUMBER_WILL_DO = ("mjc:dynPrm", "mjc:gainPrm", "mjc:gear", "mjc:springlength")
"""Newton repeats a lone number to fill an array. In these arrays, that leaves its usual meaning as it is."""
_MOST_DENSE_AXES = 60


@rule("MUJOCO.003", "mujoco-values", on=COLLIDER, claims=lambda prop, _: prop.name.startswith("mjc:"))
def contact_dimension(prim: Prim) -> Iterator[Finding]:
    """A value of an `mjc:` attribute is not valid.

    Newton passes most numbers that are out of range to MuJoCo unchecked. Its import fails on an `mjc:condim` other than
    1, 3, 4 or 6, and on the PGS solver, which MuJoCo's schema allows. `SolverMuJoCo` refuses a dense Jacobian on a
    large model, and the no-slip pass with the discrete integrator. MuJoCo replaces a `solref` of mixed signs, and an
    impedance above 1.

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


@check("MUJOCO.003", on="PhysicsScene", engine=Engine.NEWTON)
def refused_options(prim: Prim) -> Iterator[Finding]:
    if not target_of(prim.scene).runs_in_mujoco:
        return
    if prim.token(_JACOBIAN) == "dense" and (axes := total_axis_count(prim.scene)) > _MOST_DENSE_AXES:
        site = prim.value_site(_JACOBIAN)
        yield error(
            site,
            f'SolverMuJoCo refuses a "dense" {_JACOBIAN} beyond {_MOST_DENSE_AXES} degrees of freedom, and this stage '
            f'has {axes}; use "auto"',
            fix('Change to "auto"', Edit(prim, site).set(_JACOBIAN, "auto")),
        )
    if prim.token("mjc:option:integrator") == "discrete" and (prim.number(_NO_SLIP) or 0) > 0:
        message = f'SolverMuJoCo refuses {_NO_SLIP} with the "discrete" integrator; set it to 0, or change integrator'
        yield error(prim.value_site(_NO_SLIP), message)


@check("MUJOCO.003", on=(COLLIDER, JOINT, "MjcTendon"))
def constraint_parameters(prim: Prim) -> Iterator[Finding]:
    for name in prim.opinions:
        numbers = prim.array(name) if name.startswith(("mjc:solref", "mjc:solimp")) else None
        if numbers is None:
            continue
        if name.startswith("mjc:solref") and len(numbers) == 2 and numbers[0] * numbers[1] < 0:
            message = f"{name} is {show(numbers)}; with one number negative and one not, MuJoCo uses [0.02, 1] instead"
            yield warning(prim.value_site(name), f"{message}; give both the same sign")
        elif name.startswith("mjc:solimp") and len(numbers) == 5 and max(numbers[:2]) > 1:
            message = (
                f"{name} is {show(numbers)}; its first two numbers are shares of 1, and MuJoCo cuts them to 0.9999"
            )
            yield warning(prim.value_site(name), message)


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
    filled = fix("Fill up with the defaults, as MJCF does", full, safe=len(numbers) > 1, restores=name)
    if len(numbers) > 1:
        return error(site, f"{mismatch}, so Newton's import fails; write them all", filled)
    used = numbers[0] if numbers else 0
    return warning(site, f"{mismatch}, so Newton uses {show(used)} for each; write them all", filled)
