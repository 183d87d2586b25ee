"""An ONNX model whose linear layers hold 8-bit weights."""

import tempfile
from base64 import b64encode
from collections.abc import Sequence
from pathlib import Path

import onnx
import torch
from onnxruntime.quantization import QuantType, quantize_dynamic
from onnxscript.rewriter import rewrite
from torch import Tensor, nn

from hstsdk.artifacts.embedded_manifest import MANIFEST_KEY
from hstsdk.core.graph_spec import (
    EVIDENCE_NAME,
    INPUT_NAMES,
    OUTPUT_NAME,
    TRACK_INPUT_NAMES,
    TRACK_NAME,
    TRACK_OUTPUT_NAME,
)
from hstsdk_export.backends.onnx_rewrites import REWRITE_RULES, TRANSLATIONS
from hstsdk_export.backends.protocol import TracedModules

_OPSET = 18


def convert_model(modules: TracedModules, manifest_json: str) -> bytes:
    """See `Backend.convert_model`."""
    model = _trace_module(
        modules.network, modules.network_inputs, INPUT_NAMES, (OUTPUT_NAME, EVIDENCE_NAME)
    )
    inputs = EVIDENCE_NAME, *TRACK_INPUT_NAMES
    tracker = _trace_module(
        modules.tracking_filter, modules.filter_inputs, inputs, (TRACK_OUTPUT_NAME,)
    )
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory, "quantized.onnx")
        # Unsigned, because signed weights saturate on x86 processors without VNNI.
        quantize_dynamic(model, path, ["MatMul"], per_channel=True, weight_type=QuantType.QUInt8)
        model = onnx.load(path)
    # A separate model, because the runtime computes every output, requested or not.
    encoded_tracker = b64encode(tracker.SerializeToString()).decode()
    onnx.helper.set_model_props(model, {MANIFEST_KEY: manifest_json, TRACK_NAME: encoded_tracker})
    return bytes(model.SerializeToString())


def _trace_module(
    module: nn.Module, example: tuple[Tensor, ...], inputs: Sequence[str], outputs: Sequence[str]
) -> onnx.ModelProto:
    program = torch.onnx.export(
        module,
        example,
        input_names=inputs,
        output_names=outputs,
        opset_version=_OPSET,
        verbose=False,
        custom_translation_table=TRANSLATIONS,
    )
    assert program is not None
    rewrite(program.model, REWRITE_RULES)
    model: onnx.ModelProto = program.model_proto
    # The quantizer transposes weights, which invalidates the recorded shapes.
    model.graph.ClearField("value_info")
    for node in model.graph.node:
        node.ClearField("metadata_props")  # Stack traces, which contain local paths.
    return model
