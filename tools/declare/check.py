"""Checks a whole program's declarations, and finds those that it could add."""

from __future__ import annotations

import os
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from elftools.dwarf.die import DIE

from .described import Declaration, declared_types, notes
from .entries import origin, place_of, text, unit_path, variable_shape
from .program import Program
from .shapes import MAX_SLOTS, DeclareError, Shape, Slot, Word, slots, some

LARGE_BYTES = 256

# Advice on these sources is of no use, since they are not the user's to change.
SNUG = Path(__file__).resolve().parent.parent.parent
OWN_FOLDERS = tuple(f"{SNUG / name}{os.sep}" for name in ("arch", "gc", "kernel"))
LIBRARIES = re.compile(r"[/\\](newlib|picolibc|libgcc|libstdc\+\+|compiler-rt)\b|[/\\]snug\.c$")
# An array of integers with such a name is memory for other types, which may hold pointers.
STORAGE = re.compile("stack|heap|pool|arena|region|slab|mem|storage|queue", re.IGNORECASE)


class Findings(NamedTuple):
    """Lines that start with a place in the source."""

    checked: int
    errors: list[str]
    warnings: list[str]
    could_be_exact: list[str]
    could_be_roots: list[str]
    could_be_skipped: list[str]


def omitted(declared: Declaration, word_bytes: int) -> Iterator[Slot]:
    """What may hold an address, and is not declared."""
    shape = declared.shape
    words = {
        word
        for offset, field in declared.fields
        for word in range(offset, offset + field.size, word_bytes)
    }
    # Members of a union share their words, so each must be there with its own type.
    variants = Counter(
        (word, (field.element or field).name)
        for offset, field in declared.variants
        for word in range(offset, offset + field.size, word_bytes)
    )
    tail = shape.members[-1] if declared.is_flexible and shape.members else None
    for slot in slots(shape, Slot("")):
        if tail and slot.offset >= tail.offset:
            if slot.path != tail.name or slot.word in (Word.INTEGER, Word.UNKNOWN):
                yield slot
            continue
        missing = set(range(slot.offset, slot.offset + slot.size, word_bytes)) - words
        needed = Counter((word, slot.target) for word in missing)
        if slot.in_tail or slot.word == Word.UNKNOWN or needed - variants:
            yield slot
        else:
            variants -= needed


def only_pointers(shape: Shape, offset: int) -> bool:
    """Whether each member of `shape` that lies at `offset` is a pointer."""
    if shape.element:
        return only_pointers(shape.element, offset % (shape.element.size or 1))
    if not shape.members:
        return shape.word not in (None, Word.INTEGER)
    # In a struct, a bit-field may seem to overlap its neighbours.
    return (all if shape.is_union else any)(
        only_pointers(member.shape, offset - member.offset)
        for member in shape.members
        if 0 <= offset - member.offset < member.shape.size
    )


def in_unions(declared: Declaration, word_bytes: int) -> list[str]:
    """The declared fields that share a word with a number."""
    shared = {
        word
        for offset, field in declared.fields
        for word in range(offset, offset + field.size, word_bytes)
        if not only_pointers(declared.shape, word)
    }
    found = islice(slots(declared.shape, Slot("")), MAX_SLOTS if shared else 0)
    return [
        slot.path
        for slot in found
        if slot.word != Word.INTEGER
        and any(0 <= word - slot.offset < slot.size for word in shared)
    ]


def check_type(declared: Declaration, word_bytes: int, findings: Findings) -> None:
    if unsafe := in_unions(declared, word_bytes):
        findings.errors.append(
            f"{place_of(declared.source)}: error: the type {declared.name} declares "
            f"{some(unsafe)}, in a union, so a slide may change a number; use SNUG_VARIANT_TYPE"
        )
    left = list(islice(omitted(declared, word_bytes), MAX_SLOTS))
    if not declared.is_exact:
        # Only some classes can be exact, and the debug information does not say which.
        is_class = text(declared.entry).startswith("snug_described_class")
        if not left and not declared.variants and not is_class:
            findings.could_be_exact.append(f"{place_of(declared.source)}: {declared.name}")
        return
    integers = [slot.path for slot in left if slot.word == Word.INTEGER]
    unknown = [slot.path or "itself" for slot in left if slot.word == Word.UNKNOWN]
    pointers = [slot.path for slot in left if slot.word not in (Word.INTEGER, Word.UNKNOWN)]
    for lines, severity, paths, message in [
        (findings.errors, "error", pointers, "omits {}, so what is kept only there is freed; "
         "declare it, or drop EXACT"),
        (findings.errors, "error", unknown, f"cannot be checked at {{}}: {Word.UNKNOWN.value}"),
        (findings.warnings, "warning", integers, "has {}; an address in it keeps nothing alive"),
    ]:
        if paths:
            lines.append(
                f"{place_of(declared.source)}: {severity}: the exact type {declared.name} "
                + message.format(some(paths))
            )


