"""Names from a program's debug information. Runs inside GDB, with or without a target."""

from __future__ import annotations

import json
import re
import sys
from functools import lru_cache

import gdb

from .names import Field

SYMBOL = re.compile(r"(.+?)(?: \+ (\d+))? in section ")


def member_path(outer: gdb.Type, offset: int) -> str:
    """Such as `.ports[1].name`; "" if `offset` is at the start of a scalar or a union."""
    outer = outer.strip_typedefs()
    if outer.code == gdb.TYPE_CODE_ARRAY and outer.target().sizeof:
        index, within = divmod(offset, outer.target().sizeof)
        return f"[{index}]{member_path(outer.target(), within)}"
    if outer.code == gdb.TYPE_CODE_STRUCT:
        # A static member of a C++ class has no position.
        for field in reversed([each for each in outer.fields() if hasattr(each, "bitpos")]):
            start = (field.bitpos or 0) // 8
            if start <= offset and field.type:
                name = f".{field.name}" if field.name and not field.is_base_class else ""
                return name + member_path(field.type, offset - start)
    return f"+{offset}" if offset else ""


def variable_type(name: str, address: int) -> gdb.Type | None:
    for symbol in (gdb.lookup_global_symbol(name), *gdb.lookup_static_symbols(name)):
        if symbol and symbol.is_variable and symbol.value().address == address:
            return symbol.type
    return None


def name_statics(addresses: list[int]) -> list[str]:
    """`addresses` is sorted, so the elements of an array take one look-up between them."""
    names = []
    name, start, layout = "", 0, None
    for address in addresses:
        if not (layout and start <= address < start + layout.sizeof):
            found = SYMBOL.match(gdb.execute(f"info symbol {address:#x}", to_string=True) or "")
            if not found:
                names.append("")
                continue
            # Compilers add suffixes to the statics of functions, and under LTO.
            name = re.sub(r"(\.lto_priv|\.llvm)?\.\d+$", "", found[1])
            start = address - int(found[2] or 0)
            layout = variable_type(name, start)
        offset = address - start
        names.append(
            name + (member_path(layout, offset) if layout else f"+{offset}" * (offset > 0))
        )
    return names


def name_fields(fields: list[Field]) -> list[str]:
    @lru_cache(maxsize=None)
    def layouts_of(name: str, size: int) -> list[gdb.Type]:
        """Several source files may each have a type of that name."""
        typedefs = gdb.lookup_static_symbols(f"snug_ctype_{name}")
        found = typedefs or gdb.lookup_static_symbols(name, gdb.SYMBOL_STRUCT_DOMAIN)
        return [symbol.type for symbol in found if symbol.type.sizeof == size]

    def agreed_name(name: str, size: int, offset: int) -> str:
        paths = {member_path(layout, offset) for layout in layouts_of(name, size)}
        return paths.pop() if len(paths) == 1 else ""

    return [agreed_name(*field) for field in fields]


def address_of(name: str) -> int | None:
    try:
        return int(gdb.parse_and_eval(f"(unsigned long long) &{name}"))
    except gdb.error:
        return None


def answer() -> None:
    """Serves one request of elf.py, from standard input to standard output."""
    request = json.load(sys.stdin)
    symbols = {name: address_of(name) for name in request["symbols"]}
    # A host program runs at some distance from the addresses in its file.
    distance = request["symbols"]["snug_heap"] - (symbols["snug_heap"] or 0)
    statics = name_statics([max(address - distance, 0) for address in request["statics"]])
    print("\n" + json.dumps([symbols, statics, name_fields(request["fields"])]))
