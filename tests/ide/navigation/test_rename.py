import random
import re
import shutil

import pytest

from newton_lsp.ide.navigation.mentions import name_span
from newton_lsp.ide.navigation.references import highlights, references
from newton_lsp.ide.navigation.rename import CannotRename, rename
from newton_lsp.syntax.text import apply_edits
from newton_lsp.syntax.tree import NodeKind
from tests.harness import project
from tests.ide.navigation.assets import ROBOT, TEXT_SUFFIXES, Asset, asset, flattened, marked, unfolded
from tests.paths import CORPUS, needs_corpus

NEW = "renamed"
WHEEL = 'def "Wheel" {\n    def "tyre" {}\n    rel own = </Wheel/tyre>\n}\n'


def check_rename(opened, offset, roots):
    """The new texts, which must compose as the old ones do up to the name. The files are then put back."""
    edits = opened.ask(rename, NEW, offset=offset)
    if isinstance(edits, CannotRename):
        return edits
    assert any(edit.start <= offset <= edit.end for edit in edits[opened.snapshot.path][1])
    (old,) = {document.text.slice(*edit[:2]) for document, each in edits.values() for edit in each}
    assert not any(any(document.blanked()) for document, _ in edits.values())
    before = [flattened(opened.folder / root) for root in roots]
    texts = {opened.name(path): apply_edits(str(document.text), each) for path, (document, each) in edits.items()}
    for name, text in texts.items():
        (opened.folder / name).write_bytes(text.encode())
    after = [flattened(opened.folder / root).replace(NEW, old) for root in roots]
    for name, text in texts.items():
        (opened.folder / name).write_bytes(text.replace(NEW, old).encode())
    assert after == before, texts
    return texts


def expect_rename(files, **settings):
    """Exactly the names marked with `~` are renamed, whichever suffix the text layers have."""
    files = {"main.usda": files} if isinstance(files, str) else files
    for suffix in TEXT_SUFFIXES:
        sources = {name: unfolded(source).replace(".usda", suffix) for name, source in files.items()}
        _expect_rename({name.replace(".usda", suffix): source for name, source in sources.items()}, settings)


def _expect_rename(files, settings):
    with asset({name: source.replace("~", "") for name, source in files.items()}, **settings) as opened:
        texts = check_rename(opened, opened.offset, [name for name in files if name.endswith(TEXT_SUFFIXES)])
    assert not isinstance(texts, CannotRename), texts.reason
    for name, source in files.items():
        wanted = [line.strip() for line in re.sub(r"~\w+", NEW, source.replace("$0", "")).splitlines() if NEW in line]
        lines = [line.strip() for line in texts.get(name, "").splitlines() if NEW in line]
        made_header = not source.lstrip().startswith("#usda")
        assert [line for line in lines if not (made_header and line.startswith("(defaultPrim"))] == wanted, name


def refusal(files, name=NEW):
    with asset(files) as opened:
        return opened.ask(rename, name).reason


def test_every_kind_of_path():
    expect_rename("""
        #usda 1.0
        (defaultPrim = "/W/~link")
        def "W" {
            reorder nameChildren = ["other", "~link", "link2"]
            def "~li$0nk" {
                float out = 1
                def "link" { rel up = <..>; rel far = <../../~link/link>; }
            }
            def "link2" (doc = "/W/link") {
                # </W/link>
                rel link = [</W/~link>, </W/~link/link>, </W/link2>, </W/link2.link>]
                delete rel gone = <../~link>
                float x.connect = </W/~link.out>
                uniform pathExpression e = "/W/~link/link// + /W/link2 - /V/link"
            }
            def "other" (inherits = </W/~link>; specializes = </W/~link/link>; references = </W/~link>) {}
            def "more" (prepend payload = [</W/~link/link>]) {}
        }
        def "V" { def "link" {} }
    """)


def test_from_a_path_and_in_root_order():
    expect_rename("""
        #usda 1.0
        (defaultPrim = "~b")
        reorder rootPrims = ["~b", "a"]
        def "a" { rel r = </~b$0/c>; }
        def '~b' { def "c" {} }
    """)


