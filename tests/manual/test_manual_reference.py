"""The generated reference: the tables, and Doxygen's pages."""

import re
import runpy
import subprocess
from xml.etree import ElementTree

import pytest
from jobs import BUILD, SOURCE, TIME_LIMIT

pytestmark = pytest.mark.unsanitized

REFERENCE = SOURCE / "docs" / "reference"


def test_the_tables_of_settings_and_statuses_are_current():
    for path, text in runpy.run_path(str(REFERENCE / "tables.py"))["pages"]().items():
        assert path.read_text() == text, f"{path.name} is stale: run docs/reference/tables.py, or `make docs`"


def test_the_front_page_names_every_header():
    headers = {str(path.relative_to(SOURCE / "include")) for path in (SOURCE / "include").rglob("*.h")}
    named = set(re.findall(r"farspan[\w/]*\.h", (REFERENCE / "index.dox").read_text()))
    assert named == {header for header in headers if "/openshmem/" not in header}


@pytest.fixture(scope="module")
def members(tmp_path_factory):
    """What Doxygen, which must give no warning, says about each function and enumerator."""
    doxyfile, folder = BUILD / "reference" / "Doxyfile", tmp_path_factory.mktemp("reference")
    if not doxyfile.exists():
        pytest.skip("the build found no Doxygen")
    settings = doxyfile.read_text() + "GENERATE_XML = YES\nXML_PROGRAMLISTING = NO\n"
    subprocess.run(["doxygen", "-"], input=settings, text=True, cwd=folder, check=True, timeout=5 * TIME_LIMIT)
    return {
        member.findtext("name"): "".join(member.find("briefdescription").itertext()).strip()
        for path in (folder / "xml").glob("*_8h.xml")
        for pattern in (".//memberdef[@kind='function']", ".//enumvalue")
        for member in ElementTree.parse(path).findall(pattern)
    }


def test_every_public_function_is_described(members):
    libraries = [BUILD / "lib" / name for name in ("libfarspan.so", "libfarspan-match.so")]
    exported = re.findall(r" T (farspan_\w+)", subprocess.check_output(["nm", "-D", *libraries], text=True))
    functions = {*exported, *(name for name in members if name.islower())}
    assert "farspan_put" in exported
    missing = " ".join(sorted(name for name in functions if not members.get(name)))
    assert not missing, f"these need a /** comment: {missing}"


def test_the_filter_gives_each_declaration_its_own_comment(members):
    assert members["farspan_rank"] == members["farspan_size"] != members["farspan_node_rank"]
    assert members["farspan_barrier_start"] != members["farspan_alltoallv"] == members["farspan_gatherv"]
    assert members["FARSPAN_ERR_RANK"].startswith("there is no such rank")
