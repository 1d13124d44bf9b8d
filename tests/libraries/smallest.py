"""Usage: smallest.py EMULATOR IMAGE...

Prints the smallest heap, in KiB, with which each image passes, as do the three sizes above it.
"""
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

AMPLE_KIB = 256
MARGIN = 3
# A heap so tight that a run takes this much processor time does not count as enough.
LIMIT = ["prlimit", "--cpu=20"]


@cache
def passes(image, kib):
    size = ["-device", f"loader,addr=0x21000000,data={kib << 10},data-len=4"]
    return subprocess.run([*LIMIT, *shlex.split(sys.argv[1]), image, *size],
                          stdin=subprocess.DEVNULL, capture_output=True).returncode == 0


def smallest(image):
    low, high = 0, AMPLE_KIB
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (low, middle) if passes(image, middle) else (middle, high)
    while not all(passes(image, kib) for kib in range(high, high + MARGIN + 1)):
        high += 1
        if high > AMPLE_KIB:
            sys.exit(f"{image} fails in a heap of {AMPLE_KIB} KiB")
    return f"{Path(image).stem:20} {high:4} KiB"


if __name__ == "__main__":
    with ThreadPoolExecutor(2) as pool:
        for line in pool.map(smallest, sys.argv[2:]):
            print(line, flush=True)
