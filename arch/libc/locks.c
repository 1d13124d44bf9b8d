/* Makes the C library's streams and number conversions safe to share between tasks.
 *
 * newlib as Debian builds it has no locks, and keeps the digits of a floating-point number in
 * shared state. picolibc has locks for all but its console. The linker puts a wrapper around each
 * call that lacks one: link with -Wl,@newlib.wrap or -Wl,@picolibc.wrap, from this folder.
 *
 * Reading is left out, since a task that waits for input would hold up all output. */
#include "snug_libc.h"
#include "snug_port.h"

#ifdef SNUG_PORT_HOST
#error "Snug replaces the locks of newlib and picolibc only: leave this file out of host builds"
#endif

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/lock.h>

#define ENTRY __attribute__((used))

/* Only the linker's options can resolve this name, so a link without them fails. */
void __real_snug_locks_need_their_wrap_file(void);

ENTRY void snug_locks_need_their_wrap_file(void)
{
}

__attribute__((constructor)) static void require_wrap_file(void)
{
    __real_snug_locks_need_their_wrap_file();
}

/* An interrupt cannot wait, so it goes without. */
static void lock(void)
{
    if (!snug_port_in_interrupt()) {
        snug_libc_lock();
    }
}

static void unlock(void)
{
    if (!snug_port_in_interrupt()) {
        snug_libc_unlock();
    }
}

/* NOLINTBEGIN(bugprone-macro-parentheses): types and parameter lists */
#define WRAP_IF(needed, type, name, parameters, arguments) \
    type __real_##name parameters;                         \
    ENTRY type __wrap_##name parameters                    \
    {                                                      \
        if (!(needed)) {                                   \
            return __real_##name arguments;                \
        }                                                  \
        lock();                                            \
        type result = __real_##name arguments;             \
        unlock();                                          \
        return result;                                     \
    }
#define WRAP(...) WRAP_IF(true, __VA_ARGS__)

#define WRAP_VOID(name, parameters, arguments) \
    void __real_##name parameters;             \
    ENTRY void __wrap_##name parameters        \
    {                                          \
        lock();                                \
        __real_##name arguments;               \
        unlock();                              \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

/* clang-format off */
WRAP(int, puts, (const char *text), (text))
WRAP(int, fputs, (const char *text, FILE *file), (text, file))
WRAP(size_t, fwrite, (const void *from, size_t size, size_t count, FILE *file),
     (from, size, count, file))
/* clang-format on */

#ifdef __PICOLIBC__

/* Its vfprintf also serves snprintf, which needs no lock. */
static int print(FILE *file, const char *format, va_list list)
{
    lock();

    const int result = vfprintf(file, format, list);
    unlock();
    return result;
}

ENTRY int __wrap_vprintf(const char *format, va_list list)
{
    return print(stdout, format, list);
}

ENTRY int __wrap_printf(const char *format, ...)
{
    va_list list;

    va_start(list, format);

    const int result = print(stdout, format, list);
    va_end(list);
    return result;
}

ENTRY int __wrap_fprintf(FILE *file, const char *format, ...)
{
    va_list list;

    va_start(list, format);

    const int result = print(file, format, list);
    va_end(list);
    return result;
}

/* All of its own locks are the one lock. */
struct __lock {
    char unused;
};
ENTRY struct __lock __lock___libc_recursive_mutex;

#define RETARGET(name, type, action)                                      \
    ENTRY void __retarget_lock_##name(type which __attribute__((unused))) \
    {                                                                     \
        action;                                                           \
    }                                                                     \
    ENTRY void __retarget_lock_##name##_recursive(type which)             \
    {                                                                     \
        __retarget_lock_##name(which);                                    \
    }

RETARGET(init, _LOCK_T *, *which = &__lock___libc_recursive_mutex)
RETARGET(close, _LOCK_T, (void)0)
RETARGET(acquire, _LOCK_T, lock())
RETARGET(release, _LOCK_T, unlock())

#else

/* Printing into a string shares nothing unless it converts a floating-point number. */
static bool has_float(const char *format)
{
    while ((format = strchr(format, '%'))) {
        format += 1 + strspn(format + 1, "0123456789$#-+ '.*lLhjzt");
        if (*format && strchr("aAeEfFgG", *format++)) {
            return true;
        }
    }
    return false;
}

typedef struct _reent *state;

/* The linker wraps only calls between object files, so some functions need both their names. */
/* clang-format off */
WRAP(int, vfprintf, (FILE *file, const char *format, va_list list), (file, format, list))
WRAP(int, vfiprintf, (FILE *file, const char *format, va_list list), (file, format, list))
WRAP(int, _vfprintf_r, (state s, FILE *file, const char *format, va_list list),
     (s, file, format, list))
WRAP(int, _vfiprintf_r, (state s, FILE *file, const char *format, va_list list),
     (s, file, format, list))
WRAP_IF(has_float(format), int, _svfprintf_r,
        (state s, FILE *file, const char *format, va_list list), (s, file, format, list))
WRAP(int, putc, (int byte, FILE *file), (byte, file))
WRAP(int, _putc_r, (state s, int byte, FILE *file), (s, byte, file))
WRAP(int, fflush, (FILE *file), (file))
WRAP(int, fclose, (FILE *file), (file))
WRAP(FILE *, fopen, (const char *path, const char *mode), (path, mode))
WRAP(FILE *, fdopen, (int number, const char *mode), (number, mode))
WRAP(FILE *, freopen, (const char *path, const char *mode, FILE *file), (path, mode, file))
WRAP(int, setvbuf, (FILE *file, char *buffer, int mode, size_t size), (file, buffer, mode, size))
WRAP(float, strtof, (const char *text, char **end), (text, end))
WRAP(double, strtod, (const char *text, char **end), (text, end))
WRAP(long double, strtold, (const char *text, char **end), (text, end))
WRAP(double, _strtod_r, (state s, const char *text, char **end), (s, text, end))
WRAP_VOID(perror, (const char *text), (text))
WRAP_VOID(__sinit, (state s), (s))
/* clang-format on */

/* The environment and the time zone have hooks. */
ENTRY void __env_lock(state s)
{
    (void)s;
    lock();
}

ENTRY void __env_unlock(state s)
{
    (void)s;
    unlock();
}

ENTRY void __tz_lock(void)
{
    lock();
}

ENTRY void __tz_unlock(void)
{
    unlock();
}

#endif
