"""Starting jobs from tests, with a time limit and a check that nothing outlives them."""

import contextlib
import os
import re
import signal
import subprocess
import time
import uuid
from pathlib import Path

import pytest

SOURCE = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("FARSPAN_BUILD_DIR", SOURCE / "build"))
FARSPAN = BUILD / "bin" / "farspan"
SCENARIOS = BUILD / "tests" / "scenarios"
BLOCKING = BUILD / "tests" / "blocking"
LAYOUTS = {"one node": {}, "pretend nodes": {"FARSPAN_PRETEND_NODES": "2"}}
TIME_LIMIT = 60

needs_plain_build = pytest.mark.skipif(
    bool(re.search(r"^FARSPAN_SANITIZE:\w+=.", (BUILD / "CMakeCache.txt").read_text(), re.MULTILINE)),
    reason="a sanitizer needs its own flags and a vast address space",
)


def processes_marked(mark):
    found = []
    for path in Path("/proc").glob("[0-9]*/environ"):
        with contextlib.suppress(OSError):
            if mark.encode() in path.read_bytes():
                found.append(int(path.parent.name))
    return found


@contextlib.contextmanager
def started(*command, env=None, **options):
    """Gives the process. On the way out, waits for all that inherited its environment to end."""
    mark = uuid.uuid4().hex
    env = {**os.environ, "SCENARIOS": str(SCENARIOS), "TEST_MARK": mark, **(env or {})}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([str(word) for word in command], env=env, text=True, **{**pipes, **options}) as process:
        try:
            yield process
            deadline = time.monotonic() + 10
            while left := processes_marked(mark):
                assert time.monotonic() < deadline, f"processes outlived the job: {left}"
                time.sleep(0.02)
        finally:
            for pid in processes_marked(mark):
                with contextlib.suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)


def execute(*command, text="", **options):
    with started(*command, **options) as process:
        stdout, stderr = process.communicate(text, timeout=TIME_LIMIT)
    return subprocess.CompletedProcess(command, process.returncode, stdout, stderr)


def run(*args, **options):
    return execute(FARSPAN, "run", *args, **options)


def output_of(result):
    """The sorted lines of a command that must have succeeded in silence."""
    assert (result.returncode, result.stderr) == (0, "")
    return sorted(result.stdout.splitlines())
