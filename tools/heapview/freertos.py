"""The tasks of a halted target that runs FreeRTOS. Runs inside GDB."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import gdb

from .values import evaluate, exists, number, read

# The kernel's configuration decides which of these exist.
DELETED = "xTasksWaitingTermination"
LISTS = ("xDelayedTaskList1", "xDelayedTaskList2", "xSuspendedTaskList", DELETED)


class Task(NamedTuple):
    name: str
    stack: range
    saved_stack_pointer: int
    is_running: bool
    is_deleted: bool


def owners(tasks: gdb.Value) -> Iterator[int]:
    """Of the items on a list, which is a ring."""
    seen = {0, number(tasks["xListEnd"].address)}
    item = tasks["xListEnd"]["pxNext"]
    while number(item) not in seen:
        seen.add(number(item))
        yield number(item["pvOwner"])
        item = item["pxNext"]


def read_task(address: int, is_deleted: bool) -> Task:
    current = evaluate("pxCurrentTCB")
    task = gdb.Value(address).cast(current.type).dereference()
    name = read(number(task["pcTaskName"].address), task["pcTaskName"].type.sizeof)
    return Task(
        name.partition(b"\0")[0].decode(errors="replace"),
        # The low bit of the end marks a real-time task.
        range(number(task["pxStack"]), number(task["pxEndOfStack"] + 1) & ~1),
        number(task["pxTopOfStack"]),
        address == number(current),
        is_deleted,
    )


def read_tasks(notes: list[str]) -> list[Task] | None:
    """None if there is no FreeRTOS to be seen, and none until its scheduler starts."""
    if not exists("pxCurrentTCB->pxEndOfStack") or not exists("pxReadyTasksLists[0].xListEnd"):
        return None
    if not number(evaluate("xSchedulerRunning")):
        return []
    ready = evaluate("pxReadyTasksLists")
    lists = [(ready[i], False) for i in range(ready.type.sizeof // ready[0].type.sizeof)]
    lists += [(evaluate(name), name == DELETED) for name in LISTS if exists(f"{name}.xListEnd")]
    found = {number(evaluate("pxCurrentTCB")): False}
    found |= {owner: is_deleted for tasks, is_deleted in lists for owner in owners(tasks)}
    if len(found) != number(evaluate("uxCurrentNumberOfTasks")):
        notes.append("FreeRTOS is changing its lists of tasks, so a stack may be missing")
    return [read_task(*each) for each in found.items()]