def without_indexes(path: str) -> str:
    return re.sub(r"\[[^]]*\]|[\s()]|\w*::", "", path)


def root_candidates(name: str, shape: Shape, roots: set[str], word_bytes: int) -> list[str]:
    paths = (
        re.sub(r"\[\d+\]", "[i]", slot.path)
        for slot in islice(slots(shape, Slot(name)), MAX_SLOTS)
        if not slot.obstacle(word_bytes) and not slot.in_tail
    )
    return [path for path in dict.fromkeys(paths) if without_indexes(path) not in roots]


def is_users(variable: DIE, shape: Shape) -> bool:
    path = unit_path(variable)
    while shape.element:
        shape = shape.element
    return not (
        text(variable).startswith("snug_")
        or (shape.members and shape.name.startswith("snug_"))
        or os.path.realpath(path).startswith(OWN_FOLDERS)
        or LIBRARIES.search(path)
    )


def check_statics(program: Program, variables: list[DIE], findings: Findings) -> None:
    roots: dict[str, set[str]] = {}
    for words, file in notes(program, "root"):
        roots.setdefault(os.path.basename(file), set()).add(without_indexes(words))
    anywhere = set().union(*roots.values())
    large = []
    for definition in variables:
        variable, shape = origin(definition), variable_shape(definition)
        name = text(variable)
        if not name or shape.is_const or not is_users(variable, shape):
            continue
        placed = definition if "DW_AT_decl_file" in definition.attributes else variable
        is_global = "DW_AT_external" in variable.attributes
        declared = anywhere if is_global else roots.get(Path(unit_path(variable)).name, set())
        if paths := root_candidates(name, shape, declared, program.word_bytes):
            findings.could_be_roots.append(f"{place_of(placed)}: {some(paths)}")
        elif shape.size >= LARGE_BYTES and not any(slots(shape, Slot(name))):
            if not STORAGE.search(name):
                large.append((-shape.size, f"{place_of(placed)}: {name}, {shape.size:,} bytes"))
    findings.could_be_roots.sort()
    findings.could_be_skipped.extend(line for _, line in sorted(large))


def check(program: Program, advise: bool) -> Findings:
    symbols = program.symbols()
    types = declared_types(program)
    if not types and not any(symbol.name.startswith("snug_") for symbol in symbols):
        raise DeclareError("this program does not use Snug")
    # A declaration in a header is in each unit that includes it.
    count = len({(each.name, place_of(each.source)) for each in types})
    findings = Findings(count, [], [], [], [], [])
    for each in types:
        check_type(each, program.word_bytes, findings)
    if advise:
        check_statics(program, program.writable_variables(symbols), findings)
    return findings


def report(findings: Findings, advise: bool) -> Iterator[str]:
    yield from dict.fromkeys(findings.errors + findings.warnings)
    for heading, lines in [
        ("Types that hold no other pointer, and could be EXACT:", findings.could_be_exact),
        ("Static pointers that could be a SNUG_ROOT, if no interrupt follows them:",
         findings.could_be_roots),
        ("Large statics for snug_add_skip, if you never store an address in them:",
         findings.could_be_skipped),
    ]:
        if advise and lines:
            yield heading
            yield from (f"  {line}" for line in dict.fromkeys(lines))
    if advise or findings.errors:
        errors = len(set(findings.errors))
        yield f"snug_declare: declared types: {findings.checked}; errors: {errors}"
