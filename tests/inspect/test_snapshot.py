"""Reading logs as terminals save them, and refusing what is damaged."""

import random
import re
import unittest

from support import FIXTURE, WithFolder, find_snapshots, frame, graph_snapshot, heaps_in

from heapview.model import HeapError
from heapview.reach import Reach

LOG = FIXTURE.read_text()
LINES = LOG.splitlines()
# Objects and bytes, as the device counted them.
CENSUS = {
    "pair": (22, 416),
    "wide": (1, 320),
    "bytes": (5, 160),
    "cell": (12, 144),
    "exact": (8, 128),
    "untyped": (6, 128),
    "refs": (3, 64),
    "vector": (4, 64),
    "pool": (0, 24),
}
SMALL = ["snapshot 1 4 '", "type 0 refs 0 'refs", "bank 1000 20", "items 0 10 2"]


def faults(lines):
    return [each.fault for each in find_snapshots("log", "\n".join(lines))]


class Format1(unittest.TestCase):
    """The fixture is what release 0.1.0 printed. Never print it again."""

    def test_fixture_is_still_read(self):
        (heap,) = heaps_in(LOG)
        self.assertEqual(heap.label, '<b>zoo</b> & "co" \u20ac')
        self.assertEqual(len(heap.banks), 2)
        census = {name: tuple(tally) for name, tally in Reach(heap).census().items()}
        self.assertEqual(census, CENSUS)
        self.assertEqual(
            {root.holder for root in heap.roots},
            {"declared", "static", "stack", "local", "pin", "fixed", "finaliser"},
        )

    def test_record_of_a_later_release_is_passed_over(self):
        (heap,) = heaps_in(frame([*SMALL, "novelty 1 2", "end"]))
        self.assertEqual(heap.addresses, [0x1000, 0x1010])

    def test_later_format_is_refused(self):
        with self.assertRaisesRegex(HeapError, "line 1: this snapshot has format 2"):
            heaps_in(frame(["snapshot 2 whatever", "end"]))


class Terminals(unittest.TestCase):
    def test_dressing_changes_nothing(self):
        dressings = {
            "CR LF": lambda line: line + "\r\n",
            "CR CR LF": lambda line: line + "\r\r\n",
            "LF CR": lambda line: line + "\n\r",
            "CR": lambda line: line + "\r",
            "timestamps": lambda line: f"[2027-01-02 10:11:12.345] {line}\n",
            "logger": lambda line: f"\x1b[0;32mI (512) heap: {line}\x1b[0m\r\n",
            "colour inside": lambda line: f"{line[:9]}\x1b[1;31m{line[9:]}\x1b(B\x1b[K\n",
            "title": lambda line: f"\x1b]0;tty\x07{line}\n",
            "padding": lambda line: f"\0{line}   \t\n",
            "chatter": lambda line: f"{line}\nsensor *7 \ufffd mail me@snug.example\n\n",
            "open line": lambda line: f"prompt> {line} ok\n",
        }
        for name, dress in dressings.items():
            with self.subTest(name):
                self.assertEqual(heaps_in("".join(map(dress, LINES))), heaps_in(LOG))


