#!/usr/bin/env python3
"""Plants random one-line faults in a copy of gc/, one at a time, and reports those no test notices.

A survivor is either a gap in the tests or a change that alters nothing a program can rely on, and
only reading it tells which. The same seed plants the same faults in the same sources.
"""
import argparse
import random
import re
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

FOLDER = "build/host64+unoptimised"
TIMEOUT_SECONDS = 60

# Each is a pattern and what takes its place. The first drops a statement.
OPERATORS = [
    (r"^( +)(?!return|const|break|continue|goto|static|struct|bool|u?int|size_t|void|snug_word)"
     r"[*\w(].*[=(+-].*;$", r"\1;"),
    (r" < ", " <= "), (r" <= ", " < "), (r" > ", " >= "), (r" >= ", " > "),
    (r" == ", " != "), (r" != ", " == "), (r" && ", " || "), (r" \|\| ", " && "),
    (r" \+ ", " - "), (r" - ", " + "), (r" \+= ", " -= "), (r"\(!(?=\w)", "("),
]
# Comments, declarations, and the pacing that only `make latency` measures.
UNTOUCHED_LINE = re.compile(r"^\S|^\s*/?\* |pace|spend|credit|_Static_assert|__asm__|"
                            r"SNUG_(ASSERT|CHECKED|WIPE|KEEP|OPAQUE|UNROLL)")
# The folders of gc/ whose tests `make plant-faults` runs.
FOLDERS = ("heap", "collect", "allocate", "fixed", "orders", "weak")


@dataclass(frozen=True)
class Fault:
    path: Path
    index: int
    line: str


def possible_faults(root: Path) -> list[Fault]:
    faults = []
    for path in sorted(root.glob("gc/*/*.[ch]")):
        if path.parent.name not in FOLDERS:
            continue
        for index, line in enumerate(path.read_text().split("\n")):
            code = line.split(" /*")[0]
            if not UNTOUCHED_LINE.search(code):
                changed = (re.sub(old, new, code, count=1) for old, new in OPERATORS)
                faults += [Fault(path, index, each) for each in changed if each != code]
    return faults


def builds(root: Path, programs: list[str]) -> bool:
    images = [f"{FOLDER}/{program}.elf" for program in programs]
    return subprocess.run(["make", "BUILD=build", "JOBS=1", *images], cwd=root,
                          capture_output=True, check=False).returncode == 0


def passes(root: Path, program: str) -> bool:
    try:
        return subprocess.run([f"{FOLDER}/{program}.elf"], cwd=root, capture_output=True,
                              timeout=TIMEOUT_SECONDS, check=False).returncode == 0
    except subprocess.TimeoutExpired:
        return False


def first_failure(root: Path, programs: list[str]) -> str | None:
    """The first program that fails, "" if none does, or None if the sources do not compile."""
    for group in programs[:1], programs[1:]:
        if not builds(root, group):
            return None
        for program in group:
            if not passes(root, program):
                return program
    return ""


def try_fault(root: Path, fault: Fault, programs: list[str]) -> str | None:
    original = fault.path.read_text()
    lines = original.split("\n")
    before, lines[fault.index] = lines[fault.index], fault.line
    fault.path.write_text("\n".join(lines))
    catcher = first_failure(root, programs)
    fault.path.write_text(original)
    if catcher is not None:
        print(f"{f'caught by {catcher}' if catcher else 'SURVIVED'}: "
              f"{fault.path.relative_to(root)}:{fault.index + 1}: "
              f"{before.strip()}  ->  {fault.line.strip()}", flush=True)
    return catcher


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=40)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--only", default="", help="a pattern for the FILE:LINE of the faults")
    parser.add_argument("programs", nargs="+", help="host tests, the likeliest to fail first")
    args = parser.parse_args()

    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder)
        shutil.copy("Makefile", root)
        for part in "arch", "examples", "gc", "kernel", "linker", "tests", "tools":
            shutil.copytree(part, root / part)
        if (failure := first_failure(root, args.programs)) != "":
            sys.exit(f"With no fault planted, {failure or 'the build'} fails.")

        faults = possible_faults(root)
        random.Random(args.seed).shuffle(faults)
        catchers: list[str] = []
        for fault in faults:
            place = f"{fault.path}:{fault.index + 1}"
            if len(catchers) < args.count and re.search(args.only, place):
                catcher = try_fault(root, fault, args.programs)
                catchers += [] if catcher is None else [catcher]
    print(f"{len(catchers)} faults planted, {catchers.count('')} survived")
    return 0


if __name__ == "__main__":
    sys.exit(main())
