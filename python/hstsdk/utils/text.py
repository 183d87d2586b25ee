"""Name normalization, and the formatting of counts and lists in messages."""

import unicodedata
from collections.abc import Sequence


def normalize_name(name: str) -> str:
    """Return a key that ignores the case, spacing and Unicode form of `name`."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def format_count(count: int, noun: str) -> str:
    """Return `count` with `noun` in the matching number, as in "1,200 scans"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def format_truncated_list(names: Sequence[str], limit: int = 5) -> str:
    """Join the first `limit` of `names`, and count the rest."""
    suffix = f" and {len(names) - limit:,} more" if len(names) > limit else ""
    return ", ".join(names[:limit]) + suffix
