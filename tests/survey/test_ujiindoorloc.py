import gzip
import io
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from hstsdk import SurveyError, read_survey

HEADER = ",".join(f"WAP{n:03}" for n in range(1, 521)) + (
    ",LONGITUDE,LATITUDE,FLOOR,BUILDINGID,SPACEID,RELATIVEPOSITION,USERID,PHONEID,TIMESTAMP\n"
)
SYNTHETIC_ROW = "-60" + "," * 520 + "-7000,4800000,1,0,0,0,0,0,0\n"


def make_archive(training_rows=19_937, header=HEADER):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as zipped:
        zipped.writestr("UJIndoorLoc/trainingData.csv", header + SYNTHETIC_ROW * training_rows)
        zipped.writestr("UJIndoorLoc/validationData.csv", header + SYNTHETIC_ROW * 1_111)
    return buffer.getvalue()


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.request_count += 1
        self.send_response(200 if self.server.body else 404)
        self.end_headers()
        self.wfile.write(self.server.body)


@pytest.fixture
def server(monkeypatch, tmp_path):
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.request_count, server.body = 0, b""
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        monkeypatch.setenv(
            "HSTSDK_UJIINDOORLOC_URL", f"http://127.0.0.1:{server.server_port}/u.zip"
        )
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setenv("HSTSDK_CACHE", str(tmp_path / "cache"))
        monkeypatch.setenv("HSTSDK_DATA", str(tmp_path / "data"))
        yield server
        server.shutdown()


def test_dataset_is_downloaded_once(server):
    server.body = make_archive()
    assert len(read_survey("ujiindoorloc")) == 19_937
    assert len(read_survey("ujiindoorloc", "test")) == 1_111
    assert server.request_count == 1


def test_a_local_copy_needs_no_download(server, tmp_path):
    path = tmp_path / "data/ujiindoorloc/trainingData.csv.gz"
    path.parent.mkdir(parents=True)
    path.write_bytes(gzip.compress((HEADER + SYNTHETIC_ROW * 2).encode()))
    assert len(read_survey("ujiindoorloc")) == 2
    assert server.request_count == 0


@pytest.mark.parametrize(
    ("body", "message"),
    [
        (lambda: b"", "the download failed"),
        (lambda: b"<html>Sign in</html>", "not the UJIIndoorLoc archive"),
        (lambda: make_archive()[:-500], "truncated"),
        (lambda: make_archive(training_rows=10), "19937 rows"),
        (lambda: make_archive(header=HEADER.replace("WAP", "AP")), "columns"),
    ],
)
def test_invalid_download_is_rejected_and_not_cached(server, tmp_path, body, message):
    server.body = body()
    with pytest.raises(SurveyError, match=message):
        read_survey("ujiindoorloc")
    assert not (tmp_path / "cache").exists()
