"""A .pte runs without torch, and a host program's own use of ExecuTorch is unaffected."""

import os
import sys

import pytest

from tests.support import run_python

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(sys.platform != "linux", reason="other systems import torch"),
]

PRELUDE = """
import json, os, sys
import numpy as np

def check_localizer():
    import hstsdk

    environment = dict(os.environ)
    localizer = hstsdk.Localizer.load("model.pte")
    step = json.load(open("scans.json"))[0]
    expected = json.load(open("expected-66edd7b.json"))["model.pte"]["estimates"][0]["position"]
    for estimate in (localizer.estimate(step["scan"]), localizer.tracker().update(**step)):
        assert abs(estimate.position.x - expected["x"]) < 0.05
    assert os.environ == environment

def describe_host():
    from executorch.extension.pybindings import portable_lib
    from executorch.runtime import Runtime

    runtime = Runtime.get()
    method = runtime.load_program("model.pte").load_method("forward")
    output, _ = method.execute([np.zeros((1, 465), np.float32), np.zeros((1, 1), np.float32)])
    try:
        runtime.load_program(b"x" * 128)
    except RuntimeError as error:
        print(error)
    print(type(output), np.asarray(output), portable_lib._threadpool_get_thread_count())
    print(runtime.backend_registry.registered_backend_names)
"""


@pytest.fixture
def run_script(extract_golden):
    def run_script(script, **options):
        run = run_python("-c", PRELUDE + script, cwd=extract_golden("hst-lite-3"), **options)
        assert run.returncode == 0, run.stderr
        return run.stdout, run.stderr

    return run_script


def test_pte_needs_no_torch_and_leaves_no_file(run_script, tmp_path):
    script = "check_localizer(); print({'torch', 'pandas', 'scipy'} & sys.modules.keys())"
    assert run_script(script, env=os.environ | {"TMPDIR": str(tmp_path)}) == ("set()\n", "")
    assert not any(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("setup", "output_type"),
    [
        ("pass", "torch.Tensor"),
        ("os.environ['EXECUTORCH_PYBINDINGS_TENSOR_OUTPUT'] = 'torch'", "torch.Tensor"),
        ("os.environ['EXECUTORCH_PYBINDINGS_TENSOR_OUTPUT'] = 'executorch'", "ExecuTorchResult"),
    ],
    ids=["default", "torch", "executorch"],
)
def test_host_gets_the_same_results_with_and_without_hstsdk(run_script, setup, output_type):
    expected = run_script(f"{setup}; describe_host()")
    assert output_type in expected[0]
    for script in (
        f"check_localizer(); {setup}; describe_host(); check_localizer()",
        f"{setup}; import executorch.runtime; check_localizer(); describe_host()",
    ):
        assert run_script(script) == expected


def test_pte_loads_when_the_temporary_directory_is_unusable(run_script):
    script = "import tempfile; tempfile.tempdir = os.devnull; check_localizer()"
    assert run_script(script) == ("", "")
