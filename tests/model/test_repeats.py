"""A model finding is left out when a rule has said the same. Both come from the real checks."""

import json
import subprocess
import sys

import pytest

from newton_lsp.model.report import Request
from newton_lsp.workspace.model_repeats import without_repeats
from tests.harness import project
from tests.model.assets import (
    AB,
    B_INSIDE_A,
    BC,
    CA,
    CABLE,
    HARNESS,
    NEGATIVE_MASS,
    STRAY_INDEX,
    A,
    B,
    C,
    having,
    stage,
)
from tests.usda import body, joint, placed, prim

OLD_MATERIAL = """
def Material "rubber" (prepend apiSchemas = ["PhysicsCurvesDeformableMaterialAPI"]) {
    float physics:thickness = 0.02
}
"""
BOUND_CABLE = having(CABLE, "rel material:binding:physics = </W/rubber>", api="MaterialBindingAPI")
LOOP = stage(A, B, C, CA, AB, BC, root=True)
COLLIDER_ON_GROUP = """
def Xform "c" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsFilteredPairsAPI"]) {
    rel physics:filteredPairs = </W/a>
    def Xform "hull" (prepend apiSchemas = ["PhysicsCollisionAPI"]) {
        def Cube "box" {}
    }
}
"""

# Each asset with the model's code, and the code of the rule that makes it a repeat.
REPEATS = {
    "same value": (stage(body("a", "float newton:contact_ke = 100")), "MODEL.003", "NEWTON.DEP.101"),
    "mass": (stage(NEGATIVE_MASS), "MODEL.006", "PHYSICS.MAS.001"),
    "cubic cable": (stage(CABLE.replace("linear", "cubic")), "MODEL.004", "DEFORM.CURVE.001"),
    "weld apart": (stage(HARNESS.replace("indices1 = [2]", "indices1 = [4]")), "MODEL.003", "DEFORM.ATT.004"),
    "no root": (stage(A, B, AB), "MODEL.014", "NEWTON.BA.101"),
    "two roots": (stage(body("a", apis="ArticulationRoot"), B, AB, root=True), "MODEL.005", "PHYSICS.ART.003"),
    "loop": (LOOP, "MODEL.001", "PHYSICS.ART.001"),
    "joint to itself": (stage(A, joint("aa", "/W/a", "/W/a"), root=True), "MODEL.001", "PHYSICS.JT.004"),
    "units": (stage(A, metadata="metersPerUnit = 0.01"), "MODEL.003", "NEWTON.STG.101"),
    "old material": (stage(BOUND_CABLE, OLD_MATERIAL), "MODEL.003", "DEFORM.MAT.004"),
    "massless for want of a collider": (stage(A, COLLIDER_ON_GROUP), "MODEL.007", "PHYSICS.COL.004"),
    "unfiltered for want of a collider": (stage(A, COLLIDER_ON_GROUP), "MODEL.003", "PHYSICS.COL.004"),
    "mesh index": (stage(STRAY_INDEX), "MODEL.001", "PHYSICS.COL.003"),
    "reference": (stage(*(f'def "{x}" (references = @./gone.usda@) {{}}' for x in "yx")), "MODEL.001", "STAGE.001"),
    "related prim": (
        stage(body("a", "float physics:mass = 0.01\nfloat physics:density = 5", apis="Mass"), B, AB, root=True),
        "MODEL.009",
        "PHYSICS.MAS.004",
    ),
}

# Each asset with the model's code, and the code of a rule that is about something else.
DIFFERENT = {
    "other subject": (
        stage(A, body("b", placed((1, 0, 0)), "float physics:mass = -1", apis="Mass")),
        "MODEL.010",
        "PHYSICS.MAS.001",
    ),
    "other prim": (stage(NEGATIVE_MASS, prim("Xform", "f", apis="RigidBody")), "MODEL.007", "PHYSICS.MAS.001"),
    "other property": (
        stage(body("a", "float newton:contactGap = -0.01\ndouble size = -1")),
        "MODEL.003",
        "PHYSICS.COL.001",
    ),
    "importer's other subject": (
        stage(A, B, AB, joint("again", "/W/a", "/W/b", "uniform bool physics:excludeFromArticulation = 1"), root=True),
        "MODEL.003",
        "PHYSICS.JT.008",
    ),
    "failure beside a warning": (
        stage(having(STRAY_INDEX, "float physics:mas = 1")),
        "MODEL.001",
        "SCHEMA.001",
    ),
    "failure on another prim": (stage(NEGATIVE_MASS, STRAY_INDEX), "MODEL.001", "PHYSICS.MAS.001"),
}


def findings_of(modeler, text, model_code, rule_code):
    """Return the model's findings and the rules' findings that have these codes. Neither may be empty."""
    with project(target="newton") as opened:
        opened.write("main.usda", text)
        path = opened.open(text).path
        of_rules = [each for each in opened.workspace.analyses[path].result.findings if each.code == rule_code]
        of_model = [each for each in modeler.build(Request(path, path)).findings if each.code == model_code]
    assert of_model
    assert of_rules
    return of_model, of_rules


@pytest.mark.parametrize("name", REPEATS)
def test_a_repeat_is_left_out(modeler, name):
    assert without_repeats(*findings_of(modeler, *REPEATS[name])) == []


@pytest.mark.parametrize("name", DIFFERENT)
def test_anything_else_stays(modeler, name):
    of_model, of_rules = findings_of(modeler, *DIFFERENT[name])
    assert without_repeats(of_model, of_rules) == of_model


@pytest.mark.usefixtures("modeler")
def test_check_shows_only_what_the_rules_leave_unsaid(write, tmp_path):
    write(LOOP, "loop.usda")
    write(stage(A, B_INSIDE_A), "overlap.usda")
    flags = ["--model", "--target=newton", "--output-format=json"]
    run = subprocess.run([sys.executable, "-m", "newton_lsp", "check", *flags], cwd=tmp_path, capture_output=True)
    assert run.returncode == 1, run.stderr
    codes = [row["code"] for row in json.loads(run.stdout)]
    assert "PHYSICS.ART.001" in codes
    assert [code for code in codes if code.startswith("MODEL.")] == ["MODEL.010"]
