"""Names from an ELF file, where two source files give one name to different types."""

import subprocess

from support import WithFolder

from heapview.elf import SYMBOLS, Elf
from heapview.model import Heap

TWIN = "typedef struct {{ {} }} snug_ctype_node; snug_ctype_node {};\n"


class Twins(WithFolder):
    def test_a_field_gets_its_own_types_name_or_none(self):
        folder = self.log.parent
        sources = [
            TWIN.format("int id, left;", "snug_heap"),
            TWIN.format("int id, right;", "snug_print_snapshot"),
            TWIN.format("int key, value, next;", "other") + "int main(void) { return 0; }",
        ]
        for number, source in enumerate(sources):
            (folder / f"{number}.c").write_text(source)
        subprocess.run("gcc -g -no-pie 0.c 1.c 2.c".split(), cwd=folder, check=True)
        table = subprocess.check_output(["nm", folder / "a.out"], text=True).splitlines()
        symbols = {line.split()[-1]: int(line.split()[0], 16) for line in table
                   if line.endswith(SYMBOLS)}
        fields = [("node", 12, 4), ("node", 8, 0), ("node", 8, 4)]
        _, names = Elf(str(folder / "a.out"), "gdb-multiarch")(Heap(symbols=symbols), [], fields)
        self.assertEqual(names, [".value", ".id", ""])
