"""The protocol's corners, over bare bytes."""

import random
import subprocess
import sys
import time
from pathlib import Path

import pytest
from pygls import uris

from tests.cli.command import JOINT
from tests.paths import ROOT
from tests.server.client import SERVER
from tests.server.wire import Wire

AT_A_POSITION = ["completion", "hover", "definition", "references", "prepareRename", "rename"]
ON_A_DOCUMENT = [
    "documentSymbol",
    "foldingRange",
    "documentLink",
    "codeLens",
    "codeAction",
    "inlayHint",
    "selectionRange",
]


def params_at(uri, line, character):
    position = {"line": line, "character": character}
    return {
        "textDocument": {"uri": uri},
        "position": position,
        "positions": [position],
        "range": {"start": position, "end": {"line": line + 3, "character": 0}},
        "context": {"includeDeclaration": True, "diagnostics": [], "triggerKind": 1},
        "newName": "renamed",
    }


def children_of(pid):
    return [
        int(child) for task in Path(f"/proc/{pid}/task").iterdir() for child in (task / "children").read_text().split()
    ]


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


def test_stdout_holds_nothing_but_lsp_even_when_a_library_prints(tmp_path):
    noisy = (
        "import os, sys; from newton_lsp.cli.main import run;"
        "sys.addaudithook(lambda event, _: event == 'subprocess.Popen' and (print('banner'), os.write(1, b'native')));"
        "run()"
    )
    with Wire([sys.executable, "-c", noisy]) as wire:
        wire.start()
        wire.open((tmp_path / "a.usda").as_uri(), JOINT.replace("-0.5", "nan"))
        wire.diagnostics((tmp_path / "a.usda").as_uri(), "NEWTON.DJ.002")
        assert wire.request("shutdown")["result"] is None
        wire.notify("exit")
        assert (wire.process.stdout.read(), wire.process.wait()) == (b"", 0)


@pytest.mark.parametrize("ending", ["exit", "end of input"])
def test_ending_without_shutdown_exits_with_1(ending):
    with Wire() as wire:
        wire.start()
        wire.notify("exit") if ending == "exit" else wire.process.stdin.close()
        assert wire.process.wait() == 1
        wire.process.stdin = None


@pytest.mark.parametrize("named_by", ["initialize", "flag"])
def test_the_server_exits_when_its_client_is_gone_although_the_pipe_stays_open(named_by):
    with subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE) as client:
        flags = [f"--clientProcessId={client.pid}"] if named_by == "flag" else []
        with Wire([*SERVER, *flags]) as wire:
            wire.request("initialize", {"capabilities": {}, "processId": None if flags else client.pid})
            client.kill()
            assert wire.process.wait(60) == 1


def test_every_bad_request_gets_its_error_and_the_server_goes_on():
    with Wire() as wire:
        assert wire.request("textDocument/hover", params_at("untitled:a", 0, 0))["error"]["code"] == -32002
        wire.start()
        assert wire.start()["error"]["code"] == -32600
        for body, code in ((b"{not json", -32700), (b"[1]", -32600), (b"[" * 100_000, -32700)):
            wire.send_bytes(body)
            assert wire.reply(None)["error"]["code"] == code
        for method, params in (
            ("textDocument/hover", {"position": "here"}),
            ("textDocument/codeAction", None),
            ("newton-lsp/rule", None),
            ("newton-lsp/model", {"textDocument": 3}),
            ("workspace/executeCommand", {"command": "newton-lsp.checkModel", "arguments": ["untitled:closed"]}),
            ("workspace/executeCommand", {"command": "unknown"}),
        ):
            assert wire.request(method, params)["error"]["code"] == -32602, method
        assert wire.request("no/such")["error"]["code"] == -32601
        wire.notify(
            "textDocument/didChange", {"textDocument": {"uri": "untitled:a", "version": 2}, "contentChanges": []}
        )
        wire.notify("textDocument/didOpen", {"textDocument": None})
        wire.notify("$/cancelRequest", {"id": 999})
        for name in AT_A_POSITION + ON_A_DOCUMENT:
            assert not wire.request(f"textDocument/{name}", params_at("untitled:closed", 0, 0))["result"], name
        assert wire.request("newton-lsp/rule", {"code": "wrong-type"})["result"]["code"] == "SCHEMA.004"
        wire.request("shutdown")
        assert wire.request("newton-lsp/rule", {"code": "USDA.001"})["error"]["code"] == -32600


