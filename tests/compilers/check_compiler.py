"""Runs generated functions, built by one compiler, and prints each that a slide makes go wrong.

`make check-compiler` calls this; docs/compilers.md says how.
"""

import argparse
import re
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

from generate import Function, source

HERE = Path(__file__).resolve().parent
INCLUDES = [f"-I{folder}" for folder in (HERE, HERE.parents[1] / "gc", HERE.parents[1] / "arch")]
FILE_FUNCTIONS = 250


def call(command):
    try:
        result = subprocess.run(list(map(str, command)), text=True, stdout=subprocess.PIPE,
                                stderr=subprocess.STDOUT)
    except OSError as error:
        sys.exit(f"cannot run {command[0]}: {error.strerror}")
    if result.returncode:
        sys.exit(f"{shlex.join(map(str, command))}\nfailed:\n{result.stdout[-3000:]}")
    return result.stdout


class Bench:
    """Builds a file of cases into the program `image`, in place of known.c, and runs it."""

    def __init__(self, compiler, image, emulator, folder):
        self.compiler, self.emulator, self.folder = compiler, emulator, folder
        self.link = shlex.split(image.with_suffix(".link").read_text())
        self.helpers = self.compile(HERE / "helpers.c")

    def compile(self, file, *flags):
        output = self.folder / f"{file.stem}.o"
        language = ["-xc++", "-std=c++17", "-fno-exceptions"] if file.suffix == ".cpp" else [
            "-xc", "-std=c11"]
        call([*self.compiler, *language, *INCLUDES, *flags, "-g0", "-w", "-c", file, "-o", output])
        return output

    def optimise_together(self, objects):
        """Link-time optimisation, by the compiler's own linker, if its flags ask for it."""
        if not any(flag.startswith("-flto") for flag in self.compiler):
            return objects
        output = self.folder / "together.o"
        if "clang" in call([*self.compiler, "--version"]):
            linker = call([*self.compiler, "-print-prog-name=ld.lld"]).strip()
            level = "--lto-O3" if "-O3" in self.compiler else "--lto-O2"
            call([linker, level, "-r", *objects, "-o", output])
        else:
            flags = [flag for flag in self.compiler if not flag.startswith("--specs")]
            call([*flags, "-g0", "-w", "-r", "-nostdlib", "-flinker-output=nolto-rel", *objects,
                  "-o", output])
        return [output]

    def output(self, file, *flags):
        objects = self.optimise_together([self.compile(file, *flags), self.helpers])
        # An older linker refuses the names of newer extensions.
        if "riscv" in self.link[0]:
            for each in objects:
                call([self.link[0].replace("gcc", "objcopy"), "-R", ".riscv.attributes", each])
        image = self.folder / "cases.elf"
        others = [word for word in self.link if not word.endswith(("/known.c.o", "/helpers.c.o"))]
        call([others[0], *objects, *others[1:], "-o", image])
        return subprocess.run([*self.emulator, image], text=True, errors="replace", timeout=3000,
                              stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                              stderr=subprocess.STDOUT).stdout

    def run(self, file):
        """Returns how many cases ran, and the numbers of those that went wrong."""
        output = self.output(file)
        checksum = re.search(r"^checksum \d+", output, re.M)
        if checksum and any(flag.startswith("-fpass-plugin") for flag in self.compiler):
            if checksum[0] not in self.output(file, "-O0", "-DSNUG_HEAP_SOURCE"):
                sys.exit("With no slide, the results differ from those at -O0 without the plugin")
        ran = len(re.findall(r"^case \d+", output, re.M))
        wrong = {int(number) for number in re.findall(r"^wrong (\d+)", output, re.M)}
        if not ran:
            sys.exit(f"no case ran:\n{output}")
        if not re.search("^finished", output, re.M):
            print("The program stopped:", *output.splitlines()[-2:])
            wrong.add(ran - 1)
        return ran, sorted(wrong)


def check(bench, count, seed):
    """Returns how many of the generated functions went wrong, or of the known cases."""
    _, known = bench.run(HERE / "known.c")
    for number in known:
        print(f"WRONG: case {number} of known.c")
    done = failures = files = 0
    while done < count:
        cpp = files % 3 == 1
        files += 1
        functions = [Function(f"{seed} {done + i}", cpp)
                     for i in range(min(FILE_FUNCTIONS, count - done, -(-count // 2)))]
        file = bench.folder / ("cases.cpp" if cpp else "cases.c")
        file.write_text(source(functions))
        ran, wrong = bench.run(file)
        for number in wrong:
            print(f"WRONG: {functions[number].definition('f')}\n"
                  f"  with {functions[number].row('f')}", flush=True)
        done += ran
        failures += len(wrong)
    print(f"{failures} wrong in {done} generated functions, and {len(known)} in known.c")
    return failures + len(known)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("image", type=Path, help="the program that runs known.c")
    parser.add_argument("--emulator", type=shlex.split, default=[], help="what runs an image")
    parser.add_argument("--compile", type=shlex.split, required=True, help="compiler and flags")
    parser.add_argument("--functions", type=int, required=True)
    parser.add_argument("--seed", required=True)
    options = parser.parse_args()
    if not options.compile or options.functions < 1:
        parser.error("give a compiler, and at least one function")
    print(f"seed {options.seed}", flush=True)
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(options.compile, options.image, options.emulator, Path(folder))
        return 1 if check(bench, options.functions, options.seed) else 0


if __name__ == "__main__":
    sys.exit(main())
