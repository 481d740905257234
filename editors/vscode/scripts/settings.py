"""Writes the server's settings into the extension's manifest. `make docs` runs it."""

import ast
import inspect
import json
from itertools import pairwise
from pathlib import Path
from typing import get_args

from newton_lsp.base import settings
from newton_lsp.base.data import RESOLVER_TABLES
from newton_lsp.base.findings import Severity
from newton_lsp.base.settings import CHOICES, SETTING_TYPES, WrittenAs

MANIFEST = Path(__file__).parents[1] / "package.json"
_UNSET = "As in the project"
_STRINGS = {"type": "array", "items": {"type": "string"}}
_SHAPES: dict[object, dict[str, object]] = {
    WrittenAs.SECONDS: {"type": ["number", "string", "null"], "default": None, "exclusiveMinimum": 0, "maximum": 1},
    WrittenAs.RESOLVERS: {
        "type": "array",
        "items": {"type": "string", "enum": list(RESOLVER_TABLES)},
        "default": list(RESOLVER_TABLES),
    },
    WrittenAs.VERSION: {"type": ["string", "null"], "default": None, "pattern": r"^\d+\.\d+(\.\d+)?$"},
    WrittenAs.PATH: {"type": ["string", "null"], "default": None},
    WrittenAs.PATH_MAP: {"type": "object", "additionalProperties": {"type": "string"}},
    WrittenAs.RULES_BY_PATTERN: {"type": "object", "additionalProperties": _STRINGS},
    WrittenAs.SEVERITIES: {"type": "object", "additionalProperties": {"type": "string", "enum": list(Severity)}},
}


def manifest_text() -> str:
    """Return the manifest with its first section of settings made anew."""
    manifest, descriptions = json.loads(MANIFEST.read_text(encoding="utf-8")), _docstrings()
    manifest["contributes"]["configuration"][0]["properties"] = {
        f"newton-lsp.{key}": {
            "order": order,
            **_shape(key),
            "markdownDescription": descriptions[key.replace("-", "_").replace(".", "_")],
        }
        for order, key in enumerate(SETTING_TYPES, 1)
    }
    return json.dumps(manifest, indent=2, ensure_ascii=False) + "\n"


def _shape(key: str) -> dict[str, object]:
    if choices := CHOICES.get(key):
        return {
            "type": ["string", "null"],
            "default": None,
            "enum": [None, *choices],
            "enumItemLabels": [_UNSET, *choices],
        }
    return _SHAPES.get(get_args(SETTING_TYPES[key])[-1], dict(_STRINGS))


def _docstrings() -> dict[str, str]:
    classes = (node for node in ast.parse(inspect.getsource(settings)).body if isinstance(node, ast.ClassDef))
    return {
        ast.unparse(field.target): ast.literal_eval(after.value)
        for each in classes
        for field, after in pairwise(each.body)
        if isinstance(field, ast.AnnAssign) and isinstance(after, ast.Expr)
    }


if __name__ == "__main__":
    MANIFEST.write_text(manifest_text(), encoding="utf-8")
