"""The types that declare an architecture for the HST trainer, and the built-in architectures."""

from hstsdk.architectures.registry import ARCHITECTURES
from hstsdk.architectures.regression import decode_regression, position_loss
from hstsdk.architectures.site import Site
from hstsdk.architectures.spec import (
    Architecture,
    Augmentation,
    Batch,
    Block,
    Fix,
    JoinedStages,
    Linked,
    Prior,
    Schedule,
    Stage,
    Synthesis,
    autoencoder,
)

__all__ = [
    "ARCHITECTURES",
    "Architecture",
    "Augmentation",
    "Batch",
    "Block",
    "Fix",
    "JoinedStages",
    "Linked",
    "Prior",
    "Schedule",
    "Site",
    "Stage",
    "Synthesis",
    "autoencoder",
    "decode_regression",
    "position_loss",
]
