"""The other ways to compose a stage that bring hidden specs into view: unselected variants, inactive prims."""

from collections.abc import Container, Iterable, Iterator, Sequence
from fnmatch import fnmatchcase
from typing import TYPE_CHECKING, Any, NamedTuple

from pxr import Sdf

from newton_lsp.physics.mechanisms.mechanism import ENDS, JOINT
from newton_lsp.stage.cache import Assembly
from newton_lsp.stage.live_scene import LiveScene
from newton_lsp.stage.protocol import SpecKey
from newton_lsp.stage.scene import Prim

if TYPE_CHECKING:
    from newton_lsp.physics.drawing.requests import VariantSelection


class Choice(NamedTuple):
    """Select `variant` on the prim at `path`, or with no variant set, activate it."""

    path: str
    variant_set: str = ""
    variant: str = ""
    instances: tuple[str, ...] = ()
    """Its ancestors that are instances, and would ignore the choice."""
    layer: str = ""
    """The weakest layer that writes what it brings into view. Stronger ones only adjust that."""


def choices(scene: LiveScene, within: str, tried: set[SpecKey]) -> Iterator[Choice]:
    """Yield a choice for each spec that `scene` hides below `within`, unless `tried` has it.

    Each spec that is met is added to `tried`, shown or not, so that no later stage chooses it again.
    """
    prefix = within.rstrip("/") + "/"
    for prim in scene.prims():
        if (prim.has_variant_sets or not prim.live) and (prim.path + "/").startswith(prefix):
            for hidden, choice in _hidden_specs(scene, prim):
                fresh = [key for key in hidden if key not in tried and key not in scene.by_spec]
                tried.update(hidden)
                if fresh and not _is_ignored(choice, scene.options.ignore_variants):
                    yield choice._replace(instances=_instances_above(prim), layer=fresh[-1].layer)


def brought_into_view(choice: Choice, shown_before: Sequence[Container[SpecKey]], assembly: Assembly) -> list[Prim]:
    """List the prims of an assembly that a choice can give other findings or values in the specs that it shows.

    Those are the prims that have such a spec, and the joints that name one. If the choice also changes a prim that was
    there before, they are the whole robot. `shown_before` are the specs of the stages without the choice.
    """

    def is_new(spec: SpecKey) -> bool:
        return not any(spec in specs for specs in shown_before)

    def is_overridden(prim: Prim) -> bool:
        if all(map(is_new, prim.specs)) or not any(map(is_new, prim.specs)):
            return False
        written = [opinion.owner for opinions in prim.opinions.values() for opinion in opinions]
        return any(map(is_new, (*written, *(SpecKey(site.layer, site.owner) for _, site in prim.api_entries()))))

    within = [prim for prim in assembly.prims if f"{prim.path}/".startswith(f"{choice.path}/")]
    if within and any(map(is_overridden, (*within[0].ancestors(), *within))):
        return within
    new = {prim.path for prim in within if any(map(is_new, prim.specs))}
    naming = [prim for prim in within if prim.has(JOINT) and any(new.intersection(prim.targets(end)) for end in ENDS)]
    return [prim for prim in within if prim.path in new or prim in naming]


def described(made: Iterable[Choice]) -> str:
    """Spell the variants among some choices as a layer does, with commas between them."""
    return ", ".join(f'{choice.variant_set} = "{choice.variant}"' for choice in made if choice.variant_set)


def choices_of(scene: LiveScene, selections: Iterable["VariantSelection"]) -> Iterator[Choice]:
    """Yield a choice for each of a view's selections, unless its names are not valid USD."""
    for each in selections:
        if each.prim.startswith("/") and Sdf.Path.IsValidPathString(f"{each.prim}{{{each.name}={each.selected}}}"):
            prim = scene.find(each.prim)
            yield Choice(each.prim, each.name, each.selected, _instances_above(prim) if prim else ())


def session_layer(made: tuple[Choice, ...]) -> Any:
    layer = Sdf.Layer.CreateAnonymous("session.usda")
    for choice in made:
        for path in choice.instances:
            Sdf.CreatePrimInLayer(layer, path).instanceable = False
        spec = Sdf.CreatePrimInLayer(layer, choice.path)
        if choice.variant_set:
            spec.variantSelections[choice.variant_set] = choice.variant
        else:
            spec.active = True
    return layer


def _instances_above(prim: Prim) -> tuple[str, ...]:
    return tuple(above.path for above in prim.ancestors() if above.usd.IsInstance())


def _is_ignored(choice: Choice, patterns: tuple[str, ...]) -> bool:
    """Whether a pattern of the `ignore-variants` setting matches the variant's set, or "set=variant"."""
    names = (choice.variant_set, f"{choice.variant_set}={choice.variant}") if choice.variant_set else ()
    return any(fnmatchcase(name, pattern.replace(" ", "")) for name in names for pattern in patterns)


def _hidden_specs(scene: LiveScene, prim: Prim) -> Iterator[tuple[list[SpecKey], Choice]]:
    hidden: dict[Choice, list[SpecKey]] = {}
    for key in prim.specs:
        spec = scene.sdf_layers[key.layer].GetPrimAtPath(key.path)
        if not prim.usd.IsActive():
            hidden.setdefault(Choice(prim.path), []).extend(
                SpecKey(key.layer, str(child.path)) for child in spec.nameChildren
            )
        for set_name, group in spec.variantSets.items():
            for name, variant in group.variants.items():
                hidden.setdefault(Choice(prim.path, set_name, name), []).append(SpecKey(key.layer, str(variant.path)))
    return ((keys, choice) for choice, keys in sorted(hidden.items()))
