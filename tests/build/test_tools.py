"""The runner, the set-up and CI scripts and the checks of the docs, on made-up input."""
import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

TOOLS = Path(__file__).resolve().parents[2] / "tools"


class InFolder(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def write(self, name, text):
        path = self.folder / name
        path.parent.mkdir(exist_ok=True)
        path.write_text(text)
        path.chmod(0o755)
        return path

    def run_tool(self, *command, **options):
        done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True,
                              cwd=self.folder, timeout=60, **options)
        return done.returncode, done.stdout


class Runner(InFolder):
    def check(self, command, summary, timeout="", status="", expect=""):
        tests = self.write("tests.tsv", "\t".join(["one", timeout, status, expect, command]))
        code, output = self.run_tool(sys.executable, TOOLS / "run_tests.py", tests)
        self.assertEqual(output.splitlines()[-1], summary, output)
        self.assertEqual(code, 0 if summary.endswith(" 0 failed") else 1)

    def test_counts_cases(self):
        self.check(r"printf '7 passed, 0 failed\r\n'", "7 passed, 0 failed")
        self.check("echo fine", "1 passed, 0 failed")

    def test_counts_unittest_cases_but_not_skips(self):
        self.check(r"printf 'Ran 5 tests in 1s\n\nOK (skipped=2)\n'", "3 passed, 0 failed")
        self.check(r"printf 'Ran 5 tests in 1s\n\nFAILED (failures=1, errors=1)\n'; exit 1",
                   "3 passed, 2 failed")

    def test_failed_case_fails_whatever_the_status(self):
        self.check("echo 3 passed, 2 failed", "3 passed, 2 failed")

    def test_crash_after_the_summary_fails(self):
        self.check("echo 3 passed, 0 failed; kill -KILL $$", "3 passed, 1 failed")

    def test_silence_fails(self):
        self.check("true", "0 passed, 1 failed")

    def test_no_cases_fails(self):
        self.check("echo 0 passed, 0 failed", "0 passed, 1 failed")

    def test_stopping_before_the_summary_fails(self):
        self.check("echo ok first_case", "0 passed, 1 failed")

    def test_hang_fails_and_its_children_are_stopped(self):
        self.check("sleep 100 & echo $! > child; wait", "0 passed, 1 failed", timeout="1")
        status = Path(f"/proc/{(self.folder / 'child').read_text().strip()}/cmdline")
        self.assertFalse(status.exists() and status.read_bytes().startswith(b"sleep"))

    def test_expected_status_and_text_must_both_come(self):
        self.check("echo boom; exit 3", "1 passed, 0 failed", status="3", expect="^boom$")
        self.check("echo bang; exit 3", "0 passed, 1 failed", status="3", expect="^boom$")
        self.check("echo boom", "0 passed, 1 failed", status="3", expect="^boom$")

    def test_empty_list_fails(self):
        code, _ = self.run_tool(sys.executable, TOOLS / "run_tests.py", self.write("none", ""))
        self.assertEqual(code, 1)


class Setup(InFolder):
    """Sees only stand-ins for the system's commands, so it can install nothing."""

    def setup(self, *packages, user=0, sudo=False, apt_status=0):
        stand_ins = {
            "dpkg-query": 'case $4 in have*) echo installed;; gone) echo config-files;;'
                          ' half) echo half-installed;; *) exit 1;; esac',
            "id": f"echo {user}",
            "env": 'shift; exec "$@"',
            "apt-get": f'echo "apt-get $*"; exit {apt_status}',
            **({"sudo": 'printf "sudo "; exec "$@"'} if sudo else {}),
        }
        for name, body in stand_ins.items():
            self.write(f"bin/{name}", f"#!/bin/sh\n{body}\n")
        return self.run_tool(TOOLS / "setup", *packages,
                             env=dict(os.environ, PATH=str(self.folder / "bin")))

    def test_does_nothing_when_all_is_there(self):
        self.assertEqual(self.setup("have1", "have2"), (0, "setup: nothing is missing\n"))

    def test_names_and_installs_only_what_is_missing(self):
        code, output = self.setup("have1", "new", "gone", "half")
        self.assertEqual(code, 0)
        self.assertRegex(output, r"^setup: installing new gone half\napt-get update.*\n"
                                 r"apt-get install .*recommends new gone half\n$")

    def test_uses_sudo_without_root(self):
        code, output = self.setup("new", user=1000, sudo=True)
        self.assertEqual(code, 0)
        self.assertIn("sudo apt-get install", output)

    def test_gives_the_command_without_root_or_sudo(self):
        code, output = self.setup("new", user=1000)
        self.assertEqual(code, 1)
        self.assertRegex(output, r"As root, run:\n.*apt-get install .* new\n")

    def test_fails_when_apt_does(self):
        self.assertEqual(self.setup("new", apt_status=100)[0], 100)