def test_in_all_variants():
    expect_rename("""
        def "W" (variants = {string v = "a"}; variantSets = "v") {
            variantSet "v" = {
                "a" { def Cube "~sha$0pe" {} }
                "b" {
                    def Sphere "~shape" {}
                    rel r = </W/~shape>
                }
                "shape" { rel r = <~shape>; }
            }
        }
    """)


def test_the_referencing_prim_leaves_the_referenced_layer_alone():
    expect_rename(
        {"main.usda": 'def "~Whe$0el" (references = @w.usda@</Wheel>) { rel r = </~Wheel/tyre>; }', "w.usda": WHEEL}
    )


def test_the_referenced_prim_leaves_its_users_their_names():
    main = 'def "Wheel" (references = @w.usda@</~Wheel>) {}\ndef "b" (references = @w.usda@) {}'
    expect_rename({"main.usda": main, "w.usda": WHEEL.replace("Wheel", "~Wheel").replace("el", "e$0l", 1)})


@pytest.mark.parametrize("start", ["main.usda", "w.usda", "garage/other.usda"])
def test_inside_a_layer_that_has_several_users(start):
    files = {
        "main.usda": """
            def "Car" {
                def "left" (references = @w.usda@) { over "~tyre" { float wear = 1; } }
                def "right" (payload = @w.usda@</Wheel>) {}
                def "spare" (references = @w.usda@</Wheel/~tyre>) {}
                def "tyre" { rel r = [</Car/left/~tyre>, <../right/~tyre>, </Car/tyre>]; }
            }
        """,
        "garage/other.usda": 'def "G" (references = @../main.usda@) { rel r = </G/right/~tyre>; }',
        "w.usda": WHEEL.replace("tyre", "~tyre"),
    }
    expect_rename(marked(files, start, "~ty"))


def test_what_one_user_adds_is_its_own():
    main = 'def "l" (references = @w.usda@) { def "~ca$0p" {} }\ndef "r" (references = @w.usda@) { def "cap" {} }'
    expect_rename({"main.usda": main, "w.usda": WHEEL})


def test_a_child_of_a_class_that_a_referenced_prim_inherits():
    files = {
        "main.usda": 'def "l" (references = @w.usda@) { over "~cap" {} }\nclass "C" { def "~ca$0p" {} }',
        "w.usda": 'def "Wheel" (inherits = </C>) {}\nclass "C" {}',
    }
    expect_rename(files)


def test_a_class_that_the_user_of_its_layer_overrides():
    files = {
        "main.usda": 'def "l" (references = @w.usda@) {}\nover "~C" { float x = 1; }',
        "w.usda": 'def "Wheel" (inherits = </~C>) {}\nclass "~C$0" {}',
    }
    expect_rename(files)


@pytest.mark.parametrize(
    ("arc", "wheel"),
    [
        ("@w.usda@</Wheel/hub>", 'def "Wheel" (specializes = </~C>) { def "hub" {} }'),
        ("@w.usda@", 'def "Wheel" (inherits = </B>) {}\nclass "B" (inherits = </~C>) {}'),
    ],
)
def test_a_class_of_an_ancestor_or_of_another_class(arc, wheel):
    main = f'def "l" (references = {arc}) {{}}\nover "~C" {{ over "hub" {{}} }}'
    expect_rename({"main.usda": main, "w.usda": wheel + '\nclass "~C$0" {}'})


def test_an_overridden_class_inside_the_referenced_prim_does_not_tie_its_name():
    wheel = 'def "W" {\nclass "C" {}\ndef "a" (inherits = </W/C>) {}\n}'
    expect_rename({"main.usda": 'def "~W$0" (references = @w.usda@</W>) { over "C" {} }', "w.usda": wheel})


RELOCATED = """
    #usda 1.0
    (relocates = {</l/tyre>: </l/rubber>})
    def "l" (references = @w.usda@) { over "rubber" { rel r = </l/rubber>; } }
"""


def test_relocates():
    source, target = RELOCATED.replace("tyre", "~tyre"), RELOCATED.replace("rubber", "~rubber")
    expect_rename(marked({"main.usda": source, "w.usda": WHEEL.replace("tyre", "~tyre")}, "w.usda", "~ty"))
    expect_rename(marked({"main.usda": target, "w.usda": WHEEL}, "main.usda", "~ru"))


