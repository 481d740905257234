"""Loads an asset into PhysX, changed as a trial needs it."""

from functools import cached_property
from typing import Any, Self

from newton_lsp.base.findings import Severity, Subject
from newton_lsp.catalog.engines import Engine
from newton_lsp.model.physx.handover import flat_layer, text_for
from newton_lsp.model.physx.runtime import AttachedStage
from newton_lsp.model.physx.simulator import PhysXSimulator
from newton_lsp.model.places import Places
from newton_lsp.model.trials import results
from newton_lsp.model.trials.rig import Rig
from newton_lsp.model.trials.simulator import Refused, Setup, Simulator, Unavailable
from newton_lsp.physics.robot.build import build_robot


class PhysXLoader:
    """Use it in a `with` block. The engine holds one stage at a time, so its simulators take turns."""

    def __init__(self, places: Places, time_step: float) -> None:
        self.rig = Rig(build_robot(places.scene, Engine.PHYSX), places)
        self._time_step = time_step
        self._attached: AttachedStage | None = None
        self._attached_text = ""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._detach()

    def load(self, setup: Setup) -> Simulator:
        if setup.for_deformables or (self.rig.has_deformables and not self.rig.bodies):
            raise Unavailable("PhysX runs here on the CPU, where it has no deformables")
        if not self.rig.bodies:
            raise Unavailable("the parts of the asset that can be read have no rigid body")
        text = text_for(self._flat, self.rig, setup)
        stage = self._attach(text)
        messages = stage.messages()
        loaded = set(stage.bind("RIGID_BODY_POSE", *self.rig.bodies).prim_paths)
        if missing := [body for body in self.rig.bodies if body not in loaded]:
            raise self._refusal(missing[0], "PhysX leaves this body out", messages)
        return PhysXSimulator(self.rig, lambda: self._attach(text), self._time_step, bool(setup.block))

    @cached_property
    def _flat(self) -> Any:
        return flat_layer(self.rig.places.scene.stage)

    def _attach(self, text: str) -> AttachedStage:
        """Return the text's stage in its start pose. It is loaded again only if it has run, or had to make room."""
        if self._attached is None or self._attached.has_run or text is not self._attached_text:
            self._detach()
            try:
                self._attached, self._attached_text = AttachedStage(text), text
            except RuntimeError as error:
                raise self._refusal(None, "PhysX does not take this asset", [str(error)]) from error
        return self._attached

    def _detach(self) -> None:
        if self._attached:
            self._attached.close()
        self._attached = None

    def _refusal(self, prim: str | None, what: str, messages: list[str]) -> Refused:
        reasons = [message for message in messages if prim and prim in message] or messages
        message = f"{what}; it says: {reasons[0]}" if reasons else f"{what}, and gives no reason"
        finding = self.rig.places.finding(results.REFUSED, Severity.ERROR, prim, message, subject=Subject.ANY_RULE)
        return Refused([finding])
