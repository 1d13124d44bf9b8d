"""Fails each allocation of the gateway in turn, one in a run.

Usage: refuse_each.py PROGRAM
"""

import itertools
import pathlib
import re
import subprocess
import sys
import unittest

PROGRAM = sys.argv[1]
ALLOCATION = re.compile(r"\bsnug_(new|bytes|alloc|refs|resize|try_|fixed)\w*\(")


def call_sites():
    return {f"{path}:{number}"
            for path in pathlib.Path("examples/gateway").glob("*.c")
            for number, line in enumerate(path.read_text().splitlines(), 1)
            if ALLOCATION.search(line)}


class Gateway(unittest.TestCase):
    def test_survives_the_failure_of_any_allocation(self):
        refused = set()
        for number in itertools.count(1):
            run = subprocess.run([PROGRAM], env={"REFUSE": str(number)}, stdin=subprocess.DEVNULL,
                                 capture_output=True, text=True, timeout=60)
            story = f"allocation {number}:\n{run.stdout}{run.stderr}"
            self.assertEqual(run.returncode, 0, story)
            site = re.search(r"^refused (\S+)", run.stdout, re.M)
            if not site:
                break
            refused.add(site[1])
            # The update is asked for again. Any other failure costs one message, and says so.
            dropped = 0 if "main.c" in site[1] else 1
            self.assertIn(f"all data intact, {dropped} messages dropped", run.stdout, story)
        print(f"{number - 1} allocations, at {len(refused)} places")
        self.assertEqual(refused, call_sites())


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
