import pytest

from newton_lsp.syntax.address import Address, Part
from newton_lsp.syntax.document import Document
from newton_lsp.syntax.locate import locate
from newton_lsp.syntax.tree import NodeKind
from tests.syntax.oracle import SAMPLE, in_prim

DOCUMENT = Document.parse(SAMPLE)


@pytest.mark.parametrize(
    ("address", "text"),
    [
        (Address("/"), "#usda 1.0"),
        (Address("/", Part.METADATA, "defaultPrim"), '"World"'),
        (Address("/", Part.METADATA, "subLayers", "b@c.usda"), "@@@b@c.usda@@@"),
        (Address("/", Part.METADATA, "customLayerData", "author"), "'me'"),
        (Address("/World"), '"World"'),
        (Address("/World", Part.TYPE), "Xform"),
        (Address("/World", Part.METADATA, "apiSchemas", "PhysicsMassAPI"), '"PhysicsMassAPI"'),
        (Address("/World", Part.METADATA, "apiSchemas", "OldAPI"), '"OldAPI"'),
        (Address("/World", Part.METADATA, "references", "./part.usda"), "@./part.usda@"),
        (Address("/World", Part.METADATA, "references", "/Shared"), "</Shared>"),
        (Address("/World", Part.METADATA, "variants", "gains"), '"stiff"'),
        (Address("/World.names", Part.TYPE), "token[]"),
        (Address("/World.names", Part.METADATA, "displayName"), '"Names"'),
        (Address("/World.xformOp:translate", Part.VALUE), "(0, 0, 1e-3)"),
        (Address("/World.xformOp:translate", Part.SAMPLE, 1.5), "None"),
        (Address("/World.inputs:a", Part.VALUE, entry="/World/arm.outputs:b"), "<arm.outputs:b>"),
        (Address("/World/arm.others", Part.VALUE, entry="/World/größe"), "<../größe>"),
        (Address("/World{gains=stiff}"), '"stiff"'),
        (Address("/World{gains=stiff}knee.damping", Part.VALUE), "2"),
    ],
)
def test_an_address_maps_to_its_text(address, text):
    span = locate(DOCUMENT, address)
    assert SAMPLE[span.start : span.end] == text


@pytest.mark.parametrize(
    ("address", "text"),
    [
        (Address("/Shared", Part.TYPE), '"Shared"'),
        (Address("/World", Part.METADATA, "kind"), '"World"'),
        (Address("/World", Part.METADATA, "apiSchemas", "Other"), '["PhysicsRigidBodyAPI", "PhysicsMassAPI"]'),
        (Address("/World.physics:mass", Part.SAMPLE, 3.0), "physics:mass"),
        (Address("/", Part.METADATA, "upAxis"), "#usda 1.0"),
    ],
)
def test_what_is_not_written_falls_back_to_the_nearest_text(address, text):
    assert SAMPLE[slice(*locate(DOCUMENT, address))] == text


def test_an_absent_spec_has_no_text():
    assert locate(DOCUMENT, Address("/World/leg")) is None
    assert locate(DOCUMENT, Address("/World.arm")) is None


def test_the_last_unbroken_statement_wins():
    source = in_prim("float x = 1\nfloat x = 2\nfloat x\nfloat x = oops")
    assert source[slice(*locate(Document.parse(source), Address("/a.x", Part.VALUE)))] == "2"


def test_only_real_comments_are_comments():
    source = in_prim('string a = "# mark" # mark 1\nint[] b = [1, // mark 2\n2]\nasset c = @#mark@ /* mark, mark */')
    document = Document.parse(source)
    assert [source[a:b] for a, b in document.comments("mark")] == ["# mark 1", "// mark 2", "/* mark, mark */"]
    edited, _ = document.edit(source.index("int"), source.index("int"), "# mark 0\r\n")
    assert [edited.text.slice(*span) for span in edited.comments("mark")][1:3] == ["# mark 0", "// mark 2"]


def test_literals_can_be_listed():
    assert [asset.name for asset in DOCUMENT.root.walk({NodeKind.ASSET})] == [
        "./a.usda",
        "b@c.usda",
        "./part.usda",
        "./wood.png",
    ]
    assert [path.target for path in DOCUMENT.root.find("/World/arm")[0].walk({NodeKind.PATH})] == [
        "/World",
        "/World",
        "/World/größe",
    ]


@pytest.mark.parametrize(
    ("type_name", "item"), [("float", "0.25"), ("int2", "(1, 2)"), ("token", '"a"'), ("odd", "(1, 2)")]
)
@pytest.mark.parametrize("count", [0, 1, 3, 12_000])
@pytest.mark.parametrize("comma", ["", ","])
def test_arrays_know_their_length(type_name, item, count, comma):
    document = Document.parse(in_prim(f"{type_name}[] x = [{', '.join([item] * count)}{comma * bool(count)}]"))
    assert document.root.find("/a.x")[0].value.count == count


@pytest.mark.parametrize(
    ("line", "kinds"),
    [
        ("newton:sdfX", "ATTRIBUTE NAME"),
        ("uniform int newton:X", "ATTRIBUTE NAME"),
        ("bool a = X", "ATTRIBUTE WORD"),
        ('token[] a = ["b", "X"', "ATTRIBUTE LIST STRING"),
        ("rel a = </X>", "RELATIONSHIP PATH"),
        ("def X", "PRIM TYPE"),
        ('def "b" (\nprepend apiX\n) {}', "PRIM METADATA FIELD NAME"),
    ],
)
def test_a_half_typed_statement_keeps_its_parts(line, kinds):
    source = in_prim(line + "\nfloat next = 1")
    chain = Document.parse(source).root.at(source.rindex("X") + 1).chain
    assert " ".join(cursor.kind.name for cursor in chain[4:]) == kinds
