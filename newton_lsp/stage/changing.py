"""Makes the changes of fixes in live layers for a moment, to see what they do. It needs no text."""

import contextlib
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from pxr import Sdf, Tf

from newton_lsp.base.findings import Site
from newton_lsp.base.proposals import address_of
from newton_lsp.stage.layers import Layers
from newton_lsp.stage.patching import copy_patch
from newton_lsp.stage.protocol import SpecKey
from newton_lsp.syntax.address import Address, Part
from newton_lsp.syntax.changes import ApplyApi, Change, Patch, Remove, Rename, Retype, SetValue, Value
from newton_lsp.syntax.literals import format_value

_ADDING = ("addedItems", "prependedItems", "appendedItems")
_SPARE = ":beingRenamed"
_ORDER = (Remove, Retype, SetValue, ApplyApi, Rename)
"""The changes of a fix name properties as they were, so renaming comes last."""


class CannotChange(Exception):
    """A change is of a kind that cannot be tried, or names something that the layer lacks."""


def patches_of(changes: Iterable[tuple[str, Change]]) -> dict[SpecKey, Patch]:
    """Return, for each spec that the changes touch, a patch without text that names the touched parts."""
    names: dict[SpecKey, set[str]] = {}
    for layer, change in changes:
        site = Site(layer, address_of(change))
        touched = names.setdefault(SpecKey(layer, site.owner), set())
        touched.update([site.property_name, change.name] if isinstance(change, Rename) else [site.property_name])
    return {key: Patch(key.path, "", tuple(sorted(each - {""})), header="" in each) for key, each in names.items()}


@contextlib.contextmanager
def changed(layers: Layers, sdf_layers: Mapping[str, Any], changes: list[tuple[str, Change]]) -> Iterator[None]:
    """Make the changes, each in the layer that it names, and undo them afterwards. Raises `CannotChange`."""
    patches = patches_of(changes)
    try:
        before, after = _copies(sdf_layers, patches), _copies(sdf_layers, patches)
        for layer, change in _in_order(changes):
            _make(after[layer], change)
    except Tf.ErrorException as error:
        raise CannotChange from error
    try:
        _put(layers, sdf_layers, patches, after)
        yield
    finally:
        _put(layers, sdf_layers, patches, before)


def _in_order(changes: list[tuple[str, Change]]) -> Iterator[tuple[str, Change]]:
    """Yield each change once. A rename goes by way of a spare name, since two properties may swap theirs."""
    distinct = sorted({repr(pair): pair for pair in changes}.values(), key=lambda pair: _ORDER.index(type(pair[1])))
    for layer, change in distinct:
        if isinstance(change, Rename):
            change = Rename(change.path, Site(layer, Address(change.path)).property_name + _SPARE)
        yield layer, change
    for layer, change in distinct:
        if isinstance(change, Rename):
            yield layer, Rename(change.path + _SPARE, change.name)


def _make(layer: Any, change: Change) -> None:
    """Do to an Sdf layer what `syntax.edit` does to a text."""
    address = address_of(change)
    spec = layer.GetPropertyAtPath(address.path) or layer.GetPrimAtPath(address.path)
    match change:
        case SetValue():
            _set(spec or _declare(layer, change), change)
        case _ if not spec:
            raise CannotChange
        case Remove():
            _remove(spec, address)
        case Rename(_, name):
            spec.name = name
        case Retype(_, type_name):
            _retype(spec, type_name)
        case ApplyApi(_, api):
            _apply_api(spec, api)


def _copies(sdf_layers: Mapping[str, Any], patches: Mapping[SpecKey, Patch]) -> dict[str, Any]:
    """Copy just the touched parts of each layer into a new one."""
    copies = {name: Sdf.Layer.CreateAnonymous() for name in {key.layer for key in patches}}
    for key, patch in patches.items():
        if key.layer not in sdf_layers or not sdf_layers[key.layer].GetPrimAtPath(key.path):
            raise CannotChange
        if key.path != "/":
            Sdf.CreatePrimInLayer(copies[key.layer], key.path)
        copy_patch(sdf_layers[key.layer], copies[key.layer], patch)
    return copies


def _put(
    layers: Layers, sdf_layers: Mapping[str, Any], patches: Mapping[SpecKey, Patch], sources: Mapping[str, Any]
) -> None:
    with Sdf.ChangeBlock():
        for key, patch in patches.items():
            if layers.is_buffer(key.layer):
                layers.patch(key.layer, patch, sources[key.layer])
            else:
                copy_patch(sources[key.layer], sdf_layers[key.layer], patch)


