"""The man pages, as man finds and shows them."""

import re
import shutil

import pytest
from jobs import execute, output_of
from manual_pages import INSTALLED, PREFIX

pytestmark = [pytest.mark.unsanitized, pytest.mark.skipif(not shutil.which("man"), reason="man is not installed")]

WRAPPERS = PREFIX / "libexec" / "farspan" / "bin"
WITH_WRAPPERS = {"PATH": f"{WRAPPERS}:{INSTALLED['PATH']}", "MANPATH": ":", "MANWIDTH": "80", "LC_ALL": "C"}
COMMANDS = [path.name for folder in (PREFIX / "bin", WRAPPERS) for path in sorted(folder.iterdir())]


def printed(*command, env=WITH_WRAPPERS):
    result = execute(*command, env=env)
    output_of(result)
    return result.stdout


def words(text):
    return " ".join(re.findall(r"[-\w]+", text))


@pytest.mark.parametrize("command", COMMANDS)
def test_a_page_has_all_of_its_commands_help_and_no_fault(command):
    page = words(printed("man", "--warnings", command))
    help_text = printed(command, "--help")
    names = re.findall(r"^  ([a-z_]+)  ", help_text, re.MULTILINE)
    assert len(names) >= 3 or not command.startswith("farspan")
    for text in help_text, *(printed(command, name, "--help") for name in names):
        for line in text.splitlines()[1:]:
            assert words(line) in page


@pytest.mark.parametrize("command", ["farspan", "farspan-match"])
def test_examples_keep_their_lines(command):
    examples = re.findall(r"^ +(farspan.*)", printed(command, "--help"), re.MULTILINE)
    assert examples and set(examples) <= {line.strip() for line in printed("man", command).splitlines()}


def test_a_wrappers_page_is_found_only_with_the_wrapper():
    assert printed("man", "--where", "oshrun").startswith(str(WRAPPERS.parent))
    assert str(PREFIX) not in execute("man", "--where", "oshrun", env=WITH_WRAPPERS | INSTALLED).stdout
