"""The bits of the heap, as gc/heap/object.h and map.h draw them; debug information lacks them."""

from __future__ import annotations

from collections.abc import Iterable
from enum import IntEnum
from typing import NamedTuple

HEADER_BYTES = 4
GRANULE_BYTES = 8
BLOCK_BYTES = 32 * GRANULE_BYTES
GUARD_BYTES = 8  # the least, in the checked build
WINDOW_BYTES = 8
RISCV_OVERSHOOT_BYTES = 2048

KIND_SHIFT = 22
FIELD_MASK = (1 << KIND_SHIFT) - 1
FLAGGED = 0x3E0000
FIRST_NAMED_KIND = 1 << 9  # the names of fixed blocks are numbered after all types

NO_OFFSET = 0x7FFFFFF8
TYPE_IS_EXACT = 1
TYPE_IS_FLEXIBLE = 2

RECLAIMING = 3  # an enum snug_phase
MARK_ONLY = 3  # an enum snug_effort


class Kind(IntEnum):
    BYTES = 0
    FREE = 1
    REFS = 2  # a fixed block of this kind is untyped, and has a name
    UNTYPED = 3
    POOL = 4
    DECLARED = 5


class Use(IntEnum):
    """Of a range."""

    SCAN = 0
    ROOTS = 1
    SKIP = 2
    REGION = 3


class Header(NamedTuple):
    bits: int

    @classmethod
    def of(cls, item: memoryview) -> Header:
        return cls(int.from_bytes(item[:HEADER_BYTES], "little"))

    @property
    def kind(self) -> int:
        return (self.bits >> KIND_SHIFT) % FIRST_NAMED_KIND

    @property
    def is_compound(self) -> bool:
        return bool(self.bits >> 31)

    @property
    def is_fixed(self) -> bool:
        return self.is_compound and self.kind < Kind.DECLARED

    @property
    def field_bytes(self) -> int:
        return (self.bits & FIELD_MASK) * GRANULE_BYTES

    @property
    def pins(self) -> int:
        return self.bits & 0xFF if self.bits & FIELD_MASK >= FLAGGED else 0


def starts_between(base: int, end: int, words: Iterable[int]) -> list[int]:
    """`words` are the map of starts, from the block that `base` lies in."""
    found = {base, end}
    for block, word in enumerate(words, base // BLOCK_BYTES):
        while word:
            found.add(block * BLOCK_BYTES + (32 - word.bit_length()) * GRANULE_BYTES)
            word ^= 1 << word.bit_length() - 1
    return sorted(start for start in found if base <= start <= end)


def guard_bytes(data: memoryview) -> int:
    """In the checked build: how much of an object's `data` is its guard."""
    return data[-4] & 0x3F
