#!/usr/bin/env python3
"""Modelled cycles per call for each case of calls.c, by heap size and by how much of it is live."""
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from os import cpu_count
from pathlib import Path

from yardstick import HERE, build_plugin, runner

CASES = ["snug_new", "snug_alloc", "pool cell", "snug_resize", "pin, unpin", "fixed, free",
         "weak, get", "events", "lists", "cursors", "32K statics"]
HEAPS = [(4, 50), (64, 25), (64, 50), (64, 75), (64, 95), (8192, 50)]  # KiB, percent live


def build(image):
    root = HERE.parent.parent
    sources = [path for path in root.glob("gc/*.c") if not path.stem.startswith("inspect")]
    subprocess.run(["arm-none-eabi-gcc", "-mcpu=cortex-m3", "-mthumb", "-O2", "-nostartfiles",
                    "-ffunction-sections", "-fdata-sections", "-Wl,--gc-sections",
                    "-Wl,--no-warn-rwx-segments", f"-T{HERE}/board.ld", f"-I{root}/gc",
                    f"-I{root}/arch", HERE / "board.c", HERE / "calls.c", *sources,
                    root / "arch/cortex-m/heap_port.c", root / "arch/linker_symbols.c",
                    root / "arch/whole_words.c", "-o", image], check=True)
    return image


def main():
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(cpu_count()) as pool:
        image = build(Path(folder) / "calls.elf")
        meter = build_plugin(Path(folder), "meter")
        print(f"{'':12}", *(f"{f'{kib}K {live}%':>10}" for kib, live in HEAPS))
        for case, name in enumerate(CASES):
            runs = pool.map(lambda heap: runner.emulate(image, [case, heap[0] << 10, 1, heap[1]],
                                                        meter), HEAPS)
            print(f"{name:12}", *(f"{got['heap_cycles'] / got['objects']:10.0f}" if got
                                  else f"{'no room':>10}" for got in runs), flush=True)


if __name__ == "__main__":
    main()
