"""An ExecuTorch program whose linear layers run in int8 on XNNPACK."""

import torch
from executorch.backends.xnnpack.partition.xnnpack_partitioner import XnnpackPartitioner
from executorch.backends.xnnpack.quantizer.xnnpack_quantizer import (
    XNNPACKQuantizer,
    get_symmetric_quantization_config,
)
from executorch.exir import to_edge_transform_and_lower
from torchao.quantization.pt2e.quantize_pt2e import convert_pt2e, prepare_pt2e

from hstsdk.artifacts.embedded_manifest import MANIFEST_KEY
from hstsdk.core.graph_spec import TRACK_NAME
from hstsdk_export.backends.protocol import TracedModules


def convert_model(modules: TracedModules, manifest_json: str) -> bytes:
    """See `Backend.convert_model`."""
    # Dynamic quantization needs no calibration scans, which a model directory lacks.
    config = get_symmetric_quantization_config(is_per_channel=True, is_dynamic=True)
    quantizer = XNNPACKQuantizer().set_operator_type(torch.ops.aten.linear.default, config)
    network = torch.export.export(modules.network, modules.network_inputs).module()
    observed = prepare_pt2e(network, quantizer)
    observed(*modules.network_inputs)
    program = to_edge_transform_and_lower(
        {
            "forward": torch.export.export(convert_pt2e(observed), modules.network_inputs),
            TRACK_NAME: torch.export.export(modules.tracking_filter, modules.filter_inputs),
        },
        # The filter's tensors are too small to gain from XNNPACK, and delegates add file size.
        partitioner={"forward": [XnnpackPartitioner()], TRACK_NAME: []},
        constant_methods={MANIFEST_KEY: manifest_json},
    )
    return bytes(program.to_executorch().buffer)
