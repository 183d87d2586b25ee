"""Writes a survey as a CSV file."""

import csv
import gzip
import io
from collections.abc import Iterator
from os import PathLike
from pathlib import Path

import numpy as np

from hstsdk.errors import SurveyError, translate_os_errors
from hstsdk.survey.dataset import Survey
from hstsdk.survey.reprojection import compute_degrees
from hstsdk.survey.tabular.cell_parsing import escape_formula_prefix
from hstsdk.survey.tabular.column_schema import is_named_like_transmitter
from hstsdk.utils.atomic_io import write_atomically


def write_survey(survey: Survey, path: str | PathLike[str]) -> Path:
    """Write a CSV file for `read_survey` atomically, and return its path. `crs` is not stored.

    Args:
        survey: It becomes a wide table, or a long one if an id could be another column's name.
        path: The output file. It is compressed if its name ends in .gz.
    """
    path, text = Path(path), io.StringIO()
    csv.writer(text).writerows(_iterate_rows(survey))
    content = text.getvalue().encode("utf-8-sig")  # Spreadsheets detect UTF-8 by the BOM.
    with translate_os_errors(SurveyError, path):
        write_atomically(path, gzip.compress(content, 1) if path.suffix == ".gz" else content)
    return path


def _iterate_rows(survey: Survey) -> Iterator[list[str]]:
    xy = compute_degrees(survey) if survey.from_degrees else survey.xy
    floors = [survey.floors[index] for index in survey.floor_index]
    walks = [metadata.walk for metadata in survey.scan_metadata]
    if len(survey.source_names) > 1:  # Trajectories from different files must stay separate.
        walks = list(map("{}/{}".format, survey.source_locations[:, 0], walks, strict=True))
    labels = {
        "building": [floor.building for floor in floors],
        "floor": [floor.label for floor in floors],
        "level": [floor.label and _format_number(floor.level) for floor in floors],
        "device": survey.devices,
        "walk": walks,
        "time": list(map(_format_number, survey.seconds)),
    }
    labels = {name: cells for name, cells in labels.items() if any(cells)}
    is_wide = all(map(is_named_like_transmitter, survey.transmitters))
    ids = list(map(escape_formula_prefix, survey.transmitters))
    axes = ["lon", "lat"] if survey.from_degrees else ["x", "y"]
    yield [*axes, *labels, *(ids if is_wide else ["scan", "id", "rssi"])]
    for scan, (position, *cells) in enumerate(zip(xy, *labels.values(), strict=True)):
        prefix = [*map(_format_number, position), *map(escape_formula_prefix, cells)]
        span = slice(*survey.rssi.indptr[scan : scan + 2])
        values = map(_format_number, survey.rssi.data[span])
        readings = dict(zip(survey.rssi.indices[span].tolist(), values, strict=True))
        if is_wide:
            yield prefix + [readings.get(column, "") for column in range(len(ids))]
        else:
            yield from ([*prefix, str(scan), ids[column], dbm] for column, dbm in readings.items())


def _format_number(value: float) -> str:
    return "" if np.isnan(value) else np.format_float_positional(value, trim="-")
