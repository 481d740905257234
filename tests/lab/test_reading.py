"""What the reader makes of Python, which it never runs."""

import math
import textwrap

import pytest

from newton_lsp.lab.configs import read_configs, written_path
from newton_lsp.lab.matching import BadExpression, TooCostly, matches
from newton_lsp.lab.modules import Project, UnreadableModule
from tests.lab.configs import FILE, config


@pytest.fixture
def read(tmp_path):
    def read(text, **others):
        (tmp_path / ".git").mkdir(exist_ok=True)
        for name, source in (others | {FILE: text}).items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(textwrap.dedent(source), encoding="utf-8")
        return read_configs(str(tmp_path / FILE), Project(lambda _: None))

    return read


def stiffness_of(found):
    """Return the stiffness of a config's first actuator, or None if it is not known."""
    actuators = found.field("actuators")
    motor = None if actuators.is_unknown else next(iter(actuators.data.values())).value
    value = None if motor is None or motor.is_unknown else motor.data.get("stiffness")
    return None if value is None or value.is_unknown else value.data


def with_stiffness(expression, **parts):
    return config(motors=[f'ImplicitActuatorCfg(joint_names_expr=[".*"], stiffness={expression})'], **parts)


@pytest.mark.parametrize(
    ("before", "expression", "value"),
    [
        ("", "2 * 40.0 + 1", 81),
        ("", "math.degrees(math.pi) / 2", 90),
        ("import numpy as np", "np.deg2rad(180)", math.pi),
        ("GAINS = {'hip': (30, 2)}", "GAINS['hip'][0]", 30),
        ("a, b = 3, 4\na *= b", "a", 12),
        ("SOFT = False", "10 if SOFT else 20", 20),
        ("def gain(mass, hertz=2):\n    return mass * hertz**2", "gain(3)", 12),
        ("class Gains:\n    hip = 7", "Gains.hip", 7),
        ("total = 0\nfor each in (1, 2, 3):\n    total += each", "total", 6),
        ("", "sum([2 * each for each in range(3)])", 6),
    ],
)
def test_a_value_is_worked_out(read, before, expression, value):
    assert stiffness_of(read(with_stiffness(expression, before=before))["LEG_CFG"]) == pytest.approx(value)


@pytest.mark.parametrize(
    ("before", "expression"),
    [
        ("", "float(os.environ['GAIN'])"),
        ("from tuning import GAIN", "GAIN"),
        ("GAIN = 1\nif os.getenv('STIFF'):\n    GAIN = 2", "GAIN"),
        ("GAIN = 1\nwhile GAIN < 9:\n    GAIN += 1", "GAIN"),
        ("GAIN = 1\ntry:\n    GAIN = load()\nexcept OSError:\n    pass", "GAIN"),
        ("", "1 / 0"),
        ("", "9 ** 9 ** 9"),
        ("", "len('x' * 10 ** 9)"),
        ("", "len(f'{1:999999999}')"),
        ("", "len(list(range(10 ** 12)))"),
        ("", "eval('1')"),
    ],
)
def test_what_cannot_be_worked_out_is_unknown(read, before, expression):
    assert stiffness_of(read(with_stiffness(expression, before=before))["LEG_CFG"]) is None


@pytest.mark.parametrize(
    "after",
    [
        "tune(LEG_CFG)",
        "if os.getenv('SOFT'):\n    LEG_CFG.actuators['motor0'].stiffness = 1",
        "LEG_CFG.actuators[os.getenv('WHICH')].stiffness = 1",
        "setattr(LEG_CFG.actuators['motor0'], 'stiffness', 1)",
    ],
)
def test_a_value_that_other_code_may_have_changed_is_unknown(read, after):
    assert stiffness_of(read(config(after=after))["LEG_CFG"]) is None


def test_a_copy_is_changed_without_its_original(read):
    after = """
        SOFT = LEG_CFG.copy()
        SOFT.actuators["motor0"].stiffness = 5
        MOVED = SOFT.replace(prim_path="/World/Robot")
        class Scene:
            robot: ArticulationCfg = LEG_CFG.replace(prim_path="{ENV_REGEX_NS}/Robot")
    """
    found = {name: stiffness_of(each) for name, each in read(config(after=after)).items()}
    assert found == {"LEG_CFG": 200, "SOFT": 5, "MOVED": 5, "Scene.robot": 200}


def test_constants_come_from_the_projects_own_modules(read, tmp_path):
    others = {
        "acme/__init__.py": "from pathlib import Path\nfrom .gains import *\nDATA = Path(__file__).parent / 'data'",
        "acme/gains.py": "from . import DATA\nHIP = 33",
    }
    text = with_stiffness("acme.HIP", before="import acme\nfrom acme import DATA", path='str(DATA / "leg.usd")')
    found = read(text, **others)["LEG_CFG"]
    assert (stiffness_of(found), written_path(found)) == (33, str(tmp_path / "acme" / "data" / "leg.usd"))


def test_nothing_is_run(read, tmp_path):
    marker = tmp_path / "ran"
    write = f"open({str(marker)!r}, 'w').close()\nPath({str(marker)!r}).touch()\nos.mkdir({str(marker)!r})"
    found = read(
        with_stiffness("GAIN", before=f"from gains import GAIN\n{write}"), **{"gains.py": f"{write}\nGAIN = 4"}
    )
    assert (stiffness_of(found["LEG_CFG"]), marker.exists()) == (4, False)


@pytest.mark.parametrize(
    "before",
    [
        "for a in range(9999):\n    for b in range(9999):\n        c = a",
        "def again(n):\n    return again(n) + again(n)\nagain(1)",
        "a = [0]\n" + "a = [a, a]\n" * 60 + "B = ArticulationCfg(spawn=a)",
    ],
    ids=["loops", "recursion", "doubling"],
)
def test_the_reading_is_bounded(read, before):
    try:
        found = read(config(before=before))
    except UnreadableModule as error:
        assert "computes too much" in str(error)
    else:
        assert stiffness_of(found["LEG_CFG"]) == 200


def test_an_expression_must_match_a_whole_name():
    assert matches("(?!left).*knee", ["left_knee", "right_knee", "right_knee_roll"]) == ["right_knee"]


def test_an_expression_is_refused_as_python_refuses_it():
    with pytest.raises(BadExpression, match="nothing to repeat"):
        matches("*_knee", ["left_knee"])


@pytest.mark.parametrize("expression", ["(a|aa)+(?=b)\\1", "((a{999}){999}){999}", "a" * 2000])
def test_a_costly_expression_is_given_up(expression):
    with pytest.raises(TooCostly):
        matches(expression, ["a" * 200])
