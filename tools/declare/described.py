"""What the program has declared, as gc/detail/describe.h wrote it down."""

from __future__ import annotations

import os
import re
from typing import NamedTuple

from elftools.dwarf.die import DIE

from .entries import follow, shape_of, text, unaliased
from .program import Program
from .shapes import DeclareError, Shape


class Field(NamedTuple):
    offset: int
    shape: Shape


class Declaration(NamedTuple):
    name: str
    shape: Shape
    is_exact: bool
    is_flexible: bool
    fields: list[Field]
    variants: list[Field]  # which are pointers for some values of a tag
    entry: DIE
    source: DIE  # which has the place of the declaration


def target(pointer: DIE) -> DIE | None:
    """The type that a member or a parameter points to."""
    pointer_type = unaliased(follow(pointer))
    return pointer_type and follow(pointer_type)


def number(pointer: DIE) -> int:
    return shape_of(target(pointer)).size - 1


def read(variable: DIE) -> Declaration:
    array = unaliased(follow(variable))
    record = array and unaliased(follow(array))
    parts = {text(member): member for member in record.iter_children()} if record else {}
    typedef, function = target(parts["type"]), target(parts["members"])
    parameters = list(function.iter_children()) if function else []
    return Declaration(
        text(typedef).removeprefix("snug_ctype_"),
        shape_of(typedef),
        bool(number(parts["exact"])),
        bool(number(parts["flexible"])),
        [
            Field(number(offset), shape_of(target(member)))
            for offset, member in zip(parameters[0::2], parameters[1::2])
        ],
        [],
        variable,
        typedef or variable,
    )


def notes(program: Program, kind: str) -> list[tuple[str, str]]:
    """The text and the source file of each declaration of that kind, even without -g."""
    pattern = f"snug_declared_{kind}:([^\0]*?)@([^\0]*)".encode()
    found = re.findall(pattern, program.strings)
    return [(os.fsdecode(words), os.fsdecode(file)) for words, file in found]


def declared_types(program: Program) -> list[Declaration]:
    types: list[Declaration] = []
    for variables in program.variables_named(rb"snug_described_(?:type|variant)_\w+"):
        in_unit = [read(each) for each in variables if follow(each)]
        for each in in_unit:
            if text(each.entry).startswith("snug_described_type_"):
                for other in in_unit:
                    if other is not each and other.shape is each.shape:  # the same typedef
                        each.variants.extend(other.fields)
                types.append(each)
    for variables in program.variables_named(rb"snug_described_class(?:<[^\0]*>)?"):
        types.extend(read(each) for each in variables if follow(each))
    names = {each.name for each in types}
    for name, file in notes(program, "type"):
        if name not in names:
            raise DeclareError(
                f"{file} declares the type {name}, but the debug information lacks it; "
                "compile that file with -g, and without -gsplit-dwarf"
            )
    return types
