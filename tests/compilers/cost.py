"""Prints what Snug's flags cost cJSON and Lua on a Cortex-M3, in modelled cycles and in flash.

Usage: cost.py SOURCES METER GCC GCC_FLAGS CLANG CLANG_FLAGS [--check]
With --check, it only shows that both still work when Clang builds them with the plugin.
"""

import re
import shlex
import sys
import tempfile
from pathlib import Path

from check_compiler import HERE, call

UPSTREAM, METER = Path(sys.argv[1]), sys.argv[2]
GCC, GCC_FLAGS, CLANG, CLANG_FLAGS = map(shlex.split, sys.argv[3:7])
BOARD = HERE.parent / "bench"
LUA_MODULES = """api auxlib baselib code ctype debug do dump func gc lex mem object opcodes parser
    state string strlib table tablib tm undump vm zio""".split()
# Each library's folder, and its files.
LIBRARIES = {
    "cJSON": (UPSTREAM / "cjson", ["cJSON.c"]),
    "Lua": (UPSTREAM / "lua5.4/src", [f"l{name}.c" for name in LUA_MODULES]),
}
NO_CLOCK = ["-Dluai_makeseed(L)=1", "-Dl_randomizePivot()=0"]


def measure(name, compiler, folder):
    """Returns the cycles of the whole program, and the bytes of the library alone."""
    home, files = LIBRARIES[name]
    objects = [folder / f"{file}.o" for file in files]
    for file, output in zip(files, objects):
        call([*compiler, *NO_CLOCK, "-w", "-c", home / file, "-o", output])
    image = folder / "image.elf"
    call([*GCC, "-Os", f"-I{home}", f"-T{BOARD}/board.ld", "-nostartfiles", "--specs=nosys.specs",
          "-Wl,--defsym=end=board_region", BOARD / "board.c", HERE / f"cost_{name.lower()}.c",
          *objects, "-lm", "-o", image])
    report = call(["qemu-system-arm", "-M", "mps2-an385", "-display", "none", "-semihosting",
                   "-plugin", METER, "-kernel", image])
    sizes = call(["arm-none-eabi-size", "--totals", *objects]).splitlines()[-1]
    return int(re.search(r"all_cycles=(\d+)", report)[1]), int(sizes.split()[0])


def check():
    with tempfile.TemporaryDirectory() as folder:
        for name in LIBRARIES:
            measure(name, [*CLANG, "-Os", *CLANG_FLAGS], Path(folder))
            print(name, "works")


def print_costs():
    print("| |", " | ".join(f"{name}, {what}" for name in LIBRARIES
                            for what in ("cycles", "flash")), "|\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        for title, compiler, flags in (("GCC", GCC, GCC_FLAGS), ("Clang", CLANG, CLANG_FLAGS)):
            for level in ("-Os", "-O2"):
                cells = []
                for name in LIBRARIES:
                    plain = measure(name, [*compiler, level], Path(folder))
                    safe = measure(name, [*compiler, level, *flags], Path(folder))
                    cells += [f"{after / before - 1:+.1%}" for before, after in zip(plain, safe)]
                print(f"| {title} `{level}` |", " | ".join(cells), "|", flush=True)


check() if "--check" in sys.argv else print_costs()
