"""What GitHub's code scanning needs of SARIF."""

import json
import os
import subprocess

from tests.cli.command import COMMAND, JOINT, SELECT


def scan(folder):
    environment = {name: value for name, value in os.environ.items() if name != "GITHUB_WORKSPACE"}
    command = [*COMMAND, "check", SELECT, "--output-format=sarif"]
    (run,) = json.loads(subprocess.run(command, cwd=folder, env=environment, capture_output=True).stdout)["runs"]
    return run


def alerts(run):
    return {
        result["partialFingerprints"]["newtonLspFinding/v1"]: location["physicalLocation"]["artifactLocation"]["uri"]
        for result in run["results"]
        for location in result["locations"]
    }


def test_alerts_stay_the_same_in_another_checkout_and_folder_and_after_an_edit(tmp_path):
    for checkout, text in (("one", JOINT), ("two", JOINT.replace("def", "\n\ndef").replace("-0.5", "-2"))):
        (tmp_path / checkout / ".git").mkdir(parents=True)
        (tmp_path / checkout / "robots").mkdir()
        (tmp_path / checkout / "robots/arm.usda").write_text(text)
    first = scan(tmp_path / "one")
    assert list(alerts(first).values()) == ["robots/arm.usda"] * 2
    assert alerts(scan(tmp_path / "two/robots")) == alerts(first)
    for rule in first["tool"]["driver"]["rules"]:
        assert len(rule["shortDescription"]["text"]) < len(rule["fullDescription"]["text"]) <= 1024
