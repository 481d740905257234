"""Declares the findings about newton-lsp's own run: crashes, limits and unused suppressions."""

from newton_lsp.rules.registry import declare

WORKER_DIED = declare(
    "TOOL.001",
    "openusd-crashed",
    """OpenUSD crashed, hung or ran out of memory on this asset.

    The asset is composed in a separate process, so only its own findings are lost; syntax is still checked. An engine
    that loads the same files will most likely fail in the same way. The message names the file that was being read, if
    one was. The asset is tried again when one of its files changes.
    """,
)

RULE_FAILED = declare(
    "TOOL.002",
    "rule-failed",
    """A rule raised an exception on this prim.

    This is a bug in newton-lsp. Every other rule still ran. Set the environment variable `NEWTON_LSP_DEBUG=1` to get
    the traceback on standard error.
    """,
)

NOT_ALL_CHECKED = declare(
    "TOOL.003",
    "limit-reached",
    """A limit was reached, so something was not checked or is not shown.

    A file has more findings than are shown, and the gravest are kept. That is an info. It is a warning where an asset
    has more variants than are composed, or where a layer is part of an asset that cannot be composed, so that only its
    values were checked. The `ignore-variants` setting leaves out variants that need no check.
    """,
)

UNUSED_SUPPRESSION = declare(
    "TOOL.004",
    "unused-suppression",
    """A suppression comment suppresses nothing.

    The finding that it was written for is gone, or the comment names no rule. Left in place, it would hide the next
    real finding on that line.

    Bad:

    ```usda
    def PhysicsRevoluteJoint "elbow"
    {
        float newton:armature = 0.1  # newton-lsp: ignore[NEWTON.DJ.002]
    }
    ```

    Good:

    ```usda
    def PhysicsRevoluteJoint "elbow"
    {
        float newton:armature = 0.1
    }
    ```
    """,
)
