import json
import os
import shutil
import tarfile
from functools import cache
from pathlib import Path
from types import SimpleNamespace

import pytest
from filelock import FileLock
from hypothesis import settings

import hstsdk
from hstsdk.architectures import ARCHITECTURES
from tests.support import FAST_ARCHITECTURE, GOLDEN_DIRECTORY, run_cli, write_corridor_csv

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


EXPORT_TARGETS = {"pte": "android", "mlpackage": "ios", "onnx": "onnx"}
SLOW_FIXTURES = {"demo", "real_data"}


def pytest_collection_modifyitems(items):
    for item in items:
        if SLOW_FIXTURES.intersection(item.fixturenames):
            item.add_marker("slow")


class DemoBuilder:
    """Runs the demo's train and export commands on demand, once for all workers."""

    def __init__(self, directory):
        self.directory = directory

    def get_run(self, name):
        """Return the finished process of "train", or of the export for the target `name`."""
        if name != "train":
            self.get_run("train")
        record = self.directory / f"{name}.json"
        with FileLock(record.with_suffix(".lock")):
            if not record.exists():
                arguments = [name] if name == "train" else ["export", "--target", name]
                run = run_cli(*arguments, cwd=self.directory)
                assert run.returncode == 0, run.stderr
                record.write_text(json.dumps({"stdout": run.stdout, "stderr": run.stderr}))
        return SimpleNamespace(**json.loads(record.read_text()))

    def __getitem__(self, model_format):
        self.get_run(EXPORT_TARGETS.get(model_format, "train"))
        is_export = model_format != "directory"
        return self.directory / (f"out/model.{model_format}" if is_export else "model")


@pytest.fixture(scope="session")
def demo(tmp_path_factory, worker_id):
    """Set HSTSDK_TEST_CACHE to a directory to reuse the demo's models between runs."""
    base = tmp_path_factory.getbasetemp()
    shared = base if worker_id == "master" else base.parent
    directory = Path(os.environ.get("HSTSDK_TEST_CACHE") or shared / "demo")
    directory.mkdir(parents=True, exist_ok=True)
    return DemoBuilder(directory)


@pytest.fixture(scope="session")
def models(demo):
    """The demo's model paths, by "directory", "pte", "mlpackage" or "onnx"."""
    return demo


@pytest.fixture
def output_directory(demo, tmp_path):
    """A copy of the directory with the demo's three exports."""
    paths = [demo[model_format] for model_format in EXPORT_TARGETS]
    return shutil.copytree(paths[0].parent, tmp_path / "out")


@pytest.fixture(scope="session", params=["directory", *EXPORT_TARGETS])
def model(request, models):
    return models[request.param]


@pytest.fixture(scope="session")
def localizer(model):
    return hstsdk.Localizer.load(model)


@pytest.fixture(scope="session")
def demo_scans():
    return list(hstsdk.read_survey("demo", "test").scans())


@pytest.fixture(scope="session")
def extract_golden(tmp_path_factory):
    """Return a function from the name of an archive in tests/golden to its extracted directory."""

    @cache
    def extract_archive(name):
        directory = tmp_path_factory.mktemp(name)
        with tarfile.open(GOLDEN_DIRECTORY / f"{name}.tar.xz") as archive:
            archive.extractall(directory)
        return directory

    return extract_archive


@pytest.fixture
def corridor(tmp_path):
    return write_corridor_csv(tmp_path / "corridor.csv")


@pytest.fixture
def train_fast_model(monkeypatch, corridor):
    monkeypatch.setitem(ARCHITECTURES, FAST_ARCHITECTURE.name, FAST_ARCHITECTURE)

    def train_model(output, survey=corridor, **options):
        return hstsdk.train(survey, output, arch=FAST_ARCHITECTURE.name, **options)

    return train_model


@pytest.fixture(scope="session")
def real_data():
    directory = os.environ.get("HSTSDK_DATA")
    if not directory or not Path(directory, "ujiindoorloc/trainingData.csv.gz").exists():
        pytest.skip("set HSTSDK_DATA to a directory with ujiindoorloc/trainingData.csv.gz")
    return Path(directory)
