"""`installed.py COMMAND FILE`: without the model extra, COMMAND checks and serves FILE, and says what it lacks."""

import json
import subprocess
import sys
from pathlib import Path

command, file = sys.argv[1], Path(sys.argv[2]).resolve()

checked = subprocess.run([command, "check", "--output-format", "json", file], capture_output=True, timeout=120)
codes = [finding["code"] for finding in json.loads(checked.stdout)]
assert checked.returncode == 1 and {"USDA.001", "NEWTON.COL.002", "SCHEMA.001"} <= set(codes), checked

without_model = subprocess.run([command, "check", "--model", file], capture_output=True, text=True, timeout=120)
assert without_model.returncode == 2 and "[model]" in without_model.stderr, without_model

server = subprocess.Popen([command, "--stdio"], stdin=subprocess.PIPE, stdout=subprocess.PIPE)


def send(**message):
    body = json.dumps({"jsonrpc": "2.0", **message}).encode()
    server.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
    server.stdin.flush()


def receive():
    length = int(server.stdout.readline().split(b":")[1])
    while server.stdout.readline().strip():
        pass
    return json.loads(server.stdout.read(length))


send(id=1, method="initialize", params={"capabilities": {}})
receive()
document = {"uri": file.as_uri(), "languageId": "usd", "version": 1, "text": file.read_text(encoding="utf-8")}
send(method="textDocument/didOpen", params={"textDocument": document})
published = None
while (message := receive()).get("method") != "window/showMessage":
    published = message["params"].get("diagnostics", published)
assert [each["code"] for each in published] == codes, published
assert "[model]" in message["params"]["message"], message
send(id=2, method="shutdown")
send(method="exit")
assert server.wait(60) == 0
