"""PhysX takes the good example of each of its rules without a complaint."""

import re

import pytest

from newton_lsp.rules.registry import all_rules
from tests.engines.physx import observations as see
from tests.engines.physx.rigs import link
from tests.harness import layer
from tests.usda import prim

NEEDS_A_GPU = ("PHYSX.DEF.",)


def good_example(code):
    """Return the example as a layer. One that shows a joint alone gets an articulation around it."""
    text = re.search(r"^Good\b[^\n]*:\n+```usda\n(.*?)^```", all_rules()[code].doc, re.M | re.S)[1]
    if re.match(r"def Physics\w*Joint", text):
        ends = "{\nrel physics:body0 = </arm/base>\nrel physics:body1 = </arm/link>\n"
        text = prim("Xform", "arm", link("base"), link("link"), text.replace("{", ends, 1), apis="ArticulationRoot")
    return layer(text)


@pytest.mark.parametrize("code", [code for code in all_rules() if code.startswith("PHYSX.")])
def test_the_good_example_loads_and_runs(code):
    if code.startswith(NEEDS_A_GPU):
        pytest.skip(f"{code} cannot be observed: PhysX's deformables need a GPU")
    assert see.log(good_example(code)) == ""
