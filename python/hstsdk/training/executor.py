"""Selects the device and the precision, and runs training jobs in threads."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_EXCEPTION, CancelledError, ThreadPoolExecutor, wait
from functools import partial

import torch

from hstsdk.errors import HstError

type ProgressCallback = Callable[[float], None]

_PROGRESS_INTERVAL_S = 0.1
_MMAP_THRESHOLD_BYTES = 30 * 2**20
_MAX_WORKER_COUNT = 4  # A step holds the GIL for about a quarter of its time.


def select_device(name: str) -> torch.device:
    """Return the device `name`, or the first available one for "auto"."""
    is_available = {
        "cuda": torch.cuda.is_available(),
        "mps": torch.backends.mps.is_available(),
        "cpu": True,
    }
    if name == "auto":
        name = next(filter(is_available.get, is_available))
    if name not in is_available:
        raise HstError(f"device {name}: unknown; choose auto, cpu, cuda or mps")
    if not is_available[name]:
        raise HstError(f"device {name}: PyTorch finds no such GPU; choose cpu or auto")
    return torch.device(name)


def has_native_bfloat16(device: torch.device) -> bool:
    """Return whether `device` is a CPU on which bfloat16 is faster than float32."""
    return device.type == "cpu" and bool(torch.cpu.get_capabilities().get("avx512_bf16"))


def run_jobs(
    jobs: Sequence[Callable[[ProgressCallback], None]],
    device: torch.device,
    on_progress: ProgressCallback,
) -> None:
    """Run `jobs` concurrently on a CPU, or sequentially on a GPU, and report their mean progress.

    After an exception, each running job is cancelled when it next reports its progress.
    """
    fractions, cancelled = [0.0] * len(jobs), threading.Event()

    def record_progress(index: int, fraction: float) -> None:
        if cancelled.is_set():
            raise CancelledError
        fractions[index] = fraction

    # A step is too small for intra-op parallelism, whose threads also stall when another process
    # preempts one. So the cores are partitioned among the jobs.
    thread_count = torch.get_num_threads()
    worker_count = min(len(jobs), thread_count, _MAX_WORKER_COUNT) if device.type == "cpu" else 1
    set_thread_count = partial(torch.set_num_threads, thread_count // worker_count)
    # Freeing a large block raises glibc's mmap threshold, which avoids page faults in every step.
    torch.empty(_MMAP_THRESHOLD_BYTES, dtype=torch.uint8)
    on_progress(0.0)
    with (
        torch.backends.cudnn.flags(enabled=True, deterministic=True, allow_tf32=False),
        ThreadPoolExecutor(worker_count, initializer=set_thread_count) as pool,
    ):
        try:
            pending = {pool.submit(job, partial(record_progress, i)) for i, job in enumerate(jobs)}
            while pending:
                finished, pending = wait(pending, _PROGRESS_INTERVAL_S, FIRST_EXCEPTION)
                for future in finished:
                    future.result()
                on_progress(sum(fractions) / len(jobs))
        finally:
            cancelled.set()
            pool.shutdown(cancel_futures=True)
            torch.set_num_threads(thread_count)
