"""numpy, imported on first use. A robot without meshes never needs it, and would take a tenth longer to check."""

from typing import TYPE_CHECKING, Any, TypeAlias

__all__ = ["Array", "np"]


class _OnFirstUse:
    def __getattr__(self, name: str) -> Any:
        import numpy

        # Rules compute with whatever a file holds, and judge NaN and infinity themselves.
        numpy.seterr(all="ignore")
        setattr(self, name, getattr(numpy, name))
        return getattr(numpy, name)


if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    Array: TypeAlias = NDArray[Any]
else:
    np = _OnFirstUse()
    Array = Any
