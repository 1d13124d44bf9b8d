"""Usage: bench.py EMULATOR IMAGE...

Runs each build of the product, and prints a table of them. Sizes are against the first image. Fails
if a build loses data, or wakes its control task much later than the first does.
"""

from __future__ import annotations

import os
import re
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from pathlib import Path

USUAL_KIB = 64
TOO_LITTLE_KIB = 32
# Where the last pinned objects lie is chance, so the largest block is tried in several heaps.
ROOMY_KIB = range(USUAL_KIB - 4, USUAL_KIB + 1)
MOST_EXTRA_DELAY_US = 10
# A size is enough only if this many sizes above it are too.
MARGIN = 2
CPU_LIMIT = ["prlimit", "--cpu=30"]


@cache
def run(emulator: str, image: str, heap_kib: int) -> dict[str, int] | None:
    """The figures that a run prints, or None if it failed."""
    size = ["-device", f"loader,addr=0x21000000,data={heap_kib << 10},data-len=4"]
    result = subprocess.run([*CPU_LIMIT, *shlex.split(emulator), image, *size], text=True,
                            stdin=subprocess.DEVNULL, capture_output=True, errors="replace")
    figures = re.findall(r"^(.+): (\d+)$", result.stdout, re.MULTILINE)
    return None if result.returncode else {name: int(value) for name, value in figures}


def least_heap_kib(emulator: str, image: str) -> int:
    if run(emulator, image, TOO_LITTLE_KIB):
        sys.exit(f"{image} now runs in {TOO_LITTLE_KIB} KiB: lower TOO_LITTLE_KIB")
    fails, passes = TOO_LITTLE_KIB, USUAL_KIB
    while passes - fails > 1:
        middle = (fails + passes) // 2
        fails, passes = (fails, middle) if run(emulator, image, middle) else (middle, passes)
    size = passes + 1
    while size <= min(passes + MARGIN, USUAL_KIB):
        passes = passes if run(emulator, image, size) else size + 1
        size += 1
    return passes


def flash_and_ram(image: str) -> tuple[int, int]:
    report = subprocess.check_output(["arm-none-eabi-size", image], text=True)
    text, data, bss = map(int, report.splitlines()[1].split()[:3])
    return text + data, data + bss


def measure(emulator: str, image: str) -> tuple[int, int, list[float]]:
    """The longest delay, the least heap, and the largest block's share in each roomy heap."""
    runs = [run(emulator, image, size) or sys.exit(f"{image} failed in {size} KiB")
            for size in ROOMY_KIB]
    return (max(figures["slowest wake-up, us"] for figures in runs),
            least_heap_kib(emulator, image),
            [figures["largest block"] / figures["free bytes"] for figures in runs])


def main(emulator: str, *images: str) -> None:
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        results = list(pool.map(partial(measure, emulator), images))
    first_flash, first_ram = flash_and_ram(images[0])
    print("| Build | Delay, us | More flash | More static RAM | Least heap | Largest block |")
    print("|---|--:|--:|--:|--:|--:|")
    for image, (delay, least_kib, shares) in zip(images, results):
        flash, ram = flash_and_ram(image)
        print(f"| {Path(image).stem}", delay, flash - first_flash, ram - first_ram,
              f"{least_kib} KiB", f"{min(shares):.0%} to {max(shares):.0%} |", sep=" | ")
    delays = [delay for delay, _, _ in results]
    if max(delays) > delays[0] + MOST_EXTRA_DELAY_US:
        sys.exit(f"The control task wakes more than {MOST_EXTRA_DELAY_US} us later on Snug's heap")


if __name__ == "__main__":
    main(*sys.argv[1:])
