"""The words on a halted target's stacks and in its registers. Runs inside GDB."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import gdb

from . import freertos
from .values import each_linked, evaluate, exists, number, read, string, words_in

MAX_FRAMES = 200
MAX_LOCALS = 64


class Pointer(NamedTuple):
    """A word outside the heap that may point into it."""

    holder: str
    task: str
    slot: int
    value: int
    register: str = ""


def pointers_in(holder: str, task: str, start: int, end: int, word: int) -> Iterator[Pointer]:
    start, end = -(-start // word) * word, end // word * word
    for i, value in enumerate(words_in(read(start, end - start), word)):
        if value:
            yield Pointer(holder, task, start + i * word, value)


def frames() -> Iterator[gdb.Frame]:
    """From the newest, as far as they can be unwound."""
    frame: gdb.Frame | None = gdb.newest_frame()
    for _ in range(MAX_FRAMES):
        if not frame:
            return
        yield frame
        try:
            frame = frame.older()
        except gdb.error:
            return


def stack_pointer_of(frame: gdb.Frame) -> int:
    return number(frame.read_register("sp"))


def registers(task: str, word: int) -> Iterator[Pointer]:
    frame = gdb.newest_frame()
    for register in frame.architecture().registers("general"):
        if register.name.lower() in ("xpsr", "cpsr", "sp", "pc"):
            continue  # a status word can look like an address in RAM
        value = frame.read_register(register.name)
        scalar = value.type.strip_typedefs().code in (gdb.TYPE_CODE_INT, gdb.TYPE_CODE_PTR)
        if scalar and value.type.sizeof == word:
            yield Pointer("register", task, 0, number(value), register.name)


def declared_locals(task: str, addresses: gdb.Value, word: int) -> Iterator[Pointer]:
    for i in range(MAX_LOCALS):
        slot = number(addresses[i])
        if not slot:
            return
        yield from pointers_in("local", task, slot, slot + word, word)


def running_from(name: str, stack: range, notes: list[str]) -> int:
    """The lowest live address of the running task's stack. A handler may be using another."""
    candidates = [stack_pointer_of(gdb.newest_frame())]
    process_stack = evaluate("$psp")
    if process_stack.type.code != gdb.TYPE_CODE_VOID:
        candidates.append(number(process_stack))
    for candidate in candidates:
        if candidate in stack:
            return candidate
    notes.append(
        f'the stack pointer of task "{name}" cannot be read in this handler, '
        "so all of its stack counts, stale words too"
    )
    return stack.start


def kernel_task(
    kernel: gdb.Value, task: gdb.Value, word: int, notes: list[str]
) -> Iterator[Pointer]:
    name, top, wait = string(task["name"]), number(task["stack_top"]), task["wait"]
    start = number(wait["live_from"]) if number(wait) else 0
    may_declare = not number(task["local_queues"])
    if task.address == kernel["main"].address:
        start = start or number(kernel["main_live_from"])
        if may_declare and number(kernel["main_locals"]):
            yield from declared_locals(name, kernel["main_locals"], word)
            top = number(kernel["main_declared_from"])
    if may_declare and number(wait) and number(wait["locals"]):
        yield from declared_locals(name, wait["locals"], word)
        return
    if task.address == kernel["current"]:
        yield from registers(name, word)
        stack = range(number(task["stack_limit"]), number(task["stack_top"]))
        start = running_from(name, stack, notes)
    yield from pointers_in("stack", name, start or number(task["stack_pointer"]), top, word)


def freertos_task(task: freertos.Task, word: int, notes: list[str]) -> Iterator[Pointer]:
    start = task.saved_stack_pointer
    if task.is_running:
        yield from registers(task.name, word)
        start = running_from(task.name, task.stack, notes)
    if start not in task.stack:
        notes.append(f'the stack pointer of task "{task.name}" is outside its stack')
        start = task.stack.start
    if task.is_running or not task.is_deleted:
        yield from pointers_in("stack", task.name, start, task.stack.stop, word)


def task_stacks(freertos_tasks: list[freertos.Task] | None) -> list[range]:
    """Only the used part of these counts, although they lie in fixed blocks or static data."""
    if freertos_tasks is not None or not exists("snug_kernel.tasks"):
        return [task.stack for task in freertos_tasks or ()]
    return [
        range(number(task["stack_limit"]), number(task["stack_top"]))
        for task in each_linked(evaluate("snug_kernel.tasks"))
        if number(task["stack_limit"])
    ]


def task_pointers(
    state: gdb.Value, freertos_tasks: list[freertos.Task] | None, word: int, notes: list[str]
) -> Iterator[Pointer]:
    if freertos_tasks:
        for each in freertos_tasks:
            yield from freertos_task(each, word, notes)
    elif freertos_tasks is not None or not number(state["scheduler"]):
        yield from registers("main", word)
        start = stack_pointer_of(gdb.newest_frame())
        yield from pointers_in("stack", "main", start, number(state["stack"]["to"]), word)
    elif exists("snug_kernel.tasks"):
        kernel = evaluate("snug_kernel")
        for task in each_linked(kernel["tasks"]):
            yield from kernel_task(kernel, task, word, notes)
    else:
        yield from registers("?", word)
        notes.append(
            "the scheduler is neither Snug's own nor FreeRTOS built with -g, so no task's stack "
            "is known, and what only a stack keeps may show as garbage; a snapshot has the stacks"
        )


def functions_by_slot(slots: list[int]) -> dict[int, str]:
    """The function whose frame holds each slot, for those on the stack that GDB can unwind."""
    found = {}
    chain = list(frames())
    for inner, outer in zip(chain, chain[1:]):
        span = range(stack_pointer_of(inner), stack_pointer_of(outer))
        if inner.type() != gdb.SIGTRAMP_FRAME and inner.name():
            found.update({slot: str(inner.name()) for slot in slots if slot in span})
    return found
