"""Each row of Newton's tables, authored on a rig and read back from the model that real Newton builds."""

import itertools
import math
from dataclasses import replace
from pathlib import Path

import pytest

from newton_lsp.base.settings import Options
from newton_lsp.catalog.engines import Engine
from newton_lsp.catalog.versions import NEW_IN, OLDEST, are_one_release, is_before
from newton_lsp.physics.target.data import SceneSettings, choose_target
from newton_lsp.physics.target.reading import Authored, Blame, listed_names, rivals, why_ignored
from tests.engines.newton.probes import PROBES, UNOBSERVED_READS
from tests.engines.newton.rigs import CATALOG, INSTALLED_SOLVERS, ROWS, VERSION, Loaded, Rig, newton, solver_class
from tests.harness import findings
from tests.rules.newton.engine import build
from tests.usda import body, prim

NEWTON = Engine.NEWTON
JOINT_TYPES = [f"Physics{name}Joint" for name in ("Revolute", "Prismatic", "", "Spherical", "Distance", "Fixed")]
# These attributes say the same as the first of their row in another way.
SPELLINGS = {"mjc:option:timestep": lambda rate: 1 / rate, "physxRigidBody:disableGravity": lambda is_on: not is_on}


def authoring(row, on, values):
    """Return the row's rig with the values, which are given as the row's first attribute would have them."""
    spelled = {name: SPELLINGS.get(name, lambda same: same)(value) for name, value in values.items()}
    rig = PROBES[row.quantity].rig(on)
    others = {name: value for name, value in rig.values.items() if name not in map(rig.name, row.attributes)}
    return replace(rig, values=others).with_values(spelled)


def arrived(row, loaded, index=0):
    """Return the row's quantity in the model, in the terms of its first attribute."""
    value = loaded.read(row.into, index)
    match row.into:
        case "physics_dt":
            return 1 / value
        case "gravity":
            return bool(value)
        case "joint_mimic_joint" | "constraint_mimic_joint1":
            return "<~/leader>" if value == loaded.imported["path_joint_map"].get(f"/rig{index}/leader") else None
    return math.radians(value) if row.keeps_degrees and loaded.rigs[index].on != "PhysicsPrismaticJoint" else value


def read_back(cases, **options):
    """Load the rig of each (row, rig), and return what arrived. A stage has one scene, so those load one by one."""
    alone = ("PhysicsScene", "PhysicsDistanceJoint")
    shared = [rig for _, rig in cases if rig.on not in alone]
    together, places = Loaded(shared, **options), itertools.count()
    return [
        arrived(row, Loaded([rig], **options)) if rig.on in alone else arrived(row, together, next(places))
        for row, rig in cases
    ]


def is_same(found, value):
    return found == (value if isinstance(value, str | bool) else pytest.approx(value, rel=1e-4))


READ = [(row, on, name) for row in ROWS for on in row.on for name in row.attributes if Rig(on).takes(name)]


@pytest.fixture(scope="module")
def read_values():
    cases = [(row, authoring(row, on, {name: PROBES[row.quantity].value})) for row, on, name in READ]
    settings = {"all": {}, "default": {"resolvers": ["newton"]}, "centimetres": {"meters_per_unit": 0.01}}
    return {key: dict(zip(READ, read_back(cases, **options), strict=True)) for key, options in settings.items()}


def test_every_attribute_of_the_table_has_a_case():
    assert {name for _, _, name in READ} == {name for row in ROWS for name in row.attributes}


def test_a_value_arrives_in_si_units_and_radians(read_values):
    wrong = [
        (on, name, found)
        for (row, on, name), found in read_values["all"].items()
        if not is_same(found, PROBES[row.quantity].value)
    ]
    assert wrong == []


def test_a_value_is_taken_as_written_on_a_centimetre_stage(read_values):
    assert NEWTON.does("ignores stage units")
    assert read_values["centimetres"] == read_values["all"]


