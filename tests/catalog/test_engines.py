"""The engine tables agree with the catalog, and a new table is all that a new engine needs."""

import json
import os
import shutil
import subprocess
import sys
from dataclasses import fields
from pathlib import Path
from typing import get_args

import pytest

import newton_lsp
from newton_lsp.base.data import DATA
from newton_lsp.catalog.engines import Behaviour, Engine, EngineTable, PrecedenceRow
from newton_lsp.catalog.entries import INSTANCE
from newton_lsp.catalog.imports import IgnoredRow, ImportRow
from newton_lsp.catalog.load import load_catalog
from newton_lsp.catalog.solvers import SOLVERS, Resolver, Solver
from newton_lsp.catalog.support_page import support_page
from newton_lsp.physics.target.precedence import Quantity
from tests.paths import ROOT


@pytest.mark.parametrize("engine", Engine)
def test_a_table_names_only_what_exists(engine):
    catalog, table = load_catalog(), engine.table
    for schema, names in table.reads.items():
        assert {name.replace("*", INSTANCE) for name in names} <= set(catalog.schemas[schema].properties)
    for name in (name for row in (*table.ignored, *engine.imports.values()) for name in row.attributes):
        assert catalog.declarations(name.replace("*", "rotX"))
    for row in engine.imports.values():
        assert {*row.ignored_by, *row.options, *(name for names in row.ignored_on.values() for name in names)} <= set(
            SOLVERS
        )
    for entry in table.ignored_instances:
        api, instance = entry.split(":")
        assert instance in catalog.schemas[api].instances
    for joint_type, axes in table.tuned_axes.items():
        assert tuple(axes) == catalog.schemas["PhysxJointAxisAPI"].joint_instances[joint_type]
    assert set(table.precedence) <= set(Quantity)
    for source in (source for sources in table.precedence.values() for source in sources):
        assert any(engine in prop.readers for prop in catalog.declarations(source.attribute.replace("*", "angular")))


def test_the_tables_and_the_code_know_the_same_behaviours():
    lists = (each for engine in Engine for each in (engine.table.behaviours, *engine.table.version_behaviours.values()))
    assert {behaviour for each in lists for behaviour in each} == set(get_args(Behaviour))


def test_the_readme_describes_every_key():
    readme = (DATA / "README.md").read_text(encoding="utf-8")
    keys = [field.name for table in (EngineTable, ImportRow, IgnoredRow, Solver, Resolver) for field in fields(table)]
    keys = {*keys, *PrecedenceRow._fields} - {"name", "quantity"}
    assert [key for key in keys if f"`{key}`" not in readme] == []


def test_the_support_matrix_is_current():
    assert (ROOT / "docs" / "reference" / "support.md").read_text(encoding="utf-8") == support_page(), "run `make docs`"


TOY_ENGINE = """
label = "Toy"
behaviours = ["refuses nested roots"]
reads = { PhysxJointAPI = ["physxJoint:armature"] }
precedence.armature = [{ attribute = "physxJoint:armature" }]
"""
NESTED_ROOTS = """#usda 1.0
def Xform "robot" (prepend apiSchemas = ["PhysicsArticulationRootAPI"])
{
    def Cube "base" (prepend apiSchemas = ["PhysicsRigidBodyAPI"]) {}
    def Cube "link" (prepend apiSchemas = ["PhysicsRigidBodyAPI"])
    {
        def Cube "rider" (prepend apiSchemas = ["PhysicsArticulationRootAPI", "PhysicsRigidBodyAPI"]) {}
    }
    def PhysicsRevoluteJoint "elbow" { rel physics:body0 = </robot/base>; rel physics:body1 = </robot/link>; }
}
"""
HOVERS = """
from tests.ide.test_hover import hovered, joint
print(hovered(joint("float newton:arma$0ture = 1", "float physxJoint:armature = 2"), target="both"))
print(hovered(joint("float physics:lower$0Limit = 1")))
print(hovered(joint("float newton:limit$0Damping = 1")))
"""


def test_a_third_engine_needs_only_a_table(tmp_path):
    root = Path(newton_lsp.__file__).parents[1]
    for folder in ("newton_lsp", "schemas"):
        shutil.copytree(root / folder, tmp_path / folder)
    (tmp_path / "schemas/engines/toy.toml").write_text(TOY_ENGINE)
    (tmp_path / "robot.usda").write_text(NESTED_ROOTS)

    def run(*arguments):
        environment = {**os.environ, "PYTHONPATH": os.pathsep.join([str(tmp_path), str(root)]), "PYTHONUTF8": "1"}
        command = [sys.executable, *arguments]
        result = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, check=False)
        assert not result.stderr
        return result.stdout.decode()

    found = json.loads(run("-m", "newton_lsp", "check", "robot.usda", "--target", "toy", "--output-format", "json"))
    assert any("Toy rejects nested roots" in each["message"] for each in found)
    hovers = run("-c", HOVERS)
    assert "Toy uses 2 kg·m² from physxJoint:armature" in hovers
    assert "Read by Newton and PhysX, not by Toy\n" in hovers
    assert "Read by Newton, PhysX and Toy\n" in hovers
    assert "Read by Newton, not by PhysX or Toy\n" in hovers
