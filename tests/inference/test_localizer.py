import dataclasses
import math
import re
import shutil
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pyproj import Transformer
from safetensors.torch import load, save

from hstsdk import Estimate, Localizer, ModelError, ScanError, read_survey
from hstsdk.artifacts.model_directory import read_model_directory, write_model_directory
from hstsdk.core.transmitters import normalize_id

SURVEY = read_survey("demo")
UNKNOWN_READINGS = {f"0a:ff:ff:ff:ff:{n:02x}": -50 for n in range(30)}
MAC, BEACON = "0a:00:00:00:01:02", "ibeacon:f7826da6-4fa2-4e98-8024-bc5b71e0893e:1:3"


@pytest.fixture(scope="module")
def localizer_without_ood(model):
    return Localizer.load(model, detect_outside=False)


def test_estimate_sets_every_position_field(localizer, demo_scans):
    estimate = localizer.estimate(demo_scans[61])
    position = estimate.position
    assert estimate.status == "ok"
    assert (position.building, position.floor, position.level) == ("Library", "1", 1)
    assert math.dist((position.x, position.y), read_survey("demo", "test").xy[61]) < 8
    degrees = Transformer.from_crs("EPSG:32631", "EPSG:4326").transform(position.x, position.y)
    assert (position.latitude, position.longitude) == pytest.approx(degrees, abs=1e-7)
    assert 1 < position.accuracy < 15
    assert 0.9 < position.floor_confidence <= 1


def test_estimates_are_immutable_and_hashable(localizer, demo_scans):
    first, other, again = (localizer.estimate(demo_scans[n]) for n in (0, 200, 0))
    assert first == again != other
    assert len({first, other, again}) == 2
    with pytest.raises(dataclasses.FrozenInstanceError):
        first.position.x = 0


@pytest.mark.parametrize(
    ("known", "raw_id"),
    [
        (MAC, "0A:00:00:00:01:02"),
        (MAC, "0a-00-00-00-01-02"),
        (MAC, "0A0000000102"),
        (MAC, " a:0:0:0:1:2 "),
        (BEACON, BEACON.upper()),
        (BEACON, "ibeacon:f7826da64fa24e988024bc5b71e0893e:01:003"),
    ],
)
def test_id_variants_map_to_one_transmitter(localizer_without_ood, known, raw_id):
    assert localizer_without_ood.estimate({raw_id: -50}) == localizer_without_ood.estimate(
        {known: -50}
    )
    assert localizer_without_ood.estimate({raw_id: -50}).status == "ok"


@pytest.mark.parametrize("reading", [0, 100, 127, -127, -200, math.nan, math.inf, -math.inf, None])
def test_invalid_rssi_counts_as_undetected(localizer_without_ood, reading):
    assert localizer_without_ood.estimate({MAC: reading}) == Estimate("empty", None)
    assert localizer_without_ood.estimate(
        {MAC: reading, BEACON: -60}
    ) == localizer_without_ood.estimate({BEACON: -60})


def test_repeated_id_uses_strongest_rssi(localizer_without_ood):
    expected = localizer_without_ood.estimate({BEACON: -60, MAC: -45})
    assert expected != localizer_without_ood.estimate({BEACON: -60, MAC: -90})
    assert localizer_without_ood.estimate({BEACON: -60, MAC: -45, MAC.upper(): -90}) == expected
    assert (
        localizer_without_ood.estimate([(BEACON, -60), (MAC, -90), (MAC, -45), (MAC, 0)])
        == expected
    )


def test_scans_without_a_known_transmitter_get_no_position(localizer, localizer_without_ood):
    placeholders = {"00:00:00:00:00:00": -40, "02-00-00-00-00-00": -40}
    for candidate in (localizer, localizer_without_ood):
        assert candidate.estimate({}) == candidate.estimate(placeholders) == Estimate("empty", None)
        assert candidate.estimate(UNKNOWN_READINGS) == Estimate("outside", None)


def test_one_known_among_unknown_transmitters_is_outside(localizer, localizer_without_ood):
    for name in SURVEY.transmitters:
        assert localizer.estimate({name: -45, **UNKNOWN_READINGS}) == Estimate("outside", None)
        assert localizer_without_ood.estimate({name: -45, **UNKNOWN_READINGS}).status == "ok"


