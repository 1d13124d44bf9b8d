"""The includes of gc/ keep to its layers, and have no cycle."""
import graphlib
import re
import unittest
from pathlib import Path

GC = Path(__file__).resolve().parents[2] / "gc"
FEATURES = {"fixed", "orders", "weak", "timing", "banks", "data", "slices"}
# Each may include only its own files, and those of a lower rank.
RANKS = {"detail": 0, "public": 1, "heap": 2, "collect": 3, "allocate": 4,
         **dict.fromkeys(FEATURES, 5), "debug": 6}
# The options, which even the macros' details need.
BELOW_EVERY_LAYER = {"snug_config.h"}
PORT_HEADERS = {"snug_port.h", "snug_compiler_port.h", "snug_barrier_port.h"}


def layer_of(name):
    """A unit file, such as heap.c, belongs to the folder that it gathers."""
    path = Path(name)
    return path.parts[0] if len(path.parts) > 1 else path.stem if path.suffix == ".c" else "public"


def includes():
    graph = {}
    for path in GC.rglob("*"):
        if path.suffix in (".c", ".h", ".hpp"):
            names = set(re.findall(r'^\s*#\s*include "(.*)"', path.read_text(), re.M))
            graph[str(path.relative_to(GC))] = {
                str((path.parent / name).resolve().relative_to(GC))
                for name in names - PORT_HEADERS}
    return graph


def breaches(graph):
    return sorted(
        (user, used) for user, names in graph.items() for used in names - BELOW_EVERY_LAYER
        if layer_of(user) != layer_of(used) and RANKS[layer_of(user)] <= RANKS[layer_of(used)])


class Layers(unittest.TestCase):
    def test_each_file_includes_only_earlier_layers(self):
        self.assertEqual(breaches(includes()), [])

    def test_a_breach_would_be_noticed(self):
        for user, used in (("heap/map.c", "collect/collect.h"), ("snug.h", "heap/map.h"),
                           ("fixed/a.c", "weak/watch.h"), ("detail/type.h", "snug.h")):
            self.assertEqual(breaches({user: {used}}), [(user, used)])

    def test_no_file_includes_itself_by_any_path(self):
        graphlib.TopologicalSorter(includes()).prepare()

    def test_every_include_is_a_file_of_the_heap(self):
        graph = includes()
        self.assertEqual(set().union(*graph.values()) - set(graph), set())

    def test_the_unit_files_gather_every_source(self):
        graph = includes()
        gathered = {used for user in graph if "/" not in user for used in graph[user]}
        self.assertEqual({name for name in graph if re.search(r"/.*\.c$", name)} - gathered, set())
