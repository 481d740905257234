"""The trials in the editor: the command that runs them, and the requests for their results and their motion."""

import asyncio
from typing import Any

from lsprotocol import types
from pygls.exceptions import JsonRpcInvalidParams

from newton_lsp.model.trials.results import Trial, TrialOutcome, TrialReport
from newton_lsp.server.core import NAME, Server
from newton_lsp.server.model import RUN_TRIALS, path_in_arguments, path_in_params
from newton_lsp.server.model_builds import ModelBuilder
from newton_lsp.server.preview import config_under
from newton_lsp.workspace.model_state import ModelState


def register(server: Server, builder: ModelBuilder) -> None:
    def last_trials(path: str | None, cursor: object) -> ModelState[TrialReport] | None:
        return server.files.trials(path, config_under(server, path, cursor)) if path else None

    def to_json(state: ModelState[TrialReport] | None) -> dict[str, Any] | None:
        return state.result.to_json() | {"stale": state.is_stale, "run": state.number} if state else None

    @server.command(RUN_TRIALS)
    async def run_trials(*arguments: Any) -> dict[str, Any] | None:
        path = path_in_arguments(server, arguments)
        cursor = arguments[1] if arguments[1:] else None
        report = await builder.run_trials(path, config_under(server, path, cursor))
        if report is None:
            return None
        failed = [result.trial.title() for result in report.results if result.outcome is TrialOutcome.FAILED]
        if failed:
            server.tell(f"Trials: {report.tally}. Failed: {', '.join(failed)}.", types.MessageType.Warning)
        else:
            server.tell(f"Trials: {report.tally}. {report.set_up}".rstrip(), types.MessageType.Info)
        return to_json(last_trials(path, cursor))

    @server.feature(f"{NAME}/trials")
    def trials(params: Any) -> dict[str, Any] | None:
        return to_json(last_trials(path_in_params(server, params), params.get("cursor")))

    @server.feature(f"{NAME}/trialMotion")
    async def trial_motion(params: Any) -> dict[str, Any] | None:
        state = last_trials(path_in_params(server, params), params.get("cursor"))
        if params.get("trial") not in list(Trial):
            raise JsonRpcInvalidParams(f"trial must be one of {', '.join(Trial)}")
        motion = state.result.result_of(params["trial"]).motion if state else None
        if state is None or motion is None:
            return None
        # Up to a million numbers are converted, which must not hold typing up.
        return await asyncio.to_thread(motion.to_json) | {"stale": state.is_stale, "run": state.number}
