"""Input size limits. Each is far above what a real venue needs."""

from hstsdk.errors import HstError, SurveyError

MAX_FILE_BYTES = 4 * 2**30
MAX_LINE_LENGTH = 2**22
MAX_SCANS = 1_000_000
MAX_READINGS = 50_000_000
MAX_TRANSMITTERS = 50_000
MAX_REFERENCE_POINTS = 100_000
MAX_RADIO_MAP_CELLS = 100_000_000


def create_limit_error(
    location: str, limit: int, unit_name: str, error_type: type[HstError] = SurveyError
) -> HstError:
    """Return the error for an input at `location` that exceeds `limit`."""
    return error_type(f"{location}: over {limit:,} {unit_name}, the limit")


def check_survey_size(
    location: str, scan_count: int, transmitter_count: int, reading_count: int
) -> None:
    """Raise `SurveyError` for `location` if a count exceeds its limit."""
    for count, limit, unit_name in (
        (scan_count, MAX_SCANS, "scans"),
        (transmitter_count, MAX_TRANSMITTERS, "transmitters"),
        (reading_count, MAX_READINGS, "readings"),
    ):
        if count > limit:
            raise create_limit_error(location, limit, unit_name)
