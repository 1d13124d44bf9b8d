#!/usr/bin/env python3
"""Turns the snapshots in a serial log into one HTML page."""

from __future__ import annotations

import argparse
import gc
import os
import sys
from pathlib import Path

from heapview.elf import Elf
from heapview.model import Heap, HeapError
from heapview.page import render
from heapview.snapshot import Snapshot, read_log


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__,
        epilog="Snapshots are numbered from 1, through the logs in order. With neither option, "
        "the page shows the last sound snapshot and its growth since the first.",
    )
    parser.add_argument("logs", nargs="+", metavar="LOG", help="as a terminal saved it")
    parser.add_argument("-o", "--output", default="report.html", help="default: %(default)s")
    parser.add_argument("--elf", help="the program, for the names of variables and fields")
    parser.add_argument("--gdb", default="gdb-multiarch", help="reads --elf; default: %(default)s")
    parser.add_argument("--show", type=int, metavar="N", help="the snapshot to show")
    parser.add_argument("--since", type=int, metavar="N", help="the one to measure growth from")
    return parser.parse_args()


def choose(
    snapshots: list[Snapshot], show: int | None, since: int | None
) -> tuple[Heap, Heap | None]:
    for number in (show, since):
        if number is not None and not 1 <= number <= len(snapshots):
            raise HeapError(f"there is no snapshot {number}; the last is {len(snapshots)}")
    sound = [number for number, each in enumerate(snapshots, 1) if not each.fault]
    shown = show or sound[-1]
    if not since and sound and sound[0] < shown:
        since = sound[0]
    return snapshots[shown - 1].heap(), snapshots[since - 1].heap() if since else None


def report(arguments: argparse.Namespace) -> int:
    output = Path(arguments.output)
    for path in [*arguments.logs, arguments.elf]:
        if path and output.exists() and os.path.samefile(output, path):
            raise HeapError(f"the page would overwrite {path}; choose another --output")
    elf = Elf(arguments.elf, arguments.gdb) if arguments.elf else None
    snapshots = [snapshot for path in arguments.logs for snapshot in read_log(path)]
    if not snapshots:
        raise HeapError(
            f"no snapshot in {', '.join(arguments.logs)}; snug_print_snapshot prints one"
        )

    # A damaged snapshot is never passed over in silence, unless others were asked for.
    faults = [] if arguments.show else [each.message() for each in snapshots if each.fault]
    for fault in faults:
        print(f"snug_report: {fault}", file=sys.stderr)
    if len(faults) == len(snapshots):
        return 1
    heap, earlier = choose(snapshots, arguments.show, arguments.since)
    page = render(heap, earlier, elf, [f"A snapshot was left out: {fault}." for fault in faults])
    output.write_text(page, encoding="utf-8")
    print(f"wrote {output}" + (", without the damaged snapshots" if faults else ""))
    return 1 if faults else 0


def main() -> int:
    gc.disable()  # looking for cycles among millions of tuples only takes time
    try:
        return report(parse_arguments())
    except HeapError as error:
        print(f"snug_report: {error}", file=sys.stderr)
    except OSError as error:
        print(f"snug_report: {error.filename}: {error.strerror}", file=sys.stderr)
    return 1


if __name__ == "__main__":
    sys.exit(main())
