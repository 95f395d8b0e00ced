"""Running `loopwright model`, and building what it writes."""

import json
from pathlib import Path

import harness

EXAMPLES = Path(__file__).parents[1] / "examples" / "models"
QUICK = "RUNTIME_FLAGS=-x c -std=gnu11 -O0 -fPIC -w"
"""For `make`. The run-time is the same in every folder, and takes long to optimise."""


def model(folder, *words, status=0, **env):
    """Run a command strictly, and assert its exit status."""
    env = {"LOOPWRIGHT_STRICT": "1", **env}
    done = harness.execute([*harness.LOOPWRIGHT, "model", *words], folder, env, must_succeed=False)
    assert done.returncode == status, done.stdout + done.stderr
    assert "Traceback" not in done.stderr
    return done


def forced(folder):
    """The settings under which a program takes every fast path, and leaves a trace in the folder."""
    return {"LOOPWRIGHT_FORCE": "1", "LOOPWRIGHT_TRACE": str(folder / "trace")}


def trace_in(folder):
    """And removes it, for the next run."""
    rows = [json.loads(line) for line in (folder / "trace").read_text().splitlines()]
    (folder / "trace").unlink()
    return rows


def files_in(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}
