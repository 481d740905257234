"""A client of bare bytes, for what a well-behaved one would never send or notice."""

import json
import re
import subprocess

from tests.server.client import SERVER

_HEADER = re.compile(rb"Content-Length: (\d+)\r\n(?:Content-Type: [^\r\n]+\r\n)?\r\n")


class Wire:
    def __init__(self, command=SERVER):
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self._last_id = 0

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.communicate()

    def send_bytes(self, body):
        self.process.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self.process.stdin.flush()

    def notify(self, method, params=None, **more):
        self.send_bytes(json.dumps({"jsonrpc": "2.0", "method": method, "params": params, **more}).encode())

    def ask(self, method, params=None):
        self._last_id += 1
        self.notify(method, params, id=self._last_id)
        return self._last_id

    def request(self, method, params=None):
        return self.reply(self.ask(method, params))

    def reply(self, id):
        return self.until(lambda message: message.get("id", "none") == id and "method" not in message)

    def receive(self):
        """Fails on any byte that is not part of a message."""
        header = b""
        while not header.endswith(b"\r\n\r\n") and (line := self.process.stdout.readline()):
            header += line
        match = _HEADER.fullmatch(header)
        assert match, header
        return json.loads(self.process.stdout.read(int(match[1])), parse_constant=_refuse)

    def until(self, wanted):
        while not wanted(message := self.receive()):
            pass
        return message

    def start(self, capabilities=None, run="manual"):
        options = {"model": {"run": run}}
        return self.request("initialize", {"capabilities": capabilities or {}, "initializationOptions": options})

    def open(self, uri, text):
        document = {"uri": uri, "languageId": "usd", "version": 1, "text": text}
        self.notify("textDocument/didOpen", {"textDocument": document})

    def diagnostics(self, uri, code):
        """Wait for a finding of this code."""

        def found(message):
            params = message.get("params", {})
            return [each for each in params.get("diagnostics", ()) if params["uri"] == uri and each["code"] == code]

        return found(self.until(found))[0]


def _refuse(constant):
    raise AssertionError(f"{constant} is not JSON")
