"""PhysX reads just the attributes that its table says it does."""

import pytest

from newton_lsp.catalog.engines import Engine
from newton_lsp.catalog.load import load_catalog
from tests.engines.physx import observations as see
from tests.engines.physx.probes import PROBES, Unobservable
from tests.engines.physx.rigs import one_joint

TABLE = Engine.PHYSX.table
LISTED = [name for names in (*TABLE.reads.values(), *(row.attributes for row in TABLE.ignored)) for name in names]
IGNORED_IN_ARTICULATIONS = [name for row in TABLE.ignored if row.only_in_articulation for name in row.attributes]


@pytest.mark.parametrize("attribute", dict.fromkeys([*LISTED, *PROBES]))
def test_an_attribute_is_read_or_ignored(attribute):
    assert attribute in PROBES, "a row of schemas/engines/physx.toml needs a probe in probes.py"
    probe = PROBES[attribute]
    if isinstance(probe, Unobservable):
        probe.skip(attribute)
    if_read = pytest.approx(probe.if_read, rel=0.03, abs=1e-4)
    without = probe.observe("")
    assert without != if_read, "the rig cannot tell whether it is read"
    is_read = any(Engine.PHYSX in prop.readers for prop in load_catalog().declarations(attribute))
    assert probe.observe(probe.statement) == (if_read if is_read else pytest.approx(without))


@pytest.mark.parametrize("attribute", IGNORED_IN_ARTICULATIONS)
def test_an_attribute_is_ignored_in_an_articulation(attribute):
    assert see.tilt(one_joint(PROBES[attribute].statement)) == see.tilt(one_joint())
