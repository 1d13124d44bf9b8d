"""Reads the heap of a halted target. Runs inside GDB, and calls no code on the target.

Offsets and types come from the target's debug information, and the bits of a header from layout.py.
"""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

import gdb

from . import freertos, layout
from .layout import Kind
from .model import Bank, Edges, Heap, HeapError, Root, Type
from .tasks import Pointer, pointers_in, task_pointers, task_stacks
from .values import each_linked, evaluate, exists, number, read, string, words_in

MAX_DAMAGE_NOTES = 3


class Variant(NamedTuple):
    """The members of a tagged union that are slots, for each value of its tag."""

    tag_offset: int
    tag_mask: int
    arms: list[tuple[int, int]]


class Shape(NamedTuple):
    """Where an object of one type has pointers."""

    stride: int  # 0 if the type is flexible
    declared: list[range]
    exact: bool
    variant: Variant | None = None

    def declares(self, data: bytes, offset: int, word: int) -> bool:
        within = offset % self.stride if self.stride else offset
        if any(within in field for field in self.declared):
            return True
        if not self.variant:
            return False
        at = offset - within + self.variant.tag_offset
        tag, mask = int.from_bytes(data[at:at + 4], "little"), self.variant.tag_mask
        return any(
            not (tag ^ arm) & mask and slots & 1 << 31 >> within // word
            for arm, slots in self.variant.arms
        )


class Item(NamedTuple):
    address: int
    size: int
    kind: int
    data_bytes: int = 0  # that may hold pointers
    holder: str = ""  # pin or fixed
    is_cell: bool = False


