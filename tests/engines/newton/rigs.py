"""Small rigs that carry authored values, and real Newton to load and step them."""

import math
import warnings
from dataclasses import dataclass, field, replace

import numpy as np
import pytest

from newton_lsp.catalog.engines import Engine
from newton_lsp.catalog.load import load_catalog
from newton_lsp.catalog.solvers import RESOLVERS, SOLVERS
from newton_lsp.catalog.units import degree_exponent
from newton_lsp.catalog.versions import is_before
from newton_lsp.physics.attributes.declarations import declaration_on
from tests.usda import body, joint, placed, prim

# Our schemas must be registered before Newton first asks OpenUSD for one.
CATALOG = load_catalog()
newton = pytest.importorskip("newton")
wp = pytest.importorskip("warp")
# The model worker compiles its kernels in this way too, so that the two share a cache.
wp.config.enable_backward = False
wp.config.log_level = wp.LOG_WARNING

VERSION = newton.__version__
INSTALLED_SOLVERS = {name: each for name, each in SOLVERS.items() if not is_before(VERSION, each.since)}
ROWS = [row.in_version(VERSION) for row in Engine.NEWTON.imports.values() if not is_before(VERSION, row.since)]
"""The rows of the table, as they hold in the installed Newton."""

AXES = {"PhysicsRevoluteJoint": "angular", "PhysicsPrismaticJoint": "linear", "PhysicsJoint": "rotY"}
STEP, STEPS = 0.001, 100
_MASS = {"physics:mass": 1, "physics:diagonalInertia": (0.1, 0.1, 0.1)}
_LOCKED = {f"limit:{axis}:physics:{end}": value for axis in ("transX", "transY", "transZ", "rotX", "rotZ")
           for end, value in (("low", 1), ("high", -1))}  # fmt: skip
_JOINT_VALUES = {
    "PhysicsRevoluteJoint": {"physics:axis": "Y"},
    "PhysicsPrismaticJoint": {
        "physics:axis": "Z",
        "physics:localRot0": (0, 1, 0, 0),
        "physics:localRot1": (0, 1, 0, 0),
    },
    "PhysicsJoint": {**_LOCKED, "limit:rotY:physics:low": -170, "limit:rotY:physics:high": 170},
}
_TETRAHEDRON = """
point3f[] points = [(0, 0, 0), (1, 0, 0), (0, 1, 0), (0, 0, 1)]
int[] faceVertexCounts = [3, 3, 3, 3]
int[] faceVertexIndices = [0, 2, 1, 0, 1, 3, 0, 3, 2, 1, 2, 3]
"""


