"""Registers the physics schemas with USD."""

import importlib
import json
from functools import cache
from pathlib import Path

from pxr import Plug, Tf

from newton_lsp.base.data import DATA

_PACKAGES = ("newton_usd_schemas", "physx_usd_schemas")


@cache
def register_schemas() -> None:
    """Register the two schema packages, then our declarations of what no package declares.

    Call this before opening a stage: USD builds its schema registry once, and ignores plugins that come later.
    """
    for package in _PACKAGES:
        importlib.import_module(package)
    ours = [path for path in sorted(DATA.glob("plugins/*/plugInfo.json")) if not _declared_elsewhere(path)]
    Plug.Registry().RegisterPlugins([path.as_posix() for path in ours])


def _declared_elsewhere(plug_info: Path) -> bool:
    # Asking Usd.SchemaRegistry instead would build it, and without our plugins.
    base = Tf.Type.FindByName("UsdSchemaBase")
    (plugin,) = json.loads(plug_info.read_text(encoding="utf-8"))["Plugins"]
    return any(
        not Tf.Type.FindByName(name).isUnknown or not base.FindDerivedByName(info["schemaIdentifier"]).isUnknown
        for name, info in plugin["Info"]["Types"].items()
    )
