"""The parameters of the tracker's filter."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class TrackerConfig:
    """No manifest stores it. An export has these values in its graph."""

    min_time_delta_s: float = 0.5
    """A shorter time since the last position update is raised to this."""
    max_time_delta_s: float = 120.0
    """The state expires after this time without a position update."""

    min_variance_m2: float = 4.0
    """The constant term of the measurement variance."""
    scan_radius_weight: float = 0.005
    """The factor on the scan's squared accuracy radius in the measurement variance."""
    tracked_radius_weight: float = 0.3
    """The factor on the state's squared accuracy radius."""
    ood_weight: float = 8.0
    """Added to `tracked_radius_weight` per unit of OOD score."""
    initial_variance_scale: float = 0.5
    """In measurement variances. It is below 1, because consecutive errors are correlated."""

    stationary_process_noise: float = 0.001
    """In squared accuracy radii per second."""
    walking_process_noise_m_per_s: float = 3.3
    """The standard deviation of the walking mode's displacement, per second."""
    variance_inflation_s: float = 16.0
    """After this time the prior variance grows steeply, so that the next scan dominates."""
    velocity_decay_s: float = 20.0
    """The time constant of the velocity."""
    velocity_gain: float = 0.2
    """Scales the correction of the velocity by the walking mode's innovation."""
    walking_prior: float = 0.05
    """The steady-state probability of the walking mode."""
    mode_persistence_s: float = 400.0
    """The time constant with which the mode probability returns to `walking_prior`."""

    student_t_scale: float = 0.16
    """Of each mode's likelihood, in innovation variances."""
    adaptive_noise_factor: float = 0.05
    """The fraction of the squared innovation that is added to the innovation variance."""
    deadband_m2: float = 0.8
    """A position update of this squared length is halved, and a shorter one is damped more."""
    candidate_bandwidth: float = 50.0
    """Of the kernel that reweights the candidates, in walking mode innovation variances."""

    max_speed_m_per_s: float = 2.0
    """The growth rate of the gate, outside which a scan is an outlier."""
    gate_radius_scale: float = 2.5
    """The gate's initial radius, relative to the sum of the scan's and the state's radii."""
    reinitialization_threshold: float = 1.8
    """Of the outlier score: two confident outliers, three uncertain, or one after a long delay."""
    min_outlier_increment: float = 0.4
    """An outlier adds from this, at a floor confidence of 0, up to 1."""
    repeated_outlier_weight: float = 0.45
    """The factor on that increment for a repeated scan."""
    seconds_per_outlier_increment: float = 30.0
    """An outlier also adds its time delta divided by this."""
