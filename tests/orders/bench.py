#!/usr/bin/env python3
"""Print the figures of the three orders, and fail if one misses its target.

Usage: bench.py IMAGE METER [SEED]
"""
import re
import subprocess
import sys

# As in bench.c.
FILL, ALLOCATE, COLLECT, AFTER_MARKING, SLIDE_AND_WALK, LINEARISE_AND_WALK = range(6)
POOLED, LIST, GARBAGE_BELOW, WATCHED, FED = 8, 16, 32, 64, 128

KIB = 1024
SHAPES = {"tree": 0, "list": LIST}
HALF_DEAD_NODES = 2048
MIB_OF_NODES = KIB * KIB // 16
OBJECT_BYTES = 24

Figures = dict[str, int]
missed: list[str] = []


def measure(what: int, heap_bytes: int, nodes: int = 0, timed: bool = True) -> Figures:
    image, meter, *seed = sys.argv[1:]
    command = ["qemu-system-arm", "-M", "mps2-an385", "-nographic", "-semihosting",
               "-kernel", image, *(["-plugin", meter] if timed else [])]
    for index, value in enumerate([what, heap_bytes, int(seed[0]) if seed else 1, nodes]):
        command += ["-device", f"loader,addr={0x21000000 + 4 * index},data={value},data-len=4"]
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True,
                          timeout=300)
    if done.returncode:
        sys.exit(f"measurement {what} failed with status {done.returncode}: {done.stderr}")
    return {name: int(value) for name, value in re.findall(r"(\w+)=(\d+)", done.stderr)}


def heading(title: str, *columns: str) -> None:
    print(f"\n{title:46}" + "".join(f"{column:>12}" for column in columns))


def row(title: str, *values: float, target: str = "", met: bool = True) -> None:
    verdict = f"  {'met' if met else 'MISSED'}: {target}" if target else ""
    print(f"{title:46}" + "".join(f"{value:12.2f}" for value in values) + verdict, flush=True)
    if not met:
        missed.append(title)


def same_graph(first: Figures, second: Figures) -> None:
    if first["checksum"] != second["checksum"]:
        sys.exit("two orders left different graphs")


def space() -> None:
    heading("Bytes for a 16-byte struct", "sliding", "pool")
    full = [measure(FILL | way, 64 * KIB, timed=False) for way in (0, POOLED)]
    plain, pooled = (each["bytes"] / each["nodes"] for each in full)
    row("a full 64 KiB heap", plain, pooled, target="at most 16.5", met=pooled <= 16.5)
    for nodes in (100, 1000, 10000):
        plain, pooled = (measure(COLLECT | way, KIB * KIB, nodes, timed=False)["bytes"] / nodes
                         for way in (0, POOLED))
        row(f"{nodes:,} survivors of {2 * nodes:,}", plain, pooled,
            target="at most 16.5" if nodes > 100 else "", met=nodes == 100 or pooled <= 16.5)


def half_dead(title: str, what: int, nodes: int = HALF_DEAD_NODES, judged: bool = False) -> None:
    both = [measure(what | way, nodes * 64, nodes) for way in (0, POOLED)]
    same_graph(*both)
    plain, pooled = (each["heap_cycles"] / nodes for each in both)
    row(title, plain, pooled, pooled / plain, target="at most 0.5" if judged else "",
        met=not judged or pooled <= plain / 2)


def pool_cycles() -> None:
    heading("Modelled cycles for each survivor, half dead", "sliding", "pool", "ratio")
    for name, shape in SHAPES.items():
        half_dead(f"after marking, {name}", AFTER_MARKING | shape, judged=True)
    half_dead("after marking, tree, ten times as large", AFTER_MARKING, 10 * HALF_DEAD_NODES, True)
    half_dead("after marking, tree, slabs slide too", AFTER_MARKING | GARBAGE_BELOW)
    half_dead("whole collection, tree", COLLECT)
    count = 100000
    plain, pooled = (measure(ALLOCATE | way, 64 * KIB, count)["heap_cycles"] / count
                     for way in (0, POOLED))
    row("snug_new, all garbage, for each call", plain, pooled, pooled / plain)


def heap_for(nodes: int, free_share: float) -> int:
    return int(nodes * OBJECT_BYTES * (1 + free_share) * 1.02)


def misses() -> None:
    heading("Misses for each node, 1 MiB of nodes", "sliding", "linearised", "times fewer")
    for name, shape in SHAPES.items():
        slid, placed = (measure(action | shape, heap_for(MIB_OF_NODES, 0.25), MIB_OF_NODES, False)
                        for action in (SLIDE_AND_WALK, LINEARISE_AND_WALK))
        same_graph(slid, placed)
        for line in (64, 32):
            before, after = (each[f"misses_{line}"] / MIB_OF_NODES for each in (slid, placed))
            row(f"{name}, {line}-byte lines", before, after, before / after,
                target="at least 2" if line == 64 else "", met=line != 64 or before >= 2 * after)


def linearising_cycles() -> None:
    sizes = (MIB_OF_NODES // 100, MIB_OF_NODES // 10, MIB_OF_NODES)
    heading("Modelled cycles for each node to linearise", *(f"{nodes:,}" for nodes in sizes))
    for name, shape, free_share in (("tree", 0, 1.1), ("list", LIST, 1.1), ("tree", 0, 0.3)):
        runs = [measure(LINEARISE_AND_WALK | shape, heap_for(nodes, free_share), nodes)
                for nodes in sizes]
        cycles = [each["heap_cycles"] / nodes for each, nodes in zip(runs, sizes)]
        row(f"{name}, {free_share:.0%} as much free, rounds: {runs[-1]['rounds']}", *cycles,
            target="complete, within 1.25x",
            met=all(each["complete"] for each in runs) and cycles[-1] <= 1.25 * cycles[0])


def watchdog() -> None:
    heading("Most modelled cycles between watchdog feeds")
    for title, what in (("a pool", COLLECT | POOLED | GARBAGE_BELOW),
                        ("weak references and finalisers", COLLECT | POOLED | WATCHED),
                        ("linearising", LINEARISE_AND_WALK | WATCHED)):
        longest = measure(what | FED, 256 * KIB, HALF_DEAD_NODES)["worst_call"]
        row(title, longest, target="at most 2,000", met=longest <= 2000)


def main() -> None:
    if len(sys.argv) not in (3, 4):
        sys.exit(__doc__)
    space()
    pool_cycles()
    misses()
    linearising_cycles()
    watchdog()
    if missed:
        sys.exit("\nMissed: " + "; ".join(missed))


if __name__ == "__main__":
    main()
