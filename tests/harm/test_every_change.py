"""No fix, port or action on any asset that we have does harm. `make test-fixes` runs this, since it takes minutes."""

import pytest

from newton_lsp.workspace.configuration import Configuration
from newton_lsp.workspace.discovery import layers_under
from newton_lsp.workspace.workspace import Workspace
from tests.harm.trying import Asset
from tests.paths import CASES, CORPUS, ROOT

pytest.importorskip("newton")

FOLDERS = (ROOT / "examples", ROOT / "tests/harm/cases", CASES, CORPUS)
LAYERS = sorted(path for folder in FOLDERS if folder.is_dir() for path in layers_under(str(folder), Configuration()))

# A change can uncover a second fault, which the first one had hidden. Each entry is the file, the change and the code.
UNCOVERED = {
    # A part of the robot comes into being, and the rules see the faults that it was written with.
    ("boxes_fourbar.usda", "NEWTON.BA.101", "PHYSICS.ART.001"),
    ("loose-frame.usda", "Add a box", "PHYSICS.ART.005"),
    ("usdObj-001.usda", "STAGE.001", "STAGE.002"),
    # A second value on the prim is wrong too.
    ("force-limit-ignored.usda", "PHYSICS.DRV.001", "PHYSICS.DRV.002"),
    ("thousands-separator.usda", "USDA.001", "NEWTON.DRV.101"),
    ("max-velocity-radians.bad.usda", "NEWTON.PX.101", "PHYSICS.UNIT.001"),
    ("max-velocity-radians.bad.usda", "port", "PHYSICS.UNIT.001"),
    ("tetmesh_simple.usda", "Make it a", "SCHEMA.004"),
    ("mujoco-names.usda", "SCHEMA.005", "MUJOCO.005"),
    ("tetmesh_with_legacy_material.usda", "SCHEMA.007", "DEFORM.MAT.002"),
    # Cloth makes Newton a target of a PhysX scene.
    *(
        (f"links_chain_sample{end}.usda", "Make it cloth", code)
        for end in ("", "_gpu")
        for code in ("PHYSICS.COL.004", "STAGE.003")
    ),
}
FIRST_PHYSICS = {"STAGE.005", "STAGE.006"}
"""A stage is asked for its unit and its up axis once an action has given it any physics."""
FOR_PHYSX = {"NEWTON.PX.101", "PHYSICS.ENG.001"}
"""Once a value is valid for PhysX, a user of Newton is told that Newton does not read it."""


def is_uncovered(path, harm):
    if harm.kind in FOR_PHYSX and harm.source.startswith(("PHYSX.", "SCHEMA.007")):
        return True
    is_action = "." not in harm.source
    return (is_action and harm.kind in FIRST_PHYSICS) or (path.rpartition("/")[2], *harm[:2]) in UNCOVERED


@pytest.fixture(scope="module")
def workspace():
    workspace = Workspace(Configuration(), with_facts=True)
    yield workspace
    workspace.close()


@pytest.mark.parametrize("path", LAYERS, ids=lambda path: path.removeprefix(f"{ROOT.parent}/"))
def test_every_change_is_harmless(workspace, path):
    workspace.configuration = Configuration()
    if workspace.analyzer.includers.chain(path, workspace.configuration.settings_for(path))[0] != path:
        pytest.skip("it is tried as part of the asset that includes it")
    if path.endswith("/ant_multi.usda"):
        pytest.skip("it repeats ant.usda so often that the solver takes minutes to load it after each change")
    harms = []
    for target in (None, "newton", "physx"):
        workspace.configuration = Configuration({"target": target})
        harms += Asset(workspace, path).harms(with_actions=target is None)
    assert [harm for harm in harms if not is_uncovered(path, harm)] == []
