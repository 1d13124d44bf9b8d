"""Writes random functions that hold local pointers across calls; cases.h says how they are run.

The generator knows the value of every argument, and the compiler knows none. So an index can be
any mixture of arguments and constants, and still every pointer stays inside its object.
"""

import random
from dataclasses import dataclass, replace

ARGUMENTS = "abcdef"
LENGTH = 8  # of every array
FAR_BYTES = 2100  # beyond the offset that a load has on RISC-V
BIASES = [1, 2, 9, 31, 48, 48, 97, 97, 200, 500, 1000, 4000, 100000]
# For each type of element: its size, and the fields that are numbers.
ELEMENTS = {
    "uint8_t": (1, [""]),
    "uint16_t": (2, [""]),
    "uint32_t": (4, [""]),
    "uint64_t": (8, [""]),
    "struct record": (12, [".key", ".range.high", ".tags[3]"]),
}


@dataclass(frozen=True)
class View:
    """An expression that is an array, or points into one, at the element `place`."""
    text: str
    element: str
    owner: int  # which object
    place: int = 0
    holds_cursor: bool = True  # the object's cursor is in this same array


@dataclass(frozen=True)
class Counter:
    """A variable that takes each of `count` values from `first` up."""
    text: str
    first: int
    count: int


def plus(number):
    return f" + {number}" if number > 0 else f" - {-number}" if number else ""


