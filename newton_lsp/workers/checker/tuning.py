"""Works out a tuning, and the changes that write it into layers or into an Isaac Lab config."""

import json
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence

from newton_lsp.base.findings import Fix, Site
from newton_lsp.base.proposals import Proposal, address_of
from newton_lsp.base.settings import Options
from newton_lsp.catalog.engines import Engine
from newton_lsp.physics.attributes.parameters import si_factor
from newton_lsp.physics.dynamics.attributes import gain_attributes
from newton_lsp.physics.mechanisms.mechanism import BODY, first_body_of
from newton_lsp.physics.robot.axes import axes_of
from newton_lsp.physics.target.scene import target_of
from newton_lsp.physics.tuning.choosing import Tuner
from newton_lsp.physics.tuning.data import JointTuning, Wishes
from newton_lsp.physics.tuning.ranges import Driven, ranges_of
from newton_lsp.rules.fixes import Edit
from newton_lsp.rules.gains import gain_changes, is_meant_as_acceleration
from newton_lsp.rules.reporting import tidy
from newton_lsp.stage.live_scene import LiveScene
from newton_lsp.stage.protocol import ConfigLayer, SpecKey
from newton_lsp.stage.types import Prim, Scene
from newton_lsp.syntax.address import Address
from newton_lsp.syntax.changes import Change
from newton_lsp.workers.answers import ConfigEdit, Rewrite, TuningPlan
from newton_lsp.workers.checker.overriding import overrides_for

_ARMATURE = "newton:armature"
_FIELDS = ("stiffness", "damping", "armature")
_Change = tuple[Prim, Site, Change | None]
"""A prim, the place of one of its values, and the change there if one can be made."""


def plan_tuning(scene: LiveScene, options: Options, wishes: Wishes, writable: Collection[str]) -> TuningPlan | str:
    """Return the tuning, or why there is none. What the `writable` layers do not hold is overridden in the root."""
    engine, config = target_of(scene).engine, scene.graph.config
    if config and (config.unknown or not scene.graph.layers):
        return f"its config does not show {', '.join(config.unknown)}"
    pairs: list[tuple[Driven, JointTuning]] = []
    for first_body in filter(None, dict.fromkeys(map(first_body_of, scene.prims(BODY)))):
        ranges = ranges_of(first_body, engine)
        if ranges is None:
            return f"a mass or a link of the robot at {first_body.path} is missing or not known; `check` shows why"
        if ranges.driven:
            pairs += zip(ranges.driven, Tuner(ranges, engine).tune(wishes), strict=True)
    if not pairs:
        return "it has no joint with a position drive or a position actuator"
    rows = [row for _, row in pairs]
    if config:
        return TuningPlan(rows, Rewrite({}, {}), list(_config_edits(scene, config, rows, engine)))
    rewrite = _rewrite(scene, options, (each for pair in pairs for each in _changes(*pair, engine)), writable)
    return rewrite if isinstance(rewrite, str) else TuningPlan(rows, rewrite, ())


def _rewrite(
    scene: LiveScene, options: Options, changes: Iterable[_Change], writable: Collection[str]
) -> Rewrite | str:
    """Return what makes the changes, or why nothing does. Prims that share a spec and differ each get an override."""
    by_value: defaultdict[Site, dict[Prim, Change]] = defaultdict(dict)
    for prim, site, change in changes:
        if change is None:
            return f"a value of {site.owner} cannot be changed where it is written"
        by_value[Site(site.layer, address_of(change))][prim] = change
    in_place: dict[str, list[Change]] = defaultdict(list)
    proposals: list[Proposal] = []
    only_for: list[str | None] = []
    for site, by_prim in by_value.items():
        first = next(iter(by_prim.values()))
        users = scene.by_spec.get(SpecKey(site.layer, site.owner), ())
        if any(by_prim.get(user) != first for user in users):
            proposals += (Proposal(site.layer, Fix("Tune", (change,))) for change in by_prim.values())
            only_for += (prim.path for prim in by_prim)
        elif site.layer in writable:
            in_place[site.layer].append(first)
        else:
            proposals.append(Proposal(site.layer, Fix("Tune", (first,))))
            only_for.append(None)
    overrides: dict[Address, str] = {}
    for found in overrides_for(scene.graph, options, proposals, only_for) if proposals else ():
        if isinstance(found, str):
            return f"its gains cannot be overridden, because {found}"
        overrides |= found
    return Rewrite(dict(in_place), overrides)


