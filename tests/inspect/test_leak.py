"""The guide's hunt through examples/leak: on the device, in the report and in GDB."""

import json
import re
import unittest

from support import HERE, WithFolder, run_gdb, run_target, target


def without_addresses(text):
    return re.sub(r"0x[0-9a-f]+", "0x", text)


class Example(WithFolder):
    def data(self):
        return json.loads(re.search(r'json">(.*?)</script>', self.page.read_text())[1])

    def test_device_names_the_leak_and_the_declaration(self):
        output = run_target()
        self.assertRegex(
            output, r"kept by\n  declared root at \w+\n  -> timeout\+0 .*\n  -> timeout\+4"
        )
        self.assertIn("cause: live data", output)
        self.assertIn("add the field at offset 12 to SNUG_TYPE(session, ...)", output)

    def test_report_names_the_root_and_the_field(self):
        result = self.report(run_target(), "--elf", target()[-1])
        self.assertEqual(result.returncode, 0, result.stderr)
        data = self.data()
        self.assertEqual(data["growth"]["top"][0], "timeouts")
        (leak,) = data["growth"]["leaks"]
        self.assertEqual((leak["root"], leak["name"], leak["added"]), ("timeouts", "timeout", 82))
        remedies = " ".join(pin["remedy"] for pin in data["pins"]["shown"])
        self.assertIn("add key to SNUG_TYPE(session, ...)", remedies)

    def test_array_of_roots_is_one_root_even_without_symbols(self):
        self.report(run_target())
        self.assertEqual(self.data()["roots"]["total"], 3)

    def test_another_programs_elf_is_refused(self):
        result = self.report((HERE / "format-1.log").read_text(), "--elf", target()[-1])
        self.assertIn("is not the program that printed the snapshot", result.stderr)


class Debugger(WithFolder):
    def test_session(self):
        steps = {
            "early": "snug census",
            "break": "break snug_print_snapshot",
            "first": "continue",
            "report": f"snug report {self.page}",
            "second": "continue",
            "growth": f"snug report {self.page}",
            "census": "snug census",
            "map": "snug map",
            "path": "snug path timeouts->next->next->next->session",
            "deep": "snug path timeouts" + "->next" * 20 + "->session->readings",
            "nowhere": "snug path &timeouts",
            "pins": "snug pins",
            "no failure": "snug oom",
            "pinned": "snug oom 12000",
            "full": "snug oom 30000",
            "typo": "snug path no_such_thing",
            "not html": f"snug report {self.log}",
            "cut": "set var timeouts->next = 0",
            "after cut": "snug census",
            "smash": "set var ((unsigned *)timeouts)[-1] = 0xdeadbeef",
            "damaged": "snug census",
        }
        answers, _ = run_gdb(*steps.values())
        said = dict(zip(steps, answers))
        self.assertIn("snug_init has not run yet", said["early"])
        self.assertIn('"top":["timeouts",', self.page.read_text(), said["growth"])
        self.assertRegex(said["census"], r"\n +1792 +112  timeout")
        self.assertRegex(said["map"], r"\n  [-#P.]{64}\n")
        self.assertRegex(said["path"], r"session at .* is kept by\n  declared root clients\[\d+\]$")
        self.assertEqual(
            without_addresses(said["deep"]),
            "reading at 0x (16 bytes) is kept by\n"
            "  declared root timeouts\n"
            "  -> timeout.next of 0x, and 19 more like it\n"
            "  -> timeout.session of 0x\n"
            "  -> session.readings of 0x",
        )
        self.assertIn("is in no object", said["nowhere"])
        self.assertIn("(40 bytes): undeclared word session.key of", said["pins"])
        self.assertIn("no request has failed", said["no failure"])
        self.assertRegex(said["pinned"], r"(?s)cause: pins.*add key to SNUG_TYPE\(session, ...\)")
        self.assertIn("cause: live data", said["full"])
        self.assertRegex(said["typo"], r'^snug: No symbol "no_such_thing"')
        self.assertIn("must end in .html", said["not html"])
        self.assertRegex(said["after cut"], r"\n +\d+ +[12]  timeout")
        self.assertRegex(said["damaged"], "^Note: 1 of the headers")


class InCollection(unittest.TestCase):
    def test_each_phase_is_told(self):
        answers, _ = run_gdb(
            "break snug_mark",
            "continue",
            "snug census",
            "delete",
            "break snug_move",
            "continue",
            "snug census",
        )
        stopped = "the target stopped in the middle of a collection, while"
        self.assertRegex(answers[2], f"(?s)^Note: {stopped} marking.*  session")
        self.assertRegex(answers[6], f"^snug: {stopped} objects move")
