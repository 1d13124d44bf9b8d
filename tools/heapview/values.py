"""Reading a target's variables and memory. Runs inside GDB."""

from __future__ import annotations

from array import array
from collections.abc import Iterator, Sequence

import gdb

from .model import HeapError

MAX_NAME_BYTES = 200


def evaluate(expression: str) -> gdb.Value:
    return gdb.parse_and_eval(expression)


def exists(expression: str) -> bool:
    try:
        gdb.execute(f"whatis {expression}", to_string=True)
    except gdb.error:
        return False
    return True


def number(value: gdb.Value) -> int:
    return int(value) % (1 << 8 * int(value.type.sizeof))


def read(address: int, size: int) -> bytes:
    return bytes(gdb.selected_inferior().read_memory(address, size)) if size > 0 else b""


def string(pointer: gdb.Value) -> str:
    if not number(pointer):
        return "?"
    return str(pointer.string("utf-8", "replace"))[:MAX_NAME_BYTES]


def words_in(memory: bytes, word_bytes: int) -> Sequence[int]:
    return array({4: "I", 8: "Q"}[word_bytes], memory)


def each_linked(pointer: gdb.Value | None) -> Iterator[gdb.Value]:
    """The structs on a list that is linked by `next`."""
    seen = set()
    while pointer is not None and number(pointer):
        if number(pointer) in seen:
            raise HeapError(f"the list of {pointer.type.target()} is damaged: it loops")
        seen.add(number(pointer))
        yield pointer.dereference()
        pointer = pointer["next"]
