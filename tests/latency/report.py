#!/usr/bin/env python3
"""Runs the latency programs under the stopwatch, prints each figure, and fails on a miss.

Usage: report.py PAGE COMMAND...   The pause formula is read from PAGE, so the two cannot differ.
"""
import re
import shlex
import subprocess
import sys
from pathlib import Path

HEAPS = {65536: "64 KiB", 1048576: "1 MiB"}
CALIBRATION = {"worst": 42, "masked": 41}
TERMS = {"objects": "objects", "pointers": "pointers", "inner pointers": "inner", "pins": "pins",
         "scanned words": "scanned", "live bytes": "live", "heap bytes": "heap"}
LOOSEST_FORMULA = 0.5  # some heap must come this close to the bound


def measure(command):
    """One record for each report: the program's line and the stopwatch's, joined."""
    done = subprocess.run(shlex.split(command), stdin=subprocess.DEVNULL, capture_output=True,
                          text=True, timeout=300, check=False)
    names = re.findall(r"^figure=.*", done.stdout, re.MULTILINE)
    values = re.findall(r"^worst=.*", done.stderr, re.MULTILINE)
    if done.returncode or not names or len(names) != len(values):
        sys.exit(f"{command}\nended with status {done.returncode}:\n{done.stdout}{done.stderr}")
    return [{key: int(value) if value.isdigit() else value
             for key, value in re.findall(r"(\w+)=(\S+)", f"{name} {value}")}
            for name, value in zip(names, values)]


def read_formula(page):
    text = re.search(r"pause <= (.*?)\n\n", page.read_text(), re.DOTALL)[1]
    return {TERMS[name.strip()]: float(factor)
            for factor, name in re.findall(r"([\d.]+) \* ([a-z ]+)", text)}


def bound(formula, record):
    return sum(factor * record[key] for key, factor in formula.items())


class Table:
    def __init__(self, records):
        self.records = records
        self.misses = []
        print(f"{'Modelled Cortex-M3 cycles':52}", *(f"{name:>11}" for name in HEAPS.values()),
              f"{'limit':>7}")

    def chosen(self, heap, figure, detail=None):
        found = [r for r in self.records if r["heap"] == heap and r["figure"] == figure
                 and detail in (None, r["detail"])]
        if not found or not all(r["spans"] for r in found):
            sys.exit(f"{figure} was not measured: {found}")
        return found

    def worst(self, heap, figure, detail=None):
        record = max(self.chosen(heap, figure, detail), key=lambda r: r["worst"])
        return record["worst"], f"{record['detail']}, mostly in {record['worst_in']}"

    def row(self, title, value_for, limit=None):
        """`value_for(heap)` gives a value and where it arose."""
        values = [value_for(heap) for heap in HEAPS]
        value, where = max(values)
        missed = limit is not None and value > limit
        print(f"{title:52}", *(f"{v:>11,}" for v, _ in values),
              f"{limit:>7,}" if limit else "", f"MISSED in {where}" if missed else "")
        if missed:
            self.misses.append(title)

    def figure(self, title, figure, detail=None, limit=None):
        self.row(title, lambda heap: self.worst(heap, figure, detail), limit)


def print_contracts(table):
    def masked(heap):
        return max((r["masked"], r["masked_in"]) for r in table.records
                   if r["heap"] == heap and r["figure"] != "calibration")

    def wake_percent(heap):
        busy, quiet = (table.worst(heap, "wake", state)[0] for state in ("collecting", "quiet"))
        return -(-100 * busy // quiet), "wake"

    table.row("Interrupts masked by the heap or the kernel", masked, 40)
    table.figure("Taking a buffer from a reserve", "reserve", limit=60)
    table.figure("Real-time wake-up, no collection", "wake", "quiet")
    table.figure("Real-time wake-up, during a collection", "wake", "collecting")
    table.row("  as a percentage of the first", wake_percent, 110)
    table.figure("Real-time wake-up, past 10 more urgent tasks", "wake", "crowd")
    table.figure("Allocation that never collects", "try", limit=120)
    table.figure("Ordinary wake-up, during idle marking", "give_way", limit=2000)
    table.figure("Between calls of the watchdog hook", "watchdog", limit=2000)
    table.figure("Idle call with nothing to gain", "idle_rest")
    for kind in ("sweep", "slide"):
        table.figure(f"Idle {kind} of the typical heap", "idle_step", kind)
        table.figure("  of which cannot give way", "idle_span", kind)


def print_pauses(table, formula):
    def share(record):
        return record["worst"] / bound(formula, record)

    def closest(heap):
        record = max(table.chosen(heap, "pause"), key=share)
        return int(100 * share(record)) + 1, record["detail"]

    for record in table.chosen(min(HEAPS), "pause"):
        table.figure(f"Longest pause: {record['detail']}", "pause", record["detail"])
    table.row("  the closest, as a percentage of the formula", closest, 100)
    if min(closest(heap)[0] for heap in HEAPS) < 100 * LOOSEST_FORMULA:
        table.misses.append("the formula is far above every pause")


def main():
    page, *commands = sys.argv[1:]
    table = Table([record for command in commands for record in measure(command)])
    for heap in HEAPS:
        if not CALIBRATION.items() <= table.chosen(heap, "calibration")[0].items():
            sys.exit("The stopwatch mistimes a loop of known length.")
    if not all(record["masked"] for record in table.records if record["figure"] == "wake"):
        sys.exit("The stopwatch has lost track of the interrupt mask.")
    print_contracts(table)
    print_pauses(table, read_formula(Path(page)))
    for title in table.misses:
        print("Missed:", title.strip())
    return 1 if table.misses else 0


if __name__ == "__main__":
    sys.exit(main())
