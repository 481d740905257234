"""Newton's mass attributes, and its full inertia tensor."""

from collections.abc import Iterator

from newton_lsp.base.counting import count
from newton_lsp.base.findings import Finding, Fix, Related, Site
from newton_lsp.physics.bodies.fit import inertia_matters
from newton_lsp.physics.bodies.inertia import standard_tensor
from newton_lsp.physics.bodies.mass import (
    DIAGONAL_INERTIA,
    INERTIA_ROUNDING,
    NEWTON_INERTIA,
    PRINCIPAL_AXES,
    newton_tensor,
    symmetric_tensor,
    why_impossible,
)
from newton_lsp.physics.bodies.shapes import collides
from newton_lsp.rules.fixes import Edit, fix, move
from newton_lsp.rules.newton.placement import misplaced
from newton_lsp.rules.registry import check, of_schemas, rule
from newton_lsp.rules.reporting import error, info, show, warning
from newton_lsp.stage.numerics import Array, np
from newton_lsp.stage.types import Prim
from newton_lsp.syntax.address import Address
from newton_lsp.syntax.changes import Remove, SetValue, Value

CODE = "NEWTON.MAS.001"
API = "NewtonMassAPI"
_BARE = ("newton:massModel", "newton:shellThickness")
_ORDER = ((0, 0), (1, 1), (2, 2), (0, 1), (0, 2), (1, 2))


@rule(CODE, "newton-mass-attributes", claims=of_schemas(API), strict=True)
def mass_api(prim: Prim) -> Iterator[Finding]:
    """Newton's mass attributes must be on a transformable prim, and valid.

    - `newton:inertia` is empty, or six finite numbers: Ixx, Iyy, Izz, Ixy, Ixz, Iyz. The first three are at least 0.
      Newton ignores any other.
    - `newton:massModel` is `solid` or `shell`.
    - `newton:shellThickness` is greater than 0, or `-inf` to let the solver choose.

    Bad:

    ```usda
    def Cube "link" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI", "NewtonMassAPI"])
    {
        double[] newton:inertia = [0.2, 0.2, 0.1]
    }
    ```

    Good:

    ```usda
    def Cube "link" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI", "NewtonMassAPI"])
    {
        double[] newton:inertia = [0.2, 0.2, 0.1, 0, 0, 0]
    }
    ```
    """
    if prim.has("Xformable") or not prim.has_known_type:
        return
    yield from misplaced(prim, API, "the rigid body or its collider")
    for name in _BARE:
        if name in prim.opinions and not prim.has(API):
            site = prim.name_site(name)
            message = (
                f"{name} is on {prim.described}, where Newton does not read it; move it to a collider or remove it"
            )
            colliders = list(filter(collides, prim.descendants()))
            moved = move(prim, site, [name], colliders[0]) if len(colliders) == 1 else None
            yield error(site, message, moved, fix(f"Remove {name}", Edit(prim, site).remove(name)))


@check(CODE, partial=True)
def tensor_form(prim: Prim) -> Iterator[Finding]:
    for opinion in prim.opinions.get(NEWTON_INERTIA, ()):
        for part, time, value in opinion.values():
            if isinstance(value, np.ndarray) and value.ndim == 1 and value.size and np.isfinite(value).all():
                yield from _malformed(Site(opinion.owner.layer, Address(opinion.path, part, time)), value.tolist())


def _malformed(site: Site, numbers: list[float]) -> Iterator[Finding]:
    removal = fix(f"Remove {NEWTON_INERTIA}", Remove(Address(site.address.path)))
    repair = None
    if len(numbers) != 6:
        reason = f"has {count(len(numbers), 'number')}; it needs six (Ixx, Iyy, Izz, Ixy, Ixz, Iyz)"
        if len(numbers) == 3 and min(numbers) >= 0:
            repair = "Add three zero products of inertia", [*numbers, 0.0, 0.0, 0.0]
        elif len(numbers) == 9 and min(numbers[::4]) >= 0:
            repair = "Pick the six from this 3 by 3 matrix", [numbers[3 * row + column] for row, column in _ORDER]
    elif min(numbers[:3]) < 0:
        reason = f"has the moment {show(min(numbers[:3]))}; Ixx, Iyy and Izz come first and must be at least 0"
        repair = "Drop the signs of the moments", [*map(abs, numbers[:3]), *numbers[3:]]
    else:
        return
    rewrite = fix(repair[0], SetValue(site.address, [*repair[1]], "double[]")) if repair else None
    yield error(site, f"{NEWTON_INERTIA} {reason}, or Newton ignores it", rewrite, removal)


