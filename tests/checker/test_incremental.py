"""After any sequence of edits, the findings and facts equal those of a fresh analysis."""

import os
import random
import re
from dataclasses import replace

import pytest

from newton_lsp.workspace.buffers import buffer_of
from newton_lsp.workspace.configuration import Configuration
from newton_lsp.workspace.workspace import Workspace
from tests.harness import layer, project
from tests.paths import ROOT
from tests.usda import driven_chain

ARM = (ROOT / "examples" / "arm.usda").read_text(encoding="utf-8")
LAYERED = layer("""
    def Xform "World" (variants = {string gains = "soft"}; prepend variantSets = "gains")
    {
        def Xform "Left" (prepend references = @./arm.usda@</World/Arm>)
        {
            over "Elbow" (prepend inherits = </Tuning>)
            {
                float newton:damping = 2
            }
            over "Fore"
            {
                uniform float newton:sdfNarrowBandInner = -0.2
            }
        }
        def Xform "Right" (instanceable = true; prepend references = @./arm.usda@</World/Arm>)
        {
            double3 xformOp:translate = (2, 0, 0)
            uniform token[] xformOpOrder = ["xformOp:translate"]
        }
        def Material "Rubber" (prepend apiSchemas = ["PhysicsMaterialAPI"])
        {
            float physics:density = 1000
        }
        variantSet "gains" = {
            "soft" {
                over "Left"
                {
                    over "Shoulder"
                    {
                        float newton:armature = 0.3
                    }
                }
            }
            "stiff" {
                over "Left"
                {
                    over "Shoulder"
                    {
                        float newton:armature = 0.7
                    }
                }
            }
        }
    }
    class "Tuning"
    {
        float newton:friction = 0.5
    }
""")
LINES = [
    "float newton:armature = -1",
    "float newton:armatrue = 1",
    "float physics:density = 3",
    "float physxJoint:armature = 0.1",
    "uniform bool physics:excludeFromArticulation = 1",
    "bool physics:jointEnabled = 0",
    "bool physics:kinematicEnabled = 1",
    "rel physics:body0 = </World/Arm/Fore>",
    "rel material:binding:physics = </World/Rubber>",
    "uniform float newton:sdfNarrowBandOuter = -0.5",
    "bool newton:hydroelasticEnabled = 1",
    'def Cube "Extra" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI"]) {\n}',
    'def PhysicsFixedJoint "Weld" {\nrel physics:body0 = </World/Arm/Base>\nrel physics:body1 = </World/Arm/Fore>\n}',
    'def Material "Rubber" {\n}',
    'def Xform "Open" {',
    'def Xform "Gone" (prepend apiSchemas = ["PhysicsRigidBodyAPI"]) {\n}',
    'reorder nameChildren = ["Fore", "Elbow", "Base"]',
    'def "Other" (references = @./gone.usda@) {\n}',
    'over "Elbow" (active = false) {\n}',
    "float newton:da",
]
APIS = ["PhysicsArticulationRootAPI", "PhysicsRigidBodyAPI", "PhysxJointAPI", "PhysxContactReportAPI", "PhysxSceneAPI"]
REWRITES = [
    (r"(?<![\w.])-?\d+\.?\d*", ["-1", "0", "0.37", "250", "inf", "3.14159"]),
    (r'(?<=")(Physics|Newton)\w+API', APIS),
    (r"(?<=/)(Base|Upper|Fore)\b", ["Base", "Upper", "Fore", "Gone"]),
    (r'(?<=")(Base|Upper|Fore|soft|stiff)(?=")', ["Base", "Fore", "Gone", "soft", "stiff"]),
    (r"(?<=def )\w+", ["Xform", "Sphere", "PhysicsPrismaticJoint"]),
    (r"(?m)^ +(float|rel|double|uniform|point)\w* .*\n", [""]),
    (r"(?m)(?<=[{}])\n", [f"\n{line}\n" for line in LINES]),
    (r"[{}]", [""]),
    (r"(?s).", ["", "", '"', "(", "x"]),
]


LIMBS = ("left", "middle", "right")
# The drives are close to diverging, so that one joint can change the others' findings.
TUNING = "float newton:armature = 0.001", "bool physics:jointEnabled = 1"
FLEET = layer("".join(driven_chain(name, 250, *TUNING) for name in LIMBS))
FLEET_LINES = [
    'def Cube "extra" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI"]) {\n}',
    'def PhysicsFixedJoint "tie" {\nrel physics:body0 = </left/link2>\nrel physics:body1 = </right/link1>\n}',
    'def Xform "link3" {\n}',
    'reorder nameChildren = ["link2", "joint1", "base"]',
    "uniform bool physics:excludeFromArticulation = 1",
    "bool physics:rigidBodyEnabled = 0",
]
FLEET_REWRITES = [
    (r"(?<== )\d+\.?\d*", ["-1", "0", "1", "0.0001", "5e6", "inf"]),
    (r"(?<== )\d+\.?\d*", ["0", "1", "3"]),
    (r"(?<=/)(base|link\d)(?=>)", ["base", "link0", "link1", "link2", "link3"]),
    (r"(?<=</)(left|middle|right)", LIMBS),
    (r'(?<=")(link\d|joint\d|middle)(?=")', ["link0", "link3", "joint9", "apart"]),
    (r'(?<=")Physics\w+API', ["PhysicsArticulationRootAPI", "PhysicsRigidBodyAPI", "PhysicsMassAPI"]),
    (r"(?m)(?<=[{}])\n", [f"\n{line}\n" for line in FLEET_LINES]),
]


@pytest.fixture(scope="module")
def fresh():
    workspace = Workspace(Configuration(), with_facts=True)
    yield workspace
    workspace.close()


