import json
import re
from base64 import b64decode
from html.parser import HTMLParser
from xml.etree import ElementTree

import pytest

import hstsdk
from hstsdk import HstError
from tests.support import run_cli, write_corridor_csv


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.links, self.texts = set(), [], []
        self.feed(path.read_text(encoding="utf-8"))
        self.text = " ".join(" ".join(self.texts).split())

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.links += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.texts.append(data)


def test_report_is_self_contained_and_complete(models, tmp_path):
    run = run_cli("evaluate", models["onnx"], "demo", "--report", tmp_path / "new/report.html")
    page, metrics = Page(tmp_path / "new/report.html"), hstsdk.evaluate(models["onnx"], "demo")
    assert "warning" not in run.stderr.lower()
    assert f"Mean error, m {metrics.mean_error:.2f}" in page.text
    assert "480 simulated scans" in page.text
    assert "Simulated, -6 dB 160" in page.text
    assert str(models["onnx"].parent) not in page.text
    assert len(page.links) == 2 + 8
    for link in page.links:
        prefix, payload = link.split(",")
        assert prefix == "data:image/svg+xml;base64"
        assert ElementTree.fromstring(b64decode(payload)).tag.endswith("svg")


@pytest.mark.slow
def test_report_shows_error_hotspot_and_floor_confusion(train_fast_model, corridor, tmp_path):
    train_fast_model(tmp_path / "model")
    test = tmp_path / "test.csv"
    # Mislabel the scans at x = 33 on floor 1 as x = 90 on floor 0.
    test.write_text(re.sub(r"(?m)^33,0,1,", "90,0,0,", corridor.read_text()))
    hstsdk.evaluate(tmp_path / "model", test, report=tmp_path / "report.html")
    text = Page(tmp_path / "report.html").text
    assert re.search(r"x, y 1 Main / 0 \d+\.\d 0% 3 90, 0 ", text)
    assert "Main / 0 36 3 Main / 1 33 " in text
    assert "test scans are in the training set" in text


@pytest.mark.slow
def test_labels_are_escaped(train_fast_model, tmp_path):
    label = "<script>alert(1)</script> {{7*7}} $\\frac$ 館 &amp;"
    survey = write_corridor_csv(tmp_path / "<b>.csv", points=2, floors=1, building=label)
    header, *rows = survey.read_text().splitlines()
    survey.write_text("\n".join([f"{header},phone", *(f"{row},<u>One" for row in rows)]))
    train_fast_model(tmp_path / "model", survey)
    hstsdk.evaluate(tmp_path / "model", survey, report=tmp_path / "report.html")
    page = Page(tmp_path / "report.html")
    assert not page.tags & {"script", "b", "u"}
    assert all(text in page.text for text in (label, "<b>.csv", "<u>One"))


@pytest.fixture
def write_golden_report(extract_golden, tmp_path):
    """Return a function that reports on one repeated scan, with a row per floor and device."""
    model = extract_golden("hst-lite-3") / "model.onnx"
    scan = json.loads(model.with_name("scans.json").read_text())[0]["scan"]  # On B0, floor 0.

    def write_report(path, labels=("B0,0,",)):
        header = ",".join(["x,y,building,floor,device", *scan])
        rows = (",".join([f"500030,4400015,{label}", *map(str, scan.values())]) for label in labels)
        (tmp_path / "test.csv").write_text("\n".join([header, *rows]))
        hstsdk.evaluate(model, tmp_path / "test.csv", report=path)
        return Page(path).text

    return write_report


def test_confusion_matrix_is_square_and_merges_floor_spellings(write_golden_report, tmp_path):
    text = write_golden_report(tmp_path / "report.html", ["b0,F2,"] * 2 + ["b0,G,"])
    assert "columns. b0 / G b0 / F2 b0 / G 1 b0 / F2 2 Errors per device model" in text
    assert "These scans have no device model" in text
    assert re.search(r"Latitude, longitude 1 b0 / F2 .* 500030, 4400015 39\.\d{6}, 3\.\d{6} ", text)
    text = write_golden_report(tmp_path / "report.html", ["B0,2,"])
    assert "columns. B0 / 0 B0 / 2 B0 / 0 B0 / 2 1 Errors per device model" in text


def test_devices_are_ordered_by_scan_count_then_first_scan(write_golden_report, tmp_path):
    labels = [f"B0,0,{device}" for device in ("Zeta", "", "Mu", "Alpha", "Mu")]
    text = write_golden_report(tmp_path / "report.html", labels)
    assert re.search(r"Mu 2 .* Zeta 1 .* Unspecified 1 .* Alpha 1 ", text)


def test_report_overwrites_only_a_report(write_golden_report, tmp_path):
    for _ in range(2):
        write_golden_report(tmp_path / "report.html")
    (tmp_path / "index.html").write_text("Mine")
    with pytest.raises(HstError, match="not an hstsdk report"):
        write_golden_report(tmp_path / "index.html")
    assert (tmp_path / "index.html").read_text() == "Mine"
