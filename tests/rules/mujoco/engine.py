"""Real Newton and its MuJoCo solver, as the judge of the rules that say what they refuse or drop."""

import contextlib
import tempfile
import warnings

import pytest

from tests.harness import layer


def solve(source):
    """Return MuJoCo's model of a snippet. Whatever the importer, `finalize` or the solver raises is passed on."""
    newton = pytest.importorskip("newton")
    pytest.importorskip("mujoco")
    from newton_lsp.catalog.load import load_catalog

    load_catalog()
    from pxr import Usd

    stage = Usd.Stage.CreateInMemory()
    stage.GetRootLayer().ImportFromString(layer(source))
    builder = newton.ModelBuilder()
    newton.solvers.SolverMuJoCo.register_custom_attributes(builder)
    resolvers = [newton.usd.SchemaResolverNewton(), newton.usd.SchemaResolverMjc(), newton.usd.SchemaResolverPhysx()]
    # MuJoCo writes its warnings to a file in the working directory.
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        builder.add_usd(stage, schema_resolvers=resolvers)
        return newton.solvers.SolverMuJoCo(builder.finalize("cpu"), use_mujoco_cpu=True).mj_model
