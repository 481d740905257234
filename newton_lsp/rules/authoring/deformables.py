"""The actions that make cloth or a soft body of a mesh, and pin a deformable."""

from newton_lsp.base.counting import count
from newton_lsp.base.findings import Fix, Site
from newton_lsp.physics.bodies.mass import DIAGONAL_INERTIA, MASS_API
from newton_lsp.physics.bodies.meshes import read_mesh
from newton_lsp.physics.deformable import families
from newton_lsp.physics.deformable.attachments import ATTACHMENT, COORDS, INDICES, TYPES, sources
from newton_lsp.physics.deformable.families import CLOTH, VOLUME, Family
from newton_lsp.physics.deformable.shapes import TETS, Cable, read_deformable, signed_volumes, without_area
from newton_lsp.physics.mechanisms.mechanism import BODY, COLLIDER, KINEMATIC
from newton_lsp.physics.space.arrays import POINTS, integers, numbers, stray_indices, to_local, to_world
from newton_lsp.physics.space.geometry import rotation_of
from newton_lsp.physics.space.gravity import up_index
from newton_lsp.physics.target.scene import target_of
from newton_lsp.rules.authoring.children import new_child, own_path, parent_site, unused_name
from newton_lsp.rules.fixes import Edit, fix
from newton_lsp.rules.physics.frames import written
from newton_lsp.stage.numerics import Array, np
from newton_lsp.stage.types import Prim
from newton_lsp.syntax.changes import Change, Value

_FABRIC: dict[str, Value] = {"physics:density": 300.0, "physics:youngsModulus": 1e6}
_SOFT_RUBBER: dict[str, Value] = {"physics:density": 1000.0, "physics:youngsModulus": 1e5, "physics:poissonsRatio": 0.3}
_ANCHOR: dict[str, Value] = {
    KINEMATIC: True,
    "physics:mass": 1.0,
    "physics:centerOfMass": (0.0, 0.0, 0.0),
    DIAGONAL_INERTIA: (0.01, 0.01, 0.01),
}
"""Newton attaches particles only to a rigid body. This one stands still."""
_AT_ORIGIN: dict[str, Value] = {"xformOpOrder": ["!resetXformStack!"]}
_SAME_SHARE = 1e-3
"""Points are level if their heights differ by less than this share of the mesh's size."""


def make_cloth(prim: Prim, site: Site) -> Fix | None:
    mesh = read_mesh(prim) if _may_become(prim, CLOTH) else None
    if mesh is None or not mesh.faces_fit(3) or without_area(to_world(prim, mesh.points), mesh.triangles).any():
        return None
    edit = Edit(prim, site)
    return fix(
        "Make it cloth",
        *_simulate(prim, site, CLOTH, _FABRIC),
        edit.set("physics:thicknesses", [0.001]),
        edit.set("physics:thicknesses:elementType", "constant"),
        edit.set("physics:restBendAnglesDefault", "restShape"),
    )


def make_soft(prim: Prim, site: Site) -> Fix | None:
    if not _may_become(prim, VOLUME):
        return None
    points, tets = numbers(prim, POINTS, 3), integers(prim, TETS, 4)
    if points is None or tets is None or not len(tets) or stray_indices(tets, len(points)).any():
        return None
    if not (signed_volumes(prim, to_world(prim, points), tets) > 0).all():
        return None
    return fix("Make it a soft body", *_simulate(prim, site, VOLUME, _SOFT_RUBBER))


def pin_points(prim: Prim, site: Site) -> Fix | None:
    """Hold a cable by its first point, and cloth or a soft body by its top, unless something holds it already."""
    # Newton looks for no rigid body inside a deformable, so the new prims go beside it.
    outermost = families.governing_body(prim) or prim
    geometry, parent, beside = read_deformable(prim), outermost.parent, parent_site(prim, site)
    if beside and outermost is not prim:
        beside = parent_site(outermost, beside)
    if geometry is None or parent is None or beside is None or not np.isfinite(geometry.points).all():
        return None
    if any(source.prim is prim for each in prim.scene.prims(ATTACHMENT) for source in sources(each)):
        return None
    values: dict[str, Value] = {"physics:src0": own_path(site)}
    # The pin is placed in the parent where it can be, so that it goes along when a scene moves the asset.
    is_in_parent = parent.has("Xformable") and not parent.nearest(BODY) and rotation_of(parent.world) is not None
    changes = []
    if isinstance(geometry, Cable):
        indices = [0]
        values |= {"physics:src1": own_path(beside)} if is_in_parent else {}
    else:
        indices = _top(geometry.world_points, up_index(prim.scene))
        anchor = unused_name(parent, f"{prim.name}_anchor")
        settings = _ANCHOR if is_in_parent else _ANCHOR | _AT_ORIGIN
        changes.append(new_child(parent, beside, "Xform", anchor, settings, [BODY, MASS_API]))
        values["physics:src1"] = f"{own_path(beside)}/{anchor}"
    values |= {TYPES[0]: "point", TYPES[1]: "xform", INDICES[0]: list(indices)}
    points = geometry.world_points[indices]
    values[COORDS[1]] = [written(point) for point in (to_local(parent, points) if is_in_parent else points).tolist()]
    changes.append(new_child(parent, beside, ATTACHMENT, unused_name(parent, f"{prim.name}_pin"), values))
    return fix(f"Pin it to the world by {count(len(indices), 'point')}", *changes)


def _may_become(prim: Prim, family: Family) -> bool:
    """Return whether the prim is a plain mesh of the family's type, on a stage where Newton could simulate it."""
    scene = prim.scene
    if prim.type != family.type or prim.nearest(BODY) or prim.has(*families.SIM_APIS, "PhysicsMeshCollisionAPI"):
        return False
    if prim.nearest(families.BODY) or families.is_physx_deformable(prim):
        return False
    if target_of(scene).engines and not target_of(scene).engine_that("simulates bare tet meshes"):
        return False
    is_in_si = scene.meters_per_unit == scene.kilograms_per_unit == 1
    return is_in_si and "deformables" in target_of(scene).solver_for("deformables").simulates


def _simulate(prim: Prim, site: Site, family: Family, material: dict[str, Value]) -> list[Change | None]:
    """Return the changes that apply the family's API, and bind a new material."""
    edit, name = Edit(prim, site), unused_name(prim, "material")
    return [
        *(edit.apply(api) for api in (family.api, COLLIDER, "MaterialBindingAPI") if not prim.has(api)),
        edit.set("material:binding:physics", f"{own_path(site)}/{name}", "rel"),
        new_child(prim, site, "Material", name, material, ["PhysicsMaterialAPI", family.material_api]),
    ]


def _top(points: Array, up: int) -> list[int]:
    """Return the indices of the highest points. Of a level sheet, return those along one side."""
    sizes = np.ptp(points, axis=0)
    tolerance = _SAME_SHARE * sizes.max()
    heights = points[:, up if sizes[up] > tolerance else int(sizes.argmax())]
    return [int(index) for index in np.flatnonzero(heights >= heights.max() - tolerance)]
