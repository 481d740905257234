"""Newton's mass attributes, and its full inertia tensor."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from newton_lsp.base.counting import count
from newton_lsp.base.findings import Finding, Related, Site
from newton_lsp.physics.geometry import basis_of
from newton_lsp.rules.fixes import Edit, fix
from newton_lsp.rules.newton.placement import misplaced
from newton_lsp.rules.registry import check, of_schemas, rule
from newton_lsp.rules.reporting import error, show, warning
from newton_lsp.stage.numerics import Array, np
from newton_lsp.syntax.address import Address
from newton_lsp.syntax.changes import Remove, SetValue, Value

if TYPE_CHECKING:
    from newton_lsp.stage.prim import Prim

CODE = "NEWTON.MAS.001"
API = "NewtonMassAPI"
INERTIA, DIAGONAL, AXES = "newton:inertia", "physics:diagonalInertia", "physics:principalAxes"
_BARE = ("newton:massModel", "newton:shellThickness")
_ORDER = ((0, 0), (1, 1), (2, 2), (0, 1), (0, 2), (1, 2))
_TOLERANCE = 0.01
"""As a share of the largest moment. Exporters round to three or four digits."""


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
    for name in () if prim.has(API) else _BARE:
        if name in prim.opinions:
            site = prim.name_site(name)
            message = f"{name} is on {prim.described}, where Newton does not read it; move it to the collider"
            yield error(site, message, fix(f"Remove {name}", Edit(prim, site).remove(name)))


@check(CODE, partial=True)
def tensor_form(prim: Prim) -> Iterator[Finding]:
    for opinion in prim.opinions.get(INERTIA, ()):
        for part, time, value in opinion.values():
            if isinstance(value, np.ndarray) and value.ndim == 1 and value.size and np.isfinite(value).all():
                yield from _malformed(Site(opinion.owner.layer, Address(opinion.path, part, time)), value.tolist())


def _malformed(site: Site, numbers: list[float]) -> Iterator[Finding]:
    removal = fix(f"Remove {INERTIA}", Remove(Address(site.address.path)))
    repair = None
    if len(numbers) != 6:
        fault = f"has {count(len(numbers), 'number')}; it needs six (Ixx, Iyy, Izz, Ixy, Ixz, Iyz)"
        if len(numbers) == 3 and min(numbers) >= 0:
            repair = "Add three zero products of inertia", [*numbers, 0.0, 0.0, 0.0]
        elif len(numbers) == 9 and min(numbers[::4]) >= 0:
            repair = "Pick the six from this 3 by 3 matrix", [numbers[3 * row + column] for row, column in _ORDER]
    elif min(numbers[:3]) < 0:
        fault = f"has the moment {show(min(numbers[:3]))}; Ixx, Iyy and Izz come first and must be at least 0"
        repair = "Drop the signs of the moments", [*map(abs, numbers[:3]), *numbers[3:]]
    else:
        return
    rewrite = fix(repair[0], SetValue(site.address, [*repair[1]], "double[]")) if repair else None
    yield error(site, f"{INERTIA} {fault}, or Newton ignores it", rewrite, removal)


def _tensor(prim: Prim) -> Array | None:
    """The authored tensor, if it is well formed."""
    numbers = prim.array(INERTIA) if INERTIA in prim.opinions else None
    if numbers is None or len(numbers) != 6 or not np.isfinite(numbers).all() or numbers[:3].min() < 0:
        return None
    xx, yy, zz, xy, xz, yz = numbers
    return np.array([[xx, xy, xz], [xy, yy, yz], [xz, yz, zz]], dtype=float)


def _impossible(tensor: Array) -> str | None:
    """Why no body has this tensor, with what Newton does about it."""
    low, middle, high = np.linalg.eigvalsh(tensor).tolist()
    if low < -1e-12 * high:
        return f"has the negative principal moment {show(low)}, so Newton ignores it"
    if high - low - middle > _TOLERANCE * high:
        moments = show((low, middle, high))
        return f"has the principal moments {moments}; the largest exceeds the sum of the others, so Newton changes them"
    return None


@rule("NEWTON.MAS.101", "newton-inertia-impossible", on=API)
def impossible_tensor(prim: Prim) -> Iterator[Finding]:
    """No real body has this `newton:inertia`.

    The principal moments of a tensor are at least 0, and none exceeds the sum of the other two. Newton ignores a tensor
    that breaks the first rule, and changes one that breaks the second. The usual cause is URDF's order (Ixx, Ixy, Ixz,
    Iyy, Iyz, Izz) in place of Newton's.

    Bad:

    ```usda
    def Cube "link" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI", "NewtonMassAPI"])
    {
        double[] newton:inertia = [0.2, 0, 0, 0.2, 0, 0.1]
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
    tensor = _tensor(prim)
    if tensor is None or not (fault := _impossible(tensor)):
        return
    site = prim.value_site(INERTIA)
    edit = Edit(prim, site)
    xx, xy, xz, yy, yz, zz = (tensor[at] for at in _ORDER)
    from_urdf = np.array([[xx, xy, xz], [xy, yy, yz], [xz, yz, zz]])
    yield warning(
        site,
        f"{INERTIA} {fault}; the order is Ixx, Iyy, Izz, Ixy, Ixz, Iyz",
        None if _impossible(from_urdf) else fix("Reorder from URDF's order", edit.set(INERTIA, _written(from_urdf))),
        fix(f"Remove {INERTIA}", edit.remove(INERTIA)),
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
    tensor = _tensor(prim)
    moments, axes = prim.vector(DIAGONAL), prim.vector(AXES, 4)
    if tensor is None or _impossible(tensor) or not moments or not axes or not np.isfinite([*moments, *axes]).all():
        return
    if min(moments) < 0 or not any(moments):
        return
    principal = np.array(basis_of(axes)) if any(axes) else np.identity(3)
    standard = principal.T @ np.diag(moments) @ principal
    allowed = _TOLERANCE * max(moments)
    if np.abs(tensor - standard).max() <= allowed:
        return
    same_moments = np.abs(np.linalg.eigvalsh(tensor) - sorted(moments)).max() <= allowed
    cause = "it is not in the body's frame" if same_moments else "its principal moments differ"
    site = prim.value_site(INERTIA)
    edit = Edit(prim, site)
    yield warning(
        site,
        f"{INERTIA} disagrees with {DIAGONAL} and {AXES}, which give {show(_written(standard))}; {cause}, "
        "so Newton and other engines turn the body differently",
        None if _impossible(standard) else fix(f"Match {DIAGONAL}", edit.set(INERTIA, _written(standard))),
        fix(f"Remove {INERTIA}", edit.remove(INERTIA)),
        related=[Related(prim.value_site(DIAGONAL), f"{DIAGONAL} is set here")],
    )


def _written(tensor: Array) -> list[Value]:
    noise = 1e-6 * np.abs(tensor).max()
    return [float(f"{tensor[at]:.6g}") if abs(tensor[at]) > noise else 0.0 for at in _ORDER]
