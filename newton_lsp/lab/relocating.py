"""Moves sites from the layer that was made of a config to the Python expressions that give their values."""

from dataclasses import fields, is_dataclass, replace
from operator import is_
from typing import Any, TypeVar

from newton_lsp.base.findings import Site
from newton_lsp.stage.protocol import ConfigLayer

T = TypeVar("T")


def relocated(data: T, layer: str, config: ConfigLayer | None) -> T:
    """Return plain data with each site in the config's layer moved. One without a place goes to the config's name."""

    def move(value: Any) -> Any:
        if isinstance(value, Site) and value.layer == layer and config:
            given = config.values.get(value.address.path)
            site = given.site if given else config.asset_site if value.address.key == "references" else config.site
            return Site(site.layer, value.address._replace(span=site.address.span))
        if is_dataclass(value) and not isinstance(value, type):
            old = {each.name: getattr(value, each.name) for each in fields(value)}
            changed = {name: new for name, part in old.items() if (new := move(part)) is not part}
            return replace(value, **changed) if changed else value
        if not isinstance(value, tuple) or all(map(is_, value, parts := list(map(move, value)))):
            return value
        return tuple(parts) if type(value) is tuple else type(value)(*parts)

    result: T = move(data) if config else data
    return result
