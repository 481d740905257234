"""Physics values that are absent at the default time: those that are only animated, or blocked."""

from collections.abc import Iterator

from newton_lsp.base.findings import Finding
from newton_lsp.physics.attributes.blocks import is_misread_if_blocked
from newton_lsp.physics.attributes.declarations import is_physics
from newton_lsp.physics.bodies.shapes import SIZES
from newton_lsp.physics.mechanisms.mechanism import BODY, COLLIDER, KINEMATIC
from newton_lsp.rules.fixes import Edit, fix
from newton_lsp.rules.registry import rule
from newton_lsp.rules.reporting import error, show, tidy, warning
from newton_lsp.stage.types import Opinion, Prim

# These are what a recording or a scripted motion animates.
_MOTION = (":velocity", ":angularVelocity", ":position", ":targetPosition", ":targetVelocity")


@rule("STAGE.014", "value-only-in-time-samples")
def value_only_in_time_samples(prim: Prim) -> Iterator[Finding]:
    """A physics value is written only as time samples or a spline.

    Engines build their model from the values at the default time, where samples do not count. That holds for the
    transform of a body or collider and for a collider's size too. Samples that change over time are left alone where a
    weaker layer has a default, on a kinematic body, and for velocities, joint states and drive targets.

    Bad:

    ```usda
    def Cube "crate" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI", "PhysicsMassAPI"])
    {
        float physics:mass.timeSamples = {0: 2}
    }
    ```

    Good:

    ```usda
    def Cube "crate" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI", "PhysicsMassAPI"])
    {
        float physics:mass = 2
    }
    ```
    """
    for name, opinions in prim.opinions.items():
        if opinions[0].is_only_animated and _is_simulated(prim, name):
            yield from _ignored_samples(prim, opinions[0], any(each.value is not None for each in opinions))


@rule("STAGE.015", "blocked-value-misread")
def blocked_value_misread(prim: Prim) -> Iterator[Finding]:
    """A limit, a collider's size or gravity is blocked with `= None`, which does not give it its default.

    OpenUSD's physics parser then takes a value of its own. A revolute joint with blocked limits gets a lower limit of
    90 and an upper one of -90, which SolverMuJoCo refuses. Write the schema's default instead.

    Bad:

    ```usda
    def PhysicsRevoluteJoint "axle"
    {
        float physics:lowerLimit = None
    }
    ```

    Good:

    ```usda
    def PhysicsRevoluteJoint "axle"
    {
        float physics:lowerLimit = -inf
    }
    ```
    """
    for name in prim.opinions:
        opinion = prim.opinion(name) if is_misread_if_blocked(prim, name) else None
        if opinion and "default" in opinion.fields and opinion.value is None:
            site, default = opinion.site(), prim.kind.properties[name].default
            assert default is not None
            yield error(
                site,
                f"{name} is blocked, and OpenUSD's physics parser then takes a value of its own and not the default; "
                f"write {show(default)}",
                fix(f"Change to {show(default)}", Edit(prim, site).set(name, default), safe=True, restores=name),
            )


def _is_simulated(prim: Prim, name: str) -> bool:
    if name.startswith("xformOp:"):
        return prim.has(BODY, COLLIDER)
    declared = prim.kind.properties.get(name)
    return bool(declared and (is_physics(prim.scene.catalog, declared) or (name in SIZES and prim.has(COLLIDER))))


def _ignored_samples(prim: Prim, opinion: Opinion, has_default: bool) -> Iterator[Finding]:
    name = opinion.name
    samples = [value for _, _, value in opinion.values()]
    varies = len({show(sample) for sample in samples}) != 1
    if varies and (has_default or name.endswith(_MOTION) or prim.flag(KINEMATIC)):
        return
    used = prim.get(name)
    if not varies and show(samples[0]) == show(used):
        return
    site = prim.name_site(name)
    first = samples[0] if samples else None
    addition = None
    if isinstance(first, bool | int | float | str | tuple):
        value = tidy(first) if isinstance(first, float) else first
        addition = fix(f"Add the default value {show(first)}", Edit(prim, site).set(name, value))
    yield warning(
        site,
        f"{name} is only animated here, and engines read the default time, where it is "
        f"{show(used) if has_default else 'not set'}; give it a default value",
        addition,
    )
