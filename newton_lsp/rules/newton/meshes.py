"""Meshes that Newton's importer cannot read, whether they collide or are only drawn."""

from collections.abc import Iterator

from newton_lsp.base.counting import count
from newton_lsp.base.findings import Finding
from newton_lsp.catalog.engines import Engine
from newton_lsp.physics.bodies.meshes import COUNTS, INDICES
from newton_lsp.physics.deformable.families import enclosing_body, family_of
from newton_lsp.physics.mechanisms.mechanism import COLLIDER
from newton_lsp.physics.space.arrays import POINTS
from newton_lsp.physics.target.scene import has_physics
from newton_lsp.rules.fixes import Edit, fix
from newton_lsp.rules.registry import rule
from newton_lsp.rules.reporting import error, join, show
from newton_lsp.stage.numerics import Array
from newton_lsp.stage.types import Prim

_FAILS = "so Newton's import fails"


@rule("NEWTON.GEO.110", "newton-unreadable-mesh", on="Mesh", engine=Engine.NEWTON)
def unreadable_mesh(prim: Prim) -> Iterator[Finding]:
    """Newton's import fails on a mesh whose arrays do not fit together, even one that is only drawn.

    `add_usd` loads every mesh on the stage, invisible ones too. It fails where points or faces are missing or have only
    time samples, where the faces do not fit the points, and where the count of normals does not fit their
    interpolation. A program that passes `load_visual_shapes=False` skips the meshes that do not collide, and may ignore
    this rule. `PHYSICS.COL.003` covers the points and faces of colliders.

    Bad:

    ```usda
    def Cube "link" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI"])
    {
        def Mesh "label"
        {
            point3f[] points = [(0, 0, 1), (1, 0, 1), (0, 1, 1)]
            int[] faceVertexCounts = [3]
            int[] faceVertexIndices = [0, 1, 2]
            normal3f[] normals = [(0, 0, 1)] (interpolation = "vertex")
        }
    }
    ```

    Good:

    ```usda
    def Cube "link" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI"])
    {
        def Mesh "label"
        {
            point3f[] points = [(0, 0, 1), (1, 0, 1), (0, 1, 1)]
            int[] faceVertexCounts = [3]
            int[] faceVertexIndices = [0, 1, 2]
            normal3f[] normals = [(0, 0, 1)] (interpolation = "uniform")
        }
    }
    ```
    """
    if not has_physics(prim.scene) or family_of(prim) or enclosing_body(prim):
        return
    is_drawn = not prim.has(COLLIDER)
    points, counts, indices = prim.array(POINTS, 3), prim.array(COUNTS), prim.array(INDICES)
    if points is None or counts is None or indices is None or not (len(points) and len(counts) and len(indices)):
        if is_drawn:
            yield from _missing_arrays(prim)
    elif counts.sum() > len(indices) and is_drawn:
        message = f"{COUNTS} adds up to {counts.sum()}, but {INDICES} has {len(indices)} entries, {_FAILS}"
        yield error(prim.value_site(COUNTS), f"{message}; make them agree")
    elif indices.max() >= len(points) and is_drawn:
        message = f"{INDICES} holds {indices.max()}, but the mesh has {count(len(points), 'point')}, {_FAILS}"
        yield error(prim.value_site(INDICES), f"{message}; indices run from 0 to {len(points) - 1}")
    else:
        needed = {"vertex": len(points), "faceVarying": len(indices), "uniform": len(counts), "constant": 1}
        yield from _unfit_normals(prim, needed)


def _missing_arrays(prim: Prim) -> Iterator[Finding]:
    """Report the arrays that have no default value or an empty one. A wrong name or type has its own finding."""
    values = {name: prim.get(name) for name in (POINTS, COUNTS, INDICES) if True}
    missing = [name for name, value in values.items() if value is None or (hasattr(value, "size") and not value.size)]
    if missing:
        yield error(prim.site(), f"this mesh has no {join(missing)}, {_FAILS}; give it a shape, or make it an Xform")


def _unfit_normals(prim: Prim, needed: dict[str, int]) -> Iterator[Finding]:
    """Compare the normals with the count that each interpolation needs. The primvar wins over the attribute."""
    name = next((each for each in ("primvars:normals", "normals") if each in prim.opinions), None)
    normals = prim.array(name, 3) if name else None
    if name is None or normals is None:
        return
    interpolation = prim.interpolation(name) or ("vertex" if name == "normals" else "constant")
    wanted = needed.get("vertex" if interpolation == "varying" else interpolation)
    indices = _indices_of(prim, name)
    site, size = prim.name_site(name), len(normals if indices is None else indices)
    names = [each for each in (name, f"{name}:indices") if each in prim.opinions]
    removal = fix(f"Remove {name}", *map(Edit(prim, site).remove, names))
    if indices is not None and not 0 <= indices.min() <= indices.max() < len(normals):
        message = f"{name}:indices names a normal beyond the {len(normals)} that there are, {_FAILS}"
        yield error(prim.value_site(f"{name}:indices"), message)
    elif wanted is not None and size != wanted:
        fitting = next((each for each in needed if needed[each] == size), None)
        way_out = f"set its interpolation to {show(fitting)}" if fitting else "export the mesh again, or remove them"
        mismatch = f"{name} has {count(size, 'value')}, and its interpolation {show(interpolation)} needs {wanted}"
        yield error(site, f"{mismatch}, {_FAILS}; {way_out}", removal)


def _indices_of(prim: Prim, name: str) -> Array | None:
    indices = prim.array(f"{name}:indices") if name.startswith("primvars:") else None
    return indices if indices is not None and len(indices) else None
