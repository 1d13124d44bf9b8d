"""A user's project, outside the checkout, against the archive that is the only argument."""

import json
import re
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

TESTS = Path(__file__).resolve().parent.parent
sys.path.append(str(TESTS / "vendor"))
from boot import boot  # noqa: E402

ARCHIVE = Path(sys.argv[1]).resolve()


def call(*command, cwd=None):
    result = subprocess.run(list(map(str, command)), cwd=cwd, text=True, stdout=subprocess.PIPE,
                            stderr=subprocess.STDOUT)
    if result.returncode:
        raise AssertionError(f"{command} failed:\n{result.stdout}")
    return result.stdout


class Packaging(unittest.TestCase):
    def setUp(self):
        self.folder = Path(tempfile.mkdtemp(prefix="snug user "))
        self.addCleanup(shutil.rmtree, self.folder)
        call("tar", "xf", ARCHIVE, cwd=self.folder)
        self.snug = self.folder / ARCHIVE.name.removesuffix(".tar.gz")
        self.project = self.folder / "project"
        self.output = self.folder / "build"
        shutil.copytree(TESTS / "packaging/project", self.project)
        for name in ("startup.c", "vendor.h", "cube.ld"):
            shutil.copy(TESTS / "vendor" / name, self.project)

    def build(self, *options):
        call("cmake", "-S", self.project, "-B", self.output, "-G", "Ninja",
             "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON", *options)
        self.assertNotIn("warning: ", call("cmake", "--build", self.output, "-j", "1"))

    def build_and_boot(self, *options):
        self.build("--toolchain", self.project / "cortex-m3.cmake", *options)
        self.assert_settings_reach_the_user("gcc")
        return boot(self.output / "firmware.elf")

    def assert_settings_reach_the_user(self, compiler):
        """Every file gets them, in every library of the project but the one that opts out."""
        flags = re.search(f"SNUG_CFLAGS_{compiler} :?= (.*)",
                          (self.snug / "gc/flags.mk").read_text())[1]
        for entry in json.loads((self.output / "compile_commands.json").read_text()):
            for flag in flags.replace("$(SNUG_PLUGIN)", "").split():
                self.assertEqual(flag in entry["command"], "opted_out" not in entry["command"],
                                 entry["command"])

    def test_add_subdirectory_of_the_archive(self):
        result = self.build_and_boot(f"-DSNUG_FOLDER={self.snug}", "-DCMAKE_BUILD_TYPE=MinSizeRel")
        self.assertEqual(result, (0, "stock malloc, right\n"))
        # The project names the C library first, and Snug's memcpy must still be the one.
        self.assertIn("whole_words", (self.output / "firmware.map").read_text())
        self.assertNotRegex((self.output / "firmware.map").read_text(), r"lib_a-mem(cpy|set|move)")
        self.assertIn("snug::snug", next(self.output.rglob("sensor-targets.cmake")).read_text())

    def test_add_subdirectory_to_a_project_without_c(self):
        (self.project / "main.cpp").write_text("")
        (self.project / "CMakeLists.txt").write_text(f"""cmake_minimum_required(VERSION 3.21)
            project(sensor CXX)
            add_subdirectory("{self.snug}" snug)
            add_executable(main main.cpp)
            target_link_libraries(main PRIVATE snug::snug)""")
        call("cmake", "-S", self.project, "-B", self.output, "-G", "Ninja",
             "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON")
        self.assert_settings_reach_the_user("gcc")

    def test_fetch_content_from_git_with_every_part(self):
        identity = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid"]
        for command in (["init", "-b", "main"], ["add", "."], [*identity, "commit", "-m", "All"]):
            call("git", *command, cwd=self.snug)
        result = self.build_and_boot(f"-DSNUG_URL={self.snug.as_uri()}",
                                     "-DSNUG_PARTS=snug::malloc",
                                     f"-DRTOS_FOLDER={TESTS}/rtos/freertos")
        self.assertEqual(result, (0, "Snug's malloc, right\n"))
        self.assertEqual(boot(self.output / "rtos.elf"), (0, "right, locked\n"))

    def test_find_package_for_a_checked_unit_test_on_the_host(self):
        prefix = self.folder / "installed"
        call("cmake", "-S", self.snug, "-B", self.folder / "staging", "-G", "Ninja")
        call("cmake", "--install", self.folder / "staging", "--prefix", prefix)
        (self.snug / "gc/snug.h").unlink()
        shutil.rmtree(self.snug / "tools")
        call(prefix / "share/snug/tools/snug_report.py", TESTS / "inspect/format-1.log",
             cwd=self.folder)
        self.build(f"-DCMAKE_PREFIX_PATH={prefix}", "-DCMAKE_C_COMPILER=clang", "-DSNUG_CHECKED=ON",
                   "-DCMAKE_INTERPROCEDURAL_OPTIMIZATION=ON")
        self.assert_settings_reach_the_user("clang")
        self.assertEqual(call(self.output / "logic_test"), "right after 20 collections\n")

    def test_plain_sources_as_in_an_ide(self):
        flags = re.search("SNUG_CFLAGS_gcc := (.*)", (self.snug / "gc/flags.mk").read_text())[1]
        patterns = ("gc/*.c", "arch/*/heap_port.c", "arch/linker_symbols.c", "arch/whole_words.c")
        sources = [file for pattern in patterns for file in self.snug.glob(pattern)]
        call("arm-none-eabi-gcc", "-mcpu=cortex-m0", "-mthumb", "--specs=nano.specs",
             *flags.split(), f"-I{self.snug}/gc", f"-I{self.snug}/arch", "-nostartfiles",
             "-Tcube.ld", "firmware.c", "logic.c", "startup.c", *sources, "-o", "firmware.elf",
             cwd=self.project)
        self.assertEqual(boot(self.project / "firmware.elf"), (0, "stock malloc, right\n"))


unittest.main(argv=sys.argv[:1] + sys.argv[2:])
