"""Turns pyelftools' debugging information entries (DIEs) into shapes and places."""

from __future__ import annotations

import os
from dataclasses import replace
from typing import Any

from elftools.construct import Field
from elftools.dwarf.die import DIE
from elftools.dwarf.dwarf_expr import DWARFExprParser

from .shapes import Member, Shape, Word

RECORDS = ("DW_TAG_structure_type", "DW_TAG_class_type", "DW_TAG_union_type")
REFERENCES = ("DW_TAG_reference_type", "DW_TAG_rvalue_reference_type")
VOLATILES = ("DW_TAG_volatile_type", "DW_TAG_atomic_type")
ALIASES = ("DW_TAG_typedef", "DW_TAG_const_type", "DW_TAG_restrict_type", *VOLATILES)
DW_ACCESS_PUBLIC, DW_ACCESS_PRIVATE = 1, 3


def value(die: DIE, attribute: str, default: Any = None) -> Any:
    found = die.attributes.get(f"DW_AT_{attribute}")
    return default if found is None else found.value


def text(die: DIE, attribute: str = "name") -> str:
    return os.fsdecode(value(die, attribute, b""))


def follow(die: DIE, attribute: str = "type") -> DIE | None:
    name = f"DW_AT_{attribute}"
    return die.get_DIE_from_attribute(name) if name in die.attributes else None


def unaliased(die: DIE | None) -> DIE | None:
    while die and die.tag in ALIASES:
        die = follow(die)
    return die


def origin(die: DIE) -> DIE:
    """The entry that has a variable's name."""
    earlier = follow(die, "abstract_origin") or follow(die, "specification")
    return origin(earlier) if earlier else die


def variable_shape(die: DIE) -> Shape:
    """A definition has a type of its own only if that completes the declaration's."""
    earlier = follow(die, "abstract_origin") or follow(die, "specification")
    return variable_shape(earlier) if earlier and not follow(die) else shape_of(follow(die))


def static_address(die: DIE) -> int | None:
    location = value(die, "location")
    if not isinstance(location, list) or location[:1] not in ([0x03], [0xA1]):  # addr, addrx
        return None
    first, *rest = DWARFExprParser(die.cu.structs).parse_expr(location)
    if any(step.op_name != "DW_OP_plus_uconst" for step in rest):
        return None
    base = first.args[0]
    if first.op_name == "DW_OP_addrx":
        base = die.dwarfinfo.get_addr(die.cu, base)
    return int(base + sum(step.args[0] for step in rest))


def unit_path(die: DIE) -> str:
    return os.path.normpath(str(die.cu.get_top_DIE().get_full_path()))


def place_of(die: DIE) -> str:
    """As a compiler would name it: file and line."""
    unit, index = die.cu, value(die, "decl_file")
    if index is None:
        return unit_path(die)
    if not hasattr(unit, "snug_files"):
        # Clang gives each file a checksum, in a form that pyelftools 0.29 does not know.
        unit.structs.Dwarf_dw_form.setdefault("DW_FORM_data16", Field("", 16))
        header = die.dwarfinfo.line_program_for_CU(unit).header
        before_5 = [b""] * (header.version < 5)  # which numbered from 1
        folders = [*before_5, *header["include_directory"]]
        unit.snug_files = before_5 + [
            os.path.join(folders[file.dir_index], file.name) for file in header["file_entry"]
        ]
    path = os.path.join(text(unit.get_top_DIE(), "comp_dir"), os.fsdecode(unit.snug_files[index]))
    return f"{os.path.normpath(path)}:{value(die, 'decl_line', 0)}"


def shape_of(die: DIE | None) -> Shape:
    if die is None:
        return Shape(0, word=Word.UNKNOWN)
    if not hasattr(die, "snug_shape"):
        shape = read_shape(die)
        die.snug_shape = replace(shape, alignment=max(shape.alignment, value(die, "alignment", 1)))
    cached: Shape = die.snug_shape
    return cached


def read_shape(die: DIE) -> Shape:
    size = value(die, "byte_size", 0)
    if die.tag in ALIASES:
        shape = shape_of(follow(die))
        if text(die) in ("uintptr_t", "intptr_t"):
            return replace(shape, word=Word.INTEGER)
        if die.tag == "DW_TAG_const_type":
            return replace(shape, is_const=True)
        return shape.as_volatile() if die.tag in VOLATILES else shape
    if die.tag == "DW_TAG_pointer_type" or die.tag in REFERENCES:
        return read_pointer(die)
    if die.tag == "DW_TAG_array_type":
        return read_array(die)
    if die.tag in RECORDS:
        return read_record(die)
    if die.tag == "DW_TAG_enumeration_type":
        return Shape(size, enumerators=tuple(map(text, die.iter_children())))
    return Shape(size)


def read_pointer(die: DIE) -> Shape:
    target = unaliased(follow(die))
    if die.tag in REFERENCES:
        word = Word.REFERENCE
    elif target is None:
        word = Word.VOID
    else:
        word = Word.FUNCTION if target.tag == "DW_TAG_subroutine_type" else Word.POINTER
    return Shape(die.cu["address_size"], text(target) if target else "void", word)


def read_array(die: DIE) -> Shape:
    shape = shape_of(follow(die))
    for bounds in reversed(list(die.iter_children())):
        # GCC gives an array of no elements the upper bound -1, unsigned.
        count = value(bounds, "count", value(bounds, "upper_bound", -1) + 1) % (1 << 32)
        shape = Shape(
            shape.size * count, element=shape, alignment=shape.alignment, is_const=shape.is_const
        )
    return shape


def read_record(die: DIE) -> Shape:
    if value(die, "declaration"):
        return Shape(0, text(die), Word.UNKNOWN)
    usual_access = DW_ACCESS_PRIVATE if die.tag == "DW_TAG_class_type" else DW_ACCESS_PUBLIC
    members, alignment = [], 1
    for child in die.iter_children():
        if child.tag in ("DW_TAG_member", "DW_TAG_inheritance") and not value(child, "declaration"):
            shape, offset = shape_of(follow(child)), value(child, "data_member_location", 0)
            if isinstance(offset, list):  # DWARF 2, or a virtual base, which has no fixed place
                steps = DWARFExprParser(die.cu.structs).parse_expr(offset)
                is_fixed = len(steps) == 1
                offset, shape = (steps[0].args[0], shape) if is_fixed else (0, shape_of(None))
            if value(child, "artificial") and text(child).startswith("_vptr"):
                shape = replace(shape, word=Word.FUNCTION)
            is_private = value(child, "accessibility", usual_access) != DW_ACCESS_PUBLIC
            members.append(Member(text(child), offset, shape, is_private))
            alignment = max(alignment, shape.alignment, value(child, "alignment", 1))
    return Shape(
        value(die, "byte_size", 0),
        text(die),
        members=tuple(members),
        is_union=die.tag == "DW_TAG_union_type",
        alignment=alignment,
    )
