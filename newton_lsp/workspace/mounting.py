"""Mounts a part on a robot, by changes to one open layer. A part in another file is first referenced there."""

import os
import re
from dataclasses import dataclass
from pathlib import PurePath

from newton_lsp.base.files import asset_path_to
from newton_lsp.base.settings import Options
from newton_lsp.syntax.changes import AddChild, Change
from newton_lsp.workers.answers import Rewrite
from newton_lsp.workspace.buffers import Buffer
from newton_lsp.workspace.deadlines import grace_for
from newton_lsp.workspace.rewriting import CannotRewrite, rewritten
from newton_lsp.workspace.workspace import Workspace


@dataclass(frozen=True)
class Mounting:
    """The workspace is a private one, with a buffer for each layer that differs from its file."""

    workspace: Workspace
    layer: Buffer
    options: Options

    def places(self, part: str | None) -> list[str]:
        """List the paths of the sites and bodies that a prim, or a file if None, can be mounted on."""
        return self.workspace.analyzer.ask(
            lambda session: session.places_to_mount(self.layer.location, self.options, part), self._grace
        )

    def mount_prim(self, part: str, place: str) -> str:
        """Return the layer's new text. Raises `CannotRewrite` and `WorkerError`."""
        plan = self.workspace.analyzer.ask(
            lambda session: session.mount(self.layer.location, self.options, part, place), self._grace
        )
        if isinstance(plan, str):
            raise CannotRewrite(plan)
        return self._text(plan)

    def mount_file(self, file: str, place: str) -> str:
        """Reference the file's default prim from a new prim, and mount that."""
        name = re.sub(r"^(?=\d)|\W", "_", PurePath(file).stem, flags=re.ASCII)
        part = self.workspace.analyzer.ask(
            lambda session: session.path_for_part(self.layer.location, self.options, name, place), self._grace
        )
        asset = asset_path_to(file, os.path.dirname(self.layer.location))
        parent, _, name = part.rpartition("/")
        self._put(AddChild(parent or "/", "Xform", name, (), (), asset))
        try:
            return self.mount_prim(part, place)
        except CannotRewrite as error:
            raise CannotRewrite(str(error).replace(part, f"the default prim of {os.path.basename(file)}", 1)) from None

    def _put(self, change: Change) -> None:
        self.workspace.put(self.layer.with_text(self._text(Rewrite({self.layer.path: [change]}, {}))))

    def _text(self, rewrite: Rewrite) -> str:
        return rewritten(self.workspace.document, rewrite, self.layer.path, "mounted")[self.layer.path]

    def _grace(self) -> float:
        return grace_for([self.layer.location], self.workspace.buffers)
