"""Every physics attribute is completed once, and OpenUSD and the rules judge the result."""

from pxr import Sdf

from newton_lsp.ide.completion import complete
from newton_lsp.syntax.changes import TextEdit
from newton_lsp.syntax.text import apply_edits
from newton_lsp.syntax.tree import PROPERTIES, NodeKind
from tests.harness import catalog, layer, project

CONCRETE = {
    "Imageable": "Xform",
    "Xformable": "Xform",
    "Gprim": "Mesh",
    "PointBased": "Mesh",
    "PhysicsJoint": "PhysicsRevoluteJoint",
}


def fitting_prims():
    """For each physics property, a prim type, an API entry (or none) and the name."""
    for schema in catalog().schemas.values():
        if not schema.physics or schema.deprecation or not (schema.is_api or schema.concrete):
            continue
        type_name, entry = schema.name, ""
        if schema.is_api:
            fallback = "Material" if schema.name.endswith("MaterialAPI") else "Xform"
            type_name = next((CONCRETE.get(name, name) for name in schema.applies_to), fallback)
            entry = schema.name
        if schema.multiple:
            instances = catalog().instances_for(entry, catalog().kind(type_name, ()))
            if schema.instances and not instances:
                type_name, instances = "PhysicsJoint", schema.instances
            entry += ":" + next(iter(instances), "mine")
        for prop in catalog().kind(type_name, (entry,) if entry else ()).properties.values():
            if prop.schema == (entry or type_name) and not prop.deprecation:
                yield type_name, entry, prop.name


def layer_of(cases, typed):
    prims = (
        f'def {type_name} "p{index}" ({f"apiSchemas = [{entry!r}]" if entry else ""})\n{{\n    {name * typed}\n}}\n'
        for index, (type_name, entry, name) in enumerate(cases)
    )
    return layer("".join(prims))


def test_every_physics_attribute_completes_to_a_line_without_findings():
    cases = list(fitting_prims())
    assert len(cases) > 700
    with project(target="both") as opened:
        snapshot = opened.snapshot(layer_of(cases, typed=True))
        edits = []
        for prim, (*_, name) in zip(snapshot.document.root.statements, cases, strict=True):
            found = complete(snapshot, prim.statements[0].end, snippets=False)
            (item,) = (item for item in found.items if item.label == name)
            edits.append(TextEdit(*found.span, item.text))
        buffer = opened.open(apply_edits(str(snapshot.document.text), edits))

    usd = Sdf.Layer.CreateAnonymous()
    assert usd.ImportFromString(str(buffer.document.text))
    assert [list(prim.properties.keys()) for prim in usd.rootPrims] == [[name] for *_, name in cases]

    for target in ("newton", "physx", "both"):
        flagged = flagged_lines(layer_of(cases, typed=False), str(buffer.document.text), target)
        # Completion adds no PhysX API for Newton, but these prims have theirs already.
        flagged = [each for each in flagged if (target, each.code) != ("newton", "NEWTON.PX.101")]
        assert not flagged, "\n".join(f"{target}: {each.code} {each.message}" for each in flagged)


def flagged_lines(text_before, text, target):
    with project(target=target) as opened:
        path = opened.open(text_before).path
        before = {(each.code, each.prim) for each in opened.workspace.analyses[path].result.findings}
        buffer = opened.open(text)
        findings = opened.workspace.diagnostics(buffer)

    def is_on_the_new_line(found):
        """A prim that lacked a target still lacks it, and is told so at the relationship now that there is one."""
        kind = buffer.document.root.at(found.span.start).spec.kind
        moved = kind is NodeKind.RELATIONSHIP and (found.code, found.prim) in before
        return kind in PROPERTIES and not moved

    return [each for each in findings if is_on_the_new_line(each) or each.code.startswith(("TOOL", "USDA"))]
