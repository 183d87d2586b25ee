"""Per-row indexing, in the form that is fastest in the export runtimes."""

import torch
from torch import Tensor


def gather_per_row(table: Tensor, columns: Tensor) -> Tensor:
    """Index axis 1 of each row of `table` by that row of `columns`. One row broadcasts."""
    if len(table) == len(columns) == 1:  # An export's case, where this is several times faster.
        return table.index_select(1, columns.reshape(-1))
    return table[torch.arange(len(table), device=table.device)[:, None], columns]
