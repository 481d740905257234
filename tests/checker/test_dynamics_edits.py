"""An edit builds one robot again, and leaves the others alone."""

from dataclasses import replace

import pytest

from tests.harness import layer, project
from tests.usda import driven_chain

COUNT_CALLS = """
import collections, sys
from newton_lsp.physics.mechanisms import joint_tree
sys.calls, sys.originals = collections.Counter(), [(joint_tree, "_branches", joint_tree._branches)]
def counted(function):
    return lambda argument: sys.calls.update([function.__name__]) or function(argument)
for module, name, function in sys.originals:
    setattr(module, name, counted(function))
"""
STOP_COUNTING = "import sys\nfor module, name, function in sys.originals: setattr(module, name, function)"


TUNING = "float newton:armature = 0.0001", "float state:angular:physics:position = 0"
FLEET = layer("".join(driven_chain(name, 50, *TUNING) for name in ("left", "right")))


@pytest.mark.parametrize(
    ("old", "new"),
    [("stiffness = 50", "stiffness = 5e8"), ("position = 0", "position = 30"), ("mass = 2", "mass = 3")],
)
def test_an_edit_builds_its_own_robot_once(old, new):
    with project(target="newton") as opened:
        workspace, buffer = opened.workspace, opened.open(FLEET)
        before = dict(workspace.analyses[buffer.path].composition.prims)
        workspace.worker.call("builtins:exec", COUNT_CALLS, {})
        try:
            start = FLEET.index(old)
            document, patches = buffer.document.edit(start, start + len(old), new)
            workspace.put(replace(buffer, document=document), patches)
            after = workspace.analyze(buffer.path).composition.prims
            assert workspace.worker.call("builtins:eval", "dict(__import__('sys').calls)", {}) == {"_branches": 1}
        finally:
            workspace.worker.call("builtins:exec", STOP_COUNTING, {})
        assert after["/left/joint0"].dynamics != before["/left/joint0"].dynamics
        assert [path for path in before if path.startswith("/right") and after[path] is not before[path]] == []
