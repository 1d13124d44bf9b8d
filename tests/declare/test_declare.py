"""Usage: test_declare.py GCC_FLAGS CLANG_FLAGS

Tries tools/snug_declare.py on programs from each compiler. They are linked, and never run.
"""

import random
import re
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent
TOOL = ROOT / "tools/snug_declare.py"
FLAGS = dict(zip(("gcc", "clang"), sys.argv[1:3]))
ARM = "arm-none-eabi-gcc -mcpu=cortex-m3 -mthumb"
BUILDS = [
    f"{ARM} -Os -fdata-sections -Wl,--gc-sections",
    f"{ARM} -O2 -flto",
    f"{ARM} -O0 -gdwarf-2 -gstrict-dwarf",
    "riscv64-unknown-elf-gcc -march=rv32imac -mabi=ilp32 -Os -gdwarf-4",
    "gcc -O2 -gz -fno-merge-debug-strings",
    "clang -O2 -gdwarf-5",
    "clang -Os -gdwarf-4",
    "clang -Os -flto",
]
KEEP = 'void keep(const volatile void *p) { __asm__ volatile("" : : "r"(p) : "memory"); }\n'
INCLUDES = '#include "snug.h"\n#include "structs.h"\n'
MAIN = "int main(void) { return 0; }\n"
WRITTEN = {
    "reading": "SNUG_EXACT_TYPE(reading, struct reading, next, label);",
    "hub": "Left out on_data: code is never in the heap. */ SNUG_EXACT_TYPE(hub, "
    "hub, list.first, last, ports[0].name, ports[1].name, lines, grid[0], grid[1]);",
    "struct session": "Left out context: a void * may hold a number; ... Left out latest: it is "
    "volatile ... Left out cookie: this integer ... SNUG_TYPE(session, struct session, name);",
    "value": "it is in a union ... SNUG_VARIANT_TYPE(value, struct value, kind, (next), * "
    "SNUG_WHEN(VALUE_STRING, as.string), * SNUG_WHEN(VALUE, as.key), * SNUG_WHEN(VALUE_LIST, "
    "as.list.first, as.list.last)); */ SNUG_TYPE(value, struct value, next);",
    "vector": "SNUG_EXACT_FLEX_TYPE(vector, items, struct vector);",
    "ports": "Left out each[0].name: only ... SNUG_FLEX_TYPE(ports, each, struct ports, name);",
    "frame": "Left out payload: it is not aligned ... SNUG_TYPE(frame, struct frame);",
    "crowd": "at most 32 fields ... SNUG_TYPE(crowd, struct crowd, ports[0].name, ... [31].name);",
    "line": "Not declared. It needs 32-byte alignment ... fixed block. */",
}


def variant(*members):
    return ("SNUG_EXACT_TYPE(t, struct value, next);\n"
            + "".join(f"SNUG_DESCRIBE_VARIANT(t, struct value, {each});\n" for each in members))


