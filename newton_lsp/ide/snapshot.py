"""Everything that an editor feature may read. Nothing in it waits for a worker."""

from collections.abc import Callable
from dataclasses import dataclass

from newton_lsp.base.settings import Settings
from newton_lsp.catalog.catalog import Catalog
from newton_lsp.model.report import Report
from newton_lsp.model.trials.results import TrialReport
from newton_lsp.physics.target.data import SceneSettings, Target, choose_target
from newton_lsp.syntax.document import Document
from newton_lsp.workspace.buffers import Buffer
from newton_lsp.workspace.composition import Composition
from newton_lsp.workspace.model_state import ModelState
from newton_lsp.workspace.workspace import Workspace


@dataclass(frozen=True, slots=True)
class Snapshot:
    path: str
    """This is the real path of the layer."""
    location: str
    """The layer's relative asset paths are resolved from the folder of this path."""
    document: Document
    """This is always the newest text."""
    catalog: Catalog
    settings: Settings
    composition: Composition
    """It comes from the last check, so it may be a little older than the text, or empty."""
    model: Report | None
    """This describes the last model that was built for this file's asset."""
    document_of: Callable[[str], Document | None]
    """It returns the text of any layer, open or on disk, by its real path, or else its listing if that is shown."""
    model_is_stale: bool = False
    """This says whether the asset has changed since the model was built."""
    trials: ModelState[TrialReport] | None = None
    """These are the last trials that were run on this file's asset."""

    @property
    def target(self) -> Target:
        """The target of the last check, or before the first one that of the settings alone."""
        return self.composition.target or choose_target(self.settings.options, SceneSettings())

    @staticmethod
    def of(workspace: Workspace, buffer: Buffer, catalog: Catalog) -> "Snapshot":
        assert buffer.shown
        analysis, model = workspace.analyses.get(buffer.path), workspace.model(buffer.path)
        return Snapshot(
            buffer.path,
            buffer.location,
            buffer.shown,
            catalog,
            workspace.settings(buffer),
            analysis.composition if analysis else Composition(),
            model.result.report if model else None,
            workspace.shown,
            model is not None and model.is_stale,
            workspace.trials(buffer.path),
        )
