"""Retained sizes and paths against their definitions, on seeded random graphs."""

import random
import unittest

from support import graph_snapshot, heaps_in

from heapview.reach import Reach
from heapview.retained import retained_sizes


def distances(edges, roots, without=None):
    found = {root: 0 for root in roots if root != without}
    queue = list(found)
    for node in queue:
        for source, target in edges:
            if source == node and target != without and target not in found:
                found[target] = found[node] + 1
                queue.append(target)
    return found


class Graphs(unittest.TestCase):
    def test_random_graphs(self):
        for seed in range(400):
            with self.subTest(seed=seed):
                self.check(random.Random(seed))

    def check(self, chance):
        count = chance.randint(1, 24)
        nodes = range(count)
        sizes = [chance.randrange(256, 512, 8) for _ in nodes]
        kinds = [chance.randrange(3) for _ in nodes]
        edges = [
            (chance.choice(nodes), chance.choice(nodes))
            for _ in range(chance.randint(0, 2 * count))
        ]
        edges += [
            (chance.randrange(max(0, i - 3), i), i) for i in nodes[1:] if chance.random() < 0.7
        ]
        roots = [0, *chance.choices(nodes, k=chance.randrange(3))]
        names = ("a", "b", "a")
        (heap,) = heaps_in(graph_snapshot(sizes, edges, roots, kinds, names))

        live = distances(edges, roots)
        lost = {node: live.keys() - distances(edges, roots, node).keys() for node in nodes}
        retained, reach = retained_sizes(heap), Reach(heap)
        self.assertEqual(retained.by_item, [sum(sizes[i] for i in lost[node]) for node in nodes])
        for name in "ab":
            under = set().union(*(lost[node] for node in nodes if names[kinds[node]] == name))
            self.assertEqual(retained.by_name[name], sum(sizes[i] for i in under))
        lengths = {node: sum(step.repeats for step in reach.path(node)) for node in reach.live}
        self.assertEqual(lengths, live)

    def test_long_list_needs_no_recursion(self):
        count = 20_000
        edges = [(i, i + 1) for i in range(count - 1)] + [(i + 1, i) for i in range(count - 1)]
        (heap,) = heaps_in(graph_snapshot([8] * count, edges, [0]))
        self.assertEqual(retained_sizes(heap).by_item, list(range(8 * count, 0, -8)))
