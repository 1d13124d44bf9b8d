"""The Makefile, as a user meets it, in a build folder of its own."""
import os
import re
import subprocess
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
SMALL = ("BOARD=microbit", "PROGRAM=board-startup", "CONFIG=O0")


class Make(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        folder = tempfile.TemporaryDirectory()
        cls.addClassCleanup(folder.cleanup)
        cls.build = Path(folder.name)

    def make(self, *arguments, succeeds=True, path=""):
        done = subprocess.run(["make", f"BUILD={self.build}", *arguments], cwd=ROOT, text=True,
                              env={"PATH": path + os.environ["PATH"]}, stdin=subprocess.DEVNULL,
                              stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
        self.assertEqual(done.returncode == 0, succeeds, done.stdout)
        return done.stdout

    def compiled(self, *arguments):
        return re.findall(r" -c (\S+)", self.make(*SMALL, "V=1", *arguments))

    def test_help_lists_goals_and_boards(self):
        self.assertRegex(self.make("help"), r"(?s)make run .*make flash .*sifive_e.*nrf52840dk")

    def test_unknown_names_list_the_known(self):
        for arguments, known in ((["run", "BOARD=uno"], "mps2-an385"),
                                 (["firmware", "BOARD=virt"], "hifive1-revb"),
                                 (["run", "CONFIG=O9"], "lto"),
                                 (["run", "PROGRAM=nothing"], "gateway")):
            self.assertRegex(self.make(*arguments, succeeds=False), f"Choose from:.* {known}")

    def test_real_board_is_not_run(self):
        self.assertIn("make flash", self.make("run", "BOARD=nrf52840dk", succeeds=False))

    def test_filter_that_matches_nothing_fails(self):
        self.assertIn("No test", self.make("test", "ONLY=no-such-test", succeeds=False))

    def test_missing_renode_is_explained_before_anything_is_built(self):
        for setting, advice in (("MICROMAMBA=no-such-program", "MICROMAMBA="),
                                (f"RENODE={self.build}/nothing", "has no bin/renode")):
            output = self.make("test-firmware", "JOBS=1", f"XDG_CACHE_HOME={self.build}", setting,
                               succeeds=False)
            self.assertIn(advice, output)
            self.assertNotIn("link", output)

    def test_rebuilds_what_changed_and_no_more(self):
        self.make(*SMALL)
        self.assertEqual(self.compiled(), [])
        self.assertEqual(sorted(self.compiled("--what-if=tests/check.h")),
                         ["tests/boards/startup.c", "tests/check.c"])
        self.assertEqual(self.compiled("board-startup.cflags=-DA"), ["tests/boards/startup.c"])
        self.assertEqual(self.compiled("board-startup.cflags=-DA"), [])
        self.assertEqual(self.compiled("board-startup.cflags=-DB"), ["tests/boards/startup.c"])

    def test_link_explains_a_heap_that_is_too_small(self):
        output = self.make(*SMALL, "LDFLAGS=-Wl,--defsym=__stack_bytes=13K", succeeds=False)
        self.assertIn("Too little RAM is left for Snug's heap", output)

    def test_debug_attaches_gdb(self):
        output = self.make("debug", *SMALL, "GDB_FLAGS=-batch -ex 'break main' -ex continue")
        self.assertRegex(output, r"Breakpoint 1, main \(\) at tests/boards/startup.c")

    def test_setup_ends_before_anything_else_starts(self):
        stand_in = self.build / "dpkg-query"
        stand_in.write_text("#!/bin/sh\nsleep 0.3; echo installed\n")
        stand_in.chmod(0o755)
        output = self.make("-j8", "help", "setup", "run", *SMALL, path=f"{self.build}:")
        self.assertRegex(output, r"(?s)^setup: nothing is missing\n.* passed, 0 failed")
