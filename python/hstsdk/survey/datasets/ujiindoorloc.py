"""Finds the UJIIndoorLoc data set (Torres-Sospedra et al. 2014), downloading it if necessary."""

import io
import os
import zipfile
import zlib
from pathlib import Path

from platformdirs import user_cache_path

from hstsdk.errors import SurveyError, translate_os_errors
from hstsdk.utils.atomic_io import write_atomically

URL = "https://archive.ics.uci.edu/static/public/310/ujiindoorloc.zip"
_TRAINING, _VALIDATION = "trainingData.csv", "validationData.csv"
_ROW_COUNTS = {_TRAINING: 19_937, _VALIDATION: 1_111}
_COLUMNS = [
    *(f"WAP{number:03}" for number in range(1, 521)),
    *("LONGITUDE", "LATITUDE", "FLOOR", "BUILDINGID"),
    *("SPACEID", "RELATIVEPOSITION", "USERID", "PHONEID", "TIMESTAMP"),
]


def find_ujiindoorloc(test: bool) -> Path:
    """Return the path of the validation file if `test`, and otherwise of the training file."""
    name = _VALIDATION if test else _TRAINING
    if data := os.environ.get("HSTSDK_DATA"):
        for path in (Path(data, "ujiindoorloc", name + suffix) for suffix in (".gz", "")):
            if path.is_file():
                return path

    cache = Path(os.environ.get("HSTSDK_CACHE") or user_cache_path("hstsdk"), "ujiindoorloc")
    if not (cache / name).is_file():
        tables = _download_tables(os.environ.get("HSTSDK_UJIINDOORLOC_URL") or URL)
        with translate_os_errors(SurveyError, cache):
            cache.mkdir(parents=True, exist_ok=True)
            for table_name, content in tables.items():
                write_atomically(cache / table_name, content)
    return cache / name


def _download_tables(url: str) -> dict[str, bytes]:
    from http.client import HTTPException
    from urllib.request import urlopen

    try:
        with urlopen(url, timeout=30) as response:
            archive = zipfile.ZipFile(io.BytesIO(response.read()))
        tables = {name: archive.read(f"UJIndoorLoc/{name}") for name in _ROW_COUNTS}
    except (OSError, HTTPException, ValueError) as cause:
        raise SurveyError(
            f"{url}: the download failed ({type(cause).__name__}); "
            f"to work offline, put {_TRAINING} and {_VALIDATION} in $HSTSDK_DATA/ujiindoorloc"
        ) from cause
    except (zipfile.BadZipFile, zlib.error, KeyError) as cause:
        raise SurveyError(f"{url}: truncated, or not the UJIIndoorLoc archive") from cause

    # The archive has no published hash, so it is verified by its columns and row counts.
    for name, row_count in _ROW_COUNTS.items():
        header, *rows = tables[name].strip().splitlines() or [b""]
        columns = header.decode(errors="replace").replace('"', "").split(",")
        if columns != _COLUMNS or len(rows) != row_count:
            raise SurveyError(f"{url}: {name} lacks the expected columns or {row_count} rows")
    return tables
