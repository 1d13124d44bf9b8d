"""Words for roots, fields and remedies, with the program's own names where they are known."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Callable, Iterable

from .model import Heap, Root, Type
from .wording import cure

Field = tuple[str, int, int]  # a type's name and size, and an offset in it
# Takes static addresses and fields. Gives a name for each, or "".
Resolver = Callable[[Heap, list[int], list[Field]], tuple[list[str], list[str]]]

MAX_LOOKUPS = 20_000
STATIC_HOLDERS = ("declared", "static", "copying")


class Names:
    def __init__(self, heap: Heap, resolver: Resolver | None, fields: Iterable[tuple[int, int]]):
        """`fields` gives the kind and offset of each field that may be asked for."""
        self.statics: dict[int, str] = {}
        self.fields: dict[Field, str] = {}
        self.functions: dict[int, str] = {}  # by stack slot
        if resolver:
            slots = {root.slot for root in heap.roots if root.holder in STATIC_HOLDERS}
            keys = {
                (each.name, each.size, each.field_offset(offset))
                for kind, offset in set(fields)
                if (each := heap.types[kind]).role in ("declared", "flexible")
            }
            asked = sorted(slots), sorted(keys, key=lambda key: key[::-1])[:MAX_LOOKUPS]
            statics, members = resolver(heap, *asked)
            self.statics = dict(zip(asked[0], statics))
            self.fields = dict(zip(asked[1], members))
        self.word_bytes, self.tables = heap.word_bytes, sorted(heap.tables)

    def field(self, holder: Type, offset: int) -> str:
        if holder.role == "refs":
            return f"refs[{offset // self.word_bytes}]"
        within = holder.field_offset(offset)
        element = f"[{offset // holder.size}]" if within != offset else ""
        return holder.name + element + (self.member(holder, within) or f"+{within}")

    def member(self, holder: Type, offset: int) -> str:
        return self.fields.get((holder.name, holder.size, offset), "")

    def root(self, root: Root) -> str:
        place = self.statics.get(root.slot) or f"at {root.slot:#x}"
        if root.slot in self.functions:
            place += f", in {self.functions[root.slot]}()"
        task = f'task "{root.task}"'
        return {
            "declared": f"declared root {place}",
            "static": f"undeclared word {place}",
            "local": f"declared local of {task} {place}",
            "stack": f"stack of {task} {place}",
            "register": f"register {root.register} of {task}",
            "copying": f"slot {place}, which a task may be writing or copying",
            "pin": "snug_pin",
            "fixed": "being a fixed block",
            "finaliser": "a finaliser that has yet to run",
        }.get(root.holder, f"{root.holder} {place}")

    def root_group(self, root: Root) -> str:
        """One name for all the slots of an array, or of a stack."""
        if root.holder in ("stack", "register", "local"):
            return f'stack of task "{root.task}"'
        if root.holder in STATIC_HOLDERS:
            name = re.sub(r"\[\d+\]|\+\d+$", "", self.statics.get(root.slot, ""))
            table = bisect_right(self.tables, root.slot, key=lambda each: each[0]) - 1
            if not name and table >= 0 and root.slot < self.tables[table][1]:
                return f"roots at {self.tables[table][0]:#x}"
            return name or f"word at {root.slot:#x}"
        groups = {"pin": "snug_pin", "fixed": "fixed blocks", "finaliser": "finalisers"}
        return groups.get(root.holder, root.holder)

    def root_remedy(self, root: Root) -> str:
        """What would let the object move."""
        if root.holder == "static":
            name = self.statics.get(root.slot, "")
            variable = re.sub(r"\[\d+\]$", "", name) if name and "+" not in name else "..."
            return cure("STATIC", variable)
        cures = {"stack": "STACK", "register": "STACK", "pin": "PIN", "fixed": "FIXED"}
        return cure(cures.get(root.holder, "OTHER"))

    def field_remedy(self, holder: Type, offset: int) -> str:
        within = holder.field_offset(offset)
        if holder.role == "untyped":
            return cure("UNTYPED", within)
        unnamed = f"the field at offset {within}"
        member = re.sub(r"^\.|\[\d+\]$", "", self.member(holder, within))
        return cure("FIELD", within, holder.name).replace(unnamed, member or unnamed, 1)
