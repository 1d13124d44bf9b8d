"""Declarations that cannot be right do not compile, and say why, in C and C++."""
import itertools
import re
import shlex
import subprocess
import sys
import unittest
from pathlib import Path

COMPILERS = {
    "gcc": ["gcc", "-std=c11", "-xc"],
    "g++": ["gcc", "-std=c++17", "-xc++"],
    "clang": ["clang", "-std=c11", "-xc"],
    "clang++": ["clang", "-std=c++17", "-xc++"],
}
FLAGS = ["-fsyntax-only", "-ffreestanding", "-DSNUG_COMPILER_FLAGS_SET", "-Igc", "-Iarch", "-"]

FIELD = "a declared field must be a pointer"
ALIGNED = "must be aligned"
TAIL = "must be a flexible array, and come last"
CLASS = "needs snug::make"
ROOT = "a root must be a pointer"

# Each has a twin that differs only in the mistake, and must compile.
MISTAKES = [
    ("struct s { %s f; }; SNUG_TYPE(s, struct s, f);", "void *", "uintptr_t", FIELD),
    ("struct s { %s f; }; SNUG_EXACT_TYPE(s, struct s, f);", "int *", "double", FIELD),
    ("struct s { %s f[4]; }; SNUG_TYPE(s, struct s, f);", "char *", "char", FIELD),
    ("struct s { void *p; %s f[2][4]; }; SNUG_TYPE(s, struct s, f[1]);", "char *", "long", FIELD),
    ("struct s { void *p; char f[8][8]; }; SNUG_TYPE(s, struct s, %s);", "p", "f", FIELD),
    ("struct s { struct { void *p; } f; }; SNUG_TYPE(s, struct s, %s);", "f.p", "f", FIELD),
    ("struct s { void *p; union { void *p; long n; } f; }; SNUG_TYPE(s, struct s, %s);",
     "p", "f", FIELD),
    ("struct s { void *f; }; SNUG_TYPE(s, struct s, %s);", "f", "missing", "missing"),
    ("struct %s s { char c; void *f; }; SNUG_TYPE(s, struct s, f);",
     "", "__attribute__((packed))", ALIGNED),
    ("struct %s s { void *f; char c; }; SNUG_TYPE(s, struct s, f);",
     "", "__attribute__((packed))", ALIGNED),
    ("struct %s s { char c; void *t[]; }; SNUG_FLEX_TYPE(s, t, struct s);",
     "", "__attribute__((packed))", ALIGNED),
    ("struct s { %s f; char t[]; }; SNUG_FLEX_TYPE(s, t, struct s, f);", "void *", "long", FIELD),
    ("struct __attribute__((aligned(%s))) s { void *f; }; SNUG_TYPE(s, struct s, f);",
     "8", "16", "aligned to 8 bytes"),
    ("struct s { void *f[2]; }; SNUG_TYPE(s, struct s, f[%s]);", "1", "2", "inside its struct"),
    ("struct s { long n; void %s; }; SNUG_FLEX_TYPE(s, t, struct s);", "*t[]", "**t", TAIL),
    ("struct s { void *t[1]; %s }; SNUG_FLEX_TYPE(s, t, struct s);", "", "long n;", TAIL),
    ("static %s r; SNUG_ROOT(r);", "void *", "uintptr_t", ROOT),
    ("static %s r[8]; SNUG_ROOT(r);", "char *", "char", ROOT),
    ("static struct { void *p; } r; SNUG_ROOT(%s);", "r.p", "r", ROOT),
]
CPP_MISTAKES = [
    ("struct s { s *f; %s int g(); }; SNUG_TYPE(s, s, f);", "", "virtual", CLASS),
    ("struct s { s *f; %s }; SNUG_TYPE(s, s, f);", "s();", "~s();", CLASS),
    ("struct text { char *at; %s }; struct s { text t; }; SNUG_EXACT_TYPE(s, s);",
     "", "text(const text &);", CLASS),
]
VARIANT = """struct s { %s; union { char *p; long n; }; };
    SNUG_VARIANT_TYPE(s, struct s, tag, (), %s);"""
MISTAKES += [
    (VARIANT % ("int tag", "SNUG_WHEN(1, %s)"), "p", "n", FIELD),
    (VARIANT % ("%s tag", "SNUG_WHEN(1, p)"), "bool", "float", "a tag must be"),
    (VARIANT % ("long tag, pad[%s]", "SNUG_WHEN(1, p)"), "30", "31", "first 32 words"),
    ("struct s { char *p; }; static SNUG_VECTOR(%s) r; bool f_s(void); "
     "bool f_s(void) { return snug_vector_append(&r, r.items, 1); }",
     "struct s *", "struct s", "use snug_vector_new"),
]
# Each gets one error, and no more.
CLASS_MISTAKES = [
    ("struct s { explicit s(int); };", "constructor for these arguments"),
    ("struct s { virtual void f() = 0; };", "no abstract class"),
    ("struct alignas(16) s { int n; };", "aligned to 8 bytes"),
    ("using s = int[4];", "use std::array"),
    ("struct s { long n; SNUG_MEMBERS(s, n); };", FIELD),
    ("struct s { s *p; long n[31]; SNUG_MEMBERS(s, p); };", "up to 31 words"),
    ("struct s { s *p; ~s(); SNUG_EXACT_MEMBERS(s, p); };", "only a trivially copyable"),
]
UNION = """struct s {
    char *plain, *volatile shared, *list[2];
    union { char *text; long number; } as;
    union { double real; void *data; };
};
SNUG_TYPE(s, struct s, plain, shared, list%s);"""
CLASS_UNION = """#include "snug.hpp"
template <class Number> class s {
    char *plain, *list[2];
    union { char *text; Number number; } as;
    union { double real; void *data; };
    SNUG_MEMBERS(s, plain, list%s);
};
void *make() { return snug::make<s<long>>(); }"""


