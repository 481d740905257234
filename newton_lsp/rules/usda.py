"""Declares the names and pages of the findings about the text itself, which the parser reports."""

from newton_lsp.rules.registry import declare

declare(
    "USDA.001",
    "syntax-error",
    """OpenUSD cannot parse this statement.

    One syntax error makes OpenUSD refuse the whole layer. Every error in the file is reported, and the rest of the file
    is checked as if the broken statements were not there.

    Bad:

    ```usda
    def Sphere "ball"
    {
        double radius = 0,5
    }
    ```

    Good:

    ```usda
    def Sphere "ball"
    {
        double radius = 0.5
    }
    ```
    """,
)

declare(
    "USDA.002",
    "unknown-value-type",
    """An attribute's value type does not exist.

    OpenUSD opens the file, but no program can read the value.

    Bad:

    ```usda
    def Xform "crate"
    {
        flaot wear = 0.2
    }
    ```

    Good:

    ```usda
    def Xform "crate"
    {
        float wear = 0.2
    }
    ```
    """,
)

declare(
    "USDA.003",
    "value-changed-on-reading",
    """OpenUSD stores another value than the one written.

    It cuts the fraction off a number in an `int`, and turns strings and numbers in a `bool` into true or false.

    Bad:

    ```usda
    def Xform "crate"
    {
        int slats = 4.5
    }
    ```

    Good:

    ```usda
    def Xform "crate"
    {
        int slats = 4
    }
    ```
    """,
)

declare(
    "USDA.004",
    "written-twice",
    """A value is written twice in one prim.

    The last one wins without a word, so editing the first has no effect.

    Bad:

    ```usda
    def Sphere "ball"
    {
        double radius = 0.5
        double radius = 0.2
    }
    ```

    Good:

    ```usda
    def Sphere "ball"
    {
        double radius = 0.2
    }
    ```
    """,
)

UNREADABLE = declare(
    "USDA.005",
    "not-usda",
    """The file is not USDA text that OpenUSD can read.

    A layer is UTF-8 without a byte order mark, and starts with `#usda 1.0`. The message names what was found instead:
    a line that is not UTF-8, a Git LFS pointer, merge-conflict markers, an empty file, or a damaged binary layer.
    No fix converts another encoding, UTF-16 included: reopen the file in that encoding, and save it as UTF-8.
    """,
)

declare(
    "USDA.006",
    "limit-exceeded",
    """The file is larger, or nests deeper, than newton-lsp reads.

    Very deep nesting crashes OpenUSD's own parser, so the part beyond the limit is left out of the check.
    """,
)
