"""What has piled up between two snapshots.

The type that gains most bytes is seldom the one that leaks: a forgotten list node weighs less than
the buffers behind it. So growth is charged to the type that lies above it on the paths from a root,
as long as that type has gained enough objects to account for it.
"""

from __future__ import annotations

from collections import Counter
from typing import NamedTuple

from .names import Names
from .reach import NOTHING, Reach, Tally, add_to

MAX_LEAKS = 3
MAX_ROOTS = 8
EXPLAINED = 0.6  # the share of the growth beneath a type that its new objects must account for

# Objects under one group of roots, by their own type and all the types on their path.
Lineages = dict[tuple[str, frozenset[str]], Tally]


class Leak(NamedTuple):
    root: str
    name: str
    added: int  # objects of that type
    change: int  # their bytes, with what they keep
    keeps: list[tuple[str, int]]  # the objects that other types have gained beneath them


def lineages(reach: Reach, names: Names) -> dict[str, Lineages]:
    heap = reach.heap
    kinds, parent = heap.kinds, reach.parent
    bits = {kind: 1 << index for index, kind in enumerate(heap.types)}
    above = [0] * (len(kinds) + 1)  # a root's own object has the parent -1, which stays 0
    for item in reach.live:
        above[item] = above[parent[item]] | bits[kinds[item]]

    found: dict[str, Lineages] = {}
    groups = [names.root_group(root) for root in heap.roots]
    paths: dict[int, frozenset[str]] = {}
    counts = Counter(zip(reach.root, kinds, heap.sizes, above))
    for (root, kind, size, mask), count in counts.items():
        if mask:
            if mask not in paths:
                paths[mask] = frozenset(heap.labels[each] for each in bits if bits[each] & mask)
            key = heap.labels[kind], paths[mask]
            add_to(found.setdefault(groups[root], {}), key, count, count * size)
    return found


def totals(tallies: Lineages) -> tuple[Counter[str], Counter[str]]:
    """For each type: its objects, and the bytes of those and of all beneath them."""
    objects: Counter[str] = Counter()
    beneath: Counter[str] = Counter()
    for (name, path), tally in tallies.items():
        objects[name] += tally.objects
        beneath.update(dict.fromkeys(path, tally.size))
    return objects, beneath


def worst_leak(root: str, then: Lineages, now: Lineages) -> Leak | None:
    (objects_then, bytes_then), (objects_now, bytes_now) = totals(then), totals(now)
    added, grown = objects_now - objects_then, bytes_now - bytes_then
    suspects = [
        name
        for name in sorted(added)
        if 0 < EXPLAINED * grown[name] <= added[name] * bytes_now[name] / objects_now[name]
    ]
    if not suspects:
        return None
    gains = {
        key: now.get(key, NOTHING).objects - then.get(key, NOTHING).objects
        for key in sorted(then.keys() | now.keys(), key=lambda key: key[0])
    }
    # A type that mostly hangs beneath other suspects is their doing, however heavy it is.
    unexplained: Counter[str] = Counter()
    for (each, path), gain in gains.items():
        if path.intersection(suspects) == {each}:
            unexplained[each] += gain
    name = max(suspects, key=lambda each: (2 * unexplained[each] >= added[each], grown[each]))
    keeps: Counter[str] = Counter()
    for (each, path), gain in gains.items():
        if each != name and name in path:
            keeps[each] += gain
    return Leak(root, name, added[name], grown[name], (+keeps).most_common())


def find_leaks(
    before: dict[str, Lineages], after: dict[str, Lineages], roots: list[str]
) -> list[Leak]:
    """The worst first. `roots` are the groups that grew, the most first."""
    leaks = []
    for root in roots[:MAX_ROOTS]:
        then, now = before.get(root, {}), after[root]
        for _ in range(MAX_LEAKS):
            leak = worst_leak(root, then, now)
            if not leak:
                break
            leaks.append(leak)
            then, now = (
                {key: tally for key, tally in each.items() if leak.name not in key[1]}
                for each in (then, now)
            )
    return sorted(leaks, key=lambda leak: -leak.change)[:MAX_LEAKS]


def shares(found: dict[str, Lineages]) -> dict[tuple[str, str], Tally]:
    """The live objects of each group of roots and type."""
    tallies: dict[tuple[str, str], Tally] = {}
    for root, each in found.items():
        for (name, _), tally in each.items():
            add_to(tallies, (root, name), *tally)
    return tallies
