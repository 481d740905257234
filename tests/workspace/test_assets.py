"""Assets made of layers: where a layer is judged, and where its faults show."""

from pxr import Sdf

from newton_lsp.stage.layers import Layers, compose
from tests.harness import expect, findings, layer, project

SELECT = "NEWTON.DJ.002 SCHEMA"
BAD_JOINT = 'def PhysicsRevoluteJoint "joint" {\n    float newton:armature = -1\n}\n'
TUNING = '#usda 1.0\nover "robot" {\n over "part" {\n  float newton:armature = 1\n }\n}\n'


def robot(part_type, tuning="./payload/tuning.usda"):
    return f'#usda 1.0\n(subLayers = [@{tuning}@])\ndef "robot" {{\n def {part_type} "part" {{}}\n}}\n'


def crate(path, text):
    source = Sdf.Layer.CreateAnonymous(".usda")
    source.ImportFromString(layer(text))
    source.Export(str(path))


def messages(source, name, **settings):
    return [each.message for each in findings(source, name, select=SELECT, **settings)]


def test_a_layer_is_judged_inside_the_asset_that_includes_it_however_deep():
    files = {
        "robot.usda": robot("Xform", "./payload/contents.usda"),
        "payload/contents.usda": "#usda 1.0\n(subLayers = [@./tuning.usda@])\n",
    }
    assert "is on an Xform" in messages(TUNING, "payload/tuning.usda", files=files)[0]
    assert messages(TUNING, "payload/tuning.usda") == []


def test_the_nearest_includer_wins_then_the_first_by_name_unless_roots_decides():
    name = "payload/tuning.usda"
    files = {"a.usda": robot("Cube"), "b.usda": robot("Sphere")}
    assert "a Cube" in messages(TUNING, name, files=files)[0]
    assert "a Sphere" in messages(TUNING, name, files=files, roots=["b.usda"])[0]
    files["payload/z.usda"] = robot("Cone", "./tuning.usda")
    assert "a Cone" in messages(TUNING, name, files=files)[0]


def test_a_mention_in_a_comment_is_no_includer():
    files = {"a.usda": "#usda 1.0\n# once had @./robot.usda@\n", "robot.usda": robot("Cube")}
    assert "a Cube" in messages(TUNING, "payload/tuning.usda", files=files)[0]


def test_an_arc_that_is_commented_out_does_not_hide_the_true_includer():
    files = {"a.usda": "#usda 1.0\n(subLayers = [\n  # @./payload/tuning.usda@\n])\n", "robot.usda": robot("Cube")}
    assert "a Cube" in messages(TUNING, "payload/tuning.usda", files=files)[0]


def test_a_second_open_asset_shows_only_the_faults_that_the_open_layer_does_not():
    tuning = TUNING.replace("= 1", "= 1\n  float newton:frictoin = 1")
    files = {"a.usda": robot("PhysicsRevoluteJoint"), "b.usda": robot("Cube"), "payload/tuning.usda": tuning}
    with project(files=files, select=SELECT) as opened:
        assert [each.text for each in opened.found(tuning, "payload/tuning.usda")] == ["newton:frictoin"]
        assert opened.found(files["a.usda"], "a.usda") == []
        (found,) = opened.found(files["b.usda"], "b.usda")
    assert "is on a Cube" in found.message


def test_a_binary_layer_that_an_editor_shows_as_text_is_still_read_from_its_file():
    with project(select=SELECT) as opened:
        crate(opened.folder / "joint.usd", BAD_JOINT)
        (found,) = opened.found((opened.folder / "joint.usd").read_text(encoding="latin-1"), "joint.usd")
    assert found.code == "NEWTON.DJ.002"


def test_a_binary_layer_can_be_the_includer_and_shows_its_faults_at_the_arc():
    with project(select=SELECT) as opened:
        crate(opened.folder / "robot.usdc", robot("Cube", "./tuning.usda"))
        crate(opened.folder / "joint.usdc", BAD_JOINT)
        assert "a Cube" in opened.found(TUNING, "tuning.usda")[0].message
        (found,) = opened.found(layer('def "a" (references = @./joint.usdc@) {}'))
    assert found.text == "@./joint.usdc@"
    assert found.message.startswith("joint.usdc </joint.newton:armature>: newton:armature is -1")


