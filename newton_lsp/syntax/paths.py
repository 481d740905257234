"""Scene paths as text: checking them, making them absolute, and building and splitting spec paths."""

import re

from newton_lsp.syntax.nodes import PROPERTIES, NodeKind
from newton_lsp.syntax.parser.tokens import is_identifier

_SELECTION = re.compile(r"\{[^{}]*\}")
_STEP = re.compile(r"\{([^=}]*)=([^}]*)\}|\.(.+)|([^/{.]+)")
_PLAIN = re.compile(r"(?:/[A-Za-z_][A-Za-z0-9_]*+)++")


def is_path(path: str) -> bool:
    """Return False only for a path that OpenUSD refuses. The rare forms with brackets or braces are left to it."""
    if _PLAIN.fullmatch(path) or path in ("", "/", ".") or "{" in path:
        return True
    if "[" in path:
        return " " not in path and path.count("[") == path.count("]")
    steps = path.removeprefix("/").split("/")
    while steps and steps[0] == ".." and not path.startswith("/"):
        del steps[0]
    if not steps:
        return True
    prim, dot, name = steps.pop().partition(".")
    if prim or steps or path.startswith("/") or not dot:
        steps.append(prim)
    return all(map(is_identifier, [*steps, *(name.removesuffix(".expression").split(":") if dot else ())]))


def absolute(path: str, anchor: str) -> str:
    """Return the absolute form of the target `path`, which is written in the spec at `anchor`."""
    if path.startswith("/") or not path:
        return path
    names = [name for name in _SELECTION.sub("/", anchor.partition(".")[0]).split("/") if name]
    for step in path.split("/"):
        if step == "..":
            del names[-1:]
        elif step.startswith(".") and names:
            names[-1] += step.rstrip(".")
        else:
            names.append(step)
    return "/" + "/".join(names)


def child_path(parent: str, kind: NodeKind, name: str) -> str:
    if kind in PROPERTIES:
        return f"{parent}.{name}"
    if kind is NodeKind.VARIANT_SET:
        return f"{parent}{{{name}=}}"
    if kind is NodeKind.VARIANT:
        return f"{parent[:-1]}{name}}}"
    return parent + name if parent.endswith(("/", "}")) else f"{parent}/{name}"


def steps_of(path: str) -> list[tuple[NodeKind, str]]:
    """Return the kind and name of each statement on the way to a spec. ATTRIBUTE stands for any property."""
    steps = []
    for variant_set, variant, property_name, prim in _STEP.findall(path):
        if variant_set:
            steps.append((NodeKind.VARIANT_SET, variant_set))
            if variant:
                steps.append((NodeKind.VARIANT, variant))
        else:
            steps.append((NodeKind.PRIM, prim) if prim else (NodeKind.ATTRIBUTE, property_name))
    return steps
