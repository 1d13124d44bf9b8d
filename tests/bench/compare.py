#!/usr/bin/env python3
"""Snug beside newlib's malloc, measured now, and the recorded peers. Fails on a missed floor."""
import csv
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from os import cpu_count
from pathlib import Path
from statistics import geometric_mean

from tables import Table, conclude
from yardstick import (HERE, build_plugin, build_snug, build_two_files, code_bytes, heap_for,
                       runner)

SIX = runner.WORKLOADS[:6]
# Each is about 2% short of what was measured.
FLOOR_SPEED, FLOOR_EACH, FLOOR_MEMORY, FLOOR_TIGHT = 1.98, 1.2, 1.07, 1.27
FLOOR_FEATURES = {"a watchdog hook and a fixed block": 1.74,
                  "also a bank, a pool, a weak reference and linearising": 1.25}
CEILING_CALL, CEILING_SHAPE = 72500, 296


def peers(table="peers.tsv"):
    with open(HERE / table, newline="") as file:
        return list(csv.DictReader(file, delimiter="\t"))


def best_peers(column, table="peers.tsv"):
    rows = [row for row in peers(table) if row[column][0].isdigit()]
    return {name: min((float(row[column]), row["peer"]) for row in rows if row["workload"] == name)
            for name in SIX}


class Bench:
    def __init__(self, folder):
        self.folder = folder
        self.meter = build_plugin(folder, "meter")
        self.newlib = runner.build(folder / "newlib.elf", HERE / "libc", [])
        self.snug = build_snug(folder)
        self.checksums = {}

    def check(self, got, name, seed=1, scale=1):
        key = (runner.WORKLOADS.index(name), seed, scale)
        if key not in self.checksums:
            reference = runner.emulate(self.newlib, [key[0], runner.AMPLE_HEAP, seed, scale])
            self.checksums[key] = reference["checksum"]
        if got and got["checksum"] != self.checksums[key]:
            sys.exit(f"{name}: the data was corrupted")

    def run(self, image, name, heap=None, seed=1, scale=1, metered=True):
        """The figures of a run whose data came out right, or None if the heap ran out."""
        parameters = [runner.WORKLOADS.index(name), (heap or heap_for(name)) * scale, seed, scale]
        got = runner.emulate(image, parameters, self.meter if metered else None)
        self.check(got, name, seed, scale)
        if got and metered:
            got["cycles"] = got["heap_cycles"] / got["objects"]
        return got

    def smallest_heap(self, image, name):
        return runner.smallest_heap(lambda heap: self.run(image, name, heap, metered=False), 256)

    def row(self, name):
        return (self.run(self.snug, name), self.run(self.newlib, name),
                self.smallest_heap(self.snug, name))


def against_peers(bench, pool):
    fastest, smallest = best_peers("cycles_per_object"), best_peers("smallest_heap")
    speed, memory, pauses = [], [], []
    rows = [["Workload", "Snug", "newlib", "Fastest peer", "Ratio", "Worst call", "Snug's heap",
             "Smallest peer", "Ratio"]]
    for name, (snug, newlib, heap) in zip(SIX, pool.map(bench.row, SIX)):
        speed.append(fastest[name][0] / snug["cycles"])
        memory.append(smallest[name][0] / heap)
        pauses.append(snug["worst_call"])
        rows.append([name, f"{snug['cycles']:.1f}", f"{newlib['cycles']:.1f}",
                     "{1} {0:.1f}".format(*fastest[name]), f"{speed[-1]:.2f}", snug["worst_call"],
                     heap, "{1} {0:,.0f}".format(*smallest[name]), f"{memory[-1]:.3f}"])
    ratios, speed, memory = speed, geometric_mean(speed), geometric_mean(memory)
    rows.append(["geometric mean", "", "", "", f"{speed:.2f}", "", "", "", f"{memory:.3f}"])
    return Table("peers", "Cycles per object, and the smallest heap in bytes", rows), [
        (f"{speed:.2f} times the best peers' speed (at least {FLOOR_SPEED})", speed >= FLOOR_SPEED),
        (f"at least {min(ratios):.2f} times each (at least {FLOOR_EACH})",
         min(ratios) >= FLOOR_EACH),
        (f"{memory:.3f} times less memory (at least {FLOOR_MEMORY})", memory >= FLOOR_MEMORY),
        (f"no call takes over {max(pauses)} cycles (at most {CEILING_CALL})",
         max(pauses) <= CEILING_CALL)]


