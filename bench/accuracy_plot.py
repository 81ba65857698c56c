"""Plots the primary metric against training time, with one panel per dataset."""

from dataclasses import dataclass
from pathlib import Path

from matplotlib import rc_context
from matplotlib.figure import Figure

Curve = list[tuple[float, float]]  # Elapsed seconds and primary metric of each evaluation.
COLORS = ["#1f77b4", "#e07b00", "#2a9d55"]
PEER_COLOR = "#666666"


@dataclass(frozen=True)
class Series:
    panel: str
    label: str
    curves: list[Curve]  # One curve per seed.


def plot_curves(all_series: list[Series], file: Path) -> None:
    titles = list(dict.fromkeys(series.panel for series in all_series))
    figure = Figure(figsize=(4 * len(titles), 3.4), layout="constrained")
    for index, title in enumerate(titles, 1):
        axes = figure.add_subplot(1, len(titles), index, title=title, xlabel="Minutes of training")
        colors = iter(COLORS)
        for series in (series for series in all_series if series.panel == title):
            color = PEER_COLOR if series.label.startswith("Ultralytics") else next(colors)
            for curve in series.curves:
                minutes, scores = [seconds / 60 for seconds, _ in curve], [y for _, y in curve]
                [line] = axes.plot(minutes, scores, ".-", color=color, linewidth=1)
            line.set_label(series.label)
        axes.set_xlim(left=0)
        axes.grid(alpha=0.3)
        axes.legend(fontsize="small")
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "falconet"}):
        figure.savefig(file, metadata={"Date": None, "Creator": None})
