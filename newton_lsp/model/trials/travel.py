"""Travel: moving a joint through its range does not at once drive its link into a neighbour, the parent included.

Engines do not let a link collide with its parent, so a run cannot show this. The links are posed, and measured.
"""

from newton_lsp.base.counting import count
from newton_lsp.base.findings import Finding, Observation, Related, Severity, Subject
from newton_lsp.model.places import collider_name, prim_name
from newton_lsp.model.trials import results
from newton_lsp.model.trials.posing import Hit, Poser
from newton_lsp.model.trials.results import DofName, Trial, TrialResult
from newton_lsp.model.trials.rig import Rig
from newton_lsp.model.trials.simulator import Load, Setup
from newton_lsp.model.trials.verdict import failed, observed, passed
from newton_lsp.model.trials.wording import amount
from newton_lsp.physics.dynamics.figures import length

# An overlap is measured against the way that its collider has come. Corners that rub near a hinge stay below 0.5,
# while a link that meets a wall head on comes close to 1. Less is enough where the opposite direction is clear.
_HEAD_ON, _GLANCING = 0.6, 0.25
_SHOWN_JOINTS = 12


def travel(rig: Rig, load: Load) -> TrialResult:
    if not rig.axes:
        return results.unfit(Trial.TRAVEL, "the asset has no joint that moves")
    poser = Poser(rig, load(Setup()))
    dofs = [dof for dof in poser.start_positions if poser.can_sweep(dof)]
    if not dofs:
        return results.skipped(Trial.TRAVEL, "no joint outside a closed loop has both limits and colliders to move")
    blocked = {dof: found for dof in dofs if (found := _blocked(poser, dof))}
    if not blocked:
        return passed(
            Trial.TRAVEL,
            f"{count(len(dofs), 'joint')} can leave the start pose",
            poser.motion(dofs[:_SHOWN_JOINTS], None),
        )
    dof, (_, hit) = next(iter(blocked.items()))
    return failed(Trial.TRAVEL, [finding for finding, _ in blocked.values()], poser.motion([dof], hit.move))


def _blocked(poser: Poser, dof: DofName) -> tuple[Finding, Hit] | None:
    """Report a joint that meets an obstacle in every direction that its limits allow."""
    rig, solids, axis = poser.rig, poser.solids, poser.rig.axes[dof]
    moves = poser.first_moves(dof)
    hits = [hit for move in moves if (hit := poser.worst_hit(dof, move))]
    if not hits or len(hits) < len(moves) or min(hit.directness for hit in hits) < _GLANCING:
        return None
    hit = max(hits)
    link, obstacle = solids.bodies[hit.solid], solids.bodies[hit.obstacle]
    follower = next((each for each, _, _ in rig.followers(dof) if rig.carries(each.joint, link)), None)
    opposite = poser.worst_hit(dof, -moves[0])
    prim, subject = dof.joint, Subject.LIMITS
    if len(moves) == 1 and (opposite is None or opposite.directness < hit.directness / 4):
        site = (axis.upper_limit if hit.move > 0 else axis.lower_limit).site
        advice = "the other direction is clear, so check the sign of the limits and the direction of the axis"
    elif min(each.directness for each in hits) >= _HEAD_ON and all(map(poser.is_unyielding, hits)):
        site, advice = axis.axis.site, "both directions are blocked, so check the axis and the joint's frames"
    else:
        return None
    mimic = rig.joints[follower.joint].mimic if follower else None
    if follower and mimic and not rig.carries(dof.joint, link) and not rig.carries(dof.joint, obstacle):
        prim, site, subject = follower.joint, mimic.gearing.site, Subject.GEARING
        advice = f"that link follows through {prim_name(prim)}, so check the sign of its gearing"
    evidence = (
        f"moving {prim_name(dof.joint)} by {amount(hit.move, axis.turns)}, in a range of "
        f"{amount(axis.lower_limit.value, axis.turns)} to {amount(axis.upper_limit.value, axis.turns)}, drives "
        f"{prim_name(link)} {length(hit.depth)} into {collider_name(solids.paths[hit.obstacle])}"
    )
    related = (Related(rig.places.site(solids.paths[hit.obstacle]), "the collider in the way"),)
    site = site or rig.places.site(prim)
    return observed(results.BLOCKED, Severity.WARNING, site, prim, Observation(evidence, advice), subject, related), hit
