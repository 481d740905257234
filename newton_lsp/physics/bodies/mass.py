"""The mass properties that a body and its colliders author."""

import math
from collections.abc import Iterable, Iterator

from newton_lsp.physics.mechanisms.mechanism import BODY, is_enabled
from newton_lsp.physics.space.geometry import Vector
from newton_lsp.stage.numerics import Array, np
from newton_lsp.stage.types import Prim

MASS_API = "PhysicsMassAPI"
MASS = "physics:mass"
DENSITY = "physics:density"
DIAGONAL_INERTIA = "physics:diagonalInertia"
PRINCIPAL_AXES = "physics:principalAxes"
NEWTON_INERTIA = "newton:inertia"
DENSEST = 25_000
"""No material has this many kilograms in a cubic metre. Osmium has 22,590."""
NOTICEABLE_SHARE = 0.05
"""A body's mass counts as changed from this share on. Data sheets and CAD models differ by about as much."""
INERTIA_ROUNDING = 0.01
"""The relative error to allow in a moment of inertia, since exporters round to three or four digits."""


def parts_of(body: Prim) -> Iterator[Prim]:
    """Yield the body and every prim below it that moves with it."""
    pending = [body]
    while pending:
        part = pending.pop()
        yield part
        pending.extend(child for child in part.children if not (child.has(BODY) and is_enabled(child)))


def authored_amount(prim: Prim, name: str) -> float | None:
    """Return a prim's `MASS` or `DENSITY`, or None if it is invalid or 0, which means unset."""
    amount = prim.number(name)
    return amount if amount and 0 < amount < math.inf else None


def has_own_density(collider: Prim) -> bool:
    """Whether a collider's mass follows from its own values or its material's, and not from its body's density."""
    material = collider.material
    own = authored_amount(collider, MASS) or authored_amount(collider, DENSITY)
    return bool(own or (material and authored_amount(material, DENSITY)))


def is_deformable(prim: Prim) -> bool:
    """Whether the prim is a deformable of any engine or version. Each of those derives its mass in its own way."""
    return any("Deformable" in api or "Particle" in api for api in prim.kind.applied)


def has_inertia(prim: Prim) -> bool:
    """Whether the prim authors an inertia other than 0, in either form. A missing API has a finding of its own."""
    if any(prim.vector(DIAGONAL_INERTIA) or ()):
        return True
    numbers = prim.array(NEWTON_INERTIA)
    return numbers is not None and bool(numbers.any())


def breaks_inertia_triangle(moments: Iterable[float], tolerance: float = INERTIA_ROUNDING) -> bool:
    """Whether one principal moment exceeds the sum of the other two. A flat plate lies exactly on that bound."""
    small, middle, large = sorted(moments)
    return bool(large > (small + middle) * (1 + tolerance))


def principal_moments(prim: Prim) -> Vector | None:
    """Return `DIAGONAL_INERTIA`, or None if it is unset, negative or not finite."""
    moments = prim.vector(DIAGONAL_INERTIA)
    return moments if moments and any(moments) and all(0 <= moment < math.inf for moment in moments) else None


def newton_tensor(prim: Prim) -> Array | None:
    """Return the tensor in the body's frame that `NEWTON_INERTIA` gives, if it is well formed."""
    numbers = prim.array(NEWTON_INERTIA) if NEWTON_INERTIA in prim.opinions else None
    if numbers is None or len(numbers) != 6 or not np.isfinite(numbers).all() or numbers[:3].min() < 0:
        return None
    return symmetric_tensor(*numbers)


def symmetric_tensor(xx: float, yy: float, zz: float, xy: float, xz: float, yz: float) -> Array:
    return np.array([[xx, xy, xz], [xy, yy, yz], [xz, yz, zz]], dtype=float)


def why_impossible(tensor: Array) -> str | None:
    """Say why no body has this tensor and what Newton does about it, or return None if a body could have it."""
    low, middle, high = np.linalg.eigvalsh(tensor).tolist()
    if low < -1e-12 * high:
        return f"has the negative principal moment {low:.7g}, so Newton ignores it"
    if breaks_inertia_triangle((low, middle, high)):
        moments = f"({low:.7g}, {middle:.7g}, {high:.7g})"
        return f"has the principal moments {moments}; the largest exceeds the sum of the others, so Newton changes them"
    return None
