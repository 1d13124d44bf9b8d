"""A type in a header has one record in a program, however that is compiled and linked."""
import shlex
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

SNUG_FLAGS = {"gcc": shlex.split(sys.argv[1]), "clang": shlex.split(sys.argv[2])}
HEAP = ["gc/heap.c", "gc/collect.c", "gc/allocate.c", "gc/data.c", "gc/orders.c",
        "arch/host/heap_port.c"]
TYPES = 20

HEADER = '#include "snug.h"\n' + "".join(
    f"struct t{i} {{ char data[{8 * i + 1}]; struct t{i} *next; }};\n"
    f"SNUG_TYPE(t{i}, struct t{i}, next);\n" for i in range(TYPES))
# Each file allocates every type, and returns the address of one record.
USER = """#include "%s"
#ifdef __cplusplus
extern "C"
#endif
const void *use%d(void) { return """ + " && ".join(
    f"snug_new(t{i})" for i in range(TYPES)) + " ? &snug_type_t7 : 0; }\n"
MAIN = """#include "snug.h"
#include <stdio.h>
extern const struct snug_type __stop_snug_types[];
static char region[8192];
%s
int main(void) {
    if (snug_init(region, sizeof region)) return 1;
    printf("%%d %%d", (int)(__stop_snug_types - snug_first_type), %s);
}
"""


def node_module(number, padding, header):
    return {
        header: f'#include "snug.h"\nstruct node {{ char data[{padding}]; struct node *next; }};\n'
                "SNUG_TYPE(node, struct node, next);\n",
        f"use{number}.c": f'#include "{header}"\nconst void *use{number}(void)\n'
                          "{ return (void *)snug_size(snug_new(node)); }\n",
    }


class SharedTypes(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.temporary = tempfile.TemporaryDirectory()
        cls.addClassCleanup(cls.temporary.cleanup)
        cls.heap = f"{cls.temporary.name}/heap.o"
        subprocess.run(["gcc", "-r", "-D_GNU_SOURCE", "-Igc", "-Iarch", *HEAP, "-o", cls.heap],
                       check=True)

    def build(self, files, users, result, compilers, link):
        """Compiles the files with `compilers` by turns. Returns the output, or the linker's."""
        declarations = "".join(f"const void *use{i}(void);\n" for i in range(users))
        folder = Path(tempfile.mkdtemp(dir=self.temporary.name))
        for name, text in {**files, "main.c": MAIN % (declarations, result)}.items():
            (folder / name).parent.mkdir(exist_ok=True)
            (folder / name).write_text(text + "\n")
        sources = sorted(folder.glob("*.c"))
        for number, source in enumerate(sources):
            command = compilers[number % len(compilers)].split()
            subprocess.run([*command, *SNUG_FLAGS[command[0]], "-Igc", "-Iarch", "-Wall", "-Wextra",
                            "-Wpedantic", "-Werror", "-c", source, "-o", f"{source}.o"], check=True)
        linked = subprocess.run([*link.split(), *(f"{source}.o" for source in sources), self.heap,
                                 "-Wl,--gc-sections", "-o", folder / "program"],
                                capture_output=True, text=True, check=False)
        if linked.returncode:
            return linked.stderr
        return subprocess.check_output(folder / "program", text=True)

    def share(self, users, compilers, link):
        files = {"inc/my-types.h": HEADER}
        for i in range(users):
            files[f"use{i}.c"] = USER % ("./" * i + "inc/my-types.h", i)
        same = " && ".join(f"use{i}() == use0()" for i in range(users))
        self.assertEqual(self.build(files, users, f"use0() && {same}", compilers, link),
                         f"{TYPES} 1")

    def test_twenty_types_in_twenty_six_files_without_optimisation(self):
        self.share(26, ["gcc -O0"], "gcc")

    def test_each_compiler_language_and_linker(self):
        for compilers, link in [
            (["gcc -O0", "clang -O0 -xc++", "gcc -O0 -xc++"], "gcc -fuse-ld=gold"),
            (["gcc -Os -flto", "gcc -Os -flto -xc++", "gcc -O0"], "gcc -flto"),
            (["clang -O1 -flto=thin", "clang -O0", "clang -O1 -flto=thin"], "clang -fuse-ld=lld"),
        ]:
            with self.subTest(compilers=compilers):
                self.share(2, compilers, link)

    def test_a_class_template_has_one_record_for_each_layout(self):
        files = {"link.hpp": """#include "snug.hpp"
            template <class T> class Link { T item; Link *next; SNUG_MEMBERS(Link, next); };"""}
        for i in 0, 1:
            files[f"use{i}.c"] = f"""#include "link.hpp"
                extern "C" const void *use{i}() {{
                    return snug::make<Link<int>>() ? snug::make<Link<char[40]>>() : nullptr;
                }}"""
        for compiler, link in [("gcc -Os -flto", "gcc -flto"), ("gcc -O0", "gcc -fuse-ld=lld"),
                               ("clang -O1 -flto", "clang -fuse-ld=lld")]:
            with self.subTest(compiler=compiler):
                cpp = f"{compiler} -xc++ -std=c++17 -fno-exceptions"
                self.assertEqual(self.build(files, 2, "use0() && use1()", [compiler, cpp, cpp],
                                            link), "2 1")

    def test_a_pool_in_a_header_is_one_pool(self):
        files = {"cell.h": """#include "snug_pool.h"
            struct cell { struct cell *next; };
            SNUG_EXACT_POOL_TYPE(cell, struct cell, next);"""}
        for i in 0, 1:
            files[f"use{i}.c"] = (
                f'#include "cell.h"\nconst void *use{i}(void) {{ return snug_new(cell); }}\n')
        distance = "(int)__builtin_labs((char *)use1() - (char *)use0())"
        self.assertEqual(self.build(files, 2, distance, ["gcc -Os", "clang -O1"], "gcc"), "1 8")

    def test_two_modules_may_use_one_name(self):
        files = {**node_module(0, 8, "list.h"), **node_module(1, 40, "tree.h")}
        for compiler in "gcc -O0", "gcc -Os -flto", "clang -O0":
            with self.subTest(compiler=compiler):
                self.assertEqual(self.build(files, 2, "(int)((char *)use1() - (char *)use0())",
                                            [compiler], compiler), "2 32")

    def test_two_layouts_on_one_line_of_headers_with_one_name_do_not_link(self):
        files = {**node_module(0, 8, "list/types.h"), **node_module(1, 40, "tree/types.h")}
        for compiler, link, reason in [
            ("gcc -O0", "gcc", "snug_type_node.types.h.3.needs_one_layout"),
            ("clang -O0", "clang -fuse-ld=lld", "snug_type_node.types.h.3.needs_one_layout"),
            ("gcc -Os -flto", "gcc -flto", "two layouts for the type node"),
        ]:
            with self.subTest(compiler=compiler):
                self.assertIn(reason, self.build(files, 2, "use0() == use1()", [compiler], link))


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1] + sys.argv[3:])
