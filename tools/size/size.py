"""Prints the flash, static RAM and worst-case stack of each part of Snug; see size.mk."""

import argparse
import re
import shlex
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

from callgraph import tool, worst_stack

CORE = {"snug_init", "snug_bytes", "snug_allocate", "snug_collect"}
CORE_NAME = "init, allocation, collection"
CORE_LIMITS = (12900, 384, 640)  # of flash, RAM and stack
ALL_NAME = "all that has a bound on stack"
# The calls of these have no bound by type: inspection's visitors share the marker's types, and a
# scheduler calls back into the heap.
UNBOUNDED = ("gc/snug_inspect.h", "gc/snug_scheduler.h", "kernel/snug_kernel.h")


class Cost(NamedTuple):
    flash_bytes: int
    ram_bytes: int
    stack_bytes: int
    chain: list[str]


def measure(link: list[str], image: Path, entries: set[str], with_stack: bool) -> Cost:
    """Links only what `entries` need."""
    link_map = image.with_suffix(".map")
    roots = [f"-Wl,--require-defined={name}" for name in sorted(entries)]
    subprocess.run([*link, *roots, f"-Wl,-Map={link_map}", "-o", image], check=True)
    sizes = re.findall(r"^\.(text|rodata|data|bss) +(\d+)", tool("size", "-A", image), re.M)
    flash_bytes = sum(int(size) for section, size in sizes if section != "bss")
    ram_bytes = sum(int(size) for section, size in sizes if section in ("data", "bss"))
    return Cost(flash_bytes, ram_bytes, *(worst_stack(image, link_map) if with_stack else (0, [])))


def find_parts(headers: list[Path], objects: list[str]) -> dict[str, set[str]]:
    """A part is a public header, with every function that it or its macros call for."""
    defined = set(re.findall(r" [TW] (\w+)$", tool("nm", *objects), re.M))
    parts = {}
    for header in headers:
        code = re.sub(r"/\*.*?\*/", "", header.read_text(), flags=re.S)
        parts[str(header)] = set(re.findall(r"(\w+)\(", code)) & defined
    parts["gc/snug.h"].add("snug_visit_fields")
    parts["gc/snug_pool.h"].add("snug_new_cell")
    parts["kernel/snug_kernel.h"].remove("snug_kernel_use_slices")
    # Slices refuse several of the others.
    parts[ALL_NAME] = {entry for name, entries in parts.items() for entry in entries
                       if name not in (*UNBOUNDED, "gc/snug_slices.h")}
    parts["arch/whole_words.c"] = {"memcpy", "memmove", "memset"}
    return {CORE_NAME: CORE} | {name: entries for name, entries in parts.items() if entries}


def check_painting(command: str, costs: dict[str, Cost]) -> bool:
    output = subprocess.run(shlex.split(command), check=True, capture_output=True, text=True,
                            stdin=subprocess.DEVNULL, timeout=60).stdout
    painted = dict(re.findall(r"^painted (\w+) (\d+)", output, re.M))
    within = True
    for run, name in (("core", CORE_NAME), ("extended", ALL_NAME)):
        used_bytes, bound_bytes = int(painted[run]), costs[name].stack_bytes
        print(f"Painting found {used_bytes} of the {bound_bytes} bytes of stack for: {name}")
        within &= used_bytes <= bound_bytes
    return within


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--link", required=True, help="the linker's command")
    parser.add_argument("--image", required=True, type=Path, help="where to link each part")
    parser.add_argument("--paint", required=True, help="the command that paints the stack")
    parser.add_argument("--headers", required=True, type=Path, nargs="+")
    parser.add_argument("--objects", required=True, nargs="+")
    parser.add_argument("--verbose", action="store_true", help="show the deepest calls")
    options = parser.parse_args()

    link = shlex.split(options.link) + options.objects + ["-lgcc"]
    costs: dict[str, Cost] = {}
    print("Bytes on Cortex-M3 at -Os. Flash and RAM after the first row are added to it.")
    print(f"{'Part':32}{'Flash':>8}{'RAM':>8}{'Stack':>8}")
    for name, entries in find_parts(options.headers, options.objects).items():
        cost = costs[name] = measure(link, options.image, entries | CORE, name not in UNBOUNDED)
        core = Cost(0, 0, 0, []) if name == CORE_NAME else costs[CORE_NAME]
        print(f"{name:32}{cost.flash_bytes - core.flash_bytes:8}"
              f"{cost.ram_bytes - core.ram_bytes:8}{cost.stack_bytes or '-':>8}", flush=True)
        if options.verbose:
            print("    " + " > ".join(cost.chain))
        if options.verbose and name == CORE_NAME:
            print(tool("nm", "--size-sort", "--radix=d", options.image))
    core = costs[CORE_NAME]
    small = all(cost <= limit for cost, limit in zip(core[:3], CORE_LIMITS))
    print(f"The first row {'keeps to' if small else 'EXCEEDS'} its limits of {CORE_LIMITS}")
    return not (check_painting(options.paint, costs) and small)


if __name__ == "__main__":
    sys.exit(main())
