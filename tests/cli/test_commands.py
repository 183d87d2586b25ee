import gzip
import json
import os
import re
import shutil
import signal
import subprocess
import sys
import tomllib
from dataclasses import asdict

import pytest

import hstsdk
from tests.support import CHECKOUT, read_directory_tree, run_cli, run_python, write_corridor_csv

EXAMPLE_SCANS = CHECKOUT / "examples/simulated_scans.jsonl"


@pytest.fixture(scope="module")
def golden_models(extract_golden):
    """Model paths with the keys of `models`, for tests that accept any model."""
    directory = extract_golden("hst-lite-3")
    exports = {suffix: directory / f"model.{suffix}" for suffix in ("pte", "mlpackage", "onnx")}
    return exports | {"directory": directory / "model"}


def test_train_and_export_print_results_and_the_next_command(demo):
    runs = {name: demo.get_run(name) for name in ("train", "android", "ios", "onnx")}
    assert "simulated" in runs["train"].stdout
    assert "held-out reference points: mean error" in runs["train"].stdout
    assert runs["train"].stderr.endswith("Next: hstsdk export model --target android\n")
    for target, suffix in {"android": "pte", "ios": "mlpackage", "onnx": "onnx"}.items():
        path = f"out/model.{suffix}"
        assert f"Wrote {path} (" in runs[target].stdout
        assert "same floor" in runs[target].stdout
        assert runs[target].stderr == f"Next: hstsdk evaluate {path} demo\n"


def test_version_matches_pyproject():
    project = tomllib.loads((CHECKOUT / "pyproject.toml").read_text())["project"]
    run = run_cli("--version")
    assert (run.returncode, run.stdout, run.stderr) == (0, f"hstsdk {project['version']}\n", "")


@pytest.mark.parametrize("arguments", [("--verbose", "locate"), ("locate", "-v")])
def test_verbose_logs_to_stderr_only(golden_models, arguments):
    run = run_cli(*arguments, golden_models["pte"], EXAMPLE_SCANS)
    assert run.stdout == run_cli("locate", golden_models["pte"], EXAMPLE_SCANS).stdout != ""
    assert re.search(r"INFO hstsdk\S*: hstsdk \S+, torch ", run.stderr)
    assert re.search(r"INFO hstsdk\S*: Loading model .*model\.pte", run.stderr)


@pytest.mark.slow
def test_verbose_shows_losses_and_converter_warnings(corridor, tmp_path):
    training = run_cli("train", corridor, "--verbose", cwd=tmp_path)
    assert re.search(r"Stage place for 24 reference points.* mean loss \d", training.stderr)
    export = run_cli("export", "--target", "ios", "--verbose", cwd=tmp_path)
    assert export.returncode == 0
    assert "WARNING coremltools" in export.stderr
    assert "Parity with the float model: same floor" in export.stderr


def test_evaluate_prints_json_or_a_table(models):
    metrics = json.loads(run_cli("evaluate", models["pte"], "demo", "--json").stdout)
    assert metrics.keys() >= {
        *("scans", "building_hit", "floor_hit", "mean_error", "median_error"),
        *("p95_error", "radius_coverage", "refused"),
    }
    assert sum(floor["scans"] for floor in metrics["floors"]) == metrics["scans"] == 480
    table = run_cli("evaluate", models["pte"], "demo").stdout
    overall = next(line for line in table.splitlines() if line.startswith("All"))
    assert f"{metrics['mean_error']:.2f}" in overall.split()
    assert "Science / 2" in table
    assert "simulated" in table


@pytest.mark.slow
def test_labels_are_not_parsed_as_markup(tmp_path):
    survey = write_corridor_csv(tmp_path / "survey.csv", points=2, building="[/b]Bât :smile:")
    hstsdk.train(survey, tmp_path / "model")
    ascii_only = os.environ | {"PYTHONIOENCODING": "ascii"}
    table = run_cli("evaluate", tmp_path / "model", survey, env=ascii_only).stdout
    assert r"[/b]B\xe2t :smile: / 1" in table


