"""The words and fixes that the rules about ignored values share."""

from dataclasses import replace

from newton_lsp.base.findings import Finding, Fix, Site
from newton_lsp.physics.attributes.declarations import declaration_on
from newton_lsp.physics.target.porting import Port
from newton_lsp.rules.fixes import Edit, fix
from newton_lsp.rules.reporting import show, tidy
from newton_lsp.stage.types import Prim


def statement(prim: Prim, name: str) -> str:
    """Write an attribute with its value. A relationship has only its name."""
    value = prim.get(name)
    return name if value is None else f"{name} = {show(value)}"


def porting_fix(prim: Prim, site: Site, port: Port | None) -> Fix | None:
    """Return the fix that gives Newton's attribute the value at the site, and applies its API if Newton needs that."""
    declared = declaration_on(prim.scene.catalog, prim.kind, port.attribute) if port else None
    if port is None or declared is None or prim.authored(port.attribute):
        return None
    value = tidy(port.value) if isinstance(port.value, float) else port.value
    edit = Edit(prim, site)
    changes = [edit.set(port.attribute, value)]
    if not declared.bare and port.attribute not in prim.kind.properties:
        changes.append(edit.apply(declared.schema))
    added = fix(f"Add {port.attribute} = {show(value)}", *changes)
    return added and replace(added, ports=site.property_name)


def once_per_layer(finding: Finding, name: str) -> Finding:
    """Let the findings on one attribute be merged, since an exporter writes it on every joint alike."""
    # Only findings whose fixes do the same can share them.
    verbs = [each.title.split()[0] for each in finding.fixes]
    return replace(finding, cause=" ".join([name, *verbs]))


def removal_fix(prim: Prim, site: Site, name: str) -> Fix | None:
    return fix(f"Remove {name}", Edit(prim, site).remove(name))
