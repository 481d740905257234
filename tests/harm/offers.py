"""Runs in a stage worker, and lists the editor's actions for a whole asset."""

from newton_lsp.base.proposals import Proposal
from newton_lsp.workers.checker.session import _session


def actions(request):
    """Return the actions on each prim, as edits of its strongest spec."""
    session, found = _session(), []
    for prim in session._asset(request, request.roots[0], False).main.scene.prims():
        if prim.live and prim.specs:
            layer, path = prim.specs[0]
            on_spec = session.actions(request._replace(path=layer), prim.path, path, True)
            found += [Proposal(layer, fix) for fix in on_spec]
    return found
