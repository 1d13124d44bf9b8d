#!/usr/bin/env python3
"""Checks that each ```c block of README.md and docs/ is an excerpt of a file under examples/ or
tests/, so that it is compiled and run. Only indentation may differ."""
import re
import sys
from pathlib import Path

C_BLOCK = re.compile(r"^[ \t]*```(?:c|cpp|c\+\+)[ \t]*\n(.*?)^[ \t]*```", re.M | re.S | re.I)


def without_indentation(text: str) -> str:
    """Whole lines only, so that an excerpt cannot begin or end in the middle of one."""
    return "\n" + "\n".join(line.strip() for line in text.strip().splitlines()) + "\n"


def main() -> int:
    root = Path(sys.argv[1] if sys.argv[1:] else ".")
    sources = [without_indentation(path.read_text(encoding="utf-8"))
               for folder in ("examples", "tests") for path in (root / folder).rglob("*")
               if path.suffix in (".c", ".h", ".cpp")]
    passed = failed = 0
    for page in sorted([*root.glob("README.md"), *root.glob("docs/**/*.md")]):
        text = page.read_text(encoding="utf-8")
        for block in C_BLOCK.finditer(text):
            excerpt = without_indentation(block[1])
            if any(excerpt in source for source in sources):
                passed += 1
            else:
                failed += 1
                line = text.count("\n", 0, block.start()) + 1
                print(f"{page}:{line}: this block is in no file under examples/ or tests/")
    print(f"{passed} passed, {failed} failed")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
