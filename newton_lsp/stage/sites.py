"""Where in the layers a composed prim or property is written."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from newton_lsp.base.findings import Site
from newton_lsp.syntax.address import Address, Part


class Arc(NamedTuple):
    """A sublayer, reference or payload as authored."""

    key: str
    """The metadata key: "subLayers", "references" or "payload"."""
    asset: str
    target: str
    """The prim path that it names, if any."""
    site: Site
    is_plain: bool = True
    """Whether it has no layer offset and no custom data."""


def defining_spec(specs: Sequence[Any]) -> Any:
    """Return the spec that defines a prim: the first with a type, else the first that is no `over`."""
    return next((spec for spec in specs if spec.typeName), None) or next(
        (spec for spec in specs if not is_over(spec)), specs[0]
    )


def is_over(spec: Any) -> bool:
    return bool(spec.specifier.name == "SpecifierOver")


def listed(spec: Any, field: str) -> list[Any]:
    """Return the items that a list-edited field of this spec adds."""
    return list(spec.GetInfo(field).GetAppliedItems()) if spec.HasInfo(field) else []


def spec_arcs(layer: str, spec: Any) -> Iterator[Arc]:
    for key in ("references", "payload"):
        for item in listed(spec, key):
            address = Address(str(spec.path), Part.METADATA, key, item.assetPath or str(item.primPath))
            is_plain = item.layerOffset.IsIdentity() and not getattr(item, "customData", None)
            yield Arc(key, item.assetPath, str(item.primPath), Site(layer, address), is_plain)


def sublayer_arcs(name: str, layer: Any) -> Iterator[Arc]:
    for asset in layer.subLayerPaths:
        yield Arc("subLayers", asset, "", Site(name, Address("/", Part.METADATA, "subLayers", asset)))


def layer_arcs(name: str, layer: Any) -> Iterator[Arc]:
    yield from sublayer_arcs(name, layer)
    for spec in prim_specs(layer):
        yield from spec_arcs(name, spec)


def prim_specs(layer: Any) -> Iterator[Any]:
    """Every prim and variant spec of a layer, in the order of its text."""
    return specs_from(layer.rootPrims)


def specs_from(tops: Iterable[Any]) -> Iterator[Any]:
    """Yield these prim specs, and every prim and variant spec inside them."""
    pending = list(tops)[::-1]
    while pending:
        spec = pending.pop()
        yield spec
        variants = [variant.primSpec for group in spec.variantSets.values() for variant in group.variants.values()]
        pending.extend([*spec.nameChildren, *variants][::-1])
