"""Draws cables, cloth and soft bodies, and the sites that attachments join."""

from newton_lsp.physics.deformable.attachments import COORDS, INDICES, TYPES, Source, is_enabled, sources
from newton_lsp.physics.deformable.families import CABLE, VOLUME
from newton_lsp.physics.deformable.materials import default_thickness, thicknesses
from newton_lsp.physics.deformable.shapes import elements, read_deformable
from newton_lsp.physics.drawing.data import DrawnAttachment, DrawnDeformable, DrawnMesh
from newton_lsp.physics.drawing.meshes import Meshes, add_mesh, points_of
from newton_lsp.physics.robot.data import BuiltRobot, DeformableItem
from newton_lsp.physics.space.arrays import integers, numbers, stray_indices, to_world
from newton_lsp.stage.numerics import Array, np
from newton_lsp.stage.types import Prim

_TET_FACES = ((0, 2, 1), (0, 1, 3), (1, 2, 3), (0, 3, 2))


def deformable_figure(prim: Prim, item: DeformableItem, robot: BuiltRobot, meshes: Meshes) -> DrawnDeformable | None:
    """Return the figure, or None if a point is not finite. A soft body is drawn by its surface."""
    geometry = robot.geometries[item.geometry.value or ""]
    family, radius = item.family.value, None
    mesh = DrawnMesh(geometry.points, _surface(geometry.elements) if family == VOLUME.noun else geometry.elements)
    if not np.isfinite(points_of(mesh)).all():
        return None
    if family == CABLE.noun:
        authored = thicknesses(prim, CABLE)
        thickness = float(authored[1].mean()) if authored else default_thickness(prim)
        radius = thickness * prim.scene.meters_per_unit / 2
    return DrawnDeformable(family, add_mesh(meshes, mesh), radius)


def attachment_figure(prim: Prim) -> DrawnAttachment | None:
    """Return the figure, or None if the attachment is off or holds nothing that can be found."""
    first, second = sources(prim)
    held = _sites_on_deformable(prim, first, 0)
    if not is_enabled(prim) or not len(held):
        return None
    if prim.token(TYPES[1]) == "xform":
        holding = _sites_in_frame(prim, second, len(held))
    else:
        holding = _sites_on_deformable(prim, second, 1)
    meters = prim.scene.meters_per_unit
    return DrawnAttachment(tuple(tuple(map(tuple, (sites * meters).tolist())) for sites in (held, holding)))


def _surface(packed_tets: bytes) -> bytes:
    """Return the faces that belong to one tetrahedron only."""
    faces = np.frombuffer(packed_tets, "<i4").reshape(-1, 4)[:, _TET_FACES].reshape(-1, 3)
    _, firsts, counts = np.unique(np.sort(faces, axis=1), axis=0, return_index=True, return_counts=True)
    return bytes(faces[firsts[counts == 1]].tobytes())


def _sites_on_deformable(attachment: Prim, source: Source, end: int) -> Array:
    """Return the points that one end names. A segment, face or tetrahedron is marked at its middle."""
    deformable = read_deformable(source.prim) if source.prim else None
    indices = integers(attachment, INDICES[end])
    if deformable is None or indices is None:
        return np.empty((0, 3))
    sites = deformable.world_points
    if attachment.token(TYPES[end]) != "point":
        sites = sites[elements(deformable)].mean(axis=1)
    return np.asarray(sites[indices[~stray_indices(indices, len(sites))].astype(int)])


def _sites_in_frame(attachment: Prim, source: Source, count: int) -> Array:
    """Return the positions that the second end gives in its target's frame, or in the world's if it has none."""
    coords = numbers(attachment, COORDS[1], 3)
    if coords is None or not len(coords):
        coords = np.zeros((count, 3))
    return to_world(source.prim, coords) if source.prim else coords
