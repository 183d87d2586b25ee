"""The layers that Tables III and IV of the paper have in common."""

from itertools import pairwise

from torch import nn

from hstsdk.architectures.paper.config import PaperModelConfig
from hstsdk.architectures.site import Site
from hstsdk.architectures.spec import Block, Stage, autoencoder

EMBEDDING_DIM = 130


def build_mlp(*widths: int, activation: type[nn.Module] = nn.ELU) -> nn.Sequential:
    """Return linear layers between consecutive `widths`, each followed by `activation`."""
    pairs = ((nn.Linear(inputs, outputs), activation()) for inputs, outputs in pairwise(widths))
    return nn.Sequential(*(layer for pair in pairs for layer in pair))


def declare_pretraining(config: PaperModelConfig, site: Site, batch_size: int) -> Stage:
    """Return the stacked autoencoder for `site`. Later blocks link to its block "encoder"."""
    return autoencoder(
        Block("encoder", lambda: build_mlp(site.transmitters, 520, 260, EMBEDDING_DIM)),
        Block("decoder", lambda: build_mlp(EMBEDDING_DIM, 260, 520, site.transmitters)[:-1]),
        config.create_schedule(config.autoencoder_epochs, batch_size),
    )
