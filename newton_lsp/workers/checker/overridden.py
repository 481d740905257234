"""Recognises the findings that a layer has dealt with, by overriding what a layer that it includes says."""

import os
from dataclasses import replace

from newton_lsp.base.findings import Finding, Severity, Site, Tag
from newton_lsp.physics.attributes.blocks import is_misread_if_blocked
from newton_lsp.stage.types import Prim
from newton_lsp.workers.checker.asset import Asset, spec_of


def is_overridden_in(layer: str, finding: Finding, asset: Asset) -> bool:
    """Return whether the finding is on an included property, which the layer overrides wherever it is used."""
    if not finding.site.property_name:
        return False
    verdicts = (_overrides(layer, finding.site, prim) for prim in asset.prims_of(spec_of(finding.site)))
    return next(verdicts, False) and all(verdicts)


def as_overridden(finding: Finding, asset: Asset) -> Finding:
    """Fade a finding in a binary layer if the root overrides its value, since that is all that an editor can do."""
    root = asset.graph.root
    if finding.site.layer == root or not is_overridden_in(root, finding, asset):
        return finding
    message = f"{finding.message} (overridden in {os.path.basename(root)})"
    return replace(finding, severity=Severity.HINT, tag=Tag.UNNECESSARY, message=message, fixes=())


def _overrides(layer: str, site: Site, prim: Prim) -> bool:
    layers = {spec.layer for spec in prim.specs}
    winner = prim.opinion(site.property_name) if layer in layers and len(layers) > 1 else None
    if winner is None or winner.owner.layer != layer or not winner.has_value:
        return False
    if site.layer != layer:
        return True
    # A block repeats a misspelt or deprecated name, but only to take its value away.
    is_block = not winner.targets and not list(winner.values())
    is_harmless = is_block and not is_misread_if_blocked(prim, site.property_name)
    return is_harmless and any(each.owner.layer != layer for each in prim.opinions[site.property_name])
