"""Declares the names and pages of the findings that the model worker reports."""

from newton_lsp.rules.registry import declare

declare(
    "MODEL.001",
    "model-not-built",
    """Newton cannot build a model from the asset.

    The finding is on the prim or arc that made the importer give up: a joint that closes a loop or points the wrong
    way, a reference that does not resolve, a collision mesh whose faces name points that it does not have. It is an
    info when the cause is this machine: a package or an asset resolver that is not installed.
    """,
)
declare(
    "MODEL.002",
    "model-worker-died",
    """Newton crashed, hung or ran out of memory on the asset.

    Models are built in a process of their own, so nothing else is lost, and the next check starts a new one. Set
    `NEWTON_LSP_DEBUG=1` to see what the process printed.
    """,
)
declare(
    "MODEL.003",
    "importer-warning",
    """Newton's importer ignores or changes something that is authored.

    These are the importer's own warnings and log lines, and those of OpenUSD's physics parser, put on the prim or
    attribute that they are about. One that we do not know is an info, unless it says that something is lost.
    """,
)
declare(
    "MODEL.004",
    "missing-from-model",
    """An authored body, joint, collider or deformable element is not in the built model.

    Newton drops some of these without a word, such as a joint with no rigid body at either end, or a `Capsule_1`
    collider. Prims that are switched off are not reported.
    """,
)
declare(
    "MODEL.005",
    "imported-twice",
    """Newton imports one prim twice.

    Each articulation root gets its own copy of the bodies that it reaches, so two roots on one mechanism leave a
    second robot without colliders. A `TetMesh` with `PhysicsRigidBodyAPI` becomes both a rigid and a soft body.
    """,
)
declare(
    "MODEL.006",
    "mass-replaced",
    """Newton simulates another mass or inertia than the authored one.

    It ignores a mass, density or inertia that is negative or not finite, raises moments that are too small or that no
    real body can have, and gives a body with a mass but no geometry the inertia of a small sphere. A change to an
    inertia that Newton computed itself, as for a thin cable, is an info.
    """,
)
declare(
    "MODEL.007",
    "massless-moving-body",
    """A body that should move has no mass in the built model.

    On its own it gets no joint and stays where it is. In a mechanism, solvers treat it as immovable or reject it. A
    massless frame that is fixed to the world or to a body with mass is normal, and is not reported.
    """,
)
declare(
    "MODEL.008",
    "non-finite-model",
    """The built model holds a NaN or an infinity.

    Newton accepts these in poses, sizes, points and joint parameters, and they spread through the state on the first
    step. The finding is on the attribute that the number came from.
    """,
)
declare(
    "MODEL.009",
    "extreme-mass-ratio",
    """A joint connects moving bodies of very different mass.

    Iterative solvers converge slowly across such a joint, which then stretches or jitters. It is reported when the
    child is 1,000 times heavier than its parent or 100,000 times lighter. Bodies that are fixed together count as one.
    It is an info where only `SolverMuJoCo` runs the asset, since a joint cannot stretch there.
    """,
)
declare(
    "MODEL.010",
    "initial-penetration",
    """Two colliders start out inside each other.

    Newton's collision detection runs once at the authored pose, with the asset's collision filters. An overlap is
    reported when it is deeper than 1 mm and than 1% of the smaller collider's bounding radius, on the later of the two
    prims. Move one, or filter the pair with `physics:filteredPairs`, a collision group or
    `newton:selfCollisionEnabled`. Within a robot that starts outside its limits it is an info, since a program must
    set that robot's pose anyway.
    """,
)
declare(
    "MODEL.011",
    "needs-cuda",
    """Signed distance fields were not built, because the model was built on the CPU.

    SDF and hydroelastic colliders are valid, and their attributes are still checked. The model is built with their
    plain geometry, unless there is a CUDA device and the setting `model.device` is `"cuda"`.
    """,
)
declare(
    "MODEL.012",
    "curve-collapsed",
    """Collapsing fixed joints leaves a curve with no segment of its own.

    Newton then omits the curve's record, so the application cannot find it by its label.
    """,
)
declare(
    "MODEL.013",
    "simulation-diverged",
    """A body or particle went non-finite or ran away in a short simulation.

    The finding names the first one, and when. It appears only when a simulation was asked for, and is an info when the
    solver would not take the model.
    """,
)
declare(
    "MODEL.014",
    "joints-outside-articulation",
    """Joints belong to no articulation, which Newton refuses by default.

    `ModelBuilder.finalize` raises unless the application passes `skip_validation_joints=True`, as one that uses a
    maximal-coordinate solver may. It is a warning when Newton is a target, and an info otherwise.
    """,
)


declare(
    "MODEL.015",
    "other-newton-installed",
    """The installed Newton is not the target's version, or lacks a feature of the model check.

    The rules judge the version that `newton-version`, `framework` or an Isaac Lab config gives. The model and the
    trials can only use the one that is installed beside newton-lsp. To have them agree, install that version there.
    """,
)
