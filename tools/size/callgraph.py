"""The worst-case stack of a linked Thumb program.

Frames and direct calls come from the disassembly. An indirect call may lead to any function of
its type whose address the program holds; the types come from GCC's -fdump-tree-optimized. A
visitor is only ever passed down, so a call to one leads to those that the callers have named.
"""

import re
import struct
import subprocess
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

CONDITION = r"(?:eq|ne|cs|cc|mi|pl|vs|vc|hi|ls|ge|lt|gt|le)?(?:\.[nw])?"
# The port's entries are assembly, so GCC sees no call in them.
ASSEMBLY_CALLS = {"snug_port_enter": "void *(int,int,void *)", "enter_fault": "void(int)"}
FEATURES_HEADER = Path(__file__).resolve().parents[2] / "gc/heap/features.h"
VISITOR_TYPE = "void(snug_word *,snug_word *)"


@dataclass
class Function:
    name: str
    signature: str = ""
    frame_bytes: int = 0
    calls: set[int] = field(default_factory=set)
    jumps: set[int] = field(default_factory=set)  # tail calls, made with the frame gone
    call_types: set[str] = field(default_factory=set)
    constants: set[int] = field(default_factory=set)
    visitors: frozenset[int] = frozenset()  # that its constants name
    calls_pointer: bool = False
    jumps_to_pointer: bool = False


def tool(name: str, *arguments: str | Path) -> str:
    command = [f"arm-none-eabi-{name}", *map(str, arguments)]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def plain_type(text: str) -> str:
    """A type or parameter without its name, and without the typedefs of integers."""
    text = re.sub(r"\b(const|volatile|restrict)\b", "", text)
    if "*" in text:
        return " ".join(text[: text.rindex("*") + 1].split())
    return "struct" if "struct " in text else "int"


def signature(result: str, parameters: str, name: str) -> str:
    """A type without parameters says too little, so it includes the member's or function's name."""
    if parameters in ("", "void"):
        return f"{name}()"
    flat = re.sub(r"[^,(]*\(\*[^)]*\) \([^)]*\)", "code *", parameters)
    returned = "void" if result.split()[-1] == "void" else plain_type(result)
    return f"{returned}({','.join(map(plain_type, flat.split(',')))})"


def read_types(object_file: Path) -> dict[str, tuple[str, set[str]]]:
    """Each function's own type, and the types of the pointers that it calls."""
    types = {}
    for dump in object_file.parent.glob(f"{object_file.stem}.*.optimized"):
        for text in dump.read_text().split("\n;; Function ")[1:]:
            own, symbol = re.split(r"[ (,]+", text, maxsplit=2)[:2]
            head = re.search(rf"^(\w.*) {re.escape(own)} \((.*)\)\n{{", text, re.M)
            calls = set()
            for result, variable_type, variable in re.findall(
                r"([\w *]+) \(\*[^)]*\) \(([^)]*)\) ([\w.]+)", text
            ):
                use = rf"{re.escape(variable)}(?:_\d+)?(?:\(D\))?"
                if re.search(rf"^  (?:\S+ = )?{use} \(", text, re.M):
                    member = re.search(rf"^  {use} = .*?(\w+);", text, re.M)
                    calls.add(signature(result, variable_type, member[1] if member else variable))
            types[symbol] = (signature(head[1], head[2], own) if head else "", calls)
    return types


def stack_growth(operation: str, operands: str) -> int:
    if re.match(r"v?push", operation) or (operation.startswith("stmdb") and "sp!" in operands):
        total = 0
        for kind, first, last in re.findall(r"(\w)(\w+)(?:-\w(\d+))?[,}]", operands.split("{")[1]):
            total += (int(last) - int(first) + 1 if last else 1) * (8 if kind == "d" else 4)
        return total
    if operation.startswith("sub") and operands.startswith("sp,"):
        constant = re.match(r"sp, (?:sp, )?#(\d+)", operands)
        if not constant:
            raise ValueError(f"a frame of unknown size: {operation} {operands}")
        return int(constant[1])
    store = re.search(r"\[sp, #-(\d+)\]!", operands)
    return int(store[1]) if store else 0


def add_instruction(function: Function, operation: str, operands: str) -> None:
    function.frame_bytes += stack_growth(operation, operands)
    target = re.match(r"([0-9a-f]+) <[^+]+>", operands)
    if operation == ".word":
        function.constants.add(int(operands, 16))
    elif target and re.fullmatch("bl" + CONDITION, operation):
        function.calls.add(int(target[1], 16))
    elif target and re.fullmatch("b" + CONDITION, operation):
        function.jumps.add(int(target[1], 16))
    elif re.fullmatch("blx" + CONDITION, operation):
        function.calls_pointer = True
    elif re.fullmatch("bx" + CONDITION, operation) and operands != "lr":
        function.jumps_to_pointer = True


