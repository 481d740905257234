"""What the proof refuses, what it costs, and that it leaves no trace."""

import os
from dataclasses import replace

import pytest

from newton_lsp.base.files import stamp_of
from newton_lsp.base.findings import Fix, Restores
from newton_lsp.base.proposals import Proposal
from newton_lsp.base.settings import Options
from newton_lsp.stage.layers import Layers
from newton_lsp.syntax.address import Address, Part
from newton_lsp.syntax.changes import Remove, SetValue
from newton_lsp.workers.checker.combinations import Combination
from newton_lsp.workers.checker.proof import Proof
from newton_lsp.workspace.batch.saving import replace_files
from newton_lsp.workspace.proving import Territory, proved
from tests.harness import layer, project
from tests.usda import arm, body, prim

DENSITY = "float physics:density = 300"
MASS = "float physics:mass = 5"
OLD_NAME = "float newton:angular:limitStiffness = {}"
OVERRIDE = f'#usda 1.0\n(subLayers = [@./main.usda@])\nover "arm" {{\nover "elbow" {{\n{OLD_NAME.format(99)}\n}}\n}}\n'


def with_variants(name, statement, **sets):
    """A body with variant sets, of which the first variant is selected. Each keyword gives a set's statements."""
    selections = "; ".join(f'string {each} = "v0"' for each in sets)
    names = ", ".join(f'"{each}"' for each in sets)
    blocks = [
        f'variantSet "{each}" = {{\n' + "".join(f'"v{i}" {{\n{text}\n}}\n' for i, text in enumerate(texts)) + "}"
        for each, texts in sets.items()
    ]
    text = body(name, statement, *blocks, apis="Mass")
    return text.replace("(prepend", f"(variants = {{{selections}}}; variantSets = [{names}]; prepend", 1)


def density_finding(source, **settings):
    """Propose the removal of a density as safe, and return whether the proof agrees, with its notes."""
    with project(select="PHYSICS.MAS.004", **settings) as opened:
        buffer = opened.open(layer(source))
        (found,) = (each for each in opened.workspace.diagnostics(buffer) if each.code == "PHYSICS.MAS.004")
        proposed = replace(found, fixes=(replace(found.fixes[0], safe=True),))
        (found,) = proved(opened.workspace, {buffer: [proposed]}, Territory())[buffer]
    return found.fixes[0].safe, " ".join(note.message for note in found.notes)


def test_a_harm_that_takes_two_unselected_variants_is_found():
    safe, notes = density_finding(with_variants("crate", DENSITY, a=[MASS, ""], b=[MASS, ""]))
    assert not safe and 'a = "v1" and b = "v1"' in notes
    assert density_finding(with_variants("crate", DENSITY, a=[MASS, ""], b=[MASS, MASS]))[0]


def test_past_the_bound_on_combinations_a_fix_is_unsafe():
    sets = {name: [""] * 3 for name in "abcd"}
    safe, notes = density_finding(with_variants("crate", f"{DENSITY}\n{MASS}", **sets))
    assert not safe and "more combinations of variants than can be tried" in notes


@pytest.mark.parametrize("statement", ["float physics:mass = 0", "float physics:mass = 0\n float broken = ("])
def test_every_includer_counts_and_not_only_the_nearest(statement):
    scenes = {
        "a.usda": 'def "crate" (references = @./main.usda@) {\n}',
        "z.usda": f'def "crate" (references = @./main.usda@) {{\n{statement}\n}}',
    }
    safe, notes = density_finding(body("crate", DENSITY, MASS, apis="Mass"), files=scenes)
    assert not safe and "in z.usda" in notes


def test_a_corrected_name_may_not_hide_a_value_that_works():
    with project(select="SCHEMA.001") as opened:
        (hides,) = opened.found(layer(with_variants("crate", "float physics:Mass = 9", m=["", MASS])))
        (alone,) = opened.found(layer(with_variants("crate", "float physics:Mass = 9", m=["", ""])))
    assert (hides.safe, alone.safe) == ([], ["Rename to physics:mass"])


