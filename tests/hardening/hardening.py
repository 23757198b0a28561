"""Where the build keeps this folder's programs, and the means of confining a job."""

import functools
import os
import pwd
import shutil

import pytest
from jobs import BUILD, execute

PROGRAMS = BUILD / "tests" / "hardening"
SEED = int(os.environ.get("FARSPAN_TEST_SEED", "1"))


@functools.cache
def refusal(*prefix):
    """Why a command cannot run behind `prefix`, or None."""
    if not shutil.which(prefix[0]):
        return f"{prefix[0]} is not installed"
    result = execute(*prefix, PROGRAMS / "soak", env={"ASAN_OPTIONS": "detect_leaks=0"}, cwd="/")
    assert result.returncode >= 0 and "no effect" not in result.stderr, result  # Faults of ours, and no refusals.
    return None if result.stderr.startswith("usage") else f"{prefix[0]} is refused: {result.stderr.strip()}"


def permitted(*prefix):
    if reason := refusal(*prefix):
        pytest.skip(reason)
    return prefix


def with_own_shm(size, afterwards=":"):
    """A prefix that gives a command an empty /dev/shm and no System V objects, and keeps its status."""
    script = f'mount -t tmpfs -o size={size} tmpfs /dev/shm || exit; "$@"; status=$?; {afterwards}; exit $status'
    return ("unshare", "--mount", "--ipc", "sh", "-c", script, "sh")


def as_stranger(index):
    """A prefix that runs a command with no privilege, under an id that no account has."""
    taken = {account.pw_uid for account in pwd.getpwall()}
    user = [number for number in range(60100, 61000) if number not in taken][index]
    return ("setpriv", f"--reuid={user}", f"--regid={user}", "--clear-groups")
