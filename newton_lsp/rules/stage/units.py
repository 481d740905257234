"""Assets that are referenced into a stage with another length unit."""

import math
from collections.abc import Iterator

from newton_lsp.base.findings import Finding, Related
from newton_lsp.physics.mechanisms.mechanism import BODY
from newton_lsp.physics.space.geometry import scale_of
from newton_lsp.rules.registry import STAGE, rule
from newton_lsp.rules.reporting import show, tidy, warning
from newton_lsp.stage.types import Prim, Scene

UNIT = "metersPerUnit"


@rule("STAGE.007", "referenced-units-differ", on=STAGE)
def referenced_units(root: Prim) -> Iterator[Finding]:
    """A referenced asset with rigid bodies has another `metersPerUnit` than the stage.

    OpenUSD does not convert units across a reference or payload, so a robot in centimetres comes into a stage in
    metres a hundred times too large. Nothing is said where the referencing prim is scaled, or about a layer that
    states no unit or defines no body.
    """
    scene = root.scene
    if not (own := _unit(scene, scene.graph.root)):
        return
    units = ((layer, _unit(scene, layer)) for layer in scene.graph.layers)
    others = {layer: unit for layer, unit in units if unit and not math.isclose(unit, own, rel_tol=1e-5)}
    if not others:
        return
    for prim in scene.prims():
        for arc in prim.arcs():
            link = scene.graph.link(arc.site.layer, arc.asset)
            # An arc inside such an asset needs no finding of its own.
            if link and link.layer in others and arc.site.layer not in others and _is_unconverted(prim, link.layer):
                yield warning(
                    arc.site,
                    f"{arc.asset} has {UNIT} = {show(others[link.layer])} and this stage {show(own)}, but OpenUSD does "
                    f"not convert, so its lengths are off by a factor of {show(tidy(own / others[link.layer]))}; "
                    "convert the asset, or correct its unit",
                    related=[Related(scene.metadata_site(UNIT, link.layer), "the asset's unit")],
                )


def _unit(scene: Scene, layer: str) -> float | None:
    unit = scene.metadata(UNIT, layer)
    return unit if isinstance(unit, float) and 0 < unit < math.inf else None


def _is_unconverted(prim: Prim, layer: str) -> bool:
    stack = prim.scene.layer_stack(layer)
    bodies = (each for each in (prim, *prim.descendants()) if each.live and each.has(BODY))
    unscaled = all(math.isclose(size, 1, rel_tol=1e-3) for size in scale_of(prim.world))
    return unscaled and any(body.site().layer in stack and body.site(BODY).layer in stack for body in bodies)
