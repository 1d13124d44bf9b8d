"""Reads the heap of a halted target. Runs inside GDB, and calls no code on the target.

Every constant, offset and size comes from the target's own debug information.
"""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Iterator
from functools import cache, cached_property
from itertools import chain
from typing import NamedTuple

import gdb

from . import freertos
from .model import Bank, Edges, Heap, HeapError, Root, Type
from .tasks import Pointer, pointers_in, task_pointers
from .values import each_linked, evaluate, exists, number, read, string, words_in

MAX_DAMAGE_NOTES = 3


class Layout(NamedTuple):
    """Where an object of one type has pointers."""

    stride: int  # 0 if the type is flexible
    declared: list[range]
    exact: bool


class Item(NamedTuple):
    address: int
    size: int
    kind: int
    words_end: int = 0
    holder: str = ""  # pin or fixed
    is_cell: bool = False


class Target:
    def __init__(self) -> None:
        if not exists("snug_heap.collector"):
            raise HeapError("this program has no Snug heap, or was built without -g")
        if not gdb.selected_inferior().pid:
            raise HeapError("there is no target; connect to one, or run the program")
        self.state = evaluate("snug_heap")
        if not number(self.state["collector"]):
            raise HeapError("snug_init has not run yet")
        self.constant = cache(lambda name: number(evaluate(f"SNUG_{name}")))
        self.word = self.state["stack_top"].type.sizeof
        self.notes: list[str] = []
        self.damage: list[int] = []
        self.heap = Heap(label="from GDB", word_bytes=self.word)
        self.layouts: dict[int, Layout] = {}
        self.items: list[Item] = []
        self.memory: dict[int, bytes] = {}  # of each bank, from its first header
        self.freertos_tasks = freertos.read_tasks(self.notes)
        # Only the used part of these counts, although they lie in fixed blocks or static data.
        self.stacks = {task.stack.start: task.stack for task in self.freertos_tasks or ()}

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
        if self.damage:
            places = ", ".join(map(hex, self.damage[:MAX_DAMAGE_NOTES]))
            self.notes.append(
                f"{len(self.damage)} of the headers cannot be right, from damage or a write that "
                f"is under way, and their objects count as bytes: {places}"
            )
        return self.heap

    def check_at_rest(self) -> None:
        if not number(self.state["collecting"]):
            return
        stopped = "the target stopped in the middle of a collection"
        if number(self.state["marking"]):
            self.notes.append(f"{stopped}, while marking; the collector's frames count as stack")
        elif number(self.state["sliding"]):
            raise HeapError(
                f"{stopped}, while objects move, so the heap cannot be read. If the target can "
                "run on: `watch snug_heap.collecting`, then `continue`"
            )
        else:
            self.notes.append(f"{stopped}, while sweeping; free memory may show as garbage")

    def kind(self, name: str) -> int:
        return self.constant(f"KIND_{name.upper()}") >> self.constant("TYPE_SHIFT")

    def read_types(self) -> None:
        for name in ("free", "bytes", "refs", "untyped", "pool"):
            self.heap.types[self.kind("cells" if name == "pool" else name)] = Type(name, name, 0)
        self.layouts[self.kind("refs")] = Layout(self.word, [range(self.word)], True)
        self.layouts[self.kind("untyped")] = Layout(self.word, [], False)
        if not exists("&__start_snug_types"):
            return
        first = evaluate("(const struct snug_type *)&__start_snug_types")
        for i in range(number(evaluate("(const struct snug_type *)&__stop_snug_types") - first)):
            each, kind = first[i], self.kind("declared") + i
            size, flexible = number(each["size_bytes"]), bool(each["flexible"])
            role = "flexible" if flexible else "declared"
            self.heap.types[kind] = Type(string(each["name"]), role, size)
            self.layouts[kind] = Layout(
                0 if flexible else size, self.fields(each), bool(each["exact"])
            )

    def fields(self, descriptor: gdb.Value) -> list[range]:
        if number(descriptor["stride_bytes"]):
            bits = number(descriptor["declared"])
            offsets = [i * self.word for i in range(bits.bit_length()) if bits >> i & 1]
            return [range(offset, offset + self.word) for offset in offsets]
        # The list ends with the one entry that reaches past any object.
        found: list[range] = []
        while not found or found[-1].stop <= self.constant("MAX_REGION_BYTES"):
            field = descriptor["fields"][len(found)]
            found.append(range(number(field["from"]), number(field["to"])))
        return found

    # ---- Items ----

    def starts(self, space: gdb.Value) -> list[int]:
        """By the map of starts, which the program's stray writes are least likely to have hit."""
        base, end = number(space["base"]), number(space["base"] + space["bytes"])
        block, granule = self.constant("BLOCK_BYTES"), self.constant("GRANULE_BYTES")
        bits = block // granule
        first, last = base // block, end // block
        address = (number(space["starts"]) + first * bits // 8) % (1 << 8 * self.word)
        table = read(address, (last - first + 1) * bits // 8)
        found = {base, end}
        for i in range(last - first + 1):
            word = int.from_bytes(table[i * bits // 8:(i + 1) * bits // 8], "little")
            for bit in re.finditer("1", f"{word:0{bits}b}") if word else ():
                found.add((first + i) * block + bit.start() * granule)
        return sorted(start for start in found if base <= start <= end)

    def read_space(self, space: gdb.Value) -> None:
        base, header_bytes = number(space["base"]), self.constant("HEADER_BYTES")
        memory = self.memory[base] = read(base - header_bytes, number(space["bytes"]))
        run_start, run_end = (
            number(self.state[name]) * self.constant("GRANULE_BYTES")
            for name in ("cursor", "limit")
        )
        starts = self.starts(space)
        items: list[Item] = []
        for address, end in zip(starts, starts[1:]):
            header = int.from_bytes(
                memory[address - base:address - base + header_bytes], "little"
            )
            if run_start <= address < run_end:
                items.append(Item(address, end - address, self.kind("free")))
            else:
                items += self.decode(address, end - address, header)
        self.items += items
        self.heap.banks.append(Bank(base, [i.size for i in items], [i.kind for i in items]))

    def decode(self, address: int, size: int, header: int) -> list[Item]:
        constant = self.constant
        kind = (header & constant("TYPE_MASK")) >> constant("TYPE_SHIFT")
        granules = (header & constant("SIZE_MASK")) >> constant("SIZE_SHIFT")
        expected = size // constant("GRANULE_BYTES") if size < constant("LARGE_BYTES") else 0
        if kind not in self.heap.types or granules != expected:
            self.damage.append(address)
            return [Item(address, size, self.kind("bytes"))]
        if kind == self.kind("cells"):
            return self.decode_slab(address, size)
        holder = ""
        if header >> constant("HOLDS_SHIFT") and kind != self.kind("free"):
            holder = "fixed" if header & constant("FIXED") else "pin"
        return [Item(address, size, kind, address + size - self.word, holder)]

    @cached_property
    def ready(self) -> set[int]:
        """Cells that pools have set aside. They look used, and are not."""
        ready: set[int] = set()
        for pool in each_linked(evaluate("snug_pools")):
            cell = number(-pool["negated_ready"])
            while cell and cell not in ready:
                ready.add(cell)
                cell = number(-evaluate(f"*(snug_word *){cell:#x}"))
        return ready

    def decode_slab(self, address: int, size: int) -> list[Item]:
        slab = evaluate(f"*(struct snug_slab *){address:#x}")
        first, cell_bytes = address + slab.type.sizeof, number(slab["cell_words"]) * self.word
        capacity, kind = number(slab["capacity"]), number(slab["kind"]) >> self.constant(
            "TYPE_SHIFT"
        )
        if kind not in self.layouts or not 0 < capacity * cell_bytes < size - slab.type.sizeof:
            self.damage.append(address)
            return [Item(address, size, self.kind("bytes"))]
        groups = evaluate(f"(struct snug_group *){first + capacity * cell_bytes:#x}")
        per_group = self.constant("GROUP_CELLS")
        used = held = 0
        for i in range(0, capacity, per_group):
            group = groups[i // per_group]
            used |= number(group["used"] | group["marked"]) << i
            held |= number(group["held"]) << i
        items, done = [], address
        for i in range(capacity):
            cell = first + i * cell_bytes
            if used >> i & 1 and cell not in self.ready:
                if done < cell:
                    items.append(Item(done, cell - done, self.kind("cells")))
                done = cell + cell_bytes
                items.append(Item(cell, cell_bytes, kind, done, "pin" * (held >> i & 1), True))
        return [*items, Item(done, address + size - done, self.kind("cells"))]

    # ---- Pointers ----

    def object_at(self, address: int) -> Item | None:
        index = self.heap.item_at(address)
        return (
            self.items[index] if index is not None and self.heap.type_of(index).is_object else None
        )

    def referents(self, pointer: int, scanned: bool, on_stack: bool = False) -> list[int]:
        found = set()
        for address in (pointer, pointer + self.constant("WINDOW_BYTES"))[: 1 + on_stack]:
            if item := self.object_at(address):
                found.add(item.address)
            # A scanned word may point just past the end of a cell.
            if scanned and (item := self.object_at(address - 1)) and item.is_cell:
                found.add(item.address)
        return sorted(found)

    def edges(self) -> tuple[Edges, Edges]:
        fields, words = Edges([], []), Edges([], [])
        bases = sorted(self.memory)
        for item in self.items:
            layout = self.layouts.get(item.kind)
            if not layout:
                continue
            base = bases[bisect_right(bases, item.address) - 1]
            size = item.words_end - item.address
            stack_bytes = len(self.stacks.get(item.address, ())) if item.holder == "fixed" else 0
            start = item.address - base + self.constant("HEADER_BYTES")
            for i, pointer in enumerate(
                words_in(self.memory[base][start:start + size], self.word)
            ):
                if pointer < bases[0] or i * self.word < stack_bytes:
                    continue
                offset = i * self.word % layout.stride if layout.stride else i * self.word
                declared = any(offset in field for field in layout.declared)
                if declared or not layout.exact:
                    for target in self.referents(pointer, not declared):
                        (fields if declared else words).slots.append(item.address + i * self.word)
                        (fields if declared else words).targets.append(target)
        return fields, words

    def range_pointers(self) -> Iterator[Pointer]:
        spans: dict[int, list[range]] = {
            self.constant(f"USE_{use}"): [] for use in ("SCAN", "SKIP", "ROOTS")
        }
        for each in each_linked(self.state["ranges"]):
            spans[number(each["use"])].append(range(number(each["from"]), number(each["to"])))
        scanned, skipped, declared = spans.values()
        for holder, parts in (
            ("declared", without(declared, [])),
            ("static", without(scanned, [*skipped, *declared, *self.stacks.values()])),
        ):
            for part in parts:
                yield from pointers_in(holder, "", part.start, part.stop, self.word)

    def finaliser_pointers(self) -> Iterator[Pointer]:
        if not number(self.state["on_copy"]):
            return

        def unveil(veiled: gdb.Value) -> int:
            return number(-veiled["negated"])

        for name in ("WAITING_LIST", "DUE_LIST"):
            seen = set()
            address = unveil(evaluate(f"snug_watches.lists[SNUG_{name}]"))
            while address and address not in seen:
                seen.add(address)
                watch = evaluate(f"*(struct snug_watch *){address:#x}")
                yield Pointer("finaliser", "", 0, address)
                if name == "DUE_LIST":
                    yield Pointer("finaliser", "", 0, unveil(watch["target"]))
                address = unveil(watch["next"])

    def roots(self) -> Iterator[Root]:
        tasks = task_pointers(self.state, self.freertos_tasks, self.word, self.notes)
        for each in chain(self.range_pointers(), tasks, self.finaliser_pointers()):
            on_stack = each.holder in ("stack", "register")
            pins = on_stack or each.holder == "static"
            for target in self.referents(each.value, pins, on_stack):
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