def speed_row(bench, pool, image, fastest, heaps=None, **options):
    """Each workload's cycles, and how many times as fast as `fastest` that is on average."""
    runs = pool.map(lambda name: bench.run(image, name, heaps and heaps[name], **options), SIX)
    cycles = [got and got["cycles"] for got in runs]
    return cycles, all(cycles) and geometric_mean(fastest[name][0] / each
                                                  for name, each in zip(SIX, cycles))


def conditions(bench, pool):
    tight = {row["workload"]: int(row["heap"]) for row in peers("peers-tight.tsv")}
    cases = [("a tight heap", FLOOR_TIGHT, bench.snug,
              best_peers("cycles_per_object", "peers-tight.tsv"), tight)]
    for level, (label, floor) in enumerate(FLOOR_FEATURES.items(), 1):
        image = build_snug(bench.folder, f"-DFEATURES={level}", name=f"features{level}")
        cases.append((label, floor, image, best_peers("cycles_per_object"), None))
    rows, verdicts = [["With", *SIX, "Ratio"]], []
    for label, floor, *case in cases:
        cycles, ratio = speed_row(bench, pool, *case)
        rows.append([label, *cycles, f"{ratio:.2f}"])
        verdicts.append((f"{ratio:.2f} times with {label} (at least {floor})", ratio >= floor))
    return Table("conditions", "Cycles per object", rows), verdicts


def two_files(bench, pool):
    image = build_two_files(bench.folder)
    fastest = best_peers("cycles_per_object")
    rows = [["Built from", "Ratio", "Bytes of code"]]
    for label, each in (("`gc/*.c`", bench.snug), ("`snug.c`", image)):
        rows.append([label, speed_row(bench, pool, each, fastest)[1], code_bytes(each)])
    changes = [two / many - 1 for many, two in zip(rows[1][1:], rows[2][1:])]
    return Table("two files", "The heap as two files", rows), [
        (f"two files change the {what} by {change:+.1%} (at most 3%)", abs(change) <= 0.03)
        for what, change in zip(("speed", "size"), changes)]


def shapes(bench, pool):
    counting = build_snug(bench.folder, "-DREPORT_RESCANS", name="counting")
    rows = [["One collection and slide", "Cycles per live object", "Rescans"]]
    for shape in ("tree", "comb"):
        for label, scale in ((shape, 1), (f"{shape}, ten times the size", 10)):
            name = f"collect_{shape}"
            rows.append([label, bench.run(bench.snug, name, scale=scale)["cycles"],
                         bench.run(counting, name, scale=scale, metered=False)["rescans"]])
    worst = max(row[1] for row in rows[1:])
    return Table("shapes", "Shapes", rows), [
        (f"a shape in {worst:.0f} cycles an object (at most {CEILING_SHAPE})",
         worst <= CEILING_SHAPE)]


def run_parts(parts, bench, pool):
    """Each part gives a table and some verdicts. Shows the tables, and returns them all."""
    tables, verdicts = [], []
    print("Cycles are modelled, for a Cortex-M3")
    for part in parts:
        table, more = part(bench, pool)
        table.show()
        tables.append(table)
        verdicts += more
    return tables, verdicts


def main():
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(cpu_count()) as pool:
        parts = [against_peers, conditions, two_files, shapes]
        return conclude(run_parts(parts, Bench(Path(folder)), pool)[1])


if __name__ == "__main__":
    sys.exit(main())
