"""Runs the real command."""

import json
import subprocess
import sys

from tests.harness import layer

COMMAND = [sys.executable, "-m", "newton_lsp"]
JOINT = layer("""
    def PhysicsRevoluteJoint "elbow" (prepend apiSchemas = ["NewtonJointAPI"])
    {
        float newton:armature = -0.5  # kept
        uniform token physics:axis = "z"
    }
""")
SELECT = "--select=USDA,SCHEMA,NEWTON.DJ.002,TOOL,STAGE.001"


def run(folder, *arguments, stdin=None, **options):
    (folder / ".git").mkdir(exist_ok=True)
    command = [*COMMAND, *map(str, arguments)]
    done = subprocess.run(command, cwd=folder, input=stdin, capture_output=True, timeout=300, **options)
    return done.returncode, done.stdout.decode(), done.stderr.decode()


def check_json(folder, *arguments, **options):
    status, out, err = run(folder, "check", SELECT, "--output-format", "json", *arguments, **options)
    assert status in (0, 1), err
    return json.loads(out)
