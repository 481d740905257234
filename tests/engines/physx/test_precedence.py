"""The joint tuning that the product derives from PhysX's table is what the engine simulates."""

import itertools
import math

import pytest

from newton_lsp.catalog.engines import Engine
from newton_lsp.catalog.load import load_catalog
from newton_lsp.model.physx.runtime import VERSION
from newton_lsp.physics.target.effective import COEFFICIENT
from newton_lsp.physics.target.precedence import JointOpinions, Quantity, effective
from tests.engines.physx import observations as see
from tests.engines.physx.rigs import one_joint

TABLE = Engine.PHYSX.table
ROWS = {row.attribute: (Quantity(name), row) for name, rows in TABLE.precedence.items() for row in rows}
AXES = [(type, axis) for type, axes in TABLE.tuned_axes.items() for axis in axes]
RIVALS = [{Quantity.ARMATURE}, {Quantity.VELOCITY_LIMIT}, {Quantity.FRICTION, Quantity.DAMPING}]
"""The groups of quantities whose attributes can affect each other."""


def rig(values, axis="angular", type="PhysicsRevoluteJoint", with_apis=True):
    """Return a stage whose joint has the values, and that joint as the product sees it."""
    apis = {ROWS[name][1].api.replace("*", axis) for name in values if with_apis} - {""}
    named = {name.replace("*", axis): value for name, value in values.items()}
    statements = [f"float {name} = {value}" for name, value in named.items()]
    text = one_joint(*statements, type=type.removeprefix("Physics").removesuffix("Joint"), apis=" ".join(apis))
    return text, JointOpinions(load_catalog().kind(type, tuple(apis)), named)


def simulated(text, quantity, axis):
    """Return the value that the engine has, in the units of the attributes. Friction is the static effort."""
    name = f"elbow:{'XYZ'.index(axis[-1])}" if axis.startswith("rot") else "elbow"
    degree = 1 if axis == "linear" else math.radians(1)
    if quantity is Quantity.ARMATURE:
        return see.dofs(text, "ARMATURE")[name]
    if quantity is Quantity.VELOCITY_LIMIT:
        limit = see.dofs(text, "MAX_VELOCITY")[name]
        return limit / degree if limit < 1e30 else math.inf
    static, _, viscous = see.dofs(text, "FRICTION_PROPERTIES")[name]
    return static if quantity is Quantity.FRICTION else viscous * degree


def check(values, axis="angular", type="PhysicsRevoluteJoint", with_apis=True):
    text, joint = rig(values, axis, type, with_apis)
    for quantity in {ROWS[name][0] for name in values}:
        predicted = effective(quantity, Engine.PHYSX, joint, axis, VERSION)
        is_read_back = predicted.source != COEFFICIENT
        assert simulated(text, quantity, axis) == pytest.approx(predicted.value if is_read_back else 0), values
    if values.get(COEFFICIENT, 0) > 0 and axis == "angular":
        # The coefficient cannot be read back, and shows only in the motion.
        others = {name: value for name, value in values.items() if name != COEFFICIENT}
        acts = see.tilt(text) != pytest.approx(see.tilt(rig(others)[0]), abs=1e-4)
        lost = effective(Quantity.FRICTION, Engine.PHYSX, joint, axis, VERSION).lost
        assert acts == all(loss.name != COEFFICIENT for loss in lost), values


def telling_values(attribute):
    """Return a positive value that no other row has, a negative one, 0, and the value that counts as not set."""
    quantity, row = ROWS[attribute]
    positive = 1 / (2 + list(ROWS).index(attribute))
    # Damping is per degree, and must leave the link moving.
    positive *= 0.01 if quantity is Quantity.DAMPING else 1
    return {positive, -positive, 0.0, row.unset_at or 0.0}


@pytest.mark.parametrize("attribute", ROWS)
def test_a_row_alone_on_each_axis(attribute):
    for type, axis in AXES:
        check({attribute: 0.25}, axis, type)


@pytest.mark.parametrize("attribute", ROWS)
def test_a_row_without_its_api(attribute):
    check({attribute: 0.25}, with_apis=False)


@pytest.mark.parametrize(
    "pair",
    [pair for pair in itertools.combinations(ROWS, 2) if any({ROWS[a][0] for a in pair} <= each for each in RIVALS)],
    ids=" ".join,
)
def test_two_rows_together(pair):
    for values in itertools.product(*map(telling_values, pair)):
        check(dict(zip(pair, values, strict=True)))


def test_a_dynamic_effort_within_the_static_one_arrives():
    text, _ = rig({"physxJointAxis:*:staticFrictionEffort": 2, "physxJointAxis:*:dynamicFrictionEffort": 1})
    assert see.dofs(text, "FRICTION_PROPERTIES")["elbow"] == [2, 1, 0]
