/* Named test cases, for the host and for any board. Nothing here allocates or uses stdio.
 *
 *   int main(void)
 *   {
 *       RUN(survivor_slides_over_garbage);
 *       return check_summary();
 *   }
 *
 * A failed check ends the program at once, from any task or interrupt: what follows a damaged
 * heap is only noise. */
#ifndef SNUG_TESTS_CHECK_H
#define SNUG_TESTS_CHECK_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Runs `void function(void)` as a case named after it. */
#define RUN(function) check_run(#function, function)

#define CHECK(condition) ((condition) ? (void)0 : check_fail(__FILE__, __LINE__, #condition))

/* Compares two integers or pointers as words, and shows both if they differ. */
#define CHECK_EQ(actual, expected) \
    check_equal((uintptr_t)(actual), (uintptr_t)(expected), __FILE__, __LINE__, #actual)

void check_run(const char *name, void (*function)(void));

/* Bracket a case that is not one function. */
void check_begin(const char *name);
void check_end(void);

/* Prints `N passed, 0 failed`, and returns the exit status. */
int check_summary(void);

/* Prints `label value` on a line: a seed, say. */
void check_note(const char *label, uintptr_t value);

__attribute__((noreturn)) void check_fail(const char *file, int line, const char *text);
__attribute__((noreturn)) void check_unequal(uintptr_t actual, uintptr_t expected, const char *file,
                                             int line, const char *text);

static inline void check_equal(uintptr_t actual, uintptr_t expected, const char *file, int line,
                               const char *text)
{
    if (actual != expected) {
        check_unequal(actual, expected, file, line, text);
    }
}

#ifdef __cplusplus
}
#endif
#endif
