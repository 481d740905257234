"""Runs the trials on a snippet, in the warm model worker."""

import pytest

from newton_lsp.base.settings import Options
from newton_lsp.model.report import Request
from tests.model.assets import stage


@pytest.fixture
def trials(modeler, write):
    """Runs the trials on the prims, as children of the articulation root /W, in steps of 2 ms."""

    def trials(*prims, root=True, metadata="metersPerUnit = 1", **options):
        path = write(stage(*prims, root=root, metadata=metadata))
        return modeler.run_trials(Request(path, path, options=Options(**{"time_step": 0.002, **options})))

    return trials
