/* What makes a program a job. It is an object of its own, which only builds for `mpi` get:
 *
 *     cc -O2 -fPIC -c parts/start.c [-DLW_PROGRAM]      the flag is for linking a program: a library cannot take it
 *
 * A launcher takes a rank that ends without MPI_Finalize for one that has failed. So the functions that end or replace
 * a process without running its exit handlers are replaced by ones that leave the job first.
 */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif

#include <stdarg.h>
#include <sys/syscall.h>

#include "../job.h"

#define REPLACEMENT __attribute__((weak, visibility("default")))

extern char **environ;
long syscall(long number, ...);

/* Programs' own priorities start at 101. */
__attribute__((used, section(".init_array.00099"))) static void (*join)(void) = lw_join_job;
#ifdef LW_PROGRAM
__attribute__((used, section(".preinit_array"))) static void (*join_early)(int, char **, char **) = lw_join_early;
#endif

REPLACEMENT _Noreturn void _exit(int status) {
    lw_leave_job(status);
    for (;;) syscall(SYS_exit_group, status);
}

REPLACEMENT _Noreturn void _Exit(int status) { _exit(status); }

REPLACEMENT int execve(const char *path, char *const *arguments, char *const *environment) {
    lw_leave_job(0);
    return (int)syscall(SYS_execve, path, arguments, environment);
}

int execvpe(const char *file, char *const *arguments, char *const *environment);

static int search_and_execute(const char *file, char *const *arguments, char *const *environment) {
    lw_leave_job(0);
    return execvpe(file, arguments, environment);
}

REPLACEMENT int execv(const char *path, char *const *arguments) { return execve(path, arguments, environ); }
REPLACEMENT int execvp(const char *file, char *const *arguments) { return search_and_execute(file, arguments, environ); }

typedef int executor(const char *, char *const *, char *const *);

static int execute_list(executor *execute, const char *file, const char *first, va_list rest, int has_environment) {
    int count = 0;
    va_list again;
    va_copy(again, rest);
    for (const char *word = first; word; word = va_arg(again, const char *)) count++;
    char *arguments[count + 1], **environment = has_environment ? va_arg(again, char **) : environ;
    va_end(again);
    for (int i = 0; i <= count; i++) arguments[i] = i ? va_arg(rest, char *) : (char *)first;
    return execute(file, arguments, environment);
}

#define WITH_LIST(name, execute, has_environment) \
    REPLACEMENT int name(const char *file, const char *first, ...) { \
        va_list rest; \
        va_start(rest, first); \
        int result = execute_list(execute, file, first, rest, has_environment); \
        va_end(rest); \
        return result; \
    }
WITH_LIST(execl, execve, 0)
WITH_LIST(execle, execve, 1)
WITH_LIST(execlp, search_and_execute, 0)
