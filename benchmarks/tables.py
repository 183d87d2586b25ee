"""Stores benchmark tables in results.json, and generates the figures in the docs from it.

python -m benchmarks.tables rewrites the docs without measuring. A page has two kinds of marker:

    <!-- table: NAME -->                                on the line above a table
    <!-- figure: NAME; ROW; COLUMN -->6.33<!-- /figure -->    for the first number in a cell
"""

import json
import platform
import re
from collections.abc import Iterable, Sequence
from importlib.metadata import version
from pathlib import Path
from statistics import fmean
from typing import TypedDict

CHECKOUT = Path(__file__).parents[1]
RESULTS_PATH = CHECKOUT / "benchmarks/results.json"
_TABLE_MARKER = re.compile(r"(<!-- table: (\S+) -->\n)(?:\|.*\n)*")
_FIGURE_MARKER = re.compile(r"(<!-- figure: (.+?) -->).*?(?=<!-- /figure -->)")


class Table(TypedDict):
    environment: str
    rows: list[list[str]]
    """The header first."""


def load_results() -> dict[str, Table]:
    results: dict[str, Table] = json.loads(RESULTS_PATH.read_text(encoding="utf-8"))
    return results


def save_results(results: dict[str, Table]) -> None:
    text = json.dumps(results, indent=1, sort_keys=True, ensure_ascii=False)
    # One line per row keeps the diff of a new run readable.
    text = re.sub(r"\n {4}|\n {3}(?=\])", "", text)
    RESULTS_PATH.write_text(text + "\n", encoding="utf-8")


def record_table(name: str, header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """Print a table, store it as `name` and update the docs."""
    libraries = (f"{library} {version(library)}" for library in ("torch", "executorch"))
    environment = ", ".join([f"Python {platform.python_version()}", *libraries])
    table = Table(environment=environment, rows=[list(header), *map(list, rows)])
    print(format_table(table), flush=True)
    save_results(load_results() | {name: table})
    update_docs()


def format_table(table: Table) -> str:
    header, *rows = (f"| {' | '.join(row)} |\n" for row in table["rows"])
    return "".join([header, f"|{'---|' * len(table['rows'][0])}\n", *rows])


def render_page(text: str, results: dict[str, Table]) -> str:
    """Return the Markdown `text` with every marked table and figure taken from `results`."""

    def render_figure(marker: re.Match[str]) -> str:
        name, row_name, column_name = marker[2].split("; ")
        header, *rows = results[name]["rows"]
        (row,) = (row for row in rows if row[0] == row_name)
        return marker[1] + row[header.index(column_name)].split()[0]

    text = _TABLE_MARKER.sub(lambda marker: marker[1] + format_table(results[marker[2]]), text)
    return _FIGURE_MARKER.sub(render_figure, text)


def list_pages() -> list[Path]:
    return [CHECKOUT / "README.md", *sorted(CHECKOUT.glob("docs/*.md"))]


def update_docs() -> None:
    results = load_results()
    for page in list_pages():
        page.write_text(render_page(page.read_text(encoding="utf-8"), results), encoding="utf-8")


def format_mean_and_range(values: Sequence[float], digits: int | None = None) -> str:
    if digits is None:
        digits = 0 if max(values) > 100 else 1 if max(values) > 10 else 2
    low, mean, high = (f"{statistic(values):.{digits}f}" for statistic in (min, fmean, max))
    return mean if low == high else f"{mean} ({low} to {high})"


if __name__ == "__main__":
    update_docs()
