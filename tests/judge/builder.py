"""Newton's builder after it has imported a stage. It shares no logic with newton-lsp, and so can judge it."""

import enum
import warnings

import newton
import numpy as np
import warp as wp

from newton_lsp.catalog.plugins import register_schemas

register_schemas()

_NOT_PHYSICS = ("color", "opacity", "default_", "custom_", "cache")


def imported(stage):
    """Return the builder and the result of `add_usd`, with all three resolvers in our default order."""
    builder = newton.ModelBuilder()
    newton.solvers.SolverMuJoCo.register_custom_attributes(builder)
    resolvers = [newton.usd.SchemaResolverNewton(), newton.usd.SchemaResolverMjc(), newton.usd.SchemaResolverPhysx()]
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return builder, builder.add_usd(stage, schema_resolvers=resolvers, skip_mesh_approximation=True)


def physics_of(stage):
    """Return all that the builder holds, by field, in a form that compares with `==`."""
    builder, result = imported(stage)
    fields = {name: value for name, value in vars(builder).items() if not any(word in name for word in _NOT_PHYSICS)}
    fields["shape_flags"] = [flags & ~newton.ShapeFlags.VISIBLE for flags in builder.shape_flags]
    for name, attribute in builder.custom_attributes.items():
        values = attribute.values or {}
        entries = values.items() if isinstance(values, dict) else enumerate(values)
        # To write a default fills an entry, and changes nothing.
        usual = _comparable(attribute.default)
        fields[name] = {key: value for key, value in entries if value is not None and _comparable(value) != usual}
    return _comparable(fields | {name: result[name] for name in ("physics_dt", "max_solver_iterations")})


def _comparable(value, depth=0):
    if isinstance(value, enum.Enum) or type(value) in wp._src.types.scalar_and_bool_types:
        value = value.value
    if isinstance(value, bool | int | float | np.number):
        return f"{round(float(value), 9) + 0.0:.4g}"
    if (
        value is None
        or isinstance(value, str)
        or type(value).__module__.startswith("pxr")
        or callable(value)
        or depth > 7
    ):
        return value if isinstance(value, str) else type(value).__name__
    if isinstance(value, newton.Mesh):
        return hash(np.asarray(value.vertices).tobytes()), hash(np.asarray(value.indices).tobytes()), value.maxhullvert
    if isinstance(value, wp.array | np.ndarray) or hasattr(value, "_length_"):
        value = np.ravel(value.numpy() if isinstance(value, wp.array) else np.array(value)).tolist()
    if isinstance(value, dict):
        return {str(key): _comparable(each, depth + 1) for key, each in value.items()}
    if hasattr(value, "__iter__"):
        parts = [_comparable(each, depth + 1) for each in value]
        return sorted(parts, key=str) if isinstance(value, set | frozenset) else parts
    return _comparable(getattr(value, "__dict__", {}), depth + 1)
