"""What can be seen in a rig. Each function takes the text of a layer, and runs it."""

from tests.engines.physx.rigs import ARM
from tests.engines.physx.simulation import simulate


def read_back(text, path, tensor):
    with simulate(text) as simulation:
        return simulation.read(path, tensor).tolist()


def dofs(text, quantity, seconds=0):
    """Map each degree of freedom of the arm to a quantity, in radians or metres."""
    with simulate(text) as simulation:
        simulation.run(seconds)
        return simulation.dofs(ARM, quantity)


def height(text, body="/box", seconds=0.3, **options):
    with simulate(text, **options) as simulation:
        simulation.run(seconds)
        return float(simulation.position(body)[2])


def velocity(text, body="/box", seconds=1):
    """Return the body's linear velocity and then its angular one."""
    with simulate(text) as simulation:
        simulation.run(seconds)
        return simulation.read(body, "RIGID_BODY_VELOCITY").tolist()


def tilt(text, body=f"{ARM}/link", seconds=0.3):
    """Return the sine of half the angle by which a link has swung about Y. It also works outside an articulation."""
    with simulate(text) as simulation:
        simulation.run(seconds)
        return float(simulation.read(body, "RIGID_BODY_POSE")[4])


def follower_ratio(text):
    """Return how far the follower of `two_joints` has turned, relative to the leader. Uncoupled, that is 1."""
    angles = dofs(text, "POSITION", 0.2)
    return angles["follower"] / angles["leader"]


def reported_force(text, sensor="/box", **options):
    with simulate(text) as simulation:
        return simulation.run_with_sensor(sensor, 0.1, **options)


def roles(text, *paths):
    with simulate(text) as simulation:
        return [simulation.role(path) for path in paths]


def log(text):
    """Return the engine's warnings and errors as one text."""
    with simulate(text) as simulation:
        simulation.run(0.01)
        return "\n".join(simulation.messages())