def test_through_a_binary_layer_that_has_no_path_to_it():
    files = {
        "main.usda": 'def "l" (references = @b.usdc@) { over "~ty$0re" {} }',
        "b.usdc": 'def "B" (references = @w.usda@) {}',
        "w.usda": WHEEL.replace("tyre", "~tyre"),
    }
    expect_rename(files)


def test_a_half_typed_path_is_renamed_too():
    with asset('def "a" {\n    def "b$0" {}\n    rel r = </a/b/\n    float x =\n    rel s = </a/b>\n') as opened:
        ((document, edits),) = opened.ask(rename, "c").values()
        assert apply_edits(str(document.text), edits) == str(document.text).replace('"b"', '"c"').replace("/b", "/c")


@pytest.mark.parametrize("name", ["", "2x", "a b", "a/b", "a.b", 'a"', "a:b"])
def test_invalid_names(name):
    assert "is not a prim name" in refusal('def "a$0" {}', name)


@pytest.mark.parametrize(
    ("files", "reason"),
    [
        ('def "a$0" {}\nover "renamed" {}', "main.usda already has a prim at /renamed"),
        ('def "a" {\ndef "b$0" {}\nvariantSet "v" = { "x" { def "renamed" {} } }\n}', "a prim at /a/renamed"),
        (
            {
                "main.usda": 'def "l" (references = @w.usda@) { def "renamed" {} }',
                "w.usda": WHEEL.replace("ty", "t$0y", 1),
            },
            "main.usda already has a prim at /l/renamed",
        ),
        (
            {"main.usda": 'def "l" (references = @w.usda@) { def "c$0" {} }', "w.usda": WHEEL.replace("tyre", NEW)},
            "w.usda already has a prim at /Wheel/renamed",
        ),
        (
            {"main.usda": RELOCATED.replace("over", 'def "c$0" {}\n    def').replace("rubber", NEW), "w.usda": WHEEL},
            "a prim is relocated to /l/renamed",
        ),
        (
            marked(ROBOT, "Payload/Materials.usda", 'over "Surf'),
            "the binary layer Library.usdc has a path to /Library/steel/Surface",
        ),
        (
            {"main.usda": '#usda 1.0\n(subLayers = [@b.usdc@])\ndef "a$0" {}', "b.usdc": 'def "b" { rel r = </a>; }'},
            "the binary layer b.usdc has a path to /a",
        ),
        (
            {"b.usdc": 'def "l" (references = @w.usda@) { over "tyre" {} }', "w.usda": WHEEL.replace("ty", "t$0y", 1)},
            "the binary layer b.usdc has a spec at /l/tyre",
        ),
        ('def "l" (references = @gone.usda@) { over "b$0" {} }', "defined in gone.usda, which cannot be read"),
        ('def "a" { rel r = </a/b$0>; }', "there is no prim at /a/b"),
        ('def "a" {}\ndef "a$0" {}', "has two prims at /a"),
        ('def "a" { float ma$0ss = 1; }', "Only a prim can be renamed"),
        ('def "a" { def "b" { rel r = <.$0.>; } }', "Only a prim can be renamed"),
    ],
)
def test_refusals(files, reason):
    assert reason in refusal(files)


def prim_offsets(document):
    return [name_span(document, prim.part(NodeKind.NAME)).start for prim in document.root.walk({NodeKind.PRIM})]


@pytest.mark.parametrize("name", [name for name in ROBOT if name.endswith(".usda")])
def test_every_prim_of_a_layered_robot(name):
    with asset({name: ROBOT[name]} | ROBOT) as opened:
        document = opened.snapshot.document
        for offset in prim_offsets(document):
            texts = check_rename(opened, offset, ["robot.usda"])
            if document.text.slice(offset, offset + 7) == "Surface":
                assert "Library.usdc" in texts.reason
            else:
                assert name in texts


