"""Usage: replay.py EMULATOR COMPILER_FLAGS IMAGE...

Records each image's calls to the heap, and repeats them on Snug's malloc, newlib's and
newlib-nano's. Fails if Snug needs much more time or memory than newlib.
"""
import re
import shlex
import struct
import subprocess
import sys
import tempfile
from pathlib import Path

from measure import RUN, Bench

REPLAYER = Path(__file__).resolve().with_suffix(".c")
SLOT_BITS = 13
AMPLE_HEAP = 256 << 10
MOST_TIME, MOST_MEMORY = 1.2, 1.08  # times newlib's


def record(image):
    """The events that replay.c reads."""
    output = subprocess.run([*shlex.split(sys.argv[1]), image], stdin=subprocess.DEVNULL,
                            capture_output=True, text=True, check=True, timeout=300).stdout
    slots, unused, events = {}, list(range(1 << SLOT_BITS)), []
    for line in re.findall(r"^@ (\w+) (\w+) (\w+)$", output, re.M):
        old, new, size = (int(number, 16) for number in line)
        slot = slots.pop(old) if old else unused.pop()
        if new:
            slots[new] = slot
        else:
            unused.append(slot)
        events.append((size + 1 if new else 0) << SLOT_BITS | slot)
    return struct.pack(f"<{len(events)}I", *events)


def replay(bench, image):
    """The cycles for each allocation with its free, the worst call, and the smallest heap."""
    got = bench.run(image, 0, AMPLE_HEAP)
    smallest = RUN["smallest_heap"](lambda heap: RUN["emulate"](image, [0, heap, 1, 1]), 512)
    return got["heap_cycles"] // got["allocations"], got["worst_call"], smallest


def main():
    missed = []
    print(f"{'Trace':8}{'Heap':13}{'Calls':>9}{'Cycles':>9}{'Worst':>9}{'Smallest':>9}")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        bench = Bench(folder, shlex.split(sys.argv[2]))
        (folder / "trace.s").write_text(
            '.section .rodata\n.balign 4\n.globl trace, trace_end\n'
            f'trace: .incbin "{folder}/trace"\ntrace_end:\n')
        sources = [REPLAYER, folder / "trace.s"]
        for image in sys.argv[3:]:
            library, figures = Path(image).stem.split("_")[0], {}
            calls = (folder / "trace").write_bytes(record(image)) // 4
            for heap, replayer in (
                    ("Snug", bench.link(*sources)),
                    ("newlib", bench.link_peer("newlib", sources, [])),
                    ("newlib-nano", bench.link_peer("nano", sources, ["--specs=nano.specs"]))):
                figures[heap] = replay(bench, replayer)
                print(f"{library:8}{heap:13}", *(f"{n:8,}" for n in (calls, *figures[heap])))
            (cycles, _, size), (peer_cycles, _, peer_size) = figures["Snug"], figures["newlib"]
            if cycles > MOST_TIME * peer_cycles or size > MOST_MEMORY * peer_size:
                missed.append(library)
    return f"past a limit: {', '.join(missed)}" if missed else 0


if __name__ == "__main__":
    sys.exit(main())
