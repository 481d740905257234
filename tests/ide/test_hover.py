from dataclasses import replace

import pytest

from newton_lsp.ide.hover import hover
from newton_lsp.ide.markup import Code, Paragraph, UsdaBlock, prose, render
from newton_lsp.model.report import Body, Deformable, IndexRange, Report, Totals
from tests.harness import findings, snapshot_at
from tests.ide.accepting import unchecked

ARM = """
    def Xform "robot" (prepend apiSchemas = ["PhysicsArticulationRootAPI"])
    {
        def Xform "base" (prepend apiSchemas = ["PhysicsRigidBodyAPI"]) {}
        def Xform "arm" (prepend apiSchemas = ["PhysicsRigidBodyAPI"])
        {
            def Cube "box" (prepend apiSchemas = ["PhysicsCollisionAPI"]) {}
        }
        def PhysicsRevoluteJoint "elbow" (prepend apiSchemas = ["PhysxJointAPI", "PhysicsDriveAPI:angular"])
        {
            rel physics:body0 = </robot/base>
            rel physics:body1 = </robot/arm>
            LINES
        }
    }
"""
CENTIMETRES = "#usda 1.0\n(metersPerUnit = 0.01)\n"


def joint(*lines):
    return ARM.replace("LINES", "; ".join(lines))


def text_at(snapshot, offset, markdown=False):
    found = hover(snapshot, offset)
    return found and render(found.blocks, markdown)


def hovered(source, markdown=False, **settings):
    with snapshot_at(source, **settings) as (snapshot, offset):
        return text_at(snapshot, offset, markdown)


def test_an_attribute():
    text = hovered(joint("float physics:break$0Torque = 5"), markdown=True)
    assert text.startswith("```usd\nfloat physics:breakTorque\n```\n\n**5 N·m**\n\n")
    assert text.endswith(
        "- Default: `inf`\n- Unit: N·m\n- Range: at least 0\n- `inf`: unbreakable\n"
        "- Read by PhysX, not by Newton\n- Declared by `PhysicsJoint`"
    )


@pytest.mark.parametrize(
    ("source", "words"),
    [
        (joint("float physics:lowerLimit = -4$05"), "-45 deg (-0.7854 rad)"),
        (joint("float physics:lower$0Limit = -inf"), "-inf (no limit)"),
        (joint("float drive:angular:physics:stiff$0ness = 1000"), "1000 N·m/deg (57300 N·m/rad)"),
        (
            CENTIMETRES + 'def PhysicsJoint "j" { point3f physics:local$0Pos0 = (0, 5, 0); }',
            "(0, 5, 0) cm ((0, 0.05, 0) m)",
        ),
        (CENTIMETRES + 'def Cube "c" { float physics:den$0sity = 0.001; }', "0.001 kg/cm³ (1000 kg/m³)"),
        ('def Cube "c" { float physics:ma$0ss = 1; }', "This prim does not have PhysicsMassAPI, which declares it"),
        ('def Mesh "m" { float newton:contact$0Gap = 1; }', "-inf: the engine's default (do not write it"),
        (
            'def Mesh "m" { float newton:contact$0_ke = 1; }',
            "Use newton:contactStiffness on the bound physics material",
        ),
        ('def Mesh "m" { point3f[] points = [(0, 0, 0), $0(1, 1, 1)]; }', "2 elements"),
        ('def Mesh "m" { string[] mine = ["a$0"]; }', "1 element"),
        ('def Mesh "m" { float mi$0ne.timeSamples = { 0: 1, 1: 2 }; }', "2 time samples"),
        (joint().replace("PhysicsDrive", "Physics$0Drive"), "float drive:angular:physics:maxForce = inf"),
        (joint().replace("PhysicsRev", "Physics$0Rev"), 'uniform token physics:axis = "X"'),
        ("#usda 1.0\n(meters$0PerUnit = 1)\n", "Default: 0.01"),
    ],
)
def test_says(source, words):
    assert words in hovered(source)


@pytest.mark.parametrize("line", ["float mi$0ne = 1", "# physics:a$0xis", "$0 ", "rel a = </no$0where>"])
def test_silent(line):
    assert hovered(joint(line)) is None


def test_the_value_and_its_source_for_each_engine():
    source = joint("float physxJoint:maxJoint$0Velocity = inf", "float newton:velocityLimit = 90")
    text = hovered(source, target="both")
    assert "Newton imports 90 deg/s (1.571 rad/s) from newton:velocityLimit" in text
    assert (
        "PhysX uses 90 deg/s (1.571 rad/s) from newton:velocityLimit, "
        "because inf in physxJoint:maxJointVelocity counts as no opinion"
    ) in text
    assert "Newton uses" not in hovered(source, target="physx")


