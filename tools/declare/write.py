"""Writes the declaration of a struct."""

from __future__ import annotations

import re
import textwrap
from collections.abc import Iterator
from itertools import islice
from pathlib import PurePath
from typing import NamedTuple

from .entries import RECORDS, follow, place_of, shape_of, text, unaliased, unit_path, value
from .program import C_LANGUAGES, Program, outer_entries
from .shapes import MAX_SLOTS, DeclareError, Shape, Slot, Word, slots, some

MAX_FIELDS = 32
MAX_ALIGNMENT = 8
COLUMNS = 100


class Struct(NamedTuple):
    name: str
    spelling: str
    shape: Shape
    place: str


def find_struct(program: Program, request: str) -> Struct:
    """`request` is a tag or a typedef, after a source file and a colon if several files have it."""
    parts = re.fullmatch(r"(?:(.+\.\w+):)?\s*(?:(?:struct|union|class)\s+)?([\w:]+)\s*", request)
    if not parts:
        raise DeclareError(f'"{request}" is not the name of a struct')
    file, name = parts[1], parts[2].rpartition("::")[2]
    for unit in program.units_naming(name.encode()):
        top = unit.get_top_DIE()
        if file and not PurePath(unit_path(top)).match(file):
            continue
        for prefix, die in outer_entries(top):
            if text(die) == name and parts[2] in (name, prefix + name):
                record = unaliased(die) if die.tag == "DW_TAG_typedef" else die
                if record and record.tag in RECORDS and not value(record, "declaration"):
                    keyword = "union " if die.tag == "DW_TAG_union_type" else "struct "
                    is_tag = not follow(die) and value(top, "language") in C_LANGUAGES
                    spelling = keyword * is_tag + prefix + name
                    return Struct(name, spelling, shape_of(die), place_of(die))
    raise DeclareError(
        f"the debug information has no struct {request}. It has only the types that the program "
        "uses, unless you compile with -g -fno-eliminate-unused-debug-types"
    )


def wrap(call: str) -> list[str]:
    indent = " " * (call.index("(") + 1)
    return textwrap.wrap(call, COLUMNS - 3, subsequent_indent=indent, break_long_words=False)


def comment(lines: list[str]) -> Iterator[str]:
    for number, line in enumerate(lines, 1):
        start, end = "/* " if number == 1 else " * ", " */" if number == len(lines) else ""
        yield start + line.replace("*/", "* /") + end


def variant(struct: Struct, fields: list[str], in_unions: list[Slot]) -> list[str]:
    """A guess at the tag and its values, for the user to confirm."""
    members = [each for each in struct.shape.members if not each.shape.has_words]
    tags = [each for each in members if re.search(r"(^|_)(tag|type|kind)$", each.name)]
    tags += [each for each in members if each.shape.enumerators]
    values = tags[0].shape.enumerators if tags else ()
    arms: dict[str, list[str]] = {}
    for slot in in_unions[:MAX_FIELDS]:
        arms.setdefault(slot.arm or "", []).append(slot.path)
    cases = []
    for arm, paths in arms.items():
        ending = "_" + arm.rpartition(".")[2].lower()
        guess = next((each for each in values if f"_{each.lower()}".endswith(ending)), "VALUE")
        cases.append(f"SNUG_WHEN({', '.join([guess, *paths])})")
    head = [struct.name, struct.spelling, tags[0].name if tags else "TAG", f"({', '.join(fields)})"]
    return [
        "If a tag says which member is in use, write this, with its values and snug_variant.h:",
        *wrap(f"SNUG_VARIANT_TYPE({', '.join(head)},"),
        *(f"    {case}" + (");" if case is cases[-1] else ",") for case in cases),
    ]


def refusal(shape: Shape, found: list[Slot]) -> str:
    if shape.alignment > MAX_ALIGNMENT:
        return f"It needs {shape.alignment}-byte alignment, and objects have 8. Use a fixed block."
    if any(re.search(r"\b_vptr[.$]", slot.path) for slot in found):
        return "It has virtual functions, so it needs its constructor: see snug.hpp."
    return ""


def declaration(struct: Struct, word_bytes: int) -> Iterator[str]:
    shape, tail = struct.shape, struct.shape.tail
    found = list(islice(slots(shape, Slot(""), code_too=True), MAX_SLOTS))
    heading = f"{struct.spelling}, from {struct.place}"
    if reason := refusal(shape, found):
        yield from comment([heading, f"Not declared. {reason}"])
        return

    fields: list[str] = []
    left_out: dict[str, list[str]] = {}
    is_exact = len(found) < MAX_SLOTS
    for slot in found:
        reason = slot.obstacle(word_bytes)
        if not reason and shape.size % word_bytes:
            reason = "the struct is packed"
        is_tail = tail is not None and slot.path == tail.name
        if is_tail and slot.word in (Word.POINTER, Word.VOID, Word.VOLATILE) and reason:
            yield from comment([heading, f"Not declared. Its tail would be, and {reason}."])
            return
        if slot.in_tail and not is_tail and slot.word != Word.FUNCTION:
            reason = "only an array of pointers can be declared in a flexible tail"
        elif not reason and not is_tail and len(fields) == MAX_FIELDS:
            reason = f"a declaration has at most {MAX_FIELDS} fields"
        if reason:
            left_out.setdefault(reason, []).append(slot.path)
            is_exact = is_exact and slot.word == Word.FUNCTION
        elif not is_tail:
            fields.append(slot.path)

    notes = [heading]
    for reason, paths in left_out.items():
        notes += textwrap.wrap(f"Left out {some(paths)}: {reason}.", COLUMNS - 6)
    in_unions = [
        slot
        for slot in found
        if slot.arm is not None and slot.word in (Word.POINTER, Word.VOID) and not slot.in_tail
    ]
    yield from comment(notes + (variant(struct, fields, in_unions) if in_unions else []))
    macro = "SNUG_" + "EXACT_" * is_exact + "FLEX_" * bool(tail) + "TYPE"
    arguments = [struct.name, *([tail.name] if tail else []), struct.spelling, *fields]
    yield from wrap(f"{macro}({', '.join(arguments)});")
