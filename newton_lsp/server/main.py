"""Puts the language server together and runs it."""

import asyncio
import logging
import os
import sys

from lsprotocol import types

from newton_lsp.server import (
    actions,
    check_workspace,
    completion,
    computing,
    configuring,
    documents,
    formatting,
    hover,
    model,
    mounting,
    moving,
    navigation,
    overriding,
    porting,
    preview,
    prim_findings,
    trials,
    tuning,
)
from newton_lsp.server.configs import ConfigFeatures
from newton_lsp.server.core import Server
from newton_lsp.server.model_builds import ModelBuilder
from newton_lsp.server.publishing import Publisher
from newton_lsp.workers.child import divert_stdout


def create() -> Server:
    server = Server()
    publisher = Publisher(server)
    builder = ModelBuilder(server, publisher)
    configurer = configuring.register(server, publisher)
    documents.register(server, publisher)
    actions.register(server, publisher)
    check_workspace.register(server, publisher, configurer)
    model.register(server, builder)
    mounting.register(server)
    moving.register(server)
    overriding.register(server, publisher)
    computing.register(server)
    porting.register(server)
    preview.register(server, publisher)
    prim_findings.register(server, publisher)
    trials.register(server, builder)
    tuning.register(server)
    configs = ConfigFeatures(server, publisher)
    completion.register(server, configs)
    hover.register(server, configs)
    formatting.register(server)
    navigation.register(server)
    hover.keep_hints_fresh(server, publisher)

    @server.feature(types.TEXT_DOCUMENT_DID_SAVE)
    def did_save(params: types.DidSaveTextDocumentParams) -> None:
        if buffer := server.documents.get(params.text_document.uri):
            configurer.reload()  # For clients that watch no files.
            builder.saved(buffer.path)

    return server


def serve(client_pid: int | None = None) -> int:
    try:
        os.getcwd()
    except FileNotFoundError:  # The editor's folder was deleted. Documents come with absolute paths.
        os.chdir(os.sep)
    stdout = divert_stdout()
    logging.basicConfig(level=logging.INFO if os.environ.get("NEWTON_LSP_DEBUG") else logging.WARNING)
    logging.getLogger("pygls").setLevel(logging.ERROR)
    # Background threads hand the interpreter back to a request after this long.
    sys.setswitchinterval(0.001)
    server = create()
    server.protocol.watch_client(client_pid)
    try:
        # Unlike asyncio.run, this does not wait for threads that are still at work.
        return asyncio.new_event_loop().run_until_complete(server.protocol.serve(sys.stdin.buffer, stdout))
    finally:
        server.files.close()
