"""The `snug` commands. Runs inside GDB."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from pathlib import Path

import gdb

from . import dwarf, layout
from .model import Heap, HeapError
from .names import Field, Names
from .page import render
from .reach import Reach
from .target import Target
from .tasks import functions_by_slot
from .text import Text
from .values import evaluate, number


def resolve(_: Heap, statics: list[int], fields: list[Field]) -> tuple[list[str], list[str]]:
    return dwarf.name_statics(statics), dwarf.name_fields(fields)


def say(line: str) -> None:
    # A name from the target must not drive the terminal.
    gdb.write("".join(c if c.isprintable() else ascii(c)[1:-1] for c in line) + "\n")


def read_target() -> Target:
    target = Target()
    target.read()
    for note in target.notes:
        say(f"Note: {note}.")
    return target


def text_of(target: Target) -> Text:
    heap = target.heap
    fields = (
        (kind, heap.slots[edge] - address)
        for item, (kind, address) in enumerate(zip(heap.kinds, heap.addresses))
        for edge in range(heap.first[item], heap.first[item + 1])
    )
    names = Names(heap, resolve, fields)
    names.functions = functions_by_slot([root.slot for root in heap.roots if root.is_passing])
    return Text(Reach(heap), names)


def plain(view: Callable[[Text], Iterable[str]]) -> Callable[[str], Iterable[str]]:
    def run(argument: str) -> Iterable[str]:
        if argument:
            raise HeapError("this command takes no argument")
        return view(text_of(read_target()))

    return run


def path(argument: str) -> Iterable[str]:
    if not argument:
        raise HeapError("give an address, or an expression for a pointer")
    value = evaluate(argument)
    is_aggregate = value.type.strip_typedefs().code in (gdb.TYPE_CODE_STRUCT, gdb.TYPE_CODE_ARRAY)
    address = number(value.address if is_aggregate and value.address else value)
    return text_of(read_target()).path(address)


def out_of_memory(argument: str) -> Iterable[str]:
    target = read_target()
    request = number(evaluate(argument)) if argument else target.heap.stats["failed_bytes"]
    if not argument and not request:
        raise HeapError("no request has failed; give a size to ask about")
    kinds = target.failed_kinds if request == target.heap.stats["failed_bytes"] else 0
    bases = {base for base, has in target.bank_kinds.items() if not kinds & ~has}
    needed = request + layout.HEADER_BYTES + layout.GUARD_BYTES * target.is_checked
    return text_of(target).out_of_memory(request, needed, bases or set(target.bank_kinds))


class Reports:
    """Remembers the heap of the last report, to show the growth since."""

    def __init__(self) -> None:
        self.earlier: Heap | None = None
        self.count = 0

    def __call__(self, argument: str) -> Iterable[str]:
        output = Path(argument or "report.html").expanduser()
        if output.suffix != ".html":
            raise HeapError("the file's name must end in .html")
        target = read_target()
        target.heap.label = f"stop {self.count + 1} in GDB"
        notes = [f"Note: {note}." for note in target.notes]
        output.write_text(render(target.heap, self.earlier, resolve, notes), encoding="utf-8")
        self.earlier, self.count = target.heap, self.count + 1
        return [f"wrote {output}"]


class Prefix(gdb.Command):  # type: ignore[misc]
    """Look inside Snug's heap. No code runs on the target, so these work after a fault too."""

    def __init__(self) -> None:
        super().__init__("snug", gdb.COMMAND_DATA, gdb.COMPLETE_COMMAND, True)

    def invoke(self, argument: str, from_tty: bool) -> None:
        if argument:
            raise gdb.GdbError(f'snug: there is no command "{argument}"; see `help snug`')
        gdb.execute("help snug")


class Command(gdb.Command):  # type: ignore[misc]
    def __init__(self, name: str, run: Callable[[str], Iterable[str]], text: str) -> None:
        self.__doc__, self.run = text, run
        super().__init__(f"snug {name}", gdb.COMMAND_DATA, gdb.COMPLETE_EXPRESSION)

    def invoke(self, argument: str, from_tty: bool) -> None:
        self.dont_repeat()
        try:
            for line in self.run(argument.strip()):
                say(line)
        except (HeapError, OSError, gdb.error) as error:
            raise gdb.GdbError(f"snug: {error}") from None


def register() -> None:
    Prefix()
    Command("walk", plain(Text.walk), "List every object and every piece of free memory.")
    Command("census", plain(Text.census), "Count the live objects and bytes of each type.")
    Command("map", plain(Text.map), "Draw the heap.")
    Command("pins", plain(Text.pins), "List the pinned objects, and what holds each.")
    Command("path", path, "Show what keeps an object, or that it is dead.\nUsage: snug path EXPR")
    Command("oom", out_of_memory, "Explain the last failed request.\nUsage: snug oom [BYTES]")
    Command("report", Reports(), "Write the HTML report.\nUsage: snug report [FILE.html]")
