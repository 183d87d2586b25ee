"""Kills, interrupts, full disks and concurrent writers."""

import os
import resource
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import pytest
from safetensors.torch import load, save

import hstsdk
from hstsdk import Localizer
from hstsdk.artifacts.model_directory import read_model_directory, write_model_directory
from hstsdk.utils.atomic_io import stage_directory
from tests.support import CHECKOUT, read_directory_tree, run_cli, run_python

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's limits and signals")
EXAMPLE_SCANS = CHECKOUT / "examples/simulated_scans.jsonl"


def test_concurrent_writers_leave_one_intact_model(train_fast_model, tmp_path):
    stored = {}
    for seed in (1, 2):
        train_fast_model(tmp_path / "model", seed=seed)
        stored[seed] = read_model_directory(tmp_path / "model")

    def write_model(seed):
        manifest, weights = stored[seed]
        write_model_directory(
            tmp_path / "model", manifest, lambda metadata: save(load(weights), metadata)
        )

    with ThreadPoolExecutor(4) as threads:
        for _ in range(30):
            list(threads.map(write_model, (1, 2, 1, 2)))
            assert read_model_directory(tmp_path / "model") in stored.values()
            assert len(read_directory_tree(tmp_path / "model")) == 2


def test_package_is_intact_throughout_replacement(tmp_path, monkeypatch):
    package, snapshots = tmp_path / "model.mlpackage", []

    def write_package(version):
        with stage_directory(package, {Path("a"): version, Path("b"): version}):
            pass

    def wrap_with_snapshot(operation):
        def run(*arguments, **options):
            snapshots.append(read_directory_tree(package))
            return operation(*arguments, **options)

        return run

    write_package(b"old")
    for name in ("rename", "replace", "unlink", "rmdir"):
        monkeypatch.setattr(os, name, wrap_with_snapshot(getattr(os, name)))
    write_package(b"new")
    assert {(snapshot.get("a"), snapshot.get("b")) for snapshot in snapshots} == {
        (b"old",) * 2,
        (b"new",) * 2,
    }


@pytest.mark.parametrize("target", ["android", "ios", "onnx"])
def test_full_disk_keeps_previous_export(models, output_directory, target):
    before = read_directory_tree(output_directory)

    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000))

    arguments = "export", models["directory"], "--target", target, "-o", output_directory
    run = run_cli(*arguments, preexec_fn=limit_file_size)
    assert (run.returncode, run.stderr.count("\n")) == (1, 1), run.stderr
    assert run.stderr.startswith("error: ")
    assert "File too large" in run.stderr or "which may be full" in run.stderr
    assert read_directory_tree(output_directory) == before


def test_full_stdout_gives_one_error_line(models):
    command = [sys.executable, "-m", "hstsdk", "locate", models["onnx"], EXAMPLE_SCANS]
    with Path("/dev/full").open("w") as full:
        run = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True)
    assert run.returncode == 1
    assert run.stderr.endswith("error: the output: No space left on device\n")
    assert "Traceback" not in run.stderr


INTERRUPT_AT_LOG_MESSAGE = """
import logging, os, signal

class InterruptingHandler(logging.Handler):
    def emit(self, record):
        if record.getMessage().startswith({prefix!r}):
            {trigger}

def interrupt(*_):
    os.kill(os.getpid(), signal.SIGINT)

signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job inherits SIG_IGN.
signal.signal(signal.SIGALRM, interrupt)
logging.getLogger("hstsdk").setLevel(logging.INFO)
logging.getLogger("hstsdk").addHandler(InterruptingHandler())
import hstsdk.__main__
"""


@pytest.mark.parametrize(
    ("prefix", "trigger"),
    [
        ("Converting", "interrupt()"),
        ("Converting", "signal.setitimer(signal.ITIMER_REAL, 0.05)"),
        ("Parity", "interrupt()"),
    ],
    ids=["before conversion", "inside the converter", "with the file staged"],
)
def test_ctrl_c_during_export_exits_cleanly(models, output_directory, prefix, trigger):
    before = read_directory_tree(output_directory)
    script = INTERRUPT_AT_LOG_MESSAGE.format(prefix=prefix, trigger=trigger)
    arguments = "export", models["directory"], "--target", "android", "-o", output_directory
    run = run_python("-c", script, *arguments)
    assert (run.returncode, run.stderr.strip()) == (130, "")
    assert read_directory_tree(output_directory) == before


def test_flipped_manifest_byte_never_changes_model(train_fast_model, tmp_path):
    manifest = train_fast_model(tmp_path / "model")
    path = tmp_path / "model/manifest.json"
    original = path.read_bytes()
    for index in range(len(original)):
        path.write_bytes(original[:index] + bytes([original[index] ^ 2]) + original[index + 1 :])
        with suppress(hstsdk.ModelError):
            # A float's 17th digit may change without changing the float.
            assert read_model_directory(path.parent)[0] == manifest
    path.write_bytes(original.replace(b",", b",\r\n  "))
    assert Localizer.load(path.parent).manifest.architecture == "quick"
