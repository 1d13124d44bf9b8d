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
from yardstick import HERE, build_plugin, build_snug, heap_for, runner

SIX = runner.WORKLOADS[:6]
FLOOR_SPEED, FLOOR_MEMORY, CEILING_TREE, CEILING_COMB = 2.0, 1.07, 260, 1.5


def peers():
    with open(HERE / "peers.tsv", newline="") as file:
        return list(csv.DictReader(file, delimiter="\t"))


def best_peers(column):
    rows = [row for row in peers() if row[column][0].isdigit()]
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
    # The shortest of the other collector's worst calls.
    peer_pause = min(int(row["worst_call"]) for row in peers()
                     if row["peer"] == "micropython" and row["worst_call"].isdigit())
    rows = [["Workload", "Snug", "newlib", "Fastest peer", "Ratio", "Worst call", "Snug's heap",
             "Smallest peer", "Ratio"]]
    for name, (snug, newlib, heap) in zip(SIX, pool.map(bench.row, SIX)):
        speed.append(fastest[name][0] / snug["cycles"])
        memory.append(smallest[name][0] / heap)
        pauses.append(snug["worst_call"])
        rows.append([name, f"{snug['cycles']:.1f}", f"{newlib['cycles']:.1f}",
                     "{1} {0:.1f}".format(*fastest[name]), f"{speed[-1]:.2f}", snug["worst_call"],
                     heap, "{1} {0:,.0f}".format(*smallest[name]), f"{memory[-1]:.3f}"])
    speed, memory = geometric_mean(speed), geometric_mean(memory)
    rows.append(["geometric mean", "", "", "", f"{speed:.2f}", "", "", "", f"{memory:.3f}"])
    return Table("peers", "Cycles per object, and the smallest heap in bytes", rows), [
        (f"{speed:.2f} times the best peers' speed (at least {FLOOR_SPEED})", speed >= FLOOR_SPEED),
        (f"{memory:.3f} times less memory (at least {FLOOR_MEMORY})", memory >= FLOOR_MEMORY),
        (f"no call takes over {max(pauses)} cycles (at most {peer_pause // 2}, half MicroPython's)",
         max(pauses) <= peer_pause // 2)]


def shapes(bench, pool):
    counting = build_snug(bench.folder, "-DREPORT_RESCANS", name="counting")
    rows = [["One collection and slide", "Cycles per live object", "Rescans"]]
    for label, name, scale in (("tree", "collect_tree", 1), ("comb", "collect_comb", 1),
                               ("comb, ten times the size", "collect_comb", 10)):
        rows.append([label, bench.run(bench.snug, name, scale=scale)["cycles"],
                     bench.run(counting, name, scale=scale, metered=False)["rescans"]])
    tree, *combs = (row[1] for row in rows[1:])
    comb = max(combs) / tree
    return Table("shapes", "Shapes", rows), [
        (f"the tree in {tree:.0f} cycles an object (at most {CEILING_TREE})", tree <= CEILING_TREE),
        (f"the comb in {comb:.2f} times that (at most {CEILING_COMB})", comb <= CEILING_COMB)]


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
        return conclude(run_parts([against_peers, shapes], Bench(Path(folder)), pool)[1])


if __name__ == "__main__":
    sys.exit(main())
