"""What composition leaves out in silence. Where a rule says what Newton then builds, Newton builds it too."""

import pytest

from tests.harness import expect, findings, fixed, layer
from tests.rules.newton.engine import build
from tests.usda import body, prim

BODY = 'prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI"]'
RUBBER = prim("Material", "rubber", "float physics:dynamicFriction = 0.25", apis="Material")
BINDING = "rel material:binding:physics = </rubber>"


def built(source):
    return build(source)[0]


def crate_with_variants(metadata):
    return f"""
        def Cube "crate" ({metadata}) {{
            variantSet "Physics" = {{
                "Rigid" ({BODY}) {{}}
                "Bare" {{}}
            }}
        }}
    """


@pytest.mark.parametrize(
    ("metadata", "words", "is_fixable"),
    [
        ('variantSets = "Physics"; variants = {string Physics = "rigid"}', 'did you mean "Rigid"?', True),
        ('variantSets = "Physics"; variants = {string Physics = "Soft"}', 'select "Bare" or "Rigid"', False),
        ('variantSets = "Physics"; variants = {string physics = "Rigid"}', "did you mean Physics?", False),
        ('variants = {string Physics = "Rigid"}', "variantSets does not list Physics", False),
        ('variantSets = "Physics"', "no variant of Physics is selected", True),
    ],
)
def test_a_variant_that_is_not_composed(metadata, words, is_fixable):
    source = crate_with_variants(metadata)
    (found,) = findings(source)
    assert (found.code, found.severity) == ("STAGE.008", "warning") and words in found.message
    assert built(source).body_count == 0
    if is_fixable:
        assert built(found.fixes['Select "Rigid"']).body_count == 1


@pytest.mark.parametrize("selection", ["Rigid", "Bare", "None", ""])
def test_a_selection_that_is_meant(selection):
    expect(crate_with_variants(f'variantSets = "Physics"; variants = {{string Physics = "{selection}"}}'))


def test_an_unselected_variant_whose_physics_is_in_a_payload():
    source = """
        def Xform "robot" (variantSets = ["Physics", "Paint"]) {
            variantSet "Physics" = {  # expect: warning STAGE.008 select "PhysX"
                "PhysX" (payload = @./physics.usda@) {}
            }
            variantSet "Paint" = {
                "Red" {}
            }
        }
    """
    expect(source, files={"physics.usda": prim("Xform", "robot", body("base"))})


def instance_with(override):
    return f"""
        def Xform "link" (instanceable = true; references = </Template>) {{
            {override}
        }}
        class Xform "Template" {{
            def Cube "shape" (prepend apiSchemas = ["PhysicsCollisionAPI"]) {{}}
        }}
    """


@pytest.mark.parametrize(
    ("override", "severities"),
    [
        ('over "shape" { bool physics:collisionEnabled = false; }', ["warning"]),
        ('over "shape" { double size = 5; }', ["warning"]),
        ('def Sphere "extra" (prepend apiSchemas = ["PhysicsCollisionAPI"]) {}', ["warning"]),
        ('over "shape" { token visibility = "invisible"; }', ["info"]),
        ('over "shape" {}', []),
    ],
)
def test_an_opinion_under_an_instance(override, severities):
    assert [(each.code, each.severity) for each in findings(instance_with(override))] == [
        ("STAGE.009", severity) for severity in severities
    ]


def test_newton_sees_the_opinion_once_instancing_is_off():
    source = instance_with('over "shape" { double size = 5; }')
    assert built(source).shape_scale[0][0] == 1
    assert built(fixed(source, "Switch instancing off")).shape_scale[0][0] == 2.5


@pytest.mark.parametrize(
    ("apis", "severities"),
    [
        ('apiSchemas = ["PhysicsMassAPI"]', ["warning"]),
        ('apiSchemas = ["PhysicsCollisionAPI"]', ["info"]),
        ('apiSchemas = ["PhysicsCollisionAPI", "PhysicsRigidBodyAPI"]', []),
        ('delete apiSchemas = ["PhysicsRigidBodyAPI"]', []),
        ("apiSchemas = []", []),
    ],
)
@pytest.mark.parametrize("arc", ["references", "inherits"])
def test_an_explicit_list_of_apis(arc, apis, severities):
    source = f'def Cube "crate" ({arc} = </Template>; {apis}) {{}}\nclass Cube "Template" ({BODY}) {{}}'
    found = findings(source)
    assert [each.severity for each in found] == severities
    for each in found:
        assert (built(source).body_count, built(each.fixes["Prepend the list"]).body_count) == (0, 1)


UP = "double3 xformOp:translate = (0, 0, 5)"


def order(*ops):
    return f"uniform token[] xformOpOrder = {[f'xformOp:{op}' for op in ops]}".replace("'", '"')


@pytest.mark.parametrize(
    ("source", "words"),
    [
        (body("crate", UP), "does not list xformOp:translate"),
        (body("crate", UP, "float3 xformOp:scale = (2, 2, 2)", order("scale")), "does not list xformOp:translate"),
        (body("crate", UP, order("translate:op")), "leaves out xformOp:translate"),
        (prim("Xform", "shelf", UP, body("crate")), "does not list xformOp:translate"),
        (prim("Scope", "shelf", UP, order("translate"), body("crate")), "a Scope has no transform"),
        (prim("", "shelf", UP, order("translate"), body("crate")), "without a type has no transform"),
    ],
)
def test_a_transform_op_that_is_not_applied(source, words):
    (found,) = findings(source)
    assert found.code == "STAGE.012" and words in found.message
    (repaired,) = found.fixes.values()
    assert (built(source).body_q[0][2], built(repaired).body_q[0][2]) == (0, 5)