def compile_text(compiler, text, flags=()):
    return subprocess.run([*COMPILERS[compiler], *flags, *FLAGS], input=text, text=True,
                          capture_output=True, check=False)


def with_header(text):
    header = "snug_data.h" if "VECTOR" in text else "snug.h"
    return f'#include "{header}"\n#include "snug_variant.h"\n{text}\n'


class Declarations(unittest.TestCase):
    def test_each_mistake_is_refused_with_its_reason(self):
        for compiler in COMPILERS:
            mistakes = MISTAKES + (CPP_MISTAKES if "++" in compiler else [])
            twins = "\n".join(re.sub(r"\b(s|r|f_s|text)\b", rf"\g<1>{number}", template % right)
                              for number, (template, right, _, _) in enumerate(mistakes))
            result = compile_text(compiler, with_header(twins))
            self.assertEqual(result.returncode, 0, result.stderr)
            for template, _, wrong, reason in mistakes:
                with self.subTest(compiler=compiler, text=template % wrong):
                    result = compile_text(compiler, with_header(template % wrong))
                    errors = [line for line in result.stderr.splitlines() if "error" in line]
                    self.assertIn(reason, "\n".join(errors))

    def test_a_mistake_with_a_class_gets_one_line(self):
        for compiler in "g++", "clang++":
            for text, reason in CLASS_MISTAKES:
                with self.subTest(compiler=compiler, text=text):
                    result = compile_text(
                        compiler, f'#include "snug.hpp"\n{text}\nvoid *p = snug::make<s>();\n')
                    errors = [line for line in result.stderr.splitlines() if "error:" in line]
                    self.assertEqual(len(errors), 1, result.stderr)
                    self.assertIn(reason, errors[0])

    def test_an_optimised_build_refuses_a_member_of_a_union(self):
        for compiler, command in COMPILERS.items():
            texts = [with_header(UNION)] + [CLASS_UNION] * ("++" in compiler)
            for text, field in itertools.product(texts, ["", ", as.text", ", data"]):
                with self.subTest(compiler=compiler, text=text % field):
                    flags = shlex.split(sys.argv[1 if command[0] == "gcc" else 2])
                    result = subprocess.run(
                        [*command, *flags, "-Os", "-Igc", "-Iarch", "-c", "-o/dev/null", "-"],
                        input=text % field, text=True, capture_output=True,
                        check=False)
                    self.assertEqual(result.returncode != 0, bool(field), result.stderr)
                    self.assertEqual("needs SNUG_VARIANT_TYPE" in result.stderr, bool(field))

    def test_impossible_options_are_refused(self):
        for option in "SNUG_MARK_STACK_DEPTH=0", "SNUG_CHECKED=2":
            result = compile_text("gcc", with_header(""), [f"-D{option}"])
            self.assertIn(f"#error \"{option.split('=')[0]} must", result.stderr)

    def test_an_option_that_the_heap_lacks_does_not_link(self):
        def names(text, flags):
            command = [*COMPILERS["gcc"], *flags, "-S", "-o-", *FLAGS[1:]]
            output = subprocess.check_output(command, input=text, text=True)
            return set(re.findall(r"\bsnug_(?:init|alloc|bytes|refs|new_|try_)\w*", output))

        program = with_header("""
            struct s { void *p[3]; };
            SNUG_TYPE(s, struct s, p);
            int f(void) {
                return snug_init(0, 0) || snug_init_with(0) || snug_alloc(1) || snug_bytes(1) ||
                    snug_refs(1) || snug_new(s) || snug_new_array(s, 2) || snug_try_new(s) ||
                    snug_try_bytes(1);
            }""")
        heap = '#include "heap.c"\n#include "allocate.c"\n'
        for option in "-DSNUG_CHECKED=1", "-DSNUG_WIPE=1", "-DSNUG_MARK_STACK_DEPTH=8":
            self.assertEqual(len(names(program, [option])), 9)
            self.assertLessEqual(names(program, [option]), names(heap, [option]))
            self.assertFalse(names(program, [option]) & names(heap, []))

    def test_each_public_header_compiles_alone(self):
        parts = {"snug_config.h", "snug_compiler.h"}
        headers = [path.name for path in Path("gc").glob("snug*.h") if path.name not in parts]
        self.assertIn("snug.h", headers)
        for compiler in "gcc", "g++":
            for header in headers:
                with self.subTest(compiler=compiler, header=header):
                    result = compile_text(compiler, f'#include "{header}"\n',
                                          ["-Wall", "-Wextra", "-Wpedantic", "-Werror"])
                    self.assertEqual(result.returncode, 0, result.stderr)


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