def disassemble(image: Path) -> dict[int, Function]:
    functions: dict[int, Function] = {}
    current = Function("")
    for line in tool("objdump", "-d", "--no-show-raw-insn", image).splitlines():
        if label := re.fullmatch(r"([0-9a-f]+) <(.+)>:", line):
            current = functions[int(label[1], 16)] = Function(label[2])
        elif len(columns := line.split("\t")) > 2:
            add_instruction(current, columns[1], columns[2])
    return functions


def add_types(functions: dict[int, Function], link_map: Path) -> None:
    files: dict[str, dict[str, tuple[str, set[str]]]] = {}
    placed = link_map.read_text().split("Linker script and memory map")[1]
    for name, address, file in re.findall(r"^ \.text\.(\S+)\s+(0x\w+)\s+\w+ (.+)$", placed, re.M):
        if file not in files:
            files[file] = read_types(Path(file))
        function = functions.get(int(address, 16))
        if function and function.name in files[file]:
            function.signature, function.call_types = files[file][function.name]
        if function and name in ASSEMBLY_CALLS:
            function.call_types = {ASSEMBLY_CALLS[name]}


def stored_words(image: Path) -> dict[int, int]:
    """Each word of the image, by address."""
    words = {}
    for section, start in re.findall(r"^(\.text|\.rodata|\.data) +\d+ +(\d+)",
                                     tool("size", "-A", image), re.M):
        raw = image.with_suffix(".raw")
        tool("objcopy", "-O", "binary", "-j", section, image, raw)
        data = raw.read_bytes()
        for index, (word,) in enumerate(struct.iter_unpack("<I", data[: len(data) & ~3])):
            words[int(start) + 4 * index] = word
    return words


def add_visitors(functions: dict[int, Function], words: dict[int, int]) -> None:
    """A constant is one of a visitor's functions, or leads to a struct that starts with them."""
    for function in functions.values():
        named = {words.get(constant + offset, 0) for constant in function.constants
                 for offset in (0, 4)} | function.constants
        function.visitors = frozenset(
            word - 1 for word in named
            if word - 1 in functions and functions[word - 1].signature == VISITOR_TYPE)


def longest_chain(functions: dict[int, Function]) -> tuple[int, list[str]]:
    """The heap does not recurse, so a chain that repeats a function cannot happen."""

    def callees(address: int) -> set[int]:
        return (functions[address].calls | functions[address].jumps) & functions.keys()

    @cache
    def reachable(address: int) -> frozenset[int]:
        found: set[int] = set()
        fresh = callees(address)
        while fresh:
            found |= fresh
            fresh = {target for each in fresh for target in callees(each)} - found
        return frozenset(found)

    @cache
    def deepest(address: int, excluded: frozenset[int],
                unnamed: frozenset[int]) -> tuple[int, list[str]]:
        function = functions[address]
        step = [f"{function.name} {function.frame_bytes}"]
        options = [(function.frame_bytes, step)]
        excluded |= {address}
        unnamed -= function.visitors
        for target in callees(address) - excluded - unnamed:
            ahead = reachable(target)
            size_bytes, chain = deepest(target, excluded & ahead, unnamed & ahead)
            kept = target in function.calls
            options.append((size_bytes + function.frame_bytes * kept, step * kept + chain))
        return max(options)

    visitors = frozenset().union(*(function.visitors for function in functions.values()))
    return max(deepest(address, frozenset(), visitors) for address in functions)


def polled(words: dict[int, int]) -> set[int]:
    """In a feature's hooks, `on` is followed by a bit for each event that it hears."""
    events = re.findall(r"^    SNUG_ON_(\w+),", FEATURES_HEADER.read_text(), re.M)
    return {word - 1 for address, word in words.items()
            if words.get(address + 4, 0) >> events.index("POLL") & 1}


def worst_stack(image: Path, link_map: Path) -> tuple[int, list[str]]:
    """The most stack that any function can use, and the chain of calls that does."""
    functions = disassemble(image)
    words = stored_words(image)
    add_types(functions, link_map)
    add_visitors(functions, words)
    stored = {word - 1 for word in words.values()} & functions.keys()

    for function in functions.values():
        if (function.calls_pointer or function.jumps_to_pointer) and not function.call_types:
            raise ValueError(f"{function.name} calls a pointer of unknown type")
        pointed = {each for each in stored if functions[each].signature in function.call_types}
        if function.name == "snug_poll":
            pointed &= polled(words)
        function.calls |= pointed if function.calls_pointer else set()
        function.jumps |= pointed if function.jumps_to_pointer else set()
    return longest_chain(functions)