@dataclass(frozen=True)
class Rig:
    """A pendulum that gravity moves in its positive direction, or else a ball on a floor or in the air.

    `on` is the type or API of the prim under test. `values` go on that prim; `body` and `material` on those.
    """

    on: str
    values: dict = field(default_factory=dict)
    body: dict = field(default_factory=dict)
    material: dict = field(default_factory=dict)
    height: float = 0.1
    """The height of the ball's centre above the floor. Its radius is 0.1."""
    has_leader: bool = False
    """Whether there is a second joint, even while no value names it."""

    @property
    def is_joint(self):
        return self.on.endswith("Joint")

    def name(self, template):
        """Put the rig's axis in place of `*`. PhysX names a mimic joint's axis rotY on a slide too."""
        return template.replace("*", "rotY" if "Mimic" in template else AXES.get(self.on, "rotY"))

    def kind(self):
        return CATALOG.kind(*self._type_and_apis())

    def declaration(self, template):
        return declaration_on(CATALOG, self.kind(), self.name(template))

    def takes(self, template):
        """Whether the attribute can stand on this rig's prim, as far as the schemas go."""
        api, _, instance = self.declaration(template).schema.partition(":")
        if not self.is_joint:
            return True
        kind = self.kind()
        if not api.endswith("API"):
            return api in kind.schemas
        return CATALOG.fits(api, kind) and (not instance or instance in CATALOG.instances_for(api, kind))

    def with_values(self, values):
        """Add values that are given in SI units and radians. Those that do not fit this prim are left out."""
        written = {self.name(name): self._written(name, value) for name, value in values.items() if self.takes(name)}
        return replace(self, values=self.values | written)

    def text(self, index):
        if self.on == "PhysicsArticulationRootAPI":
            return _chain(f"rig{index}", self.values)
        parts = self._pendulum(index) if self.is_joint else self._ball(index)
        root = prim("Xform", f"rig{index}", placed((0, 2 * index, 0)), *parts, apis="ArticulationRoot" * self.is_joint)
        return root.replace("<~", f"</rig{index}")

    def _written(self, template, value):
        # The free axis of the generic joint turns, which its type alone does not say.
        kind = CATALOG.kind("PhysicsRevoluteJoint", ()) if self.on == "PhysicsJoint" else self.kind()
        exponent = degree_exponent(self.declaration(template), kind)
        return value * math.degrees(1) ** exponent if exponent else value

    def _type_and_apis(self):
        if self.on.endswith("API"):
            return {
                "PhysicsMaterialAPI": "Material",
                "PhysicsCollisionAPI": "Sphere",
                "PhysicsMeshCollisionAPI": "Mesh",
            }.get(self.on, "Xform"), (self.on,)
        return self.on, ()

    def _own(self, on):
        return self.values if self.on == on else {}

    def _pendulum(self, index):
        yield _authored("Xform", "base", ["PhysicsRigidBodyAPI"], _MASS, placed((0, 0, 1)))
        yield _authored(
            "PhysicsFixedJoint", "mount", [], {"physics:body1": "<~/base>", "physics:localPos0": (0, 2 * index, 1)}
        )
        # The arm hangs from the end of a distance joint, and sticks out sideways from any other.
        arm = (0, 0, -0.3) if self.on == "PhysicsDistanceJoint" else (0.3, 0, 0)
        ends = {"physics:body0": "<~/base>", "physics:localPos1": tuple(-each for each in arm)}
        own = _JOINT_VALUES.get(self.on, {})
        if self.has_leader or "<~/leader>" in self.values.values():
            yield _authored("Xform", "other", ["PhysicsRigidBodyAPI"], _MASS, placed((0.3, 0, 1)))
            held = {self.name("drive:*:physics:damping"): self._written("drive:*:physics:damping", 30)}
            yield _authored(self.on, "leader", [], own | ends | held | {"physics:body1": "<~/other>"})
        yield _authored("Xform", "body", ["PhysicsRigidBodyAPI"], _MASS, placed((arm[0], 0, 1 + arm[2])))
        yield _authored(self.on, "joint", [], own | ends | {"physics:body1": "<~/body>"} | self.values)

    def _ball(self, index):
        binding = "rel material:binding:physics = <~/material>"
        collider = ["PhysicsCollisionAPI", "MaterialBindingAPI"]
        material = {"physics:dynamicFriction": 0.5} | self.material | self._own("PhysicsMaterialAPI")
        yield _authored("Material", "material", ["PhysicsMaterialAPI"], material)
        yield _authored("Cube", "floor", collider, {}, "double size = 1", placed((0, 0, -0.5)), binding)
        shape = _authored("Sphere", "shape", collider, self._own("PhysicsCollisionAPI"), "double radius = 0.1", binding)
        if self.on == "PhysicsMeshCollisionAPI":
            shape = _authored("Mesh", "shape", [*collider, self.on], self.values, _TETRAHEDRON)
        values = _MASS | self.body | self._own("PhysicsRigidBodyAPI")
        yield _authored("Xform", "body", ["PhysicsRigidBodyAPI"], values, placed((0, 0, self.height)), shape)


def _chain(name, values):
    """Return an articulation of three links, of which the first and the last share no joint."""
    joints = [joint(a + b, f"/{name}/{a}", f"/{name}/{b}") for a, b in ("ab", "bc")]
    return _authored("Xform", name, ["PhysicsArticulationRootAPI"], values, *map(body, "abc"), *joints)


def _authored(type, name, apis, values, *statements):
    """Return a prim with the values, and with the APIs that declare them."""
    kind = CATALOG.kind(type, tuple(apis))
    declared = {key: declaration_on(CATALOG, kind, key) for key in values}
    apis = dict.fromkeys([*apis, *(each.schema for each in declared.values() if "API" in each.schema)])
    lines = [
        f"{'uniform ' * each.uniform}{each.type} {key} = {_literal(values[key])}" for key, each in declared.items()
    ]
    return prim(type, name, *lines, *statements, apis=" ".join(apis))


def _literal(value):
    if isinstance(value, str):
        return value if value.startswith("<") else f'"{value}"'
    return str(value).lower()


