#!/usr/bin/env python3
"""Prints what collecting in slices gives and costs, and fails on a miss.

Usage: sliced.py PLUGIN IMAGE [PLOT]   PLUGIN is built from timeline.c, and IMAGE from sliced.c.
"""
import sys
import tempfile
from math import log10
from pathlib import Path
from statistics import geometric_mean

from report import measure
from yardstick import HEAP, HERE as BENCH, code_bytes, runner

HEAPS = {96 << 10: "96 KiB", 1 << 20: "1 MiB", 8 << 20: "8 MiB"}
ADAPTER = Path(__file__).resolve().parent / "sliced_workloads"
MOST_COST_PERCENT = 430  # this and the next are about 2% above what was measured
MOST_FLASH_BYTES = 11400
INK = "#7a828c"  # it stands out from both white and near-black


class Table:
    def __init__(self):
        self.misses = []

    def row(self, title, values, least=None, most=None):
        missed = ((least is not None and min(values) < least)
                  or (most is not None and max(values) > most))
        limit = f">= {least:,}" if least is not None else f"<= {most:,}" if most is not None else ""
        print(f"{title:52}", *(f"{value:>11,}" for value in values), f"{limit:>10}",
              "MISSED" if missed else "")
        self.misses += [title] * missed


def print_pauses(table, figures):
    whole, collect, slide = (figures[name] for name in ("whole", "collect", "slide"))

    print(f"{'Slices, in modelled Cortex-M3 cycles':52}", *(f"{n:>11}" for n in HEAPS.values()))
    table.row("Live, in percent of the region", [100 * r["live"] // r["heap"] for r in whole], 48)
    table.row("Longest pause without slices", [r["worst"] for r in whole])
    table.row("Longest pause, marking and sweeping", [r["worst"] for r in collect], most=16000)
    table.row("Longest pause, sliding", [r["worst"] for r in slide], most=22000)
    table.row("Longest fault, with interrupts masked",
              [max(a["fault"], b["fault"]) for a, b in zip(collect, slide)], most=3000)
    table.row("Least percent of any 1 ms left to tasks", [r["share1"] for r in collect], 30)
    table.row("Least percent of any 10 ms left to tasks", [r["share10"] for r in collect], 40)
    table.row("Stalls", [r["stalls"] for r in slide], most=0)
    table.row("Percent of free memory in one piece after a slide",
              [100 * r["largest"] // r["free"] for r in slide], 95)
    table.row("Bytes of RAM", [r["ram"] for r in slide])
    table.row("  beyond 2% of the region", [r["ram"] - r["heap"] // 50 for r in slide], most=3000)


def print_workloads(table, plugin):
    """The two images differ only in slices, so all their other cycles cancel out."""
    sources = [f"@{BENCH}/snug/flags", *sorted((BENCH.parent.parent / "gc").glob("*.c"))]
    ratios = []

    print(f"\n{'Heap cycles for each object, in 64 KiB':52}",
          *(f"{name:>11}" for name in ("whole", "in slices", "stalls")))
    with tempfile.TemporaryDirectory() as folder:
        images = [runner.build(Path(folder) / f"{on}.elf", ADAPTER, [*sources, f"-DSLICED={on}"])
                  for on in (0, 1)]
        for index, name in enumerate(runner.WORKLOADS[:6]):
            whole, sliced = (runner.emulate(image, [index, HEAP, 1, 1], plugin) for image in images)
            if not whole or not sliced or whole["checksum"] != sliced["checksum"]:
                sys.exit(f"{name}: the heap ran out, or the data was corrupted")
            cycles = whole["heap_cycles"] + sliced["all_cycles"] - whole["all_cycles"]
            ratios.append(cycles / whole["heap_cycles"])
            table.row(name, [whole["heap_cycles"] // whole["objects"], cycles // whole["objects"],
                             sliced.get("stalls", 0)])
        table.row("In slices, as a percentage: geometric mean",
                  [round(100 * geometric_mean(ratios))], most=MOST_COST_PERCENT)
        table.row("Bytes of flash", [code_bytes(images[1]) - code_bytes(images[0])],
                  most=MOST_FLASH_BYTES)


def plot(figures):
    """Both axes are logarithmic."""
    def x(heap):
        return round(110 + 215 * log10(heap / min(HEAPS)))

    def y(cycles):
        return round(250 - 70 * log10(cycles / 10000))

    def text(at_x, at_y, words, anchor="middle", colour=INK):
        return f'<text x="{at_x}" y="{at_y}" text-anchor="{anchor}" fill="{colour}">{words}</text>'

    parts = [text(10, 14, "longest pause, in modelled cycles", "start"), text(318, 296, "heap")]
    parts += [text(x(heap), 276, name) for heap, name in HEAPS.items()]
    for cycles in (10**4, 10**5, 10**6, 10**7):
        parts += [f'<path d="M90 {y(cycles)}H545" stroke="{INK}" opacity="0.3"/>',
                  text(84, y(cycles) + 4, f"{cycles:,}", "end")]
    for name, label, colour, nudge in (("whole", "whole collections", "#2b83d6", 4),
                                       ("slide", "slices that slide", "#1f9d72", -2),
                                       ("collect", "slices that collect", "#e8590c", 9)):
        points = [(x(record["heap"]), y(record["worst"])) for record in figures[name]]
        line = " ".join(f"{a},{b}" for a, b in points)
        parts += [f'<polyline points="{line}" fill="none" stroke="{colour}" stroke-width="2"/>',
                  *(f'<circle cx="{a}" cy="{b}" r="3" fill="{colour}"/>' for a, b in points),
                  text(552, points[-1][1] + nudge, label, "start", colour)]
    return ('<svg xmlns="http://www.w3.org/2000/svg" width="680" height="304" '
            'font-family="sans-serif" font-size="13">\n' + "\n".join(parts) + "\n</svg>\n")


def main():
    plugin, image, *plots = sys.argv[1:]
    records = measure("qemu-system-arm -M mps2-an385 -display none -monitor none -serial stdio "
                      f"-semihosting -kernel {image} -plugin {plugin}")
    figures = {name: [record for record in records if record["figure"] == name]
               for name in ("whole", "collect", "slide")}
    if any([r["heap"] for r in each if r["spans"] > 1000] != list(HEAPS)
           for each in figures.values()):
        sys.exit(f"Some heap was not measured: {records}")

    table = Table()
    print_pauses(table, figures)
    print_workloads(table, Path(plugin))
    for path in plots:
        Path(path).write_text(plot(figures))
    return 1 if table.misses else 0


if __name__ == "__main__":
    sys.exit(main())
