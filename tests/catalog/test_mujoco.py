"""Our declaration of MuJoCo's schemas, against MuJoCo's own and against what Newton reads."""

import pytest
from pxr import Sdf

from newton_lsp.base.data import DATA
from newton_lsp.catalog.engines import Engine
from newton_lsp.catalog.load import load_catalog
from tests.paths import CORPUS, needs_corpus

CATALOG = load_catalog()
OURS = DATA / "plugins/mujoco/generatedSchema.usda"


def declarations(file):
    def declared(spec):
        if isinstance(spec, Sdf.RelationshipSpec):
            return "rel"
        return spec.typeName, spec.variability, spec.default, list(spec.allowedTokens)

    layer = Sdf.Layer.OpenAsAnonymous(str(file))
    return {
        (prim.name, prim.typeName): {spec.name: declared(spec) for spec in prim.properties} for prim in layer.rootPrims
    }


@needs_corpus
def test_names_types_defaults_and_tokens_are_mujocos():
    assert declarations(OURS) == declarations(CORPUS / "mujoco-schema/generatedSchema.usda")


def test_no_api_makes_a_prim_a_collider_or_a_material():
    """Newton's users seldom have these schemas registered, so the model worker must not gain anything by them."""
    for name, _ in declarations(OURS):
        assert not any(api.startswith("Physics") for api in CATALOG.kind("", (name,)).schemas), name


def test_every_name_that_newton_reads_is_declared_as_read():
    newton = pytest.importorskip("newton")
    builder = newton.ModelBuilder()
    newton.solvers.SolverMuJoCo.register_custom_attributes(builder)
    names = {attribute.usd_attribute_name or "" for attribute in builder.custom_attributes.values()}
    names |= {each.name for mapping in newton.usd.SchemaResolverMjc.mapping.values() for each in mapping.values()}
    read = {name for name in names if any(Engine.NEWTON in prop.readers for prop in CATALOG.declarations(name))}
    # Newton looks for these two only to warn that it ignores them.
    assert {name for name in names - read if name.startswith("mjc:")} == {"mjc:contype", "mjc:conaffinity"}
