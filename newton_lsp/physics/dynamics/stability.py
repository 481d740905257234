"""Finds the gains that a solver cannot integrate at its time step.

A force that is computed from the last step's state overshoots if it is strong enough to reverse the motion within one
step. For one joint of inertia I, a step h, an explicit stiffness k and a damping d, that begins at

    h²k + 2hd > 4I          if the damping is explicit too, and at
    h²k - 2hd > 4I          if it is implicit.

In a chain these are matrices, and what matters is the lightest way in which the links can swing against each other.
The `growth` of such a mode is the left side over the right, so it diverges above 1.
"""

import math
from functools import cached_property
from typing import NamedTuple

from newton_lsp.catalog.engines import Engine
from newton_lsp.physics.dynamics.controls import controls_of, following_dofs
from newton_lsp.physics.dynamics.data import Controls, Instability
from newton_lsp.physics.dynamics.linkage import Linkage, linkage_of
from newton_lsp.physics.dynamics.stepping import Stepping, stepping_of
from newton_lsp.physics.joints.dofs import Dof
from newton_lsp.physics.joints.motor import Motor
from newton_lsp.physics.mechanisms.mechanism import first_body_of
from newton_lsp.stage.derived import per_prim
from newton_lsp.stage.numerics import Array, np
from newton_lsp.stage.types import Prim

_IMPEDANCE = 0.95
"""The share of a violating acceleration that MuJoCo's soft constraints take away by default."""
_SLOWEST_BUZZ = {True: 0.1, False: 0.01}
"""Buzzing is harmless where the force limit keeps it below this, in rad/s if the joint turns and else in m/s."""
_BISECTIONS = 10
_MOST_COORDINATES = 200
"""The work grows with the cube of this number, and a larger mechanism would hold up every keystroke."""


class _Spring(NamedTuple):
    """A motor, or a joint's passive spring and damper, in its own coordinate."""

    dof: Dof
    motor: Motor | None
    gearings: dict[int, float]
    """How far it moves with each coordinate of the linkage."""
    stiffness: float
    damping: float
    max_force: float

    def excess(self, stepping: Stepping, step: float) -> float:
        """Return the left side of the inequality, of which the right side is four times the inertia."""
        explicit_stiffness, explicit_damping = stepping.explicit_gains(self.motor)
        stiffness_term = step * step * self.stiffness * (1 if explicit_stiffness else -3)
        return stiffness_term + 2 * step * self.damping * (1 if explicit_damping else -1)


def stability_of(dof: Dof, controls: Controls, engine: Engine) -> tuple[bool | None, Instability | None]:
    """Return whether the degree of freedom is stable, or None if that is not known, and how it diverges if not."""
    stepping = stepping_of(dof.joint.scene, engine)
    if stepping is None:
        return None, None
    if not _is_at_risk(dof, controls, stepping):
        return True, None
    first_body = first_body_of(dof.joint)
    found = _instabilities(first_body, engine) if first_body else None
    return (None, None) if found is None else (dof not in found, found.get(dof))


def inertia_share(dof: Dof, engine: Engine) -> float | None:
    """Return an inertia for which to choose explicit gains, or None if the masses are not known.

    It is the inertia that meets a sudden push, divided among the mechanism's coordinates. If each joint's gains are
    stable for its share then so are all together, since no growth exceeds the sum of the growths.
    """
    linkage, stepping = linkage_of(dof.joint, engine), stepping_of(dof.joint.scene, engine)
    if linkage is None or stepping is None or dof not in linkage.indices:
        return None
    controls = {each: controls_of(each.joint, engine)[each] for each in linkage.indices}
    index = linkage.indices[dof]
    try:
        mobility = float(np.linalg.inv(mass_matrix(linkage, controls))[index, index])
    except np.linalg.LinAlgError:
        return None
    return 1 / mobility / len(controls) if mobility > 0 else None


def diverges_alone(dof: Dof, controls: Controls, inertia: float, stepping: Stepping) -> bool:
    """Return whether a degree of freedom diverges while all others are held. It then does so when they give way too."""
    springs = _springs(dof, controls, 0, inertia)
    excess = sum(spring.excess(stepping, stepping.seconds) * spring.gearings[0] ** 2 for spring in springs)
    return excess > 4 * (inertia + controls.armature)


