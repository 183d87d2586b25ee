"""Reads lines of bounded length, and parses those of JSON Lines."""

import json
from collections.abc import Callable, Iterator
from functools import cache
from itertools import count
from typing import IO

from hstsdk import limits
from hstsdk.errors import HstError

type JsonPairs = tuple[tuple[str, object], ...]
"""A JSON object. A dict would keep the last value of a repeated id, and not the strongest."""


def read_bounded_lines[Line: (str, bytes)](
    stream: IO[Line], name: str, error_type: type[HstError]
) -> Iterator[Line]:
    """Yield the lines of `stream`. Raise `error_type` at one over the length limit."""
    limit = limits.MAX_LINE_LENGTH
    for number in count(1):
        if not (line := stream.readline(limit + 1)):
            return
        if len(line) > limit:
            raise limits.create_limit_error(
                f"{name}, line {number}", limit, "characters", error_type
            )
        yield line


@cache
def _get_decoder(parse: Callable[[str], object]) -> json.JSONDecoder:
    return json.JSONDecoder(object_pairs_hook=tuple, parse_int=parse, parse_float=parse)


def parse_json_object(
    line: str, location: str, error_type: type[HstError], parse_number: Callable[[str], object]
) -> JsonPairs:
    """Parse `line`, which was decoded with surrogateescape, or raise `error_type`."""
    try:
        parsed = _get_decoder(parse_number).decode(line.encode().decode().removeprefix("\ufeff"))
    except UnicodeError as cause:
        raise error_type(f"{location}: not UTF-8 text") from cause
    except (json.JSONDecodeError, RecursionError) as cause:
        raise error_type(f"{location}: not JSON; expected one complete object per line") from cause
    if not isinstance(parsed, tuple):
        raise error_type(f'{location}: not an object such as {{"a4:2b:b0:11:0c:7e": -58}}')
    return parsed
