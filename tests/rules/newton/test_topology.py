"""Reversed joints and missing roots are reported exactly where real Newton raises."""

import random
from collections import Counter

import numpy as np
import pytest

from tests.harness import expect, findings, fixed
from tests.rules.newton.engine import build
from tests.usda import arm

SETTINGS = {"select": "NEWTON.DJ.101 NEWTON.BA.101", "target": "newton"}
SWITCHES = ["uniform bool physics:excludeFromArticulation = true", "bool physics:jointEnabled = false", *[""] * 10]


def joint(name, parent, child, lines="", apis="", type="PhysicsRevoluteJoint"):
    ends = (f"rel physics:body{side} = </robot/{end}>\n" for side, end in enumerate((parent, child)) if end)
    return f'def {type} "{name}" (apiSchemas = [{apis}])\n{{\n{"".join(ends)}{lines}\n}}\n'


def robot(bodies, joints, root="robot"):
    def apis(name):
        return '"PhysicsArticulationRootAPI"' if name == root else ""

    links = "".join(
        f'def Cube "{name}" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI", {apis(name)}]) {{}}\n'
        for name in bodies
    )
    return f'def Xform "robot" (apiSchemas = [{apis("robot")}])\n{{\n{links}{"".join(joints)}}}\n'


def random_robot(rng):
    bodies = [f"b{index}" for index in range(rng.randint(2, 5))]
    root = rng.choice(["robot", "robot", "anchor", None, rng.choice(bodies)])
    joints = []
    for index, child in enumerate(bodies[1:], 1):
        ends = (rng.choice(bodies[:index]), child)
        joints.append(joint(f"j{index}", *(ends[::-1] if rng.random() < 0.2 else ends), rng.choice(SWITCHES)))
    if root == "anchor" or rng.random() < 0.4:
        ends = rng.sample([None, rng.choice(bodies[:2])], 2)
        joints.append(joint("anchor", *ends, apis='"PhysicsArticulationRootAPI"' if root == "anchor" else ""))
    return robot(bodies, joints, root)


def newtons_verdict(source):
    try:
        build(source)
    except ValueError as error:
        assert "Reversed joints" in str(error) or "not belonging to any articulation" in str(error)
        return "NEWTON.DJ.101" if "Reversed" in str(error) else "NEWTON.BA.101"
    return None


def test_random_trees_get_newtons_verdict():
    verdicts = Counter()
    for seed in range(120):
        source = random_robot(random.Random(seed))
        # Newton stops at a reversed joint before it looks for orphans.
        ours = max((each.code for each in findings(source, **SETTINGS)), default=None)
        assert ours == newtons_verdict(source), source
        verdicts[ours] += 1
    assert min(verdicts.values()) > 10 and len(verdicts) == 3


def test_a_floating_chain_blames_the_fewest_joints():
    joints = [joint("cd", "c", "d"), joint("ab", "a", "b"), joint("bc", "b", "c"), joint("ed", "e", "d")]
    (found,) = findings(robot("edcba", joints), **SETTINGS)
    assert "physics:body0 is e, the child of d" in found.message


def test_loops_and_other_engines_are_left_alone():
    loop = robot("abc", [joint("ab", "a", "b"), joint("bc", "b", "c"), joint("ac", "a", "c")])
    expect(loop, **SETTINGS)
    expect(arm(root=""), select="NEWTON", target="physx")


def test_one_finding_for_a_mechanism_and_its_fix_satisfies_newton():
    source = robot("abc", [joint("ab", "a", "b"), joint("bc", "b", "c")], root=None)
    (found,) = findings(source, **SETTINGS)
    assert "this joint and 1 other" in found.message
    builder, _ = build(found.fixes["Apply PhysicsArticulationRootAPI to robot"])
    assert builder.articulation_count == 1


@pytest.mark.parametrize("axis", "XYZ")
@pytest.mark.parametrize("type", ["PhysicsRevoluteJoint", "PhysicsPrismaticJoint"])
def test_the_swap_keeps_the_motion_and_its_sign(type, axis):
    wp = pytest.importorskip("warp")
    frames = f"""
        uniform token physics:axis = "{axis}"
        point3f physics:localPos0 = (1, 2, 3)
        quatf physics:localRot0 = (0.1, 0.7, 0.5, 0.5)
        quatf physics:localRot1 = (0.8, 0, 0.6, 0)
    """

    def second_in_first(source):
        """The pose of the joint's body1 in the frame of its body0, with the joint at 0.3."""
        builder, _ = build(source)
        direction = wp.vec3(*builder.joint_axis[-1])
        turn = wp.transform(wp.vec3(), wp.quat_from_axis_angle(direction, 0.3))
        motion = turn if "Revolute" in type else wp.transform(direction * 0.3, wp.quat_identity())
        pose = builder.joint_X_p[-1] * motion * wp.transform_inverse(builder.joint_X_c[-1])
        return np.array(wp.transform_to_matrix(pose)).reshape(4, 4)

    hinge = joint("hinge", "b", "a", frames, type=type)
    swapped = fixed(robot("ab", [joint("anchor", None, "a", type="PhysicsFixedJoint"), hinge]), "Swap", **SETTINGS)
    assert np.allclose(second_in_first(swapped) @ second_in_first(robot("ab", [hinge])), np.identity(4), atol=1e-5)
