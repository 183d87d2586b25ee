"""Runs an .onnx in ONNX Runtime."""

from base64 import b64decode
from functools import cached_property

import onnxruntime

from hstsdk.core import graph_spec
from hstsdk.core.graph_spec import FloatArray

_RSSI, _UNKNOWN = graph_spec.INPUT_NAMES


class OnnxRuntime:
    """A `Runtime` for the `content` of an .onnx."""

    def __init__(self, content: bytes) -> None:
        self._network = _create_session(content)

    def __call__(self, rssi: FloatArray, unknown: FloatArray) -> list[float]:
        """See `Runtime.__call__`."""
        return list(self._compute_output(graph_spec.OUTPUT_NAME, rssi, unknown).tolist()[0])

    def track(self, rssi: FloatArray, unknown: FloatArray, *state: FloatArray) -> list[float]:
        """See `Runtime.track`."""
        inputs = dict(zip(graph_spec.TRACK_INPUT_NAMES, state, strict=True))
        evidence = self._compute_output(graph_spec.EVIDENCE_NAME, rssi, unknown)
        return list(
            self._filter.run(None, inputs | {graph_spec.EVIDENCE_NAME: evidence})[0][0].tolist()
        )

    def _compute_output(self, name: str, rssi: FloatArray, unknown: FloatArray) -> FloatArray:
        output: FloatArray = self._network.run([name], {_RSSI: rssi, _UNKNOWN: unknown})[0]
        return output

    @cached_property
    def _filter(self) -> onnxruntime.InferenceSession:
        metadata = self._network.get_modelmeta().custom_metadata_map
        return _create_session(b64decode(metadata[graph_spec.TRACK_NAME]))


def _create_session(content: bytes) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # One scan is too little work to parallelize.
    options.enable_mem_reuse = False  # Reusing such small buffers costs more than it saves.
    return onnxruntime.InferenceSession(content, options, providers=["CPUExecutionProvider"])
