import pytest

from tests.harness import expect, findings, fixed, layer

CODE = "NEWTON.COL.002"


def collider(*lines):
    body = "".join(f"    {line}\n" for line in lines)
    return f'def Mesh "pad" (prepend apiSchemas = ["NewtonSDFCollisionAPI"])\n{{\n{body}}}\n'


@pytest.mark.parametrize(
    "lines",
    [
        [],
        ["float newton:contactMargin = 0", "float newton:contactGap = 0", "uniform float newton:sdfPadding = 0"],
        ["uniform int newton:sdfMaxResolution = 8", 'uniform token newton:sdfTextureFormat = "uint8"'],
        ["uniform float newton:sdfNarrowBandInner = 0.5"],
        ["uniform float newton:sdfNarrowBandInner = -0.1", "uniform float newton:sdfNarrowBandOuter = 0.1"],
        ["float newton:hydroelasticStiffness = 1e7"],
        ["bool newton:hydroelasticEnabled = true", "uniform int newton:sdfMaxResolution = 256"],
        ["bool newton:hydroelasticEnabled = true", "uniform float newton:sdfTargetVoxelSize = 0.01"],
        ["uniform int newton:sdfMaxResolution"],
        ["uniform int newton:sdfMaxResolution = None"],
    ],
)
def test_valid(lines):
    assert findings(collider(*lines), select=CODE) == []


@pytest.mark.parametrize(
    ("line", "underlined", "first_fixes"),
    [
        ("uniform int newton:sdfMaxResolution = 250", "250", ["Change to 248", "Change to 256"]),
        ("uniform int newton:sdfMaxResolution = 255", "255", ["Change to 256", "Change to 248"]),
        ("uniform int newton:sdfMaxResolution = 3", "3", ["Change to 8", "Remove"]),
        ("uniform int newton:sdfMaxResolution = -64", "-64", ["Drop the sign: 64"]),
        ("uniform float newton:sdfMaxResolution = 64", "float", ["Change the type to int"]),
        ("float newton:contactMargin = -0.002", "-0.002", ["Drop the sign: 0.002", "Remove"]),
        ("float newton:contactMargin = nan", "nan", ["Remove"]),
        ("float newton:contactGap = -inf", "-inf", ["Remove"]),
        ("float newton:contactGap.timeSamples = {0: 1, 5: -1}", "-1", ["Drop the sign", "Remove this time sample"]),
        ("uniform float newton:sdfPadding = -inf", "-inf", ["Remove"]),
        ("uniform float newton:sdfTargetVoxelSize = 0", "0", ["Remove"]),
        ("uniform float newton:sdfNarrowBandOuter = nan", "nan", ["Remove"]),
        ("float newton:hydroelasticStiffness = 0", "0", ["Remove"]),
        ('uniform token newton:sdfTextureFormat = "rgba8"', '"rgba8"', ['Change to "uint8"']),
        ('uniform token newton:sdfTextureFormat = ""', '""', ["Change to"]),
        ('string newton:hydroelasticEnabled = "false"', "string", ["Change the type to bool"]),
        ("int newton:hydroelasticEnabled = 0", "int", ["Change the type to bool"]),
    ],
)
def test_invalid(line, underlined, first_fixes):
    (found,) = findings(collider(line), select=f"{CODE} SCHEMA")
    assert (found.code, found.severity, found.text) == (CODE, "error", underlined)
    assert [title[: len(start)] for title, start in zip(found.fixes, first_fixes, strict=False)] == first_fixes


def test_the_message_names_the_value_the_rule_and_the_consequence():
    (found,) = findings(collider("uniform int newton:sdfMaxResolution = 250"), select=CODE)
    assert found.message.endswith("is 250; it must be a positive multiple of 8, or Newton falls back to 64")
    assert found.safe == []


def test_bands_are_swapped():
    bands = "uniform float newton:sdfNarrowBandInner = {}", "uniform float newton:sdfNarrowBandOuter = {}"
    before = collider(bands[0].format(0.03), bands[1].format(-0.02))
    assert fixed(before, "Swap") == layer(collider(bands[0].format(-0.02), bands[1].format(0.03)))


def test_the_band_of_the_stronger_layer_takes_the_blame():
    files = {"base.usda": collider("uniform float newton:sdfNarrowBandInner = -0.1")}
    source = """
        #usda 1.0
        (subLayers = [@./base.usda@])
        over "pad" {
            uniform float newton:sdfNarrowBandOuter = -0.2  # expect: error NEWTON.COL.002 the inner must be less
        }
    """
    (found,) = expect(source, files=files, select=CODE)
    assert found.diagnostic.notes[0].path.endswith("base.usda")


def test_hydroelastic_contact_gets_a_source():
    line = "bool newton:hydroelasticEnabled = true"
    (found,) = findings(collider(line), select=CODE)
    assert found.severity == "warning"
    assert found.fixes[found.safe[0]] == layer(collider(line, "uniform int newton:sdfMaxResolution = 64"))


def test_the_api_needs_a_shape():
    source = 'def Xform "a" (prepend apiSchemas = ["NewtonSDFCollisionAPI"])\n{\n}\n'
    assert fixed(source, "Remove") == layer('def Xform "a"\n{\n}\n')
