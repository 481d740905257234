"""Runs in a model worker, and says whether an asset loads in its solver."""

from newton_lsp.model import service
from newton_lsp.model.trials.results import TrialOutcome

_results = {}
"""Each outcome, by what the stage holds. A change mostly composes the same in place and as overrides."""


def load(request):
    """Return the outcome of the Load trial, its reason, and whether the worker must be replaced."""

    def first_trial(places):
        from newton_lsp.model.solvers.loader import NewtonLoader
        from newton_lsp.model.trials.runner import run_trials

        key = request.options.solver, hash(tuple(_contents(places.scene.stage)))
        if key not in _results:
            with NewtonLoader(places, request) as loader:
                result = next(run_trials(loader.rig, loader.load))
            _results[key] = result.outcome, result.detail, loader.tainted
        return _results[key]

    return service.with_scene(request, first_trial, lambda refusal: (TrialOutcome.FAILED, refusal.message, False))


def _contents(stage):
    from pxr import Usd

    yield from map(str, map(stage.GetMetadata, ("metersPerUnit", "kilogramsPerUnit", "upAxis")))
    yield len(stage.GetCompositionErrors())
    for prim in stage.Traverse(Usd.TraverseInstanceProxies()):
        yield str(prim.GetPath()), prim.GetTypeName(), *sorted(prim.GetPrimTypeInfo().GetAppliedAPISchemas())
        for each in prim.GetAuthoredProperties():
            value = each.GetTargets() if isinstance(each, Usd.Relationship) else each.Get()
            is_numbers = type(value).__name__.startswith(("Vec", "Int", "Float", "Double"))
            yield each.GetName(), bytes(memoryview(value)) if is_numbers else str(value)
