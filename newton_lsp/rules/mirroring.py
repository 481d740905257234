"""The changes that move a mirroring from a mesh's transform into its points. The mesh stays where it is."""

from newton_lsp.base.findings import Site
from newton_lsp.physics.mechanisms.mechanism import body_of
from newton_lsp.physics.space.arrays import POINTS
from newton_lsp.rules.reporting import tidy
from newton_lsp.stage.numerics import Array, np
from newton_lsp.stage.protocol import SpecKey
from newton_lsp.stage.types import Prim
from newton_lsp.syntax.address import Address, Part
from newton_lsp.syntax.changes import Change, SetValue, Value

_SCALE, _ORDER = "xformOp:scale", "xformOpOrder"
_UNMIRROR = f"{_SCALE}:unmirror"
_MOST_POINTS = 10_000
"""A fix is worked out at each check, and one of more points would slow the typing."""


def mirroring_prim(mesh: Prim) -> Prim:
    """Return the prim whose transform mirrors a mirrored mesh: the mesh, or an ancestor."""
    cause = mesh
    while cause.parent and cause.parent.is_mirrored:
        cause = cause.parent
    return cause


def mirror_site(prim: Prim) -> Site:
    """Point at the prim's negative scale, else at its matrix."""
    operations = _operations(prim)
    scales = [name for name in operations if name.startswith(_SCALE) and min(prim.vector(name) or (0,)) < 0]
    matrices = [name for name in operations if name.startswith("xformOp:transform")]
    return prim.value_site([*scales, *matrices, _ORDER][0])


def unmirrored(mesh: Prim, site: Site, above: Prim) -> list[Change | None]:
    """Return the changes, in the spec of the mesh that lies under the site, which is on `above`.

    Other specs of the mesh are left alone, since the twin that is not mirrored most often shares them.
    """
    cause, points, body = mirroring_prim(mesh), mesh.array(POINTS, 3), body_of(mesh)
    spec = SpecKey(site.layer, (site.owner + mesh.path.removeprefix(above.path)).replace("}/", "}"))
    is_private = cause is above or cause.is_below(above) or spec.path.startswith(f"{mirror_site(cause).owner}/")
    is_body_mirrored = body is not None and body is not mesh and body.is_mirrored
    if points is None or not 0 < len(points) <= _MOST_POINTS or not is_private or is_body_mirrored:
        return [None]
    if any(child.has("Xformable") for child in mesh.children):
        return [None]

    def write(name: str, value: Value, type: str) -> Change | None:
        winner = mesh.opinion(name)
        if winner and winner.owner != spec and not mesh.outranks(spec, winner.owner):
            return None
        address = Address(f"{spec.path}.{name}", Part.VALUE)
        return SetValue(address, value, winner.type if winner else type, uniform=name in (_ORDER, "orientation"))

    operations, scale = _operations(mesh), mesh.vector(_SCALE)
    signs = np.array([-1.0, 1.0, 1.0])
    if scale and operations[-1:] == [_SCALE]:
        signs = np.sign(scale) if np.prod(scale) < 0 else signs
        changes = [write(_SCALE, tuple(map(tidy, (signs * scale).tolist())), "float3")]
    else:
        changes = [write(_UNMIRROR, (-1.0, 1.0, 1.0), "float3"), write(_ORDER, [*operations, _UNMIRROR], "token[]")]
    arrays = {name: mesh.array(name, 3) for name in (POINTS, "normals", "primvars:normals") if mesh.authored(name)}
    mirrored = {name: array * signs for name, array in arrays.items() if array is not None}
    if mesh.authored("extent"):
        mirrored["extent"] = np.array([mirrored[POINTS].min(axis=0), mirrored[POINTS].max(axis=0)])
    winding = "rightHanded" if mesh.token("orientation") == "leftHanded" else "leftHanded"
    changes.append(write("orientation", winding, "token"))
    return changes + [write(name, _rows(array), "float3[]") for name, array in mirrored.items()]


def _operations(prim: Prim) -> list[str]:
    order = prim.get(_ORDER)
    return order if isinstance(order, list) else []


def _rows(array: Array) -> list[Value]:
    return [tuple(tidy(number) + 0.0 for number in row) for row in array.tolist()]  # Adding 0 turns -0 into 0.
