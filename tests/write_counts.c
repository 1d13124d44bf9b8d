/* Writes an emulated Cortex-M program's coverage counts to the PC's files, as it exits. */
#include <stddef.h>
#include <stdint.h>
#include <string.h>

enum semihosting_call {
    OPEN = 1,
    CLOSE = 2,
    WRITE = 5,
    EXIT = 0x20,
};

enum {
    WRITE_BINARY = 5
};

/* From libgcov, whose header the linter's compiler lacks. */
struct gcov_info;
void write_gcda(const struct gcov_info *info, void (*open)(const char *, void *),
                void (*write)(const void *, unsigned, void *), void *(*allocate)(unsigned, void *),
                void *context) __asm__("__gcov_info_to_gcda");

extern const struct gcov_info *const first_info[] __asm__("__start_gcov_info");
extern const struct gcov_info *const end_of_infos[] __asm__("__stop_gcov_info");

static uintptr_t semihost(uintptr_t operation, const void *arguments)
{
    register uintptr_t r0 __asm__("r0") = operation;
    register const void *r1 __asm__("r1") = arguments;

    __asm__ volatile("bkpt 0xAB" : "+r"(r0) : "r"(r1) : "memory");
    return r0;
}

static void open_file(const char *name, void *file)
{
    *(uintptr_t *)file = semihost(OPEN, (uintptr_t[]){(uintptr_t)name, WRITE_BINARY, strlen(name)});
}

static void write_bytes(const void *bytes, unsigned count, void *file)
{
    (void)semihost(WRITE, (uintptr_t[]){*(uintptr_t *)file, (uintptr_t)bytes, count});
}

void semihost_after_counts(uint32_t operation,
                           const void *argument) __asm__("__wrap_snug_semihost");
void semihost_after_counts(uint32_t operation, const void *argument)
{
    for (const struct gcov_info *const *info = first_info; operation == EXIT && info < end_of_infos;
         info++) {
        uintptr_t file;

        write_gcda(*info, open_file, write_bytes, NULL, &file);
        (void)semihost(CLOSE, &file);
    }
    (void)semihost(operation, argument);
}
