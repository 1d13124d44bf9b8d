"""Names from a program's debug information. Runs inside GDB, with or without a target."""

from __future__ import annotations

import json
import re
import sys
from functools import lru_cache

import gdb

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


def name_fields(fields: list[tuple[str, int]]) -> list[str]:
    @lru_cache(maxsize=None)
    def layout_of(name: str) -> gdb.Type | None:
        for spelling in (f"snug_ctype_{name}", f"struct {name}"):
            try:
                return gdb.lookup_type(spelling)
            except gdb.error:
                continue
        return None

    return [
        member_path(layout, offset) if (layout := layout_of(name)) else ""
        for name, offset in fields
    ]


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
