"""Paths to layers that resolve only on their author's machine."""

import os
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import PurePath, PureWindowsPath
from urllib.parse import unquote

from newton_lsp.base.files import asset_path_to, mapped_path
from newton_lsp.base.findings import Finding, Fix
from newton_lsp.catalog.spelling import closest
from newton_lsp.rules.fixes import fix
from newton_lsp.rules.registry import STAGE, check, rule
from newton_lsp.rules.reporting import info, warning
from newton_lsp.stage.types import Arc, Prim
from newton_lsp.syntax.changes import SetValue

_REMOTE = re.compile(r"[A-Za-z][\w+.-]+://[^/]*")
_FILE_URL = "file:"


@rule("STAGE.017", "path-not-portable", on=STAGE, partial=True)
def path_not_portable(root: Prim) -> Iterator[Finding]:
    """A layer, or a file that an engine reads, is found on this machine, but will not be on another.

    The path is absolute or a `file:` URL, or it has a letter case or backslashes that Linux does not accept. Where such
    a path leads nowhere, `STAGE.001` reports it. For a shared library of assets, write a path without `./`, and put
    the library's folder into the setting `search-paths`.

    Bad:

    ```usda
    def Xform "robot" (prepend references = @file:/home/robots/arm.usda@)
    {
    }
    ```

    Good:

    ```usda
    def Xform "robot" (prepend references = @omniverse://server/robots/arm.usda@)
    {
    }
    ```
    """
    scene = root.scene
    for layer in scene.graph.layers:
        for asset in scene.graph.assets[layer]:
            link, folder = scene.graph.link(layer, asset), os.path.dirname(layer)
            is_found = link is not None and not link.unreadable
            if asset.lower().startswith(_FILE_URL) or (is_found and os.path.isabs(asset)):
                problem, better = "is absolute, so it breaks on another machine", file_meant(folder, asset)
                is_same = False
            elif is_found and (better := file_meant(folder, asset)) and _differs_only_in_spelling(asset, better):
                problem, is_same = "is spelt otherwise on disk, so Linux does not find it", True
            else:
                continue
            for arc in scene.arcs_to(layer, asset):
                message = f"{asset} {problem}; write {better or 'a path from this layer'}"
                yield replace(
                    warning(arc.site, message, _rewriting(arc, better, is_same)), cause=problem, is_said_once=True
                )


@check("STAGE.017", on="NewtonActuator", partial=True)
def absolute_attribute(prim: Prim) -> Iterator[Finding]:
    for name, opinions in prim.opinions.items():
        path = opinions[0].value if opinions[0].type == "asset" else None
        if isinstance(path, str) and (path.startswith(("/", _FILE_URL)) or PureWindowsPath(path).is_absolute()):
            message = f"{name} is an absolute path, so it breaks on another machine; write a path from this layer"
            yield replace(warning(prim.value_site(name), message), cause=name)


def file_meant(folder: str, asset: str) -> str | None:
    """Return a portable path from the folder to the file that an asset path is meant to name, if there is one.

    A relative path may differ in letter case, as after a move from Windows, or in the file's suffix. An absolute one
    that leads nowhere may end in the path of a file that is near.
    """
    path = asset.replace("\\", "/")
    if path.lower().startswith(_FILE_URL):
        path = re.sub(r"^/+(?=/|\w:)", "", unquote(path[len(_FILE_URL) :]))
    if not (path.startswith("/") or PureWindowsPath(path).is_absolute()):
        return _spelling_on_disk(folder, path)
    parts = PureWindowsPath(path).parts[1:]
    near = (os.path.join(base, *parts[start:]) for start in range(len(parts)) for base in (folder, f"{folder}/.."))
    found = next(filter(os.path.isfile, (path, *near)), None)
    if found is None or PurePath(found).drive != PurePath(folder).drive:
        return None
    return asset_path_to(found, folder)


def _spelling_on_disk(folder: str, path: str) -> str | None:
    parts = []
    for part in path.split("/"):
        try:
            names = [".", "..", "", *os.listdir(folder)]
        except (OSError, ValueError):
            return None
        if part not in names:
            layers = [name for name in names[3:] if ".usd" in name.lower() or ".usd" not in part.lower()]
            part = closest(part, layers, 1.0) or closest(part, layers, 1.0, lambda name: name.partition(".")[0]) or ""
            if not part:
                return None
        parts.append(part)
        folder = os.path.join(folder, part)
    return "/".join(parts) if os.path.isfile(folder) else None


def _differs_only_in_spelling(asset: str, on_disk: str) -> bool:
    return on_disk != asset and on_disk.lower() == asset.replace("\\", "/").lower()


def _rewriting(arc: Arc, path: str | None, is_same: bool) -> Fix | None:
    return (
        fix(f"Change to {path}", SetValue(arc.site.address, path, "asset"), safe=is_same, restores=arc.key)
        if path
        else None
    )


@rule("STAGE.018", "remote-layer", on=STAGE, partial=True)
def remote_layer(root: Prim) -> Iterator[Finding]:
    """A layer is named by a URL, so what it brings in is not checked.

    newton-lsp never uses the network. Give the `path-map` setting a local copy, and the layer is composed from there.

    Bad:

    ```usda
    def "robot" (references = @omniverse://server/Robots/arm.usd@)
    {
    }
    ```

    Good:

    ```usda
    def "robot"
    {
    }
    ```
    """
    scene = root.scene
    for layer, assets in scene.graph.assets.items():
        for asset in assets:
            server = _REMOTE.match(asset)
            if server is None or asset.lower().startswith(_FILE_URL):
                continue
            for arc in scene.arcs_to(layer, asset)[:1]:
                advice = f'map it to a local folder with path-map = {{ "{server[0]}" = "folder" }}'
                if local := mapped_path(asset, scene.options.path_map):
                    advice = f"path-map leads to {local}, which does not exist"
                message = f"{asset} is remote, so what it brings in is not checked; {advice}"
                yield replace(info(arc.site, message), cause=server[0], is_said_once=True)
