"""Writes the sound robots and a seeded draw of their mutants into a folder."""

import hashlib
import random
from collections.abc import Iterator, Sized
from itertools import chain, islice, zip_longest
from pathlib import Path
from typing import NamedTuple

from pxr import Sdf, Usd

from benchmarks.mutation import robots
from benchmarks.mutation.slips import KINDS, Slip, physics_prims

_EXAMPLE = Path(__file__).parents[2] / "examples" / "arm.usda"
_LONG_ARRAY = 50


class Mutant(NamedTuple):
    family: str
    kind: str
    slip: Slip
    sound: Path
    file: Path
    """It is named after its text, so that a verdict on it can be kept."""


def write_sound(folder: Path, assets: list[Path]) -> list[Path]:
    """Write our own robots and the given assets, each flattened into one layer of text.

    An asset with instances is written only once. Flattening numbers its prototypes anew each time, which would
    make all its mutants look new.
    """
    stages = {path.stem: Usd.Stage.Open(str(path)) for path in (_EXAMPLE, *assets)}
    for name, links in robots.ROBOTS.items():
        stages[name] = Usd.Stage.CreateInMemory()
        stages[name].GetRootLayer().ImportFromString(robots.usda(links))
    files = {name: folder / f"{name}.usda" for name in stages}
    for name, file in files.items():
        if not (stages[name].GetPrototypes() and file.exists()):
            layer = stages[name].Flatten(addSourceFileComment=False)
            _move_meshes(layer, file.with_suffix(".usdc"))
            layer.Export(str(file))
    return list(files.values())


def _move_meshes(layer: Sdf.Layer, file: Path) -> None:
    """Move long arrays into a binary sublayer, which all mutants of the robot share."""
    paths = []
    layer.Traverse("/", paths.append)
    meshes = Sdf.Layer.CreateAnonymous()
    for spec in filter(None, (layer.GetAttributeAtPath(path) for path in paths if path.IsPrimPropertyPath())):
        if isinstance(spec.default, Sized) and spec.typeName.isArray and len(spec.default) > _LONG_ARRAY:
            Sdf.CreatePrimInLayer(meshes, spec.owner.path)
            Sdf.CopySpec(layer, spec.path, meshes, spec.path)
            spec.owner.RemoveProperty(spec)
    if meshes.rootPrims:
        meshes.Export(str(file))
        layer.subLayerPaths.append(f"./{file.name}")


def write_mutants(sound: list[Path], seed: int, per_kind: int) -> Iterator[Mutant]:
    """Draw the same number of slips of each kind, taking turns among the robots that have a place for one."""
    layers = {file: Sdf.Layer.OpenAsAnonymous(str(file)) for file in sound}
    prims = {file: physics_prims(layer) for file, layer in layers.items()}
    for family, kinds in KINDS.items():
        for kind, places in kinds.items():
            chance = random.Random(f"{seed} {family} {kind}")
            piles = [[(file, slip) for prim in prims[file] for slip in places(prim)] for file in sound]
            for pile in (piles, *piles):
                chance.shuffle(pile)
            for file, slip in islice(filter(None, chain.from_iterable(zip_longest(*piles))), per_kind):
                yield Mutant(family, kind, slip, file, _write(layers[file], slip, file))


def _write(sound: Sdf.Layer, slip: Slip, beside: Path) -> Path:
    layer = Sdf.Layer.CreateAnonymous(".usda")
    layer.TransferContent(sound)
    slip.plant(layer)
    text = layer.ExportToString().encode()
    file = beside.with_stem(f"{beside.stem}-{hashlib.sha256(text).hexdigest()[:10]}")
    file.write_bytes(text)
    return file
