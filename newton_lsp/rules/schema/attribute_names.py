"""Attributes that no engine will read under the name they have, or on the prim they are on."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from newton_lsp.base.counting import count
from newton_lsp.base.findings import Finding, Fix, Related, Tag
from newton_lsp.catalog.attribute_spelling import guess_attribute
from newton_lsp.catalog.entries import Property
from newton_lsp.catalog.spelling import Guess, looks_like_ours
from newton_lsp.physics.attributes.declarations import (
    bears_on_physics,
    can_apply,
    declared_to_newton,
    is_physics,
    unapplied_declarations,
)
from newton_lsp.physics.attributes.known_attributes import is_written_on_purpose
from newton_lsp.physics.target.scene import target_of
from newton_lsp.rules.fixes import Edit, fix
from newton_lsp.rules.registry import rule
from newton_lsp.rules.reporting import hint, info, join, warning
from newton_lsp.stage.dropped import api_replacement
from newton_lsp.stage.types import Opinion, Prim
from newton_lsp.syntax.address import Part
from newton_lsp.syntax.changes import Rename

_SWITCHES = frozenset({"physics:collisionEnabled", "physics:rigidBodyEnabled", "physics:bodyEnabled"})
"""Each of these turns off all that its API does."""


@rule("SCHEMA.001", "unknown-attribute", partial=True)
def unknown_attribute(prim: Prim) -> Iterator[Finding]:
    """An attribute's name is misspelt, or is in an engine's namespace without being known to it.

    OpenUSD stores any name, and engines pass over those that they do not know. Left alone are other vendors' names
    that are no near miss, `custom` attributes that are none, the names that Newton reads without a schema, and those
    that a physics scene declares to Newton with `assignment` and `frequency` in their `customData`. So are animation
    channels, what common tools write for their own use, and the names in the `known-attributes` setting. An unknown
    name that only holds the default of the name that it resembles is merely worth knowing.

    Bad:

    ```usda
    def PhysicsRevoluteJoint "elbow" (prepend apiSchemas = ["NewtonJointAPI"])
    {
        float newton:armatrue = 0.02
    }
    ```

    Good:

    ```usda
    def PhysicsRevoluteJoint "elbow" (prepend apiSchemas = ["NewtonJointAPI"])
    {
        float newton:armature = 0.02
    }
    ```
    """
    catalog, declared = prim.scene.catalog, prim.kind.properties
    for name, opinions in prim.opinions.items():
        if name in declared or not (unknown := guess_attribute(catalog, prim.kind, name)):
            continue
        guess, near = unknown
        if is_written_on_purpose(prim, name):
            continue
        if name.startswith(("newton:", "mjc:")) and name in declared_to_newton(prim.scene):
            continue
        for opinion in opinions:
            # Only a near miss is certain enough where an unknown schema might declare the name, or the author did.
            if near or (prim.complete and not opinion.custom and _all_schemas_known(prim)):
                yield _unread(prim, opinion, guess, near)


@rule("SCHEMA.007", "api-not-applied")
def api_not_applied(prim: Prim) -> Iterator[Finding]:
    """An attribute belongs to an API that is not applied, or to another type of prim.

    Engines look for the API first, and never see the attribute without it. This is judged on the composed stage, so
    the API may come from any layer. One finding stands for all attributes of the API. The attributes that Newton reads
    without their API are fine, and so are those that a `delete` of the API in a stronger layer leaves behind. A switch
    that is off, such as `physics:collisionEnabled = false`, gets only a hint: the author has what they asked for.

    Bad:

    ```usda
    def Cube "crate" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI"])
    {
        float physxContactReport:threshold = 5
    }
    ```

    Good:

    ```usda
    def Cube "crate" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI", "PhysxContactReportAPI"])
    {
        float physxContactReport:threshold = 5
    }
    ```
    """
    catalog, declared = prim.scene.catalog, prim.kind.properties
    by_apis: dict[tuple[tuple[str, ...], str], list[str]] = {}
    for name in prim.opinions:
        if name in declared or not (props := unapplied_declarations(catalog, prim.kind, name)):
            continue
        if not prim.authored(name) or not _all_schemas_known(prim) or _lacks_sim_api(prim, props):
            continue
        if is_written_on_purpose(prim, name) or _is_left_by_delete(prim, props) or _is_read_anyway(prim, props):
            continue
        if apis := _wanted_apis(prim, props):
            by_apis.setdefault((apis, prim.name_site(name).layer), []).append(name)
        else:
            yield _on_wrong_prim(prim, name, props)
    for (apis, _), names in by_apis.items():
        yield _without_api(prim, names, apis)


def _unread(prim: Prim, opinion: Opinion, guess: Guess | None, near: bool) -> Finding:
    site, message = opinion.site(Part.NAME), f"no engine reads {opinion.name}, so it is ignored"
    if not guess:
        return replace(warning(site, message), cause=opinion.name)
    rename = _renaming(prim, opinion, guess)
    meant = prim.kind.properties.get(guess.name)
    is_harmless = meant and (_is_default(opinion.value, meant) or not _matters(prim, meant))
    report = info if is_harmless else warning
    finding = report(site, f"{message}; did you mean {guess.name}?", None if guess.name in prim.opinions else rename)
    return finding if near else replace(finding, cause=opinion.name)


def _renaming(prim: Prim, opinion: Opinion, guess: Guess) -> Fix | None:
    """Rename an attribute. If the prim lacks the API of the right name too, the fix applies it, and is then unsafe."""
    title, rename = f"Rename to {guess.name}", Rename(opinion.path, guess.name)
    is_declared = guess.name in prim.kind.properties or not prim.complete or not _all_schemas_known(prim)
    props = () if is_declared else unapplied_declarations(prim.scene.catalog, prim.kind, guess.name)
    if props and not _is_read_anyway(prim, props) and (apis := _wanted_apis(prim, props)):
        return fix(f"{title} and apply {apis[0]}", rename, Edit(prim, opinion.site()).apply(apis[0]))
    return fix(title, rename, safe=guess.evident, restores=guess.name)


def _matters(prim: Prim, prop: Property) -> bool:
    return is_physics(prim.scene.catalog, prop) or bears_on_physics(prim)


def _is_default(value: Any, prop: Property) -> bool:
    return isinstance(value, bool | int | float | str | tuple) and value == prop.default


def _all_schemas_known(prim: Prim) -> bool:
    """Whether no API is misspelt or incomplete. Such an API has a finding, and its attributes need none."""
    schemas = prim.scene.catalog.schemas
    return prim.has_known_type and not any(
        looks_like_ours(entry) and (entry.partition(":")[0] not in schemas or entry not in prim.kind.schemas)
        for entry in prim.kind.applied
    )


def _lacks_sim_api(prim: Prim, props: tuple[Property, ...]) -> bool:
    """Whether this is a deformable body without its simulation API, which another rule reports."""
    return props[0].schema.endswith("DeformableSimAPI") and prim.nearest("PhysicsDeformableBodyAPI") is not None


def _is_left_by_delete(prim: Prim, props: tuple[Property, ...]) -> bool:
    """Whether a stronger layer takes away the attribute's API, or one that includes it.

    A `delete` is meant. A list that replaces the weaker ones is meant too, or has a finding of its own.
    """
    replacement = api_replacement(prim)
    taken = prim.deleted_apis().union(replacement.weaker if replacement else ())
    schemas = prim.scene.catalog.kind("", tuple(sorted(taken))).schemas
    return any(prop.schema in schemas for prop in props)


def _is_switched_off(prim: Prim, name: str) -> bool:
    return name in _SWITCHES and (prim.flag(name) is False or prim.number(name) == 0)


def _is_read_anyway(prim: Prim, props: tuple[Property, ...]) -> bool:
    """Whether every target engine reads this attribute of another engine's API, which it does without the API."""
    engines, prop = target_of(prim.scene).engines, props[0]
    schema = prim.scene.catalog.schemas.get(prop.schema.partition(":")[0])
    is_foreign = schema and schema.engine and schema.engine not in engines and schema.engine.owns(prop.name)
    return bool(engines and is_foreign and engines <= prop.readers and can_apply(prim.scene.catalog, prim.kind, prop))


