"""The friction efforts that PhysX refuses."""

import math
from collections.abc import Iterator

from newton_lsp.base.findings import Finding, Related
from newton_lsp.physics.mechanisms.articulations import why_standalone
from newton_lsp.physics.target.precedence import joint_axes
from newton_lsp.rules.fixes import Edit, fix
from newton_lsp.rules.physx.joint_values import AXIS_API
from newton_lsp.rules.registry import rule
from newton_lsp.rules.reporting import show, tidy, warning
from newton_lsp.stage.types import Prim


@rule("PHYSX.JT.102", "physx-dynamic-friction-above-static", on=AXIS_API)
def dynamic_above_static(prim: Prim) -> Iterator[Finding]:
    """A joint's dynamic friction effort must not exceed its static one.

    PhysX then drops both efforts and the viscous friction of that axis. The static effort is 0 unless it is authored,
    so a dynamic effort needs it, even beside `newton:friction`.

    Bad:

    ```usda
    def PhysicsRevoluteJoint "elbow" (prepend apiSchemas = ["PhysxJointAxisAPI:angular"])
    {
        float physxJointAxis:angular:staticFrictionEffort = 1
        float physxJointAxis:angular:dynamicFrictionEffort = 3
    }
    ```

    Good:

    ```usda
    def PhysicsRevoluteJoint "elbow" (prepend apiSchemas = ["PhysxJointAxisAPI:angular"])
    {
        float physxJointAxis:angular:staticFrictionEffort = 3
        float physxJointAxis:angular:dynamicFrictionEffort = 1
    }
    ```
    """
    for axis in joint_axes(prim.kind):
        static_name, dynamic_name = (f"physxJointAxis:{axis}:{kind}FrictionEffort" for kind in ("static", "dynamic"))
        static, dynamic = prim.number(static_name), prim.number(dynamic_name)
        if static is None or dynamic is None or not 0 <= static < dynamic < math.inf:
            continue
        if not prim.has(f"{AXIS_API}:{axis}") or why_standalone(prim):
            continue
        site = prim.value_site(dynamic_name)
        edit = Edit(prim, site)
        swap = fix("Swap the efforts", edit.set(static_name, tidy(dynamic)), edit.set(dynamic_name, tidy(static)))
        yield warning(
            site,
            f"{dynamic_name} is {show(dynamic)}, above the static effort of {show(static)}, so PhysX drops both "
            "efforts and any viscous friction; raise staticFrictionEffort",
            fix(f"Raise the static effort to {show(dynamic)}", edit.set(static_name, tidy(dynamic))),
            swap if static else None,
            related=[Related(prim.value_site(static_name), "the static effort")] if prim.authored(static_name) else (),
        )