def test_the_settings_and_the_articulation_count():
    source = joint("float physxJoint:arma$0ture = 2")
    assert "PhysX uses 2 kg·m² from physxJoint:armature\n" in hovered(source)
    assert "PhysX uses 0 kg·m², because PhysX 0.7 no longer has" in hovered(source, physx_version="0.7")
    assert "not part of an articulation" in hovered(source.replace("PhysicsArticulationRootAPI", "MyAPI"))
    assert "Newton does not read it" in hovered(joint("float physics:break$0Force = 2"), target="newton")


def test_an_invalid_value_is_left_out_as_it_is_by_the_rules():
    source = """
        def Xform "door" (prepend apiSchemas = ["PhysicsArticulationRootAPI"])
        {
            def Cube "leaf" (prepend apiSchemas = ["PhysicsRigidBodyAPI"]) {}
            def Cube "frame" (prepend apiSchemas = ["PhysicsRigidBodyAPI"]) {}
            def PhysicsRevoluteJoint "hinge" (prepend apiSchemas = ["PhysxJointAPI", "PhysxJointAxisAPI:angular"])
            {
                rel physics:body0 = </door/frame>
                rel physics:body1 = </door/leaf>
                float physxJointAxis:angular:arma$0ture = -5
                float physxJoint:armature = 90
            }
        }
    """
    text = hovered(source, target="physx")
    assert "uses -5" not in text
    assert "Without the invalid physxJointAxis:angular:armature, PhysX uses 90 kg·m²" in text
    (found,) = findings(source.replace("$0", ""), select="PHYSX", target="physx")
    assert found.code == "PHYSX.JT.001"
    assert "at least 0 (0 means the same as not set), or PhysX ignores it" in found.message


def test_newton_keeps_an_invalid_value():
    text = hovered(joint("float newton:arma$0ture = -1"), target="newton")
    assert "Newton uses -1 kg·m² from newton:armature" in text


def test_a_name_that_several_schemas_declare_has_the_schema_that_the_rules_use():
    source = 'def Xform "a" { float newton:velocity$0Limit = -1; }'
    assert "Declared by NewtonJointAPI" in hovered(source)
    assert {found.code for found in findings(source.replace("$0", ""), select="NEWTON")} == {"NEWTON.DJ.002"}


def test_axes_that_differ_are_told_apart():
    source = joint("float newton:arma$0ture = 1", "float physxJointAxis:rotY:armature = 2")
    source = source.replace("Revolute", "Spherical").replace("PhysxJointAPI", "PhysxJointAxisAPI:rotY")
    text = hovered(source, target="physx")
    assert "PhysX uses 1 kg·m² on rotX, rotZ from newton:armature" in text
    assert "PhysX uses 2 kg·m² on rotY from physxJointAxis:rotY:armature" in text


def test_the_contact_threshold_on_a_centimetre_stage():
    source = (
        CENTIMETRES + 'def "a" (apiSchemas = ["PhysxContactReportAPI"]) { float physxContactReport:threshold = $01; }'
    )
    words = "PhysX uses 100 kg·cm/s² (1 N) on this centimetre stage, because exactly 1 counts as not authored"
    with snapshot_at(source) as (snapshot, offset):
        assert words in text_at(snapshot, offset)
        assert words in text_at(unchecked(snapshot), offset)


def test_a_value_that_a_stronger_layer_overrides():
    source = joint("float newton:arma$0ture = 1")
    files = {
        "main.usda": source.replace("$0", ""),
        "tuning.usda": '#usda 1.0\nover "robot"\n{\nover "elbow"\n{\nfloat newton:armature = 3\n}\n}\n',
        "scene.usda": "#usda 1.0\n(metersPerUnit = 1; subLayers = [@tuning.usda@, @main.usda@])\n",
    }
    text = hovered(source, files=files, target="newton")
    assert "1 kg·m²\n\nOverridden by tuning.usda line 6 with 3 kg·m²\n\nNewton uses 3 kg·m²" in text


def test_the_newest_text_counts_before_it_is_checked():
    with snapshot_at(joint("float newton:armature = $01"), target="newton") as (snapshot, offset):
        document, _ = snapshot.document.edit(offset, offset, "4")
        assert "Newton uses 41 kg·m²" in text_at(replace(snapshot, document=document), offset)


def test_a_prim_and_a_path_to_it():
    assert hovered(joint().replace('"box"', '"b$0ox"')) == (
        "Cube </robot/arm/box>\n\n- APIs: PhysicsCollisionAPI\n- Body: /robot/arm\n- Articulation: /robot"
    )
    assert hovered(joint("rel mine = <../a$0rm>")).startswith("Xform </robot/arm>\n")


