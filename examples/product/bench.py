"""Usage: bench.py EMULATOR IMAGE...

Runs each build of the product, and prints a table of them. Sizes are against the first image.
"""

from __future__ import annotations

import re
import shlex
import subprocess
import sys
from pathlib import Path

USUAL_KIB = 64
TOO_LITTLE_KIB = 16
# A size is enough only if this many sizes above it are too.
MARGIN = 2
CPU_LIMIT = ["prlimit", "--cpu=30"]


def run(emulator: str, image: str, heap_kib: int) -> dict[str, int] | None:
    """The figures that a run prints, or None if it failed."""
    size = ["-device", f"loader,addr=0x21000000,data={heap_kib << 10},data-len=4"]
    result = subprocess.run([*CPU_LIMIT, *shlex.split(emulator), image, *size], text=True,
                            stdin=subprocess.DEVNULL, capture_output=True, errors="replace")
    figures = re.findall(r"^(.+): (\d+)$", result.stdout, re.MULTILINE)
    return None if result.returncode else {name: int(value) for name, value in figures}


def least_heap_kib(emulator: str, image: str) -> int:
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


def main(emulator: str, *images: str) -> None:
    first_flash, first_ram = flash_and_ram(images[0])
    print("| Build | Wake-up, us | More flash | More static RAM | Least heap | Largest block |")
    print("|---|--:|--:|--:|--:|--:|")
    for image in images:
        figures = run(emulator, image, USUAL_KIB) or sys.exit(f"{image} failed")
        flash, ram = flash_and_ram(image)
        print(f"| {Path(image).stem}",
              f"{figures['quickest wake-up, us']} to {figures['slowest wake-up, us']}",
              flash - first_flash, ram - first_ram, f"{least_heap_kib(emulator, image)} KiB",
              f"{figures['largest block'] / figures['free bytes']:.0%} |", sep=" | ", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
