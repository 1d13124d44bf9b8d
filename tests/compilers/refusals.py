"""A build in which pointers would not be safe must stop, and say what to do.

Usage: refusals.py PLUGIN_FOLDER
"""

import re
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PLUGINS = Path(sys.argv[1]).resolve()
GCC_FLAGS = re.search("SNUG_CFLAGS_gcc := (.*)", (ROOT / "gc/flags.mk").read_text())[1]
COPY_FLAGS = "-fno-builtin-memcpy -fno-builtin-memmove -fno-builtin-memset"
ARM = "arm-none-eabi-gcc -mcpu=cortex-m0 -mthumb"
RISCV = "riscv64-unknown-elf-gcc -march=rv32imac -mabi=ilp32 --specs=picolibc.specs"


class Refusals(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        (self.folder / "snug").symlink_to(ROOT)
        (self.folder / "user.c").write_text('#include "snug.h"\nint user;\n')

    def call(self, command):
        return subprocess.run(command.split(), cwd=self.folder, text=True, stdout=subprocess.PIPE,
                              stderr=subprocess.STDOUT)

    def compile(self, compiler):
        return self.call(f"{compiler} -Isnug/gc -Isnug/arch -c user.c")

    def assert_refused(self, result, remedy):
        self.assertNotEqual(result.returncode, 0)
        self.assertIn(remedy, result.stdout)

    def assert_built(self, result):
        self.assertEqual(result.returncode, 0, result.stdout)

    def test_optimised_gcc_needs_the_flags(self):
        for level in ("-Og", "-O1", "-Os", "-O2"):
            self.assert_refused(self.compile(f"{ARM} {level}"), "SNUG_CFLAGS_gcc from gc/flags.mk")

    def test_the_flags_of_version_0_2_are_not_enough(self):
        old = f"-O2 {COPY_FLAGS} -DSNUG_COMPILER_FLAGS_SET"
        self.assert_refused(self.compile(f"{ARM} -fno-ivopts -fno-tree-ter {old}"), "gc/flags.mk")
        self.assert_refused(self.compile(f"clang -mllvm -disable-lsr {old}"), "Snug's plugin")
        link = f"clang {old} -flto -fuse-ld=lld -shared -Isnug/gc -Isnug/arch user.c"
        self.assert_refused(self.call(link), "Snug's plugin")

    def test_gcc_14_needs_its_own_flags(self):
        self.assert_refused(self.compile(f"{ARM} -O2 {GCC_FLAGS} -U__GNUC__ -D__GNUC__=14"),
                            "SNUG_CFLAGS_gcc14")

    def test_clang_needs_the_flags_at_any_level(self):
        self.assert_refused(self.compile("clang -O0"), "SNUG_CFLAGS_clang")

    def test_unoptimised_gcc_needs_nothing_and_copies_by_calls(self):
        swap = (ROOT / "tests/packaging/project/vendor/swap.c").read_text()
        (self.folder / "user.c").write_text(f'#include "snug.h"\n{swap}')
        for options in ("-O0", f"-O2 {GCC_FLAGS}"):
            result = self.compile(f"{RISCV} {options} -S -o -")
            self.assert_built(result)
            self.assertNotRegex(result.stdout, r"\b(lbu|sb)\b")

    def test_a_makefile_that_includes_the_flags_builds(self):
        for compiler, kind in ((ARM, "gcc"), ("clang", "clang")):
            (self.folder / "Makefile").write_text(
                f"include snug/gc/flags.mk\nCC = {compiler}\nSNUG_PLUGIN_FOLDER = {PLUGINS}\n"
                f"all:\n\t$(CC) -O2 $(SNUG_CFLAGS_{kind}) -Isnug/gc -Isnug/arch -c user.c\n")
            self.assert_built(self.call("env -u MAKEFLAGS make"))

    def test_a_wrapped_memcpy_does_not_link(self):
        (self.folder / "user.c").write_text("""#include <string.h>
            void *__wrap_memcpy(void *to, const void *from, size_t n) { return to; }
            int main(int n, char **words) { return !memcpy(words[0], words[1], n); }""")
        link = (f"{ARM} -Os {GCC_FLAGS} -Isnug/gc -Isnug/arch --specs=nosys.specs user.c "
                "snug/arch/whole_words.c -Wl,--wrap=memcpy")
        self.assert_refused(self.call(link), "pico_set_mem_ops_implementation")


unittest.main(argv=sys.argv[:1])
