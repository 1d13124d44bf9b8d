#!/usr/bin/env python3
"""Checks a program's declarations of types and roots, or writes those of the structs named."""

from __future__ import annotations

import argparse
import gc
import sys
import zlib

try:
    from elftools.common.exceptions import DWARFError, ELFError
    from elftools.construct import ConstructError
except ImportError:
    sys.exit(
        f"snug_declare: {sys.executable} lacks pyelftools. Run `{sys.executable} -m pip install "
        "pyelftools`, or install Debian's python3-pyelftools and use /usr/bin/python3"
    )

from declare.check import check, report
from declare.program import Program
from declare.shapes import DeclareError
from declare.write import declaration, find_struct

# pyelftools meets damaged input with any of these.
UNREADABLE = (ELFError, DWARFError, ConstructError, zlib.error, ArithmeticError, AssertionError,
              AttributeError, LookupError, MemoryError, RuntimeError, TypeError, ValueError)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__,
        epilog="The exit status is 1 if an exact type omits a pointer, and 2 for unusable input.",
    )
    parser.add_argument("elf", metavar="ELF", help="the linked program, compiled with -g")
    parser.add_argument("structs", nargs="*", metavar="STRUCT", help="a tag or a typedef")
    parser.add_argument("-q", "--quiet", action="store_true", help="check, but suggest nothing")
    return parser.parse_args()


def run(program: Program, structs: list[str], advise: bool) -> tuple[list[str], int]:
    """What to print, and the exit status."""
    if structs:
        found = [find_struct(program, name) for name in structs]
        return ["\n\n".join("\n".join(declaration(each, program.word_bytes)) for each in found)], 0
    findings = check(program, advise)
    return list(report(findings, advise)), int(bool(findings.errors))


def main() -> int:
    gc.disable()  # every entry that is parsed stays in use, so looking for cycles only takes time
    arguments = parse_arguments()
    try:
        with open(arguments.elf, "rb") as file:
            lines, status = run(Program(file), arguments.structs, not arguments.quiet)
    except DeclareError as error:
        cause = str(error)
    except OSError as error:
        cause = str(error.strerror)
    except UNREADABLE as error:
        cause = (
            "its debug information is damaged, or in a form that pyelftools cannot read "
            f"({error!r}); compile with plain -g, without -fdebug-types-section"
        )
    else:
        sys.stdout.writelines(f"{line}\n" for line in lines)
        return status
    print(f"snug_declare: {arguments.elf}: {cause}", file=sys.stderr)
    return 2


if __name__ == "__main__":
    sys.exit(main())