def _site(prim: Prim, name: str) -> Site:
    """Return where an attribute is written, or else where the prim's strongest opinions are."""
    return prim.value_site(name) if prim.authored(name) else Site(prim.specs[0].layer, Address(prim.specs[0].path))


def _changes(driven: Driven, row: JointTuning, engine: Engine) -> Iterator[_Change]:
    """Yield the changes for one joint. Several motors keep their shares of the stiffness."""
    if not row.is_changed:
        return
    inertia = driven.dynamics.effective_inertia or 0.0
    for dof, motor in driven.motors if row.before[:2] != row.after[:2] else ():
        share = motor.gains(inertia)[0] / row.before.stiffness if row.before.stiffness else 1.0
        places, factor = gain_attributes(dof, motor), motor.gain_factor(inertia)
        numbers = {
            place: float(f"{share * gain / factor / place.factor:.4g}")
            for place, gain in zip(places, row.after[:2], strict=True)
        }
        for part in [numbers] if places[0].item is not None else [{place: numbers[place]} for place in places]:
            site = _site(places[0].prim, next(iter(part)).name)
            yield from ((places[0].prim, site, change) for change in gain_changes(site, places[0], part))
        if is_meant_as_acceleration(dof, motor):
            site = _site(dof.joint, dof.drive_attribute("type"))
            yield dof.joint, site, Edit(dof.joint, site).set(dof.drive_attribute("type"), "force")
    armatures = dict(row.follower_armatures) | (
        {row.prim: row.after.armature} if row.after.armature != row.before.armature else {}
    )
    for dof in (each for each in driven.gearings if each.joint.path in armatures):
        written = axes_of(dof.joint, engine)[dof].armature.site
        name = written.property_name if written and written.property_name else _ARMATURE
        site = _site(dof.joint, name)
        yield (
            dof.joint,
            site,
            Edit(dof.joint, site).set(name, tidy(armatures[dof.joint.path] / si_factor(dof.joint, name))),
        )


def _config_edits(
    scene: Scene, config: ConfigLayer, rows: Sequence[JointTuning], engine: Engine
) -> Iterator[ConfigEdit]:
    """Yield each field of an actuator that changes, with a number for all of that actuator's joints."""
    by_dof = {(row.prim, row.axis): row for row in rows}
    followers = {path: armature for row in rows for path, armature in row.follower_armatures.items()}

    def numbers(name: str, field: str) -> tuple[float, float]:
        path, axis = config.joints[name]
        if row := by_dof.get((path, axis)):
            return getattr(row.before, field), getattr(row.after, field)
        joint = scene.prim(path)
        assert joint
        built = next(each for dof, each in axes_of(joint, engine).items() if dof.name == axis)
        if field == "armature":
            return built.armature.value, followers.get(path, built.armature.value)
        gain = sum(getattr(each, field) for each in built.actuators) + (
            getattr(built.drive, field).value if built.drive else 0.0
        )
        return gain, gain

    for group in config.groups:
        for field in _FIELDS:
            values = {name: numbers(name, field) for name in group.joints}
            if any(old != new for old, new in values.values()):
                spelled = {re.escape(name): repr(float(f"{new:.4g}")) for name, (_, new) in values.items()}
                entries = ", ".join(
                    f"{json.dumps(key, ensure_ascii=False)}: {number}" for key, number in spelled.items()
                )
                literal = next(iter(spelled.values())) if len(set(spelled.values())) == 1 else f"{{{entries}}}"
                yield ConfigEdit(group.fields.get(field) or group.names, field, literal, field not in group.fields)
