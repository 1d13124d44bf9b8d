/* picolibc's streams and system calls. The UART is the only file. */
#include "board.h"
#include "startup.h"

#include <signal.h>
#include <stdio.h>
#include <unistd.h>

static int put(char byte, FILE *stream)
{
    (void)stream;
    snug_board_put_text(byte);
    return (unsigned char)byte;
}

/* Input arrives through snug_board_on_receive, so stdin is at its end. */
static int get(FILE *stream)
{
    (void)stream;
    return _FDEV_EOF;
}

/* NOLINTNEXTLINE(cert-fio38-c,misc-non-copyable-objects): picolibc asks for a FILE like this. */
static FILE uart = FDEV_SETUP_STREAM(put, get, NULL, _FDEV_SETUP_RW);
FILE *const stdin = &uart;
FILE *const stdout = &uart;
FILE *const stderr = &uart;

__attribute__((weak)) ssize_t write(int file, const void *bytes, size_t size)
{
    (void)file;
    for (size_t i = 0; i < size; i++) {
        snug_board_put_text(((const char *)bytes)[i]);
    }
    return (ssize_t)size;
}

__attribute__((weak)) pid_t getpid(void)
{
    return 1;
}

/* `abort` ends here, with the status that a shell would show. */
__attribute__((weak)) int kill(pid_t process, int signal)
{
    (void)process;
    snug_board_exit(128 + signal);
}

__attribute__((weak)) void _exit(int status)
{
    snug_board_exit(status);
}
