"""Follows a page of docs/start as its reader would.

A block whose paragraph ends with "Save ... as `NAME`:" is a file. Every other block is a `console`: commands after
"$ ", each followed by all that it prints. In that output "..." is any text, and "~N" a number within a fifth of N.
"""

import os
import re
import shlex
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from jobs import BUILD, SOURCE, TIME_LIMIT, started
from markdown_it import MarkdownIt

START = SOURCE / "docs" / "start"
PREFIX = BUILD.resolve()
INSTALLED = {
    "PREFIX": str(PREFIX),
    "PATH": os.pathsep.join([str(PREFIX / "bin"), str(Path(sys.executable).parent), os.environ["PATH"]]),
    "PYTHONPATH": str(PREFIX / "python"),
}


@dataclass
class Step:
    command: str
    shown: str


@dataclass
class Page:
    files: dict[str, str]
    steps: list[Step]


def read_page(name):
    page, paragraph = Page({}, []), ""
    for token in MarkdownIt().parse((START / name).read_text()):
        if token.type == "inline":
            paragraph = token.content
        elif token.type in ("fence", "code_block"):
            if saved := re.search(r"[Ss]ave\s\w+\sas\s`(\S+)`:$", paragraph):
                page.files[saved[1]] = token.content
            else:
                assert token.info == "console" and token.content.startswith("$ "), f"{name} has a block that never runs"
                steps = re.findall(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", token.content, re.MULTILINE)
                page.steps += [Step(*step) for step in steps]
            paragraph = ""
    return page


def shows(shown, printed):
    pattern = re.sub(r"(\\ )*\\~\d+", lambda _: r" *(\d+)", re.escape(shown).replace(re.escape("..."), ".*"))
    match = re.fullmatch(pattern, printed)
    rough = map(int, re.findall(r"~(\d+)", shown))
    return bool(match) and all(abs(int(got) - n) <= n / 5 for got, n in zip(match.groups(), rough, strict=True))


def run_here(command, env):
    with started(*command, env=env) as process:
        streams = process.communicate(timeout=5 * TIME_LIMIT)  # A page is several jobs.
    return subprocess.CompletedProcess(command, process.returncode, *streams)


def follow(page, tmp_path, env=None, run=run_here):
    """Runs the page's commands in one shell, in an empty folder, and compares what each prints."""
    folder = tmp_path / "reader"
    folder.mkdir()
    for name, text in page.files.items():
        (folder / name).write_text(text)
    lines = [f"{{ {step.command}\n}} >../printed-{number} 2>&1" for number, step in enumerate(page.steps)]
    script = "\n".join([f"cd {shlex.quote(str(folder))}", *lines])
    result = run(["bash", "-e", "-o", "pipefail", "-c", script], INSTALLED | (env or {}))
    for number, step in enumerate(page.steps):
        output = tmp_path / f"printed-{number}"
        assert output.exists(), f"this failed: {page.steps[number - 1].command}\n{result.stderr}"
        printed = output.read_text()
        assert shows(step.shown, printed), f"$ {step.command}\n{printed}but the page shows:\n{step.shown}"
    assert result.returncode == 0, f"this failed: {page.steps[-1].command}"
