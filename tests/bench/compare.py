#!/usr/bin/env python3
"""Snug beside newlib's malloc, measured now, and the recorded peers. Fails on a missed floor.

With --wide: other seeds, heap sizes, ten times the scale and -Os, which have no floors."""
import csv
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from os import cpu_count
from pathlib import Path
from statistics import geometric_mean

from yardstick import HEAP, HERE, build_plugin, build_snug, heap_for, runner

SIX = runner.WORKLOADS[:6]
FLOOR_SPEED, FLOOR_MEMORY, CEILING_TREE, CEILING_COMB = 2.0, 1.0, 289, 1.5


def best_peers(column):
    with open(HERE / "peers.tsv", newline="") as file:
        rows = [row for row in csv.DictReader(file, delimiter="\t") if row[column][0].isdigit()]
    return {name: min((float(row[column]), row["peer"]) for row in rows if row["workload"] == name)
            for name in SIX}


class Bench:
    def __init__(self, folder):
        self.folder = folder
        self.meter = build_plugin(folder, "meter")
        self.newlib = runner.build(folder / "newlib.elf", HERE / "libc", [])
        self.snug = build_snug(folder)
        self.checksums = {}

    def run(self, image, name, heap=None, seed=1, scale=1, metered=True):
        """The figures of a run whose data came out right, or None if the heap ran out."""
        key = (runner.WORKLOADS.index(name), seed, scale)
        if key not in self.checksums:
            reference = runner.emulate(self.newlib, [key[0], runner.AMPLE_HEAP, seed, scale])
            self.checksums[key] = reference["checksum"]
        got = runner.emulate(image, [key[0], (heap or heap_for(name)) * scale, seed, scale],
                             self.meter if metered else None)
        if got and got["checksum"] != self.checksums[key]:
            sys.exit(f"{name}: the data was corrupted")
        if got and metered:
            got["cycles"] = got["heap_cycles"] / got["objects"]
        return got

    def row(self, name):
        heap = runner.smallest_heap(lambda heap: self.run(self.snug, name, heap, 1, 1, False), 256)
        return self.run(self.snug, name), self.run(self.newlib, name), heap


def against_peers(bench, pool):
    fastest, smallest = best_peers("cycles_per_object"), best_peers("smallest_heap")
    speed, memory = [], []
    print("Modelled Cortex-M3 cycles per object, and the smallest heap in bytes")
    print(f"{'workload':12} {'Snug':>6} {'newlib':>7} {'best peer':>17} {'ratio':>6}"
          f" {'worst call':>11} {'Snug heap':>10} {'best peer':>19}")
    for name, (snug, newlib, heap) in zip(SIX, pool.map(bench.row, SIX)):
        speed.append(fastest[name][0] / snug["cycles"])
        memory.append(smallest[name][0] / heap)
        print(f"{name:12} {snug['cycles']:6.1f} {newlib['cycles']:7.1f} {fastest[name][0]:6.1f}"
              f" {fastest[name][1]:>10} {speed[-1]:6.2f} {snug['worst_call']:11}"
              f" {heap:10} {smallest[name][0]:7.0f} {smallest[name][1]:>11}")
    return geometric_mean(speed), geometric_mean(memory)


def shapes(bench):
    counting = build_snug(bench.folder, "-DREPORT_RESCANS", name="counting")
    cycles = {}
    print("\nOne full collection, in cycles per live object")
    for name, scale in (("collect_tree", 1), ("collect_comb", 1), ("collect_comb", 10)):
        cycles[name, scale] = bench.run(bench.snug, name, scale=scale)["cycles"]
        rescans = bench.run(counting, name, scale=scale, metered=False)["rescans"]
        print(f"{name} at scale {scale:2}: {cycles[name, scale]:6.1f}, with {rescans} rescans")
    tree = cycles.pop(("collect_tree", 1))
    return tree, max(cycles.values()) / tree


def wide(bench, pool):
    fastest = best_peers("cycles_per_object")
    small = build_snug(bench.folder, "-Os", name="small")
    cases = [(f"seed {seed}", bench.snug, {"seed": seed}) for seed in (2, 3, 4)]
    cases += [("scale 10", bench.snug, {"scale": 10}), ("-Os", small, {})]
    cases += [(f"{kib} KiB", bench.snug, {"heap": kib << 10}) for kib in (40, 48, 96, 128, 256)]
    print(f"Cycles per object; the ratio is to the best peers at seed 1, {HEAP >> 10} KiB and -O2")
    print(f"{'':9}", *(f"{name:>11}" for name in SIX), f"{'ratio':>6}")
    for label, image, options in cases:
        runs = list(pool.map(lambda name: bench.run(image, name, **options), SIX))
        ratio = all(runs) and geometric_mean(
            fastest[name][0] / got["cycles"] for name, got in zip(SIX, runs))
        cells = [f"{got['cycles']:11.1f}" if got else f"{'no room':>11}" for got in runs]
        print(f"{label:9}", *cells, f"{ratio:6.2f}" if ratio else "", flush=True)


def main():
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(cpu_count()) as pool:
        bench = Bench(Path(folder))
        if "--wide" in sys.argv:
            return wide(bench, pool)
        speed, memory = against_peers(bench, pool)
        tree, comb = shapes(bench)
    verdicts = {
        f"{speed:.2f} times the best peers' speed (at least {FLOOR_SPEED})": speed >= FLOOR_SPEED,
        f"{memory:.3f} times less memory (at least {FLOOR_MEMORY})": memory >= FLOOR_MEMORY,
        f"the tree in {tree:.0f} cycles an object (at most {CEILING_TREE})": tree <= CEILING_TREE,
        f"the comb in {comb:.2f} times that (at most {CEILING_COMB})": comb <= CEILING_COMB,
    }
    print()
    for text, good in verdicts.items():
        print("ok  " if good else "FAIL", text)
    passed = sum(verdicts.values())
    print(f"{passed} passed, {len(verdicts) - passed} failed")
    return int(passed != len(verdicts))


if __name__ == "__main__":
    sys.exit(main())
