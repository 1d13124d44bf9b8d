"""The device, the snapshot, GDB and a real collection must agree about the graphs of zoo.c."""

import re
import unittest
from collections import Counter

from support import heaps_in, run_gdb, run_target

from heapview.names import Names
from heapview.page import render
from heapview.reach import Reach
from heapview.text import Text

ROUNDS = 8
# GDB must count these, since it may have stopped anywhere. A call into the heap does not.
CLEAR_SCRATCH_REGISTERS = "set var " + ", ".join(
    ["$r12 = 0"]
    + [f"${bank}{i} = 0" for bank, count in (("r", 4), ("a", 8), ("t", 7)) for i in range(count)]
)
STEP = re.compile(
    r"  -> (\w+)(?:\[(\d+)\])?(?:\+(\d+))? of (\w+)(, undeclared)?(?:, and (\d+) more)?"
)


def text_of(heap):
    return Text(Reach(heap), Names(heap, None, ()))


def pins_in(lines):
    """Each pinned address with the kind of its holder, and the address of that."""
    found = set()
    for line in lines:
        pin = re.match(r"  (\w+) at (\w+) \(\d+ bytes\): (\w+)(?:.* of (0x\w+)$)?", line)
        if pin and pin[1] != "pool":
            found.add(pin.groups())
    return found


def reachable(heap, items):
    queue = list(items)
    for item in queue:
        queue += set(heap.targets[heap.first[item]:heap.first[item + 1]]) - set(queue)
    return set(queue)


class Device(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.output = run_target()
        cls.rounds = re.findall(r"(@snug 0 .*?end \*\w+\n)(.*?)live (\d+)\n", cls.output, re.S)

    def each_round(self):
        self.assertEqual(len(self.rounds), ROUNDS, self.output[-2000:])
        for snapshot, answers, live_bytes in self.rounds:
            sections = [each.splitlines() for each in answers.split("snug: ")[1:]]
            yield text_of(heaps_in(snapshot)[0]), sections, int(live_bytes)

    def test_census(self):
        for text, sections, _ in self.each_round():
            self.assertCountEqual(sections[0], text.census())

    def test_collection_keeps_just_what_was_said_to_be_live(self):
        for _, sections, live_bytes in self.each_round():
            before, after = (
                [row for row in rows[2:] if not row.endswith("pool")]
                for rows in (sections[0], sections[-1])
            )
            self.assertEqual(before, after)
            self.assertRegex(sections[-1][0], rf"^{live_bytes} bytes live, 0 garbage")

    def test_pins(self):
        for text, sections, _ in self.each_round():
            self.assertEqual(pins_in(sections[1]), pins_in(text.pins()))
            self.assertGreater(len(pins_in(sections[1])), 3)

    def test_every_path_is_a_path(self):
        seen = Counter()
        for text, sections, _ in self.each_round():
            for lines in sections[2:-1]:
                goal = text.heap.item_at(int(re.search(r"at (\w+)", lines[0])[1], 16))
                self.assertEqual(len(lines) > 1, text.reach.is_live(goal), lines)
                seen[min(len(lines), 6)] += 1
                if len(lines) > 1:
                    self.follow(text.heap, lines, goal)
        self.assertTrue(all(seen[length] for length in range(1, 7)), seen)

    def follow(self, heap, lines, goal):
        steps = [STEP.match(line) for line in lines[2:]]
        item = heap.item_at(int(steps[0][4], 16)) if steps else goal
        slot = re.search(r" at (0x\w+)$", lines[1])
        self.assertIn(
            (int(slot[1], 16) if slot else 0, heap.addresses[item]),
            [(root.slot, root.target) for root in heap.roots],
            lines,
        )
        here = {item}  # a scanned word can lead to two cells
        for step in steps:
            if not step:  # a part that was left out
                here = reachable(heap, here)
                continue
            item = heap.item_at(int(step[4], 16))
            self.assertIn(item, here, lines)
            self.assertEqual(step[1], heap.type_of(item).name)
            offset = int(step[2] or 0) * (heap.type_of(item).size or heap.word_bytes) + int(
                step[3] or 0
            )
            here = {item}
            for _ in range(1 + int(step[6] or 0)):
                here = {
                    heap.targets[edge]
                    for each in here
                    for edge in range(heap.first[each], heap.first[each + 1])
                    if heap.slots[edge] - heap.addresses[each] == offset
                    and heap.undeclared[edge] == bool(step[5])
                }
        self.assertIn(goal, here, lines)

    def test_named_blocks_reach_the_census_and_the_page(self):
        heap = heaps_in(self.output)[ROUNDS]
        self.assertRegex("\n".join(text_of(heap).census()), r"(?s) 2  lwip\n.* 1  tls")
        self.assertIn('"label":"lwip"', render(heap, None, None, []))

    def test_snapshot_holds_no_contents(self):
        for spelling in ("secret", b"secr".hex(), b"rces".hex(), b"the ".hex(), b" eht".hex()):
            self.assertNotIn(spelling, self.output)


class Debugger(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        views = ["snug walk", "snug pins"]
        cls.answers, uart = run_gdb(
            "break zoo_ready",
            "ignore 1 6",
            "continue",
            CLEAR_SCRATCH_REGISTERS,
            *views,
            "delete",
            "break snug_kernel_on_fault",
            "continue",
            *views,
            "snug path driver.buffers[1]",
        )
        heaps = heaps_in(uart)
        cls.halted, cls.faulted = text_of(heaps[6]), text_of(heaps[ROUNDS])

    def test_halted_target_matches_its_snapshot(self):
        self.assertEqual(self.answers[4].splitlines(), list(self.halted.walk()))
        self.assertEqual(pins_in(self.answers[5].splitlines()), pins_in(self.halted.pins()))

    def test_works_after_a_fault(self):
        self.assertIn("snug_kernel_on_fault", self.answers[8])
        walk = [line for line in self.answers[9].splitlines() if not line.startswith("Note")]
        objects = [re.sub("live +|garbage +", "", line) for line in walk]
        self.assertEqual(objects, [re.sub("live +|garbage +", "", x) for x in self.faulted.walk()])
        self.assertLessEqual(pins_in(self.faulted.pins()), pins_in(self.answers[10].splitlines()))

    def test_names_come_from_the_program(self):
        pins = self.answers[5]
        for holder in (
            "driver.buffers[1]",
            "pair.context of",
            "cell.context of",
            "undeclared word tagged.if_",
            'task "</script>',
        ):
            self.assertIn(holder, pins)
        self.assertRegex(self.answers[11], r"is kept by\n  \w+ (word|root) (driver|table)")
