"""Draws each case as a dot, by its speed against its rival's."""

from pathlib import Path

import matplotlib  # type: ignore[import]
from matplotlib.figure import Figure  # type: ignore[import]
from matplotlib.ticker import LogLocator  # type: ignore[import]

from bench.engine.report import Score

# A name, whether it takes first loads, a marker, a colour, and its place within the suite's band.
_SERIES = (("First load", True, "o", "#0072b2", -0.17), ("Re-sync", False, "D", "#d55e00", 0.17))


def draw(scores: dict[str, list[Score]], file: Path) -> None:
    """Only the cases that have a peer."""
    races = {name: kept for name, suite in scores.items() if (kept := [score for score in suite if score.is_peer])}
    figure = Figure(figsize=(8, 1.3 + 0.42 * len(races)), layout="constrained")
    axes = figure.subplots()
    for label, is_load, marker, colour, offset in _SERIES:
        dots = [(score.speed, row + offset) for row, suite in enumerate(races.values()) for score in suite
                if (score.case.change is None) == is_load]
        axes.scatter([x for x, _ in dots], [y for _, y in dots], 26, colour, marker, alpha=0.7, linewidths=0,
                     label=label, zorder=2)
    axes.set_xscale("log")
    axes.xaxis.set_major_locator(LogLocator(subs=(1, 3)))
    axes.xaxis.set_major_formatter("{x:g}×")
    axes.axvline(1, color="black", linewidth=1)
    axes.set_xlabel("dbsync's speed over the fastest peer's; left of the line is a loss")
    axes.set_yticks(range(len(races)), list(races))
    axes.invert_yaxis()
    axes.grid(axis="x", which="both", color="#e8e8e8")
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(loc="lower right")
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "dbsync"}):
        figure.savefig(file, metadata={"Date": None})
