"""LSP on standard input and output. pygls's own loop leaves malformed requests unanswered, and exits with 0."""

import asyncio
import contextlib
import itertools
import json
import logging
import threading
from collections.abc import Iterator
from typing import Any, BinaryIO, TypeVar

import psutil
from lsprotocol import types
from pygls.io_ import StdoutWriter
from pygls.protocol import JsonRPCNotification, JsonRPCRequestMessage, LanguageServerProtocol

logger = logging.getLogger(__name__)
T = TypeVar("T")

_CLIENT_POLL = 1.0
"""Seconds between two looks at the client's process."""


class Protocol(LanguageServerProtocol):
    """Custom methods get their params as plain JSON data, and documents are left to the handlers."""

    def __init__(self, server: Any, converter: Any) -> None:
        super().__init__(server, converter)
        self._clients: list[psutil.Process] = []
        for method in (types.TEXT_DOCUMENT_DID_OPEN, types.TEXT_DOCUMENT_DID_CHANGE, types.TEXT_DOCUMENT_DID_CLOSE):
            del self.fm.builtin_features[method]

    def watch_client(self, pid: int | None) -> None:
        """Stop serving when this process is gone. One that cannot be seen, as from a container, is not watched."""
        if pid is not None and pid > 0:
            with contextlib.suppress(psutil.Error):
                self._clients.append(psutil.Process(pid))

    def notify_in_json(self, method: str, params: object) -> None:
        """Send a notification whose parameters are plain data already."""
        self._send_data({"jsonrpc": "2.0", "method": method, "params": params})

    def from_json(self, data: object, kind: type[T]) -> T:
        converted: T = self._converter.structure(data, kind)
        return converted

    async def serve(self, stdin: BinaryIO, stdout: BinaryIO) -> int:
        """Serve until `exit`, the end of the input or the end of the client, and return the exit status."""
        loop = asyncio.get_running_loop()
        inbox: asyncio.Queue[Any] = asyncio.Queue()
        self.set_writer(StdoutWriter(stdout))

        def read() -> None:
            for message in itertools.chain(_messages(stdin), [{"method": types.EXIT}]):
                loop.call_soon_threadsafe(inbox.put_nowait, message)
                del message

        def look_at_clients() -> None:
            if all(map(_is_alive, self._clients)):
                loop.call_later(_CLIENT_POLL, look_at_clients)
            else:
                inbox.put_nowait({"method": types.EXIT})

        threading.Thread(target=read, daemon=True).start()
        look_at_clients()
        while self._receive(await inbox.get()):
            # An async handler takes its first step now, and sees the text that its request was made for.
            await asyncio.sleep(0)
        return 0 if self._shutdown else 1

    def _receive(self, data: Any) -> bool:
        """Handle a message. Return False for `exit`."""
        if isinstance(data, ValueError | RecursionError):
            self._refuse({"id": None}, types.ErrorCodes.ParseError, f"the message is not JSON: {data}")
        elif not isinstance(data, dict) or not isinstance(data.get("method", ""), str):
            self._refuse({"id": None}, types.ErrorCodes.InvalidRequest, "the message is not a JSON-RPC object")
        elif (method := data.get("method")) == types.EXIT:
            return False
        elif method and self._workspace is None and method != types.INITIALIZE:
            self._refuse(data, types.ErrorCodes.ServerNotInitialized, "send `initialize` first")
        elif method and self._shutdown:
            self._refuse(data, types.ErrorCodes.InvalidRequest, "the server has been shut down")
        elif method == types.INITIALIZE and self._workspace is not None:
            self._refuse(data, types.ErrorCodes.InvalidRequest, "the server has already been initialized")
        else:
            try:
                message = self._structure({**data, "jsonrpc": "2.0"})
            except Exception as error:
                self._refuse(data, types.ErrorCodes.InvalidParams, f"invalid params for {method}: {error.__cause__}")
            else:
                self.handle_message(message)
        return True

    def _structure(self, data: dict[str, Any]) -> Any:
        method = data.get("method")
        if method is None or self.get_message_type(method):
            return self.structure_message(data)
        if "id" in data:
            return JsonRPCRequestMessage(data["id"], method, "2.0", data.get("params"))
        return JsonRPCNotification(method, "2.0", data.get("params"))

    def _refuse(self, data: dict[str, Any], code: int, message: str) -> None:
        logger.log(logging.INFO if self._shutdown else logging.WARNING, "%s", message)
        if "id" in data and (data["id"] is None or "method" in data):
            self._send_data({"jsonrpc": "2.0", "id": data["id"], "error": {"code": code, "message": message}})


def _is_alive(process: psutil.Process) -> bool:
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.Error as error:
        return not isinstance(error, psutil.NoSuchProcess)


def _messages(stream: BinaryIO) -> Iterator[Any]:
    """Yield each message's JSON data, or the exception that reading it raised."""
    length = None
    while line := stream.readline():
        name, _, value = line.partition(b":")
        if name.strip().lower() == b"content-length" and value.strip().isdigit():
            length = int(value)
        elif not line.strip() and length is not None:
            try:
                yield json.loads(stream.read(length))
            except (ValueError, RecursionError) as error:
                yield error
            length = None
