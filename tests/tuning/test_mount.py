"""Mount, from the editor's command to the model that real Newton builds."""

import pytest
from lsprotocol import types

from newton_lsp.server.mounting import MOUNT
from tests.harm.test_fixes import text_of
from tests.harness import findings
from tests.tuning.robots import HAND, applying_editor, arm

newton = pytest.importorskip("newton")
ARM = arm(stiffness=5, damping=0.5)


def assert_is_mounted(folder, text, hand):
    (folder / "mounted.usda").write_text(text)
    builder = newton.ModelBuilder()
    builder.add_usd(str(folder / "mounted.usda"))
    assert builder.articulation_count == 1 and f"{hand}/anchor" not in builder.joint_label
    mount, finger = builder.joint_label.index(f"{hand}/mount"), builder.body_label.index(f"{hand}/finger")
    assert builder.body_label[builder.joint_parent[mount]] == "/arm/fore"
    assert list(builder.joint_X_p[mount]) == pytest.approx([0.05, 0, 0, 0, 0.70711, 0, 0.70711], abs=1e-5)
    assert list(builder.body_q[finger])[:3] == pytest.approx([0.65, 0, -0.03], abs=1e-5)
    pair = sorted(builder.shape_label.index(f"{each}/shape") for each in ("/arm/fore", f"{hand}/finger"))
    assert pair in map(sorted, builder.shape_collision_filter_pairs)


async def test_a_file_is_referenced_and_mounted_on_the_chosen_site(tmp_path):
    async with applying_editor(tmp_path, target="newton") as editor:
        offered = []

        def choose(params):
            offered.extend(each.title for each in params.actions)
            return params.actions[0]

        editor.client.protocol.fm.features[types.WINDOW_SHOW_MESSAGE_REQUEST] = choose
        hand, file = editor.write("2f hand.usda", HAND), await editor.open(ARM)
        assert await editor.command(MOUNT, file.uri, hand) == {"place": "/arm/fore/flange"}, editor.messages
        file.take(editor.edits[0])
        await file.diagnostics(lambda found: all(each.severity > 2 for each in found))
    assert offered == ["/arm/fore/flange", "/arm/fore", "/arm/upper", "/arm/base"]
    assert (tmp_path / "2f hand.usda").read_text() == HAND
    assert_is_mounted(tmp_path, file.text, "/arm/_2f_hand")


@pytest.mark.parametrize("hand", [HAND[HAND.index("def ") :], 'def "hand" (references = @./hand.usda@)\n{\n}\n'])
async def test_a_prim_of_the_stage_is_mounted_by_its_action(tmp_path, hand):
    async with applying_editor(tmp_path, target="newton") as editor:
        editor.write("hand.usda", HAND)
        file = await editor.open(ARM + hand)
        await file.diagnostics()
        assert "Mount this on…" in [each.title for each in await file.actions(file.range_of('"hand"'))]
        assert await editor.command(MOUNT, file.uri, "/hand", "/hand/palm") is None
        await editor.command(MOUNT, file.uri, "/hand", "/arm/fore/flange")
        file.take(editor.edits[0])
        assert await editor.command(MOUNT, file.uri, "/hand", "/arm/upper") is None
    assert_is_mounted(tmp_path, file.text, "/hand")


def test_the_fix_of_a_half_done_mount_also_puts_the_part_in_place():
    found = findings(text_of("mount.usda"), select="PHYSICS.ART", target="newton")[0]
    (repaired,) = found.fixes.values()
    assert [each.code for each in findings(repaired, select="PHYSICS.ART,PHYSICS.JT", target="newton")] == []
    assert "xformOp:translate = (0.5, 0, 0.5)" in repaired[repaired.index('"palm"') :]
