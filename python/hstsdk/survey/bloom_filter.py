"""Detects scans that were in a training survey. Stored models depend on these exact digests."""

import math
from hashlib import blake2b
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray
from scipy.special import bdtrc

from hstsdk.artifacts.manifest import BloomFilter
from hstsdk.survey.dataset import Survey

# The filter is part of every export, so a large survey gets only one bit per scan.
_MAX_BITS_PER_SCAN, _BIT_BUDGET = 32, 16_384
_MAX_HASH_COUNT = 16
_SIGNIFICANCE_LEVEL = 1e-4


def compute_scan_digests(survey: Survey) -> NDArray[np.uint64]:
    """Hash the position (rounded to 0.1 units), level and readings of each scan of `survey`."""
    ids = np.array([_compute_digest(name.encode()) for name in survey.transmitters], "<u8")
    labels = np.rint(10 * np.column_stack([np.nan_to_num(survey.xy), survey.levels])).astype("<i8")
    ids, rssi = ids[survey.rssi.indices], np.rint(survey.rssi.data).astype(np.int8)
    return np.array(
        [
            _compute_digest(label.tobytes() + ids[start:end].tobytes() + rssi[start:end].tobytes())
            for label, (start, end) in zip(labels, pairwise(survey.rssi.indptr), strict=True)
        ],
        np.uint64,
    )


def build_bloom_filter(survey: Survey) -> BloomFilter:
    """Return a filter that contains the digest of every scan of `survey`."""
    digests = np.unique(compute_scan_digests(survey))
    bit_count = max(min(_MAX_BITS_PER_SCAN * len(digests), _BIT_BUDGET), len(digests))
    bits = np.zeros(8 * math.ceil(bit_count / 8), bool)
    hash_count = min(round(len(bits) / len(digests) * math.log(2)), _MAX_HASH_COUNT)
    bits[_compute_bit_indices(digests, hash_count, len(bits))] = True
    return BloomFilter(hash_count, np.packbits(bits).tobytes())


def estimate_training_overlap(survey: Survey, bloom_filter: BloomFilter) -> int:
    """Estimate how many scans of `survey` are in `bloom_filter`; 0 unless it is significant."""
    bits = np.unpackbits(np.frombuffer(bloom_filter.bits, np.uint8))
    digests, counts = np.unique(compute_scan_digests(survey), return_counts=True)
    matches = bits[_compute_bit_indices(digests, bloom_filter.hashes, len(bits))].all(axis=1)
    error_rate = float(bits.mean()) ** bloom_filter.hashes
    if bdtrc(matches.sum() - 1, len(digests), error_rate) > _SIGNIFICANCE_LEVEL:
        return 0
    fraction = (matches.mean() - error_rate) / (1 - error_rate)
    return round(float(fraction * len(digests) * counts[matches].mean()))


def _compute_bit_indices(
    digests: NDArray[np.uint64], hash_count: int, bit_count: int
) -> NDArray[np.uint64]:
    # The first steps of SplitMix64. Plain double hashing has short cycles in a small filter.
    offsets = np.arange(hash_count, dtype=np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    mixed = digests[:, None] + offsets
    mixed = (mixed ^ (mixed >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    return np.asarray((mixed >> np.uint64(32)) % np.uint64(bit_count))


def _compute_digest(content: bytes) -> int:
    return int.from_bytes(blake2b(content, digest_size=8).digest(), "little")