def test_locate_prints_one_estimate_per_line(model, localizer):
    lines = run_cli("locate", model, EXAMPLE_SCANS).stdout.splitlines()
    estimates = [json.loads(line) for line in lines]
    assert [estimate["status"] for estimate in estimates] == ["ok", "ok", "outside", "empty"]
    scans = map(json.loads, EXAMPLE_SCANS.read_text().splitlines())
    assert estimates == [asdict(localizer.estimate(scan)) for scan in scans]


def test_locate_reads_stdin_and_keeps_the_strongest_of_a_repeated_key(golden_models):
    prefix = '{"0a:00:00:00:01:01": -60, "0a:00:00:00:01:02": -45'
    text = f'\ufeff{prefix}}}\r\n\r\n{prefix}, "0a:00:00:00:01:02": -90, "ap": null}}'
    run = run_cli("locate", golden_models["onnx"], "-", "--no-detect-outside", input=text)
    first, second = map(json.loads, run.stdout.splitlines())
    assert first == second
    assert first["status"] == "ok"


@pytest.mark.parametrize(
    ("line", "message"),
    [('{"ap": -5', "not JSON"), ("[1]", "not an object"), ('{"ap": "-5"}', "the RSSI of 'ap'")],
)
def test_locate_stops_at_an_invalid_line(golden_models, line, message):
    run = run_cli("locate", golden_models["onnx"], "-", input=f"{{}}\n{line}\n{{}}\n")
    assert (run.returncode, len(run.stdout.splitlines())) == (1, 1)
    assert run.stderr.startswith(f"error: stdin, line 2: {message}")


@pytest.fixture(scope="module")
def invalid_inputs(golden_models, tmp_path_factory):
    directory = tmp_path_factory.mktemp("invalid")
    survey = write_corridor_csv(directory / "valid.csv").read_bytes()
    pte, onnx = golden_models["pte"].read_bytes(), golden_models["onnx"].read_bytes()
    shutil.copytree(golden_models["directory"], directory / "newer")
    (directory / "empty").mkdir()
    shutil.copytree(golden_models["mlpackage"], directory / "valid.mlpackage")
    next(
        shutil.copytree(golden_models["mlpackage"], directory / "truncated.mlpackage").rglob(
            "*.bin"
        )
    ).unlink()

    def bump_version(content):
        return content.replace(b'"format_version":1', b'"format_version":9')

    files = {
        "empty.csv": b"",
        "truncated.csv": survey[:-20],
        "truncated.csv.gz": gzip.compress(survey)[:-20],
        "valid.pte": pte,
        "empty.pte": b"",
        "truncated.pte": pte[:-100],
        "table.onnx": survey,
        "newer.pte": bump_version(pte),
        "newer.onnx": bump_version(onnx),
        "newer/manifest.json": bump_version((directory / "newer/manifest.json").read_bytes()),
    }
    for name, content in files.items():
        (directory / name).write_bytes(content)
    return directory


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("train missing.csv", "missing.csv: No such file"),
        ("train empty.csv", "empty.csv: the file is empty"),
        ("train truncated.csv", "truncated.csv, line 73: "),
        ("train truncated.csv.gz", "truncated.csv.gz: truncated"),
        ("train valid.pte", "valid.pte: not UTF-8 text"),
        ("train newer", "newer: no survey files"),
        ("train valid.csv -o .", ".: not a model directory"),
        ("train valid.csv --device cuda", "device cuda: PyTorch finds no such GPU"),
        ("evaluate missing.pte demo", "missing.pte: no such model"),
        ("evaluate empty.pte demo", "empty.pte: the file is empty"),
        ("evaluate truncated.pte demo", "truncated.pte: truncated, corrupt or edited"),
        ("evaluate table.onnx demo", "table.onnx: not an hstsdk model"),
        ("evaluate valid.csv demo", "valid.csv: not a model"),
        ("evaluate empty demo", "empty: not a model directory"),
        ("evaluate newer demo", "newer/manifest.json: model format version 9 is newer"),
        ("evaluate newer.pte demo", "newer.pte: model format version 9 is newer"),
        ("locate newer.onnx -", "newer.onnx: model format version 9 is newer"),
        ("locate valid.pte missing.jsonl", "missing.jsonl: No such file"),
        ("export --target android", "model: no such model"),
        ("export valid.pte --target onnx", "valid.pte: is a file"),
        ("export valid.mlpackage --target ios", "valid.mlpackage: is an export"),
        ("train valid.csv -o valid.mlpackage", "valid.mlpackage: is an export"),
        ("locate truncated.mlpackage -", "truncated.mlpackage: not an hstsdk model, or truncated"),
        ("train valid.csv --columns x", "--columns x: expected ROLE=NAME"),
        ("inspect truncated.pte", "truncated.pte: truncated, corrupt or edited"),
        ("inspect valid.pte valid.csv", "valid.pte: is a model; inspect it alone"),
        ("evaluate valid.pte demo --report valid.csv", "valid.csv: a report's name must end"),
        ("export newer --target watch", "target watch: unknown"),
    ],
)
@pytest.mark.slow
def test_invalid_input_prints_one_error_line(invalid_inputs, command, message):
    no_gpu = os.environ | {"CUDA_VISIBLE_DEVICES": ""}
    run = run_cli(*command.split(), cwd=invalid_inputs, env=no_gpu, input="")
    assert (run.returncode, run.stdout, run.stderr.count("\n")) == (1, "", 1)
    assert run.stderr.startswith(f"error: {message}")


