"""The tracker's filter, which resembles an interacting multiple model (IMM) filter.

Two Kalman filters, for a stationary and a walking mode, are weighted by their likelihoods. A scan
on another floor or outside the gate is an outlier until further scans confirm it.
"""

import torch
from torch import Tensor, nn

from hstsdk.tracking.config import TrackerConfig
from hstsdk.tracking.state import MEASUREMENT_WIDTHS, STATE_WIDTHS, FilterState, Measurement

STATE_SIZE = sum(STATE_WIDTHS)


class TrackingFilter(nn.Module):
    """Positions are in survey units of `metres_per_unit`. Radii and variances are metric."""

    def __init__(self, metres_per_unit: float, config: TrackerConfig | None = None) -> None:
        super().__init__()
        self._unit_area, self._config = metres_per_unit**2, config or TrackerConfig()

    def forward(self, evidence: Tensor, last_state: Tensor, gap: Tensor) -> Tensor:
        """Return the next state, `gap` seconds after `last_state`. The sign of `gap` is ignored."""
        config, extra_width = self._config, evidence.shape[1] - sum(MEASUREMENT_WIDTHS)
        widths = [*MEASUREMENT_WIDTHS, extra_width] if extra_width else MEASUREMENT_WIDTHS
        columns = evidence.split(widths, 1)
        scan = Measurement(*columns[: len(MEASUREMENT_WIDTHS)])
        state, gap = FilterState(*last_state.split(STATE_WIDTHS, 1)), gap.abs()
        elapsed_s = state.coasting_time_s + gap
        time_delta_s = elapsed_s.clamp(config.min_time_delta_s, config.max_time_delta_s)

        # Only identical readings give exactly the same position.
        is_repeated = self._to_square_metres(scan.xy - state.last_measured_xy) == 0
        gate_m = config.max_speed_m_per_s * time_delta_s
        gate_m = gate_m + config.gate_radius_scale * (scan.accuracy + state.accuracy)
        is_outside_gate = self._to_square_metres(scan.xy - state.xy) > gate_m * gate_m
        is_other_floor = scan.floor != state.floor
        minimum = config.min_outlier_increment
        increment = minimum + (1 - minimum) * scan.floor_confidence
        increment = torch.where(is_repeated, config.repeated_outlier_weight * increment, increment)
        zero = state.coasting_time_s * 0
        score = state.outlier_score + increment + gap * (1 / config.seconds_per_outlier_increment)
        score = torch.where(torch.logical_or(is_outside_gate, is_other_floor), score, zero)

        support = torch.where(is_other_floor, 1 - scan.floor_confidence, scan.floor_confidence)
        confidence = ((state.floor_confidence + support) * 0.5).maximum(support)
        coasted = state._replace(ood_score=scan.ood_score, last_measured_xy=scan.xy)
        coasted = coasted._replace(outlier_score=score, coasting_time_s=elapsed_s)
        candidates = columns[-1] if extra_width else None
        updated = self._apply_measurement_update(scan, candidates, coasted, time_delta_s)
        updated = updated._replace(floor_confidence=confidence, coasting_time_s=zero)
        noise = self._compute_measurement_variance(scan, scan.accuracy * scan.accuracy)
        variance, walking = config.initial_variance_scale * noise, zero + config.walking_prior
        initial = (*scan, zero, zero, variance, walking, zero, zero, scan.xy)

        is_expired = torch.logical_or(state.accuracy == 0, elapsed_s > config.max_time_delta_s)
        is_coasting = torch.logical_or(is_repeated, is_outside_gate)
        next_state = torch.where(is_coasting, torch.cat(coasted, 1), torch.cat(updated, 1))
        is_reset = torch.logical_or(is_expired, score > config.reinitialization_threshold)
        return torch.where(is_reset, torch.cat(initial, 1), next_state)

    def _apply_measurement_update(
        self, scan: Measurement, candidates: Tensor | None, state: FilterState, dt: Tensor
    ) -> FilterState:
        """Advance `state` by `dt` seconds. Per-mode tensors have columns [stationary, walking]."""
        config, squared_radius = self._config, state.accuracy * state.accuracy
        noise = self._compute_measurement_variance(scan, squared_radius)
        prior_variance = state.variance + noise * (dt * (1 / config.variance_inflation_s)).pow(8)
        stationary_rate = config.stationary_process_noise * squared_radius
        walking_rate = config.walking_process_noise_m_per_s**2 * dt
        process_noise = torch.cat([stationary_rate, walking_rate], 1) * dt
        innovation_variance = prior_variance + noise + process_noise

        velocity = state.velocity * (dt * (-1 / config.velocity_decay_s)).exp()
        predicted_xy = state.xy + (state.velocity - velocity) * config.velocity_decay_s
        xy = scan.xy
        if candidates is not None:
            walking_variance = innovation_variance[:, 1:]
            xy = xy + self._reweight_candidates(candidates, predicted_xy, walking_variance)
        innovations = stationary_innovation, walking_innovation = xy - state.xy, xy - predicted_xy
        squared_innovation = torch.cat([*map(self._to_square_metres, innovations)], 1)

        persistence, prior = (dt * (-1 / config.mode_persistence_s)).exp(), config.walking_prior
        walking = prior + (state.walking_probability - prior) * persistence
        tail = 1 + squared_innovation / innovation_variance * (1 / config.student_t_scale)
        mode_prior = torch.cat([1 - walking, walking], 1)
        posterior = mode_prior / (innovation_variance * tail * tail * tail)
        posterior = posterior / posterior.sum(1, keepdim=True)
        # One minus each mode's Kalman gain, weighted by the mode's posterior.
        adaptive_variance = innovation_variance + config.adaptive_noise_factor * squared_innovation
        residual = posterior * noise / adaptive_variance
        gain, walking = 1 - residual.sum(1, keepdim=True), posterior[:, 1:]
        velocity_gain = (walking - residual[:, 1:]) * config.velocity_gain / dt
        step = (1 - residual[:, :1]) * stationary_innovation - residual[:, 1:] * walking_innovation
        squared_step = self._to_square_metres(step)
        return state._replace(
            xy=state.xy + step * (squared_step / (squared_step + config.deadband_m2)),
            # Consecutive errors are correlated, so the radius is averaged and does not shrink.
            accuracy=state.accuracy + gain * (scan.accuracy - state.accuracy),
            velocity=walking * velocity + velocity_gain * walking_innovation,
            variance=gain * noise,
            walking_probability=walking,
        )

    def _reweight_candidates(self, candidates: Tensor, centre: Tensor, variance: Tensor) -> Tensor:
        """Return the shift of the `candidates`' mean when a kernel at `centre` reweights them."""
        count = candidates.shape[1] // 3  # Each candidate's x and y, then each one's weight.
        xy, weight = candidates[:, : 2 * count].reshape(-1, count, 2), candidates[:, 2 * count :]
        offsets = xy - centre.unsqueeze(1)
        scale = self._unit_area / self._config.candidate_bandwidth
        tail = 1 + (offsets * offsets).sum(2) * scale / variance
        posterior = weight / (tail * tail)
        weight_change = posterior / posterior.sum(1, keepdim=True) - weight
        return (weight_change.unsqueeze(2) * offsets).sum(1)

    def _compute_measurement_variance(self, scan: Measurement, squared_radius: Tensor) -> Tensor:
        config = self._config
        scan_term = config.scan_radius_weight * scan.accuracy * scan.accuracy
        radius_weight = config.tracked_radius_weight + config.ood_weight * scan.ood_score
        return config.min_variance_m2 + scan_term + squared_radius * radius_weight

    def _to_square_metres(self, offset: Tensor) -> Tensor:
        return (offset * offset).sum(1, keepdim=True) * self._unit_area
