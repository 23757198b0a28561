#!/usr/bin/env python3
"""Writes settings.md and statuses.md, beside this file, from their lists in the source."""

import ast
import os
import re
import shlex
import subprocess
from pathlib import Path

HERE = Path(__file__).resolve().parent
SOURCE = HERE.parents[1]

SETTINGS = """# Settings
Settings are environment variables. One that is unset or blank has its default, and `farspan info` prints their values.
OpenSHMEM programs also read [the standard's variables](../openshmem.md#environment).

| Variable | Value | Default | Meaning |
| --- | --- | --- | --- |
"""
STATUSES = """# Statuses
A call that can fail returns a `farspan_status`. `farspan_status_name()` gives its name, and `farspan_last_error()` a
message with the offending values.

| Status | Value | Meaning |
| --- | --- | --- |
"""
KINDS = {"BYTES": "A size", "COUNT": "A whole number", "FLAG": "0 or 1", "TEXT": "Text"}


def rows(header: str, macro: str) -> list[tuple[str, ...]]:
    """The rows X(name, word, "text"...) of a list, as the C preprocessor reads them."""
    program = f'#include "{header}"\n#define ROW(name, word, ...) (#name, #word, __VA_ARGS__),\nROWS [{macro}(ROW)]\n'
    compiler = shlex.split(os.environ.get("CC", "cc"))
    command = [*compiler, "-E", "-P", "-Iinclude", "-Isrc", "-"]
    expanded = subprocess.check_output(command, input=program, text=True, cwd=SOURCE)
    return list(ast.literal_eval(expanded.rpartition("\nROWS ")[2].strip()))


def sentence(meaning: str) -> str:
    text = re.sub(r"[|<*]", r"\\\g<0>", meaning)
    first = text.split()[0].rstrip(",:")
    return (text[0].upper() + text[1:] if first.isalpha() else text) + "."


def page(opening: str, header: str, table: list[list[str]]) -> str:
    lines = "".join(f"| {' | '.join(cells)} |\n" for cells in table)
    return f"<!-- `make docs` writes this page from {header}. -->\n{opening}{lines}"


def pages() -> dict[Path, str]:
    settings_header, statuses_header = "src/base/settings.h", "include/farspan/status.h"
    settings = [
        [f"`FARSPAN_{name}`", KINDS.get(kind, kind.capitalize()), default and f"`{default}`", sentence(meaning)]
        for name, kind, default, meaning in rows(settings_header, "FSP_SETTINGS")
    ]
    statuses = [
        [f"`FARSPAN_{name}`", value, sentence(meaning)]
        for name, value, meaning in rows(statuses_header, "FARSPAN_STATUSES")
    ]
    return {
        HERE / "settings.md": page(SETTINGS, settings_header, settings),
        HERE / "statuses.md": page(STATUSES, statuses_header, statuses),
    }


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text)
