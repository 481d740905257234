"""Declares the names and pages of the findings that the trials report."""

from newton_lsp.rules.registry import declare

declare(
    "TRIAL.001",
    "solver-refuses",
    """The target's solver does not take the asset, so nothing can run.

    Newton's importer or the solver raised an exception. The finding is on the prim that it was about, with the
    solver's own reason where there is no better one. Typical causes are a mimic joint that follows another mimic
    joint, a mirrored or flat mesh collider, a moving body without mass, and a joint outside any articulation.

    A NaN or an invalid mass counts too. An engine would replace it, and the trials would then judge another robot.

    If the asset is meant for another solver, say so with the `solver` setting.
    """,
)
declare(
    "TRIAL.002",
    "trial-diverges",
    """A joint, body or particle went non-finite or ran away in a trial.

    A joint runs away when it stays above 1,000 rad/s or m/s for 20 ms. For a body or particle the bound is 100 m/s
    above what its start speed and free fall account for.

    The usual cause is a drive that is stiff for the inertia that it moves, and has little damping. SolverMuJoCo
    takes the damping implicitly and the stiffness explicitly, so a damping of half the time step times the stiffness
    is stable for any inertia. The finding is on the drive that is furthest from stable. If none is close, it is
    on a limit that the joint starts beyond, on a collider that starts inside another, or on the prim that diverged.
    """,
)
declare(
    "TRIAL.003",
    "solver-died",
    """The solver crashed, hung or ran out of memory in a trial.

    Trials run in a process of their own, so nothing else is lost: the trials before it keep their results, and the
    next run starts a new process. Set `NEWTON_LSP_DEBUG=1` to see what the process printed.
    """,
)
declare(
    "TRIAL.004",
    "target-not-held",
    """A driven joint does not keep its authored target under gravity.

    The error is measured against the joint's range, counted as 20° to 57° or 20 mm to 0.5 m. From 5% of that it is an
    info, and from 15% a warning. A target beyond a limit is met at the limit.

    The finding is on the effort limit if the drive has reached it, on the target velocity if that pushes the joint
    off, on a collider that starts inside another, and else on the stiffness. A joint that only rests against
    something gets an info, as that may be meant.
    """,
)
declare(
    "TRIAL.005",
    "lasting-jitter",
    """A driven joint keeps swinging or shaking about a target that stands still.

    A drive without damping swings on for ever. A drive whose gains are very high for its effort limit is always at
    that limit, in one direction or the other, and so shakes. Importers often write such gains. PhysX holds them, and
    SolverMuJoCo may too until the target first moves.

    The joint gets four seconds to come to rest. With its range counted as for `TRIAL.004`, a swing of 2% of the range
    or a speed of one range a second is an info; 5% or three ranges a second is a warning.
    """,
)
declare(
    "TRIAL.006",
    "target-not-reached",
    """A driven joint does not reach a quarter or three quarters of its range.

    The target moves there within a second, and the joint gets four more. The bounds and the blame are those of
    `TRIAL.004`. In addition, the finding is on a follower's gearing if that asks the follower to leave its limits,
    which holds the leader back.

    It is an info if the link rests against another, or if the joint is part of a closed loop: a robot's limits often
    allow more than its shape does. A link that is sent against a table or another object is not reported.

    A speed drive on a joint that turns freely is given its target speed, or else 2 rad/s. It gets an info if it reaches
    less than a tenth of that. One with neither a target nor a force limit is taken for a damper.
    """,
)
declare(
    "TRIAL.007",
    "follower-does-not-follow",
    """A mimic joint is not where its leader's position puts it.

    The leader has reached its target, and the follower is off by more than 10% of its range, counted as for
    `TRIAL.004`. Most often the gearing has the wrong sign, so that the follower runs into its own limit.
    """,
)
declare(
    "TRIAL.008",
    "travel-blocked",
    """A joint can only move its link into a neighbour.

    Within the first quarter of the range, and 30° at most, every direction that the limits allow drives a collider
    into another. The parent counts, although engines let a link pass through its parent without a word.

    If the opposite direction is clear, the limits or the axis have the wrong sign, and the finding is on the limit.
    If the link meets an obstacle head on in both directions, it is on the axis. Colliders that overlap at the start
    are taken to be drawn that way, and corners that rub near a hinge do not count. Where a link is meant to sink into
    its parent, as a push button does, silence the finding with `# newton-lsp: ignore[TRIAL.008]`.
    """,
)
declare(
    "TRIAL.009",
    "link-starts-inside",
    """Two links of one robot start inside each other, and the solver pushes them apart.

    It is reported from a depth of a quarter of the thinner collider's thickness. Move one of the links, or filter
    the collisions between them. It is an info if the robot starts outside its limits, and so needs a start pose anyway.
    """,
)
declare(
    "TRIAL.010",
    "does-not-come-to-rest",
    """A free body or floating robot does not come to rest on a ground.

    It rests when its height changes by less than 2% of its size in half a second, so it may fall over or roll on. It
    gets six seconds after landing. Falling through the ground, or being thrown higher than it fell from, is a warning.
    Motion that merely goes on is an info.
    """,
)
declare(
    "TRIAL.011",
    "far-from-rest-size",
    """A cable, cloth or soft body stretches or shrinks by more than half under its own weight.

    Its size is the total length of its edges, after a second in SolverVBD with that solver's default settings. The
    material is too soft for the mass that it carries, often because of a stiffness or density in the wrong unit.
    """,
)
declare(
    "TRIAL.012",
    "diverges-with-default-resolver",
    """The robot holds its pose, but diverges when `add_usd` is given no resolvers.

    Newton reads `physx` and `mjc:` attributes only through their resolvers, and the trials assume that all are passed.
    If your program passes them, say so with `newton-resolvers` or `framework`. Otherwise port the values to Newton's
    own attributes.
    """,
)
declare(
    "TRIAL.013",
    "buffers-overflow",
    """The trials needed more contacts or constraint rows than MuJoCo Warp has room for by default.

    The trials run on MuJoCo's C engine, which grows its buffers. MuJoCo Warp drops what does not fit, so that a body
    sinks or flips over. It has room for 48 contacts and 64 rows, and under Isaac Lab for 300 rows. Pass `nconmax` and
    `njmax` to `SolverMuJoCo`, or set them in `MJWarpSolverCfg`. If you have, ignore this rule.

    The contacts between two boxes count as one, as they may in MuJoCo Warp. Nothing is reported while a trial fails.
    """,
)
declare(
    "TRIAL.014",
    "does-not-grasp",
    """A gripper drops, throws or pierces a wooden block of half its opening.

    The block has 500 kg/m³ and a friction of 0.5. Its weight pulls straight out of the gripper for half a second, and
    then it is shaken with half its weight. It is dropped once it has slipped by half its side, thrown if it leaves
    while the fingers close, and pierced if the pads are a quarter of the way in. Three depths between the pads are
    tried, and the finding needs all to fail.

    Of five working grippers, the Panda's holds the least, at 5 times its block. They let it slip by at most 4% of its
    side.

    The finding is on the stiffness or the force limit if the squeeze is too light, and on the force limit if it is so
    hard that a coupling or the contact gives way. Otherwise it is on a friction below 0.2, or on a pad's collider.
    """,
)
declare(
    "TRIAL.015",
    "legs-give-way",
    """A legged robot, set on a ground, does not carry its own weight.

    Its sink is measured from the pose that its drives hold in the air, as a share of the trunk's clearance there. It
    fails from a half, or from a tenth if a joint at its force limit has given way by 15% of its range, counted as for
    `TRIAL.004`. With sound gains ANYmal D, the Go2 and MuJoCo's humanoid sink by at most 30%.

    Up to three quarters, a sink on soft gains alone is an info, since a learnt policy makes up for those. Tipping over
    is no failure: a robot whose weight is not well inside three or more feet stands in a guide that keeps it upright.

    The finding is on the force limit or the stiffness of the joint that has given most, or on a foot's collider if that
    sinks into the ground.
    """,
)
declare(
    "TRIAL.016",
    "does-not-drive",
    """A robot on wheels or on a planar base does not move, slips or veers when it is told to go straight.

    It is sent ahead for two seconds, at 0.5 m/s or with its wheels at 5 rad/s, whichever is slower. It fails if its
    wheels roll less than a tenth of that, if it goes less than half the way that they roll, or if it veers by 30°.
    Stretch, TidyBot and two working rovers go at least 97% of their wheels' travel, and veer by less than 2°. The turn
    that follows is only measured, since a robot that steers by skidding may hardly turn.

    The finding is on the axle of a driven wheel that hangs in the air, on the limit, friction or motor of one that
    stalls, and else on the wheels' friction or colliders.
    """,
)
declare(
    "TRIAL.017",
    "does-not-open",
    """A hand cannot move a door, a drawer or a lid, or it moves into its own body.

    The hand has 250 N, about what an adult pulls with one arm, and takes a hinged part by its far edge. It fails if it
    needs more than that, or moves the part by less than a quarter of its range in four seconds. MuJoCo lets a part
    creep against any friction, which does not count as opening. The finding is on the friction, damping, mass or
    collider that holds it. A stiff spring or a latch may be meant, so such a part is skipped.

    A part moves into its own body if it goes inwards until it is a third of the way through a collider. That finding is
    on the limit if the other direction is clear, and else on the axis.
    """,
)
declare(
    "TRIAL.018",
    "gives-under-weight",
    """A closed loop, a coupling or a limit gives way under the robot's own weight.

    The pin that closes a loop gapes from 1% of the loop's size, and at least 1 mm. A limit or a coupling gives from 15%
    of the joint's range, counted as for `TRIAL.004`. Only what stays open counts, and not a knock. In 13 working robots
    the pins stay within 0.02 mm, and the limits and couplings within 1°.

    The drives then press against both limits, and the same is measured again. A program need never do that, so those
    numbers are no failure.
    """,
)
