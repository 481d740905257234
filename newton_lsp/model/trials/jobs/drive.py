"""Drive: a robot on wheels or on a planar base goes ahead as far as it is told to, and then turns."""

from newton_lsp.model.trials import results
from newton_lsp.model.trials.jobs import common
from newton_lsp.model.trials.jobs.planar_base import on_planar_base, planar_bases
from newton_lsp.model.trials.jobs.rolling import on_wheels
from newton_lsp.model.trials.jobs.wheels import find_wheels
from newton_lsp.model.trials.results import Trial, TrialResult
from newton_lsp.model.trials.rig import Rig
from newton_lsp.model.trials.servos import Servos
from newton_lsp.model.trials.simulator import Load, Setup, Unavailable


def drive(rig: Rig, load: Load) -> TrialResult:
    missing = "driven wheels or planar base"
    if not rig.axes:
        return results.unfit(Trial.DRIVE, f"the asset has no {missing}")
    simulator = load(Setup(held=bool(rig.floating)))
    up, start = common.up_in(simulator), common.start_moves(rig, simulator)
    if up is None:
        return results.unfit(Trial.DRIVE, "the scene has no gravity")
    bases = dict(planar_bases(rig, start, up))
    wheeled = {base: wheels for base in rig.floating if len(wheels := list(find_wheels(rig, base, start, up))) > 1}

    def attempt(body: str) -> TrialResult:
        try:
            if body in wheeled:
                return on_wheels(rig, load, common.on_the_ground(rig, body, start, up), wheeled[body])
            return on_planar_base(Servos(rig, simulator), body, bases[body], up)
        except Unavailable as reason:
            return results.skipped(Trial.DRIVE, str(reason))

    return common.for_each(Trial.DRIVE, [*wheeled, *bases], attempt, missing)
