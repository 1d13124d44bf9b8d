"""A heap as a graph, whatever it was read from.

Items and edges are kept in columns, since a large heap has millions of each.
"""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate, compress, count, repeat
from typing import NamedTuple


class HeapError(Exception):
    """Input that cannot be used. The message is for the user."""


class Type(NamedTuple):
    name: str
    role: str  # free, pool, bytes, refs, untyped, declared or flexible
    size: int  # of one element of a declared type

    @property
    def is_object(self) -> bool:
        return self.role not in ("free", "pool")

    def field_offset(self, offset: int) -> int:
        """An offset in an object, as an offset in its element if the object is an array."""
        return offset % self.size if self.role == "declared" and self.size else offset


class Root(NamedTuple):
    holder: str  # declared, local, static, stack, register, copying, pin, fixed or finaliser
    pins: bool
    task: str
    slot: int
    target: int  # an address
    register: str = ""

    @property
    def is_passing(self) -> bool:
        """Whether it goes away as a task runs on."""
        return self.holder in ("stack", "register", "copying")


class Bank(NamedTuple):
    base: int
    sizes: list[int]
    kinds: list[int]


class Edges(NamedTuple):
    """Pointers in objects: where each lies, and the address of its object."""

    slots: list[int]
    targets: list[int]


@dataclass
class Heap:
    """Fill in the fields above `addresses`, and then call `lay_out` and `link`."""

    label: str = ""
    word_bytes: int = 4
    types: dict[int, Type] = field(default_factory=dict)
    symbols: dict[str, int] = field(default_factory=dict)
    stats: dict[str, int] = field(default_factory=dict)
    banks: list[Bank] = field(default_factory=list)
    tables: list[tuple[int, int]] = field(default_factory=list)  # of declared roots: from, to
    roots: list[Root] = field(default_factory=list)

    # By item, in address order. The edges of item i are those from first[i] to first[i + 1].
    addresses: list[int] = field(default_factory=list)
    sizes: list[int] = field(default_factory=list)
    kinds: list[int] = field(default_factory=list)
    first: list[int] = field(default_factory=list)
    # By edge, in the order of their slots.
    slots: list[int] = field(default_factory=list)
    targets: list[int] = field(default_factory=list)
    undeclared: list[bool] = field(default_factory=list)
    # By root.
    root_targets: list[int] = field(default_factory=list)

    def lay_out(self) -> None:
        """Gives each item of the banks its address."""
        self.banks.sort(key=lambda bank: bank.base)
        end = 0
        for bank in self.banks:
            if bank.base < end:
                raise HeapError(f"the bank at {bank.base:#x} overlaps another")
            self.addresses += accumulate(bank.sizes, initial=bank.base)
            end = self.addresses.pop()
            self.sizes += bank.sizes
            self.kinds += bank.kinds
        for kind in set(self.kinds) - set(self.types):
            raise HeapError(f"an item has type {kind:#x}, which is not described")

    def link(self, fields: Edges, words: Edges) -> None:
        """After `lay_out`: turns declared fields, undeclared words and roots into edges."""
        is_object = {kind: each.is_object for kind, each in self.types.items()}
        index = dict(compress(zip(self.addresses, count()), map(is_object.__getitem__, self.kinds)))
        slots, targets = fields.slots + words.slots, fields.targets + words.targets
        self.undeclared = [False] * len(fields.slots) + [True] * len(words.slots)
        self.slots = sorted(slots)
        if self.slots != slots:
            order = sorted(range(len(slots)), key=slots.__getitem__)
            targets = list(map(targets.__getitem__, order))
            self.undeclared = list(map(self.undeclared.__getitem__, order))
        try:
            self.targets = list(map(index.__getitem__, targets))
            self.root_targets = [index[root.target] for root in self.roots]
        except KeyError as error:
            raise HeapError(f"a pointer leads to {error.args[0]:#x}, which is no object") from None
        if slots and None in (self.item_at(self.slots[0]), self.item_at(self.slots[-1])):
            raise HeapError("a field lies outside the heap")
        self.first = list(map(bisect_left, repeat(self.slots), self.addresses))
        self.first.append(len(slots))

    def item_at(self, address: int) -> int | None:
        item = bisect_right(self.addresses, address) - 1
        return item if item >= 0 and address - self.addresses[item] < self.sizes[item] else None

    def type_of(self, item: int) -> Type:
        return self.types[self.kinds[item]]

    @cached_property
    def labels(self) -> dict[int, str]:
        """By kind, a name that no other type has.

        Unless the heap says otherwise, a type may have a number in each file that declares it, so
        those that look the same are taken for one."""
        distinct = self.stats.get("distinct_types")
        twins: dict[str, dict[tuple[int, Type], list[int]]] = {}
        for kind, each in sorted(self.types.items()):
            identity = kind if distinct else 0, each
            twins.setdefault(each.name, {}).setdefault(identity, []).append(kind)
        labels = {}
        for name, types in twins.items():
            sizes = [each.size for _, each in types]
            for number, ((_, each), kinds) in enumerate(types.items(), 1):
                suffix = f" ({each.size} B)" if sizes.count(each.size) == 1 else f" #{number}"
                is_plain = len(types) == 1 or each.role not in ("declared", "flexible")
                labels.update(dict.fromkeys(kinds, name if is_plain else name + suffix))
        return labels
