"""Names from an ELF file. GDB reads it, so the report and the GDB commands name things alike."""

from __future__ import annotations

import json
import subprocess
from pathlib import Path

from .model import Heap, HeapError
from .names import Field

SYMBOLS = ("snug_heap", "snug_print_snapshot")
PAGE_BYTES = 4096


class Elf:
    def __init__(self, path: str, gdb: str) -> None:
        with open(path, "rb") as file:
            start = file.read(18)
        if not start.startswith(b"\x7fELF"):
            raise HeapError(f"{path} is not an ELF file")
        self.path, self.gdb = path, gdb
        self.relocatable = start[16:] == b"\x03\x00"  # ET_DYN

    def __call__(
        self, heap: Heap, statics: list[int], fields: list[Field]
    ) -> tuple[list[str], list[str]]:
        symbols = {name: heap.symbols.get(name, 0) for name in SYMBOLS}
        found, static_names, field_names = json.loads(
            self.ask({"symbols": symbols, "statics": statics, "fields": fields})
        )
        # A pointer to a Thumb function is odd.
        distances = {(symbols[name] & ~1) - ((found[name] or 0) & ~1) for name in SYMBOLS}
        distance = distances.pop()
        if distances or (distance % PAGE_BYTES if self.relocatable else distance):
            raise HeapError(
                f"{self.path} is not the program that printed the snapshot, or has no symbols; "
                "give the right file, or leave out --elf"
            )
        return static_names, field_names

    def ask(self, request: object) -> str:
        script = Path(__file__).resolve().parent.parent / "snug_gdb.py"
        command = [self.gdb, "-batch", "-nx", "-iex", "set auto-load off", "-x", str(script)]
        command += ["-ex", "python import heapview.dwarf; heapview.dwarf.answer()"]
        try:
            result = subprocess.run(
                [*command, f"--se={self.path}"],
                input=json.dumps(request),
                capture_output=True,
                encoding="utf-8",
                errors="replace",
                check=False,
            )
        except OSError as error:
            raise HeapError(
                f"cannot run {self.gdb} to read {self.path}: {error.strerror}. "
                "Name a GDB that has Python with --gdb, or leave out --elf"
            ) from None
        if result.returncode:
            raise HeapError(f"{self.gdb} cannot read {self.path}: {result.stderr.strip()}")
        return result.stdout.splitlines()[-1]
