"""Retained sizes: the bytes that would die with an object, which are those that it dominates.

Dominators come from Lengauer and Tarjan's algorithm with path compression, in O(m log n). Nodes
are known by their number in a depth-first search, and 0 stands for all the roots together. Only
nodes with a second way in cost any more than that search.
"""

from __future__ import annotations

from collections import defaultdict
from typing import NamedTuple

from .model import Heap


class Search(NamedTuple):
    items: list[int]  # by number
    parent: list[int]
    semi: list[int]  # so far, the lowest ancestor with an edge to the node
    later: dict[int, list[int]]  # the nodes with higher numbers that have an edge to the node


class Retained(NamedTuple):
    by_item: list[int]
    keeper: list[int]  # by item: the nearest object that it would die with, or -1
    by_name: dict[str, int]  # an object under another of its type is counted once


def depth_first(heap: Heap) -> Search:
    first, targets = heap.first, heap.targets
    number = [0] * len(heap.addresses)
    items, parent, semi = [-1], [0], [0]
    later: dict[int, list[int]] = defaultdict(list)
    stack = heap.root_targets.copy()
    sources = [0] * len(stack)
    last = 0
    while stack:
        item, source = stack.pop(), sources.pop()
        node = number[item]
        if not node:
            number[item] = last = last + 1
            items.append(item)
            parent.append(source)
            semi.append(source)
            edge, end = first[item], first[item + 1]
            while edge < end:
                stack.append(targets[edge])
                sources.append(last)
                edge += 1
        elif source > node:
            later[node].append(source)
        elif source < semi[node]:
            semi[node] = source
    return Search(items, parent, semi, later)


def dominators(search: Search) -> list[int]:
    _, parent, semi, later = search
    ancestor, best, dominator = parent.copy(), list(range(len(parent))), parent.copy()
    waiting: dict[int, list[int]] = {}
    same_as = {}

    def lowest(node: int, limit: int) -> int:
        """The node with the lowest semidominator among `node` and its ancestors above `limit`."""
        path = []
        while ancestor[node] > limit:
            path.append(node)
            node = ancestor[node]
        found, top = best[node], ancestor[node]
        for node in reversed(path):
            if semi[best[node]] <= semi[found]:
                found = best[node]
            best[node], ancestor[node] = found, top
        return found

    for node in range(len(parent) - 1, -1, -1):
        if node in waiting:
            for each in waiting.pop(node):
                found = lowest(each, node)
                if semi[found] < node:
                    same_as[each] = found
                else:
                    dominator[each] = node
        if node in later:
            for source in later[node]:
                candidate = semi[best[source] if ancestor[source] <= node else lowest(source, node)]
                if candidate < semi[node]:
                    semi[node] = candidate
        if semi[node] != parent[node]:
            waiting.setdefault(semi[node], []).append(node)
    for node in sorted(same_as):
        dominator[node] = dominator[same_as[node]]
    return dominator


def retained_sizes(heap: Heap) -> Retained:
    search = depth_first(heap)
    items, dominator = search.items, dominators(search)
    sizes = [0, *map(heap.sizes.__getitem__, items[1:])]
    for node in range(len(items) - 1, 0, -1):
        sizes[dominator[node]] += sizes[node]

    names = sorted(set(heap.labels.values()))
    bits = {kind: 1 << names.index(name) for kind, name in heap.labels.items()}
    by_bit = dict.fromkeys(bits.values(), 0)
    by_item = [0] * len(heap.addresses)
    keeper = [-1] * len(heap.addresses)
    types_above = [0] * len(items)  # a bit for the node's own name and each of its dominators'
    kinds = heap.kinds
    for node in range(1, len(items)):
        item, above = items[node], types_above[dominator[node]]
        bit = bits[kinds[item]]
        by_item[item], keeper[item] = sizes[node], items[dominator[node]]
        if not above & bit:
            by_bit[bit] += sizes[node]
            above |= bit
        types_above[node] = above
    return Retained(by_item, keeper, {name: by_bit[1 << i] for i, name in enumerate(names)})