def test_a_value_needs_the_resolver_that_the_table_names(read_values):
    wrong = []
    for (row, on, name), found in read_values["default"].items():
        resolver = row.resolver_for(name)
        if is_same(found, PROBES[row.quantity].value) != (resolver is None or resolver.is_default):
            wrong.append((on, name, found))
    assert wrong == []


@pytest.mark.parametrize("resolvers", [("newton", "mujoco", "physx"), ("physx", "mujoco", "newton")], ids="-".join)
def test_rivals_win_in_the_order_of_the_resolvers(resolvers):
    cases, expected = [], []
    for row in ROWS:
        value = PROBES[row.quantity].value
        for pair in itertools.combinations([name for name in row.attributes if row.resolver_for(name)], 2):
            values = dict(zip(pair, (value, not value if isinstance(value, bool) else 2 * value), strict=True))
            rig = authoring(row, row.on[0], values)
            winner = rivals(NEWTON, resolvers, Authored(rig.kind(), rig.values.get), rig.name(pair[0]))[0]
            cases.append((row, rig))
            expected.append(next(values[name] for name in pair if rig.name(name) == winner))
    found = read_back(cases, resolvers=resolvers)
    assert [rig.values for (_, rig), *pair in zip(cases, found, expected, strict=True) if not is_same(*pair)] == []


def changed_value(prop):
    """Return a valid value other than the default, or None for a type that rigs cannot write."""
    if prop.type == "bool":
        return not prop.default
    if prop.type == "rel":
        return "</scene>" if prop.name == "physics:simulationOwner" else None
    if prop.type == "token":
        return next((token for token in prop.tokens if token != prop.default), None)
    numbers = (3, 7) if prop.type in ("int", "uint") else (0.375, 3, 30) if prop.type in ("float", "double") else ()
    return next((number for number in numbers if prop.accepts(number) and number != prop.default), None)


def ignored_on(rig):
    """Yield the attributes that fit the rig's prim, and that the tables say Newton never reads there."""
    kind = rig.kind()
    physx = (name.replace("__INSTANCE_NAME__", "*") for name in CATALOG.declarers if name.startswith("physx"))
    for name in sorted({*listed_names(NEWTON), *map(rig.name, physx)}):
        prop = rig.declaration(name)
        if prop is None or not (prop.schema or not prop.readers) or not rig.takes(name):
            continue
        ignored = why_ignored(
            NEWTON,
            choose_target(Options(newton_version=VERSION), SceneSettings()),
            Authored(kind, rig.values.get),
            name,
        )
        is_lost = ignored.blame in (Blame.ENGINE, Blame.PRIM_TYPE) if ignored else NEWTON not in prop.readers
        # Applying another API of UsdPhysics would make the prim something else.
        is_in_place = prop.schema in kind.schemas or rig.is_joint or not prop.schema.startswith("Physics")
        if (
            is_lost
            and is_in_place
            and (not prop.schema or CATALOG.fits(prop.schema, kind))
            and changed_value(prop) is not None
        ):
            yield prop


PRIMS = [*JOINT_TYPES, "PhysicsRigidBodyAPI", "PhysicsCollisionAPI", "PhysicsMaterialAPI", "PhysicsScene"]
PRIMS += ["PhysicsMeshCollisionAPI", "PhysicsArticulationRootAPI"]


def plain_rig(on):
    """A drive makes the rig show what the drive's type does. A generic joint also gets an axis that slides."""
    slide = {"limit:transX:physics:low": -1, "limit:transX:physics:high": 1} if on == "PhysicsJoint" else {}
    return Rig(on, slide).with_values({"drive:*:physics:stiffness": 200})


@pytest.mark.parametrize("on", PRIMS)
def test_what_is_ignored_leaves_the_model_as_it_was(on):
    plain = plain_rig(on)
    props = list(ignored_on(plain))
    # Both rigs author the attributes, and so apply the same APIs.
    defaults = {prop.name: prop.default for prop in props if prop.default is not None}
    changed = {prop.name: changed_value(prop) for prop in props}
    before, after = (Loaded([replace(plain, values=plain.values | each)]).arrays() for each in (defaults, changed))
    assert changed
    assert [name for name in before if before[name] != after[name]] == []