def test_every_request_at_any_position_of_any_text_gets_an_answer(tmp_path):
    chance, uri = random.Random(0), (tmp_path / "a.usda").as_uri()
    with Wire() as wire:
        wire.start()
        wire.open(uri, (ROOT / "examples" / "arm.usda").read_text(encoding="utf-8"))
        for version in range(2, 60):
            params = params_at(uri, chance.randrange(100), chance.choice([chance.randrange(60), 2**31 - 1]))
            typed = chance.choice(
                ["", "<", "</World/", '"', "(", "}", "@", "newton:", " = ", "😀", "\ud83d", "\r", "\0"]
            )
            end = {"line": params["position"]["line"] + chance.choice([0, 0, 1]), "character": chance.randrange(60)}
            change = {"range": {"start": params["position"], "end": end}, "text": typed}
            wire.notify(
                "textDocument/didChange", {"textDocument": {"uri": uri, "version": version}, "contentChanges": [change]}
            )
            for name in AT_A_POSITION + ON_A_DOCUMENT:
                reply = wire.request(f"textDocument/{name}", params)
                refusal = "ename" in name and reply.get("error", {}).get("code") != -32603
                assert "result" in reply or refusal, (name, reply)


def test_a_cancelled_request_and_a_stale_code_action_change_nothing(tmp_path):
    uri = (tmp_path / "a.usda").as_uri()
    with Wire() as wire:
        wire.start()
        wire.open(uri, JOINT)
        # Both wait for the first analysis, since the worker is still starting.
        cancelled, stale = (wire.ask("textDocument/codeAction", params_at(uri, 3, 0)) for _ in range(2))
        wire.notify("$/cancelRequest", {"id": cancelled})
        change = {"text": JOINT.replace("-0.5", "-7")}
        wire.notify("textDocument/didChange", {"textDocument": {"uri": uri, "version": 2}, "contentChanges": [change]})
        assert wire.reply(cancelled)["error"]["code"] == -32800
        assert wire.reply(stale)["result"] == []


LITERALS = {"codeActionLiteralSupport": {"codeActionKind": {"valueSet": ["quickfix"]}}}


@pytest.mark.parametrize(
    ("declared", "keys"),
    [
        ({}, {"title", "command", "arguments"}),
        (LITERALS, {"title", "kind", "diagnostics", "edit"}),
        (LITERALS | {"isPreferredSupport": True}, {"title", "kind", "diagnostics", "edit", "isPreferred"}),
    ],
)
def test_a_code_action_has_only_what_the_client_declared(tmp_path, declared, keys):
    uri = (tmp_path / "a.usda").as_uri()
    with Wire() as wire:
        wire.start({"textDocument": {"codeAction": declared}, "workspace": {"applyEdit": True}})
        wire.open(uri, JOINT)
        place = wire.diagnostics(uri, "NEWTON.DJ.002")["range"]
        params = {"textDocument": {"uri": uri}, "range": place, "context": {"diagnostics": []}}
        action = wire.request("textDocument/codeAction", params)["result"][0]
        assert action.keys() == keys
        if "command" in action:
            wire.ask("workspace/executeCommand", {"command": action["command"], "arguments": action["arguments"]})
            action = wire.until(lambda message: message.get("method") == "workspace/applyEdit")["params"]
        assert action["edit"]["changes"] == {uri: [{"range": place, "newText": "0.5"}]}


@pytest.mark.parametrize(("encoding", "column"), [("utf-8", 47), ("utf-16", 45), ("utf-32", 44)])
def test_positions_are_in_the_encoding_that_the_client_asks_for(encoding, column):
    with Wire() as wire:
        assert (
            wire.start({"general": {"positionEncodings": [encoding]}})["result"]["capabilities"]["positionEncoding"]
            == encoding
        )
        wire.open("untitled:a", JOINT.replace("float", 'string s = "😀"; float'))
        assert wire.diagnostics("untitled:a", "NEWTON.DJ.002")["range"]["start"] == {"line": 4, "character": column}


def test_windows_uris_become_paths_and_come_back_as_they_were_sent(monkeypatch):
    uri = "file:///c%3A/My%20Robots/50%25%23%C3%A9.usda"
    with Wire() as wire:
        wire.start()
        wire.open(uri, JOINT)
        assert wire.diagnostics(uri, "NEWTON.DJ.002")
    monkeypatch.setattr(uris, "IS_WIN", True)
    assert uris.to_fs_path(uri) == "c:\\My Robots\\50%#é.usda"


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_no_worker_outlives_a_killed_server(tmp_path):
    uri = (tmp_path / "a.usda").as_uri()
    with Wire() as wire:
        wire.start(run="save")
        wire.open(uri, JOINT)
        wire.diagnostics(uri, "NEWTON.DJ.002")
        wire.until(lambda message: message.get("params", {}).get("model") in ("ready", "failed", "unavailable"))
        workers = children_of(wire.process.pid)
    assert workers
    for _ in range(600):
        if not any(map(is_running, workers)):
            return
        time.sleep(0.1)
    raise AssertionError(f"still running: {workers}")