class Loaded:
    """The model that Newton builds from some rigs, side by side on one stage with any other `text`."""

    def __init__(self, rigs, resolvers=tuple(RESOLVERS), solvers=("mujoco", "steel"), meters_per_unit=1, text=""):
        from pxr import Sdf, Usd

        scene = next((rig.values for rig in rigs if rig.on == "PhysicsScene"), {})
        layer = Sdf.Layer.CreateAnonymous(".usda")
        header = f'#usda 1.0\n(\nmetersPerUnit = {meters_per_unit}\nupAxis = "Z"\n)\n'
        texts = [rig.text(index) for index, rig in enumerate(rigs)]
        layer.ImportFromString(header + _authored("PhysicsScene", "scene", [], scene) + "".join(texts) + text)
        wp.set_device("cpu")
        builder = newton.ModelBuilder()
        # With MuJoCo's attributes registered, Newton 1.9 fails on a distance joint.
        if any(rig.on == "PhysicsDistanceJoint" for rig in rigs):
            resolvers, solvers = set_aside("mujoco", resolvers), set_aside("mujoco", solvers)
        needed = [RESOLVERS[name].needs_solver for name in resolvers]
        for name in filter(INSTALLED_SOLVERS.get, dict.fromkeys([*needed, *solvers])):
            solver_class(name).register_custom_attributes(builder)
        resolvers = [getattr(newton.usd, RESOLVERS[name].class_name)() for name in resolvers]
        with warnings.catch_warnings(action="ignore"):
            self.imported = builder.add_usd(Usd.Stage.Open(layer), schema_resolvers=resolvers)
            if "vbd" in solvers:
                builder.color()
            self.model = builder.finalize()
        self.rigs = rigs

    def read(self, into, index):
        """Return what the model, or the importer's result, holds for a rig under the name `into`."""
        if into in self.imported:
            return self.imported[into]
        if into == "shape_source":
            return self.model.shape_source[self._place(into, index)].maxhullvert
        if into == "shape_collision_filter_pairs":
            shapes = self.imported["path_shape_map"]
            return (shapes.get(f"/rig{index}/a"), shapes.get(f"/rig{index}/c")) not in getattr(self.model, into)
        if into == "constraint_mimic_joint1":
            followers, leaders = self.model.constraint_mimic_joint0, self.model.constraint_mimic_joint1
            pairs = zip(followers.numpy(), leaders.numpy(), strict=True) if self.model.constraint_mimic_count else ()
            return dict(pairs).get(self.imported["path_joint_map"][f"/rig{index}/joint"], -1)
        owner, _, name = into.rpartition(".")
        values = getattr(getattr(self.model, owner) if owner else self.model, name).numpy()
        return values.ravel()[2] if into == "gravity" else values[self._place(into, index, len(values))]

    def arrays(self):
        """Return every array of the model and its solvers' attributes, with the scene's settings."""
        owners = {"": self.model} | {name: getattr(self.model, name) for name in SOLVERS if hasattr(self.model, name)}
        found = {key: self.imported[key] for key in ("physics_dt", "max_solver_iterations")}
        for prefix, owner in owners.items():
            found |= {
                prefix + name: each.numpy().tobytes()
                for name, each in vars(owner).items()
                if isinstance(each, wp.array)
            }
        del found["shape_source_ptr"]  # It holds addresses in memory.
        return found | {"filters": set(self.model.shape_collision_filter_pairs)}

    def run(self, solver_name, options):
        """Step the model, and return the pose and velocity at which each rig's moving body ends."""
        model = self.model
        with warnings.catch_warnings(action="ignore"):
            solver = solver_class(solver_name)(model, **options)
        state, following, control = model.state(), model.state(), model.control()
        newton.eval_fk(model, model.joint_q, model.joint_qd, state)
        # MuJoCo finds its own contacts.
        pipeline = newton.CollisionPipeline(model) if model.shape_count and solver_name != "mujoco" else None
        contacts = pipeline.contacts() if pipeline else None
        for _ in range(STEPS):
            state.clear_forces()
            if pipeline:
                pipeline.collide(state, contacts)
            solver.step(state, following, control, contacts, STEP)
            state, following = following, state
        ends = np.hstack([state.body_q.numpy(), state.body_qd.numpy()])
        return [ends[self._place("body_q", index)] for index in range(len(self.rigs))]

    def _place(self, into, index, length=0):
        if into.startswith("shape_"):
            return self.imported["path_shape_map"][f"/rig{index}/body/shape"]
        if not into.startswith(("joint_", "mujoco.dof_")):
            return self.imported["path_body_map"][f"/rig{index}/body"]
        joint = self.imported["path_joint_map"][f"/rig{index}/joint"]
        if into == "joint_mimic_joint":
            return joint
        per_coordinate = length == self.model.joint_coord_count
        return (self.model.joint_q_start if per_coordinate else self.model.joint_qd_start).numpy()[joint]


def set_aside(name, names):
    return [each for each in names if each != name]


def solver_class(name):
    return getattr(newton.solvers, SOLVERS[name].class_name)
