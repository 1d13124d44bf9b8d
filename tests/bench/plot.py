"""Cycles per object against heap size, for Snug and its peers."""
from functools import partial

import matplotlib
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import NullLocator

from compare import SIX, peers
from yardstick import HEAP, HERE, runner

# The background is the page's, so each colour stands out from both white and near-black.
INK = "#7a828c"
LINES = {"Snug": ("#e8590c", "-", 2.4), "newlib": ("#2b83d6", "-", 1.3),
         "newlib-nano": ("#1f9d72", "--", 1.3)}
MARKERS = {"tlsf": "s", "o1heap": "^", "heap_4": "D", "umm_malloc": "v", "micropython": "o"}
HEAP_TICKS = (24, 32, 48, 64, 96, 128, 256)  # KiB
CYCLE_TICKS = (30, 100, 300, 1000, 3000, 10000)
STYLE = {"font.size": 10, "svg.fonttype": "none", "svg.hashsalt": "snug",
         "axes.spines.top": False, "axes.spines.right": False, "legend.frameon": False,
         **dict.fromkeys(("text.color", "axes.edgecolor", "axes.labelcolor", "xtick.color",
                          "ytick.color", "grid.color"), INK)}


def curve(bench, image, name):
    """From the smallest heap up, in steps that grow, since the curve is steepest there."""
    least, most = bench.smallest_heap(image, name), HEAP_TICKS[-1] << 10
    heaps = {HEAP, most, *(least + round(2 ** (step / 2)) * 256 for step in range(2, 20)), least}
    heaps = sorted(heap for heap in heaps if least <= heap <= most)
    runs = [bench.run(image, name, heap) for heap in heaps]
    return [heap / 1024 for heap in heaps], [got["cycles"] if got else float("nan") for got in runs]


def draw_recorded(axes, name):
    rows = [row for row in peers() if row["workload"] == name and row["peer"] in MARKERS]
    for row in rows:
        marker = MARKERS[row["peer"]]
        if row["cycles_per_object"][0].isdigit():
            axes.plot(HEAP / 1024, float(row["cycles_per_object"]), marker, color=INK, ms=5)
        height = 0.022 + 0.02 * list(MARKERS).index(row["peer"])
        axes.plot(int(row["smallest_heap"]) / 1024, height, marker, color=INK, ms=5, mfc="none",
                  transform=axes.get_xaxis_transform())


def draw_panel(axes, name, curves):
    for label, (colour, dashes, width) in LINES.items():
        axes.plot(*curves[label], dashes, color=colour, lw=width, marker="|", markevery=[0], ms=9,
                  mew=1.5)
    draw_recorded(axes, name)
    axes.set(title=name, xscale="log", yscale="log", xlim=(19, 270), ylim=(7, 22000))
    axes.axhspan(7, 20, color=INK, alpha=0.12, lw=0)
    axes.text(0.98, 0.05, "smallest heap", ha="right", size=8, transform=axes.transAxes)
    for axis, ticks in ((axes.xaxis, HEAP_TICKS), (axes.yaxis, CYCLE_TICKS)):
        axis.set_ticks(ticks, [f"{tick:,}" for tick in ticks])
        axis.set_minor_locator(NullLocator())
    axes.grid(alpha=0.25, lw=0.6)


def draw_legends(figure):
    lines = [Line2D([], [], color=colour, ls=dashes, lw=width)
             for colour, dashes, width in LINES.values()]
    figure.legend(lines, LINES, loc="lower left", bbox_to_anchor=(0.03, 0), ncol=3,
                  title="Measured at each size, down to the smallest heap", columnspacing=1.2)
    marks = [Line2D([], [], color=INK, ls="", marker=marker, ms=5) for marker in MARKERS.values()]
    figure.legend(marks, MARKERS, loc="lower right", bbox_to_anchor=(0.99, 0), ncol=5,
                  title="Recorded: speed in 64 KiB (solid), smallest heap (hollow)",
                  columnspacing=0.6, handletextpad=0)


def draw(bench, pool, path):
    nano = runner.build(bench.folder / "nano.elf", HERE / "libc", ["--specs=nano.specs"])
    curves = {label: list(pool.map(partial(curve, bench, image), SIX))
              for label, image in zip(LINES, (bench.snug, bench.newlib, nano))}
    with matplotlib.rc_context(STYLE):
        figure = Figure(figsize=(10, 7))
        grid = figure.subplots(2, 3, sharey=True, gridspec_kw={
            "left": 0.09, "right": 0.985, "top": 0.955, "bottom": 0.165, "wspace": 0.08,
            "hspace": 0.26})
        for index, (name, axes) in enumerate(zip(SIX, grid.flat)):
            draw_panel(axes, name, {label: each[index] for label, each in curves.items()})
        for axes in grid[:, 0]:
            axes.set_ylabel("modelled cycles per object")
        for axes in grid[1]:
            axes.set_xlabel("heap, KiB")
        draw_legends(figure)
        figure.savefig(path, transparent=True, metadata={"Date": None, "Creator": None})
