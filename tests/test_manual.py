"""The manual's links lead somewhere, and what it repeats from the code is the same."""

import re
from urllib.parse import urlsplit

import pytest
from support import ROOT

from spanwise.formats.catalogue import manual_table

READMES = [ROOT / "README.md", ROOT / "README.zh.md"]
MANUAL = sorted((ROOT / "docs").glob("*.md"))
PAGES = [*READMES, ROOT / "CHANGELOG.md", *MANUAL, ROOT / "docs/zh/walkthrough.md"]
SOURCE_FOLDERS = ["benchmarks", "configs", "examples", "processors", "scripts", "spanwise", "tests"]
CODE_BLOCK = re.compile(r"^```(\w*)\n(.*?)^```", re.M | re.S)


def read(path):
    return path.read_text("utf-8", errors="replace")


def prose(page):
    return CODE_BLOCK.sub("", read(page))


def links(page):
    return re.findall(r"\]\(([^)\s]+)\)", re.sub("`[^`\n]*`", "", prose(page)))


def anchors(page):
    """As GitHub makes them of headings."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.M)
    return {re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings}


def leads_somewhere(link, origin):
    address = urlsplit(link)
    if address.scheme:
        return True
    target = origin.parent / address.path if address.path else origin
    return target.exists() and (not address.fragment or address.fragment in anchors(target))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_and_anchor_exists(page):
    assert links(page)
    assert not [link for link in links(page) if not leads_somewhere(link, page)]


def test_every_page_that_the_source_names_exists():
    below = (path for folder in SOURCE_FOLDERS for path in (ROOT / folder).rglob("*"))
    named = {
        (str(path.relative_to(ROOT)), link)
        for path in (*ROOT.glob("*.py"), ROOT / "pyproject.toml", *below)
        if path.is_file() and not {"__pycache__", "fixtures"} & set(path.parts)
        for link in re.findall(r"\bdocs/[\w-]+\.md(?:#[\w-]+)?", read(path))
    }
    assert len(named) > 10
    assert not [each for each in sorted(named) if not leads_somewhere(each[1], READMES[0])]


def test_the_readmes_have_the_same_commands_and_link_to_every_page():
    english, chinese = (
        [re.sub(" +#.*", "", code) for _, code in CODE_BLOCK.findall(read(page))]
        for page in READMES
    )
    assert english == chinese
    for readme in READMES:
        assert {f"docs/{page.name}" for page in MANUAL} <= set(links(readme))


def test_the_table_of_formats_is_the_codes_own():
    assert manual_table().strip() in read(ROOT / "docs/formats.md")