@pytest.mark.slow
def test_sigint_leaves_the_existing_model_intact(golden_models, tmp_path):
    directory = shutil.copytree(golden_models["directory"], tmp_path / "model")
    with subprocess.Popen(
        [sys.executable, "-m", "hstsdk", "train", "--seed", "1", "-o", directory],
        stderr=subprocess.PIPE,
        text=True,
        # A test run in the background inherits an ignored SIGINT.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as training:
        training.stderr.readline()
        training.send_signal(signal.SIGINT)
        assert "Traceback" not in training.stderr.read()
    assert training.returncode == 130
    assert read_directory_tree(directory) == read_directory_tree(golden_models["directory"])


@pytest.mark.parametrize(
    ("code", "forbidden"),
    [
        (
            "from hstsdk.cli.commands import app; app(['--help'], standalone_mode=False)",
            ["torch", "numpy", "pandas"],
        ),
        (
            "hstsdk.Localizer.load({onnx!r}).estimate({{'0a0000000102': -50}})",
            ["torch", "scipy", "pandas"],
        ),
        (
            "from hstsdk.cli.commands import app; sys.stderr = sys.stdout; "
            "app(['locate', {onnx!r}, {scans!r}], standalone_mode=False)",
            ["torch", "scipy", "pandas"],
        ),
        ("import hstsdk.evaluation.metrics", ["torch", "pandas"]),
        ("hstsdk.inspect({directory!r}); hstsdk.inspect('demo')", ["torch", "matplotlib"]),
        pytest.param(
            "hstsdk.Localizer.load({directory!r})",
            ["hstsdk.training", "hstsdk_export", "scipy", "pandas"],
            marks=pytest.mark.slow,
        ),
    ],
)
def test_unneeded_modules_are_not_imported(golden_models, code, forbidden):
    code = code.format(scans=str(EXAMPLE_SCANS), **{k: str(v) for k, v in golden_models.items()})
    script = (
        f"import sys, hstsdk; {code}; sys.exit(sorted(set({forbidden}) & set(sys.modules)) or 0)"
    )
    run = run_python("-c", script)
    assert (run.returncode, run.stderr) == (0, "")
