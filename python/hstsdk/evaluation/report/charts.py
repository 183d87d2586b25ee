"""The report's charts, as SVG data URLs. They contain no text from a survey."""

import math
from base64 import b64encode
from io import BytesIO
from itertools import pairwise

import numpy as np
import pandas as pd
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter
from numpy.typing import NDArray

from hstsdk.evaluation.metrics import RADIUS_COVERAGE
from hstsdk.evaluation.report.error_hotspots import ErrorHotspot

# Ordered by lightness, so that the order is visible without colour vision.
_ERROR_COLORS = ("#9ccfb8", "#e3b23c", "#e2662c", "#b0204f", "#3d0f52")
_LINE_COLOR, _GRID_COLOR, _TEXT_COLOR = "#2563a8", "#e6e8ec", "#5b6472"
_WIDTH_INCHES = 4.4  # Keeps the text legible on a phone.
_MAX_VECTOR_POINTS = 1500
_MAX_RADIUS_BINS, _MIN_SCANS_PER_BIN = 8, 30
_RANK_BOX = {"boxstyle": "circle,pad=0.2", "facecolor": "white", "edgecolor": "black"}


class ErrorScale:
    """Colour bins with round edges that cover `high_error`, shared by all floor maps."""

    def __init__(self, high_error: float) -> None:
        locator = MaxNLocator(len(_ERROR_COLORS) - 1, steps=[1, 2, 2.5, 3, 4, 5, 10])
        self._edges = locator.tick_values(0, max(high_error, 1))[1] * np.arange(len(_ERROR_COLORS))
        labels = [f"{low:g} to {high:g}" for low, high in pairwise(self._edges)]
        self.legend = dict(zip(_ERROR_COLORS, [*labels, f"over {self._edges[-1]:g}"], strict=True))

    def get_colors(self, errors: NDArray[np.float64]) -> NDArray[np.str_]:
        """Return the colour of each of `errors`."""
        return np.take(_ERROR_COLORS, np.digitize(errors, self._edges[1:]))


def plot_error_distribution(predictions: pd.DataFrame, unit: str) -> str:
    """Plot the empirical CDF of the errors of `predictions`."""
    axes, fractions = _create_fraction_axes(f"Error, {unit}"), np.linspace(0, 1, 401)
    errors = np.quantile(predictions.error, fractions, method="inverted_cdf")
    axes.plot(errors, fractions, color=_LINE_COLOR, linewidth=2)
    for fraction in (0.5, 0.95):
        error = predictions.error.quantile(fraction)
        axes.plot(error, fraction, "o", color=_LINE_COLOR)
        label = f"{fraction:.0%} within {error:.1f}"
        axes.annotate(label, (error, fraction), (3, -14), textcoords="offset points", size=9)
    axes.set_xlim(0, max(1.45 * predictions.error.quantile(0.95), 1))
    return _encode_data_url(axes)


def plot_radius_calibration(predictions: pd.DataFrame, unit: str) -> str:
    """Plot the radius coverage of `predictions`, in equal-count bins of the radius."""
    bin_count = min(max(len(predictions) // _MIN_SCANS_PER_BIN, 1), _MAX_RADIUS_BINS)
    order = np.argsort(predictions.radius.to_numpy())
    bins = [predictions.iloc[indices] for indices in np.array_split(order, bin_count)]
    radii = [rows.radius.median() for rows in bins]
    coverages = [rows.is_within_radius.mean() for rows in bins]
    axes = _create_fraction_axes(f"Accuracy radius, {unit}")
    label = f"Target, {RADIUS_COVERAGE:.0%}"
    axes.axhline(RADIUS_COVERAGE, color=_TEXT_COLOR, linestyle="--", linewidth=1, label=label)
    axes.plot(radii, coverages, "o-", color=_LINE_COLOR, linewidth=2)
    axes.set_xlim(0, 1.1 * max(radii) + 0.1)
    axes.legend(loc="lower right", frameon=False, fontsize=9)
    return _encode_data_url(axes)


def plot_floor_map(
    predictions: pd.DataFrame, scale: ErrorScale, hotspots: list[ErrorHotspot]
) -> str:
    """Plot one floor's `predictions` as lines from truth to estimate, and number its `hotspots`."""
    rows = predictions.sort_values("error")  # The largest errors are drawn on top.
    true_xy, estimated_xy = rows[["true_x", "true_y"]].to_numpy(), rows[["x", "y"]].to_numpy()
    colors, is_hit = scale.get_colors(rows.error.to_numpy()), rows.is_floor_hit.to_numpy()
    # Estimates on other floors or in other buildings may be outside the axes.
    visible_xy = np.vstack([true_xy, estimated_xy[is_hit]])
    extent = np.ptp(visible_xy, axis=0)
    extent += 0.12 * extent.max() + 2
    axes = _create_axes(np.clip(0.86 * _WIDTH_INCHES * extent[1] / extent[0], 1.2, 4.2) + 0.5)
    area, rasterize = np.clip(300 / math.sqrt(len(rows)), 5, 26), len(rows) > _MAX_VECTOR_POINTS

    segments = list(np.stack([true_xy, estimated_xy], axis=1))
    lines = LineCollection(segments, colors=colors.tolist(), linewidths=0.8, alpha=0.8)
    axes.add_collection(lines, autolim=False).set_rasterized(rasterize)
    for mask, marker, size in ((is_hit, "o", area), (~is_hit, "X", 2 * area)):
        points = axes.scatter(true_xy[mask, 0], true_xy[mask, 1], size, colors[mask], marker=marker)
        points.set(linewidth=0, zorder=3, rasterized=rasterize)
    for hotspot in hotspots:
        xy = hotspot.x, hotspot.y
        label = axes.annotate(str(hotspot.rank), xy, (8, 8), textcoords="offset points")
        label.set(size=8, ha="center", va="center", bbox=_RANK_BOX, zorder=4)
    center = (visible_xy.min(axis=0) + visible_xy.max(axis=0)) / 2
    axes.update_datalim([center - extent / 2, center + extent / 2])
    axes.margins(0)
    axes.set_aspect("equal", adjustable="datalim")
    axes.locator_params(nbins=4)
    axes.ticklabel_format(style="plain", useOffset=False)
    axes.tick_params(labelsize=8)
    return _encode_data_url(axes)


def _create_fraction_axes(x_label: str) -> Axes:
    axes = _create_axes(3.0)
    axes.set(xlabel=x_label, ylabel="Scans within it", ylim=(0, 1.02))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    return axes


def _create_axes(height_inches: float) -> Axes:
    axes = Figure((_WIDTH_INCHES, height_inches), layout="constrained").add_subplot(axisbelow=True)
    axes.grid(color=_GRID_COLOR, linewidth=0.8)
    axes.tick_params(colors=_TEXT_COLOR, length=0, labelsize=9)
    axes.spines[:].set_color(_GRID_COLOR)
    return axes


def _encode_data_url(axes: Axes) -> str:
    buffer, figure = BytesIO(), axes.get_figure(root=True)
    assert figure is not None
    with rc_context({"svg.hashsalt": "hstsdk", "svg.image_inline": True}):
        figure.savefig(buffer, format="svg", dpi=220, metadata={"Date": None})
    return "data:image/svg+xml;base64," + b64encode(buffer.getvalue()).decode()
