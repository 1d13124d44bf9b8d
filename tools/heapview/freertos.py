"""The tasks and queues of a halted target that runs FreeRTOS. Runs inside GDB."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import gdb

from .values import evaluate, exists, number, read

# The kernel's configuration decides which of these exist.
DELETED = "xTasksWaitingTermination"
LISTS = ("xDelayedTaskList1", "xDelayedTaskList2", "xSuspendedTaskList", DELETED)
# In a queue's block, its storage is no further than this from either end.
MOST_OVERHEAD_BYTES = 128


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


class Ring(NamedTuple):
    """The storage of a queue, or of a stream or message buffer."""

    storage: range
    oldest: int
    held_bytes: int
    item_bytes: int

    def held_words(self, word: int) -> Iterator[tuple[int, int]]:
        """The address and value of each pointer that it may hold."""
        size, first = len(self.storage), self.oldest - self.storage.start
        held = (2 * read(self.storage.start, size))[first:first + self.held_bytes]
        for offset in range(0, len(held) - word + 1, 1 if self.item_bytes % word else word):
            yield (self.storage[(first + offset) % size],
                   int.from_bytes(held[offset:offset + word], "little"))


def candidate_rings(block: range) -> Iterator[Ring]:
    """By the layouts in the adapter's queues.c. A stream's is the shorter."""
    stream = evaluate(f"*(struct stream_fields *){block.start:#x}")
    if len(block) <= stream.type.sizeof:
        return
    start, tail, head, size = (number(stream[f]) for f in ("storage", "tail", "head", "capacity"))
    if max(tail, head) < size:
        yield Ring(range(start, start + size), start + tail, (head - tail) % size, 1)
    queue = evaluate(f"*(struct queue_fields *){block.start:#x}")
    if len(block) <= queue.type.sizeof:
        return
    storage = range(number(queue["storage"]), number(queue["end"]))
    item_bytes = number(queue["item_bytes"])
    if storage.stop - storage.start == number(queue["capacity"]) * item_bytes:
        yield Ring(storage, number(queue["last_read"]) + item_bytes,
                   number(queue["count"]) * item_bytes, item_bytes)


def ring_in(block: range) -> Ring | None:
    """The queue that fills a block from pvPortMalloc, if one does."""
    if not exists("((struct queue_fields *)0)->end") or not exists("(struct stream_fields *)0"):
        return None
    for ring in candidate_rings(block):
        if (ring.storage and 0 < ring.storage.start - block.start <= MOST_OVERHEAD_BYTES
                and 0 <= block.stop - ring.storage.stop <= MOST_OVERHEAD_BYTES
                and ring.storage.start <= ring.oldest <= ring.storage.stop):
            return ring
    return None