def test_every_ignored_attribute_has_a_case():
    tried = {prop.name for on in PRIMS for prop in ignored_on(plain_rig(on))}
    names = (name for row in NEWTON.table.ignored for name in row.attributes)
    assert [name for name in names if name.replace("*", "angular") not in tried] == []


def test_the_shapes_that_get_no_collider():
    shapes = ["Capsule", "Cone", "Cube", "Cylinder", "Plane", "Sphere", *NEWTON.table.ignored_colliders]
    loaded = Loaded([], text="".join(prim(shape, shape, apis="Collision") for shape in shapes))
    assert [
        shape for shape in shapes if f"/{shape}" not in loaded.imported["path_shape_map"]
    ] == NEWTON.table.ignored_colliders


@pytest.mark.parametrize(
    ("apis", "voxel_size", "resolution", "words"),
    [
        ("NewtonSDFCollisionAPI", "", 64, "falls back to 64"),
        ("", "", None, "builds no SDF"),
        (
            "NewtonSDFCollisionAPI",
            "uniform float newton:sdfTargetVoxelSize = 0.01",
            None,
            "uses newton:sdfTargetVoxelSize",
        ),
    ],
)
def test_what_becomes_of_an_invalid_sdf_resolution(apis, voxel_size, resolution, words):
    source = body("box", "uniform int newton:sdfMaxResolution = 100", voxel_size, apis=apis)
    assert build(source)[0].shape_sdf_max_resolution == [resolution]
    assert any(words in each.message for each in findings(source, select="NEWTON.COL.002"))


# The attributes under `reads` in the table, each with the values that it needs beside it.
OTHER_READS = {
    "physxCollision:minTorsionalPatchRadius": Rig("PhysicsCollisionAPI"),
    "physxMimicJoint:*:gearing": Rig("PhysicsRevoluteJoint").with_values(
        {"physxMimicJoint:*:referenceJoint": "<~/leader>"}
    ),
    "physxMimicJoint:*:offset": Rig("PhysicsRevoluteJoint").with_values(
        {"physxMimicJoint:*:referenceJoint": "<~/leader>"}
    ),
}


@pytest.mark.parametrize("name", [name for names in NEWTON.table.reads.values() for name in names])
def test_any_other_attribute_that_is_read_changes_the_model(name):
    if name in UNOBSERVED_READS:
        pytest.skip(UNOBSERVED_READS[name])
    rig = OTHER_READS[name]
    is_read = Loaded([rig]).arrays() != Loaded([rig.with_values({name: 0.25})]).arrays()
    assert is_read != is_before(VERSION, NEW_IN.get(name, OLDEST))


def test_a_row_is_not_read_before_its_version():
    later = [row for row in NEWTON.imports.values() if is_before(VERSION, row.since)]
    if not later:
        pytest.skip("`make test-engines` runs this in the oldest Newton")
    for row, name in [(each, name) for each in later for name in each.attributes]:
        value = PROBES[row.quantity].value
        other = not value if isinstance(value, bool) else 2 * value
        first, second = (Loaded([authoring(row, row.on[0], {name: each})]).arrays() for each in (value, other))
        assert first == second, name


def test_newton_has_a_name_only_from_the_version_that_the_table_gives():
    """Newton puts some names together from parts, so a name that its source lacks is looked for in its builder."""
    builder = newton.ModelBuilder()
    for name in INSTALLED_SOLVERS:
        solver_class(name).register_custom_attributes(builder)
    files = [*Path(newton.__file__).parent.joinpath("_src").rglob("*.py")]
    source = "".join(each.read_text(encoding="utf-8") for each in files)
    registered = {each.usd_attribute_name for each in builder.custom_attributes.values()}
    known = [name for name in NEW_IN if name in registered or f'"{name}"' in source]
    assert [name for name in known if is_before(VERSION, NEW_IN[name])] == []
    assert known or are_one_release(VERSION, OLDEST)
