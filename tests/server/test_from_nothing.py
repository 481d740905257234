"""A robot that is written with completion and actions alone, and the start pose that real Newton then has."""

import re

import pytest
from lsprotocol import converters, types

from newton_lsp.server.computing import JOIN
from newton_lsp.server.model import RUN_TRIALS
from newton_lsp.server.tuning import TUNE
from tests.server.test_binary import plain_actions
from tests.server.test_preview import View
from tests.tuning.robots import applying_editor, arm, link
from tests.usda import prim

newton = pytest.importorskip("newton")


async def complete(file, after, label, *slots):
    """Accept a completion on a new line after some text, and type over its first slots."""
    if after:
        file.replace(after, f"{after}\n")
    at = file.position(file.text.index(after) + len(after) + bool(after))
    await file.actions(only=["refactor"])
    word = label.split()[0][:-1]
    file.apply([types.TextEdit(types.Range(at, at), word)])
    at = types.Position(at.line, len(word))
    found = await file.editor.client.text_document_completion_async(types.CompletionParams(file.id, at))
    item = next(each for each in found.items if each.label == label)
    typed = iter(slots)
    text = re.sub(r"\$\{\d+:([^}]*)\}", lambda slot: next(typed, slot[1]), item.text_edit.new_text)
    text = text.replace("$0", "").replace("\\}", "}")
    file.apply([types.TextEdit(item.text_edit.range, text), *(item.additional_text_edits or ())])


async def act(file, name, title):
    actions = await file.actions(file.range_of(f'"{name}"'))
    chosen = [each for each in actions if each.title.startswith(title)]
    assert chosen, [each.title for each in actions]
    file.take(chosen[0].edit)


async def test_completion_and_actions_alone_give_an_arm_whose_gripper_grasps(tmp_path):
    async with applying_editor(tmp_path, target="newton") as editor:
        file = await editor.open("#usda")
        file.replace("#usda", "")
        await complete(file, "", "#usda 1.0")
        bodies = {
            "right": ("(0.04, 0, 0.5)", "0.05", "0.03"),
            "left": ("(-0.04, 0, 0.5)", "0.05", "0.03"),
            "palm": ("(0, 0, 0.43)", "0.3", "0.06"),
            "upper": ("(0, 0, 0.25)", "1", "0.1"),
            "base": ("(0, 0, 0.05)", "2", "0.1"),
        }
        for name, slots in bodies.items():
            await complete(file, '"World"\n{', "rigid body", name, *slots)
        await act(file, "base", "Pin it to the world")
        # The hand is made first, so that it has a root of its own when it is joined to the arm.
        for child, parent, kind in [
            ("left", "palm", "prismatic"),
            ("right", "palm", "prismatic"),
            ("upper", "base", "revolute"),
            ("palm", "upper", "revolute"),
        ]:
            await act(file, child, f"Join it to {parent} with a {kind} joint")
        assert file.text.count("PhysicsArticulationRootAPI") == 1
        for name, (lower, upper) in {"left": ("0", "0.024"), "right": ("-0.024", "0")}.items():
            start = file.text.index('"Z"', file.text.index(f"{name}_joint"))
            file.apply([types.TextEdit(types.Range(file.position(start), file.position(start + 3)), '"X"')])
            line = re.search(rf"rel physics:body1 = </World/{name}>", file.text)[0]
            await complete(file, line, "physics:lowerLimit", lower)
            await complete(file, line, "physics:upperLimit", upper)
        for name in ("left", "right", "palm", "upper"):
            await act(file, f"{name}_joint", "Add a drive")
        if (await editor.command(TUNE, file.uri))["joints"]:
            file.take(editor.edits[0])
        report = await editor.command(RUN_TRIALS, file.uri)
        problems = [each.message for each in await file.diagnostics() if each.severity < 3]
    outcomes = {each["name"]: each["outcome"] for each in report["trials"] if each["fits"]}
    assert (set(outcomes.values()), "grasp" in outcomes, problems) == ({"passed"}, True, []), report


async def test_a_far_body_can_be_chosen_as_the_parent(tmp_path):
    async with applying_editor(tmp_path, target="newton") as editor:
        editor.client.protocol.fm.features[types.WINDOW_SHOW_MESSAGE_REQUEST] = lambda params: params.actions[-1]
        file = await editor.open(prim("Xform", "a", *(link(f"b{index}", (index, 0, 0)) for index in range(10))))
        (more,) = (each for each in await plain_actions(file, '"b0"') if each["title"] == "Join it to another body…")
        await editor.command(JOIN, *more["command"]["arguments"])
        file.take(editor.edits[0])
    assert "rel physics:body0 = </a/b9>" in file.text


SERVO = prim(
    "MjcActuator",
    "servo",
    "rel mjc:target = </arm/elbow>",
    'uniform token mjc:biasType = "affine"',
    "uniform double[] mjc:gainPrm = [300, 0, 0, 0, 0, 0, 0, 0, 0, 0]",
    "uniform double[] mjc:biasPrm = [0, -300, -10, 0, 0, 0, 0, 0, 0, 0]",
)


@pytest.mark.parametrize("has_servo", [False, True])
async def test_newtons_default_import_starts_in_the_pose_and_holds_it(tmp_path, has_servo):
    text = arm(5, 0.5)
    if has_servo:
        before, _, elbow = text.partition('"elbow"')
        text = f'{before}"elbow"\n' + re.sub(r".*drive:.*\n", "", elbow[elbow.index("{") :]) + SERVO
    async with applying_editor(tmp_path, target="newton") as editor:
        file = await editor.open(text)
        codes = {each.code for each in await file.diagnostics()}
        edit = await View(file).ask(
            "startPose", positions=[{"joint": "/arm/elbow", "axis": "angular", "position": 0.5}]
        )
        file.take(converters.get_converter().structure(edit, types.WorkspaceEdit))
        await editor.command("newton-lsp.checkModel", file.uri)
        await file.actions()
        assert [each.message for each in await file.diagnostics() if each.code not in codes and each.severity < 3] == []
    (tmp_path / "posed.usda").write_text(file.text)
    builder = newton.ModelBuilder()
    newton.solvers.SolverMuJoCo.register_custom_attributes(builder)
    with pytest.warns(Warning, match="non-schema"):
        builder.add_usd(str(tmp_path / "posed.usda"))
    model = builder.finalize("cpu")
    solver = newton.solvers.SolverMuJoCo(model, use_mujoco_cpu=True)
    state, following, control = model.state(), model.state(), model.control()
    for _ in range(100):
        solver.step(state, following, control, None, 0.002)
        state, following = following, state
    assert [builder.joint_q[-1], state.joint_q.numpy()[-1]] == pytest.approx([0.5, 0.5], abs=1e-3)
