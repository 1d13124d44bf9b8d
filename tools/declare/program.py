"""Finds named entries and static variables in a linked program.

Parsing every entry of a large program is too slow to do after each link. But a compilation unit can
describe a name or an address only if its bytes hold that, so most units are never parsed, and the
rest only until what they mention has been found.
"""

from __future__ import annotations

import os
import re
from bisect import bisect_right
from collections.abc import Iterator
from typing import Any, BinaryIO

from elftools.dwarf.die import DIE
from elftools.elf.constants import SH_FLAGS
from elftools.elf.elffile import ELFFile

from .entries import static_address, text, value
from .shapes import DeclareError

C_LANGUAGES = (0x01, 0x02, 0x0C, 0x1D, 0x2C)  # DW_LANG_C89, C, C99, C11 and C17
LIBRARY_NAMESPACES = ("std", "__gnu_cxx")
SCOPES = ("DW_TAG_subprogram", "DW_TAG_lexical_block", "DW_TAG_inlined_subroutine")


def contents(section: Any) -> bytes:
    return bytes(section.stream.getbuffer()) if section else b""


def positions(data: bytes, pattern: bytes) -> Iterator[int]:
    at = data.find(pattern)
    while at >= 0:
        yield at
        at = data.find(pattern, at + 1)


def outer_entries(parent: DIE, prefix: str = "") -> Iterator[tuple[str, DIE]]:
    """Those outside functions and classes, each with its C++ namespaces."""
    for die in parent.iter_children():
        if die.tag != "DW_TAG_namespace":
            yield prefix, die
        elif prefix or text(die) not in LIBRARY_NAMESPACES:
            yield from outer_entries(die, prefix + f"{text(die)}::" if text(die) else prefix)


def variables_in(die: DIE, functions_too: bool) -> Iterator[DIE]:
    if die.tag == "DW_TAG_variable":
        yield die
    elif functions_too and die.tag in SCOPES:
        for child in die.iter_children():
            yield from variables_in(child, True)


def entries_with_statics(unit: Any) -> Iterator[DIE]:
    """Clang leaves no way to skip a function. But it describes every static variable first, even
    before its function's parameters, so a function that starts with those is past them all."""
    top = unit.get_top_DIE()
    is_clang = "clang" in text(top, "producer")
    for _, die in outer_entries(top):
        if is_clang and die.get_parent() is top and "DW_AT_low_pc" in die.attributes:
            first = next(die.iter_children(), None)
            if first and first.tag == "DW_TAG_formal_parameter":
                return
        yield die


class Program:
    def __init__(self, file: BinaryIO) -> None:
        if file.read(4) != b"\x7fELF":
            raise DeclareError("this is not an ELF file; give the file that the linker wrote")
        self.elf = elf = ELFFile(file)
        if elf["e_type"] not in ("ET_EXEC", "ET_DYN"):
            raise DeclareError("this is not a linked program; give the file that the linker wrote")
        if elf["e_shoff"] + elf["e_shnum"] * elf["e_shentsize"] > os.fstat(file.fileno()).st_size:
            raise DeclareError("this file is cut short")
        if not (elf.get_section_by_name(".debug_info") or elf.get_section_by_name(".zdebug_info")):
            raise DeclareError("it has no debug information; compile with -g, and do not strip it")
        self.word_bytes: int = elf.elfclass // 8
        self.dwarf = elf.get_dwarf_info(relocate_dwarf_sections=False, follow_links=False)
        self.units = list(self.dwarf.iter_CUs())
        self.info = contents(self.dwarf.debug_info_sec)
        self.strings = contents(self.dwarf.debug_str_sec)

    def encode(self, number: int, size: int) -> bytes:
        return number.to_bytes(size, "little" if self.elf.little_endian else "big")

    def mentions(
        self, patterns: list[tuple[Any, bytes]], table: Any, base: str
    ) -> dict[Any, set[Any]]:
        """By unit, the keys whose pattern it holds, itself or in its part of a DWARF 5 `table`."""
        places = [(self.info, {unit.cu_offset: [unit] for unit in self.units})]
        if table:
            sharers: dict[int, list[Any]] = {}  # under link-time optimisation, all share one part
            for unit in self.units:
                if (start := value(unit.get_top_DIE(), base)) is not None:
                    sharers.setdefault(start, []).append(unit)
            places.append((contents(table), sharers))
        found: dict[Any, set[Any]] = {unit: set() for unit in self.units}
        for data, owners in places:
            starts = sorted(owners)
            for key, pattern in patterns:
                for index in {bisect_right(starts, at) for at in positions(data, pattern)} - {0}:
                    for unit in owners[starts[index - 1]]:
                        found[unit].add(key)
        return {unit: keys for unit, keys in found.items() if keys}

    def units_naming(self, pattern: bytes) -> dict[Any, set[str]]:
        """By unit, the names that it may hold which match the regular expression."""
        name = re.compile(b"(" + pattern + b")\0")
        patterns = [(each[1], self.encode(each.start(), 4)) for each in name.finditer(self.strings)]
        patterns += [(each, each + b"\0") for each in set(name.findall(self.info))]
        decoded = [(os.fsdecode(key), each) for key, each in patterns]
        return self.mentions(decoded, self.dwarf.debug_str_offsets_sec, "str_offsets_base")

    def variables_named(self, pattern: bytes) -> Iterator[list[DIE]]:
        """For each unit, the variables outside functions whose names match."""
        for unit, names in self.units_naming(pattern).items():
            found, missing = [], set(names)
            # In C++, one name may stand in several namespaces.
            is_c = value(unit.get_top_DIE(), "language") in C_LANGUAGES
            for die in entries_with_statics(unit):
                if die.tag == "DW_TAG_variable" and text(die) in names:
                    found.append(die)
                    missing.discard(text(die))
                    if is_c and not missing:
                        break
            yield found

    def symbols(self) -> list[Any]:
        table = self.elf.get_section_by_name(".symtab")
        if not table:
            raise DeclareError("it has no symbols; do not strip it")
        return list(table.iter_symbols())

    def may_hold_a_word(self, symbol: Any) -> bool:
        info = symbol["st_info"]
        if info["type"] == "STT_NOTYPE":  # as GCC for Arm leaves a static variable at -O0
            return info["bind"] == "STB_LOCAL" and not symbol.name.startswith(("$", "."))
        return bool(info["type"] == "STT_OBJECT" and symbol["st_size"] >= self.word_bytes)

    def writable_variables(self, symbols: list[Any]) -> list[DIE]:
        in_ram = SH_FLAGS.SHF_WRITE | SH_FLAGS.SHF_ALLOC
        sections = {
            index
            for index, section in enumerate(self.elf.iter_sections())
            if section["sh_flags"] & in_ram == in_ram
        }
        wanted = {
            symbol["st_value"]
            for symbol in symbols
            if symbol["st_shndx"] in sections and self.may_hold_a_word(symbol)
        }
        patterns = [(address, self.encode(address, self.word_bytes)) for address in wanted]
        units = self.mentions(patterns, self.dwarf.debug_addr_sec, "addr_base")
        found: dict[int, DIE] = {}
        # Most are outside functions, whose entries are the bulk of a unit.
        for functions_too in (False, True):
            for unit, addresses in units.items():
                if not addresses <= found.keys():
                    for outer in entries_with_statics(unit):
                        for die in variables_in(outer, functions_too):
                            address = static_address(die)
                            if address is not None and address in wanted:
                                found.setdefault(address, die)
                        if outer.tag == "DW_TAG_subprogram" and addresses <= found.keys():
                            break
        return list(found.values())