def _is_at_risk(dof: Dof, controls: Controls, stepping: Stepping) -> bool:
    """Whether stability depends on the links. It does not where the armature or the damping alone is enough."""
    on_tendon = any(motor.shared and (motor.stiffness or motor.damping) for motor in controls.motors)
    return on_tendon or diverges_alone(dof, controls, 0.0, stepping)


def _springs(dof: Dof, controls: Controls, index: int, inertia: float) -> list[_Spring]:
    springs = []
    if controls.passive_stiffness or controls.passive_damping:
        springs.append(_Spring(dof, None, {index: 1.0}, controls.passive_stiffness, controls.passive_damping, math.inf))
    for motor in controls.motors:
        if motor.gearing:
            stiffness, damping = (gain / motor.gearing / motor.gearing for gain in motor.gains(inertia))
            max_force = min(motor.max_force, controls.effort_limit / abs(motor.gearing))
            springs.append(_Spring(dof, motor, {index: motor.gearing}, stiffness, damping, max_force))
    # A negative or infinite gain has a finding of its own.
    valid = (each for each in springs if 0 <= each.stiffness < math.inf and 0 <= each.damping < math.inf)
    return [spring for spring in valid if spring.stiffness or spring.damping]


@per_prim
def _instabilities(first_body: Prim, engine: Engine) -> dict[Dof, Instability] | None:
    linkage, stepping = linkage_of(first_body, engine), stepping_of(first_body.scene, engine)
    if linkage is None or stepping is None or len(linkage.coordinates) > _MOST_COORDINATES:
        return None
    joints = dict.fromkeys(dof.joint for dof in linkage.indices)
    controls = {dof: each for joint in joints for dof, each in controls_of(joint, engine).items()}
    followers = [(leader, *following) for leader in controls for following in following_dofs(leader, engine)]
    if any(follower not in linkage.indices for _, follower, _ in followers):
        return None  # A follower in another mechanism adds an inertia that this linkage does not know.
    indices = linkage.indices
    mimics = [{indices[follower]: 1.0, indices[leader]: -gearing} for leader, follower, gearing in followers]
    try:
        system = _System(linkage, controls, stepping, [*mimics, *linkage.loop_constraints])
        if system.is_stable_without_constraints():
            return {}
        at_risk = {dof for dof, each in controls.items() if _is_at_risk(dof, each, stepping)}
        return system.instabilities(at_risk)
    except np.linalg.LinAlgError:  # A mass is unknown, or a link has none, which other rules report.
        return None


