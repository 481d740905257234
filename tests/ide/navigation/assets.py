"""Assets to navigate in, and OpenUSD's view of them."""

import contextlib
import os
import re
import textwrap
from pathlib import Path

from pxr import Sdf, Usd

from newton_lsp.ide.navigation.library import Library, WorkspaceFiles
from newton_lsp.ide.navigation.namespaces import Namespaces
from newton_lsp.workspace.discovery import layers_under
from tests.harness import CURSOR, layer, project

TEXT_SUFFIXES = (".usda", ".usd")


def unfolded(source):
    """OpenUSD wants a line break after a nested prim."""
    return re.sub(r"(?<=\}) (?=\})", "\n", textwrap.dedent(source))


def binary(folder, name, source):
    text = Sdf.Layer.CreateAnonymous(".usda")
    assert text.ImportFromString(layer(unfolded(source)))
    (folder / name).parent.mkdir(parents=True, exist_ok=True)
    assert text.Export(str(folder / name))


ROBOT = {
    "robot.usda": """
        def Xform "Robot" (prepend payload = @./Payload/Contents.usda@) {}
        def PhysicsScene "Scene" (prepend payload = @./Payload/Contents.usda@</Scene>) {}
    """,
    "Payload/Contents.usda": """
        #usda 1.0
        (
            defaultPrim = "Robot"
            subLayers = [@./Physics.usda@, @./Materials.usda@, @./Geometry.usda@]
        )
        def Xform "Robot" {}
    """,
    "Payload/Geometry.usda": """
        def Xform "Robot" {
            def Scope "Geometry" {
                def Xform "base" {
                    def Xform "arm" {
                        def Mesh "arm" (prepend references = @./Library.usdc@</Library/arm>) {}
                    }
                }
            }
        }
    """,
    "Payload/Materials.usda": """
        def Xform "Robot" {
            def Scope "Materials" {
                def Material "steel" (prepend references = @./Library.usdc@</Library/steel>) {
                    over "Surface" { float inputs:roughness = 0.5; }
                }
            }
            over "Geometry" {
                over "base" {
                    over "arm" {
                        over "arm" { rel material:binding = </Robot/Materials/steel>; }
                    }
                }
            }
        }
    """,
    "Payload/Physics.usda": """
        def Xform "Robot" {
            over "Geometry" {
                over "base" (prepend apiSchemas = ["PhysicsRigidBodyAPI"]) {
                    over "arm" (prepend apiSchemas = ["PhysicsRigidBodyAPI"]) {
                        def PhysicsRevoluteJoint "shoulder" {
                            rel physics:body0 = </Robot/Geometry/base>
                            rel physics:body1 = </Robot/Geometry/base/arm>
                        }
                    }
                }
            }
        }
        def PhysicsScene "Scene" {}
    """,
    "Payload/Library.usdc": """
        class "Library" {
            def Mesh "arm" { point3f[] points = [(0, 0, 0), (1, 0, 0), (0, 1, 0)]; }
            def Material "steel" {
                token outputs:surface.connect = </Library/steel/Surface.outputs:surface>
                def Shader "Surface" { token outputs:surface; }
            }
        }
    """,
}


def marked(files, name, before, after=""):
    """The files, with the cursor in one of them between two texts."""
    assert before + after in files[name]
    return files | {name: files[name].replace(before + after, before + CURSOR + after, 1)}


class Asset:
    """Files on disk, of which one is open."""

    def __init__(self, opened, name, text):
        self.project, self.folder = opened, opened.folder
        self.library = Library(
            lambda: WorkspaceFiles(
                opened.workspace.buffers, list(layers_under(self.folder, opened.workspace.configuration))
            ),
            opened.workspace.analyzer.includers_of,
            opened.workspace.listings,
        )
        self.offset = text.find(CURSOR)
        self.snapshot = opened.snapshot(text.replace(CURSOR, ""), name)

    def ask(self, query, *arguments, offset=None):
        while True:
            namespaces = Namespaces(self.snapshot, self.library)
            result = query(namespaces, self.offset if offset is None else offset, *arguments)
            if not namespaces.unread:
                return result
            self.library.listings.load(namespaces.unread)

    def name(self, path):
        return Path(os.path.relpath(path, self.folder)).as_posix()

    def shown(self, place):
        """The file and its line, with the span in brackets."""
        if place.document is None:
            return self.name(place.layer)
        text, (start, end) = place.document.text, place.span
        line = text.line_span(text.position(start)[0])
        written = f"{text.slice(line.start, start)}«{text.slice(start, end)}»{text.slice(end, line.end)}"
        return f"{self.name(place.layer)}: {written.strip()}"


@contextlib.contextmanager
def asset(files, **settings):
    """From the sources by name, or just one. The one with `$0` is open; a .usdc is made binary."""
    files = {"main.usda": files} if isinstance(files, str) else files
    files = {name: unfolded(source) for name, source in files.items()}
    with project(**settings) as opened:
        for name, source in files.items():
            if name.endswith(".usdc"):
                binary(opened.folder, name, source)
            else:
                opened.write(name, layer(source.replace(CURSOR, "")) if name.endswith(TEXT_SUFFIXES) else source)
        name = next((name for name, source in files.items() if CURSOR in source), next(iter(files)))
        text = (opened.folder / name).read_text()
        if CURSOR in files[name]:
            # The header names the first prim, so it has to be made from the text without the cursor.
            offset = len(text) - len(layer(files[name]).partition(CURSOR)[2])
            text = text[:offset] + CURSOR + text[offset:]
        yield Asset(opened, name, text)


def flattened(root):
    """Every spec and field of the flattened stage, in order, as it is and with each other variant selected."""
    stage = Usd.Stage.Open(str(root))
    stage.Reload()
    stage.SetEditTarget(stage.GetSessionLayer())
    # Prototypes are numbered anew each time.
    while instances := [prim for prim in stage.TraverseAll() if prim.IsInstance()]:
        for prim in instances:
            prim.SetInstanceable(False)
    lines = _fields(stage)
    for path in [prim.GetPath() for prim in stage.TraverseAll() if prim.HasVariantSets()]:
        for name in prim.GetVariantSets().GetNames() if (prim := stage.GetPrimAtPath(path)) else ():
            for variant in prim.GetVariantSet(name).GetVariantNames():
                prim.GetVariantSet(name).SetVariantSelection(variant)
                lines += _fields(stage)
    return "\n".join(lines)


def _fields(stage):
    flat = stage.Flatten(addSourceFileComment=False)
    lines = [f"default {flat.defaultPrim}", f"{len(stage.GetCompositionErrors())} errors"]
    for prim in stage.TraverseAll():
        lines.append(f"{prim.GetPath()} has {len(prim.GetPrimStack())} specs")
        prim_spec = flat.GetPrimAtPath(prim.GetPath())
        for spec in [prim_spec, *prim_spec.properties]:
            for key in sorted(spec.ListInfoKeys()):
                value = spec.GetInfo(key)
                is_long = hasattr(value, "__len__") and len(value) > 1000
                lines.append(f"{spec.path} {key} {len(value) if is_long else value}")
    return lines
