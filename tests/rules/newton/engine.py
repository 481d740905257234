"""Real Newton, as the judge of the rules that say what it does."""

import warnings

import pytest

from tests.harness import layer


def build(source, physx=False):
    """The builder after importing a snippet, and the warnings. Validates as finalize() does, but compiles nothing."""
    newton = pytest.importorskip("newton")
    from newton_lsp.catalog.load import load_catalog

    load_catalog()
    from pxr import Usd

    stage = Usd.Stage.CreateInMemory()
    stage.GetRootLayer().ImportFromString(layer(source))
    builder = newton.ModelBuilder()
    resolvers = [newton.usd.SchemaResolverNewton(), *([newton.usd.SchemaResolverPhysx()] if physx else [])]
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        builder.add_usd(stage, load_visual_shapes=False, schema_resolvers=resolvers)
        builder._validate_joints()
    return builder, [str(each.message) for each in caught]
