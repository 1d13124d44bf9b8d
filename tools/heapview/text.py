"""The answers of the GDB commands, as lines of text."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from .model import Heap
from .names import Names
from .reach import Reach
from .wording import cause

LARGEST_TYPES = 5
WORST_PINS = 6


class Pin(NamedTuple):
    item: int
    holder: str
    remedy: str


class Gap(NamedTuple):
    """The free memory and garbage between one pin and the next."""

    size: int
    pin: int | None  # the item below it


class Text:
    def __init__(self, reach: Reach, names: Names) -> None:
        self.heap: Heap = reach.heap
        self.reach, self.names = reach, names

    def item(self, item: int) -> str:
        heap = self.heap
        return f"{heap.type_of(item).name} at {heap.addresses[item]:#x} ({heap.sizes[item]} bytes)"

    def state(self, item: int) -> str:
        role = self.heap.type_of(item).role
        if role == "free":
            return "free"
        return "live" if role == "pool" or self.reach.is_live(item) else "garbage"

    def totals(self) -> Counter[str]:
        totals: Counter[str] = Counter()
        for item, size in enumerate(self.heap.sizes):
            totals[self.state(item)] += size
        return totals

    def all_pins(self) -> list[Pin]:
        heap, names = self.heap, self.names
        pins = [
            Pin(heap.root_targets[i], names.root(heap.roots[i]), names.root_remedy(heap.roots[i]))
            for i in self.reach.pinning_roots()
        ]
        for holder, edge in self.reach.pinning_edges():
            field = heap.type_of(holder), heap.slots[edge] - heap.addresses[holder]
            where = f"undeclared word {names.field(*field)} of {heap.addresses[holder]:#x}"
            pins.append(Pin(heap.targets[edge], where, names.field_remedy(*field)))
        return sorted(pins)

    def walk(self) -> Iterator[str]:
        heap = self.heap
        for item, (address, size) in enumerate(zip(heap.addresses, heap.sizes)):
            yield f"{address:#x} {size:8}  {self.state(item):8} {heap.type_of(item).name}"

    def types(self, limit: int | None = None) -> Iterator[str]:
        yield "     bytes  objects  type"
        rows = sorted(self.reach.census().items(), key=lambda row: (-row[1].size, row[0]))
        for name, tally in rows[:limit]:
            yield f"{tally.size:10} {tally.objects:8}  {name}"

    def census(self) -> Iterator[str]:
        totals = self.totals()
        yield f"{totals['live']} bytes live, {totals['garbage']} garbage, {totals['free']} free"
        yield from self.types()

    def map(self, columns: int = 64, rows: int = 8) -> Iterator[str]:
        heap = self.heap
        marks = {pin.item: "P" for pin in self.all_pins()} | dict.fromkeys(self.reach.fixed(), "F")
        first = 0
        for bank in heap.banks:
            size = sum(bank.sizes)
            scale = -(-size // (columns * rows))
            shares: list[Counter[str]] = [Counter() for _ in range(-(-size // scale))]
            for item in range(first, first + len(bank.sizes)):
                mark = (
                    marks.get(item) or {"live": "#", "garbage": "-", "free": "."}[self.state(item)]
                )
                start = heap.addresses[item] - bank.base
                end = start + heap.sizes[item]
                for i in range(start // scale, -(-end // scale)):
                    shares[i][mark] += min(end, (i + 1) * scale) - max(start, i * scale)
            first += len(bank.sizes)
            picture = "".join(
                max(share, key=lambda mark: (mark == "P", mark == "F", share[mark]))
                for share in shares
            )
            yield f"{size} bytes at {bank.base:#x}, {scale} to a character"
            yield from (f"  {picture[i:i + columns]}" for i in range(0, len(picture), columns))
        yield "  # live  P pinned  F fixed  - garbage  . free"

    def path(self, address: int) -> Iterator[str]:
        heap, item = self.heap, self.heap.item_at(address)
        if item is None or not heap.type_of(item).is_object:
            yield f"{address:#x} is in no object"
            return
        if not self.reach.is_live(item):
            yield f"{self.item(item)} is dead: nothing keeps it"
            return
        yield f"{self.item(item)} is kept by"
        yield f"  {self.names.root(heap.roots[self.reach.root[item]])}"
        for step in self.reach.path(item):
            yield (
                f"  -> {self.names.field(heap.type_of(step.item), step.offset)}"
                f" of {heap.addresses[step.item]:#x}"
                + ", undeclared" * step.undeclared
                + f", and {step.repeats - 1} more like it" * (step.repeats > 1)
            )

    def pins(self) -> Iterator[str]:
        pins = self.all_pins()
        yield "pinned objects, and what holds each"
        yield from [f"  {self.item(pin.item)}: {pin.holder}" for pin in pins] or ["  none"]

    def gaps(self, pinned: set[int]) -> Iterator[list[Gap]]:
        """For each bank."""
        first = 0
        for bank in self.heap.banks:
            gaps, size = [], 0
            for item in reversed(range(first, first + len(bank.sizes))):
                if item in pinned:
                    gaps.append(Gap(size, item))
                    size = 0
                elif self.state(item) != "live":
                    size += self.heap.sizes[item]
            first += len(bank.sizes)
            yield [*gaps, Gap(size, None)]

    def out_of_memory(self, request: int, needed: int, bases: set[int]) -> Iterator[str]:
        """`needed` is the request with its header, and `bases` are the banks that may serve it."""
        pins = self.all_pins()
        every = zip(self.heap.banks, self.gaps({pin.item for pin in pins}))
        banks = [(sum(bank.sizes), gaps) for bank, gaps in every if bank.base in bases]
        gaps = sorted((gap for _, gaps in banks for gap in gaps), key=lambda gap: -gap.size)
        free = sum(gap.size for gap in gaps)
        live = sum(size for size, _ in banks) - free
        bank_free = max(sum(gap.size for gap in gaps) for _, gaps in banks)
        yield (
            f"a request for {request} bytes: {live} live, {free} free or garbage, "
            f"at most {gaps[0].size} between pins"
            + ", in the kind of memory that it asked for" * (len(banks) < len(self.heap.banks))
        )
        if needed > max(size for size, _ in banks):
            yield f"  cause: {cause('REQUEST')}"
        elif needed > free:
            yield f"  cause: {cause('LIVE_DATA', '`snug path`')}"
        elif needed > bank_free:
            yield f"  cause: {cause('BANKS', bank_free)}"
        elif needed > gaps[0].size:
            yield f"  cause: {cause('FULL_AND_PINS' if free < live // 16 else 'PINS')}"
            for gap in [gap for gap in gaps if gap.size and gap.pin is not None][:WORST_PINS]:
                yield f"  {gap.size} free bytes lie above:"
                for pin in (pin for pin in pins if pin.item == gap.pin):
                    yield f"    {self.item(pin.item)} is pinned by {pin.holder}"
                    yield f"      to let it move: {pin.remedy}"
        else:
            yield f"  cause: {cause('NONE')}"
        yield from self.types(LARGEST_TYPES)
