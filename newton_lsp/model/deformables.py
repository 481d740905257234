"""Reads Newton's records of curves, surfaces and volumes. They are experimental, so no other module touches them."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from newton_lsp.base.findings import Finding, Severity
from newton_lsp.model.places import Places
from newton_lsp.model.report import OTHER_NEWTON, Deformable, IndexRange, Member

IMPORT_OPTIONS = {"return_deformable_results": True}

# For each family, this maps our name of a range to Newton's.
_RANGES = {
    "curve": {"bodies": "body", "joints": "joint"},
    "surface": {"particles": "particle", "triangles": "tri", "edges": "edge"},
    "volume": {"particles": "particle", "tets": "tet"},
}


@dataclass(frozen=True, slots=True)
class ImportedPrim:
    """What one prim gave to the model, before any replication."""

    family: str
    label: str
    """The label of the record that holds it. The members of a welded graph share one."""
    elements: int
    """The number of its segments, triangles or tetrahedra."""
    bodies: tuple[int, ...] = ()
    particles: range = range(0)


def column(model: Any, name: str) -> list[Any]:
    """Return one of the model's arrays as a list. Newton leaves some empty ones as None."""
    array = getattr(model, name)
    return [] if array is None else list(array.numpy().tolist())


def sources(imported: dict[str, Any]) -> dict[str, ImportedPrim]:
    """Return what each deformable prim gave to the model, by path. `imported` is the result of add_usd."""
    found = {}
    for path, (bodies, _) in imported["path_cable_map"].items():
        label = imported["path_cable_attrs"][path].get("graph_component", path)
        found[path] = ImportedPrim("curve", label, len(bodies), bodies=tuple(bodies))
    for family, key, element in (("surface", "path_cloth_map", "tri"), ("volume", "path_soft_map", "tet")):
        for path, spans in imported[key].items():
            found[path] = ImportedPrim(family, path, len(range(*spans[element])), particles=range(*spans["particle"]))
    return found


def _has_records(model: Any) -> bool:
    return hasattr(model, "curve_label")


def missing_records(model: Any, prims: dict[str, ImportedPrim], places: Places) -> Iterator[Finding]:
    """Say that the installed Newton keeps no records, if the asset has something to record."""
    if prims and not _has_records(model):
        message = "the model lists no curves, surfaces or volumes, because Newton records them only from 1.8 on"
        yield places.finding(OTHER_NEWTON, Severity.INFO, next(iter(prims)), message)


def records(model: Any, family: str, prims: dict[str, ImportedPrim], places: Places) -> tuple[Deformable, ...]:
    if not _has_records(model):
        return ()
    labels = getattr(model, f"{family}_label")
    worlds = column(model, f"{family}_world")
    ranges = {
        ours: list(map(IndexRange, column(model, f"{family}_{its}_start"), column(model, f"{family}_{its}_end")))
        for ours, its in _RANGES[family].items()
    }
    bodies_per_world = model.body_count // max(model.world_count, 1)
    paths: dict[str, list[str]] = {}
    for path, source in prims.items():
        paths.setdefault(source.label, []).append(path)

    def record(index: int, label: str) -> Deformable:
        spans = {name: spans[index] for name, spans in ranges.items()}
        prim = label if worlds[index] < 0 else label.partition("/")[2]
        offset = max(worlds[index], 0) * bodies_per_world
        members = tuple(
            Member(path, places.definition(path), _own_segments(prims[path], offset, spans["bodies"]))
            for path in (paths[prim] if family == "curve" else ())
        )
        return Deformable(label, worlds[index], prim, places.definition(prim), family, index, spans, members)

    return tuple(record(index, label) for index, label in enumerate(labels))


def _own_segments(source: ImportedPrim, offset: int, record: IndexRange) -> tuple[int, ...]:
    """Return the prim's bodies in the record. A collapsed segment maps to a body outside it, and is left out."""
    return tuple(sorted({body + offset for body in source.bodies if body >= 0 and body + offset in range(*record)}))
