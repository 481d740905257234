"""Declares the names and pages of the findings about Isaac Lab configs, which the reader of configs reports."""

from newton_lsp.lab import codes
from newton_lsp.rules.registry import declare

declare(
    codes.UNREADABLE,
    "unreadable-config",
    """A Python file cannot be read, or lacks the config that was asked for.

    It may have a syntax error, use syntax that is newer than the Python that runs newton-lsp, or compute more than the
    [reader's limits](../guides/isaac-lab.md#limits) allow. None of its configs is checked.
    """,
)
declare(
    codes.NO_ASSET,
    "config-asset-missing",
    """A config's `usd_path` leads to a file that does not exist, cannot be read, or has no default prim.

    Isaac Lab references the file's default prim. If the path is remote, check its entry in `path-map`.
    """,
)
declare(
    codes.WRONG_KIND,
    "wrong-kind-of-asset",
    """A config spawns an asset that its class does not take.

    An `ArticulationCfg` needs exactly one articulation root, unless `articulation_root_prim_path` chooses one. A
    `RigidObjectCfg` needs exactly one rigid body.
    """,
)
declare(
    codes.NO_VARIANT,
    "config-variant-missing",
    """A config selects a variant that its asset does not have.

    Isaac Lab raises for a variant that is not in its set. It only logs a set that is not on the asset's default prim,
    and runs the asset without it, so that is a warning.
    """,
)
declare(
    codes.NO_MATCH,
    "expression-matches-no-joint",
    """A regular expression of a config matches no joint, so Isaac Lab raises at start-up.

    It must match a whole name: `"knee"` does not match `left_knee`, but `".*_knee"` does. The keys of an actuator's
    dictionaries are matched only against that actuator's joints.
    """,
)
declare(
    codes.MATCHED_TWICE,
    "joint-matched-twice",
    """Two expressions of one list or dictionary, or two actuators, match the same joint.

    Isaac Lab raises at start-up. A later key does not override an earlier one, so `{".*": 0.0, "knee": 0.5}` is
    refused. Write `{"(?!knee).*": 0.0, "knee": 0.5}`.
    """,
)
declare(
    codes.START_OUTSIDE,
    "config-start-outside-limits",
    """A config starts a joint outside its limits, or faster than its speed limit, so Isaac Lab raises at start-up.

    `joint_pos` is in radians and metres. A joint that it does not name starts at 0, whatever the asset says.
    """,
)
declare(
    codes.OLD_ROTATION,
    "rotation-in-old-order",
    """A config's `rot` is (1, 0, 0, 0), which was upright before Isaac Lab 3 and is upside down since.

    Isaac Lab 3 writes a quaternion as x, y, z, w. The robot is checked upright. A config that imports `omni.isaac.lab`
    is read in the older order, and gets no finding.
    """,
)
declare(
    codes.LEFT_AT_ZERO,
    "joint-left-at-zero",
    """A dictionary of stiffnesses or limits has no key for some of its actuator's joints.

    Isaac Lab gives those joints 0, and not the asset's value, so they hang limp or cannot move. If that is meant, write
    the 0.
    """,
)
declare(
    codes.NOT_CHECKED,
    "config-not-checked",
    """A config, or a part of it, was not checked.

    A config is [read and never run](../guides/isaac-lab.md), so a value that only running it would give is unknown.
    Rules say nothing that depends on such a value, and the trials do not run. A remote asset needs an entry in
    `path-map`.
    """,
)
declare(
    codes.MISSPELT_FIELD,
    "config-field-misspelt",
    """A field of a config is a near miss of one that changes the physics, such as `stifness`.

    As a keyword, it makes Isaac Lab's class raise a `TypeError`. Assigned afterwards, it is ignored, and the robot runs
    with the old value.
    """,
)
