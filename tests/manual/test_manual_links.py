"""Every relative link and anchor in the project's Markdown leads somewhere, as GitHub resolves it."""

import functools
import re
from collections import Counter
from urllib.parse import unquote, urlsplit

import pytest
from jobs import SOURCE
from markdown_it import MarkdownIt

pytestmark = pytest.mark.unsanitized

PAGES = sorted([*SOURCE.glob("*.md"), *(SOURCE / "docs").rglob("*.md")])


@functools.cache
def tokens(page):
    return MarkdownIt().enable("table").parse(page.read_text())


def anchors(page):
    seen = Counter()
    for opening, content in zip(tokens(page), tokens(page)[1:], strict=False):
        if opening.type == "heading_open":
            title = "".join(part.content for part in content.children)
            anchor = re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-")
            yield f"{anchor}-{seen[anchor]}" if seen[anchor] else anchor
            seen[anchor] += 1


def links(page):
    """Each relative link, with the file and the anchor that it names."""
    for part in (part for token in tokens(page) for part in token.children or []):
        link = part.attrs.get("href") or part.attrs.get("src")
        if link and not (url := urlsplit(link)).scheme:
            yield link, (page.parent / unquote(url.path)).resolve() if url.path else page, unquote(url.fragment)


def broken_links(page):
    return [
        link
        for link, target, anchor in links(page)
        if not target.exists() or (anchor and target.suffix == ".md" and anchor not in anchors(target))
    ]


def test_broken_links_are_noticed(tmp_path):
    page = tmp_path / "page.md"
    good = "[a](#the-c-api) [b](page.md#the-c-api-1) [c](https://example.org/none) `[d](code.md)`"
    page.write_text(f"# The `C` API\n# The C API!\n{good}\n\n| [e](#c) | ![f](none.svg) |\n| - | - |\n")
    assert broken_links(page) == ["#c", "none.svg"]


def test_links_lead_somewhere():
    assert [f"{page.relative_to(SOURCE)}: {link}" for page in PAGES for link in broken_links(page)] == []


def test_links_from_the_readme_reach_every_page():
    reached = [SOURCE / "README.md"]
    for page in reached:
        reached += {target for _, target, _ in links(page) if target in PAGES and target not in reached}
    assert [str(page) for page in PAGES if page.is_relative_to(SOURCE / "docs") and page not in reached] == []