class Tool(unittest.TestCase):
    def setUp(self):
        self.folder = Path(tempfile.mkdtemp(prefix="snug user "))
        self.addCleanup(shutil.rmtree, self.folder)
        self.elf = self.folder / "firmware.elf"

    def build(self, *sources, command=BUILDS[0], suffix=".c"):
        """Each source is a path, or text."""
        paths = []
        for number, source in enumerate(sources):
            paths.append(source if isinstance(source, Path) else self.folder / f"{number}{suffix}")
            if isinstance(source, str):
                paths[-1].write_text(source)
        compiler, *options = command.split()
        subprocess.run(
            [compiler, "-g", *options, *FLAGS["clang" if "clang" in compiler else "gcc"].split(),
             f"-I{ROOT}/gc", f"-I{ROOT}/arch", f"-I{HERE}", "-ffreestanding", "-nostdlib",
             "-static", "-Wl,-e,main,--unresolved-symbols=ignore-all", *paths, "-o", self.elf],
            check=True)

    def tool(self, *arguments, status=0, python=(sys.executable,)):
        done = subprocess.run([*python, TOOL, self.elf, *arguments], capture_output=True, text=True)
        self.assertEqual(done.returncode, status, done.stdout + done.stderr)
        return done.stdout + done.stderr

    def test_what_is_written_is_right_and_passes_the_check(self):
        for command in BUILDS[0], "clang -O2":
            self.build(INCLUDES + MAIN, command=f"{command} -fno-eliminate-unused-debug-types")
            output = self.tool(*WRITTEN)
            for block, expected in zip(output.split("\n\n"), WRITTEN.values(), strict=True):
                pattern = ".*".join(map(re.escape, expected.split(" ... ")))
                self.assertRegex(" ".join(block.split()), rf"structs\.h:\d+.*{pattern}$")
            self.build(INCLUDES + output + MAIN, command=command)
            self.assertEqual(self.tool(), "snug_declare: declared types: 8; errors: 0\n")

    def test_advice_is_the_same_from_every_build(self):
        for command in BUILDS:
            with self.subTest(command):
                self.build(HERE / "program.c", KEEP, command=command)
                lists = re.split(r"^\S.*\n", self.tool(), flags=re.M)[1:4]
                exact, roots, skipped = (re.findall(r"program\.c:\d+: (.*)", x) for x in lists)
                self.assertEqual(exact, ["reading"])
                self.assertEqual(roots, ["state.tail", "names", "current"])
                self.assertEqual(sorted(x.split(",")[0] for x in skipped), ["jobs", "samples"])
                self.assertIn("samples, 1,200 bytes", skipped)

    def test_an_exact_type_that_omits_a_pointer_fails(self):
        cases = {
            "SNUG_EXACT_TYPE(t, struct reading, next);": "label",
            "SNUG_EXACT_TYPE(t, struct session, name);": "context, latest",
            "SNUG_EXACT_TYPE(t, hub, list.first, ports[0].name, lines, grid[0], grid[1][0]);":
                "last, ports[1].name, grid[1]",
            "SNUG_EXACT_TYPE(t, struct vector);": "items",
            "SNUG_EXACT_FLEX_TYPE(t, each, struct ports, name);": "each[0].name",
            "SNUG_EXACT_TYPE(t, struct frame);": "payload",
            variant("as.list.first"): "as.string, as.key, as.list.last",
            variant("as.string", "as.list.first, as.list.last"): "as.key",
        }
        sources = [
            f"{INCLUDES}{case}\nint f{i}(void) {{ return 1; }}" for i, case in enumerate(cases)
        ]
        for command in "gcc -O0", f"{ARM} -O2 -flto", "clang -Os", "clang -Os -flto":
            self.build(*sources, MAIN, command=command)
            output = self.tool(status=1)
            found = re.findall(r"/(\d)\.c:3: error: the exact type t omits (.*), so", output)
            self.assertEqual([paths for _, paths in sorted(found)], list(cases.values()))

    def test_variants_count_as_declared_and_an_integer_only_warns(self):
        self.build(INCLUDES + variant("as.string, as.key", "as.list.first, as.list.last") + MAIN,
                   INCLUDES + "SNUG_EXACT_TYPE(t, struct session, name, context, latest);",
                   command=ARM)
        self.assertRegex(self.tool("--quiet"), r"\A.*1\.c:3: warning: .* has cookie;.*\n\Z")

    def test_a_member_of_a_union_fails_unless_a_tag_selects_it(self):
        text = """#include "snug_variant.h"
            struct s { char tag; union { char *text; char raw[4]; }; union { int *a, *b; }; };
            SNUG_EXACT_VARIANT_TYPE(good, struct s, tag, (a), SNUG_WHEN(1, text));
            SNUG_TYPE(bad, struct s, a, text);
        """
        self.build(text + MAIN, command="gcc -O0")
        self.assertRegex(self.tool("--quiet", status=1),
                         r"\A.*0\.c:4: error: the type bad declares text, in a union.*\n.*: 1\n\Z")

    def test_a_type_in_a_header_is_told_of_once(self):
        (self.folder / "shared.h").write_text(INCLUDES + "SNUG_EXACT_TYPE(t, struct port);")
        self.build('#include "shared.h"\n' + MAIN, '#include "shared.h"\n', command="gcc")
        self.assertRegex(self.tool(status=1), r"\A.*shared\.h:3: error.*\n.*: 1; errors: 1\n\Z")

    def test_a_file_chooses_between_structs_of_one_name(self):
        self.build("struct s { int *a; } one;" + MAIN, "struct s { int *b; } two;", command="gcc")
        self.assertIn("(s, struct s, a)", self.tool("0.c:s"))
        self.assertIn("(s, struct s, b)", self.tool("1.c:s"))

    def test_cpp(self):
        source = """#include "snug.h"
            namespace net {
            struct base { char *name; static char *shared; };
            struct link : base { int &count; };
            class secret { char *key; public: char *label; };
            struct shape { virtual int area(); char *name; };
            int shape::area() { return 0; }
            secret one; link *two; int size = sizeof(link);
            SNUG_EXACT_TYPE(link, link);
            }
            extern "C" int main() { return 0; }"""
        for command in "g++", "clang++":
            self.build(source, command=f"{command} -w -fno-rtti", suffix=".cpp")
            self.assertRegex(
                self.tool("net::link", "secret", "shape"),
                r"(?s)count: a reference.*SNUG_TYPE\(link, net::link, name\).*"
                r"key: it is private.*SNUG_TYPE\(secret, net::secret, label\).*virtual functions")
            self.assertIn("the exact type link omits name, count,", self.tool(status=1))

    def test_the_members_of_classes_are_checked(self):
        source = """#include "snug.hpp"
            template <class T> class node { node *next; T item; SNUG_EXACT_MEMBERS(node, next); };
            struct mixed { union { char *text; long number; }; SNUG_MEMBERS(mixed, %s); char *p; };
            void *make() { return snug::make<mixed>() ? snug::make<node<%s>>() : 0; }
            extern "C" int main() { return 0; }"""
        for command in "g++ -Os", "clang++ -Os", "g++ -O0", "clang++ -O0":
            command += " -std=c++17 -fno-rtti"
            self.build(source % ("p", "int"), command=command, suffix=".cpp")
            self.assertIn("declared types: 2; errors: 0", self.tool())
            is_optimised = "-Os" in command  # and then the compiler refuses the union
            self.build(source % ("p" if is_optimised else "text", "char *"), command=command,
                       suffix=".cpp")
            said = self.tool(status=1)
            self.assertIn("0.cpp:2: error: the exact type node omits item", said)
            self.assertEqual("0.cpp:3: error: the type mixed declares" in said, not is_optimised)

    def test_unusable_files_get_their_cause(self):
        source = INCLUDES + "SNUG_EXACT_TYPE(t, struct port);" + MAIN
        for option, cause in [("-s", "no debug information"), ("-c", "not a linked program"),
                              ("-g1", "0.c declares the type t, but"),
                              ("-gdwarf-4 -fdebug-types-section", "-fdebug-types-section")]:
            self.build(source, command=f"gcc {option}")
            self.assertIn(cause, self.tool(status=2))
        self.build(MAIN, command="gcc")
        self.assertIn("does not use Snug", self.tool(status=2))
        self.assertIn("has no struct port", self.tool("port", status=2))
        self.assertIn("lacks pyelftools", self.tool(status=1, python=(sys.executable, "-S")))
        for data, cause in (self.elf.read_bytes()[:3000], "cut short"), (b":1000\n", "not an ELF"):
            self.elf.write_bytes(data)
            self.assertIn(cause, self.tool(status=2))
        self.elf.unlink()
        self.assertIn("No such file", self.tool(status=2))

    def test_damage_never_gives_a_traceback(self):
        self.build(HERE / "program.c", KEEP, command=f"{ARM} -Os -Wl,-n")
        sound, chance = self.elf.read_bytes(), random.Random(1)
        for _ in range(12):
            data = bytearray(sound)
            for _ in range(20):
                data[chance.randrange(4, len(data))] = chance.randrange(256)
            self.elf.write_bytes(data)
            done = subprocess.run([sys.executable, TOOL, self.elf], capture_output=True, timeout=60)
            self.assertNotIn(b"Traceback", done.stderr)

    def test_one_line_of_cmake_fails_each_build_until_it_is_mended(self):
        def cmake(*arguments):
            return subprocess.run(["cmake", *arguments], cwd=self.folder, text=True,
                                  stdout=subprocess.PIPE, stderr=subprocess.STDOUT)

        cmake("-S", ROOT, "-B", "staging", "-G", "Ninja").check_returncode()
        cmake("--install", "staging", "--prefix", self.folder / "installed").check_returncode()
        (self.folder / "CMakeLists.txt").write_text(f"""cmake_minimum_required(VERSION 3.21)
            project(sensor C)
            find_package(snug REQUIRED PATHS installed)
            add_executable(firmware main.c)
            target_include_directories(firmware PRIVATE "{ROOT}/gc" "{ROOT}/arch" "{HERE}")
            target_compile_options(firmware PRIVATE {FLAGS["gcc"]})
            snug_check_declarations(firmware)""")
        for fields in "", ", name":
            source = f"SNUG_EXACT_TYPE(port, struct port{fields});"
            (self.folder / "main.c").write_text(INCLUDES + source + MAIN)
            cmake("-B", "out", "-G", "Ninja", "-DCMAKE_BUILD_TYPE=Release").check_returncode()
            for _ in range(2):
                done = cmake("--build", "out")
                self.assertEqual(done.returncode != 0, not fields, done.stdout)
                self.assertEqual("port omits name" in done.stdout, not fields)


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1] + sys.argv[3:])
