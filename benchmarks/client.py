"""A bare LSP client with a stopwatch. Memory is read from /proc, so this runs on Linux."""

import json
import subprocess
import sys
import time
from pathlib import Path

COMMAND = [str(Path(sys.executable).with_name("newton-lsp"))]
_CAPABILITIES = {
    "textDocument": {
        "completion": {"completionItem": {"snippetSupport": True, "documentationFormat": ["markdown"]}},
        "hover": {"contentFormat": ["markdown"]},
    }
}
# After 30 ms the server may publish syntax findings alone, ahead of the rules'.
_MAY_BE_EARLY = 0.025


class Client:
    def __init__(self, model: str = "never") -> None:
        self.process = subprocess.Popen(COMMAND, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.published: dict[str, dict] = {}
        self.replies: dict[int, dict] = {}
        self._last_id = 0
        self.request("initialize", {"capabilities": _CAPABILITIES, "initializationOptions": {"model": {"run": model}}})
        self.send("initialized", {})

    def __enter__(self) -> "Client":
        return self

    def __exit__(self, *_: object) -> None:
        self.process.kill()
        self.process.communicate()

    def send(self, method: str, params: object, **more: object) -> None:
        body = json.dumps({"jsonrpc": "2.0", "method": method, "params": params, **more}).encode()
        self.process.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self.process.stdin.flush()

    def open(self, file: Path, text: str | None = None) -> None:
        document = {"uri": file.as_uri(), "languageId": "usd", "version": 1, "text": text or file.read_text()}
        self.send("textDocument/didOpen", {"textDocument": document})

    def ask(self, method: str, params: object) -> int:
        self._last_id += 1
        self.send(method, params, id=self._last_id)
        return self._last_id

    def request(self, method: str, params: object) -> object:
        return self.result(self.ask(method, params))

    def result(self, number: int) -> object:
        while number not in self.replies:
            self.receive()
        return self.replies.pop(number)["result"]

    def receive(self) -> None:
        length = int(self.process.stdout.readline().split(b":")[1])
        while self.process.stdout.readline().strip():
            pass
        message = json.loads(self.process.stdout.read(length))
        if message.get("method") == "textDocument/publishDiagnostics":
            self.published[message["params"]["uri"]] = message["params"]
        elif "method" not in message:
            self.replies[message["id"]] = message

    def memory(self, field: str) -> int:
        """The bytes of the server and its workers together: "VmRSS" now, or "VmHWM" at each one's peak."""
        tasks = Path(f"/proc/{self.process.pid}/task").iterdir()
        pids = [self.process.pid, *(child for task in tasks for child in (task / "children").read_text().split())]
        return sum(int(Path(f"/proc/{pid}/status").read_text().partition(field)[2].split()[1]) * 1024 for pid in pids)


class Scene:
    """An open benchmark scene, with the cursor on the armature of its last joint."""

    def __init__(self, client: Client, file: Path) -> None:
        self.client, self.uri, self.version = client, file.as_uri(), 1
        text = self._text = file.read_text()
        at = text.rindex("0.125")
        self.line, self.column, self._value = text.count("\n", 0, at), at - text.rindex("\n", 0, at) - 1, "0.125"
        began = time.perf_counter()
        client.open(file, text)
        self.wait()
        self.first_open = time.perf_counter() - began

    def close(self) -> None:
        self.client.send("textDocument/didClose", {"textDocument": {"uri": self.uri}})

    def is_published(self) -> bool:
        return self.client.published.get(self.uri, {}).get("version") == self.version

    def wait(self) -> list[dict]:
        while not self.is_published():
            self.client.receive()
        return self.client.published[self.uri]["diagnostics"]

    def change(self, start: tuple[int, int], end: tuple[int, int], text: str) -> None:
        self.version += 1
        change = {"range": {"start": _position(*start), "end": _position(*end)}, "text": text}
        document = {"uri": self.uri, "version": self.version}
        self.client.send("textDocument/didChange", {"textDocument": document, "contentChanges": [change]})

    def edit_value(self, value: str) -> float:
        began = time.perf_counter()
        self.change((self.line, self.column), (self.line, self.column + len(self._value)), value)
        found = self.wait()
        elapsed = time.perf_counter() - began
        # A scene may have findings of its own: SolverMuJoCo takes the terrain for its convex hull.
        found = [each for each in found if each["range"]["start"]["line"] == self.line]
        assert [each["code"] for each in found] == ["NEWTON.DJ.002"] * value.startswith("-"), found
        assert all(f"is {float(value):g};" in each["message"] for each in found), found
        self._value = value
        return elapsed

    def type_line(self, line: str) -> list[float]:
        """Type a line below the armature key by key, then delete it. The seconds of each key."""
        end = (self.line, self.column + len(self._value))
        keys = [(end, "\n"), *(((self.line + 1, column), key) for column, key in enumerate(line))]
        times = []
        for place, key in keys:
            began = time.perf_counter()
            self.change(place, place, key)
            self.wait()
            if time.perf_counter() - began > _MAY_BE_EARLY:
                self._wait_for_rules()
            times.append(time.perf_counter() - began)
        self.change(end, (self.line + 1, len(line)), "")
        self._wait_for_rules()
        return times

    def replace_and_restore(self, old: str, new: str) -> tuple[float, float]:
        """Replace the last `old`, and undo that. Return the seconds until the rules, and a request, have answered."""
        start = self._text.rindex(old)
        first = _end_of(self._text[:start])
        old_end, new_end = (_end_of(self._text[:start] + each) for each in (old, new))
        began = time.perf_counter()
        self.change(first, old_end, new)
        self.client.request("textDocument/hover", {"textDocument": {"uri": self.uri}, "position": _position(*first)})
        answered = time.perf_counter() - began
        self._wait_for_rules()
        checked = time.perf_counter() - began
        self.change(first, new_end, old)
        self._wait_for_rules()
        return checked, answered

    def time_request(self, method: str) -> float:
        """Ask in the middle of the name `newton:armature`."""
        began = time.perf_counter()
        params = {"textDocument": {"uri": self.uri}, "position": _position(self.line, self.column - 11)}
        assert self.client.request(f"textDocument/{method}", params)
        return time.perf_counter() - began

    def _wait_for_rules(self) -> None:
        place = {"start": _position(0, 0), "end": _position(0, 0)}
        params = {
            "textDocument": {"uri": self.uri},
            "range": place,
            "context": {"diagnostics": [], "only": ["refactor"]},
        }
        self.client.request("textDocument/codeAction", params)


def _end_of(text: str) -> tuple[int, int]:
    return text.count("\n"), len(text.rpartition("\n")[2])


def _position(line: int, column: int) -> dict[str, int]:
    return {"line": line, "character": column}