class Damage(unittest.TestCase):
    def assert_names_line(self, lines, *numbers):
        found = re.match(r"line (\d+): ", faults(lines)[0])
        self.assertIn(found and int(found[1]), numbers, faults(lines))

    def test_any_changed_character_names_its_line(self):
        chance = random.Random(1)
        for _ in range(400):
            lines = LINES.copy()
            index = chance.randrange(len(lines))
            at = chance.randrange(len(lines[index]))
            other = chance.choice(
                [c for c in ["", "0", "7", "z", " ", "\ufffd"] if c != lines[index][at]]
            )
            lines[index] = lines[index][:at] + other + lines[index][at + 1:]
            # A line whose mark is hit is no longer known for one, so its neighbour is named.
            unmarked = not re.match(r"@snug [0-9a-f]+ [a-z]", lines[index])
            neighbour = index if index == len(lines) - 1 else index + 2
            self.assert_names_line(lines, neighbour if unmarked else index + 1)

    def test_lost_repeated_and_swapped_lines(self):
        for i in range(1, len(LINES) - 2):
            self.assert_names_line(LINES[:i] + LINES[i + 1:], i + 1)
            self.assert_names_line(LINES[: i + 1] + LINES[i:], i + 2)
            self.assert_names_line([*LINES[:i], LINES[i + 1], LINES[i], *LINES[i + 2:]], i + 1)

    def test_truncation_anywhere(self):
        for count in range(1, len(LINES)):
            self.assert_names_line(LINES[:count], count)
            self.assert_names_line([*LINES[:count], LINES[count][:-3]], count + 1)

    def test_reset_in_mid_snapshot_spares_the_next(self):
        first, second = faults(LINES[:20] + ["booting"] + LINES)
        self.assertRegex(first, "line 20: .*stops here")
        self.assertEqual(second, "")

    def test_log_that_starts_late_spares_the_next(self):
        first, second = faults(LINES[20:] + LINES)
        self.assertRegex(first, "line 1: the start")
        self.assertEqual(second, "")

    def test_nonsense_with_right_checksums(self):
        for records, message in [
            ([*SMALL, "items 0 10"], "line 5: this record is malformed"),
            ([*SMALL, "type zz refs 0 'x"], "line 5: this record is malformed"),
            ([SMALL[0], "items 0 10 1"], "line 2: this record is malformed"),
            ([*SMALL, "items 0 10 1"], "do not fill it"),
            ([*SMALL, "items 0 10 ffffffffff"], "has over"),
            ([*SMALL, "bank 1010 10", "items 0 10 1"], "overlaps"),
            ([*SMALL, "bank 2000 10", "items 9 10 1"], "not described"),
            ([*SMALL, "fields 1000 4"], "no object"),
            ([*SMALL, "fields 10 ff0"], "outside the heap"),
            ([*SMALL, "roots pin 1 ' 0 5"], "no object"),
            (SMALL[:1], "no bank"),
        ]:
            with self.subTest(records[-1]), self.assertRaisesRegex(HeapError, message):
                heaps_in(frame([*records, "end"]))


class CommandLine(WithFolder):
    def assert_refused(self, result, message):
        self.assertEqual(result.returncode, 1)
        self.assertRegex(result.stderr, rf"\Asnug_report: .*{message}.*\n\Z")
        self.assertFalse(self.page.exists())

    def test_bytes_that_are_no_text_do_no_harm(self):
        self.assertEqual(self.report(b"\xff\xfe\x80boot\r\n" + LOG.encode()).returncode, 0)

    def test_log_saved_by_powershell_gives_the_same_page(self):
        self.assertEqual(self.report(LOG).returncode, 0)
        page = self.page.read_text()
        self.assertEqual(self.report(LOG.replace("\n", "\r\n").encode("utf-16")).returncode, 0)
        self.assertEqual(self.page.read_text(), page)

    def test_no_snapshot(self):
        self.assert_refused(self.report("hello\n"), "no snapshot in")

    def test_damaged_snapshot(self):
        self.assert_refused(self.report("\n".join(LINES[:30])), "uart.log, line 30")

    def test_damage_beside_a_sound_snapshot_is_told_and_fails(self):
        result = self.report(LOG + "\n".join(LINES[:30]))
        self.assertEqual(result.returncode, 1)
        self.assertIn(f"line {len(LINES) + 30}", result.stderr)
        self.assertIn(f"line {len(LINES) + 30}", self.page.read_text())

    def test_choice_of_snapshots(self):
        log = "".join(graph_snapshot([8], [], [0], label=f"label-{c}") for c in "abc")
        for options, labels in [((), "ac"), (("--show", "2"), "ab"), (("--since", "2"), "bc")]:
            self.assertEqual(self.report(log, *options).returncode, 0)
            self.assertEqual(
                "".join(sorted(re.findall("label-(.)", self.page.read_text()))), labels
            )

    def test_bad_options(self):
        self.assert_refused(self.report(LOG, "--show", "2"), "there is no snapshot 2")
        self.assert_refused(self.report(LOG, "--elf", FIXTURE), "not an ELF file")
        self.assert_refused(self.report(LOG, "--elf", self.log.with_name("x")), "No such file")
        self.assert_refused(self.report(LOG, "--elf", "/bin/sh"), "not the program")
        missing = self.log.with_name("gdb")
        self.assert_refused(self.report(LOG, "--elf", "/bin/sh", "--gdb", missing), "cannot run")

    def test_log_is_never_overwritten(self):
        self.assert_refused(self.report(LOG, "-o", self.log), "would overwrite")
        self.assertEqual(self.log.read_text(), LOG)
