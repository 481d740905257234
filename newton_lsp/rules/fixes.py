"""How a rule describes a fix. It changes only the layer of its finding; a rename reaches the others by itself."""

from collections.abc import Sequence

from newton_lsp.base.findings import Fix, Restores, Site
from newton_lsp.physics.attributes.declarations import declaration_on
from newton_lsp.physics.mechanisms.mechanism import EXCLUDE
from newton_lsp.rules.reporting import join, tidy
from newton_lsp.stage.protocol import SpecKey
from newton_lsp.stage.types import Prim
from newton_lsp.syntax.address import Address, Part
from newton_lsp.syntax.changes import ApplyApi, Change, Remove, Rename, SetValue, Value


def fix(
    title: str, *changes: Change | None, safe: bool = False, restores: Restores | str = "", migrates: str = ""
) -> Fix | None:
    """Return a fix, or None if one of its changes cannot be made from the finding's layer.

    A fix that is proposed as `safe` must leave the physics as it is, apart from what it `restores`. That is most often
    the name of the one property, schema or metadata key that engines come to read as it was meant.
    """
    possible = tuple(filter(None, changes))
    if not possible or len(possible) != len(changes):
        return None
    if isinstance(restores, str):
        restores = Restores((restores,) if restores else ())
    return Fix(title, possible, safe, restores, migrates)


class Edit:
    """Makes changes to a prim in the layer of `site`. A method returns None where another layer would undo it."""

    def __init__(self, prim: Prim, site: Site, below: Prim | None = None) -> None:
        """`below` is the ancestor that `site` is on. If the layer has no spec of the prim, one under that is meant.

        Only a fix layer and Mount make changes to such a spec.
        """
        self._prim = prim
        self._layer = site.layer
        paths = [key.path for key in prim.specs if key.layer == site.layer]
        at_site = site.owner
        self._path = at_site if at_site in paths else next(iter(paths), None)
        if self._path is None and below:
            self._path = (at_site + prim.path.removeprefix(below.path)).replace("}/", "}")

    def set(self, name: str, value: Value, type: str | None = None) -> Change | None:
        """Give a property a value. Its type comes from the catalog unless given."""
        if self._path is None:
            return None
        declared = declaration_on(self._prim.scene.catalog, self._prim.kind, name)
        path = self._path
        if winner := self._prim.opinion(name):
            if winner.owner.layer == self._layer:
                path, type = winner.owner.path, winner.type
            elif winner.has_value and not self._prim.outranks(SpecKey(self._layer, path), winner.owner):
                return None
        type = type or (declared.type if declared else None)
        uniform = bool(declared and declared.uniform)
        return SetValue(Address(f"{path}.{name}", Part.VALUE), value, type, uniform) if type else None

    def remove(self, name: str) -> Change | None:
        path = self._winning_path(name)
        return Remove(Address(path)) if path else None

    def rename(self, name: str, new_name: str) -> Change | None:
        """Rename a property. The caller makes sure that `new_name` is free, or is renamed by the same fix."""
        path = self._winning_path(name)
        return Rename(path, new_name) if path else None

    def apply(self, api: str) -> Change | None:
        return ApplyApi(self._path, api) if self._path else None

    def unapply(self, api: str) -> Change | None:
        address = self._entry(api)
        return Remove(address) if address else None

    def replace_api(self, api: str, new_api: str) -> Change | None:
        if new_api in self._prim.kind.applied:
            return self.unapply(api)
        address = self._entry(api)
        return SetValue(address, new_api, "token") if address else None

    def _winning_path(self, name: str) -> str | None:
        winner = self._prim.opinion(name)
        return winner.path if winner and winner.owner.layer == self._layer else None

    def _entry(self, api: str) -> Address | None:
        sites = (site for entry, site in self._prim.api_entries() if entry == api and site.layer == self._layer)
        return next((site.address for site in sites), None)


def only_declared_by(prim: Prim, apis: Sequence[str]) -> list[str]:
    """List the prim's authored properties that none of its other schemas declares."""
    rest = prim.scene.catalog.kind(prim.type, tuple(api for api in prim.kind.applied if api not in apis))
    return [name for name in prim.opinions if name in prim.kind.properties and name not in rest.properties]


def removal(prim: Prim, site: Site, apis: Sequence[str], safe: bool = False) -> Fix | None:
    """Take APIs off a prim, with the attributes that only they declare."""
    names, edit = only_declared_by(prim, apis), Edit(prim, site)
    attributes = f" with {'their' if len(apis) > 1 else 'its'} attributes" if names else ""
    return fix(f"Remove {join(apis, 'and')}{attributes}", *map(edit.unapply, apis), *map(edit.remove, names), safe=safe)


def exclusion(joint: Prim, site: Site) -> Fix | None:
    """Take a joint out of its articulation. It then holds as a separate constraint."""
    return fix(f"Exclude {joint.name} from the articulation", Edit(joint, site).set(EXCLUDE, True))


def move(prim: Prim, site: Site, names: Sequence[str], home: Prim | None) -> Fix | None:
    """Move attributes to the prim that they belong on, with their API. It must have no values of its own for them."""
    if home is None or not names:
        return None
    here, there = Edit(prim, site), Edit(home, site)
    changes, apis = [], set()
    for name in names:
        value, declared = prim.get(name), declaration_on(prim.scene.catalog, home.kind, name)
        is_plain = isinstance(value, bool | int | float | str) and len(prim.opinions[name]) == 1
        if not is_plain or declared is None or home.authored(name):
            return None
        changes += [there.set(name, tidy(value) if isinstance(value, float) else value), here.remove(name)]
        if not declared.bare and name not in home.kind.properties:
            apis.add(declared.schema)
    return fix(f"Move to {home.name}", *map(there.apply, sorted(apis)), *changes)


def as_written(path: str, example: str, example_as_written: str) -> str | None:
    """Spell a composed path as a layer does, going by one example. Return None if the layer cannot name it.

    A referenced layer has the prims under another root than the stage, and reaches nothing outside that root.
    """
    on_stage, in_layer = example.split("/"), example_as_written.split("/")
    if on_stage == in_layer:
        return path
    while len(in_layer) > 2 and on_stage[-1] == in_layer[-1]:
        on_stage, in_layer = on_stage[:-1], in_layer[:-1]
    root = "/".join(on_stage)
    return "/".join(in_layer) + path.removeprefix(root) if f"{path}/".startswith(f"{root}/") else None
