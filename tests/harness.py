"""One helper per feature, so that a test is a USDA snippet and nothing else.

    expect('''
        def PhysicsRevoluteJoint "j" {
            float newton:armature = -1  # expect: error NEWTON.DJ.002 must be at least 0
        }
    ''')

All rules are on, so that a second finding for one mistake fails the test. Pass `select` only for a snippet that has
other faults on purpose, or lacks what a whole robot needs.

A snippet without `#usda` gets a header, for a stage in metres with Z up. Keyword arguments are settings
(`target="physx"`, `physx_version="0.7"`), and `files` are other files beside it, by relative path.
"""

import contextlib
import functools
import re
import tempfile
import textwrap
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from newton_lsp.ide.snapshot import Snapshot
from newton_lsp.syntax.text import apply_edits
from newton_lsp.workspace.buffers import buffer_of
from newton_lsp.workspace.configuration import Configuration
from newton_lsp.workspace.fixing import fix_all
from newton_lsp.workspace.proving import Territory, proved
from newton_lsp.workspace.workspace import Workspace

MAIN = "main.usda"
CURSOR = "$0"
_MARKER = re.compile(r"# expect: (error|warning|info|hint) ([A-Z][A-Z0-9.]+) *(.*?) *(?=# expect:|$)")
_UNREADABLE = ("USDA.001", "USDA.002", "USDA.005")
_MISSING_PARTS = ("STAGE.001", "STAGE.002")
"""These are reported whatever is selected, unless they are ignored by name."""


@dataclass
class Found:
    line: int
    """From 0, in the text with its header."""
    severity: str
    code: str
    message: str
    text: str
    """What is underlined."""
    fixes: dict
    """The text after each fix, by title."""
    safe: list
    """The titles of the fixes that were proved safe."""
    diagnostic: object


def layer(source):
    source = textwrap.dedent(source).lstrip("\n")
    if source.startswith(("#usda", "\ufeff")):
        return source
    first = re.search(r'^(?:def|over)\b[^"\n]*"(\w+)"', source, re.M)
    default = f'defaultPrim = "{first[1]}"; ' if first else ""
    return f'#usda 1.0\n({default}metersPerUnit = 1; upAxis = "Z")\n{source}'


@functools.cache
def _workspace():
    return Workspace(Configuration(), with_facts=True)


@functools.cache
def catalog():
    return _workspace().catalog()


class Project:
    """A folder of files, of which some are open in the shared workspace."""

    def __init__(self, folder, settings):
        self.folder = folder
        self.workspace = _workspace()
        self.workspace.configuration = Configuration(settings, folder=str(folder))
        assert not self.workspace.configuration.errors

    def write(self, name, content):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if not isinstance(content, bytes):
            content = (layer(content) if name.endswith((".usda", ".usd")) else content).encode()
        path.write_bytes(content)
        self.workspace.files_changed()

    def open(self, text, name=MAIN):
        buffer = buffer_of(str(self.folder / name), text)
        self.workspace.put(buffer)
        self.workspace.analyze(buffer.path)
        return buffer

    def found(self, text, name=MAIN, prove=True):
        return self.describe(self.open(text, name), prove)

    def describe(self, buffer, prove=True):
        document, found, diagnostics = buffer.document, [], self.workspace.diagnostics(buffer)
        for each in proved(self.workspace, {buffer: diagnostics}, Territory())[buffer] if prove else diagnostics:
            repairs = each.text_fixes(document)
            fixes = {repair.title: apply_edits(str(document.text), repair.edits) for repair in repairs}
            safe = [repair.title for repair in repairs if repair.safe]
            line = document.text.position(each.span.start)[0] if document else 0
            text = document.text.slice(*each.span) if document else ""
            found.append(Found(line, each.severity, each.code, each.message, text, fixes, safe, each))
        return found

    def snapshot(self, text, name=MAIN):
        return Snapshot.of(self.workspace, self.open(text, name), catalog())


@contextlib.contextmanager
def project(files=None, select=None, **settings):
    settings = {key.replace("_", "-"): value for key, value in settings.items()}
    if select:
        settings["select"] = [*select.replace(",", " ").split(), "USDA.002"]
        settings.setdefault(
            "ignore", [code for code in _MISSING_PARTS if not code.startswith(tuple(settings["select"]))]
        )
    with tempfile.TemporaryDirectory() as folder:
        folder = Path(folder).resolve()
        (folder / ".git").mkdir()
        for name, content in (files or {}).items():
            Project(folder, {}).write(name, content)
        opened = Project(folder, settings)
        try:
            yield opened
        finally:
            for path in list(opened.workspace.buffers):
                opened.workspace.remove(path)


def findings(source, name=MAIN, **settings):
    """The findings of a snippet. Every fix is tried, and must clear its finding and leave a file that OpenUSD opens."""
    with project(**settings) as opened:
        text = layer(source)
        found = opened.found(text, name)
        assert not [each.message for each in found if each.code == "TOOL.002"]
        _try_fixes(opened, name, text, found)
        return found


def expect(source, name=MAIN, **settings):
    """The findings must be exactly those marked `# expect: SEVERITY CODE-PREFIX words of the message`."""
    found = findings(source, name, **settings)
    left, missing = list(found), []
    for line, text in enumerate(layer(source).split("\n")):
        for severity, code, words in _MARKER.findall(text):
            hits = [f for f in left if (f.line, f.severity) == (line, severity) and f.code.startswith(code)]
            if hits := [each for each in hits if words in each.message]:
                left.remove(hits[0])
            else:
                missing.append(text.strip())
    unexpected = [f"line {each.line}: {each.severity} {each.code} {each.message}" for each in left]
    assert not missing and not unexpected, "\n".join(["missing:", *missing, "unexpected:", *unexpected])
    return found


def fixed(source, title, **settings):
    """The text after the first fix whose title starts with `title`. Compare it with `layer(...)`."""
    offered = [pair for each in findings(source, **settings) for pair in each.fixes.items()]
    results = [text for name, text in offered if name.startswith(title)]
    assert results, f"no fix {title!r} among {[name for name, _ in offered]}"
    return results[0]


@contextlib.contextmanager
def snapshot_at(source, name=MAIN, **settings):
    """An analysed snapshot of a snippet, and the offset of its `$0`."""
    text = layer(source)
    with project(**settings) as opened:
        yield opened.snapshot(text.replace(CURSOR, "", 1), name), text.find(CURSOR)


def _try_fixes(opened, name, text, found):
    def tally(entries):
        return Counter((each.code, each.diagnostic.prim, re.sub(r"line \d+", "", each.message)) for each in entries)

    def broken(entries):
        return sum(each.code in _UNREADABLE for each in entries)

    for each in found:
        (key,) = tally([each])
        for title, after in each.fixes.items():
            again = opened.found(after, name, prove=False)
            assert tally(again)[key] < tally(found)[key], f"{title!r} does not clear {each.message!r}:\n{after}"
            assert broken(again) <= broken(found), f"{title!r} breaks the file:\n{after}"
    if any(each.fixes for each in found):
        buffer = opened.open(text, name)
        for each in fix_all(opened.workspace, [buffer], unsafe=True).layers.values():
            opened.workspace.put(each.draft)
        buffer = opened.workspace.analyze(buffer.path).buffer
        left = [each.message for each in opened.describe(buffer) if each.fixes]
        assert not left, f"the fixes do not converge: {left}\n{buffer.document.text}"