def test_an_over_shows_the_composed_prim():
    source = '#usda 1.0\n(subLayers = [@arm.usda@])\nover "ro$0bot" (prepend apiSchemas = ["MyAPI"]) {}\n'
    assert hovered(source, files={"arm.usda": joint()}) == (
        "Xform </robot>\n\n- APIs: MyAPI, PhysicsArticulationRootAPI\n- Layers, strongest first: main.usda, arm.usda"
    )


def test_the_models_mass_and_deformable_record():
    arm = Body("arm", -1, "/robot/arm", None, 2.5, kinematic=False)
    cloth = Deformable("box", -1, "/robot/arm/box", None, "surface", 0, {"particles": IndexRange(0, 4)})
    model = Report("cpu", "1.9", 0, False, Totals(1, 0, 2.5), (arm,), (), (), (), (), (cloth,), ())
    with snapshot_at(joint()) as (snapshot, _):
        snapshot, text = replace(snapshot, model=model), str(snapshot.document.text)
    assert "Newton model: a body of 2.5 kg" in text_at(snapshot, text.index('"arm"'))
    assert "Newton model: surface 0 · particles [0, 4)" in text_at(snapshot, text.index('"box"'))


def test_every_place_gets_an_answer():
    source = CENTIMETRES.replace("0.01", "-1") + joint("float newton:damping = nan", "rel a = [<>, </>, <.b>]", "x =")
    with snapshot_at(source) as (snapshot, _):
        for each in (snapshot, unchecked(snapshot)):
            answers = {offset: hover(each, offset) for offset in range(len(each.document.text) + 1)}
            assert all(found.span.start <= at <= found.span.end for at, found in answers.items() if found)


@pytest.mark.parametrize(
    ("block", "markdown"),
    [
        (Paragraph(["[a](b) <img> *c* _d_ e_f.usda"]), r"\[a\](b) \<img> \*c\* \_d\_ e_f.usda"),
        (Paragraph(["# a\nhttps://b $(zap)"]), r"\# a https\://b \$(zap)"),
        (Paragraph([Code("a`b\n# c")]), "`` a`b # c ``"),
        (UsdaBlock(["```\n[a](b)"]), "````usd\n``` [a](b)\n````"),
        (prose("`a` is mass * size <2")[0], r"`a` is mass * size \<2"),
    ],
)
def test_text_stays_text(block, markdown):
    assert render([block], markdown=True) == markdown


def test_it_names_the_solver_and_what_that_ignores():
    source = joint("float newton:velocity$0Limit = 20")
    assert "SolverMuJoCo (assumed) ignores it, so nothing limits the joint's speed" in hovered(source, target="newton")
    in_steel = hovered(source, target="newton", solver="steel")
    assert "Newton uses 20 deg/s" in in_steel
    assert "SolverSteel simulates it only with enable_joint_velocity_limits=True" in in_steel
    named = 'def PhysicsScene "scene" (prepend apiSchemas = ["NewtonXpbdSceneAPI"]) {}\n'
    assert "SolverXPBD ignores it" in hovered(named + joint("float newton:arma$0ture = 1"))


def test_the_order_of_the_resolvers_decides_and_the_winner_says_what_it_overrides():
    source = joint("uniform double mjc:arma$0ture = 0.01", "float physxJoint:armature = 0.5")
    text = hovered(source, target="newton")
    assert "uses 0.01 kg·m² from mjc:armature, because it takes precedence over physxJoint:armature" in text
    assert "mjc:armature is read only with SchemaResolverMjc, which is not Newton's default" in text
    assert "uses 0.5 kg·m²" in hovered(source, target="newton", newton_resolvers=["physx", "mujoco"])
    assert "leaves out SchemaResolverMjc" in hovered(source, target="newton", newton_resolvers=["newton"])


def test_rivals_on_a_collider():
    source = """
        def Cube "box" (prepend apiSchemas = ["NewtonCollisionAPI", "PhysxCollisionAPI"])
        {
            float newton:contactMargin = 0.01
            float physxCollision:restOffset = 0.02
        }
    """
    winner, loser = (hovered(source.replace(word, word + "$0"), target="newton") for word in ("contactMar", "restOff"))
    assert "In Newton it takes precedence over physxCollision:restOffset" in winner
    assert "Newton uses newton:contactMargin in its place" in loser


def test_newton_takes_an_armature_as_written_and_gives_a_distance_joint_none():
    source = '#usda 1.0\ndef PhysicsRevoluteJoint "j" {\n    float newton:arma$0ture = 0.02\n}\n'
    assert "Newton uses 0.02 kg·m² from newton:armature, as written" in hovered(source, target="newton")
    distance = hovered(source.replace("Revolute", "Distance"), target="newton")
    assert "Newton uses 0 kg, because a PhysicsDistanceJoint gets no armature" in distance
