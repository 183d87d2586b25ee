import onnxruntime
import pytest
import torch

from hstsdk_export.backends.onnx import convert_model
from hstsdk_export.backends.protocol import TracedModules


class RewrittenOperations(torch.nn.Module):
    """Has one instance of each rewritten pattern."""

    def forward(self, rssi, unknown):
        selected = rssi.index_select(1, rssi.argmax(1, keepdim=True).reshape(-1))
        clipped = (
            (rssi * 0.01 + 1).clamp(0, 1),
            (rssi - -60.0).clamp(0, 1),
            1.0 - unknown.clamp(0, 1),
        )
        return torch.cat([*clipped, selected], dim=1), rssi + unknown


class StubFilter(torch.nn.Module):
    def forward(self, evidence, state, gap):
        return state + gap + evidence.sum()


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore")
def test_rewrites_remove_nodes_and_preserve_outputs():
    rssi, unknown = torch.tensor([[-127.0, -59.5, -30, -80]]), torch.tensor([[0.25]])
    network = RewrittenOperations()
    content = convert_model(TracedModules.from_scan(network, StubFilter(), rssi), "{}")
    assert b"HardSigmoid" in content
    assert b"Clip" not in content
    inputs = {"rssi": rssi.numpy(), "unknown": unknown.numpy()}
    (actual,) = onnxruntime.InferenceSession(content).run(["answer"], inputs)
    torch.testing.assert_close(torch.from_numpy(actual), network(rssi, unknown)[0])
