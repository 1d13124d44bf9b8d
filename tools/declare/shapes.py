"""A type's layout, as far as it bears on where pointers lie."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import Enum
from functools import cached_property
from typing import NamedTuple

MAX_SLOTS = 4096  # to look at in one type or variable
MAX_NAMED = 8


class DeclareError(Exception):
    """Input that cannot be used. The message is for the user."""


class Word(Enum):
    """What may hold an address. The value says why it cannot be declared, if it cannot."""

    POINTER = ""
    VOID = "a void * may hold a number; declare it if it is always a pointer or null"
    VOLATILE = "it is volatile or atomic, and an interrupt must not follow a declared pointer"
    REFERENCE = "a reference cannot be rewritten"
    FUNCTION = "code is never in the heap"
    INTEGER = "this integer may hold an address"
    UNKNOWN = "the debug information lacks its layout (Clang: -fstandalone-debug)"


class Member(NamedTuple):
    name: str  # "" for a base class, or an anonymous struct or union
    offset: int
    shape: Shape
    is_private: bool


@dataclass(frozen=True)
class Shape:
    size: int
    name: str = ""  # of a struct, or of what a pointer points to
    word: Word | None = None
    members: tuple[Member, ...] = ()
    is_union: bool = False
    element: Shape | None = None  # of an array
    enumerators: tuple[str, ...] = ()
    alignment: int = 1  # known only where it is unusually large
    is_const: bool = False

    @cached_property
    def has_words(self) -> bool:
        parts = [self.element] if self.element else [member.shape for member in self.members]
        return bool(self.word) or any(part.has_words for part in parts)

    @property
    def tail(self) -> Member | None:
        """The flexible array member."""
        last = self.members[-1] if self.members and not self.is_union else None
        return last if last and last.shape.element and not last.shape.size else None

    def as_volatile(self) -> Shape:
        if self.element:
            return replace(self, element=self.element.as_volatile())
        members = tuple(each._replace(shape=each.shape.as_volatile()) for each in self.members)
        is_pointer = self.word in (Word.POINTER, Word.VOID)
        return replace(self, members=members, word=Word.VOLATILE if is_pointer else self.word)


class Slot(NamedTuple):
    """One word, or an array of them: what a declaration names."""

    path: str
    offset: int = 0
    size: int = 0
    word: Word = Word.UNKNOWN
    target: str = ""
    arm: str | None = None  # the member of a union that it lies in
    is_private: bool = False
    in_tail: bool = False

    def obstacle(self, word_bytes: int) -> str:
        """Why it cannot be a declared field or root, or ""."""
        if self.word in (Word.FUNCTION, Word.UNKNOWN, Word.INTEGER):
            return self.word.value
        if self.offset % word_bytes:
            return "it is not aligned, so no collection sees it; pin what it points to"
        if self.arm is not None:
            return "it is in a union, so it may hold something else"
        if self.is_private:
            return "it is private"
        return self.word.value


def slots(shape: Shape, at: Slot, code_too: bool = False) -> Iterator[Slot]:
    """Lazily, since an array of structs may have millions. `at` says where `shape` lies."""
    unit = shape.element or shape
    if unit.word:
        if code_too or unit.word != Word.FUNCTION:
            yield at._replace(size=shape.size, word=unit.word, target=unit.name)
    elif shape.element and shape.has_words and any(slots(unit, at, code_too)):
        for index in range(max(shape.size // (unit.size or 1), 1)):
            element = at._replace(path=f"{at.path}[{index}]", offset=at.offset + index * unit.size)
            # Once is enough to say of function pointers.
            yield from slots(unit, element, code_too and index == 0)
    elif shape.has_words:
        for member in shape.members:
            path = ".".join(filter(None, (at.path, member.name)))
            inner = at._replace(
                path=path,
                offset=at.offset + member.offset,
                arm=path if shape.is_union and at.arm is None else at.arm,
                is_private=at.is_private or member.is_private,
                in_tail=at.in_tail or member is shape.tail,
            )
            yield from slots(member.shape, inner, code_too)


def some(paths: list[str]) -> str:
    return ", ".join(paths[:MAX_NAMED]) + " and more" * (len(paths) > MAX_NAMED)
