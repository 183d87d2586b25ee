import time

import pytest
import torch

from hstsdk.training.executor import run_jobs


def test_failed_job_cancels_the_others_and_restores_the_thread_count():
    thread_count, deadline = torch.get_num_threads(), time.monotonic() + 30

    def raise_error(report_progress):
        raise ValueError("first job")

    def run_until_deadline(report_progress):
        while time.monotonic() < deadline:
            report_progress(0.5)
            time.sleep(0.001)

    with pytest.raises(ValueError, match="first job"):
        run_jobs([raise_error, run_until_deadline], torch.device("cpu"), lambda _: None)
    assert time.monotonic() < deadline
    assert torch.get_num_threads() == thread_count