@check("PHYSICS.MAS.002", on=API)
def impossible_tensor(prim: Prim) -> Iterator[Finding]:
    tensor = newton_tensor(prim)
    if tensor is None or not (reason := why_impossible(tensor)):
        return
    site = prim.value_site(NEWTON_INERTIA)
    edit = Edit(prim, site)
    xx, xy, xz, yy, yz, zz = (tensor[at] for at in _ORDER)
    from_urdf = symmetric_tensor(xx, yy, zz, xy, xz, yz)
    yield (warning if inertia_matters(prim) else info)(
        site,
        f"{NEWTON_INERTIA} {reason}; check the numbers, whose order is Ixx, Iyy, Izz, Ixy, Ixz, Iyz",
        _replacement("Reorder from URDF's order", edit, from_urdf),
        fix(f"Remove {NEWTON_INERTIA}", edit.remove(NEWTON_INERTIA)),
    )


@rule("NEWTON.MAS.102", "newton-inertia-disagrees", on=API)
def tensors_disagree(prim: Prim) -> Iterator[Finding]:
    """`newton:inertia` is not the tensor that `physics:diagonalInertia` and `physics:principalAxes` describe.

    Newton uses the first and other engines the second, so the body moves differently in each. `newton:inertia` is in
    the body's frame; the usual mistake is to copy the principal moments without rotating them. A difference of up to 1%
    of the largest moment is taken for rounding.

    Bad:

    ```usda
    def Cube "link" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI", "NewtonMassAPI"])
    {
        float3 physics:diagonalInertia = (0.2, 0.2, 0.1)
        quatf physics:principalAxes = (0.70710677, 0, 0.70710677, 0)
        double[] newton:inertia = [0.2, 0.2, 0.1, 0, 0, 0]
    }
    ```

    Good:

    ```usda
    def Cube "link" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI", "NewtonMassAPI"])
    {
        float3 physics:diagonalInertia = (0.2, 0.2, 0.1)
        quatf physics:principalAxes = (0.70710677, 0, 0.70710677, 0)
        double[] newton:inertia = [0.1, 0.2, 0.2, 0, 0, 0]
    }
    ```
    """
    tensor = newton_tensor(prim)
    if tensor is None or why_impossible(tensor) or (rows := standard_tensor(prim)) is None:
        return
    axes = prim.vector(PRINCIPAL_AXES, 4)
    if not axes or not np.isfinite(axes).all():
        return
    standard = np.array(rows)
    moments = np.linalg.eigvalsh(standard)
    allowed = INERTIA_ROUNDING * moments.max()
    if np.abs(tensor - standard).max() <= allowed:
        return
    same_moments = np.abs(np.linalg.eigvalsh(tensor) - moments).max() <= allowed
    cause = "it is not in the body's frame" if same_moments else "its principal moments differ"
    site = prim.value_site(NEWTON_INERTIA)
    edit = Edit(prim, site)
    yield (warning if inertia_matters(prim) else info)(
        site,
        f"{NEWTON_INERTIA} disagrees with {DIAGONAL_INERTIA} and {PRINCIPAL_AXES}, which give "
        f"{show(_written(standard))}; {cause}, so Newton and other engines turn the body differently",
        _replacement(f"Match {DIAGONAL_INERTIA}", edit, standard),
        fix(f"Remove {NEWTON_INERTIA}", edit.remove(NEWTON_INERTIA)),
        related=[Related(prim.value_site(DIAGONAL_INERTIA), f"{DIAGONAL_INERTIA} is set here")],
    )


def _replacement(title: str, edit: Edit, tensor: Array) -> Fix | None:
    return None if why_impossible(tensor) else fix(title, edit.set(NEWTON_INERTIA, _written(tensor)))


def _written(tensor: Array) -> list[Value]:
    noise = 1e-6 * np.abs(tensor).max()
    return [float(f"{tensor[at]:.6g}") if abs(tensor[at]) > noise else 0.0 for at in _ORDER]
