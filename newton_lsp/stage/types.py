"""The stage's classes, for annotations in modules that must import without OpenUSD.

The server imports every rule for its page, and the real classes would load pxr into it. At run time these names are
therefore placeholders: annotate with them, but do not call them or pass them to `isinstance`.
"""

from typing import TYPE_CHECKING, Any

__all__ = ["Arc", "CompositionError", "Opinion", "Prim", "Scene"]

if TYPE_CHECKING:
    from newton_lsp.stage.opinions import Opinion
    from newton_lsp.stage.scene import CompositionError, Prim, Scene
    from newton_lsp.stage.sites import Arc
else:
    Arc = CompositionError = Opinion = Prim = Scene = Any