class Target:
    def __init__(self) -> None:
        if not exists("snug_heap.space"):
            raise HeapError("this program has no Snug heap, or was built without -g")
        if not exists("snug_heap.space.blocks"):
            raise HeapError("this program has another version of Snug; use the tools of that one")
        if not gdb.selected_inferior().pid:
            raise HeapError("there is no target; connect to one, or run the program")
        self.state = evaluate("snug_heap")
        if not number(self.state["space"]["end"]):
            raise HeapError("snug_init has not run yet")
        self.word = self.state["stack_pointer"].type.sizeof
        self.is_checked = exists("snug_checked.newborn")
        is_riscv = "riscv" in gdb.selected_inferior().architecture().name()
        self.overshoot = layout.RISCV_OVERSHOOT_BYTES if is_riscv else 0
        self.notes: list[str] = []
        self.damage: list[int] = []
        self.heap = Heap(label="from GDB", word_bytes=self.word)
        self.shapes: dict[int, Shape] = {}
        self.named_kinds: dict[int, int] = {}  # by the address of the name
        self.items: list[Item] = []
        self.memory: dict[int, bytes] = {}  # of each bank, from its first header
        self.failed_kinds = number(self.state["failed_kinds"])
        self.bank_kinds: dict[int, int] = {}
        self.freertos_tasks = freertos.read_tasks(self.notes)
        self.stacks = task_stacks(self.freertos_tasks)

    def read(self) -> Heap:
        self.check_at_rest()
        self.read_types()
        for space in sorted(
            each_linked(self.state["space"].address), key=lambda s: number(s["base"])
        ):
            self.read_space(space)
        self.heap.lay_out()
        self.heap.roots = list(self.roots())
        self.heap.link(*self.edges())
        for name in ("collections", "peak_live_bytes", "failed_bytes"):
            self.heap.stats[name] = number(self.state[name])
        self.heap.stats["distinct_types"] = 1
        if self.damage:
            places = ", ".join(map(hex, self.damage[:MAX_DAMAGE_NOTES]))
            self.notes.append(
                f"{len(self.damage)} of the headers cannot be right, from damage or a write that "
                f"is under way, and their objects count as bytes: {places}"
            )
        return self.heap

    def check_at_rest(self) -> None:
        phase = number(self.state["phase"])
        stopped = "the target stopped in the middle of a collection"
        if phase == layout.RECLAIMING and number(self.state["effort"]) != layout.MARK_ONLY:
            raise HeapError(
                f"{stopped}, while objects move or are freed, so the heap cannot be read. If the "
                "target can run on: `watch snug_heap.phase`, then `continue`"
            )
        if phase:
            self.notes.append(f"{stopped}, while marking; the collector's frames count as stack")

    # ---- Types ----

    def read_types(self) -> None:
        for each in (Kind.FREE, Kind.BYTES, Kind.REFS, Kind.UNTYPED, Kind.POOL):
            self.heap.types[each.value] = Type(each.name.lower(), each.name.lower(), 0)
        self.shapes[Kind.REFS] = Shape(self.word, [range(self.word)], True)
        self.shapes[Kind.UNTYPED] = Shape(self.word, [], False)
        for kind in range(Kind.DECLARED, Kind.DECLARED + self.type_count()):
            record = self.state["types"][kind]
            size, flags = number(record["size_bytes"]), number(record["flags"])
            flexible = bool(flags & layout.TYPE_IS_FLEXIBLE)
            role = "flexible" if flexible else "declared"
            self.heap.types[kind] = Type(string(record["name"]), role, size)
            self.shapes[kind] = self.shape_of(record, 0 if flexible else size)

    def type_count(self) -> int:
        return number(self.state["simple_kinds"]) >> layout.KIND_SHIFT

    def words_in_set(self, bits: int) -> list[range]:
        return [range(i * self.word, (i + 1) * self.word) for i in range(32) if bits << i & 1 << 31]

    def shape_of(self, record: gdb.Value, stride: int) -> Shape:
        exact = bool(number(record["flags"]) & layout.TYPE_IS_EXACT)
        if not number(record["visit"]):
            return Shape(stride, self.words_in_set(number(record["slots"]) & ~1), exact)
        if "snug_visit_variant" in str(record["visit"]):
            union = evaluate(f"*(struct snug_variant *){number(record['layout']):#x}")
            arms = [union["arms"][i] for i in range(int(union["arms_end"] - union["arms"]))]
            variant = Variant(
                number(union["tag_offset"]),
                number(union["tag_mask"]),
                [(number(arm["tag"]), number(arm["slots"])) for arm in arms],
            )
            return Shape(stride, self.words_in_set(number(union["fields"])), exact, variant)
        fields = record["layout"].cast(gdb.lookup_type("uint32_t").pointer())
        found: list[range] = []
        while not found or found[-1].stop != layout.NO_OFFSET:
            found.append(range(number(fields[2 * len(found)]), number(fields[2 * len(found) + 1])))
        return Shape(stride, found, exact)

    # ---- Items ----

    def read_space(self, space: gdb.Value) -> None:
        base, end = number(space["base"]), number(space["end"])
        memory = self.memory[base] = read(base - layout.HEADER_BYTES, end - base)
        self.bank_kinds[base] = number(space["kinds"])
        first, last = base // layout.BLOCK_BYTES, end // layout.BLOCK_BYTES
        entry_bytes = space["blocks"].type.target().sizeof
        table = (number(space["blocks"]) + first * entry_bytes) % (1 << 8 * self.word)
        words = words_in(read(table, (last - first + 1) * entry_bytes), 4)
        starts = layout.starts_between(base, end, words[:: entry_bytes // 4])
        items: list[Item] = []
        for address, stop in zip(starts, starts[1:]):
            items += self.decode(address, memoryview(memory)[address - base:stop - base])
        self.items += items
        self.heap.banks.append(Bank(base, [i.size for i in items], [i.kind for i in items]))

    def damaged(self, address: int, size: int) -> list[Item]:
        self.damage.append(address)
        return [Item(address, size, Kind.BYTES.value)]

    def decode(self, address: int, memory: memoryview) -> list[Item]:
        """`memory` is the item's header and data."""
        size, data_bytes = len(memory), len(memory) - layout.HEADER_BYTES
        header = layout.Header.of(memory)
        kind = header.kind
        if kind not in self.heap.types or (header.is_fixed and header.field_bytes != size):
            return self.damaged(address, size)
        if kind == Kind.POOL:
            return self.decode_slab(address, size)
        if header.is_fixed and kind == Kind.REFS:
            kind = self.kind_of_named_block(memory)
        elif kind >= Kind.DECLARED and not header.is_compound:
            if self.heap.types[kind].size > data_bytes:
                return self.damaged(address, size)
            data_bytes = self.heap.types[kind].size
        holder = "fixed" if header.is_fixed else "pin" if header.pins else ""
        return [Item(address, size, kind, data_bytes, holder if kind != Kind.FREE else "")]

    def kind_of_named_block(self, memory: memoryview) -> int:
        data = memory[layout.HEADER_BYTES:]
        words = (len(data) - (layout.guard_bytes(data) if self.is_checked else 0)) // self.word
        address = int.from_bytes(data[(words - 1) * self.word:words * self.word], "little")
        kind = self.named_kinds.setdefault(address, layout.FIRST_NAMED_KIND + len(self.named_kinds))
        if kind not in self.heap.types:
            self.heap.types[kind] = Type(string(evaluate(f"(char *){address:#x}")), "untyped", 0)
            self.shapes[kind] = self.shapes[Kind.UNTYPED]
        return kind

    def decode_slab(self, address: int, size: int) -> list[Item]:
        pools = each_linked(evaluate("snug_pools.first")) if exists("snug_pools.first") else ()
        for pool in pools:
            slab = gdb.Value(address).cast(pool["first"].type).dereference()
            if slab["pool"] == pool.address:
                return self.cells_of(pool, slab, size)
        return self.damaged(address, size)

    def cells_of(self, pool: gdb.Value, slab: gdb.Value, size: int) -> list[Item]:
        address, stride = number(slab.address), number(pool["stride"])
        used, pinned = number(slab["used"]) | number(slab["marked"]), number(slab["pinned"])
        kind = layout.Header(number(pool["header"])).kind
        items, done = [], address
        for i in range(number(pool["capacity"])):
            cell, bit = address + number(pool["offset"]) + i * stride, 1 << 31 >> i
            if used & bit:
                if done < cell:
                    items.append(Item(done, cell - done, Kind.POOL.value))
                done = cell + stride
                holder = "pin" if pinned & bit else ""
                items.append(Item(cell, stride, kind, self.heap.types[kind].size, holder, True))
        return [*items, Item(done, address + size - done, Kind.POOL.value)]

    # ---- Pointers ----

    def item_at(self, address: int) -> Item | None:
        index = self.heap.item_at(address)
        return None if index is None else self.items[index]

    def objects_at(self, addresses: list[int]) -> list[int]:
        items = filter(None, map(self.item_at, addresses))
        return sorted({item.address for item in items if self.heap.types[item.kind].is_object})

    def kept_by_root_word(self, value: int, on_stack: bool) -> list[int]:
        """Its own object, and those that a compiler may have left it just outside."""
        addresses = [value]
        if (below := self.item_at(value - 1)) and below.is_cell:
            addresses += [value - 1] * (below.address + below.data_bytes == value)
        if not on_stack:
            return self.objects_at(addresses)
        addresses.append(value + layout.WINDOW_BYTES)
        for start in (value - 2 * self.overshoot, value + self.overshoot) if self.overshoot else ():
            if (item := self.item_at(start)) and start + self.overshoot < item.address + item.size:
                addresses.append(start)
        return self.objects_at(addresses)

    def words_of(self, item: Item, data: bytes) -> list[tuple[int, int]]:
        """Each word's address and value. A queue has only those that it has not delivered."""
        block = range(item.address, item.address + len(data))
        words = list(zip(block[::self.word], words_in(data, self.word)))
        may_be_queue = self.freertos_tasks and item.holder == "fixed" and item.kind == Kind.UNTYPED
        ring = freertos.ring_in(block) if may_be_queue else None
        if not ring:
            return words
        return sorted([*(word for word in words if word[0] not in ring.storage),
                       *ring.held_words(self.word)])

    def edges(self) -> tuple[Edges, Edges]:
        fields, words = Edges([], []), Edges([], [])
        bases = sorted(self.memory)
        for item in self.items:
            shape = self.shapes.get(item.kind)
            if not shape:
                continue
            base = bases[bisect_right(bases, item.address) - 1]
            start = item.address - base + layout.HEADER_BYTES
            data = self.memory[base][start:start + item.data_bytes // self.word * self.word]
            stacks = self.stacks if item.holder == "fixed" else []
            for slot, pointer in self.words_of(item, data):
                if pointer < bases[0] or any(slot in stack for stack in stacks):
                    continue
                declared = shape.declares(data, slot - item.address, self.word)
                for target in self.objects_at([pointer]) if declared or not shape.exact else ():
                    (fields if declared else words).slots.append(slot)
                    (fields if declared else words).targets.append(target)
        return fields, words

    def range_pointers(self) -> Iterator[Pointer]:
        spans: dict[int, list[range]] = {use: [] for use in layout.Use}
        for each in each_linked(self.state["ranges"]):
            spans[number(each["use"])].append(range(number(each["from"]), number(each["to"])))
        scanned, declared, skipped, regions = spans.values()
        for holder, parts in (
            ("declared", without(declared, [])),
            ("static", without(scanned, [*skipped, *regions, *declared, *self.stacks])),
        ):
            for part in parts:
                yield from pointers_in(holder, "", part.start, part.stop, self.word)

    def feature_pointers(self) -> Iterator[Pointer]:
        for name in ("waiting", "due") if exists("snug_watches.due") else ():
            for watch in each_linked(evaluate(f"snug_watches.{name}")):
                yield Pointer("finaliser", "", 0, number(watch.address))
                if name == "due":
                    yield Pointer("finaliser", "", 0, number(watch["target"]))
        for bank in each_linked(evaluate("banks.first")) if exists("banks.first->outward") else ():
            yield Pointer("declared", "", number(bank["outward"].address), number(bank["outward"]))

    def roots(self) -> Iterator[Root]:
        tasks = task_pointers(self.state, self.freertos_tasks, self.word, self.notes)
        for each in chain(self.range_pointers(), tasks, self.feature_pointers()):
            on_stack = each.holder in ("stack", "register")
            pins = on_stack or each.holder == "static"
            for target in (
                self.kept_by_root_word(each.value, on_stack)
                if pins
                else self.objects_at([each.value])
            ):
                yield Root(each.holder, pins, each.task, each.slot, target, each.register)
        for item in self.items:
            if item.holder:
                yield Root(item.holder, True, "", 0, item.address)


def without(spans: list[range], holes: list[range]) -> Iterator[range]:
    """The addresses that are in any of `spans` and in none of `holes`, each once."""
    changes = [(span.start, 1, 0) for span in spans] + [(span.stop, -1, 0) for span in spans]
    changes += [(hole.start, 0, 1) for hole in holes] + [(hole.stop, 0, -1) for hole in holes]
    last = in_spans = in_holes = 0
    for address, span_change, hole_change in sorted(changes):
        if in_spans > 0 and in_holes <= 0 and last < address:
            yield range(last, address)
        last, in_spans, in_holes = address, in_spans + span_change, in_holes + hole_change