def random_layer(rng, others):
    names = "abc"

    def path():
        return "/" + "/".join(rng.choices(names, k=rng.choice([1, 1, 2])))

    def prims(depth):
        text = ""
        for name in rng.sample(names, rng.randint(1, 3) if depth == 0 else rng.randint(0, 3 - depth)):
            arcs = [f"inherits = <{path()}>", f"specializes = <{path()}>", f"references = <{path()}>"]
            arcs += [f"references = @{other}@{target}" for other in others for target in ("", "", f"<{path()}>")]
            arc = rng.choice(arcs) if rng.random() < 0.3 else ""
            body = f"rel r{rng.randrange(99)} = <{path()}/{rng.choice(names)}>\n" + prims(depth + 1)
            if rng.random() < 0.1:
                arc, body = 'variantSets = "v"', f'variantSet "v" = {{ "x" ({arc}) {{\n{body}}}\n"y" {{}} }}\n'
            text += f'{rng.choice(["def", "def", "over"])} "{name}" ({arc}) {{\n{body}}}\n'
        return text

    sublayers = f"subLayers = [@{rng.choice(others)}@]" if others and rng.random() < 0.4 else ""
    return f'#usda 1.0\n(defaultPrim = "a"; {sublayers})\n{prims(0)}'


@pytest.mark.parametrize("seed", range(12))
def test_random_assets_compose_as_before(seed):
    rng = random.Random(seed)
    names = ["0.usda", "1.usda", "2.usda"]
    files = {name: random_layer(rng, names[index + 1 :]) for index, name in enumerate(names)}
    start = rng.choice(names)
    with asset({start: files[start]} | files) as opened:
        offsets = prim_offsets(opened.snapshot.document)
        for offset in rng.sample(offsets, min(len(offsets), 3)):
            texts = check_rename(opened, offset, names)
            assert not isinstance(texts, CannotRename), texts


@needs_corpus
@pytest.mark.parametrize("robot", ["mjcf_humanoid", "mjcf_robotiq_2f85", "mjcf_ur5e", "urdf_so100"])
def test_converted_robots(robot):
    with project() as folder:
        shutil.copytree(CORPUS / "converted" / robot, folder.folder, dirs_exist_ok=True, copy_function=shutil.copyfile)
        (root,) = folder.folder.glob("*.usda")
        name = "Payload/Physics.usda"
        opened = Asset(folder, name, (folder.folder / name).read_text())
        source = str(opened.snapshot.document.text)
        body = re.findall(r"physics:body1 = (<.*>)", source)[1]
        for offset in (source.index(body) + 2, source.index(body) + len(body) - 1):
            assert {name, "Payload/Geometry.usda"} <= check_rename(opened, offset, [root.name]).keys()


def test_references_across_layers():
    with asset(marked(ROBOT, "Payload/Geometry.usda", 'Xform "ar')) as opened:
        path = "Payload/Physics.usda: rel physics:body1 = </Robot/Geometry/base/«arm»>"
        assert [opened.shown(place) for place in opened.ask(references, False)] == [path]
        assert sorted(map(opened.shown, opened.ask(references))) == [
            'Payload/Geometry.usda: def Xform "«arm»" {',
            'Payload/Materials.usda: over "«arm»" {',
            'Payload/Physics.usda: over "«arm»" (prepend apiSchemas = ["PhysicsRigidBodyAPI"]) {',
            path,
        ]


def test_references_of_a_property_cross_its_prims_own_arc():
    files = {
        "main.usda": 'def "l" (references = @w.usda@) {\nfloat a:b$0 = 2\nfloat c.connect = <.a:b>\nfloat a:b:c = 1\n}',
        "w.usda": 'def "W" {\nfloat a:b = 1\n}',
    }
    with asset(files) as opened:
        assert sorted(map(opened.shown, opened.ask(references))) == [
            "main.usda: float c.connect = <.«a:b»>",
            "main.usda: float «a:b» = 2",
            "w.usda: float «a:b» = 1",
        ]


def test_highlights():
    with asset('def "W" {\ndef "a$0" { def "a" {} }\nrel r = [<a/a>, </a>]\n}') as opened:
        document = opened.snapshot.document
        found = [
            (document.text.position(each.span.start), bool(each.spec)) for each in highlights(document, opened.offset)
        ]
        assert found == [((3, 5), True), ((5, 10), False)]


def test_a_binary_includer_counts_although_a_text_one_sorts_earlier():
    files = {
        "a.usda": 'def "l" (references = @w.usda@) {}',
        "b.usdc": 'def "l" (references = @w.usda@) { over "tyre" {} }',
        "w.usda": WHEEL.replace("ty", "t$0y", 1),
    }
    assert "the binary layer b.usdc has a spec at /l/tyre" in refusal(files)
