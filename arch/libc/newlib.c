/* newlib's system calls. The UART is the only file. Weak, so that a program can replace any. */
#include "board.h"
#include "startup.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#define SYSTEM_CALL __attribute__((weak))

SYSTEM_CALL int _write(int file, const void *bytes, size_t size)
{
    (void)file;
    for (size_t i = 0; i < size; i++) {
        snug_board_put_text(((const char *)bytes)[i]);
    }
    return (int)size;
}

/* Input arrives through snug_board_on_receive, so stdin is at its end. */
SYSTEM_CALL int _read(int file, void *bytes, size_t size)
{
    (void)file, (void)bytes, (void)size;
    return 0;
}

SYSTEM_CALL int _fstat(int file, struct stat *status)
{
    (void)file;
    *status = (struct stat){.st_mode = S_IFCHR};
    return 0;
}

SYSTEM_CALL int _isatty(int file)
{
    (void)file;
    return 1;
}

SYSTEM_CALL off_t _lseek(int file, off_t offset, int whence)
{
    (void)file, (void)offset, (void)whence;
    errno = ESPIPE;
    return -1;
}

SYSTEM_CALL int _close(int file)
{
    (void)file;
    return 0;
}

SYSTEM_CALL pid_t _getpid(void)
{
    return 1;
}

/* `abort` ends here, with the status that a shell would show. */
SYSTEM_CALL int _kill(pid_t process, int signal)
{
    (void)process;
    snug_board_exit(128 + signal);
}

SYSTEM_CALL void _exit(int status)
{
    snug_board_exit(status);
}

SYSTEM_CALL void _fini(void)
{
}

/* C++ names this when it registers the destructor of a static object. */
SYSTEM_CALL void *__dso_handle;
