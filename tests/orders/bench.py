#!/usr/bin/env python3
"""Print the figures of the three orders, and fail if one misses its target."""
import argparse
import re
import subprocess
import sys
from pathlib import Path

from tables import Table, conclude  # in tests/bench

# As in bench.c.
FILL, REPLACE, PIN, FINALISE, COLLECT, SLIDE_AND_WALK, LINEARISE_AND_WALK = range(7)
POOLED, LIST, SPACED, WATCHED, FED, BYSTANDERS = 8, 16, 32, 64, 128, 256

KIB = 1024
SHAPES = {"tree": 0, "list": LIST}
HALF_DEAD_NODES = 2048
MIB_OF_NODES = KIB * KIB // 16
OBJECT_BYTES = 24

Figures = dict[str, int]
tables: list[Table] = []
verdicts: list[tuple[str, bool]] = []

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("image")
parser.add_argument("meter")
parser.add_argument("seed", type=int, nargs="?", default=1)
parser.add_argument("--docs", type=Path, help="the folder whose tables to rewrite")
args = parser.parse_args()


def measure(what: int, heap_bytes: int, nodes: int = 0, timed: bool = True) -> Figures:
    command = ["qemu-system-arm", "-M", "mps2-an385", "-nographic", "-semihosting",
               "-kernel", args.image, *(["-plugin", args.meter] if timed else [])]
    for index, value in enumerate([what, heap_bytes, args.seed, nodes]):
        command += ["-device", f"loader,addr={0x21000000 + 4 * index},data={value},data-len=4"]
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True,
                          timeout=300)
    if done.returncode:
        sys.exit(f"measurement {what} failed with status {done.returncode}: {done.stderr}")
    figures = re.findall(r"(\w+)=(\w+)", done.stdout + done.stderr)
    return {name: int(value, 16 if value.startswith("0x") else 10) for name, value in figures}


def heading(title: str, *columns: str) -> None:
    tables.append(Table(title.lower(), title, [["", *columns]]))


def row(title: str, *values: float, target: str = "", met: bool = True) -> None:
    tables[-1].rows.append([title, *(f"{value:.2f}" if value < 30 else value for value in values)])
    if target:
        verdicts.append((f"{tables[-1].title}; {title}: {target}", met))


def same_graph(first: Figures, second: Figures) -> None:
    if first["checksum"] != second["checksum"]:
        sys.exit("two orders left different graphs")


def pools() -> None:
    heading("Sliding and a pool", "Sliding", "Exact pool")
    plain, pooled, spaced = (each["bytes"] / each["nodes"] for each in (
        measure(FILL | way, 64 * KIB, timed=False) for way in (0, POOLED, POOLED | SPACED)))
    row("bytes for each node", plain, pooled, target="at most 17, or 21 with gaps",
        met=pooled <= 17 and spaced <= 21)
    for title, what, nodes, most in (
            ("cycles for `snug_new` with its collections, 100 nodes live", REPLACE, 100, 150),
            ("the same, 1,500 live", REPLACE, 1500, 650),
            ("cycles to pin and unpin", PIN, 1500, 1100),
            ("cycles to allocate a node and run its finaliser, 1,000 live", FINALISE, 1000, 3300)):
        plain, pooled = (each["heap_cycles"] / each["steps"] for each in (
            measure(what | way, 64 * KIB, nodes) for way in (0, POOLED)))
        row(title, plain, pooled, target=f"at most {most:,}", met=max(plain, pooled) <= most)
    small, large = (collection_cycles(nodes) for nodes in (HALF_DEAD_NODES, 10 * HALF_DEAD_NODES))
    row("cycles of `snug_collect` for each survivor, half dead", *small,
        target="within 1.25x at ten times the size", met=large[1] <= 1.25 * small[1])


def bystanders() -> None:
    heading("Cycles for an ordinary `snug_new`", "Alone", "With these features in use")
    for nodes in (100, 1000):
        alone, beside = (each["heap_cycles"] / each["steps"] for each in (
            measure(REPLACE | way, 64 * KIB, nodes) for way in (0, BYSTANDERS)))
        row(f"{nodes:,} nodes live", alone, beside, target="at most 10% more",
            met=beside <= 1.1 * alone)


def collection_cycles(nodes: int) -> list[float]:
    both = [measure(COLLECT | way, nodes * 64, nodes) for way in (0, POOLED)]
    same_graph(*both)
    return [each["heap_cycles"] / nodes for each in both]


def heap_for(nodes: int, free_share: float) -> int:
    return int(nodes * OBJECT_BYTES * (1 + free_share) * 1.04)


def misses() -> None:
    heading("Cache misses for each node", "After sliding", "After linearising", "Times fewer")
    for name, shape in SHAPES.items():
        slid, placed = (measure(action | shape, heap_for(MIB_OF_NODES, 0.25), MIB_OF_NODES, False)
                        for action in (SLIDE_AND_WALK, LINEARISE_AND_WALK))
        same_graph(slid, placed)
        for line in (64, 32):
            before, after = (each[f"misses_{line}"] / MIB_OF_NODES for each in (slid, placed))
            row(f"{name}, {line}-byte lines", before, after, before / after,
                target="at least 2" if line == 64 else "", met=line != 64 or before >= 2 * after)


def linearising_cycles() -> None:
    sizes = (MIB_OF_NODES // 100, MIB_OF_NODES // 10)
    heading("Cycles to linearise, for each node", *(f"{nodes:,} nodes" for nodes in sizes))
    for name, shape, free_share in (("tree", 0, 1.1), ("list", LIST, 1.1), ("tree", 0, 0.3)):
        runs = [measure(LINEARISE_AND_WALK | shape, heap_for(nodes, free_share), nodes)
                for nodes in sizes]
        cycles = [each["heap_cycles"] / nodes for each, nodes in zip(runs, sizes)]
        row(f"{name}, {free_share:.0%} as much free, rounds: {runs[-1]['rounds']}", *cycles,
            target="complete, within 1.25x",
            met=all(each["complete"] for each in runs) and cycles[-1] <= 1.25 * cycles[0])


def watchdog() -> None:
    heading("Most cycles between watchdog feeds", "Cycles")
    for title, what in (("a pool", COLLECT | POOLED),
                        ("weak references and finalisers", COLLECT | POOLED | WATCHED),
                        ("linearising", LINEARISE_AND_WALK | WATCHED)):
        longest = measure(what | FED, 256 * KIB, HALF_DEAD_NODES)["worst_call"]
        row(title, longest, target="at most 2,000", met=longest <= 2000)


def main() -> None:
    pools()
    bystanders()
    misses()
    linearising_cycles()
    watchdog()
    print("Cycles are modelled, for a Cortex-M3")
    for table in tables:
        table.show()
    if args.docs:
        tables[0].refresh(args.docs)
    sys.exit(conclude(verdicts))


if __name__ == "__main__":
    main()
