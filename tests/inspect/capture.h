/* An output function that keeps what it is given, for the tests to search. */
#ifndef SNUG_TEST_CAPTURE_H
#define SNUG_TEST_CAPTURE_H

#include "orders/support.h"
#include "snug_inspect.h"

void capture(char byte);

/* Forgets the text so far. Call it after each snug_init. */
void start_capture(void);

/* Whether the text has this in it. `@` stands for the next argument, an address in hidden form.
 * `expect` fails the test, and shows the text, if not. */
bool said(const char *pattern, uintptr_t first, uintptr_t second);
void expect(const char *pattern, uintptr_t first, uintptr_t second, const char *file, int line);
#define EXPECT(pattern) expect((pattern), 0, 0, __FILE__, __LINE__)
#define EXPECT_AT(pattern, first, second) expect((pattern), (first), (second), __FILE__, __LINE__)

size_t times_said(char byte);

#endif
