"""Every composition error that OpenUSD has for a stage reaches a finding, on the line that causes it."""

import random

import pytest
from pxr import Usd

from tests.harness import expect, findings, layer, project

BROKEN = "# broken"
# Each is the metadata of a prim. `{me}` is the prim's own path.
MISTAKES = [
    "references = @./absent.usda@",
    "references = @./absent.usda@</Geometries/link>",
    "payload = @./absent.usda@",
    'references = @`"./${{ABSENT}}.usda"`@',
    'references = @`"./${{LEAF"`@',
    "references = @`${{UNSET}}`@",
    'references = @`"./${{LEAF}}.usda"`@</Nope>',
    "references = @./leaf.usda@</Nope>",
    "references = @./leaf.usda@ (scale = 0)",
    "references = @./bare.usda@",
    "references = </Nope>",
    "references = <{me}/below>",
    "inherits = <{me}/below>",
    'variantSets = "v"; variants = {{string v = "`${{UNSET}}`"}}',
]
LAYER_MISTAKES = [
    "subLayers = [@./absent.usda@]",
    'subLayers = [@`"./${ABSENT}.usda"`@]',
    'subLayers = [@`"${`@]',
    "subLayers = [@./leaf.usda@ (scale = 0)]",
    "relocates = {</Top>: </Moved>}",
]
VARIABLES = 'expressionVariables = {string ABSENT = "absent"; string LEAF = "leaf"; string NEXT = "layer"}'
FIXED = {"leaf.usda": 'def Xform "Leaf" {}', "bare.usda": '#usda 1.0\ndef Xform "Bare" {}'}


def asset(seed):
    """Return a chain of layers, each of which refers to the next in a random way. The last has one mistake."""
    rng = random.Random(seed)
    depth = rng.randrange(4)
    files = {}
    for index in range(depth + 1):
        header, top, inner = VARIABLES if index == 0 else "", "", ""
        if index < depth:
            path = rng.choice([f"./layer{index + 1}.usda", f'`"./${{NEXT}}{index + 1}.usda"`'])
            arc = f"{rng.choice(['references', 'payload'])} = @{path}@{rng.choice(['', '</Top/inner>'])}"
            inner = f"{arc}; instanceable = {rng.choice(['true', 'false'])}"
        elif rng.random() < 0.25:
            header += f"\n{rng.choice(LAYER_MISTAKES)}  {BROKEN}"
        elif rng.random() < 0.3:
            top = f"{rng.choice(MISTAKES).format(me='/Top')}  {BROKEN}"
        else:
            inner = f"{rng.choice(MISTAKES).format(me='/Top/inner')}  {BROKEN}"
        files[f"layer{index}.usda"] = (
            f'#usda 1.0\n(\ndefaultPrim = "Top"\n{header}\n)\n'
            f'def Xform "Top" (\n{top}\n) {{\ndef Xform "inner" (\n{inner}\n) {{\n}}\n}}\n'
        )
    return files


@pytest.mark.parametrize("seed", range(120))
def test_a_composition_error_is_one_finding_at_its_cause(seed):
    files = asset(seed)
    with project(files | FIXED, select="STAGE.001 STAGE.002") as opened:
        errors = Usd.Stage.Open(str(opened.folder / "layer0.usda")).GetCompositionErrors()
        found = opened.found(files["layer0.usda"], "layer0.usda")
    assert bool(found) == bool(errors)
    name, text = list(files.items())[-1]
    line = next(index for index, each in enumerate(text.split("\n")) if BROKEN in each)
    for each in found:
        assert each.severity == "error"
        is_own = name == "layer0.usda"
        assert each.line == line if is_own else each.message.startswith(f"{name}:{line + 1}: "), each.message
    assert len(found) <= 1, [each.message for each in found]


def test_an_expression_is_named_with_the_file_that_it_stands_for():
    expect("""
        #usda 1.0
        (expressionVariables = {string TOOL = "drill"})
        def "tool" (references = @`"./${TOOL}.usda"`@) {}  # expect: error STAGE.001 which is drill.usda, does not exist
    """)


def test_a_layer_behind_an_expression_is_checked():
    source = """
        #usda 1.0
        (expressionVariables = {string TOOL = "drill"})
        def "tool" (references = @`"./${TOOL}.usda"`@) {}
    """
    drill = 'def Cube "drill" (prepend apiSchemas = ["PhysicsMassAPI"]) {\nfloat physics:mass = -1\n}'
    (found,) = findings(source, files={"drill.usda": drill})
    assert found.message.startswith("drill.usda:4: physics:mass")


def test_an_error_in_a_prototype_hides_nothing_on_the_other_prims():
    parts = layer('def Scope "Instances" {\ndef Xform "link" (references = @./absent.usda@) {}\n}')
    expect(
        """
        def Xform "robot" {
            def "mesh" (instanceable = true; references = @./parts.usda@</Instances/link>) {}  # expect: error STAGE.001
            def PhysicsFixedJoint "weld" {
                rel physics:body1 = </robot/nothing>  # expect: error PHYSICS.JT.002
            }
        }
        """,
        files={"parts.usda": parts},
    )
