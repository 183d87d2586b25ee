"""Hierarchical stage-wise training: Algorithm 1 of the paper, for any declared architecture."""

import logging

import torch
from torch import Tensor, nn
from torch.optim.lr_scheduler import ReduceLROnPlateau

from hstsdk.architectures.network import Network
from hstsdk.architectures.spec import Batch, Linked, Stage
from hstsdk.training.data.sampler import BatchSampler
from hstsdk.training.executor import ProgressCallback, has_native_bfloat16

_logger = logging.getLogger(__name__)
_SWA_INTERVAL = 16  # In steps. Consecutive steps have nearly the same weights.


class StageTrainer:
    """The optimization state of the `layers` of `stage`, for a run of `step_count` steps."""

    def __init__(self, stage: Stage, layers: nn.Module, step_count: int) -> None:
        schedule = stage.schedule
        self._layers, self._compute_loss = layers.requires_grad_(True).train(), stage.loss
        self._optimizer = schedule.optimizer(layers.parameters())
        self._scheduler = schedule.scheduler and schedule.scheduler(self._optimizer, step_count)
        use_bfloat16 = schedule.bfloat16 and has_native_bfloat16(next(layers.parameters()).device)
        self._autocast = torch.autocast("cpu", torch.bfloat16, enabled=use_bfloat16)
        swa_start = round(step_count * (1 - schedule.averaged))
        self._step, self._swa_steps = 0, range(step_count, swa_start, -_SWA_INTERVAL)
        # torch's AveragedModel synchronizes a GPU at each update, and deep-copies the layers.
        self._swa_count, weights = 0, layers.parameters() if self._swa_steps else ()
        self._swa_means = [(weight.detach(), torch.zeros_like(weight)) for weight in weights]

    def run_step(self, batch: Batch) -> Tensor:
        """Update the weights from `batch`, and return the loss without synchronizing the device."""
        with self._autocast:
            output = self._layers(batch.features)
        loss = self._compute_loss(output.float(), batch)
        self._optimizer.zero_grad()
        loss.backward()
        self._optimizer.step()
        if self._scheduler and not isinstance(self._scheduler, ReduceLROnPlateau):
            self._scheduler.step()
        self._step += 1
        if self._step in self._swa_steps:
            self._swa_count += 1
            for weight, mean in self._swa_means:
                mean += (weight - mean) / self._swa_count
        return loss.detach()

    def finish_epoch(self, mean_loss: Tensor) -> None:
        """Pass `mean_loss` to a plateau scheduler, if there is one."""
        if isinstance(self._scheduler, ReduceLROnPlateau):
            self._scheduler.step(mean_loss.item())

    def finish_stage(self) -> None:
        """Load the averaged weights, if there are any, and freeze the layers."""
        for weight, mean in self._swa_means:
            weight.copy_(mean)
        self._layers.requires_grad_(False).eval().zero_grad()


def train_stages(network: Network, sampler: BatchSampler, on_progress: ProgressCallback) -> None:
    """Train the stages of `network` in order, and call `on_progress` after each step."""
    schedules = (stage.schedule for stage in network.declared_stages)
    step, step_count = 0, sum(s.epochs * sampler.count_epoch_steps(s) for s in schedules)
    network.requires_grad_(False).eval()
    for stage in network.declared_stages:
        for block in stage.blocks:
            if isinstance(block, Linked):
                source_weights = network.blocks[block.source].state_dict()
                network.blocks[block.name].load_state_dict(source_weights)
        epochs, epoch_steps = stage.schedule.epochs, sampler.count_epoch_steps(stage.schedule)
        trainer = StageTrainer(stage, network.stages[stage.name], epochs * epoch_steps)
        for epoch in range(1, epochs + 1):
            total_loss = torch.zeros_like(network.site.spacing)
            for batch in sampler.iterate_epoch(stage.schedule, network.architecture.features):
                total_loss += trainer.run_step(batch)
                step += 1
                on_progress(step / step_count)
            mean_loss = total_loss / epoch_steps
            trainer.finish_epoch(mean_loss)
            # The loss is read from the device only if the message is formatted.
            _logger.debug(
                "Stage %s for %d reference points, epoch %d of %d: mean loss %.4f over %d steps",
                *(stage.name, network.site.places, epoch, epochs, mean_loss, epoch_steps),
            )
        trainer.finish_stage()
