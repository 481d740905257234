"""The references and payloads of a scene that lead to a file that cannot be read."""

from newton_lsp.stage.derived import Derived
from newton_lsp.stage.types import Arc, Scene


@Derived
def unreadable_arcs(scene: Scene) -> dict[tuple[str, str], list[Arc]]:
    """Group the arcs by layer and asset path, so that a file that many prims refer to is missing only once."""
    broken: dict[tuple[str, str], list[Arc]] = {}
    for prim in scene.prims():
        if prim.path not in scene.errors:
            continue
        for arc in prim.arcs():
            link = scene.graph.link(arc.site.layer, arc.asset)
            if link and link.unreadable and arc not in broken.setdefault((arc.site.layer, arc.asset), []):
                broken[arc.site.layer, arc.asset].append(arc)
    return broken