def _wanted_apis(prim: Prim, props: tuple[Property, ...]) -> tuple[str, ...]:
    """Return the APIs to suggest. Deformable APIs declare mass too, but are no first choice for a rigid prim."""
    apis = [prop.schema for prop in props if can_apply(prim.scene.catalog, prim.kind, prop)]
    is_deformable = any("Deformable" in api for api in prim.kind.applied)
    return tuple([api for api in apis if ("Deformable" in api) == is_deformable] or apis)[:3]


def _without_api(prim: Prim, names: list[str], apis: tuple[str, ...]) -> Finding:
    site, *others = map(prim.name_site, names)
    edit = Edit(prim, site)
    # Newton's PhysX resolver reads some of PhysX's attributes without their API.
    only_physx = apis[0].startswith("Physx") and any(
        len(prop.readers) > 1 for name in names for prop in prim.scene.catalog.declarations(name)
    )
    ignored = "ignored by PhysX" if only_physx else "ignored"
    subject = f"{names[0]} and {count(len(others), 'other attribute')} are" if others else f"{names[0]} is"
    message = f"{subject} {ignored}, because {join(apis)} is not applied to {prim.name}"
    if any(_is_switched_off(prim, name) for name in names):
        return hint(site, f"{message}; it is off either way", tag=Tag.UNNECESSARY)
    finding = warning(
        site,
        message,
        *(fix(f"Apply {api}", edit.apply(api)) for api in apis),
        fix(f"Remove {f'all {len(names)} attributes' if others else names[0]}", *map(edit.remove, names)),
        related=[Related(other, "also ignored") for other in others],
    )
    return replace(finding, cause=join(apis))


def _on_wrong_prim(prim: Prim, name: str, props: tuple[Property, ...]) -> Finding:
    site = prim.name_site(name)
    edit, ignored = Edit(prim, site), f"{name} is ignored on {prim.described}"
    remove = fix(f"Remove {name}", edit.remove(name))
    if meant := _on_own_axis(prim, props[0]):
        rename = None if meant in prim.opinions else fix(f"Rename to {meant}", edit.rename(name, meant))
        return warning(site, f"{ignored}; did you mean {meant}?", rename, remove)
    if _is_switched_off(prim, name) or all(_is_default(prim.get(name), prop) for prop in props):
        return replace(hint(site, f"{ignored}, and changes nothing", remove, tag=Tag.UNNECESSARY), cause=name)
    if props[0].schema.endswith("MaterialAPI") and prim.has("Gprim", "Xform"):
        return warning(site, f"{ignored}; set it on a Material, and bind that with material:binding:physics", remove)
    owners = [prop.schema or f"a {join(prop.applies_to)}" for prop in props][:3]
    return warning(site, f"{ignored}; it belongs to {join(owners)}", remove)


def _on_own_axis(prim: Prim, prop: Property) -> str | None:
    """Return the name that a per-axis attribute has on the one axis of this joint."""
    api, _, instance = prop.schema.partition(":")
    fits = instance and prim.scene.catalog.fits(api, prim.kind)
    axes = prim.scene.catalog.instances_for(api, prim.kind) if fits else ()
    return prop.name.replace(f":{instance}:", f":{axes[0]}:") if len(axes) == 1 else None
