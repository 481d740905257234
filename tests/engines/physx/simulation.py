"""Runs a layer in ovphysx 0.6 or 0.7, and asks it what the tests want to know.

Give it only text that names no other file: ovphysx fetches a reference to a URL.
"""

import contextlib

import numpy as np

from newton_lsp.model.physx.runtime import AttachedStage, read_binding

TIME_STEP = 0.005


class Simulation(AttachedStage):
    def run(self, seconds, time_step=TIME_STEP):
        self.step(round(seconds / time_step), time_step)

    def read(self, path, tensor):
        """Return a `TensorType`'s values for the body or articulation at the path."""
        values = read_binding(self.bind(tensor, path))
        if not values.size:
            raise LookupError(f"PhysX has no {tensor} at {path}")
        return values[0]

    def position(self, body):
        return self.read(body, "RIGID_BODY_POSE")[:3]

    def dofs(self, root, quantity):
        """Map each degree of freedom of an articulation, by name, to a quantity such as "POSITION" or "ARMATURE"."""
        names = self.bind("ARTICULATION_DOF_POSITION", root).dof_names
        return dict(zip(names, self.read(root, f"ARTICULATION_DOF_{quantity}").tolist(), strict=True)) if names else {}

    def has_fixed_base(self, root):
        return self.bind("ARTICULATION_ROOT_POSE", root).is_fixed_base

    def run_with_sensor(self, sensor, seconds, time_step=TIME_STEP):
        """Run, and return the size of the contact force that is then reported for the prim."""
        with self.bind_contacts([sensor]) as binding:
            self.run(seconds, time_step)
            forces = np.zeros((1, 3), np.float32)
            binding.read_net_normal_forces(forces)
            return float(np.linalg.norm(forces))


def simulate(text, domains="ALL"):
    """Give a `with` block a layer's simulation, before its first step."""
    return contextlib.closing(Simulation(text, domains))