class Excerpts(InFolder):
    def check(self, block):
        self.write("examples/x.c", "int main(void)\n{\n    int a = 1;\n    return a;\n}\n")
        self.write("docs/page.md", f"Text.\n\n```c\n{block}\n```\n\n```sh\nmake\n```\n")
        return self.run_tool(sys.executable, TOOLS / "check_excerpts.py")

    def test_indentation_may_differ(self):
        self.assertEqual(self.check("int a = 1;\nreturn a;"), (0, "1 passed, 0 failed\n"))

    def test_anything_else_may_not(self):
        for block in ("int a = 2;", "a = 1;", "{\nreturn a;"):
            code, output = self.check(block)
            self.assertEqual(code, 1)
            self.assertIn("docs/page.md:3:", output)


class References(InFolder):
    def check(self, text):
        self.write("gc/heap.c", "void snug_init(void);")
        self.write("tools/goals.mk", "$(call goal,run,runs)")
        self.write("docs/page.md", f"# A page, of text\n{text}\n")
        return self.run_tool(sys.executable, TOOLS / "check_references.py")

    def test_what_exists_passes(self):
        self.assertEqual(self.check("[a](page.md#a-page-of-text) `gc/*.c` `snug_init` `make run`"),
                         (0, "4 references, of which 0 lead nowhere\n"))

    def test_what_does_not_is_named(self):
        for text in ("[a](gone.md)", "[a](#gone)", "`gc/gone.c`", "`snug_gone`", "`make gone`"):
            code, output = self.check(text)
            self.assertEqual(code, 1)
            self.assertRegex(output, r"docs/page.md:2: .*gone.* does not exist")


class PublicNames(InFolder):
    HEADER = """#ifndef SNUG_H
#define SNUG_H
#define SNUG_MACRO(x) snug_hidden(x)
enum snug_colour {
    SNUG_RED, /**< Is not snug_blue(). */
};
struct snug_stats snug_count(void);
typedef bool snug_hook(size_t bytes);
/** @cond INTERNAL */
void snug_hidden(int x);
/** @endcond */
"""
    PUBLIC = {"SNUG_MACRO", "snug_colour", "SNUG_RED", "snug_count", "snug_hook"}

    def check(self, listed, manual=""):
        self.write("gc/snug.h", self.HEADER)
        self.write("README.md", manual)
        self.write("names.xml", "<a>" + "".join(f"<name>{name}</name>" for name in listed) + "</a>")
        return self.run_tool(sys.executable, TOOLS / "check_public_names.py", "names.xml")

    def test_a_whole_reference_passes(self):
        self.assertEqual(self.check(self.PUBLIC), (0, "5 public names, of which 0 are missing\n"))

    def test_each_kind_of_name_is_missed(self):
        for name in self.PUBLIC:
            code, output = self.check(self.PUBLIC - {name})
            self.assertEqual(code, 1)
            self.assertIn(f"{name} is not in the reference", output)

    def test_a_name_that_the_manual_uses_is_public(self):
        self.assertEqual(self.check(self.PUBLIC, "Call `snug_hidden`.")[0], 1)


class Length(InFolder):
    def test_the_limit_counts_every_page_but_the_reference(self):
        self.write("docs/page.md", "word " * 13999)
        self.write("docs/reference/format.md", "word " * 100)
        for words, status in ((1, 0), (2, 1)):
            self.write("README.md", "word\n" * words)
            self.assertEqual(self.run_tool(sys.executable, TOOLS / "count_words.py")[0], status)


class ContinuousIntegration(InFolder):
    def finish(self, test="echo 5 passed, 0 failed", slow="echo 2 passed, 0 failed", lint="true"):
        script = self.write(".ci/run", (TOOLS.parent / ".ci/run").read_text())
        self.write("tools/setup", "#!/bin/sh\n")
        goals = {"setup": "true", "ci-goals": "echo slow lint", "test-all": test, "slow": slow,
                 "lint": lint}
        self.write("Makefile", "".join(f"{goal}:\n\t@{does}\n" for goal, does in goals.items()))
        code, output = self.run_tool("bash", script, env={"PATH": os.environ["PATH"]})
        return code, output.splitlines()[-1]

    def test_last_line_adds_up_every_goal(self):
        self.assertEqual(self.finish(), (0, "8 passed, 0 failed"))

    def test_goes_on_after_failed_cases(self):
        self.assertEqual(self.finish(test="echo 3 passed, 2 failed; false"),
                         (1, "6 passed, 2 failed"))

    def test_goal_that_fails_without_saying_so_counts(self):
        self.assertEqual(self.finish(lint="false"), (1, "7 passed, 1 failed"))
        self.assertEqual(self.finish(slow="echo 2 passed, 0 failed; false"),
                         (1, "8 passed, 1 failed"))