def outcome(workspace, path):
    analysis = workspace.analyze(path)
    found = [replace(each, notes=[note[2:] for note in each.notes]) for each in workspace.diagnostics(analysis.buffer)]
    return {*map(repr, found), *map(repr, analysis.composition.prims.items()), *analysis.composition.paths.items()}


def random_edit(chance, text, undo, rewrites):
    if undo and chance.random() < 0.3:
        return undo.pop()
    pattern, replacements = chance.choice(rewrites)
    match = chance.choice(list(re.compile(pattern).finditer(text, 10)) or [re.search("$", text)])
    new = chance.choice(replacements)
    undo.append((match.start(), match.start() + len(new), match[0]))
    return match.start(), match.end(), new


SCENES = {
    "arm": ({"arm.usda": ARM}, REWRITES),
    "layers": ({"arm.usda": ARM, "main.usda": LAYERED}, REWRITES),
    "fleet": ({"fleet.usda": FLEET}, FLEET_REWRITES),
}


@pytest.mark.parametrize("scene", SCENES)
@pytest.mark.parametrize("seed", range(int(os.environ.get("NEWTON_LSP_SEEDS", "4"))))
def test_edits_give_what_a_fresh_analysis_gives(seed, scene, fresh):
    chance = random.Random(f"{scene} {seed}")
    texts, rewrites = SCENES[scene]
    with project(files=texts, target=chance.choice(["auto", "both"])) as opened:
        workspace = opened.workspace
        fresh.configuration = workspace.configuration
        buffers = {name: opened.open(text, name) for name, text in texts.items()}
        undo = {name: [] for name in texts}
        for _ in range(30):
            for _ in range(chance.choice([1, 1, 1, 3])):
                name = chance.choice(list(texts))
                document = buffers[name].document
                document, patches = document.edit(*random_edit(chance, str(document.text), undo[name], rewrites))
                buffers[name] = replace(buffers[name], document=document)
                workspace.put(buffers[name], patches)
            for buffer in buffers.values():
                fresh.put(buffer_of(buffer.path, str(buffer.document.text)))
            for buffer in buffers.values():
                edited = outcome(workspace, buffer.path)
                assert edited == outcome(fresh, buffer.path)
                assert "TOOL.001" not in str(edited) and "TOOL.002" not in str(edited)
        for buffer in buffers.values():
            fresh.remove(buffer.path)


@pytest.mark.parametrize("arc", ["references = </Parts/Knee>", "inherits = </Parts/Knee>"])
def test_pasting_over_a_whole_prim_reaches_the_prims_whose_arcs_lead_into_it(arc):
    parts = 'class "Parts"\n{{\n    def "Knee"\n    {{\n        float newton:armature = {}\n    }}\n}}{}\n'
    old, new = parts.format(1, ""), parts.format(2, " # pasted").replace("class", "class ")
    text = layer(f'def PhysicsRevoluteJoint "knee" ({arc})\n{{\n}}\n') + old
    with project() as opened:
        buffer = opened.open(text)
        document, patches = buffer.document.edit(text.index(old), len(text), new)
        assert [patch.children for patch in patches] == [("Parts",)]
        opened.workspace.put(replace(buffer, document=document), patches)
        assert opened.workspace.analyze(buffer.path).composition.prims["/knee"].values == {"newton:armature": 2}


TRIM_OFTEN = """
import newton_lsp.workers.checker.runner as runner
runner._MANY_PRIMS = 2
"""


def test_a_scene_that_keeps_few_of_its_results_gives_the_same(fresh):
    with project() as opened:
        opened.workspace.worker.call("builtins:exec", TRIM_OFTEN, {})
    try:
        test_edits_give_what_a_fresh_analysis_gives(0, "fleet", fresh)
    finally:
        opened.workspace.worker.stop()


def test_a_value_edit_rechecks_only_the_prim_and_its_readers():
    with project() as opened:
        buffer = opened.open(ARM)
        revision = opened.workspace.analyses[buffer.path].result.revision
        before = dict(opened.workspace.analyses[buffer.path].composition.prims)
        start = ARM.index("0.02")
        document, patches = buffer.document.edit(start, start + 4, "-3")
        opened.workspace.put(replace(buffer, document=document), patches)
        composition = opened.workspace.analyze(buffer.path).composition
        assert composition.revision == revision._replace(tick=revision.tick + 1)
        assert [path for path in before if composition.prims[path] is not before[path]] == ["/World/Arm/Shoulder"]


def test_a_shared_table_that_raises_after_an_edit_costs_only_the_rules_that_read_it():
    plant = (
        "from newton_lsp.physics.mechanisms.mechanism import joints; compute = joints.compute\n"
        "def failing(assembly):\n"
        "    shoulder = assembly.prims[0].scene.prim('/World/Arm/Shoulder')\n"
        "    return 1 / shoulder.number('newton:velocityLimit') and compute(assembly)\n"
        "joints.compute = failing"
    )
    with project() as opened:
        opened.workspace.worker.call("builtins:exec", plant, {})
        try:
            buffer = opened.open(ARM)
            at_first, codes = {each.code for each in opened.describe(buffer)}, []
            for old, new in (("= 180", "=   0"), ("=   0", "= 180")):
                start = str(buffer.document.text).index(old)
                document, patches = buffer.document.edit(start, start + len(old), new)
                buffer = replace(buffer, document=document)
                opened.workspace.put(buffer, patches)
                opened.workspace.analyze(buffer.path)
                codes.append({each.code for each in opened.describe(buffer)})
        finally:
            opened.workspace.worker.stop()
    assert codes == [{"TOOL.002", "NEWTON.DJ.002"}, at_first]
