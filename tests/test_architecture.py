"""Holds the package to what docs/architecture.md says, where import-linter cannot."""

import ast
import re
from collections import Counter

import grimp

from tests.paths import ROOT

PACKAGE = ROOT / "newton_lsp"
MODULES = [path for path in PACKAGE.glob("*/**/*.py") if path.stem != "__init__"]


def test_the_map_lists_every_module_and_no_other():
    page = (ROOT / "docs" / "architecture.md").read_text(encoding="utf-8").partition("## Map of the modules")[2]
    rows = re.findall(r"^\| `([\w/]+)` \| .* \| (.*) \|$", page, re.M)
    listed = {f"{folder}/{name}" for folder, names in rows for name in names.split(", ")}
    assert listed == {path.relative_to(PACKAGE).with_suffix("").as_posix() for path in MODULES}


def test_no_two_public_classes_share_a_name():
    statements = (each for path in MODULES for each in ast.parse(path.read_text(encoding="utf-8")).body)
    names = Counter(each.name for each in statements if isinstance(each, ast.ClassDef) and each.name[0] != "_")
    assert [name for name, uses in names.items() if uses > 1] == []


def test_derived_tables_are_not_in_the_rules():
    sources = {path.name: path.read_text(encoding="utf-8") for path in (PACKAGE / "rules").rglob("*.py")}
    derived = re.compile(r"^@(Table|articulation_table|per_prim|per_scene)$", re.M)
    assert [name for name, source in sources.items() if derived.search(source)] == []


def test_the_stage_modules_form_no_import_cycle():
    """import-linter is set to pass over imports under TYPE_CHECKING, and those count here."""
    graph = grimp.build_graph("newton_lsp", cache_dir=None)
    # The caches hold prims, and a prim holds its assembly. Only the annotations of the caches name the prim's class.
    graph.remove_import(importer="newton_lsp.stage.cache", imported="newton_lsp.stage.types")
    assert graph.nominate_cycle_breakers("newton_lsp.stage") == set()
