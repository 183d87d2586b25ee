"""Resolves SURVEY arguments to files or built-in surveys, and merges them."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Literal

import numpy as np
from scipy import sparse

from hstsdk.core.floors import find_inconsistent_column
from hstsdk.errors import SurveyError
from hstsdk.limits import check_survey_size
from hstsdk.survey.dataset import Survey, build_survey
from hstsdk.survey.datasets.simulated_campus import simulate_campus, simulate_walks
from hstsdk.survey.datasets.ujiindoorloc import find_ujiindoorloc
from hstsdk.survey.readers.discovery import SurveyFileScanner
from hstsdk.survey.reprojection import project_to_common_frame
from hstsdk.survey.tabular.column_schema import ReadOptions
from hstsdk.utils.text import format_truncated_list

_logger = logging.getLogger(__name__)

Part = Literal["train", "test"]
Source = Survey | str | PathLike[str]
Sources = Source | Sequence[Source]
ColumnNames = Mapping[str, str] | None
BUILT_IN_SURVEYS = ("demo", "demo-walks", "ujiindoorloc")


def read_survey(
    sources: Sources, part: Part = "train", *, columns: ColumnNames = None, crs: str | None = None
) -> Survey:
    """Read surveys and merge them by transmitter id.

    Args:
        sources: One or more files, directories, `Survey` objects or names of built-in surveys.
        part: Selects the training survey or the test scans of a built-in survey.
        columns: Column names that are not recognized, by role, as in {"floor": "Deck"}.
        crs: The planar coordinate system of x and y. The default is local metres.
    """
    name, surveys = _read_sources(sources, part, ReadOptions(columns or {}))
    if not all(survey.has_positions for survey in surveys):
        raise SurveyError(f"{name}: some scans have no position")
    if column := find_inconsistent_column([survey.floors[0] for survey in surveys]):
        raise SurveyError(f"{name}: only some of these surveys have a {column} column")
    return _merge_surveys(name, project_to_common_frame(surveys, crs, name))


def read_scans(sources: Sources, columns: ColumnNames = None) -> Survey:
    """Read test scans like `read_survey`, but ignore the positions in files: `xy` is NaN."""
    options = ReadOptions(columns or {}, requires_positions=False)
    return _merge_surveys(*_read_sources(sources, "test", options))


def normalize_sources(sources: Sources) -> Sequence[Source]:
    """Wrap a single source in a list."""
    return [sources] if isinstance(sources, Survey | str | PathLike) else sources


def _read_sources(sources: Sources, part: Part, options: ReadOptions) -> tuple[str, list[Survey]]:
    if not (sources := normalize_sources(sources)):
        raise SurveyError("no survey was given")
    names = [source.name if isinstance(source, Survey) else str(source) for source in sources]
    name, scanner = format_truncated_list(names), SurveyFileScanner(options)
    surveys, scan_count, reading_count = list[Survey](), 0, 0
    for source in sources:
        first = len(surveys)
        for survey in _read_source(source, part, scanner):
            _logger.info(
                "Read %r: %d scans, %d readings", survey.name, len(survey), survey.rssi.nnz
            )
            surveys.append(survey)
            scan_count, reading_count = scan_count + len(survey), reading_count + survey.rssi.nnz
            check_survey_size(name, scan_count, len(survey.transmitters), reading_count)
        if notes := scanner.pop_notes():
            surveys[first] = replace(surveys[first], notes=(*notes, *surveys[first].notes))
    for role in options.columns.keys() - scanner.matched_roles:
        raise SurveyError(f"{name}: no column is named {options.columns[role]!r}")
    return name, surveys


def _read_source(source: Source, part: Part, scanner: SurveyFileScanner) -> Iterator[Survey]:
    if isinstance(source, Survey):
        yield source
    elif source == "demo":
        yield simulate_campus(test=part == "test")
    elif source == "demo-walks":
        yield simulate_walks()
    elif source == "ujiindoorloc":
        yield from scanner.scan_path(find_ujiindoorloc(test=part == "test"))
    else:
        yield from scanner.scan_path(Path(source))


def _merge_surveys(name: str, surveys: Sequence[Survey]) -> Survey:
    if len(surveys) == 1:
        return surveys[0]
    source_names, source_locations = list[str](), []
    for survey in surveys:
        offset = np.array([len(source_names), 0], np.int32)
        source_locations.append(survey.source_locations + offset)
        source_names += survey.source_names
    merged = build_survey(
        name,
        [transmitter for survey in surveys for transmitter in survey.transmitters],
        sparse.block_diag([survey.rssi for survey in surveys], format="coo"),
        np.concatenate([survey.xy for survey in surveys]),
        [survey.floors[index] for survey in surveys for index in survey.floor_index],
        [metadata for survey in surveys for metadata in survey.scan_metadata],
        source_names,
        np.concatenate(source_locations),
    )
    return replace(
        merged,
        empty_scans=sum(survey.empty_scans for survey in surveys),
        notes=tuple(note for survey in surveys for note in survey.notes),
        crs=surveys[0].crs,
        from_degrees=any(survey.from_degrees for survey in surveys),
        simulated=any(survey.simulated for survey in surveys),
    )