def _declare(layer: Any, change: SetValue) -> Any:
    site = Site("", change.address)
    owner = layer.GetPrimAtPath(site.owner)
    if change.type == "rel":
        return Sdf.RelationshipSpec(owner, site.property_name, custom=False)
    variability = Sdf.VariabilityUniform if change.uniform else Sdf.VariabilityVarying
    return Sdf.AttributeSpec(owner, site.property_name, Sdf.ValueTypeNames.Find(change.type), variability)


def _set(spec: Any, change: SetValue) -> None:
    _, part, key, entry, _ = change.address
    if entry is not None:
        _replace_entry(spec, change.address, str(change.value))
    elif part is Part.METADATA:
        spec.SetInfo(key, _parsed(change.value, change.type))
    elif part is Part.SAMPLE:
        spec.layer.SetTimeSample(spec.path, key, _parsed(change.value, str(spec.typeName)))
    elif isinstance(spec, Sdf.RelationshipSpec):
        targets = change.value if isinstance(change.value, list) else [change.value]
        spec.targetPathList.ClearEditsAndMakeExplicit()
        spec.targetPathList.explicitItems = targets
    else:
        spec.default = _parsed(change.value, str(spec.typeName))


def _remove(spec: Any, address: Address) -> None:
    if address.entry is not None:
        _replace_entry(spec, address, None)
    elif address.part is Part.SAMPLE:
        spec.layer.EraseTimeSample(spec.path, address.key)
    elif address.part is Part.METADATA:
        spec.ClearInfo(address.key)
    elif not isinstance(spec, Sdf.PropertySpec):
        raise CannotChange
    elif address.part is Part.NAME:
        spec.owner.RemoveProperty(spec)
    elif isinstance(spec, Sdf.RelationshipSpec):
        spec.targetPathList.ClearEdits()
    else:
        spec.ClearDefaultValue()


def _replace_entry(spec: Any, address: Address, new: str | None) -> None:
    """Replace or remove an API or a target. Arcs are not changed, since their files have not been vetted."""
    if isinstance(spec, Sdf.RelationshipSpec):
        target = Sdf.Path(new) if new else None
        spec.targetPathList.ModifyItemEdits(lambda path: target if str(path) == address.entry else path)
        return
    if address.key != "apiSchemas":
        raise CannotChange
    edits = spec.GetInfo("apiSchemas")
    for name in ("explicitItems",) if edits.isExplicit else (*_ADDING, *(["deletedItems"] if new else [])):
        items = (new if item == address.entry else item for item in getattr(edits, name))
        setattr(edits, name, list(dict.fromkeys(filter(None, items))))
    spec.SetInfo("apiSchemas", edits)


def _apply_api(spec: Any, api: str) -> None:
    edits = spec.GetInfo("apiSchemas")
    if api in edits.GetAppliedItems():
        return
    if edits.isExplicit:
        edits.explicitItems = [*edits.explicitItems, api]
    else:
        edits.deletedItems = [each for each in edits.deletedItems if each != api]
        edits.prependedItems = [*edits.prependedItems, api]
    spec.SetInfo("apiSchemas", edits)


def _retype(spec: Any, type_name: str) -> None:
    """Change a type. An attribute keeps the values whose spelling the new type takes."""
    if isinstance(spec, Sdf.PrimSpec):
        spec.typeName = type_name
        return
    owner, name, variability = spec.owner, spec.name, spec.variability
    values = {None: spec.default, **(spec.GetInfo("timeSamples") if spec.HasInfo("timeSamples") else {})}
    spellings = {time: _spelled(value, spec.typeName) for time, value in values.items() if value is not None}
    owner.RemoveProperty(spec)
    spec = Sdf.AttributeSpec(owner, name, Sdf.ValueTypeNames.Find(type_name), variability)
    for time, spelling in spellings.items():
        with contextlib.suppress(Tf.ErrorException):  # Another change of the same fix then gives the value.
            value = _read(spelling, type_name)
            if time is None:
                spec.default = value
            else:
                spec.layer.SetTimeSample(spec.path, time, value)


def _spelled(value: Any, value_type: Any) -> str:
    layer = Sdf.Layer.CreateAnonymous()
    spec = Sdf.AttributeSpec(Sdf.CreatePrimInLayer(layer, "/p"), "value", value_type)
    spec.default = value
    return str(spec.GetAsText().partition("=")[2])


def _parsed(value: Value, type_name: str) -> Any:
    """Return the value that OpenUSD reads from the text that a fix would write."""
    return _read(format_value(value, type_name), type_name)


def _read(spelling: str, type_name: str) -> Any:
    layer = Sdf.Layer.CreateAnonymous()
    layer.ImportFromString(f'#usda 1.0\nover "p" {{\n{type_name} value = {spelling}\n}}')
    return layer.GetAttributeAtPath("/p.value").default
