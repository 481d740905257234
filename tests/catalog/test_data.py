"""The files in schemas/: every entry names something real, and no range rejects what works."""

import pytest
from pxr import Sdf, Tf

from newton_lsp.base.data import DATA, read_data
from newton_lsp.catalog import facts
from newton_lsp.catalog.engines import Engine
from newton_lsp.catalog.load import load_catalog
from newton_lsp.catalog.units import parse_unit
from tests.paths import CORPUS, needs_corpus

CATALOG = load_catalog()
FACTS = facts.schema_facts()
ENTRIES = [
    *(entry for schema in FACTS.values() for entry in facts.property_facts(schema).values()),
    *read_data("newton-schemaless")["properties"].values(),
]
PROPERTIES = [
    *(prop for schema in CATALOG.schemas.values() if schema.physics for prop in schema.properties.values()),
    *CATALOG.schemaless.values(),
]


def numbers(value):
    if isinstance(value, int | float):
        return [value]
    if isinstance(value, str) or not hasattr(value, "__len__"):
        return []
    return [number for item in value for number in numbers(item)]


def test_every_entry_names_something_that_exists():
    for name, entry in FACTS.items():
        schema = CATALOG.schemas[name]
        assert set(facts.property_facts(entry)) <= set(schema.properties), name
        related = {*schema.applies_to, *schema.bases, *schema.joint_instances, *entry.get("includes", ())}
        assert related <= set(CATALOG.schemas), name
        if schema.deprecation and schema.deprecation.replacement:
            assert schema.deprecation.replacement in CATALOG.schemas
    for prop in PROPERTIES:
        assert prop.type == "rel" or Sdf.ValueTypeNames.Find(prop.type), prop.name
        assert set(prop.applies_to) <= set(CATALOG.schemas), prop.name
        if prop.deprecation and prop.deprecation.replacement:
            assert CATALOG.declarations(prop.deprecation.replacement), prop.name


def test_every_key_is_one_that_the_readme_describes():
    readme = (DATA / "README.md").read_text(encoding="utf-8")
    keys = {key for entry in [*FACTS.values(), *ENTRIES] for key in [*entry, *entry.get("deprecated", ())]}
    assert {key for key in keys - {"properties", "instances"} if f"`{key}`" not in readme} == set()


def test_every_range_and_unit_parses():
    for entry in ENTRIES:
        assert "range" not in entry or facts.parse_range(entry["range"]), entry
        assert entry.get("unit", "1") == "1" or parse_unit(entry["unit"]), entry


def test_every_initial_value_is_valid():
    for prop in PROPERTIES:
        assert prop.initial is not None or prop.type == "rel" or prop.type.endswith("[]"), prop.name
        assert all(prop.accepts(number) for number in numbers(prop.initial)), prop.name
        if prop.tokens and isinstance(prop.initial, str):
            assert prop.initial in prop.tokens, prop.name


def test_only_three_fallbacks_must_not_be_authored():
    rejected = {prop.name for prop in PROPERTIES if not all(map(prop.accepts, numbers(prop.default)))}
    assert rejected == {"newton:contactGap", "newton:sdfPadding", "newton:sdfTargetVoxelSize"}


def test_metadata_fields_are_ones_that_sdf_reads_there():
    samples = {"string": '"a"', "token": '"a"', "bool": "true", "asset": "@a@", "dictionary": "{}", "path": "</b>"}
    samples |= {"reference": "@a@", "relocates": "{}"}
    places = {
        "layer": "(\n{}\n)\n",
        "prim": 'def "a" (\n{}\n) {{}}\n',
        "attribute": 'def "a" {{\nfloat x (\n{}\n)\n}}\n',
        "relationship": 'def "a" {{\nrel x (\n{}\n)\n}}\n',
    }
    for field in CATALOG.metadata.values():
        value = samples.get(field.type.removesuffix("[]"), "1")
        line = f"{'prepend ' * field.list_op}{field.name} = {f'[{value}]' if field.type.endswith('[]') else value}"
        for place in field.applies_to:
            layer = Sdf.Layer.CreateAnonymous(".usda")
            assert layer.ImportFromString("#usda 1.0\n" + places[place].format(line)), line
            spec = layer.GetObjectAtPath({"layer": "/", "prim": "/a"}.get(place, "/a.x"))
            # Sdf keeps fields that it does not know, but has no type for them.
            assert all(not spec.GetTypeForInfo(key).isUnknown for key in spec.ListInfoKeys()), line


def test_every_name_that_a_newton_solver_registers_is_known():
    newton = pytest.importorskip("newton")
    builder = newton.ModelBuilder()
    for solver in ("SolverImplicitMPM", "SolverKamino", "SolverSteel", "SolverStyle3D", "SolverVBD"):
        if hasattr(newton.solvers, solver):
            getattr(newton.solvers, solver).register_custom_attributes(builder)
    names = {attribute.usd_attribute_name or "" for attribute in builder.custom_attributes.values()}
    closed = {name for name in names if name.startswith(("newton:", "physx")) and not CATALOG.is_open_name(name)}
    assert closed
    assert {name for name in closed if not any(Engine.NEWTON in p.readers for p in CATALOG.declarations(name))} == set()


def test_readers_match_the_physx_names_in_newtons_resolver():
    resolver = pytest.importorskip("newton.usd").SchemaResolverPhysx
    names = {attribute.name for mapping in resolver.mapping.values() for attribute in mapping.values()}
    assert names
    assert {name for name in names if not any(Engine.NEWTON in p.readers for p in CATALOG.declarations(name))} == set()


@needs_corpus
def test_no_range_rejects_a_value_in_the_corpus():
    checked, rejected = 0, []
    for file in CORPUS.rglob("*.usda"):
        if file.stat().st_size > 300_000 or b"physics:" not in file.read_bytes():
            continue
        try:
            layer = Sdf.Layer.OpenAsAnonymous(str(file))
        except Tf.ErrorException:
            continue
        paths = []
        layer.Traverse("/", paths.append)
        for spec in filter(None, map(layer.GetAttributeAtPath, paths)):
            for prop in CATALOG.declarations(spec.name):
                checked += 1
                rejected += [(file.name, spec.name, n) for n in numbers(spec.default) if not prop.accepts(n)]
    assert checked > 1000
    assert rejected == []
