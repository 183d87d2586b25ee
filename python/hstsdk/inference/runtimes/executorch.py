"""Runs a .pte in the ExecuTorch runtime."""

import threading
from functools import cached_property
from typing import Any

import numpy as np

from hstsdk.core.graph_spec import TRACK_NAME, FloatArray
from hstsdk.inference.runtimes.executorch_bindings import disable_thread_pool, extension, uses_torch


class _Method:
    """A program's methods share their memory: running or loading one overwrites all outputs."""

    def __init__(self, program: Any, name: str) -> None:
        with disable_thread_pool():  # One scan is too little work to parallelize.
            self._method = program.load_method(name)
        meta = self._method.method_meta()
        shapes = (meta.input_tensor_meta(index).sizes() for index in range(meta.num_inputs()))
        inputs: list[Any] = [np.zeros(shape, np.float32) for shape in shapes]
        if uses_torch:
            import torch

            inputs = [torch.from_numpy(array) for array in inputs]
        # The outputs have fixed addresses in the method's memory, so these views serve every call.
        self._outputs = [np.asarray(view) for view in self._method(inputs, clone_outputs=False)]

    def __call__(self, *inputs: FloatArray) -> list[FloatArray]:
        self._method.set_inputs(inputs)
        self._method.execute()
        return self._outputs


class ExecuTorchRuntime:
    """A `Runtime` for the `content` of a .pte."""

    def __init__(self, content: bytes) -> None:
        # The method points into the program, and the program into these bytes.
        self._content = content
        self._program = extension._load_program_from_buffer(content)
        self._forward = _Method(self._program, "forward")
        self._lock = threading.Lock()

    def __call__(self, rssi: FloatArray, unknown: FloatArray) -> list[float]:
        """See `Runtime.__call__`."""
        with self._lock:
            return list(self._forward(rssi, unknown)[0].tolist()[0])

    def track(self, rssi: FloatArray, unknown: FloatArray, *state: FloatArray) -> list[float]:
        """See `Runtime.track`."""
        with self._lock:
            evidence = self._forward(rssi, unknown)[1].copy()
            return list(self._track(evidence, *state)[0].tolist()[0])

    @cached_property
    def _track(self) -> _Method:
        return _Method(self._program, TRACK_NAME)
