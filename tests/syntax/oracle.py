"""OpenUSD as the judge of our parser."""

from pxr import Sdf, Tf

from newton_lsp.syntax.document import Document
from newton_lsp.syntax.errors.findings import ENCODING, LIMIT, SYNTAX

HEADER = "#usda 1.0\n"

# Its array edit has no `append`: OpenUSD 26.11 lets that word leak into the next connection as a list operation.
SAMPLE = '''#usda 1.0
(
    "A remark."
    defaultPrim = "World"
    customLayerData = {
        string author = 'me'  // why not
        dictionary "odd key" = { int[] n = [1, 2]; bool on = true }
    }
    subLayers = [
        @./a.usda@ (offset = 1; scale = 2),
        @@@b@c.usda@@@
    ]
    relocates = { </World/a>: </World/b> }
)

reorder rootPrims = ["World", "Shared"]

class "Shared" {}

def Xform "World" (
    doc = """Two
lines, with a # and a { in them."""
    prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsMassAPI"]
    delete apiSchemas = ["OldAPI"]
    inherits = </Shared>
    prepend references = [@./part.usda@</Part>, </Shared> (offset = 2)]
    variants = { string gains = "stiff" }
    prepend variantSets = "gains"
)
{
    # A comment.
    float physics:mass = 1.5
    custom uniform token[] names = ["a", "b"] (
        displayName = "Names"
    )
    double3 xformOp:translate = (0, 0, 1e-3)
    double3 xformOp:translate.timeSamples = {
        0: (0, 0, 0),
        1.5: None,
    }
    point3f[] points = [(0, 0, 0), (1, 1, 1)]
    int[] counts = edit [insert 1 at [0]; write [0] to [-1]; resize 4 fill 2]
    float gain.spline = {
        bezier,
        pre: held,
        1: 2 & 3; pre (1, 2); post curve (1, 2),
    }
    float inputs:a.connect = <arm.outputs:b>
    asset texture = @./wood.png@; bool on = false
    reorder nameChildren = ["arm"]

    def Sphere "arm" /* inline */ {
        rel physics:body0 = <..>
        prepend rel others = [</World>, <../größe>]
        matrix2d m = ((1, 0), (0, 1))
    }

    over "größe"
    {
    }

    variantSet "gains" = {
        "stiff" (
            kind = "group"
        ) {
            float k = 100
            def "knee" {
                float damping = 2
            }
        }
        "soft" {
        }
    }
}
'''


def opened(source):
    """The layer that OpenUSD makes of `source`, or None if it refuses."""
    layer = Sdf.Layer.CreateAnonymous(".usda")
    try:
        return layer if layer.ImportFromString(source) else None
    except (Tf.ErrorException, UnicodeDecodeError):
        return None


def in_prim(body):
    return f'{HEADER}def Xform "a"\n{{\n{body}\n}}\n'


def refusals(document):
    """The findings that claim OpenUSD cannot read the text."""
    return [finding for finding in document.findings if finding.code in (SYNTAX, ENCODING, LIMIT)]


def contents(layer):
    """Every spec's fields, and the order of prims."""
    paths = []
    layer.Traverse("/", paths.append)
    specs = {str(path): spec for path in paths if not path.IsTargetPath() and (spec := layer.GetObjectAtPath(path))}
    order = {path: [child.name for child in getattr(spec, "nameChildren", [])] for path, spec in specs.items()}
    return layer.ExportToString(), order


def apply_patch(layer, patch):
    source = opened(patch.text)
    assert source, patch.text
    owner = Sdf.Path(patch.owner)
    live, new = layer.GetPrimAtPath(owner), source.GetPrimAtPath(owner)
    if patch.header:
        for key in set(live.ListInfoKeys()) - set(new.ListInfoKeys()):
            live.ClearInfo(key)
        Sdf.CopySpec(source, owner, layer, owner, lambda *_: True, lambda *_: False)
    for name in patch.properties:
        if name in live.properties:
            live.RemoveProperty(live.properties[name])
        if name in new.properties:
            Sdf.CopySpec(source, owner.AppendProperty(name), layer, owner.AppendProperty(name))
    for name in patch.children:
        if name in live.nameChildren:
            del live.nameChildren[name]
        if name in new.nameChildren:
            Sdf.CopySpec(source, owner.AppendChild(name), layer, owner.AppendChild(name))
    if patch.order:
        live.nameChildren[:] = [live.nameChildren[name] for name in patch.order]


def assert_as_fresh(document, source):
    fresh = Document.parse(source)
    assert str(document.text) == source
    assert document.tree == fresh.tree
    assert document.findings == fresh.findings
    assert document.blanked() == fresh.blanked()


def assert_well_formed(document):
    """Children lie in order inside their parents, and findings inside the text."""
    assert document.tree.length == len(document.text)
    for cursor in document.root.walk():
        bounds = [cursor.start, *(offset for child in cursor.children for offset in child.span), cursor.end]
        assert bounds == sorted(bounds), cursor
    for finding in document.findings:
        assert 0 <= finding.span.start <= finding.span.end <= len(document.text), finding


PIECES = [
    *"\"'@<>()[]{}=,;:.#-1e \n\n\t\\",
    *['"""', "/*", "*/", "//", "\r\n", "\xa0", "“", "é", "None", "def ", "rel ", "prepend ", "uniform ", "[]", " = "],
    *["\n    float x = 1\n", '\ndef "b" {\n}\n', '\nover "arm" {}\n', "\n}\n", '(kind = "a")', ".timeSamples", "0,5"],
]


def random_edit(random, source):
    start = random.randrange(len(source) + 1)
    if random.random() < 0.3:
        start = source.find("\n", start) % (len(source) + 1)
    end = min(len(source), start + random.choice([0, 0, 0, 1, 1, 2, 8, 40]))
    copied = source[(at := random.randrange(len(source) + 1)) : at + random.randrange(60)]
    return start, end, random.choice(["", copied, *random.choices(PIECES, k=4)])
