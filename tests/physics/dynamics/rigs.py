"""Random robots as USDA, and the model that SolverMuJoCo makes of a robot."""

import copy
import warnings

import mujoco
import newton
import numpy as np
import warp as wp
from newton.solvers import SolverMuJoCo
from newton.usd import SchemaResolverMjc, SchemaResolverNewton, SchemaResolverPhysx
from pxr import Usd

from newton_lsp.catalog.load import load_catalog
from tests.harness import layer
from tests.usda import joint, prim, robot

load_catalog()  # Our schemas must be registered before Newton first asks OpenUSD for one.


def random_robot(random, links, *, floats=False, mimics=0):
    """Return a tree of links with masses from 10 g to 10 kg, each joint with a drive that holds a random start.

    The last `mimics` joints follow the first instead. Each drive has a stiffness of 1.
    """

    def vector(size):
        return tuple(random.uniform(-size, size, 3).round(4).tolist())

    def rotation():
        numbers = random.normal(size=4)
        return tuple((numbers / np.linalg.norm(numbers)).round(7).tolist())

    parts = [] if floats else [joint("mount", "", "/r/link0", type="Fixed")]
    for index in range(links + 1):
        mass, size = 10 ** random.uniform(-2, 1), 10 ** random.uniform(-1.5, -0.5)
        statements = [
            f"float physics:mass = {mass}",
            f"point3f physics:centerOfMass = {vector(size)}",
            f"float3 physics:diagonalInertia = {tuple((mass * size**2 * random.uniform(0.1, 0.2, 3)).tolist())}",
            f"quatf physics:principalAxes = {rotation()}",
        ]
        parts.append(prim("Xform", f"link{index}", *statements, apis="RigidBody Mass"))
        if not index:
            continue
        follows = index > links - mimics
        kind, axis = ("Revolute", "angular") if follows or random.random() < 0.8 else ("Prismatic", "linear")
        statements = [f'uniform token physics:axis = "{random.choice(list("XYZ"))}"']
        for end in (0, 1):
            statements += [
                f"point3f physics:localPos{end} = {vector(size)}",
                f"quatf physics:localRot{end} = {rotation()}",
            ]
        if follows:
            apis = "NewtonMimicAPI"
            statements += ["rel newton:mimicJoint = </r/joint1>", f"float newton:mimicCoef1 = {random.uniform(-2, 2)}"]
        else:
            apis = f"PhysicsDriveAPI:{axis} PhysicsJointStateAPI:{axis}"
            start = 0 if mimics else random.uniform(-90, 90) if kind == "Revolute" else random.uniform(-size, size)
            statements += [f"float {name}:{axis}:physics:{setting} = {start}" for name, setting in _AT_START]
            statements.append(f"float drive:{axis}:physics:stiffness = 1")
        parent = random.integers(max(index - 2, 0), index)
        parts.append(joint(f"joint{index}", f"/r/link{parent}", f"/r/link{index}", *statements, type=kind, apis=apis))
    return robot(*parts)


_AT_START = (("state", "position"), ("drive", "targetPosition"))


def newton_model(source):
    """Build a snippet or a file as the model worker does."""
    wp.config.log_level = wp.LOG_WARNING
    if isinstance(source, str):
        stage = Usd.Stage.CreateInMemory()
        stage.GetRootLayer().ImportFromString(layer(source))
    else:
        stage = Usd.Stage.Open(str(source))
    builder = newton.ModelBuilder()
    SolverMuJoCo.register_custom_attributes(builder)
    resolvers = [SchemaResolverNewton(), SchemaResolverMjc(), SchemaResolverPhysx()]
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        imported = builder.add_usd(
            stage, schema_resolvers=resolvers, load_visual_shapes=False, skip_mesh_approximation=True
        )
        return builder.finalize(device="cpu"), imported


def _order(row):
    """Newton merges the joints on one pair of bodies by path, with the sliding ones first."""
    return row.controls.turns, row.prim


class InMuJoCo:
    """A robot in SolverMuJoCo, at its start pose and without contacts."""

    def __init__(self, source):
        self.newton, imported = newton_model(source)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            solver = SolverMuJoCo(self.newton, use_mujoco_cpu=True, disable_contacts=True)
        self.model, self.data = solver.mj_model, solver.mj_data
        self._joints = imported["path_joint_map"]
        self._newton_dofs = solver.mjc_dof_to_newton_dof.numpy()[0].tolist()
        mujoco.mj_forward(self.model, self.data)

    def indices(self, rows):
        """Return MuJoCo's index of each of our degrees of freedom."""
        starts, indices = self.newton.joint_qd_start.numpy(), []
        for row in rows:
            joint = self._joints[row.prim]
            siblings = sorted((each for each in rows if self._joints[each.prim] == joint), key=_order)
            indices.append(self._newton_dofs.index(starts[joint] + siblings.index(row)))
        return indices

    def mass_matrix(self):
        matrix = np.zeros((self.model.nv, self.model.nv))
        for row, unit in zip(matrix, np.identity(self.model.nv), strict=True):
            mujoco.mj_mulM(self.model, self.data, row, unit)
        return matrix

    def motor_effort(self, state, index):
        """Return the effort of the actuators on a coordinate, once its "qpos" or "qvel" has grown by 1."""
        data = copy.copy(self.data)
        getattr(data, state)[index] += 1
        mujoco.mj_forward(self.model, data)
        return data.qfrc_actuator[index]

    def run(self, step, steps, targets=None):
        """Drive to the targets, by default to just beside the start, and return the data, or None if it blew up."""
        self.model.opt.timestep = step
        data = copy.copy(self.data)
        data.ctrl[:] = data.actuator_length + 1e-4 if targets is None else targets
        mujoco.set_mju_user_warning(lambda _: None)  # Otherwise it writes a log file into the working folder.
        mujoco.mj_step(self.model, data, steps)
        mujoco.set_mju_user_warning(None)
        return None if data.warning.number.any() else data

    def diverges(self, step, steps=1000):
        data = self.run(step, steps, self.data.actuator_length + 1e-8)
        return data is None or bool(np.abs(data.qacc).max() * step > 0.5)
