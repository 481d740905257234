"""Port to Newton: writes Newton's own attribute for each value of an asset that Newton would lose."""

import contextlib
from collections.abc import Iterable, Mapping

from newton_lsp.base.findings import Fix
from newton_lsp.base.settings import Options
from newton_lsp.catalog.engines import Engine
from newton_lsp.catalog.solvers import RESOLVERS
from newton_lsp.physics.target.data import choose_resolvers
from newton_lsp.workspace.buffers import Buffer, read_buffer
from newton_lsp.workspace.configuration import Configuration
from newton_lsp.workspace.diagnostics import Diagnostic
from newton_lsp.workspace.fixing import Fixed, fix_all
from newton_lsp.workspace.proving import Territory, roots_of
from newton_lsp.workspace.workspace import Workspace


class CannotPort(Exception):
    """The argument says why, as a clause."""


def has_porting_fix(diagnostic: Diagnostic) -> bool:
    """Whether its best fix writes the attribute with the wanted effect. Porting removes nothing."""
    return any(isinstance(fix, Fix) and fix.ports for fix in diagnostic.fixes[:1])


def port_to_newton(
    configuration: Configuration,
    options: Options,
    layers: Iterable[str],
    open_buffers: Mapping[str, Buffer],
    territory: Territory,
) -> Fixed:
    """Return the edits to an asset's layers, whatever its target is. This blocks, and has a stage worker of its own.

    The resolvers of other engines are left out, so that the ported asset no longer needs them. Raises `CannotPort`.
    """
    resolvers = tuple(name for name in choose_resolvers(options) if not RESOLVERS[name].engine)
    for_newton = configuration.overridden(target=Engine.NEWTON.value, newton_resolvers=resolvers)
    buffers = []
    for path in sorted(filter(territory.may_write, layers)):
        if not configuration.excludes(path):
            with contextlib.suppress(OSError):  # A missing layer has a finding of its own.
                buffers.append(open_buffers.get(path) or read_buffer(path))
    with contextlib.closing(Workspace(for_newton)) as workspace:
        for buffer in open_buffers.values():
            workspace.put(buffer)
        if gap := roots_of(workspace, [buffer.location for buffer in buffers], territory).gap:
            raise CannotPort(f"a layer that includes this asset may be missed, because {gap}")
        return fix_all(workspace, buffers, unsafe=True, wanted=has_porting_fix, territory=territory)
