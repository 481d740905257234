"""Start-up, the editor's settings, and changes on disk."""

import os
import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any, cast

from lsprotocol import types

from newton_lsp.base.files import SUFFIXES, location_of, real_path
from newton_lsp.base.installation import second_openusd
from newton_lsp.server.core import NAME, Server
from newton_lsp.server.publishing import Publisher
from newton_lsp.syntax.text import Encoding
from newton_lsp.workspace.buffers import hidden_encoding
from newton_lsp.workspace.configuration import FILE_NAMES, Configuration

_WATCHED = ("**/*.{usd,usda,usdc,usdz}", "**/*.json", "**/*.py", *(f"**/{name}" for name in FILE_NAMES))


class Configurer:
    def __init__(self, server: Server, publisher: Publisher) -> None:
        self._server = server
        self._publisher = publisher
        self._overrides: Mapping[str, Any] = {}
        self._told: set[str] = set()
        self.listeners: list[Callable[[], None]] = []
        """Called after each reload."""
        publisher.listeners.append(lambda _: self._tell_errors())

    def override(self, settings: Any) -> None:
        """Take the editor's settings, with or without the server's name around them, in kebab or camel case."""
        settings = settings.get(NAME, settings) if isinstance(settings, Mapping) else settings
        if isinstance(settings, Mapping):
            self._overrides = {re.sub("[A-Z]", r"-\g<0>", key).lower(): value for key, value in settings.items()}
        elif settings:
            self._server.tell(f"The settings for {NAME} must be an object.", types.MessageType.Warning)
        self.reload()

    def reload(self) -> None:
        """Read the settings files again, and check every open file against the disk."""
        server = self._server
        self._told &= set(server.files.configuration.errors)
        server.files.configuration = Configuration(self._overrides, "Editor settings", server.first_folder)
        server.files.files_changed()
        self._tell_errors()
        self._reread_encodings()
        self._publisher.refresh(server.files.buffers)
        for listener in self.listeners:
            listener()

    def _reread_encodings(self) -> None:
        server = self._server
        for uri, buffer in list(server.documents.items()):
            if buffer.document and (finding := hidden_encoding(buffer.path, buffer.document)) != buffer.file_finding:
                server.documents[uri] = replace(buffer, file_finding=finding)
                if server.files.buffers.get(buffer.path) is buffer:
                    server.files.put(server.documents[uri], [])

    def _tell_errors(self) -> None:
        for error in self._server.files.configuration.errors:
            if error not in self._told:
                self._told.add(error)
                self._server.tell(f"{error} (the default is used)", types.MessageType.Warning)


def _matters(server: Server, path: str) -> bool:
    """Return whether it is a layer, a settings file or a baseline, or a file or folder that a result rests on."""
    if path.lower().endswith((*SUFFIXES, *FILE_NAMES)) or location_of(path) in server.files.configuration.baselines:
        return True
    folder = os.path.join(real_path(path), "")
    analyses = list(server.files.analyses.values())
    layers = server.checked_layers.union(*(analysis.result.layers for analysis in analyses))
    return real_path(path) in layers or any(layer.startswith(folder) for layer in layers)


def register(server: Server, publisher: Publisher) -> Configurer:
    configurer = Configurer(server, publisher)

    @server.feature(types.INITIALIZE)
    def initialize(params: types.InitializeParams) -> None:
        server.files.shows_listings = server.supports_extension("listings")
        server.protocol.watch_client(params.process_id)
        chosen = server.workspace.position_encoding
        server.encoding = cast(Encoding, getattr(chosen, "value", chosen) or "utf-16")
        configurer.override(params.initialization_options)

    @server.feature(types.INITIALIZED)
    def initialized(_: types.InitializedParams) -> None:
        if clash := second_openusd():
            server.tell(f"{NAME}: {clash}.", types.MessageType.Warning)
        if server.supports("workspace.did_change_watched_files.dynamic_registration"):
            # A folder that is renamed or deleted is reported by its own name, and its files not at all.
            folders = {"globPattern": "**/*", "kind": types.WatchKind.Delete.value}
            options = {"watchers": [*({"globPattern": pattern} for pattern in _WATCHED), folders]}
            watching = types.Registration("files", types.WORKSPACE_DID_CHANGE_WATCHED_FILES, options)
            server.client_register_capability(types.RegistrationParams([watching]))

    @server.feature(types.WORKSPACE_DID_CHANGE_CONFIGURATION)
    def did_change_configuration(params: types.DidChangeConfigurationParams) -> None:
        # Some clients send all of the editor's settings, or none, to say that something changed.
        if isinstance(params.settings, Mapping) and NAME in params.settings:
            configurer.override(params.settings)

    @server.feature(types.WORKSPACE_DID_CHANGE_WATCHED_FILES)
    def did_change_watched_files(params: types.DidChangeWatchedFilesParams) -> None:
        if any(_matters(server, server.location(change.uri)) for change in params.changes):
            configurer.reload()

    @server.feature(types.WORKSPACE_DID_CHANGE_WORKSPACE_FOLDERS)
    def did_change_workspace_folders(_: types.DidChangeWorkspaceFoldersParams) -> None:
        configurer.reload()

    return configurer
