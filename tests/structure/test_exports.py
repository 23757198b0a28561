"""What the libraries and modules export. A name in exports/ is a promise: add to the lists, and never take away.

The OpenSHMEM library's list is the specification's index, in tests/openshmem/test_shmem_exports.py.
"""

import re
from pathlib import Path

import pytest
from jobs import BUILD, SOURCE, execute, needs_plain_build, output_of

pytestmark = needs_plain_build

LISTS = {path.stem: set(path.read_text().split()) for path in (Path(__file__).parent / "exports").glob("*.txt")}


def exported(path):
    return {line.split()[0] for line in output_of(execute("nm", "-D", "--defined-only", "--format=posix", path))}


def test_every_library_has_a_list():
    assert {path.stem for path in BUILD.glob("lib/*.so")} == {*LISTS, "libfarspan-shmem"}


@pytest.mark.parametrize("library", sorted(LISTS))
def test_a_library_exports_exactly_its_list(library):
    found = exported(BUILD / "lib" / f"{library}.so")
    assert sorted(LISTS[library] - found) == [], "programs that call these would no longer start"
    assert sorted(found - LISTS[library]) == [], f"hide these, or add them to exports/{library}.txt"


def test_the_headers_declare_exactly_what_is_exported():
    source = "#include <farspan.h>\n#include <farspan/match.h>\n"
    text = execute("cc", "-E", "-P", "-I", SOURCE / "include", "-xc", "-", text=source).stdout
    declared = set(re.findall(r'visibility\("default"\)\)\)[^;{]*?\b(farspan_\w+) ?[(;\[]', text))
    assert declared == LISTS["libfarspan"] | LISTS["libfarspan-match"]


@pytest.mark.parametrize("module", sorted(path.name for path in BUILD.glob("lib/farspan/*.so")))
def test_a_module_exports_one_table(module):
    names = exported(BUILD / "lib" / "farspan" / module) - {"_end", "__data_start"}  # For a vendor's OpenSHMEM.
    assert names in ({"fsp_engine_module"}, {"fsp_gpu_driver"}, {"fsp_gpu_ring"})
