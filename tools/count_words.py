#!/usr/bin/env python3
"""Holds the manual to its length. Words are counted as `wc -w` does, code and tables included."""
import sys
from pathlib import Path

LIMIT = 14000


def main() -> int:
    total = 0
    for page in [Path("README.md"), *sorted(Path("docs").glob("*.md"))]:
        count = len(page.read_text(encoding="utf-8").split())
        total += count
        print(f"{count:6} {page}")
    print(f"{total:6} words, of at most {LIMIT}")
    return 1 if total > LIMIT else 0


if __name__ == "__main__":
    sys.exit(main())
