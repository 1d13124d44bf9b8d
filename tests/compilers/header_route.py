"""The pragma in snug_compiler.h must give the very code that the flags in gc/flags.mk give.

Usage: header_route.py GCC_FLAGS...
"""

import re
import subprocess
import sys
import unittest

FLAGS = [flag for flag in sys.argv[1:] if not flag.startswith("-fno-builtin-")]
COMPILERS = [
    "arm-none-eabi-gcc -mthumb -mcpu=cortex-m0",
    "arm-none-eabi-gcc -mthumb -mcpu=cortex-m3",
    "riscv64-unknown-elf-gcc -march=rv32imac -mabi=ilp32 --specs=picolibc.specs",
    "gcc",
]
OPTIONS = [
    "-O0", "-Og", "-O2", "-O3", "-O2 -ffreestanding", "-O2 -fno-builtin",
    "-Os -ffunction-sections -fdata-sections",
    "-O2 -fwrapv -fno-strict-aliasing -fno-omit-frame-pointer -fstack-protector-all",
]


def compile_sample(command):
    return subprocess.run(
        command.split() + "-Igc -Iarch -Wall -Wextra -Werror -S -o -".split()
        + ["tests/compilers/header_sample.c"], capture_output=True, text=True, timeout=60)


class HeaderRoute(unittest.TestCase):
    def code(self, command):
        """The instructions and sections, without labels or their numbers."""
        result = compile_sample(command)
        self.assertEqual(result.returncode, 0, result.stderr)
        lines = re.sub(r"\.L[A-Z]*\d+", ".L", result.stdout).splitlines()
        return [line for line in lines if not re.match(r"\.L|\s*\.align", line)]

    def test_same_code_as_the_flags(self):
        for compiler in COMPILERS:
            for options in OPTIONS:
                with self.subTest(compiler=compiler, options=options):
                    self.assertEqual(self.code(f"{compiler} {options}"),
                                     self.code(f"{compiler} {options} {' '.join(FLAGS)}"))

    def test_the_sample_would_show_a_pragma_that_did_nothing(self):
        command = f"{COMPILERS[0]} -O2"
        for flag in FLAGS:
            if flag.startswith("-f"):
                others = " ".join(other for other in FLAGS if other != flag)
                self.assertNotEqual(self.code(command), self.code(f"{command} {others}"), flag)

    def test_the_allocator_is_still_inlined(self):
        self.assertIn("cpsid", "".join(self.code(f"{COMPILERS[1]} -O2")))

    def test_clang_without_the_flags_is_refused(self):
        result = compile_sample("clang -O2")
        self.assertNotEqual(result.returncode, 0)
        self.assertIn("gc/flags.mk", result.stderr)


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
