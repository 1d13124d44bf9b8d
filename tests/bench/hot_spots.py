#!/usr/bin/env python3
"""Cycles per object or call, by function or instruction."""
import argparse
import re
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

from yardstick import HEAP, build_plugin, build_snug, heap_for, runner, table_in


def index_of(name, names):
    if name not in names:
        sys.exit(f"there is no {name}. Choose from: {', '.join(dict.fromkeys(names))}")
    return names.index(name)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--function", default="", help="list its instructions")
    parser.add_argument("--image", help="of calls.c, to profile one of its steps")
    parser.add_argument("name", help="a workload, or a step")
    args = parser.parse_args()

    with tempfile.TemporaryDirectory() as folder:
        if args.image:
            parameters = [index_of(args.name, [row[1] for row in table_in("calls.c")]), HEAP, 50, 1]
        else:
            parameters = [index_of(args.name, runner.WORKLOADS), heap_for(args.name), 1, 1]
        image = args.image or build_snug(Path(folder))
        figures = runner.emulate(image, parameters, build_plugin(Path(folder), "profile"))
        listing = subprocess.check_output(
            ["arm-none-eabi-objdump", "-d", "--no-show-raw-insn", image], text=True)

    spent = Counter()
    for name, cycles in figures.items():
        if site := re.fullmatch(r"at_([0-9a-f]+)_\d+", name):
            spent[int(site[1], 16)] += cycles / figures.get("objects", figures["spans"])
    totals = Counter()
    for name, body in re.findall(r"<([^>.]+)\S*>:\n(.*?)\n(?:\n|\Z)", listing, re.S):
        for address, text in re.findall(r"^ *([0-9a-f]+):\t(.*)", body, re.M):
            totals[name] += spent[int(address, 16)]
            if name == args.function:
                print(f"{spent[int(address, 16)]:7.2f}  {address}  {text}")
    for name, cycles in totals.most_common():
        if cycles >= 0.05 and args.function in ("", name):
            print(f"{cycles:7.1f}  {name}")


if __name__ == "__main__":
    main()
