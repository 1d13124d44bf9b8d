"""A link either uses Snug's malloc and locks throughout, or fails."""
import subprocess
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
LIBRARIES = {
    "newlib": ["--specs=nosys.specs"],
    "nano": ["--specs=nosys.specs", "--specs=nano.specs"],
    "picolibc": ["--specs=picolibc.specs"],
}
REQUIRE = "-Wl,--require-defined=snug_malloc"
# Only the library calls malloc here, which is when an archive is passed over.
PROGRAM = """#include <string.h>
void snug_libc_lock(void) {}
void snug_libc_unlock(void) {}
int main(int count, char **words) { return !strdup(words[count]); }
"""
STOCK = {"__malloc_av_", "__malloc_free_list", "__malloc_sbrk_start"}


class Linking(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        (self.folder / "main.c").write_text(PROGRAM)

    def tool(self, name, *arguments, check=True):
        return subprocess.run([f"arm-none-eabi-{name}", *arguments], cwd=self.folder, check=check,
                              capture_output=True, text=True)

    def gcc(self, library, *arguments, check=True):
        return self.tool("gcc", "-mcpu=cortex-m3", "-mthumb", "-ffunction-sections",
                         f"-I{ROOT}/gc", f"-I{ROOT}/arch", "-Wl,--gc-sections",
                         *LIBRARIES[library], *arguments, check=check)

    def link(self, library, *arguments):
        """The heap is left out, since what matters is whose malloc the library calls."""
        return self.gcc(library, "main.c", *arguments, "-Wl,--unresolved-symbols=ignore-all",
                        check=False)

    def uses_stock(self):
        return bool(STOCK & set(self.tool("nm", "a.out").stdout.split()))

    def test_stock_allocator_cannot_win_unnoticed(self):
        for library in LIBRARIES:
            with self.subTest(library):
                self.gcc(library, "-c", ROOT / "arch/libc/malloc.c")
                self.tool("ar", "rcs", "libsnug.a", "malloc.o")
                for arguments, stock in ((["libsnug.a"], True), (["malloc.o"], False),
                                         (["libsnug.a", REQUIRE], False)):
                    self.assertEqual(self.link(library, *arguments).stderr.count("error"), 0)
                    self.assertEqual(self.uses_stock(), stock, arguments)
                self.assertIn("snug_malloc", self.link(library, REQUIRE).stderr)
                self.assertIn("multiple definition",
                              self.link(library, "-lc", "malloc.o").stderr)

    def test_locks_need_their_wrap_file(self):
        for library in ("nano", "picolibc"):
            with self.subTest(library):
                done = self.gcc(library, "main.c", ROOT / "arch/libc/locks.c", check=False)
                self.assertIn("snug_locks_need_their_wrap_file", done.stderr)
                self.assertNotEqual(done.returncode, 0)


if __name__ == "__main__":
    unittest.main()
