"""A Core ML program that stores its layers' weights in int8 and computes in float32."""

import logging
import tempfile
from pathlib import Path

import coremltools as ct
import torch
from coremltools.optimize import coreml as optimize
from torch import Tensor, nn

from hstsdk.artifacts.coreml_package import PACKAGE_SUFFIX, read_package
from hstsdk.artifacts.embedded_manifest import MANIFEST_KEY
from hstsdk.core.graph_spec import INPUT_NAMES, OUTPUT_NAME, TRACK_INPUT_NAMES, TRACK_OUTPUT_NAME
from hstsdk.errors import ModelError
from hstsdk_export.backends.protocol import TracedModules

_logger = logging.getLogger("hstsdk.export")
# Its native libraries report a failed write as a RuntimeError, without the errno.
_WRITE_ERROR_PREFIXES = ("[MIL FileWriter]", "Failed to create", "filesystem error")


class _CombinedGraph(nn.Module):
    """One graph, because a model has a single function before iOS 18."""

    def __init__(self, network: nn.Module, tracking_filter: nn.Module) -> None:
        super().__init__()
        self.network, self.tracking_filter = network, tracking_filter

    def forward(
        self, rssi: Tensor, unknown: Tensor, state: Tensor, gap: Tensor
    ) -> tuple[Tensor, Tensor]:
        output, evidence = self.network(rssi, unknown)
        return output, self.tracking_filter(evidence, state, gap)


def convert_model(modules: TracedModules, manifest_json: str) -> dict[Path, bytes]:
    """See `Backend.convert_model`."""
    try:
        return _build_package(modules, manifest_json)
    except OSError, MemoryError:
        raise
    except Exception as cause:  # coremltools has no exception type of its own.
        _logger.debug("The Core ML conversion failed", exc_info=True)
        if str(cause).startswith(_WRITE_ERROR_PREFIXES):
            raise OSError(
                f"coremltools could not write to {tempfile.gettempdir()}, "
                f"which may be full ({cause})"
            ) from cause
        raise ModelError(
            f"coremltools {ct.__version__} could not convert the model "
            f"({type(cause).__name__}: {cause}); --verbose shows the details"
        ) from cause


def _build_package(modules: TracedModules, manifest_json: str) -> dict[Path, bytes]:
    _, *state_inputs = modules.filter_inputs
    program = torch.export.export(
        _CombinedGraph(modules.network, modules.tracking_filter),
        (*modules.network_inputs, *state_inputs),
    )
    optional = [
        ct.TensorType(name, example.shape, default_value=example.numpy())
        for name, example in zip(TRACK_INPUT_NAMES, state_inputs, strict=True)
    ]
    model = ct.convert(
        program.run_decompositions({}),
        inputs=[*map(ct.TensorType, INPUT_NAMES), *optional],
        outputs=[ct.TensorType(OUTPUT_NAME), ct.TensorType(TRACK_OUTPUT_NAME)],
        compute_precision=ct.precision.FLOAT32,  # The default, float16, moves positions by metres.
        minimum_deployment_target=ct.target.iOS16,  # The first with int8 weights.
        skip_model_load=True,
    )
    # By name, because a global rule also quantizes long biases and the coordinate table.
    int8 = optimize.OpLinearQuantizerConfig(mode="linear_symmetric", weight_threshold=0)
    layer_weights = {
        name: int8
        for name, constant in optimize.get_weights_metadata(model, weight_threshold=0).items()
        if any(
            consumer.op_type == "linear" and consumer.params_name_mapping.get("weight") == name
            for consumer in constant.child_ops
        )
    }
    config = optimize.OptimizationConfig(op_name_configs=layer_weights)
    model = optimize.linear_quantize_weights(model, config)
    model.user_defined_metadata[MANIFEST_KEY] = manifest_json
    with tempfile.TemporaryDirectory() as directory:
        package = Path(directory, "model" + PACKAGE_SUFFIX)
        model.save(str(package))
        return read_package(package)