def test_a_misspelt_op_stops_newton():
    source = body("crate", UP, order("transalte") + "  # expect: error STAGE.012 is no transform op")
    expect(source)
    with pytest.raises(Exception, match="Invalid xform opType"):
        build(source)


def test_an_order_that_lists_an_absent_op():
    expect(body("crate", UP, order("translate", "orient") + "  # expect: warning STAGE.012 lists xformOp:orient"))


def test_an_override_of_an_op_that_the_asset_does_not_use():
    expect(f"""
        def Cube "crate" (references = </Template>) {{
            float3 xformOp:rotateXYZ = (0, 0, 90)  # expect: warning STAGE.012 set xformOp:orient instead
        }}
        class Cube "Template" ({BODY}) {{
            quatf xformOp:orient = (1, 0, 0, 0)
            {order("orient")}
        }}
    """)


@pytest.mark.parametrize(
    "source",
    [
        prim("Cube", "decoration", UP),
        body("crate", "double3 xformOp:translate = (0, 0, 0)", "float3 xformOp:scale = (1, 1, 1)"),
        body("crate", "float xformOp:rotateZ = 90", "quatf xformOp:orient = (0, 0, 0, 1)", order("orient")),
        f'def "crate" (references = </Template>) {{ {order()}; }}\nclass Cube "Template" ({BODY}) {{ {UP}; }}',
    ],
)
def test_ops_that_are_left_out_on_purpose_or_do_not_matter(source):
    expect(source)


@pytest.mark.parametrize(
    "source",
    [
        body("crate", BINDING),
        body("crate", "rel material:binding = </rubber>"),
        prim("Xform", "shelf", BINDING, body("crate"), apis="MaterialBindingAPI"),
        body("crate", "rel material:binding:physics = [</rubber>, </crate>]", apis="MaterialBindingAPI"),
    ],
)
def test_a_binding_that_newton_does_not_follow(source):
    (found,) = findings(RUBBER + source, target="newton")
    assert found.code == "STAGE.013"
    (repaired,) = found.fixes.values()
    assert (built(RUBBER + source).shape_material_mu, built(repaired).shape_material_mu) == ([1], [0.25])


def test_bindings_that_work_or_are_only_for_rendering():
    expect(RUBBER + body("crate", BINDING), target="physx")
    expect(RUBBER + prim("Xform", "shelf", BINDING, body("crate", apis="MaterialBindingAPI")), target="newton")
    expect(prim("Material", "paint") + body("crate", "rel material:binding = </paint>"), target="newton")


@pytest.mark.parametrize(
    ("statements", "before", "after"),
    [
        (["float physics:mass.timeSamples = {0: 2}"], 8000, 2),
        (["float physics:density.timeSamples = {0: 1, 10: 2}"], 8000, 8),
        (["double size.timeSamples = {0: 1}"], 8000, 1000),
    ],
)
def test_a_value_that_is_only_in_time_samples(statements, before, after):
    source = body("crate", *statements, apis="Mass")
    (found,) = findings(source)
    assert found.code == "STAGE.014"
    (repaired,) = found.fixes.values()
    assert [*built(source).body_mass, *built(repaired).body_mass] == pytest.approx([before, after])


def test_a_spline_and_an_override_in_time_samples():
    expect(f"""
        def Cube "crate" (references = </Template>; prepend apiSchemas = ["PhysicsMassAPI"]) {{
            float physics:mass.timeSamples = {{0: 2}}  # expect: warning STAGE.014 where it is 3
            double size.spline = {{0: 1,}}  # expect: warning STAGE.014 not set
        }}
        class Cube "Template" ({BODY}) {{
            float physics:mass = 3
        }}
    """)


def test_a_recording_is_left_alone():
    expect(
        body(
            "crate",
            UP,
            "double3 xformOp:translate.timeSamples = {0: (0, 0, 5), 1: (0, 0, 4)}",
            order("translate"),
            "vector3f physics:velocity.timeSamples = {0: (0, 0, 0), 1: (0, 0, -1)}",
        )
    )


def test_a_sublayer_beats_a_variant_but_a_layer_above_may_do_so_on_purpose():
    mass = 'over "r" {{\nover "a" {{\nfloat physics:mass = {}\n}}\n}}'
    variants = """
        def Xform "r" (variants = {string Load = "full"}; prepend variantSets = "Load") {
            variantSet "Load" = {
                "full" {
                    over "a" {
                        float physics:mass = 500
                    }
                }
            }
        }
    """
    variants = variants.replace("            variantSet", body("a", apis="Mass") + "variantSet")
    header = '#usda 1.0\n(\nmetersPerUnit = 1\nupAxis = "Z"\ndefaultPrim = "r"\nsubLayers = [@below.usda@]\n)\n'
    (found,) = findings(header + variants, files={"below.usda": layer(mass.format(100))})
    assert (found.code, found.text) == ("STAGE.019", "500")
    assert findings(header + mass.format(100), files={"below.usda": layer(variants)}) == []
