"""Reads snapshots out of a serial log. docs/reference/snapshot-format.md is the specification."""

from __future__ import annotations

import re
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import accumulate, chain, repeat, starmap
from operator import add, mul
from urllib.parse import unquote

from .model import Bank, Edges, Heap, HeapError, Root, Type

VERSIONS = (1,)
MAX_ITEMS = 1 << 25
MAX_BYTES = 1 << 30

# Colours, cursor movements and window titles, and the padding that some terminals leave.
TERMINAL_CODES = re.compile(
    r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\r\n]*(?:\x07|\x1b\\)|[()][0-9A-Z])|[\x00\x11\x13]"
)
LINE_END = re.compile(r"\r*\n|\r")
START = re.compile(r"@snug 0 snapshot ([0-9a-f]+)\b")
MENTION = re.compile(r"@snug [0-9a-f]+ [a-z]")
RECORD = re.compile(r"@snug (([0-9a-f]+) ([a-z]+)([ -)+-?A-~]*)) \*([0-9a-f]{8})")


@dataclass
class Snapshot:
    """The checked records of one snapshot, or why it cannot be used."""

    path: str
    line: int  # where it starts in the log
    records: list[tuple[int, str, str]] = field(default_factory=list)  # line, tag, words
    fault: str = ""

    def message(self) -> str:
        return f"{self.path}, {self.fault}"

    def heap(self) -> Heap:
        if self.fault:
            raise HeapError(self.message())
        builder = Builder()
        line = self.line
        try:
            for line, tag, words in self.records:
                # A later release may add records that an earlier one does without.
                if tag in builder.readers:
                    builder.readers[tag](words.split())
            return builder.finish()
        except HeapError as error:
            raise HeapError(f"{self.path}, line {line}: {error}") from None
        except (ValueError, IndexError):
            raise HeapError(f"{self.path}, line {line}: this record is malformed") from None


def read_log(path: str) -> list[Snapshot]:
    # Only the snapshot's own lines matter, and those are ASCII.
    with open(path, encoding="ascii", errors="replace", newline="") as log:
        return list(find_snapshots(path, log.read()))


def find_snapshots(path: str, text: str) -> Iterator[Snapshot]:
    """Yields each snapshot that the log begins or holds a part of."""
    current: Snapshot | None = None
    crc = last_line = 0
    for number, line in enumerate(LINE_END.split(TERMINAL_CODES.sub("", text)), 1):
        record = RECORD.search(line)
        if not record and not MENTION.search(line):
            continue
        start = START.search(line)
        if start or current is None:
            if current:
                yield cut_short(current, last_line)
            current, crc = Snapshot(path, number), 0
            if not start:
                current.fault = f"line {number}: the start of this snapshot is missing or damaged"
        last_line = number
        if record:
            crc = zlib.crc32(record[1].encode(), crc)
        if not current.fault:
            fault = check_record(record, crc, len(current.records))
            current.fault = fault and f"line {number}: {fault}"
        if record and not current.fault:
            current.records.append((number, record[3], record[4]))
            if start and int(start[1], 16) not in VERSIONS:
                current.fault = (
                    f"line {number}: this snapshot has format {int(start[1], 16)}; "
                    "use the tools of the release that printed it"
                )
        if record and record[3] == "end":
            yield current
            current = None
    if current:
        yield cut_short(current, last_line)


def check_record(record: re.Match[str] | None, crc: int, expected: int) -> str:
    if not record:
        return "this line of the snapshot is cut short or damaged"
    if int(record[2], 16) != expected:
        return (
            f"expected line {expected:x} of the snapshot and found {record[2]}, "
            "so a line is missing, repeated or damaged"
        )
    return "" if int(record[5], 16) == crc else "the checksum is wrong, so this line is damaged"


def cut_short(snapshot: Snapshot, last_line: int) -> Snapshot:
    snapshot.fault = snapshot.fault or (
        f"line {last_line}: the snapshot that starts on line {snapshot.line} "
        "stops here, before its end"
    )
    return snapshot


def numbers(words: list[str], group: int) -> list[int]:
    if len(words) % group:
        raise ValueError
    return list(map(int, words, repeat(16)))


def name(word: str) -> str:
    if not word.startswith("'"):
        raise ValueError
    return unquote(word[1:])


def edges(differences: list[int]) -> Edges:
    slots = list(accumulate(differences[0::2]))
    return Edges(slots, list(map(add, slots, differences[1::2])))


class Builder:
    """Gathers the records of format 1."""

    def __init__(self) -> None:
        self.heap = Heap()
        self.banks: list[tuple[int, int, list[int]]] = []  # base, bytes, runs of items
        self.fields: list[int] = []
        self.words: list[int] = []
        self.readers: dict[str, Callable[[list[str]], None]] = {
            "snapshot": self.read_start,
            "symbol": lambda words: self.heap.symbols.update({words[0]: int(words[1], 16)}),
            "stat": lambda words: self.heap.stats.update({words[0]: int(words[1], 16)}),
            "type": self.read_type,
            "bank": lambda words: self.banks.append((int(words[0], 16), int(words[1], 16), [])),
            "items": lambda words: self.banks[-1][2].extend(numbers(words, 3)),
            "fields": lambda words: self.fields.extend(numbers(words, 2)),
            "words": lambda words: self.words.extend(numbers(words, 2)),
            "table": lambda words: self.heap.tables.append((int(words[0], 16), int(words[1], 16))),
            "roots": self.read_roots,
        }

    def read_start(self, words: list[str]) -> None:
        self.heap.word_bytes, self.heap.label = int(words[1], 16), name(words[2])
        if self.heap.word_bytes not in (4, 8):
            raise ValueError

    def read_type(self, words: list[str]) -> None:
        kind, size = int(words[0], 16), int(words[2], 16)
        if not 0 <= kind <= 0xFFFF or size < 0:
            raise ValueError
        self.heap.types[kind] = Type(name(words[3]), words[1], size)

    def read_roots(self, words: list[str]) -> None:
        holder, pins, task = words[0], bool(int(words[1], 16)), name(words[2])
        values = numbers(words[3:], 2)
        for slot, target in zip(values[0::2], values[1::2]):
            self.heap.roots.append(Root(holder, pins, task, slot, target))

    def finish(self) -> Heap:
        if not self.banks:
            raise HeapError("the snapshot that ends here has no bank")
        if sum(size for _, size, _ in self.banks) > MAX_BYTES:
            raise HeapError(f"the snapshot that ends here has over {MAX_BYTES:,} bytes")
        if sum(sum(runs[2::3]) for _, _, runs in self.banks) > MAX_ITEMS:
            raise HeapError(f"the snapshot that ends here has over {MAX_ITEMS:,} items")
        for base, size, runs in self.banks:
            kinds, sizes, counts = runs[0::3], runs[1::3], runs[2::3]
            if min(sizes + counts, default=0) <= 0 or sum(map(mul, sizes, counts)) != size:
                raise HeapError(f"the items of the bank at {base:#x} do not fill it exactly")
            self.heap.banks.append(Bank(base, expand(sizes, counts), expand(kinds, counts)))
        self.heap.lay_out()
        self.heap.link(edges(self.fields), edges(self.words))
        return self.heap


def expand(values: list[int], counts: list[int]) -> list[int]:
    return list(chain.from_iterable(starmap(repeat, zip(values, counts))))
