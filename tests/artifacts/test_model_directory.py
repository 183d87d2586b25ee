import errno
import os
import shutil
from pathlib import Path

import pytest

from hstsdk import Localizer, ModelError
from tests.support import read_directory_tree

pytestmark = pytest.mark.slow


def test_retraining_replaces_model_and_keeps_other_files(train_fast_model, tmp_path):
    directory = tmp_path / "model"
    train_fast_model(directory, seed=1)
    (directory / "notes.txt").write_text("mine")
    train_fast_model(directory, seed=2)
    assert Localizer.load(directory).manifest.seed == 2
    assert sorted(path.suffix for path in directory.iterdir()) == [".json", ".safetensors", ".txt"]


@pytest.mark.parametrize(
    "files",
    [
        {"thesis.txt": b"years of work"},
        {"manifest.json": b'{"name": "a web app"}'},
        {"weights.safetensors": b"another program's"},
        {"manifest.json": b'{"format": "hstsdk", "format_version": 99}'},
    ],
)
def test_non_model_directory_is_refused_before_training(train_fast_model, tmp_path, files):
    directory = tmp_path / "mine"
    directory.mkdir()
    for name, content in files.items():
        (directory / name).write_bytes(content)
    with pytest.raises(ModelError, match="choose another directory"):
        train_fast_model(directory, on_progress=lambda *_: pytest.fail("it trained"))
    assert read_directory_tree(directory) == files


def test_file_at_output_path_is_not_replaced(train_fast_model, corridor):
    before = corridor.read_bytes()
    for output in (corridor, corridor / "model"):
        with pytest.raises(ModelError, match="is a file"):
            train_fast_model(output)
    assert corridor.read_bytes() == before


@pytest.mark.parametrize("failing_write", [1, 2])
def test_full_disk_leaves_directory_unchanged(
    train_fast_model, tmp_path, monkeypatch, failing_write
):
    directory = tmp_path / "model"
    train_fast_model(directory, seed=1)
    before, writes = read_directory_tree(directory), []

    def fsync(descriptor):
        writes.append(descriptor)
        if len(writes) == failing_write:
            raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", fsync)
    with pytest.raises(ModelError, match="No space left"):
        train_fast_model(directory, seed=2)
    assert read_directory_tree(directory) == before


@pytest.mark.parametrize("had_model", [True, False])
def test_kill_at_any_write_leaves_loadable_directory(
    train_fast_model, tmp_path, monkeypatch, had_model
):
    directory, snapshots = tmp_path / "model", []
    if had_model:
        train_fast_model(directory, seed=1)

    def wrap_with_snapshot(operation):
        def run_operation(*arguments, **options):
            snapshots.append(shutil.copytree(directory, tmp_path / f"killed{len(snapshots)}"))
            return operation(*arguments, **options)

        return run_operation

    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", wrap_with_snapshot(Path.replace))
        patch.setattr(Path, "unlink", wrap_with_snapshot(Path.unlink))
        train_fast_model(directory, seed=2)

    if had_model:
        assert {Localizer.load(snapshot).manifest.seed for snapshot in snapshots} == {1, 2}
    else:
        assert [train_fast_model(snapshot, seed=3).seed for snapshot in snapshots[:3]] == [3, 3, 3]


def test_model_size_is_independent_of_scan_count(train_fast_model, corridor, tmp_path):
    train_fast_model(tmp_path / "single")
    train_fast_model(tmp_path / "tenfold", [corridor] * 10)
    single, tenfold = (
        sum(map(len, read_directory_tree(tmp_path / n).values())) for n in ("single", "tenfold")
    )
    assert abs(tenfold - single) < 50