def test_added_unknown_transmitters_cause_few_rejections(localizer, demo_scans):
    statuses = [localizer.estimate(scan | UNKNOWN_READINGS).status for scan in demo_scans]
    assert statuses.count("ok") > 0.9 * len(statuses)


def test_scan_matching_no_reference_point_is_outside(localizer):
    uniformly_weak_scan = dict.fromkeys(SURVEY.transmitters[::7], -92)
    assert localizer.estimate(uniformly_weak_scan).status == "outside"


@pytest.mark.parametrize("scan", [{MAC: "-58"}, {MAC: [-58]}, {7: -58}, [MAC], None])
def test_malformed_scan_raises_scan_error(localizer, scan):
    with pytest.raises(ScanError, match="ids to numbers"):
        localizer.estimate(scan)


@given(
    st.lists(
        st.tuples(
            st.sampled_from(SURVEY.transmitters) | st.text(max_size=5),
            st.floats(-130, 5) | st.floats(),
        ),
        max_size=40,
    )
)
def test_estimate_is_order_invariant_and_bounded(localizer_without_ood, readings):
    estimate = localizer_without_ood.estimate(readings)
    assert estimate == localizer_without_ood.estimate(readings[::-1])
    has_known_transmitter = any(
        name in SURVEY.transmitters and -127 < rssi < 0 for name, rssi in readings
    )
    assert (estimate.status == "ok") == has_known_transmitter
    if position := estimate.position:
        assert all(SURVEY.xy.min(axis=0) - 0.01 <= (position.x, position.y))
        assert all(SURVEY.xy.max(axis=0) + 0.01 >= (position.x, position.y))
        assert 0 < position.accuracy < math.inf
        assert 0 <= position.floor_confidence <= 1


def test_threads_can_share_one_localizer(localizer, demo_scans):
    expected = [localizer.estimate(scan) for scan in demo_scans]
    with ThreadPoolExecutor(8) as threads:
        assert list(threads.map(localizer.estimate, demo_scans * 6)) == expected * 6


@given(st.binary(min_size=6, max_size=6), st.sampled_from([":", "-", ""]), st.booleans())
def test_mac_variants_normalize_to_one_id(address, separator, without_zeros):
    octets = [f"{octet:X}" if without_zeros and separator else f"{octet:02X}" for octet in address]
    placeholder = address in (bytes(6), b"\2" + bytes(5))
    assert normalize_id(separator.join(octets)) == (None if placeholder else address.hex(":"))


@given(st.text() | st.text("0a:-F ") | st.from_regex(r"(?i)ibeacon:[0-9a-f]{32}:\d+:\d+"))
def test_id_normalization_is_idempotent(raw_id):
    if name := normalize_id(raw_id):
        assert normalize_id(name) == name


def flip_bit(content):
    middle = len(content) // 2
    return content[:middle] + bytes([content[middle] ^ 1]) + content[middle + 1 :]


@pytest.mark.parametrize(
    "corrupt",
    [lambda _: b"", lambda c: c[:100], lambda c: c[: len(c) // 2], lambda c: c[:-1], flip_bit],
    ids=["empty", "stub", "half", "last-byte", "flipped"],
)
def test_corrupt_model_is_refused(model, tmp_path, corrupt):
    if model.is_dir():
        copy = shutil.copytree(model, tmp_path / model.name)
        file = next(copy.rglob("weight*.*"))
    else:
        copy = file = shutil.copyfile(model, tmp_path / model.name)
    file.write_bytes(corrupt(file.read_bytes()))
    with pytest.raises(ModelError, match=re.escape(str(copy)) + ".*(empty|truncated)"):
        Localizer.load(copy)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"architecture": "hst-max"}, "unknown architecture hst-max"),
        ({"revision": 9}, "revision 9; upgrade hstsdk"),
        ({"transmitters": (MAC,)}, "do not match the manifest"),
    ],
)
def test_unsupported_model_directory_is_refused(models, tmp_path, change, message):
    manifest, weights = read_model_directory(models["directory"])
    write_model_directory(
        tmp_path, dataclasses.replace(manifest, **change), partial(save, load(weights))
    )
    with pytest.raises(ModelError, match=message):
        Localizer.load(tmp_path)