class _System:
    """The linear equations of one step, about the start pose."""

    def __init__(
        self, linkage: Linkage, controls: dict[Dof, Controls], stepping: Stepping, constraints: list[dict[int, float]]
    ) -> None:
        self._constraints = constraints
        self._stepping = stepping
        self._mass = mass_matrix(linkage, controls)
        np.linalg.cholesky(self._mass)
        self._springs = _merged_springs(linkage, controls)
        self._gearings = self._dense([spring.gearings for spring in self._springs])

    def is_stable_without_constraints(self) -> bool:
        """Whether there is no constraint and the inequality holds in every direction, which is quick to tell."""
        if self._constraints:
            return False
        excess = [spring.excess(self._stepping, self._stepping.seconds) for spring in self._springs]
        return bool(np.linalg.eigvalsh(4 * self._mass - (self._gearings.T * excess) @ self._gearings).min() > 0)

    @cached_property
    def _forces(self) -> Array:
        """The share of each spring's force that the constraints leave to the coordinates."""
        # Within one step, a soft constraint acts like a mass that resists the motion that it forbids.
        rows = self._dense(self._constraints)
        mobility = np.einsum("ij,ji->i", rows, np.linalg.solve(self._mass, rows.T))
        rows, mobility = rows[mobility > 1e-12], mobility[mobility > 1e-12]
        added_mass = (rows.T * (_IMPEDANCE / (1 - _IMPEDANCE) / mobility)) @ rows
        return np.asarray(self._mass @ np.linalg.solve(self._mass + added_mass, self._gearings.T))

    def instabilities(self, at_risk: set[Dof]) -> dict[Dof, Instability]:
        """Blame each diverging mode on the spring that feeds it most. Take those away, and look again."""
        step, springs = self._stepping.seconds, list(self._springs)
        found: dict[Dof, Instability] = {}
        while culprits := self._culprits(springs, at_risk):
            for number, growth in culprits.items():
                spring = springs[number]
                mobility = float(self._response(springs, step)[number, number])
                buzz = spring.max_force * step * mobility
                if buzz >= _SLOWEST_BUZZ[spring.dof.turns] and spring.dof not in found:
                    found[spring.dof] = Instability(spring.motor, growth, 1 / mobility, buzz, 0.0)
            for number in culprits:
                is_explicit = self._stepping.explicit_gains(springs[number].motor)[1]
                damping = 0.0 if is_explicit else springs[number].damping
                springs[number] = springs[number]._replace(stiffness=0.0, damping=damping)
        longest = self._longest_stable_step() if found else step
        return {dof: each._replace(stable_step=longest) for dof, each in found.items()}

    def _culprits(self, springs: list[_Spring], at_risk: set[Dof]) -> dict[int, float]:
        """Return the greatest growth that each spring is to blame for, by the spring's number."""
        step = self._stepping.seconds
        growths, modes = np.linalg.eig(self._amplification(springs, step))
        excess = np.array([each.excess(self._stepping, step) if each.dof in at_risk else 0.0 for each in springs])
        culprits: dict[int, float] = {}
        for growth, mode in zip(growths.real.tolist(), modes.T, strict=True):
            energies = excess * np.abs(mode) ** 2
            if growth > 1 and energies.max() > 0:
                number = int(energies.argmax())
                culprits[number] = max(growth, culprits.get(number, 0.0))
        return culprits

    def _longest_stable_step(self) -> float:
        def diverges(step: float) -> bool:
            return bool(np.linalg.eigvals(self._amplification(self._springs, step)).real.max() > 1)

        stable = self._stepping.seconds
        while diverges(stable):
            stable /= 4
        unstable = stable * 4
        for _ in range(_BISECTIONS):
            middle = math.sqrt(stable * unstable)
            stable, unstable = (stable, middle) if diverges(middle) else (middle, unstable)
        return stable

    def _amplification(self, springs: list[_Spring], step: float) -> Array:
        """Return the matrix whose eigenvalues are the growths of the modes, in the springs' coordinates."""
        gains = np.array([step * step * spring.stiffness + 2 * step * spring.damping for spring in springs])
        return np.asarray(self._response(springs, step) * gains / 4)

    def _response(self, springs: list[_Spring], step: float) -> Array:
        """Return how much speed each spring gains from an impulse on each. Implicit gains count as mass."""
        implicit = []
        for spring in springs:
            explicit_stiffness, explicit_damping = self._stepping.explicit_gains(spring.motor)
            stiffness = 0.0 if explicit_stiffness else spring.stiffness
            damping = 0.0 if explicit_damping else spring.damping
            implicit.append(step * damping + step * step * stiffness)
        mass = self._mass + (self._gearings.T * implicit) @ self._gearings
        return np.asarray(self._gearings @ np.linalg.solve(mass, self._forces))

    def _dense(self, rows: list[dict[int, float]]) -> Array:
        matrix = np.zeros((len(rows), len(self._mass)))
        for number, row in enumerate(rows):
            for column, entry in row.items():
                matrix[number, column] = entry
        return matrix


def mass_matrix(linkage: Linkage, controls: dict[Dof, Controls]) -> Array:
    coordinates = linkage.coordinates
    is_inner = np.identity(len(coordinates), bool)
    for index, coordinate in enumerate(coordinates):
        if coordinate.parent is not None:
            is_inner[index] |= is_inner[coordinate.parent]
    products = np.array([each.momentum for each in coordinates]) @ np.array([each.motion for each in coordinates]).T
    lower = np.where(is_inner, products, 0.0)
    armatures = [controls[each.dof].armature if each.dof else 0.0 for each in coordinates]
    return np.asarray(lower + np.tril(lower, -1).T + np.diag(armatures))


def _merged_springs(linkage: Linkage, controls: dict[Dof, Controls]) -> list[_Spring]:
    """List the springs of all joints. An actuator on a tendon is one spring, which several joints move."""
    springs: list[_Spring] = []
    on_tendons: dict[str, _Spring] = {}
    for dof, each in controls.items():
        index = linkage.indices[dof]
        for spring in _springs(dof, each, index, linkage.coordinates[index].load.inertia + each.armature):
            first = on_tendons.setdefault(spring.motor.prim, spring) if spring.motor and spring.motor.shared else spring
            if first is spring:
                springs.append(spring)
            else:
                first.gearings.update(spring.gearings)
    return springs
