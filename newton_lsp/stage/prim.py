"""`Prim` now lives beside `Scene`."""

from newton_lsp.stage.scene import Prim

__all__ = ["Prim"]