def test_the_findings_are_the_same_after_a_proof_has_changed_the_open_stage_and_put_it_back():
    source = layer(arm('uniform token physics:axis = "z"').replace("PhysicsRigidBodyAPI", "PhysicsRigidbodyAPI", 1))
    with project() as opened:
        buffer = opened.open(source)
        before = opened.workspace.analyses[buffer.path].result.findings
        assert sum(len(each.safe) for each in opened.describe(buffer)) == 2
        assert opened.workspace.analyze(buffer.path).result.findings == before


@pytest.mark.parametrize("obstacle", ["is binary", "is excluded", "is read-only"])
def test_a_rename_is_withheld_if_it_cannot_reach_an_override(obstacle):
    from pxr import Sdf

    with project({"tuned.usd": OVERRIDE, "a.usda": "#usda 1.0\n(subLayers = [@./main.usda@])"}, "NEWTON.DEP") as opened:
        tuned = opened.folder / "tuned.usd"
        if obstacle == "is binary":
            Sdf.Layer.OpenAsAnonymous(str(tuned)).Export(str(tuned), args={"format": "usdc"})
        elif obstacle == "is excluded":
            opened.write("newton-lsp.toml", 'exclude = ["tuned.usd"]')
        else:
            tuned.chmod(0o444)
        (found,) = opened.found(layer(arm(OLD_NAME.format(10))))
    assert not found.fixes and found.diagnostic.notes[-1].message.endswith(obstacle)


def judged(tmp_path, source, fixes):
    """The fixes after a proof in this process, which must leave the layer as it was."""
    path = str(tmp_path / "main.usda")
    (tmp_path / "main.usda").write_text(layer(source))
    layers = Layers()
    root = layers.graph(path).layers[path]
    before = root.ExportToString()
    verdicts = Proof(layers, {path: Options()}, [Proposal(path, fix) for fix in fixes]).judge()
    assert root.ExportToString() == before
    return verdicts


def test_a_fix_may_change_what_it_restores_and_nothing_else(tmp_path):
    mass, size = (SetValue(Address(f"/crate.{name}", Part.VALUE), 7, "float") for name in ("physics:mass", "size"))
    restores = Restores(("physics:mass",))
    fixes = [Fix("", (mass,), True, restores), Fix("", (mass, size), True, restores), Fix("", (mass,), True)]
    verdicts = judged(tmp_path, body("crate", MASS, apis="Mass"), fixes)
    assert [each.safe for each in verdicts] == [True, False, False]


def test_a_density_counts_even_where_the_mass_cannot_be_computed(tmp_path):
    crate = prim("Mesh", "crate", DENSITY, "int[] faceVertexCounts = [3]", apis="RigidBody Collision Mass")
    (verdict,) = judged(tmp_path, crate, [Fix("", (Remove(Address("/crate.physics:density")),), True)])
    assert "physics:density" in verdict.refusal


def test_hundreds_of_fixes_with_variants_and_refusals_take_few_compositions(tmp_path, monkeypatch):
    count, compose = [], Combination.compose
    monkeypatch.setattr(Combination, "compose", lambda self: count.append(1) or compose(self))
    crates = [with_variants(f"crate{i}", DENSITY, m=[MASS, MASS if i % 3 else ""]) for i in range(200)]
    fixes = [Fix("", (Remove(Address(f"/world/crate{i}.physics:density")),), True) for i in range(200)]
    verdicts = judged(tmp_path, prim("Xform", "world", *crates), fixes)
    assert [each.safe for each in verdicts] == [bool(i % 3) for i in range(200)]
    assert len(count) <= 6


def test_files_are_put_back_when_a_later_one_cannot_be_replaced(tmp_path, monkeypatch):
    paths = [tmp_path / name for name in ("a.usda", "b.usda", "c.usda")]
    for path in paths:
        path.write_text("old")
    replace = os.replace

    def fails_on_the_last(source, target):
        if target == str(paths[-1]):
            raise OSError(5, "Input/output error")
        replace(source, target)

    monkeypatch.setattr(os, "replace", fails_on_the_last)
    with pytest.raises(OSError, match=r"c\.usda"):
        replace_files({str(path): (b"new", stamp_of(str(path))) for path in paths})
    assert {path: path.read_text() for path in tmp_path.iterdir()} == dict.fromkeys(paths, "old")
