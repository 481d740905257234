"""Finds and reads the files of `schemas/`, which a wheel holds as `catalog/data`."""

import tomllib
from pathlib import Path
from typing import Any

_PACKAGED = Path(__file__).parents[1] / "catalog" / "data"
DATA = _PACKAGED if _PACKAGED.is_dir() else Path(__file__).parents[2] / "schemas"
ENGINE_NAMES = sorted(path.stem for path in (DATA / "engines").iterdir() if path.suffix == ".toml")


def read_data(name: str) -> dict[str, Any]:
    return tomllib.loads((DATA / f"{name}.toml").read_text(encoding="utf-8"))


SOLVER_TABLES = read_data("engines/newton/solvers")
RESOLVER_TABLES = read_data("engines/newton/resolvers")
VERSION_TABLE = read_data("engines/newton/versions")
