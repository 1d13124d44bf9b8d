"""Retained sizes and paths against their definitions, on seeded random graphs."""

import random
import unittest

from support import graph_snapshot, heaps_in

from heapview.growth import find_leaks, lineages
from heapview.names import Names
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
        for node in live:
            keepers = [other for other in live if other != node and node in lost[other]]
            nearest = min(keepers, key=lambda other: len(lost[other]), default=-1)
            self.assertEqual(retained.keeper[node], nearest)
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


def leaks_between(*forests):
    """A forest is a list of (type, bytes, forest), under one object. Types are a to d."""

    def survey(forest):
        sizes, kinds, edges = [4096], [4], []
        pending = [(0, tree) for tree in forest]
        for parent, (name, size, children) in pending:
            edges.append((parent, len(sizes)))
            pending += [(len(sizes), child) for child in children]
            sizes.append(size)
            kinds.append("abcd".index(name))
        (heap,) = heaps_in(graph_snapshot(sizes, edges, [0], kinds, [*"abcd", "top"]))
        return lineages(Reach(heap), Names(heap, None, ()))

    before, after = map(survey, forests)
    return [leak[1:] for leak in find_leaks(before, after, list(after))]


class Leaks(unittest.TestCase):
    def test_the_keeper_is_blamed_and_not_its_heavier_contents(self):
        tree = ("a", 8, [("b", 400, [])] * 2)
        self.assertEqual(leaks_between([tree] * 2, [tree] * 7), [("a", 5, 4040, [("b", 10)])])

    def test_one_more_container_is_not_blamed_for_what_all_have_gained(self):
        before, after = ([("a", 400, [("b", 16, [])] * each)] * count
                         for count, each in [(10, 1), (11, 90)])
        self.assertEqual(leaks_between(before, after)[0][:2], ("b", 980))

    def test_two_leaks_under_one_root(self):
        trees = [("a", 8, [("c", 64, [])]), ("b", 8, [("c", 256, [])])]
        self.assertEqual(
            leaks_between(trees, trees * 4), [("b", 3, 792, [("c", 3)]), ("a", 3, 216, [("c", 3)])]
        )

    def test_a_buffer_that_grows_is_no_new_object(self):
        self.assertEqual(leaks_between([("a", 8, [])], [("a", 800, [])]), [])
