"""What is live, by which path, and what pins it."""

from __future__ import annotations

from collections import Counter
from itertools import compress
from typing import NamedTuple, TypeVar

from .model import Heap

UNREACHED = -1
Key = TypeVar("Key")


class Step(NamedTuple):
    """`repeats` steps of a path through the same field of the same type, from `item` on."""

    item: int
    offset: int
    undeclared: bool
    repeats: int


class Tally(NamedTuple):
    objects: int
    size: int


NOTHING = Tally(0, 0)


class Reach:
    """A breadth-first search, so paths are shortest. Roots that last go before stacks, since
    those are what a leak is made of."""

    def __init__(self, heap: Heap) -> None:
        self.heap = heap
        self.live: list[int] = []  # in the order found
        # By item: its root, and the item and edge that lead to it, if it is not the root's own.
        self.root = [UNREACHED] * len(heap.addresses)
        self.parent = self.root.copy()
        self.edge = self.root.copy()
        for passing in (False, True):
            self._search([i for i, root in enumerate(heap.roots) if root.is_passing == passing])

    def _search(self, roots: list[int]) -> None:
        root, parent, through = self.root, self.parent, self.edge
        first, targets = self.heap.first, self.heap.targets
        queue = []
        for each in roots:
            item = self.heap.root_targets[each]
            if root[item] == UNREACHED:
                root[item] = each
                queue.append(item)
        for item in queue:
            edge, end = first[item], first[item + 1]
            while edge < end:
                target = targets[edge]
                if root[target] < 0:
                    root[target] = root[item]
                    parent[target] = item
                    through[target] = edge
                    queue.append(target)
                edge += 1
        self.live += queue

    def is_live(self, item: int) -> bool:
        return self.root[item] != UNREACHED

    def path(self, item: int) -> list[Step]:
        """From the root's own object to the one that points to `item`."""
        heap = self.heap
        steps: list[Step] = []
        while self.parent[item] != UNREACHED:
            edge, item = self.edge[item], self.parent[item]
            step = Step(item, heap.slots[edge] - heap.addresses[item], heap.undeclared[edge], 1)
            if steps and steps[-1].offset == step.offset:
                if heap.type_of(steps[-1].item) == heap.type_of(item):
                    step = step._replace(repeats=steps.pop().repeats + 1)
            steps.append(step)
        return steps[::-1]

    def census(self) -> dict[str, Tally]:
        """The live objects of each type, and the bytes of pools that are in no object."""
        heap = self.heap
        tallies: dict[str, Tally] = {}
        counts = Counter(zip(map(UNREACHED.__ne__, self.root), heap.kinds, heap.sizes))
        for (live, kind, size), count in counts.items():
            if live or heap.types[kind].role == "pool":
                add_to(tallies, heap.labels[kind], count if live else 0, count * size)
        return tallies

    def free_pieces(self) -> list[int]:
        """The size of each stretch of free memory."""
        heap = self.heap
        free = {kind for kind, each in heap.types.items() if each.role == "free"}
        pieces: list[int] = []
        end = None
        for item in compress(range(len(heap.kinds)), map(free.__contains__, heap.kinds)):
            pieces.append(heap.sizes[item] + (pieces.pop() if heap.addresses[item] == end else 0))
            end = heap.addresses[item] + heap.sizes[item]
        return pieces

    def fixed(self) -> set[int]:
        roots = zip(self.heap.roots, self.heap.root_targets)
        return {target for root, target in roots if root.holder == "fixed"}

    def pinning_roots(self) -> list[int]:
        """A fixed block never moves, so what else points to one does not count."""
        fixed, targets = self.fixed(), self.heap.root_targets
        return [
            i
            for i, root in enumerate(self.heap.roots)
            if root.pins and (root.holder == "fixed" or targets[i] not in fixed)
        ]

    def pinning_edges(self) -> list[tuple[int, int]]:
        """Each undeclared word of a live object that pins another, as its item and edge."""
        heap, fixed = self.heap, self.fixed()
        first, root, targets = heap.first, self.root, heap.targets
        found = []
        item = 0
        for edge in compress(range(len(targets)), heap.undeclared):
            while first[item + 1] <= edge:
                item += 1
            if root[item] >= 0 and targets[edge] not in fixed:
                found.append((item, edge))
        return found


def add_to(tallies: dict[Key, Tally], key: Key, objects: int, size: int) -> None:
    before = tallies.get(key, NOTHING)
    tallies[key] = Tally(before.objects + objects, before.size + size)
