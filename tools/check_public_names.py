#!/usr/bin/env python3
"""Checks that Doxygen's reference, whose tag file is the argument, has every public name.

Doxygen itself fails on a name that has no comment, but not on one that it never saw. So this lists
the names again: those that a public header defines outside `@cond INTERNAL`, and those that any
header defines and the manual mentions."""
import re
import sys
from collections.abc import Iterable
from pathlib import Path
from xml.etree import ElementTree

INTERNAL = re.compile(r"@cond INTERNAL.*?@endcond", re.S)
COMMENT_OR_GUARD = re.compile(r"/\*.*?\*/|^#define \w+_H(?:PP)?$", re.M | re.S)
DEFINITION = re.compile(r"""^\#define\ (\w+)                        # a macro
                          | ^(?:struct|enum)\ (\w+)\ \{             # a type
                          | ^\ {4}(SNUG_\w+)(?:,|\ =|\ *$)          # an enumerator
                          | ^(?!struct\ \w+;)\w[^=\n]*?\b(snug_\w+)[(\[;]""", re.M | re.X)


def defined(texts: Iterable[str]) -> set[str]:
    return {"".join(groups) for text in texts
            for groups in DEFINITION.findall(COMMENT_OR_GUARD.sub("", text))}


def read(*patterns: str) -> list[str]:
    return [path.read_text(encoding="utf-8") for each in patterns for path in Path().glob(each)]


def main() -> int:
    public = read("gc/snug*.h*", "kernel/**/snug_*.h", "arch/board*.h", "arch/libc/snug_*.h")
    mentioned = set(re.findall(r"\w+\b(?!\.\w)", " ".join(read("README.md", "docs/*.md"))))
    required = (defined(INTERNAL.sub("", text) for text in public)
                | defined(read("arch/**/*.h", "gc/**/*.h*", "kernel/**/*.h")) & mentioned)
    listed = {name.text for name in ElementTree.parse(sys.argv[1]).iter("name")}
    missing = sorted(name for name in required - listed if name.lower().startswith("snug_"))
    for name in missing:
        print(f"{name} is not in the reference: describe it in a /** comment */ in a public "
              "header, or put it between @cond INTERNAL and @endcond")
    print(f"{len(required)} public names, of which {len(missing)} are missing")
    return 1 if missing else 0


if __name__ == "__main__":
    sys.exit(main())
