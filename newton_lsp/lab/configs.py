"""Finds the configs of a Python file, and the asset that each of them spawns."""

import os
from collections.abc import Iterator
from typing import NamedTuple

from newton_lsp.base.files import mapped_path, needs_other_resolver
from newton_lsp.base.settings import Options
from newton_lsp.lab.builtins import REMOTE_ROOTS
from newton_lsp.lab.modules import Project, folders_around
from newton_lsp.lab.statements import Reader
from newton_lsp.lab.values import UNKNOWN, CodePlace, Dictionary, Instance, Value

ARTICULATION, RIGID_OBJECT = "ArticulationCfg", "RigidObjectCfg"


class Config(NamedTuple):
    name: str
    """The name of its variable, or "Class.attribute" for one in a class."""
    place: CodePlace
    """Where that name is assigned."""
    instance: Instance

    def field(self, *names: str) -> Value | None:
        """Return a field at any depth, or None if it is None or its default. Below an unknown one, all is unknown."""
        return field_of(Value(self.instance, self.place), *names)


def field_of(owner: Value | None, *names: str) -> Value | None:
    for name in names:
        if owner is None or owner.is_unknown:
            break
        owner = owner.data.get(name) if isinstance(owner.data, Instance) else None
    if owner and owner.is_unknown:
        return Value(UNKNOWN, owner.place)
    return owner if owner and owner.data is not None else None


def property_of(config: Config, group: str, name: str) -> Value | None:
    """Return a field of one of the spawner's groups of properties, each of which is one object or a list of them."""
    given = config.field("spawn", group)
    if given and isinstance(given.data, Dictionary):  # It names prims by their paths in the scene, which are not known.
        fragments = (
            each for _, item in given.data.values() for each in (item.data if isinstance(item.data, list) else [item])
        )
        return next((Value(UNKNOWN, found.place) for each in fragments if (found := field_of(each, name))), None)
    parts = given.data if given and isinstance(given.data, list) else [given]
    return next(filter(None, (field_of(each, name) for each in reversed(parts))), None)


def read_configs(location: str, project: Project) -> dict[str, Config]:
    """Return the configs that a file assigns to a name, at its top or in a class. Raises `UnreadableModule`."""
    scope, configs = Reader(project).read(location), {}
    for name, place in sorted(scope.targets.items(), key=lambda item: item[1].span):
        first, *inner = name.split(".")
        value = field_of(scope.names.get(first), *inner)
        if value and isinstance(value.data, Instance) and value.data.kind in (ARTICULATION, RIGID_OBJECT):
            configs[name] = Config(name, place, value.data)
    return {name: config for name, config in configs.items() if not config.instance.is_class}


def written_path(config: Config) -> str | None:
    """Return the path of the config's USD asset as it is written, or None if it has none or that is not known."""
    path = config.field("spawn", "usd_path")
    return os.fspath(path.data) if path and isinstance(path.data, str | os.PathLike) else None


def is_remote(path: str) -> bool:
    return path.partition("/")[0] in REMOTE_ROOTS or (needs_other_resolver(path) and not os.path.isabs(path))


def local_path(config: Config, options: Options) -> str | None:
    """Return where the config's asset is on this machine, or None if that is not known.

    Isaac Lab takes a relative path from the folder that the program starts in, so those around the file are tried.
    """
    path = written_path(config)
    if path is None or "\0" in path:
        return None
    if mapped := next(filter(None, (mapped_path(each, options.path_map) for each in _spellings(path))), None):
        return mapped
    if is_remote(path):
        return None
    candidates = (os.path.normpath(os.path.join(folder, path)) for folder in folders_around(config.place.file))
    return os.path.normpath(path) if os.path.isabs(path) else next(filter(os.path.isfile, candidates), None)


def _spellings(path: str) -> Iterator[str]:
    """Yield a path, and then the same from each of Isaac Lab's wider constants."""
    yield path
    root, _, rest = path.partition("/")
    if wider := REMOTE_ROOTS.get(root):
        yield from _spellings(f"{wider}/{rest}")
