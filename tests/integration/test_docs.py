"""The docs agree with the stored results, and their links resolve."""

import re

import pytest

from benchmarks import tables

PAGES = [*tables.list_pages(), tables.CHECKOUT / "CHANGELOG.md"]
for_each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


@for_each_page
def test_figures_match_the_results_file(page):
    text = page.read_text(encoding="utf-8")
    assert text == tables.render_page(text, tables.load_results()), "run benchmarks.tables"


def test_rendering_replaces_stale_tables_and_figures():
    results = {"t": {"rows": [["Site", "Error"], ["A", "1.5 (1 to 2)"]]}}
    page = "<!-- table: t -->\n{}\nIt is <!-- figure: t; A; Error -->{}<!-- /figure --> m.\n"
    expected = page.format("| Site | Error |\n|---|---|\n| A | 1.5 (1 to 2) |\n", "1.5")
    assert tables.render_page(page.format("| stale |\n", "9"), results) == expected


@for_each_page
def test_relative_links_resolve(page):
    prose = re.sub(r"(?s)```.*?```", "", page.read_text("utf-8"))
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text("utf-8").lower())
            assert anchor in {re.sub(r"[^\w -]", "", text).replace(" ", "-") for text in headings}
