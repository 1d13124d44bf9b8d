#!/usr/bin/env python3
"""Prints how an image uses flash and RAM, from the output of `nm` on standard input."""
import sys


def main() -> None:
    lines = (line.split() for line in sys.stdin)
    at = {fields[2]: int(fields[0], 16) for fields in lines if len(fields) == 3}
    data_bytes = at["__data_end__"] - at["__data_start__"]
    flash_bytes = at["__data_load__"] + data_bytes - at["__flash_start"]
    ram = {
        "main stack": at["__StackTop"] - at["__StackLimit"],
        "data": data_bytes,
        "bss": at["__bss_end__"] - at["__bss_start__"],
        "C library's heap": at["__snug_heap_start"] - at["__bss_end__"],
        "Snug's heap": at["__snug_heap_end"] - at["__snug_heap_start"],
    }
    print(f"flash: {flash_bytes} of {at['__flash_end'] - at['__flash_start']} bytes")
    print(f"RAM:   {sum(ram.values())} bytes:", ", ".join(f"{n} {b}" for n, b in ram.items()))


if __name__ == "__main__":
    main()
