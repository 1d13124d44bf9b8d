/* See check.h. */
#include "check.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

static const char *current = "(outside any case)";
static uintptr_t passed;

#ifdef __linux__
/* Keeps a test's own printf in order with these lines, and not lost in a crash. */
__attribute__((constructor)) static void unbuffer_output(void)
{
    (void)setvbuf(stdout, NULL, _IONBF, 0);
}
#endif

static void print(const char *text)
{
    if (write(STDOUT_FILENO, text, strlen(text)) < 0) {
        _exit(1);
    }
}

static void print_number(uintptr_t value, unsigned base)
{
    char text[24];
    char *first = &text[sizeof text - 1];

    *first = '\0';
    do {
        *--first = "0123456789abcdef"[value % base];
        value /= base;
    } while (value);
    print(first);
}

static void print_value(uintptr_t value)
{
    print_number(value, 10);
    print(" (0x");
    print_number(value, 16);
    print(")");
}

static void begin_failure(const char *file, int line, const char *text)
{
    print("FAIL ");
    print(current);
    print(": ");
    print(file);
    print(":");
    print_number((uintptr_t)line, 10);
    print(": ");
    print(text);
}

__attribute__((noreturn)) static void end_failure(void)
{
    print("\n");
    print_number(passed, 10);
    print(" passed, 1 failed\n");
    _exit(1);
}

void check_fail(const char *file, int line, const char *text)
{
    begin_failure(file, line, text);
    end_failure();
}

void check_unequal(uintptr_t actual, uintptr_t expected, const char *file, int line,
                   const char *text)
{
    begin_failure(file, line, text);
    print(" is ");
    print_value(actual);
    print(", not ");
    print_value(expected);
    end_failure();
}

void check_begin(const char *name)
{
    current = name;
}

void check_end(void)
{
    passed++;
    print("ok ");
    print(current);
    print("\n");
    current = "(outside any case)";
}

void check_run(const char *name, void (*function)(void))
{
    /* Volatile, so that no case is inlined and leaves its pointers in the frame of `main`. */
    void (*volatile const call)(void) = function;

    check_begin(name);
    call();
    check_end();
}

void check_note(const char *label, uintptr_t value)
{
    print(label);
    print(" ");
    print_number(value, 10);
    print("\n");
}

int check_summary(void)
{
    print_number(passed, 10);
    print(" passed, 0 failed\n");
    return passed == 0;
}