def test_a_fault_shows_once_however_many_prims_share_it():
    source = """
        def "a" (references = @./joint.usda@; instanceable = true) {}  # expect: error NEWTON.DJ.002 joint.usda:4:
        def "b" (references = @./joint.usda@; instanceable = true) {}
        def PhysicsRevoluteJoint "c" (inherits = </tuned>) {}
        def PhysicsRevoluteJoint "d" (inherits = </tuned>) {}
        class "tuned" {
            float newton:damping = -1  # expect: error NEWTON.DJ.002
        }
    """
    at_arc, _ = expect(source, files={"joint.usda": BAD_JOINT}, select=SELECT)
    (note,) = at_arc.diagnostic.notes
    assert (note.document.text.slice(*note.span), at_arc.fixes) == ("-1", {})


def test_values_are_checked_wherever_they_are_written():
    source = """
        def PhysicsRevoluteJoint "used" (variants = {string a = "x"}; variantSets = "a") {
            float newton:armature = 1
            variantSet "a" = {
                "x" {
                    float newton:armature = -1  # expect: error NEWTON.DJ.002
                }
                "y" (variantSets = "b") {
                    float physxJoint:armature = 1  # expect: warning SCHEMA.007 (with variant a = "y")
                    variantSet "b" = {
                        "deep" {
                            float newton:damping = -1  # expect: error NEWTON.DJ.002 a = "y", b = "deep"
                        }
                    }
                }
            }
            def "off" (active = false) {
                def PhysicsRevoluteJoint "hidden" {
                    float newton:friction = -1  # expect: error NEWTON.DJ.002
                }
            }
        }
        def PhysicsRevoluteJoint "not_referenced" {
            float newton:friction = -2  # expect: error NEWTON.DJ.002
        }
    """
    expect(source, select=SELECT)
    instancer = 'def "w" (instanceable = true; references = @./mid.usda@) {}'
    mid = 'def "mid" {\n def "j" (references = @./main.usda@) {}\n}'
    expect(source, files={"a.usda": instancer, "mid.usda": mid}, select=SELECT)


def test_a_buffer_stands_in_for_its_file_through_a_symbolic_link():
    with project(files={"robot.usda": robot("Cube"), "elsewhere/tuning.usda": "#usda 1.0\n"}, select=SELECT) as opened:
        (opened.folder / "payload").symlink_to("elsewhere")
        opened.open(robot("Cube"), "robot.usda")
        opened.open(TUNING, "elsewhere/tuning.usda")
        root = opened.open(robot("Cube"), "robot.usda")
        assert opened.workspace.analyses[root.path].composition.prims["/robot/part"].values == {"newton:armature": 1}


def test_a_broken_statement_hides_only_what_depends_on_it():
    expect(
        """
        def Mesh "a" (prepend apiSchemas = ["NewtonSDFCollisionAPI"]) {
            bool newton:hydroelasticEnabled = true
            uniform int newton:sdfMaxResolution =  # expect: error USDA.001
            float newton:armature = 1  # expect: error NEWTON.DJ.002
        }
        def PhysicsRevoluteJoint "b" (
            prepend apiSchemas = ["PhysxJointAPI", ,]  # expect: error USDA.001
        ) {
            float physxJoint:armature = 1
        }
        """,
        select=f"{SELECT} NEWTON.COL.002",
    )


def test_what_only_sdf_refuses_is_reported_in_its_words_and_costs_one_statement():
    numbers = ", ".join(["1"] * 20_000)
    source = f'def Xform "a" {{\n int[] x = [{numbers}, 1 2]\n int[] y = [{numbers}, 3 4]\n}}\n{BAD_JOINT}'
    found = findings(source, select=SELECT)
    assert [(each.line, each.code) for each in found] == [(3, "USDA.001"), (4, "USDA.001"), (7, "NEWTON.DJ.002")]
    assert found[0].message.startswith("unexpected text")


def test_a_buffer_that_is_closed_unsaved_gives_way_to_its_file():
    layers = Layers()
    with project(files={"a.usda": 'def "saved" {}'}) as opened:
        path = str(opened.folder / "a.usda")
        layers.set_text(path, layer('def "typed" {}'))
        before = compose(layers.graph(path))
        layers.drop(path)
        after = compose(layers.graph(path))
    assert [[prim.GetName() for prim in stage.Traverse()] for stage in (before, after)] == [["typed"], ["saved"]]
