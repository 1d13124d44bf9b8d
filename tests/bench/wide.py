#!/usr/bin/env python3
"""The yardstick, its variations, and every other call. Fails if a cost outgrows its work."""
import argparse
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property, partial
from os import cpu_count
from pathlib import Path
from typing import NamedTuple

from compare import (SIX, Bench, against_peers, best_peers, conditions, run_parts, shapes,
                     speed_row)
from tables import Table, conclude
from yardstick import HEAP, build_snug, runner, table_in

# How much a cost for each item may grow in a heap 128 times as large, or a crowd of ten times.
GROWTH = 1.3
# The phases in which each call searches a list, and so may grow tenfold.
LINEAR = {"ranges": (0, 2), "tasks": (0, 2), "finalisers, of objects that then grow": (2,)}
IN_THE_MANUAL = ("peers", "conditions", "shapes", "variations")


class Setting(NamedTuple):
    board: str = "mps2-an385"
    heap: int = HEAP
    live: int = 50
    tasks: int = 1
    statics: int = 0
    unit: str = "cycles"


SETTINGS = {
    "Base": Setting(),
    "4 KiB": Setting(heap=4 << 10),
    "8 MiB": Setting(heap=8 << 20),
    "25%": Setting(live=25),
    "75%": Setting(live=75),
    "95%": Setting(live=95),
    "Statics": Setting(statics=32 << 10),
    "8 tasks": Setting(tasks=8),
    "M0": Setting("mps2-an385+m0", unit="instructions"),
    "RV32": Setting("virt", unit="instructions"),
}


class WideBench:
    def __init__(self, folder, commands, only, settings):
        self.folder, self.only, self.settings = folder, only, settings
        self.commands = {name: rest for name, *rest in map(str.split, commands)}

    @cached_property
    def yardstick(self):
        return Bench(self.folder)

    def tally(self, program, *parameters):
        """The figures of one run, or None if the heap ran out."""
        ram = 0x81000000 if "@virt" in program else 0x21000000
        command = [*self.commands[program], "-plugin", self.folder / "tally.so"]
        for index, value in enumerate(parameters):
            command += ["-device", f"loader,addr={ram + 4 * index},data={value},data-len=4"]
        done = subprocess.run(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                              stderr=subprocess.STDOUT, text=True, timeout=60)
        if done.returncode == runner.OUT_OF_MEMORY:
            return None
        if done.returncode:
            sys.exit(f"{program} {parameters}: status {done.returncode}: {done.stdout}")
        got = {name: int(value, 0) for name, value in re.findall(r"(\w+)=(\w+)", done.stdout)}
        count = got.get("objects", got["spans"])
        return got | {unit: got[unit] / count for unit in ("cycles", "instructions")}

    def call(self, index, setting):
        return self.tally(f"calls@{setting.board}", index, *setting[1:5])

    def chosen(self, source):
        return [(index, *row) for index, row in enumerate(table_in(source))
                if not self.only or any(word in " ".join(row) for word in self.only.split())]


def variations(wide, pool):
    bench, fastest = wide.yardstick, best_peers("cycles_per_object")
    cases = [(f"seed {seed}", bench.snug, {"seed": seed}) for seed in (2, 3, 4)]
    cases += [("ten times the data and heap", bench.snug, {"scale": 10}),
              ("`-O2 -flto`", build_snug(bench.folder, "-O2", "-flto", name="fast"), {})]
    rows = [["Change", *SIX, "Ratio"]]
    for label, image, options in cases:
        cycles, ratio = speed_row(bench, pool, image, fastest, **options)
        rows.append([label, *cycles, f"{ratio:.2f}" if ratio else ""])
    return Table("variations", "Cycles per object; the ratio is to the peers above", rows), []


def processors(wide, pool):
    def instructions(program, name):
        got = wide.tally(program, SIX.index(name), HEAP, 1, 1)
        wide.yardstick.check(got, name)
        return got and got["instructions"]

    rows = [["Instructions per object", *SIX]]
    for label, program in (("Cortex-M0: Snug", "snug@mps2-an385+m0+newlib"),
                           ("Cortex-M0: newlib", "libc@mps2-an385+m0+newlib"),
                           ("RV32: Snug", "snug@virt"), ("RV32: picolibc", "libc@virt")):
        rows.append([label, *pool.map(partial(instructions, program), SIX)])
    return Table("processors", "Where there is no cycle model", rows), []