class Function:
    def __init__(self, seed, cpp):
        self.random = random.Random(seed)
        self.cpp = cpp
        self.values = []
        self.names = 0
        self.views = []
        self.counters = []
        self.depth = 0
        self.object_bytes, self.cursor_bytes, self.cursor_places = [], [], []
        opening = [self.open_object(owner) for owner in range(self.pick(1, 1, 2))]
        body, taken = "", self.values
        # Short ones tell most, since any later use of a pointer keeps it in sight.
        while "step" not in body:
            self.values = list(taken)
            body = self.block(self.pick(1, 1, 1, 2, 2, 3))
        self.body = f"uint32_t sum = 0; {' '.join(opening)} {body} return sum;"

    def pick(self, *choices):
        return self.random.choice(choices)

    def name(self, prefix):
        self.names += 1
        return f"{prefix}{self.names}"

    def open_object(self, owner):
        """Declares a pointer to an object, which is an array or a struct with arrays in it."""
        element = self.pick(*ELEMENTS)
        size = ELEMENTS[element][0]
        name = "pq"[owner]
        kind = self.pick(*["array"] * 5, *["nested"] * 4, *["far"] * (owner == 0))
        if kind == "array":
            start, text = 0, f"{element} *{name} = ({element} *)objects[{owner}];"
            self.views.append(View(name, element, owner))
        else:
            head = FAR_BYTES + 4 if kind == "far" else self.pick(8, 16, 40)
            start = head + 8 + LENGTH * size + 8
            text = (f"struct {name}s {{ char head[{head}]; struct {{ char tag[8]; "
                    f"{element} v[{LENGTH}]; }} rows[2]; }} *{name} = "
                    f"(struct {name}s *)objects[{owner}];")
            self.views.append(View(f"{name}->rows[1].v", element, owner))
            if self.pick(True, False):
                row = self.unknown(self.pick(0, 1))
                self.views.append(View(f"{name}->rows[{row}].v", element, owner, 0, False))
        self.cursor_places.append(self.random.randrange(LENGTH))
        self.cursor_bytes.append(start + self.cursor_places[-1] * size)
        self.object_bytes.append(start + LENGTH * size)
        return text

    # ---- Numbers

    def unknown(self, value):
        """An argument with this value, while there are any left."""
        if value not in self.values and len(self.values) < len(ARGUMENTS):
            self.values.append(value)
        return ARGUMENTS[self.values.index(value)] if value in self.values else f"({value})"

    def bias(self):
        return self.pick(*BIASES) * self.pick(1, 1, -1)

    def offset(self, text, amount):
        """`text` plus `amount`, by way of constants and arguments that are far from it."""
        bias = self.bias()
        return self.pick(
            lambda: f"{text}{plus(amount)}",
            lambda: f"{text}{plus(amount)}",
            lambda: f"{text} + {self.unknown(amount)}",
            lambda: f"{text} - {self.unknown(-amount)}",
            lambda: f"{text} + {self.unknown(amount + bias)}{plus(-bias)}",
            lambda: f"{text}{plus(amount + bias)} - {self.unknown(bias)}",
        )()

    def number(self, value):
        """An expression with this value."""
        bias = self.bias()
        old = self.pick(*self.values, value + bias, value + bias)
        return self.pick(
            lambda: str(value),
            lambda: self.offset(self.unknown(old), value - old),
            lambda: self.offset(self.unknown(old), value - old),
            lambda: f"{self.unknown(old)}{plus(value - old)}",
            lambda: f"{value + old} - {self.unknown(old)}",
            lambda: self.offset(f"2 * {self.unknown(old)}", value - 2 * old),
        )()

    def index(self, view):
        """An index that is valid for `view` in every turn of the loops around it."""
        counter = self.pick(None, *self.counters, *self.counters, *self.counters)
        count = counter.count if counter else 1
        lowest = self.random.randrange(LENGTH - count + 1) - view.place
        if not counter:
            text = self.number(lowest)
        elif self.pick(True, True, False):
            text = self.offset(counter.text, lowest - counter.first)
        else:
            text = self.offset(f"-{counter.text}", lowest + counter.first + count - 1)
        cast = self.pick("", "", "", "(ptrdiff_t)", *["(unsigned)", "(size_t)"] * (lowest >= 0))
        return f"{cast}({text})" if cast else text

    # ---- Pointers

    def view(self):
        return self.pick(*self.views, self.views[-1])

    def field(self, view):
        return self.pick(*ELEMENTS[view.element][1])

    def cell(self):
        view = self.view()
        index = self.index(view)
        forms = [f"{view.text}[{index}]"] * 2 + [f"(*({view.text} + ({index})))"]
        forms += [f"forward<{view.element}>{{{view.text}}}[{index}]"] * self.cpp
        return self.pick(*forms) + self.field(view)

    def pointer(self, view, place):
        """An expression that points to the element `place` of the view's array."""
        steps = self.number(place - view.place)
        size = ELEMENTS[view.element][0]
        return self.pick(
            f"{view.text} + ({steps})",
            f"{view.text} + ({steps})",
            f"&{view.text}[{steps}]",
            f"({view.element} *)add_bytes({view.text}, ({steps}) * {size})",
            f"({view.element} *)ADDRESS_PLUS({view.text}, ({steps}) * {size})",
        )

    def condition(self):
        return self.pick(
            lambda: "sum & 4",
            lambda: f"{self.cell()} & 1",
            lambda: f"{self.unknown(self.pick(*self.values, 1))} > {self.pick(0, 50)}",
        )()

    # ---- Statements

    def block(self, length):
        outer = list(self.views)
        self.depth += 1
        simple = [self.call] * 2 + [self.read] * 3 + [self.measure] * 2 + [
            self.write, self.derive, self.derive, self.helper] + [self.update] * 4
        nested = [self.branch, self.count, self.count, self.count, self.walk]
        nested += [self.iterate] * 2 * self.cpp
        choices = simple + nested * {1: self.pick(1, 2), 2: self.pick(0, 0, 1)}.get(self.depth, 0)
        text = " ".join(self.pick(*choices)() for _ in range(length))
        self.depth -= 1
        self.views = outer
        return text

    def loop_body(self):
        form = self.pick("sum += step(); %s", "step(); %s", "%s step();", "%s")
        return form % self.block(self.pick(1, 1, 2))

    def call(self):
        return f"sum += step(); {self.read()}"

    def read(self):
        return f"sum = sum * 31 + (uint32_t){self.cell()};"

    def write(self):
        return self.pick(lambda: f"{self.cell()} = sum;", lambda: f"{self.cell()} ^= sum;",
                         lambda: f"{self.cell()} = {self.cell()};")()

    def update(self):
        """Uses one element both before and after a call."""
        cell = self.cell()
        return self.pick(
            f"if ({cell}) {{ const uint32_t got = step(); {cell} = got; }}",
            f"sum += {cell}; step(); sum += {cell};",
            f"{{ const uint32_t old = {cell}; sum += step(); {cell} = old + sum; }}",
        )

    def derive(self):
        view, name = self.view(), self.name("r")
        place = self.random.randrange(LENGTH)
        value = self.pointer(view, place)
        other = self.pick(None, *[each for each in self.views if each.element == view.element])
        if other and self.pick(True, False):
            value = f"({self.condition()}) ? {value} : {self.pointer(other, place)}"
            view = replace(view, holds_cursor=view.holds_cursor and other.holds_cursor
                           and view.owner == other.owner)
        self.views.append(replace(view, text=name, place=place))
        return f"{view.element} *{name} = {value}; {self.pick(self.call, self.update, str)()}"

    def measure(self):
        """Sets a pointer against its object's cursor, which a slide rewrites."""
        view = self.pick(*[each for each in self.views if each.holds_cursor])
        start, cursor = view.text, f"cursors[{view.owner}]"
        typed, forward = f"({view.element} *){cursor}", f"forward<{view.element}>"
        distance = self.pick(
            f"{typed} - {start}", f"{start} - {typed}", f"{cursor} - (char *){start}",
            f"(uintptr_t){cursor} - (uintptr_t){start}",
            f"(intptr_t){start} - (intptr_t){cursor}",
            f"address_of({cursor}) - address_of({start})", f"bytes_between({start}, {cursor})",
            *[f"{forward}{{{typed}}} - {forward}{{{start}}}"] * self.cpp)
        amount = self.pick(str(self.pick(*BIASES)), self.unknown(self.pick(*self.values, 1000)))
        other = self.view()
        across = self.random.randrange(LENGTH) - other.place - (
            self.cursor_places[view.owner] - view.place)
        value = self.pick(
            lambda: f"{amount} - ({distance})",
            lambda: f"{distance} + {amount}",
            lambda: f"{distance} - {amount}",
            lambda: distance,
            lambda: f"(uintptr_t){cursor} + {amount} - (uintptr_t){start}",
            lambda: f"{typed} < {self.pointer(view, self.random.randrange(LENGTH))}",
            lambda: f"{other.text}[{self.offset(f'({typed} - {start})', across)}]"
                    + self.field(other),
        )()
        if "intptr_t" in value or "address_of" in value:
            value = f"FULL_WIDTH({value})"
        return self.pick(lambda: f"sum += (uint32_t)({value});",
                         lambda: f"sum = sum * 31 ^ (uint32_t)({value});",
                         lambda: f"{self.cell()} = (uint32_t)({value});")()

    def helper(self):
        view = self.view()
        byte = self.random.randrange(LENGTH - view.place)
        bias = self.bias()
        return self.pick(
            lambda: f"sum += digit_after_step({view.text}, {self.number(ord('0') + byte)});",
            lambda: f"sum += read_after_step({view.text}, {self.unknown(byte - bias)}, {bias});",
            lambda: (f"{{ struct span s = {{(char *){view.text}, "
                     f"(char *)({self.pointer(view, LENGTH)})}}; sum += room_in(s, {bias}); }}"),
        )()

    def branch(self):
        other = self.pick(lambda: "", lambda: f" else {{ {self.block(1)} }}")
        return f"if ({self.condition()}) {{ {self.block(self.pick(1, 2))} }}{other()}"

    def count(self):
        name, count = self.name("i"), self.pick(2, 2, 3)
        first = self.pick(0, 0, 1, self.bias(), self.bias())
        kind = self.pick("int", "int", *["unsigned", "size_t"] * (first > 0))
        low = self.pick(lambda: str(first), lambda: self.unknown(first))()
        high = self.pick(lambda: f"{low} + {self.unknown(count)}",
                         lambda: self.unknown(first + count))()
        head = self.pick(f"{name} = {low}; {name} < {high}; {name}++",
                         f"{name} = {low}; {name} != {high}; {name}++",
                         f"{name} = {high} - 1; {name} >= {low}; {name}--")
        self.counters.append(Counter(name if kind == "int" else f"(int){name}", first, count))
        body = self.loop_body()
        self.counters.pop()
        return f"for ({kind} {head}) {{ {body} }}"

    def ends(self):
        """A view, and pointers to the two ends of a few of its elements."""
        view, first = self.view(), self.random.randrange(LENGTH - 2)
        return view, self.pointer(view, first), self.pointer(view, first + self.pick(2, 3))

    def use(self, view, element):
        """The body of a loop that visits `element`."""
        cell = element + self.field(view)
        access = self.pick(f"sum = sum * 31 + (uint32_t){cell};", f"{cell} += sum;")
        extra = self.pick(lambda: "", lambda: self.block(1))()
        return self.pick(f"step(); {access} {extra}", f"{extra} {access} sum += step();", access)

    def walk(self):
        view, low, high = self.ends()
        at, end = self.name("at"), self.name("end")
        head, element = self.pick(
            (f"*{at} = {low}, *{end} = {high}; {at} != {end}; {at}++", f"(*{at})"),
            (f"*{at} = {low}; {at} < {high}; {at}++", f"(*{at})"),
            (f"*{at} = {high}, *{end} = {low}; {at} > {end}; {at}--", f"{at}[-1]"))
        return f"for ({view.element} {head}) {{ {self.use(view, element)} }}"

    def iterate(self):
        view, low, high = self.ends()
        each = self.name("each")
        span = self.pick(f"range<forward<{view.element}>>{{{{{low}}}, {{{high}}}}}",
                         f"range<backward<{view.element}>>{{{{{{{high}}}}}, {{{{{low}}}}}}}")
        return f"for (auto &{each} : {span}) {{ {self.use(view, each)} }}"

    # ---- The file

    def definition(self, name):
        parameters = ", ".join(f"int {argument}" for argument in ARGUMENTS)
        return f"static uint32_t {name}({parameters}) {{ {self.body} }}"

    def row(self, name):
        lists = (self.values or [0], (self.object_bytes + [4])[:2], self.cursor_bytes)
        return "{%s, {%s}, {%s}, {%s}}," % (name, *(", ".join(map(str, each)) for each in lists))


def source(functions):
    """A file of these functions, one to a line."""
    return "\n".join([
        '#include "shapes.h"',
        *(function.definition(f"case_{i}") for i, function in enumerate(functions)),
        "const struct test_case cases[] = {",
        *(function.row(f"case_{i}") for i, function in enumerate(functions)),
        "};",
        "const size_t case_count = sizeof cases / sizeof cases[0];\n"])
