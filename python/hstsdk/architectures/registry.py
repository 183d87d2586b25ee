"""The architectures by name."""

from hstsdk.architectures.hst_lite import HST_LITE
from hstsdk.architectures.paper.cnn import create_cnnloc, create_linked_cnn
from hstsdk.architectures.paper.config import PaperModelConfig
from hstsdk.architectures.paper.dnn import create_linked_dnn, create_simo_dnn

PAPER_FACTORIES = create_linked_dnn, create_linked_cnn, create_simo_dnn, create_cnnloc
_BUILT_IN = HST_LITE, *(create(PaperModelConfig()) for create in PAPER_FACTORIES)
ARCHITECTURES = {architecture.name: architecture for architecture in _BUILT_IN}
"""The values of `train`'s `arch` and of a manifest's `architecture`. Add custom ones here."""
