#!/usr/bin/env python3
"""Usage: hot_spots.py WORKLOAD [FUNCTION]. Cycles per object by function or instruction."""
import re
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

from yardstick import build_plugin, build_snug, heap_for, runner


def main(workload, function=""):
    if workload not in runner.WORKLOADS:
        sys.exit(f"no workload {workload}; there are {', '.join(runner.WORKLOADS)}")
    with tempfile.TemporaryDirectory() as folder:
        image = build_snug(Path(folder))
        parameters = [runner.WORKLOADS.index(workload), heap_for(workload), 1, 1]
        figures = runner.emulate(image, parameters, build_plugin(Path(folder), "profile"))
        listing = subprocess.check_output(
            ["arm-none-eabi-objdump", "-d", "--no-show-raw-insn", image], text=True)

    spent = Counter()
    for name, cycles in figures.items():
        if site := re.fullmatch(r"at_([0-9a-f]+)_\d+", name):
            spent[int(site[1], 16)] += cycles / figures["objects"]
    totals = Counter()
    for name, body in re.findall(r"<([^>.]+)\S*>:\n(.*?)\n(?:\n|\Z)", listing, re.S):
        for address, text in re.findall(r"^ *([0-9a-f]+):\t(.*)", body, re.M):
            totals[name] += spent[int(address, 16)]
            if name == function:
                print(f"{spent[int(address, 16)]:7.2f}  {address}  {text}")
    for name, cycles in totals.most_common():
        if cycles >= 0.05 and function in ("", name):
            print(f"{cycles:7.1f}  {name}")


if __name__ == "__main__":
    main(*sys.argv[1:])
