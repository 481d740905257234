"""An edit computes again only the part of the dynamics that it changes."""

from dataclasses import replace

import pytest

from tests.harness import layer, project
from tests.usda import driven_chain

COUNT_CALLS = """
import collections, sys
from newton_lsp.physics.dynamics import linkage, parts
sys.calls, sys.originals = collections.Counter(), [(linkage, "tree_of", linkage.tree_of), (parts, "mass_properties", parts.mass_properties)]
def counted(function):
    return lambda argument: sys.calls.update([function.__name__]) or function(argument)
for module, name, function in sys.originals:
    setattr(module, name, counted(function))
"""  # noqa: E501
STOP_COUNTING = "import sys\nfor module, name, function in sys.originals: setattr(module, name, function)"


TUNING = "float newton:armature = 0.0001", "float state:angular:physics:position = 0"
FLEET = layer("".join(driven_chain(name, 50, *TUNING) for name in ("left", "right")))


@pytest.mark.parametrize(
    ("old", "new", "calls"),
    [
        ("stiffness = 50", "stiffness = 5e8", {}),
        ("damping = 0", "damping = 3", {}),
        ("maxForce = 70", "maxForce = 1", {}),
        ("armature = 0.0001", "armature = 0.5", {}),
        ("position = 0", "position = 30", {"tree_of": 1}),
        ("mass = 2", "mass = 3", {"tree_of": 1, "mass_properties": 1}),
    ],
)
def test_a_gain_edit_leaves_the_linkage_alone_and_a_mass_edit_the_other_robots(old, new, calls):
    with project(target="newton") as opened:
        workspace, buffer = opened.workspace, opened.open(FLEET)
        before = dict(workspace.analyses[buffer.path].composition.prims)
        workspace.worker.call("builtins:exec", COUNT_CALLS, {})
        try:
            start = FLEET.index(old)
            document, patches = buffer.document.edit(start, start + len(old), new)
            workspace.put(replace(buffer, document=document), patches)
            after = workspace.analyze(buffer.path).composition.prims
            assert workspace.worker.call("builtins:eval", "dict(__import__('sys').calls)", {}) == calls
        finally:
            workspace.worker.call("builtins:exec", STOP_COUNTING, {})
        assert after["/left/joint0"].dynamics != before["/left/joint0"].dynamics
        assert [path for path in before if path.startswith("/right") and after[path] is not before[path]] == []
