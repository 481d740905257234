"""Makes an info of what concerns only an engine that the `target` setting rules out."""

from dataclasses import replace

from newton_lsp.base.findings import Finding, Severity
from newton_lsp.catalog.engines import Engine
from newton_lsp.physics.attributes.declarations import meanings
from newton_lsp.physics.target.scene import target_of
from newton_lsp.stage.types import Prim

_ENGINE_OF_FAMILY = {"NEWTON": Engine.NEWTON, "MUJOCO": Engine.NEWTON, "DEFORM": Engine.NEWTON, "PHYSX": Engine.PHYSX}


def for_target(finding: Finding, prim: Prim) -> Finding:
    """Return the finding as an info if no allowed engine is affected. A profile's demands hold for any target."""
    allowed = target_of(prim.scene).allowed_engines
    if len(allowed) == len(Engine) or finding.severity.rank >= Severity.INFO.rank:
        return finding
    name = finding.site.property_name
    readers = {engine for prop in meanings(prim, name) for engine in prop.readers} if name else set()
    owner = _ENGINE_OF_FAMILY.get(finding.code.partition(".")[0])
    api = (finding.site.address.entry or "") if finding.site.address.key == "apiSchemas" else ""
    owner = owner or next((engine for engine in Engine if engine.owns(name) or engine.owns(api.lower())), None)
    if owner is None or owner in allowed or readers & allowed or prim.scene.options.profile != "default":
        return finding
    return replace(finding, severity=Severity.INFO)
