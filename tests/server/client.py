"""A pytest-lsp client that edits documents as an editor does.

    async def test_something(editor):
        file = await editor.open('def Xform "a" { $0 }')
        await editor.client.text_document_hover_async(types.HoverParams(file.id, file.cursor))

`editor` is a fixture; `start_editor(**options)` starts one with other settings or capabilities.
"""

import asyncio
import contextlib
import sys
from collections import defaultdict

from lsprotocol import types
from pytest_lsp import ClientServerConfig, client_capabilities

from tests.harness import CURSOR, layer

DEADLINE = 120
SERVER = [sys.executable, "-m", "newton_lsp", "--stdio"]


class File:
    """An open document. Positions are UTF-16."""

    def __init__(self, editor, uri, text):
        self.editor, self.uri, self.version = editor, uri, 1
        self.id = types.TextDocumentIdentifier(uri)
        self.text = text.replace(CURSOR, "", 1)
        self.cursor = self.position(text.index(CURSOR)) if CURSOR in text else None

    def position(self, offset):
        line = self.text[self.text.rfind("\n", 0, offset) + 1 : offset]
        return types.Position(self.text.count("\n", 0, offset), len(line.encode("utf-16-le")) // 2)

    def offset(self, position):
        lines = self.text.split("\n")
        start = sum(len(line) + 1 for line in lines[: position.line])
        return start + len(lines[position.line].encode("utf-16-le")[: position.character * 2].decode("utf-16-le"))

    def range_of(self, text):
        start = self.text.index(text)
        return types.Range(self.position(start), self.position(start + len(text)))

    def text_in(self, range):
        return self.text[self.offset(range.start) : self.offset(range.end)]

    def apply(self, edits):
        changes = []
        for edit in sorted(edits, key=lambda edit: edit.range.start)[::-1]:
            start, end = self.offset(edit.range.start), self.offset(edit.range.end)
            self.text = self.text[:start] + edit.new_text + self.text[end:]
            changes.append(types.TextDocumentContentChangePartial(edit.range, edit.new_text))
        self.version += 1
        identifier = types.VersionedTextDocumentIdentifier(self.version, self.uri)
        self.editor.client.text_document_did_change(types.DidChangeTextDocumentParams(identifier, changes))

    def replace(self, old, new):
        self.apply([types.TextEdit(self.range_of(old), new)])

    def take(self, workspace_edit):
        changes = {each.text_document.uri: each.edits for each in workspace_edit.document_changes or ()}
        self.apply((changes or workspace_edit.changes)[self.uri])

    def save(self):
        self.editor.client.text_document_did_save(types.DidSaveTextDocumentParams(self.id))

    def close(self):
        self.editor.client.text_document_did_close(types.DidCloseTextDocumentParams(self.id))

    async def actions(self, range=None, only=None):
        context = types.CodeActionContext([], only)
        whole = types.Range(self.position(0), self.position(len(self.text)))
        return await self.editor.client.text_document_code_action_async(
            types.CodeActionParams(self.id, range or whole, context)
        )

    async def diagnostics(self, until=lambda found: True):
        """The newest for the current version that satisfy `until`."""

        def ready():
            last = self.editor.published.get(self.uri)
            return last and last.version == self.version and until(last.diagnostics)

        await self.editor.wait_for(ready)
        return list(self.editor.published[self.uri].diagnostics)

    async def codes(self, *expected):
        """Wait until these are the codes shown."""
        return await self.diagnostics(lambda found: [each.code for each in found] == list(expected))


class Editor:
    def __init__(self, client, folder):
        self.client, self.folder = client, folder
        self.published = {}
        self.received = defaultdict(list)
        self.initialized = None
        self._news = asyncio.Event()
        for method in (
            types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS,
            types.WINDOW_SHOW_MESSAGE,
            types.CLIENT_REGISTER_CAPABILITY,
            types.WORKSPACE_CODE_LENS_REFRESH,
            types.WINDOW_WORK_DONE_PROGRESS_CREATE,
            types.PROGRESS,
            "newton-lsp/status",
            "newton-lsp/trialsChanged",
        ):
            client.protocol.fm.features[method] = self._receiver(method)

    def _receiver(self, method):
        def receive(params):
            self.received[method].append(params)
            if method == types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS:
                self.published[params.uri] = params
            self._news.set()

        return receive

    @property
    def messages(self):
        return [params.message for params in self.received[types.WINDOW_SHOW_MESSAGE]]

    async def wait_for(self, condition):
        try:
            async with asyncio.timeout(DEADLINE):
                while not condition():
                    self._news.clear()
                    await self._news.wait()
        except TimeoutError:
            raise AssertionError(f"gave up waiting; published: {self.published}; told: {self.messages}") from None

    def write(self, name, source):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(
            (layer(source) if name.endswith((".usda", ".usd")) else source).replace(CURSOR, "", 1).encode()
        )
        return path.as_uri()

    def changed_on_disk(self, uri):
        event = types.FileEvent(uri, types.FileChangeType.Changed)
        self.client.workspace_did_change_watched_files(types.DidChangeWatchedFilesParams([event]))

    async def open(self, source, name="main.usda", uri=None):
        """Save a snippet, unless `uri` is given, open it, and wait for its first diagnostics."""
        file = File(self, uri or self.write(name, source), layer(source))
        self.published.pop(file.uri, None)
        item = types.TextDocumentItem(file.uri, "usd", file.version, file.text)
        self.client.text_document_did_open(types.DidOpenTextDocumentParams(item))
        await file.diagnostics()
        await file.actions(only=["refactor"])  # Answered once the rules have seen the text.
        return file

    async def open_listing(self, path):
        """Open a binary layer as the extension does."""
        uri = path.as_uri().replace("file:", "usd-listing:")
        listing = await self.client.protocol.send_request_async("newton-lsp/listing", {"uri": uri})
        return await self.open(listing["text"] if isinstance(listing, dict) else listing.text, uri=uri)

    async def command(self, name, *arguments):
        return await self.client.workspace_execute_command_async(types.ExecuteCommandParams(name, list(arguments)))


@contextlib.asynccontextmanager
async def start_editor(folder, capabilities=None, command=SERVER, listings=False, **settings):
    (folder / ".git").mkdir(exist_ok=True)
    client = await ClientServerConfig(server_command=command).start()
    editor = Editor(client, folder)
    if capabilities is None:
        capabilities = client_capabilities("visual-studio-code")
        capabilities.experimental = {"triggerSuggest": True, "listings": listings}
    editor.initialized = await client.initialize_session(
        types.InitializeParams(
            capabilities,
            root_uri=folder.as_uri(),
            client_info=types.ClientInfo("Visual Studio Code"),
            initialization_options={"model": {"run": "manual"}, "trials": {"run": "manual"}, **settings},
        )
    )
    try:
        yield editor
    finally:
        await client.shutdown_session()
        await client.stop()
