"""For each quantity of the table, a value and a situation in which that value changes how a rig moves."""

from dataclasses import dataclass, field

from tests.engines.newton.rigs import Rig

_DRIVE = {"drive:*:physics:stiffness": 200, "drive:*:physics:damping": 5}
_STRONG_DRIVE = {**_DRIVE, "drive:*:physics:targetPosition": 0.5}
_NEAR_LIMIT = {"physics:lowerLimit": -1, "physics:upperLimit": 0.005, "limit:*:physics:high": 0.005}
_SOFT_LIMIT = {**_NEAR_LIMIT, "newton:limitStiffness": 1000, "newton:limitDamping": 1}
_FLYING = {"height": 1, "body": {"physics:velocity": (2, 0, 0), "physics:angularVelocity": (0, 0, 300)}}
_SLIDING = {"body": {"physics:velocity": (1, 0, 0)}}
_FALLING = {"height": 0.11, "body": {"physics:velocity": (0, 0, -1)}}


@dataclass(frozen=True)
class Probe:
    value: object
    """The value to author, in SI units and radians."""
    beside: dict = field(default_factory=dict)
    """The other values on the same prim, with and without it."""
    situation: dict = field(default_factory=dict)
    """The other fields of the rig."""

    def rig(self, on):
        return Rig(on, **self.situation).with_values(self.beside)


PROBES = {
    "armature": Probe(2),
    "friction": Probe(2),
    "damping": Probe(10),
    "velocity limit": Probe(0.1),
    "spring stiffness": Probe(200),
    "lower limit": Probe(
        -0.005,
        {
            **_DRIVE,
            "drive:*:physics:targetPosition": -0.3,
            "physics:upperLimit": 1,
            "newton:limitStiffness": 5000,
            "newton:limitDamping": 10,
        },
    ),
    "upper limit": Probe(0.005, {"physics:lowerLimit": -1, "newton:limitStiffness": 5000, "newton:limitDamping": 10}),
    "limit stiffness": Probe(50, _NEAR_LIMIT | {"newton:limitDamping": 1}),
    "limit damping": Probe(60, _NEAR_LIMIT | {"newton:limitStiffness": 1000, "physxLimit:*:damping": 1}),
    "maximum distance": Probe(0.01),
    "start position": Probe(0.2),
    "start velocity": Probe(0.3),
    "mimic leader": Probe("<~/leader>", situation={"has_leader": True}),
    "drive stiffness": Probe(200, {"drive:*:physics:damping": 1}),
    "drive damping": Probe(20, {"drive:*:physics:stiffness": 1}),
    "target position": Probe(0.3, _DRIVE),
    "target velocity": Probe(2, {"drive:*:physics:damping": 20}),
    "effort limit": Probe(1, _STRONG_DRIVE),
    "actuator effort limit": Probe(1, _STRONG_DRIVE | {"mjc:actuatorfrcrange:min": -0.5}),
    "mass": Probe(3),
    "linear damping": Probe(5, situation=_FLYING),
    "angular damping": Probe(5, situation=_FLYING),
    "body speed limit": Probe(0.5, situation=_FLYING),
    "body spin limit": Probe(0.5, situation=_FLYING),
    "depenetration limit": Probe(0.01, situation={"height": 0.08}),
    "gravity compensation": Probe(1, situation=_FLYING),
    "contact margin": Probe(0.02, situation={"height": 0.13}),
    "contact gap": Probe(0.03, {"physxCollision:restOffset": 0}),
    "hull vertex limit": Probe(16),
    "self-collision": Probe(False),
    "step rate": Probe(250),
    "solver iterations": Probe(16),
    "gravity switch": Probe(False),
    "dynamic friction": Probe(0.05, situation=_SLIDING),
    "static friction": Probe(2, {"physics:dynamicFriction": 0.01}, {"body": {"physics:angularVelocity": (0, 0.5, 0)}}),
    "restitution": Probe(0.9, situation=_FALLING),
    "torsional friction": Probe(0.1, situation={"body": {"physics:angularVelocity": (0, 0, 300)}}),
    "rolling friction": Probe(
        0.1, situation={"body": {"physics:velocity": (0.5, 0, 0), "physics:angularVelocity": (0, 286, 0)}}
    ),
    "contact stiffness": Probe(200, situation=_FALLING),
    "contact damping": Probe(5, situation=_FALLING),
    "contact friction gain": Probe(1, situation=_SLIDING),
    "contact adhesion": Probe(0.05, situation={"height": 0.099, "body": {"physics:velocity": (0, 0, 1)}}),
}

# What a solver does with these quantities is not seen here. Each says why, and where in Newton it was read.
UNOBSERVABLE = {
    ("steel", "friction"): "needs CUDA; see the limitations in solvers/steel/solver_steel.py",
    ("steel", "maximum distance"): "needs a root joint, and it refuses the rig's; see solvers/steel/solver_steel.py",
    ("kamino", "torsional friction"): "needs its LOX backend, which is not run; see solvers/kamino/config.py",
    ("kamino", "rolling friction"): "needs its LOX backend, which is not run; see solvers/kamino/config.py",
    ("mujoco", "contact friction gain"): "needs MuJoCo Warp with Newton's contacts; see solvers/mujoco/kernels.py",
}
UNOBSERVED_READS = dict.fromkeys(
    ["physxConvexDecompositionCollision:hullVertexLimit", "physxConvexDecompositionCollision:maxConvexHulls"],
    "a decomposition takes seconds for each value; see SchemaResolverPhysx in usd/schemas.py",
)
