"""Rigid bodies whose transform is no longer a rotation and a scale."""

import math
from collections.abc import Iterator
from itertools import combinations

from newton_lsp.base.findings import Finding, Related
from newton_lsp.physics.mechanisms.mechanism import BODY, is_enabled
from newton_lsp.physics.space.geometry import Basis, dot, scale_of
from newton_lsp.rules.registry import rule
from newton_lsp.rules.reporting import warning
from newton_lsp.stage.types import Prim

_SCALE = "xformOp:scale"
_LARGEST_COSINE = math.sin(math.radians(1))


@rule("PHYSICS.BODY.003", "sheared-body", on=BODY)
def sheared_body(prim: Prim) -> Iterator[Finding]:
    """A rigid body is turned inside an uneven scale, which shears it.

    Engines have no shear. They keep the body's shapes square, so these collide in another form than the one that is
    drawn. Scale the shapes inside the body, and keep the scale of the prims above it even.

    Bad:

    ```usda
    def Xform "shelf"
    {
        float3 xformOp:scale = (1, 2, 3)
        uniform token[] xformOpOrder = ["xformOp:scale"]

        def Cube "crate" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI"])
        {
            float xformOp:rotateZ = 45
            uniform token[] xformOpOrder = ["xformOp:rotateZ"]
        }
    }
    ```

    Good:

    ```usda
    def Xform "shelf"
    {
        def Cube "crate" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI"])
        {
            float xformOp:rotateZ = 45
            float3 xformOp:scale = (1, 2, 3)
            uniform token[] xformOpOrder = ["xformOp:rotateZ", "xformOp:scale"]
        }
    }
    ```
    """
    if not _is_sheared(prim.world) or not is_enabled(prim):
        return
    chain = [*prim.ancestors(), prim]
    if any(each.doubt for each in chain):
        return
    source = next((each for each in chain if len(set(map(abs, each.vector(_SCALE) or ()))) > 1), None)
    yield warning(
        source.value_site(_SCALE) if source else prim.site(),
        f"the rigid body {prim.name} is turned inside an uneven scale, which shears it, and engines collide it without "
        "the shear; scale only its shapes unevenly",
        related=[Related(prim.site(), "the body")] if source else (),
    )


def _is_sheared(matrix: Basis) -> bool:
    axes = combinations(zip(matrix, scale_of(matrix), strict=False), 2)
    return any(abs(dot(a, b)) > _LARGEST_COSINE * size_a * size_b for (a, size_a), (b, size_b) in axes)