def calls(whole, wide, pool):
    chosen = [(index, name) for index, name, *_, rhythm in wide.chosen("calls.c")
              if (rhythm == "ONE_EACH") == whole]
    runs = {(name, label): pool.submit(wide.call, index, setting)
            for index, name in chosen for label, setting in wide.settings.items()}
    rows, verdicts = [["Per live object" if whole else "Per call", *wide.settings]], []
    for _, name in chosen:
        got = {label: runs[name, label].result() for label in wide.settings}
        row = {label: got[label] and got[label][SETTINGS[label].unit] for label in got}
        rows.append([name, *row.values()])
        growth = row["8 MiB"] / row["Base"] if row["8 MiB"] else float("inf")
        verdicts.append((f"{name}: {growth:.2f} times the cost in 8 MiB (at most {GROWTH})",
                         growth <= GROWTH))
    return Table("whole heap" if whole else "calls",
                 "Cycles; instructions for M0 and RV32. The base is 64 KiB, half live, one task",
                 rows), verdicts


def crowds(wide, pool):
    phases = ["Add", "Collect", "Remove"]
    rows = [["Cycles for each of", "Few", *(f"{phase}{many}" for phase in phases
                                            for many in ("", ", ten times"))]]
    verdicts = []
    for index, name, _, _, few, _ in wide.chosen("crowds.c"):
        rows.append([name, int(few)])
        for phase, label in enumerate(phases):
            runs = pool.map(lambda count: wide.tally("crowds@mps2-an385", index, count, phase),
                            (int(few), 10 * int(few)))
            small, large = (got["cycles"] for got in runs)
            limit = GROWTH * (10 if phase in LINEAR.get(name, ()) else 1)
            rows[-1] += [small, large]
            verdicts.append((f"{name}, {label.lower()}: {large / small:.2f} times the cost for each"
                             f" of ten times as many (at most {limit})", large <= limit * small))
    return Table("crowds", "Crowds", rows), verdicts


def instruments(wide):
    """The plugin that knows of tasks agrees with the meter, and its runs repeat."""
    bench = wide.yardstick
    parameters = [0, HEAP, 1, 1]
    metered, tallied = (runner.emulate(bench.snug, parameters, plugin)
                        for plugin in (bench.meter, wide.folder / "tally.so"))
    first, second = (wide.call(0, SETTINGS["8 tasks"]) for _ in range(2))
    return [("both plugins count the same cycles", metered["heap_cycles"] == tallied["cycles"]),
            (f"eight tasks repeat exactly, with {first['preempted']} calls preempted",
             first == second and first["preempted"] > 0)]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="has tally.so, and takes the yardstick's images")
    parser.add_argument("commands", nargs="+", help="each a program's name, and how to run it")
    parser.add_argument("--only", help="only the calls and crowds that have one of these words")
    parser.add_argument("--docs", type=Path, help="the folder whose tables and plot to rewrite")
    parser.add_argument("--growth", action="store_true", help="only the runs that have verdicts")
    args = parser.parse_args()

    settings = {label: SETTINGS[label] for label in ("Base", "8 MiB")} if args.growth else SETTINGS
    wide = WideBench(args.folder, args.commands, args.only, settings)
    if not wide.chosen("calls.c") + wide.chosen("crowds.c"):
        sys.exit(f"no row of calls.c or crowds.c has any of: {args.only}")
    parts = [partial(calls, False), partial(calls, True), crowds]
    is_whole = not args.only and not args.growth
    if is_whole:
        parts[:0] = [*(lambda _, pool, part=part: part(wide.yardstick, pool)
                       for part in (against_peers, conditions, shapes)), variations, processors]
    with ThreadPoolExecutor(cpu_count()) as pool:
        tables, verdicts = run_parts(parts, wide, pool)
        if args.docs:
            from plot import draw  # only this needs matplotlib
            draw(wide.yardstick, pool, args.docs / "heap-size.svg")
            for table in tables:
                if table.name in IN_THE_MANUAL:
                    table.refresh(args.docs)
    return conclude(verdicts + (instruments(wide) if is_whole else []))


if __name__ == "__main__":
    sys.exit(main())
